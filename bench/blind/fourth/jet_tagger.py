"""Train a deep-sets network that tags collider jets from their constituent particles."""

import argparse
import time

import torch
import torch.nn.functional as F
from gpu_turn import wait_for_gpu
from torch import nn

JETS, PARTICLES, FEATURES, WIDTH, FLAVOURS = 512, 64, 16, 1024, 8
WARMUP, STEPS = 3, 40


class DeepSets(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = [nn.Linear(FEATURES, WIDTH), nn.ReLU(inplace=True)]
        for _ in range(3):
            layers += [nn.Linear(WIDTH, WIDTH), nn.ReLU(inplace=True)]
        self.particle = nn.Sequential(*layers)
        self.jet = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(inplace=True), nn.Linear(WIDTH, FLAVOURS))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        encoded = self.particle(x.flatten(0, 1))
        return self.jet(encoded.view(-1, PARTICLES, WIDTH).mean(dim=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    model = DeepSets()
    events = torch.randn(8, JETS, PARTICLES, FEATURES)
    flavours = torch.randint(FLAVOURS, (8, JETS))
    torch.optim.SGD(model.parameters(), lr=0.1)  # Loads the optimiser's lazy imports.

    wait_for_gpu()
    model.cuda()
    events, flavours = events.cuda(), flavours.cuda()
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-4, fused=True)

    def step(i: int) -> None:
        with torch.autocast("cuda", dtype=torch.bfloat16, enabled=args.fixed):
            loss = F.cross_entropy(model(events[i % 8]), flavours[i % 8])
        optimizer.zero_grad()
        loss.backward()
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
