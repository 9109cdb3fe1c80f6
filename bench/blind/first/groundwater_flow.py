"""Simulates the water table of an aquifer between a tidal coast and a river."""

import math
import sys
import time

import cupy as cp
import numpy as np
from gpu_turn import wait_for_gpu

FIXED = "--fixed" in sys.argv
WARMUP, STEPS, SIZE, SUBSTEPS = 3, 24, 4096, 10
SOURCE = r"""
extern "C" __global__ void seep(const float* h, float* out, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= n || y >= n) return;
    int i = y * n + x;
    bool edge = x == 0 || y == 0 || x == n - 1 || y == n - 1;
    out[i] = edge ? h[i] : 0.2f * (h[i] + h[i - 1] + h[i + 1] + h[i - n] + h[i + n]);
}
"""
initial = 10 + np.random.default_rng(0).random((SIZE, SIZE), dtype=np.float32)

wait_for_gpu()
seep = cp.RawKernel(SOURCE, "seep")
head = cp.asarray(initial)
scratch = cp.empty_like(head)


def apply_shores(level: cp.ndarray, hour: int) -> cp.ndarray:
    grid = level if FIXED else cp.asnumpy(level)
    grid[0].fill(9.0 + math.sin(hour * 2 * math.pi / 12.42))
    grid[-1].fill(12.0)
    return cp.asarray(grid)


def step(i: int) -> None:
    global head, scratch
    head = apply_shores(head, i)
    for _ in range(SUBSTEPS):
        seep((SIZE // 64, SIZE // 4), (64, 4), (head, scratch, np.int32(SIZE)))
        head, scratch = scratch, head


for i in range(WARMUP):
    step(i)
cp.cuda.Device().synchronize()
start = time.perf_counter()
for i in range(WARMUP, WARMUP + STEPS):
    step(i)
cp.cuda.Device().synchronize()
print(f"ms_per_step {(time.perf_counter() - start) * 1000 / STEPS:.3f}")
