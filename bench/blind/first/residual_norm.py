"""Runs the residual add and RMSNorm of a language model's prefill stage as a Triton kernel."""

import time

import torch
import triton
import triton.language as tl
from gpu_turn import wait_for_gpu

WARMUP, STEPS, TOKENS, WIDTH = 3, 60, 393216, 4096


@triton.jit
def add_rms_norm(x: tl.tensor, residual: tl.tensor, gain: tl.tensor, out: tl.tensor, D: tl.constexpr) -> None:
    cols = tl.arange(0, D)
    offsets = tl.program_id(0).to(tl.int64) * D + cols
    h = tl.load(x + offsets).to(tl.float32) + tl.load(residual + offsets).to(tl.float32)
    tl.store(residual + offsets, h.to(tl.bfloat16))
    scale = tl.rsqrt(tl.sum(h * h, axis=0) / D + 1e-6)
    tl.store(out + offsets, (h * scale * tl.load(gain + cols).to(tl.float32)).to(tl.bfloat16))


gains = (1 + 0.02 * torch.randn(WARMUP + STEPS, WIDTH)).bfloat16()

wait_for_gpu()
gains = gains.to("cuda")
hidden = torch.randn(TOKENS, WIDTH, dtype=torch.bfloat16, device="cuda")
stream = torch.randn_like(hidden)
normed = torch.empty_like(hidden)


def step(i: int) -> None:
    add_rms_norm[(TOKENS,)](hidden, stream, gains[i], normed, WIDTH, num_warps=8)


for i in range(WARMUP):
    step(i)
torch.cuda.synchronize()
start = time.perf_counter()
for i in range(WARMUP, WARMUP + STEPS):
    step(i)
torch.cuda.synchronize()
print(f"ms_per_step {(time.perf_counter() - start) * 1000 / STEPS:.3f}")
