"""Embeds molecular fingerprints for virtual screening with a Triton linear + ReLU layer."""

import sys
import time

import torch
import triton
import triton.language as tl
from gpu_turn import wait_for_gpu

FIXED = "--fixed" in sys.argv
WARMUP, STEPS, BATCH, WIDTH, LAYERS = 2, 30, 16384, 4096, 4
BM, BN, BK = (128, 128, 64) if FIXED else (32, 32, 32)


@triton.jit
def linear_relu(
    x: tl.tensor, w: tl.tensor, y: tl.tensor, D: tl.constexpr, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr
) -> None:
    rows = tl.program_id(1) * BM + tl.arange(0, BM)
    cols = tl.program_id(0) * BN + tl.arange(0, BN)
    inner = tl.arange(0, BK)
    x_ptrs = x + rows[:, None] * D + inner[None, :]
    w_ptrs = w + inner[:, None] * D + cols[None, :]
    acc = tl.zeros((BM, BN), dtype=tl.float32)
    for _ in range(D // BK):
        acc = tl.dot(tl.load(x_ptrs), tl.load(w_ptrs), acc)
        x_ptrs += BK
        w_ptrs += BK * D
    tl.store(y + rows[:, None] * D + cols[None, :], tl.maximum(acc, 0.0).to(tl.float16))


weights = [(torch.randn(WIDTH, WIDTH) * (2 / WIDTH) ** 0.5).half() for _ in range(LAYERS)]
library = [(torch.rand(BATCH, WIDTH) < 0.05).half() for _ in range(2)]

wait_for_gpu()
weights = [w.to("cuda") for w in weights]
library = [batch.to("cuda") for batch in library]


def step(i: int) -> torch.Tensor:
    x = library[i % len(library)]
    for w in weights:
        y = torch.empty_like(x)
        linear_relu[(WIDTH // BN, BATCH // BM)](x, w, y, WIDTH, BM, BN, BK)
        x = y
    return x


for i in range(WARMUP):
    step(i)
torch.cuda.synchronize()
start = time.perf_counter()
for i in range(WARMUP, WARMUP + STEPS):
    step(i)
torch.cuda.synchronize()
print(f"ms_per_step {(time.perf_counter() - start) * 1000 / STEPS:.3f}")
