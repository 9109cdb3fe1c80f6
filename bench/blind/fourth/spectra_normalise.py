"""Apply detector gain and unit-RMS scaling to mass spectra with a Triton kernel."""

import time

import torch
import triton
import triton.language as tl
from gpu_turn import wait_for_gpu

SPECTRA, CHANNELS = 131072, 4096
WARMUP, STEPS = 3, 500


@triton.jit
def normalise(raw: tl.tensor, gain: tl.tensor, out: tl.tensor, N: tl.constexpr) -> None:
    channels = tl.arange(0, N)
    offsets = tl.program_id(0) * N + channels
    values = tl.load(raw + offsets).to(tl.float32) * tl.load(gain + channels).to(tl.float32)
    scale = tl.rsqrt(tl.sum(values * values, axis=0) / N + 1e-6)
    tl.store(out + offsets, (values * scale).to(tl.bfloat16))


def main() -> None:
    torch.manual_seed(0)
    gain = (1 + 0.05 * torch.randn(CHANNELS)).bfloat16()

    wait_for_gpu()
    gain = gain.cuda()
    runs = [torch.rand(SPECTRA, CHANNELS, device="cuda", dtype=torch.bfloat16) for _ in range(2)]
    out = torch.empty_like(runs[0])
    for i in range(WARMUP):
        normalise[(SPECTRA,)](runs[i % 2], gain, out, CHANNELS, num_warps=8)
    torch.cuda.synchronize()
    start = time.perf_counter()
    for i in range(WARMUP, WARMUP + STEPS):
        normalise[(SPECTRA,)](runs[i % 2], gain, out, CHANNELS, num_warps=8)
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    print(f"first spectrum's power {out[0].cpu().float().square().mean().item():.3f}")
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
