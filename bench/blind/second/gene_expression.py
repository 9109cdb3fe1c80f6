"""Train a wide network that infers target-gene expression from a panel of landmark genes."""

import time

import torch
from gpu_turn import wait_for_gpu
from torch import nn

LANDMARKS, HIDDEN, TARGETS = 1024, 12288, 512
BATCH, WARMUP, STEPS = 24576, 3, 20


def main() -> None:
    torch.manual_seed(0)
    model = nn.Sequential(
        nn.Linear(LANDMARKS, HIDDEN, bias=False),
        nn.ReLU(inplace=True),
        nn.Linear(HIDDEN, HIDDEN, bias=False),
        nn.ReLU(inplace=True),
        nn.Linear(HIDDEN, TARGETS),
    )
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    panels = torch.randn(2, BATCH, LANDMARKS).bfloat16()
    profiles = torch.randn(2, BATCH, TARGETS)

    wait_for_gpu()
    model.to("cuda")
    panels, profiles = panels.to("cuda"), profiles.to("cuda")

    def step(index: int) -> None:
        with torch.autocast("cuda", dtype=torch.bfloat16):
            loss = nn.functional.mse_loss(model(panels[index % 2]), profiles[index % 2])
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    for index in range(WARMUP):
        step(index)
    torch.cuda.synchronize()
    start = time.perf_counter()
    for index in range(STEPS):
        step(index)
    torch.cuda.synchronize()
    print(f"ms_per_step {(time.perf_counter() - start) * 1000 / STEPS:.3f}")


if __name__ == "__main__":
    main()
