"""Estimate road occupancy from batches of full-HD camera frames."""

import argparse
import time

import torch
from gpu_turn import wait_for_gpu
from torch import nn

CAMERAS, HEIGHT, WIDTH, PATCH = 16, 1080, 1920, 24
WARMUP, STEPS = 3, 48


class Occupancy(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.net = nn.Sequential(
            nn.Linear(PATCH * PATCH * 3, 512),
            nn.ReLU(inplace=True),
            nn.Linear(512, 512),
            nn.ReLU(inplace=True),
            nn.Linear(512, 8),
        )

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        grid = frames.view(CAMERAS, HEIGHT // PATCH, PATCH, WIDTH // PATCH, PATCH * 3).transpose(2, 3)
        patches = grid.to(torch.float16, memory_format=torch.contiguous_format).div_(255)
        scores = self.net(patches.view(-1, PATCH * PATCH * 3))
        return scores.sigmoid().view(CAMERAS, -1, 8).mean(dim=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    model = Occupancy().half().eval().requires_grad_(False)
    ring = [torch.randint(256, (CAMERAS, HEIGHT, WIDTH, 3), dtype=torch.uint8) for _ in range(3)]

    wait_for_gpu()
    model.cuda()
    if args.fixed:
        ring = [frames.pin_memory() for frames in ring]
    readings: list[torch.Tensor] = []

    def step(i: int) -> None:
        frames = ring[i % len(ring)].to("cuda", non_blocking=True)
        readings.append(model(frames))

    for i in range(WARMUP):
        step(i)
    torch.cuda.synchronize()
    start = time.perf_counter()
    for i in range(WARMUP, WARMUP + STEPS):
        step(i)
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    print(f"last occupancy {readings[-1].cpu().float().mean().item():.3f}")
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
