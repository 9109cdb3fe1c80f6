"""Relax the hydraulic head of an aquifer between two rivers towards its steady state."""

import argparse
import time

import cupy as cp
import numpy as np
from gpu_turn import wait_for_gpu

N, SWEEPS, WARMUP, STEPS = 2048, 100, 3, 48
SOURCE = r"""
extern "C" __global__ void relax(const float* __restrict__ h, float* __restrict__ out, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1) return;
    int i = y * n + x;
    out[i] = 0.25f * (h[i - 1] + h[i + 1] + h[i - n] + h[i + n]);
}
"""


def largest_change(new: cp.ndarray, old: cp.ndarray, fixed: bool) -> float:
    if fixed:
        return float(cp.abs(new - old).max())
    return float(np.abs(cp.asnumpy(new) - cp.asnumpy(old)).max())


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    initial = np.zeros((N, N), dtype=np.float32)
    initial[:, 0], initial[:, -1] = 30.0, 12.0

    wait_for_gpu()
    relax = cp.RawKernel(SOURCE, "relax")
    head, previous = cp.asarray(initial), cp.asarray(initial)
    history = []
    start = 0.0
    for step in range(WARMUP + STEPS):
        if step == WARMUP:
            cp.cuda.Device().synchronize()
            start = time.perf_counter()
        for _ in range(SWEEPS):
            head, previous = previous, head
            relax((N // 64, N // 8), (64, 8), (previous, head, np.int32(N)))
        history.append(largest_change(head, previous, args.fixed))
    cp.cuda.Device().synchronize()
    elapsed = time.perf_counter() - start
    print(f"last change {history[-1]:.3e} m")
    print(f"ms_per_step {elapsed * 1000 / STEPS:.3f}")


if __name__ == "__main__":
    main()
