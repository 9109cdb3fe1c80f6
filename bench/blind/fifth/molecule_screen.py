"""Screen a compound library with a fingerprint network written in Triton."""

import argparse
import time
from dataclasses import dataclass

import torch
import triton
import triton.language as tl
from gpu_turn import wait_for_gpu

WARMUP, STEPS = 3, 70
BATCH, WIDTH, DEPTH = 16384, 2048, 6


@triton.jit
def dense_relu_kernel(
    x: tl.tensor,
    weight: tl.tensor,
    bias: tl.tensor,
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
    x_ptrs = x + rows[:, None] * K + inner[None, :]
    w_ptrs = weight + inner[:, None] * N + cols[None, :]
    acc = tl.zeros((BM, BN), dtype=tl.float32)
    for _ in range(0, K, BK):
        acc = tl.dot(tl.load(x_ptrs), tl.load(w_ptrs), acc)
        x_ptrs += BK
        w_ptrs += BK * N
    acc = tl.maximum(acc + tl.load(bias + cols)[None, :], 0.0)
    tl.store(out + rows[:, None] * N + cols[None, :], acc.to(tl.float16))


@dataclass
class Launch:
    bm: int = 32
    bn: int = 32
    bk: int = 32
    warps: int = 4


class Dense:
    def __init__(self, launch: Launch) -> None:
        self.weight = torch.randn(WIDTH, WIDTH, device="cuda", dtype=torch.float16) * (2 / WIDTH) ** 0.5
        self.bias = torch.zeros(WIDTH, device="cuda")
        self.launch = launch

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        cfg = self.launch
        assert x.is_contiguous() and len(x) % cfg.bm == 0
        out = torch.empty_like(x)
        dense_relu_kernel[(WIDTH // cfg.bn, len(x) // cfg.bm)](
            x, self.weight, self.bias, out, WIDTH, WIDTH, cfg.bm, cfg.bn, cfg.bk, num_warps=cfg.warps, num_stages=3
        )
        return out


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    launch = Launch(128, 128, 64, 8) if args.fixed else Launch()

    wait_for_gpu()
    layers = [Dense(launch) for _ in range(DEPTH)]
    readout = torch.randn(WIDTH, device="cuda", dtype=torch.float16) / WIDTH**0.5
    library = torch.empty(8, BATCH, WIDTH, device="cuda", dtype=torch.float16).bernoulli_(0.05)
    best = torch.full((100,), -1e4, device="cuda")
    for step in range(WARMUP + STEPS):
        if step == WARMUP:
            torch.cuda.synchronize()
            start = time.perf_counter()
        hidden = library[step % len(library)]
        for layer in layers:
            hidden = layer(hidden)
        best = torch.cat([best, (hidden @ readout).float()]).topk(100).values
        if step % 30 == 0:
            print(f"screened {(step + 1) * BATCH} shortlist cut-off {best[-1].item():.3f}")
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
