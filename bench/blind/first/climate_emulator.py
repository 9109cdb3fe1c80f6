"""Trains a neural emulator of the physics in one atmospheric column of a climate model."""

import time

import torch
import torch._dynamo
from gpu_turn import wait_for_gpu
from torch import nn

WARMUP, STEPS, BATCH, INPUTS, OUTPUTS, WIDTH = 2, 20, 16384, 512, 256, 12288

columns = torch.randn(4, BATCH, INPUTS).bfloat16()
tendencies = torch.randn(4, BATCH, OUTPUTS)

wait_for_gpu()
model = nn.Sequential(
    nn.Linear(INPUTS, WIDTH, bias=False, device="cuda"),
    nn.ReLU(inplace=True),
    nn.Linear(WIDTH, WIDTH, bias=False, device="cuda"),
    nn.ReLU(inplace=True),
    nn.Linear(WIDTH, WIDTH, bias=False, device="cuda"),
    nn.ReLU(inplace=True),
    nn.Linear(WIDTH, OUTPUTS, device="cuda"),
)
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
columns, tendencies = columns.to("cuda"), tendencies.to("cuda")


def step(i: int) -> None:
    with torch.autocast("cuda", torch.bfloat16):
        loss = nn.functional.mse_loss(model(columns[i % 4]), tendencies[i % 4])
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
