"""Apply the residual addition and RMS normalisation of a language model's prefill pass with Triton."""

import time

import torch
import triton
import triton.language as tl
from gpu_turn import wait_for_gpu

WARMUP, STEPS = 5, 400
TOKENS, WIDTH = 65536, 4096


@triton.jit
def add_norm(
    x_ptr: tl.tensor,
    residual_ptr: tl.tensor,
    scale_ptr: tl.tensor,
    sum_ptr: tl.tensor,
    out_ptr: tl.tensor,
    N: tl.constexpr,
) -> None:
    cols = tl.arange(0, N)
    offsets = tl.program_id(0) * N + cols
    total = tl.load(x_ptr + offsets).to(tl.float32) + tl.load(residual_ptr + offsets).to(tl.float32)
    scale = tl.load(scale_ptr + cols).to(tl.float32)
    tl.store(sum_ptr + offsets, total.to(tl.bfloat16))
    inverse = tl.rsqrt(tl.sum(total * total, axis=0) / N + 1e-6)
    tl.store(out_ptr + offsets, (total * inverse * scale).to(tl.bfloat16))


def main() -> None:
    torch.manual_seed(0)
    scales = (1.0 + 0.1 * torch.randn(32, WIDTH)).to(torch.bfloat16)

    wait_for_gpu()
    scales = scales.cuda()
    hidden = torch.randn(TOKENS, WIDTH, dtype=torch.bfloat16, device="cuda")
    residual = torch.randn_like(hidden)
    summed, normed = torch.empty_like(hidden), torch.empty_like(hidden)

    def step(index: int) -> None:
        add_norm[(TOKENS,)](hidden, residual, scales[index % 32], summed, normed, WIDTH, num_warps=8)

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
