"""Expand speech frames into rectified random features with a Triton kernel."""

import argparse
import time

import torch
import triton
import triton.language as tl
from gpu_turn import wait_for_gpu

FRAMES, DIM, FEATURES = 16384, 2048, 4096
WARMUP, STEPS = 3, 80


@triton.jit
def project(
    x: tl.tensor,
    w: tl.tensor,
    out: tl.tensor,
    N: tl.constexpr,
    K: tl.constexpr,
    BM: tl.constexpr,
    BN: tl.constexpr,
    BK: tl.constexpr,
) -> None:
    cols = tl.program_id(0) * BN + tl.arange(0, BN)
    rows = tl.program_id(1) * BM + tl.arange(0, BM)
    inner = tl.arange(0, BK)
    x_at = x + rows[:, None] * K + inner[None, :]
    w_at = w + inner[:, None] * N + cols[None, :]
    acc = tl.zeros((BM, BN), dtype=tl.float32)
    for _ in range(K // BK):
        acc = tl.dot(tl.load(x_at), tl.load(w_at), acc)
        x_at += BK
        w_at += BK * N
    tl.store(out + rows[:, None] * N + cols[None, :], tl.maximum(acc, 0.0).to(tl.float16))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    frames = torch.randn(FRAMES, DIM).half()
    basis = (torch.randn(DIM, FEATURES) * DIM**-0.5).half()
    bm, bn, bk = (128, 128, 64) if args.fixed else (16, 32, 32)

    wait_for_gpu()
    frames, basis = frames.cuda(), basis.cuda()
    features = torch.empty(FRAMES, FEATURES, device="cuda", dtype=torch.float16)

    def step() -> None:
        project[(FEATURES // bn, FRAMES // bm)](frames, basis, features, FEATURES, DIM, bm, bn, bk)

    for _ in range(WARMUP):
        step()
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(STEPS):
        step()
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    print(f"first frame's mean {features[0].cpu().float().mean().item():.3f}")
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
