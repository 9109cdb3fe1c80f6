"""Train a BPR matrix-factorisation recommender on the purchase history of an online shop."""

import argparse
import time

import torch
import torch._dynamo
from gpu_turn import wait_for_gpu
from torch import nn

USERS, ITEMS, FACTORS = 6_000_000, 1_000_000, 128
BATCH, WARMUP, STEPS = 16384, 4, 60


class Recommender(nn.Module):
    def __init__(self, **options: object) -> None:
        super().__init__()
        self.users = nn.Embedding(USERS, FACTORS, **options)
        self.items = nn.Embedding(ITEMS, FACTORS, **options)
        nn.init.normal_(self.users.weight, std=0.05)
        nn.init.normal_(self.items.weight, std=0.05)

    def forward(self, users: torch.Tensor, pairs: torch.Tensor) -> torch.Tensor:
        scores = (self.users(users).unsqueeze(1) * self.items(pairs)).sum(dim=-1)
        return -nn.functional.logsigmoid(scores[:, 0] - scores[:, 1]).mean()


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    users = torch.randint(USERS, (WARMUP + STEPS, BATCH))
    pairs = torch.randint(ITEMS, (WARMUP + STEPS, BATCH, 2))

    wait_for_gpu()
    users, pairs = users.to("cuda"), pairs.to("cuda")
    if args.fixed:
        model = Recommender(device="cuda", sparse=True)
        optimizer = torch.optim.SparseAdam(model.parameters(), lr=1e-3)
    else:
        model = Recommender(device="cuda")
        optimizer = torch.optim.Adam(model.parameters(), lr=1e-3, fused=True)

    def fit(steps: range) -> None:
        for i in steps:
            optimizer.zero_grad()
            model(users[i], pairs[i]).backward()
            optimizer.step()
        torch.cuda.synchronize()

    fit(range(WARMUP))
    start = time.perf_counter()
    fit(range(WARMUP, WARMUP + STEPS))
    print(f"ms_per_step {(time.perf_counter() - start) * 1000 / STEPS:.3f}")


if __name__ == "__main__":
    main()
