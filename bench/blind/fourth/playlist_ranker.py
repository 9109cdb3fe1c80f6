"""Train listener and track factors with a pairwise ranking loss."""

import argparse
import time

import torch
import torch.nn.functional as F
from gpu_turn import wait_for_gpu
from torch import nn

LISTENERS, TRACKS, RANK, BATCH = 6_000_000, 2_000_000, 128, 16384
WARMUP, STEPS = 4, 64


class Factors(nn.Module):
    def __init__(self, fixed: bool) -> None:
        super().__init__()
        self.listeners = nn.Embedding(LISTENERS, RANK, sparse=fixed, device="cuda")
        self.tracks = nn.Embedding(TRACKS, RANK, sparse=fixed, device="cuda")
        nn.init.normal_(self.listeners.weight, std=0.05)
        nn.init.normal_(self.tracks.weight, std=0.05)

    def forward(self, listener: torch.Tensor, pair: torch.Tensor) -> torch.Tensor:
        played, skipped = self.tracks(pair).unbind(0)
        margin = (self.listeners(listener) * (played - skipped)).sum(dim=1)
        return F.softplus(-margin).sum()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    listeners = torch.randint(LISTENERS, (WARMUP + STEPS, BATCH))
    pairs = torch.randint(TRACKS, (WARMUP + STEPS, 2, BATCH))
    torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=0.1)  # Loads the optimiser's lazy imports.

    wait_for_gpu()
    listeners, pairs = listeners.cuda(), pairs.cuda()
    model = Factors(args.fixed)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.05)

    def step(i: int) -> None:
        optimizer.zero_grad()
        model(listeners[i], pairs[i]).backward()
        optimizer.step()

    for i in range(WARMUP):
        step(i)
    torch.cuda.synchronize()
    start = time.perf_counter()
    for i in range(WARMUP, WARMUP + STEPS):
        step(i)
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
