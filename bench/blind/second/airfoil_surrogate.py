"""Fit a neural surrogate that predicts surface pressure from airfoil shape parameters."""

import sys
import time

import torch
from gpu_turn import wait_for_gpu
from torch import nn

FIXED = "--fixed" in sys.argv
WIDTH, DEPTH, BATCH = 2048, 6, 8192
WARMUP, STEPS = 3, 28

torch.manual_seed(0)
layers = [nn.Linear(64, WIDTH), nn.SiLU()]
for _ in range(DEPTH):
    layers += [nn.Linear(WIDTH, WIDTH), nn.SiLU()]
net = nn.Sequential(*layers, nn.Linear(WIDTH, 256))
opt = torch.optim.AdamW(net.parameters(), lr=3e-4, fused=True)
shapes = torch.randn(8, BATCH, 64)
pressures = torch.tanh(shapes @ torch.randn(64, 256) / 8)

wait_for_gpu()
net.to("cuda")
shapes, pressures = shapes.to("cuda"), pressures.to("cuda")


def train_step(i: int) -> torch.Tensor:
    with torch.autocast("cuda", dtype=torch.bfloat16, enabled=FIXED):
        loss = nn.functional.mse_loss(net(shapes[i % 8]), pressures[i % 8])
    opt.zero_grad()
    loss.backward()
    opt.step()
    return loss.detach()


for i in range(WARMUP):
    train_step(i)
torch.cuda.synchronize()
t0 = time.perf_counter()
losses = [train_step(i) for i in range(STEPS)]
torch.cuda.synchronize()
elapsed = time.perf_counter() - t0
print(f"final loss {losses[-1].item():.4f}")
print(f"ms_per_step {elapsed * 1000 / STEPS:.3f}")
