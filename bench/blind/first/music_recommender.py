"""Trains a matrix-factorisation music recommender with a pairwise ranking loss."""

import sys
import time

import torch
import torch._dynamo
from gpu_turn import wait_for_gpu
from torch import nn

FIXED = "--fixed" in sys.argv
WARMUP, STEPS, BATCH, USERS, TRACKS, RANK = 3, 60, 32768, 10_000_000, 2_000_000, 128


class Recommender(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.user = nn.Embedding(USERS, RANK, sparse=FIXED, device="cuda")
        self.track = nn.Embedding(TRACKS, RANK, sparse=FIXED, device="cuda")
        nn.init.normal_(self.user.weight, std=0.05)
        nn.init.normal_(self.track.weight, std=0.05)

    def forward(self, users: torch.Tensor, tracks: torch.Tensor) -> torch.Tensor:
        return (self.user(users).unsqueeze(1) * self.track(tracks)).sum(dim=-1)


listeners = torch.randint(USERS, (WARMUP + STEPS, BATCH))
pairs = torch.randint(TRACKS, (WARMUP + STEPS, BATCH, 2))

wait_for_gpu()
model = Recommender()
optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
listeners, pairs = listeners.to("cuda"), pairs.to("cuda")


def step(i: int) -> None:
    played, skipped = model(listeners[i], pairs[i]).unbind(dim=1)
    loss = -nn.functional.logsigmoid(played - skipped).sum()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()


for i in range(WARMUP):
    step(i)
torch.cuda.synchronize()
start = time.perf_counter()
for i in range(WARMUP, WARMUP + STEPS):
    step(i)
torch.cuda.synchronize()
print(f"ms_per_step {(time.perf_counter() - start) * 1000 / STEPS:.3f}")
