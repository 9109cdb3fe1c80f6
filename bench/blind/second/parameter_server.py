"""Apply AdamW updates to the flat fp32 master weights of a billion-parameter model with a Triton kernel."""

import time

import torch
import triton
import triton.language as tl
from gpu_turn import wait_for_gpu

PARAMETERS, BLOCK = 2**30, 1024
LR, WARMUP, STEPS = 1e-4, 3, 60


@triton.jit
def adamw_kernel(
    weights: tl.tensor,
    grads: tl.tensor,
    first: tl.tensor,
    second: tl.tensor,
    decay: tl.float32,
    step_size: tl.float32,
    correction: tl.float32,
    BLOCK: tl.constexpr,
) -> None:
    i = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    w = tl.load(weights + i)
    g = tl.load(grads + i).to(tl.float32)
    m = 0.9 * tl.load(first + i) + 0.1 * g
    v = 0.95 * tl.load(second + i) + 0.05 * g * g
    tl.store(weights + i, w * decay - step_size * m / (tl.sqrt(v * correction) + 1e-8))
    tl.store(first + i, m)
    tl.store(second + i, v)


def main() -> None:
    wait_for_gpu()
    weights = torch.randn(PARAMETERS, device="cuda")
    grads = torch.randn(PARAMETERS, device="cuda", dtype=torch.bfloat16)
    first, second = torch.zeros_like(weights), torch.zeros_like(weights)

    def update(t: int) -> None:
        scalars = (1 - 0.1 * LR, LR / (1 - 0.9**t), 1 / (1 - 0.95**t))
        adamw_kernel[(PARAMETERS // BLOCK,)](weights, grads, first, second, *scalars, BLOCK=BLOCK, num_warps=4)

    for t in range(1, WARMUP + 1):
        update(t)
    torch.cuda.synchronize()
    start = time.perf_counter()
    for t in range(WARMUP + 1, WARMUP + STEPS + 1):
        update(t)
    torch.cuda.synchronize()
    print(f"ms_per_step {(time.perf_counter() - start) * 1000 / STEPS:.3f}")


if __name__ == "__main__":
    main()
