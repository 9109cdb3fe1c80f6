"""Encode language model activations into dictionary features with a Triton linear and ReLU kernel."""

import argparse
import time

import torch
import triton
import triton.language as tl
from gpu_turn import wait_for_gpu

WARMUP, STEPS = 3, 100
TOKENS, WIDTH, FEATURES = 16384, 1024, 8192


@triton.jit
def encode(
    x_ptr: tl.tensor,
    w_ptr: tl.tensor,
    bias_ptr: tl.tensor,
    out_ptr: tl.tensor,
    N: tl.constexpr,
    K: tl.constexpr,
    BM: tl.constexpr,
    BN: tl.constexpr,
    BK: tl.constexpr,
) -> None:
    rows = tl.program_id(1) * BM + tl.arange(0, BM)
    cols = tl.program_id(0) * BN + tl.arange(0, BN)
    inner = tl.arange(0, BK)
    xs = x_ptr + rows[:, None] * K + inner[None, :]
    ws = w_ptr + cols[None, :] * K + inner[:, None]
    total = tl.zeros((BM, BN), dtype=tl.float32)
    for _ in range(K // BK):
        total = tl.dot(tl.load(xs), tl.load(ws), total)
        xs += BK
        ws += BK
    bias = tl.load(bias_ptr + cols)
    result = tl.maximum(total + bias[None, :], 0.0)
    tl.store(out_ptr + rows[:, None] * N + cols[None, :], result.to(tl.float16))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    bm, bn, bk, warps = (128, 128, 64, 8) if args.fixed else (32, 32, 32, 4)
    activations = torch.randn(2, TOKENS, WIDTH).half()
    weight = (torch.randn(FEATURES, WIDTH) * WIDTH**-0.5).half()
    bias = torch.full((FEATURES,), -2.0)

    wait_for_gpu()
    activations, weight, bias = activations.cuda(), weight.cuda(), bias.cuda()
    features = torch.empty(TOKENS, FEATURES, dtype=torch.float16, device="cuda")

    def step(index: int) -> None:
        encode[(FEATURES // bn, TOKENS // bm)](
            activations[index % 2], weight, bias, features, FEATURES, WIDTH, bm, bn, bk, num_warps=warps, num_stages=3
        )

    for index in range(WARMUP):
        step(index)
    torch.cuda.synchronize()
    start = time.perf_counter()
    for index in range(WARMUP, WARMUP + STEPS):
        step(index)
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    print(f"ms_per_step {elapsed * 1000 / STEPS:.3f}")


if __name__ == "__main__":
    main()
