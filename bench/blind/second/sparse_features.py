"""Encode language-model activations into the features of a sparse autoencoder with a Triton kernel."""

import sys
import time

import torch
import triton
import triton.language as tl
from gpu_turn import wait_for_gpu

TOKENS, WIDTH, FEATURES = 16384, 4096, 8192
WARMUP, STEPS = 3, 50
BM, BN, BK, WARPS = (128, 256, 64, 8) if "--fixed" in sys.argv else (32, 32, 32, 4)


@triton.jit
def encode_kernel(
    x: tl.tensor,
    w: tl.tensor,
    bias: tl.tensor,
    out: tl.tensor,
    N: tl.constexpr,
    K: tl.constexpr,
    BM: tl.constexpr,
    BN: tl.constexpr,
    BK: tl.constexpr,
) -> None:
    pid = tl.program_id(0)
    per_group = 8 * (N // BN)
    rows = (pid // per_group * 8 + pid % 8) * BM + tl.arange(0, BM)
    cols = (pid % per_group // 8) * BN + tl.arange(0, BN)
    ks = tl.arange(0, BK)
    x_ptrs = x + rows[:, None] * K + ks[None, :]
    w_ptrs = w + ks[:, None] * N + cols[None, :]
    acc = tl.zeros((BM, BN), dtype=tl.float32)
    for _ in range(0, K, BK):
        acc = tl.dot(tl.load(x_ptrs), tl.load(w_ptrs), acc)
        x_ptrs += BK
        w_ptrs += BK * N
    acc = tl.maximum(acc + tl.load(bias + cols)[None, :], 0.0)
    tl.store(out + rows[:, None] * N + cols[None, :], acc.to(tl.bfloat16))


def main() -> None:
    wait_for_gpu()
    activations = torch.randn(4, TOKENS, WIDTH, device="cuda", dtype=torch.bfloat16)
    weight = torch.randn(WIDTH, FEATURES, device="cuda", dtype=torch.bfloat16) / 64
    bias = torch.full((FEATURES,), -2.0, device="cuda")
    codes = torch.empty(TOKENS, FEATURES, device="cuda", dtype=torch.bfloat16)
    grid = ((TOKENS // BM) * (FEATURES // BN),)
    start = 0.0
    for step in range(WARMUP + STEPS):
        if step == WARMUP:
            torch.cuda.synchronize()
            start = time.perf_counter()
        batch = activations[step % 4]
        encode_kernel[grid](batch, weight, bias, codes, FEATURES, WIDTH, BM, BN, BK, num_warps=WARPS, num_stages=3)
    torch.cuda.synchronize()
    print(f"ms_per_step {(time.perf_counter() - start) * 1000 / STEPS:.3f}")


if __name__ == "__main__":
    main()
