"""Holds the fused attention against FP64 in cases that the encoder lacks. It takes the library and the device."""

import sys
from pathlib import Path

import torch

sys.path.insert(0, str(Path(__file__).parents[2] / "examples" / "vector-sparse" / "transformer"))
from sparse_attention import SparseAttention

from model import masked_attention

library, device = Path(sys.argv[1]), sys.argv[2]
torch.manual_seed(0)


def case(rows, keys, v, depth):
    pattern = torch.rand(rows, keys, device=device) < 0.2
    pattern[1] = False
    pattern[2, : keys // 2] = False
    inputs = [torch.randn(2, 3, length, depth, device=device).half() for length in (rows * v, keys, keys)]
    return pattern, inputs


def both(pattern, inputs):
    v = inputs[0].shape[2] // len(pattern)
    return SparseAttention(library, pattern, v)(*inputs), masked_attention(pattern.repeat_interleave(v, 0))(*inputs)


def refusal(pattern, inputs):
    try:
        both(pattern, inputs)
    except (RuntimeError, ValueError) as error:
        return str(error)
    return ""


# A thousand keys take several tiles.
for v, depth in ((1, 8), (2, 40), (4, 64), (8, 64)):
    torch.testing.assert_close(*both(*case(5, 1000, v, depth)), atol=1e-3, rtol=2e-3)

# Scores that keep growing along a row, far past what FP16 can weigh.
pattern, (queries, keys, values) = case(5, 1000, 8, 64)
keys *= torch.linspace(0, 30, 1000, device=device).half()[:, None]
torch.testing.assert_close(*both(pattern, (queries, keys, values)), atol=4e-3, rtol=2e-3)

# Infinities in a key and a value that only the first V queries see.
pattern, (queries, keys, values) = case(5, 100, 8, 64)
pattern[:, 0] = False
pattern[0, 0] = True
_, wanted = both(pattern, (queries, keys, values))
keys[:, :, 0] = values[:, :, 0] = torch.inf
found, _ = both(pattern, (queries, keys, values))
torch.testing.assert_close(found[:, :, 8:], wanted[:, :, 8:], atol=2e-3, rtol=2e-3)
assert not found[:, :, :8].isfinite().any()

# Rows that are not aligned.
pattern, inputs = case(5, 100, 8, 33)
torch.testing.assert_close(*both(pattern, [tensor[..., 1:] for tensor in inputs]), atol=2e-3, rtol=2e-3)

assert "the depth must be a multiple of 8 up to 64" in refusal(*case(5, 100, 8, 72))
assert "V is 3, but must be a power of two" in refusal(*case(5, 100, 3, 64))
assert "the keys must be float16 of shape (2, 3, 99, 33)" in refusal(pattern[:, 1:], inputs)
print("all right")
