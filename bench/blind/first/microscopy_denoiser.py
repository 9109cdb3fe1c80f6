"""Trains a DnCNN to remove noise from eight-channel fluorescence microscopy patches."""

import sys
import time

import torch
from gpu_turn import wait_for_gpu
from torch import nn

FIXED = "--fixed" in sys.argv
WARMUP, STEPS, BATCH, SIZE, STAINS, WIDTH = 3, 36, 32, 128, 8, 64

layers = [nn.Conv2d(STAINS, WIDTH, 3, padding=1), nn.ReLU(inplace=True)]
for _ in range(10):
    layers += [nn.Conv2d(WIDTH, WIDTH, 3, padding=1, bias=False), nn.BatchNorm2d(WIDTH), nn.ReLU(inplace=True)]
model = nn.Sequential(*layers, nn.Conv2d(WIDTH, STAINS, 3, padding=1))
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3, fused=True)
patches = [torch.rand(BATCH, STAINS, SIZE, SIZE) for _ in range(4)]

wait_for_gpu()
layout = torch.channels_last if FIXED else torch.contiguous_format
model.to("cuda", memory_format=layout)
patches = [batch.to("cuda", memory_format=layout) for batch in patches]


def step(i: int) -> None:
    clean = patches[i % len(patches)]
    noise = 0.1 * torch.randn_like(clean)
    with torch.autocast("cuda", torch.bfloat16):
        loss = nn.functional.mse_loss(model(clean + noise), noise)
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
