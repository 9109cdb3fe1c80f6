"""Measures the encoder with sparse, plain and fused attention, or checks the first against masked dense attention."""

import argparse
import statistics
import sys
import time
from pathlib import Path

import torch
from sparse_attention import SparseAttention

from model import HEADS, WIDTH, Attention, Encoder, masked_attention, plain_attention

# Weights and output are each rounded to FP16.
MOST_ERROR = 2e-3
WARM_UP_STEPS = 3


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--batch", type=int, default=2)
    parser.add_argument("--sequence", type=int, default=4096)
    parser.add_argument("--sparsity", type=float, default=0.9)
    parser.add_argument("--v", type=int, default=8, choices=(1, 2, 4, 8))
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--library", type=Path, default=Path(__file__).parent.parent / "bin" / "libvector_sparse.so")
    parser.add_argument("--device", default="cuda", choices=("cuda", "cpu"), help="cpu: only with the tests' emulation")
    arguments = parser.parse_args()
    if min(arguments.batch, arguments.sequence, arguments.steps) < 1 or arguments.sequence % arguments.v:
        parser.error("the batch, the sequence and the steps must be positive, and the sequence a multiple of V")
    if not 0 <= arguments.sparsity < 1:
        parser.error("the sparsity must be at least 0 and below 1")
    if not arguments.library.exists():
        parser.error(f"{arguments.library} is missing: run make")
    if not torch.cuda.is_available() and arguments.device == "cuda":
        parser.error("this PyTorch sees no GPU")
    if arguments.device == "cpu" and not arguments.check:
        parser.error("only --check runs on the CPU")
    return arguments


def relative_error(found: torch.Tensor, wanted: torch.Tensor) -> float:
    return float((found.double() - wanted.double()).norm() / wanted.double().norm())


def check(model: Encoder, tokens: torch.Tensor, sparse: Attention, reference: Attention) -> bool:
    """The residual path would hide a small fault in the model's output, so attention is also checked alone."""
    batch, sequence, _ = tokens.shape
    inputs = torch.randn(3, batch, HEADS, sequence, WIDTH // HEADS, device=tokens.device).half()
    errors = {
        "attention": relative_error(sparse(*inputs), reference(*inputs)),
        "encoder": relative_error(model(tokens, sparse), model(tokens, reference)),
    }
    for name, error in errors.items():
        print(f"{name:<10} relative error {error:.1e}  {'ok' if error <= MOST_ERROR else 'WRONG'}")
    return all(error <= MOST_ERROR for error in errors.values())


def measure(model: Encoder, tokens: torch.Tensor, kinds: dict[str, Attention], steps: int) -> None:
    """The kinds take turns. Each timed pass is an NVTX range with its kind's name."""
    times_ms: dict[str, list[float]] = {name: [] for name in kinds}
    peak_bytes = {}
    for step in range(-WARM_UP_STEPS, steps):
        for name, attention in kinds.items():
            torch.cuda.synchronize()
            torch.cuda.reset_peak_memory_stats()
            start = time.perf_counter()
            with torch.cuda.nvtx.range(name if step >= 0 else "warm-up"):
                model(tokens, attention)
            torch.cuda.synchronize()
            times_ms[name].append((time.perf_counter() - start) * 1e3)
            peak_bytes[name] = torch.cuda.max_memory_allocated()
    print(f"{torch.cuda.get_device_name()}; host time of a forward pass, over {steps} passes")
    print(f"{'attention':<10} {'median ms':>10} {'least':>8} {'most':>8} {'peak MiB':>10}")
    for name in kinds:
        timed = times_ms[name][WARM_UP_STEPS:]
        latency = f"{statistics.median(timed):>10.3f} {min(timed):>8.3f} {max(timed):>8.3f}"
        print(f"{name:<10} {latency} {peak_bytes[name] / 2**20:>10.1f}")


@torch.inference_mode()
def main() -> int:
    arguments = parse_arguments()
    torch.manual_seed(0)
    pattern = torch.rand(arguments.sequence // arguments.v, arguments.sequence) >= arguments.sparsity
    sparse = SparseAttention(arguments.library, pattern.to(arguments.device), arguments.v)
    model = Encoder().to(arguments.device, torch.float16)
    tokens = torch.randn(arguments.batch, arguments.sequence, WIDTH).to(arguments.device, torch.float16)
    if arguments.check:
        mask = pattern.repeat_interleave(arguments.v, 0).to(arguments.device)
        return 0 if check(model, tokens, sparse, masked_attention(mask)) else 1
    fused = torch.nn.functional.scaled_dot_product_attention
    measure(model, tokens, {"sparse": sparse, "plain": plain_attention, "fused": fused}, arguments.steps)
    return 0


if __name__ == "__main__":
    sys.exit(main())
