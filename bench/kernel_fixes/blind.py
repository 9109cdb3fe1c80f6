"""A second set of Triton kernels, whose writer had no sight of Warpsight. It is recorded as kernels.py is."""

import torch
import triton
import triton.language as tl
from kernels import Launch, Pair, random, run_pairs


@triton.jit
def attention_forward(
    q_ptr: tl.tensor,
    k_ptr: tl.tensor,
    v_ptr: tl.tensor,
    out_ptr: tl.tensor,
    length: tl.tensor,
    scale: tl.tensor,
    DIM: tl.constexpr,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
) -> None:
    """Compute softmax(q k^T * scale) v. The length is a multiple of both block sizes."""
    base = tl.program_id(1) * length * DIM
    rows = tl.program_id(0) * BLOCK_M + tl.arange(0, BLOCK_M)
    dims = tl.arange(0, DIM)
    q = tl.load(q_ptr + base + rows[:, None] * DIM + dims[None, :])

    peak = tl.full((BLOCK_M,), float("-inf"), dtype=tl.float32)
    total = tl.zeros((BLOCK_M,), dtype=tl.float32)
    acc = tl.zeros((BLOCK_M, DIM), dtype=tl.float32)
    for start in range(0, length, BLOCK_N):
        keys = start + tl.arange(0, BLOCK_N)
        offsets = base + keys[:, None] * DIM + dims[None, :]
        k = tl.load(k_ptr + offsets)
        v = tl.load(v_ptr + offsets)
        scores = tl.dot(q, tl.trans(k)) * scale
        new_peak = tl.maximum(peak, tl.max(scores, axis=1))
        weights = tl.exp(scores - new_peak[:, None])
        decay = tl.exp(peak - new_peak)
        total = total * decay + tl.sum(weights, axis=1)
        acc = tl.dot(weights.to(tl.float16), v, acc * decay[:, None])
        peak = new_peak

    out = acc / total[:, None]
    tl.store(out_ptr + base + rows[:, None] * DIM + dims[None, :], out.to(tl.float16))


@triton.jit
def masked_mean_pool(
    states_ptr: tl.tensor,
    mask_ptr: tl.tensor,
    out_ptr: tl.tensor,
    length: tl.tensor,
    HIDDEN: tl.constexpr,
    BLOCK_T: tl.constexpr,
) -> None:
    """Average the hidden states of the kept tokens. The length is a multiple of BLOCK_T."""
    sequence = tl.program_id(0)
    features = tl.arange(0, HIDDEN)
    sums = tl.zeros((BLOCK_T, HIDDEN), dtype=tl.float32)
    counts = tl.zeros((BLOCK_T,), dtype=tl.float32)
    for start in range(0, length, BLOCK_T):
        tokens = sequence * length + start + tl.arange(0, BLOCK_T)
        keep = tl.load(mask_ptr + tokens)
        states = tl.load(states_ptr + tokens[:, None] * HIDDEN + features[None, :])
        sums += states.to(tl.float32) * keep[:, None]
        counts += keep

    mean = tl.sum(sums, axis=0) / tl.maximum(tl.sum(counts, axis=0), 1.0)
    tl.store(out_ptr + sequence * HIDDEN + features, mean)


@triton.jit
def dequantize_weights(
    codes_ptr: tl.tensor,
    scales_ptr: tl.tensor,
    out_ptr: tl.tensor,
    count: tl.tensor,
    GROUP: tl.constexpr,
) -> None:
    """Expand int8 weights, quantized with one scale per group, to float16."""
    group = tl.program_id(0)
    offsets = group * GROUP + tl.arange(0, GROUP)
    inside = offsets < count
    codes = tl.load(codes_ptr + offsets, mask=inside, other=0)
    scale = tl.load(scales_ptr + group)
    tl.store(out_ptr + offsets, (codes.to(tl.float32) * scale).to(tl.float16), mask=inside)


@triton.jit
def masked_mean_pool_fixed(
    states_ptr: tl.tensor,
    mask_ptr: tl.tensor,
    out_ptr: tl.tensor,
    length: tl.tensor,
    HIDDEN: tl.constexpr,
    BLOCK_T: tl.constexpr,
    BLOCK_H: tl.constexpr,
) -> None:
    sequence = tl.program_id(0)
    features = tl.program_id(1) * BLOCK_H + tl.arange(0, BLOCK_H)
    sums = tl.zeros((BLOCK_T, BLOCK_H), dtype=tl.float32)
    counts = tl.zeros((BLOCK_T,), dtype=tl.float32)
    for start in range(0, length, BLOCK_T):
        tokens = sequence * length + start + tl.arange(0, BLOCK_T)
        keep = tl.load(mask_ptr + tokens)
        states = tl.load(states_ptr + tokens[:, None] * HIDDEN + features[None, :])
        sums += states.to(tl.float32) * keep[:, None]
        counts += keep

    mean = tl.sum(sums, axis=0) / tl.maximum(tl.sum(counts, axis=0), 1.0)
    tl.store(out_ptr + sequence * HIDDEN + features, mean)


@triton.jit
def dequantize_weights_fixed(
    codes_ptr: tl.tensor,
    scales_ptr: tl.tensor,
    out_ptr: tl.tensor,
    count: tl.tensor,
    GROUP: tl.constexpr,
    ROWS: tl.constexpr,
) -> None:
    groups = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    offsets = groups * GROUP + tl.arange(0, GROUP)[None, :]
    inside = offsets < count
    codes = tl.load(codes_ptr + offsets, mask=inside, other=0)
    scale = tl.load(scales_ptr + groups)
    tl.store(out_ptr + offsets, (codes.to(tl.float32) * scale).to(tl.float16), mask=inside)


def attention_pair() -> Pair:
    batch, heads, length, dim = 4, 16, 1024, 128
    q, k, v, out = (random(torch.float16, batch, heads, length, dim) for _ in range(4))
    return [out], [
        Launch(
            attention_forward,
            (length // rows, batch * heads),
            [q, k, v, out, length, dim**-0.5],
            dict(DIM=dim, BLOCK_M=rows, BLOCK_N=64, num_stages=2),
        )
        for rows in (256, 64)
    ]


def pooling_pair() -> Pair:
    batch, length, hidden = 16, 4096, 1024
    out = random(torch.float32, batch, hidden)
    mask = (torch.rand(batch, length, device="cuda") < 0.9).float()
    arguments = [random(torch.float16, batch, length, hidden), mask, out, length]
    return [out], [
        Launch(masked_mean_pool, (batch,), arguments, dict(HIDDEN=hidden, BLOCK_T=8)),
        Launch(masked_mean_pool_fixed, (batch, hidden // 32), arguments, dict(HIDDEN=hidden, BLOCK_T=256, BLOCK_H=32)),
    ]


def dequantize_pair() -> Pair:
    count, group = 4096 * 11008, 64
    groups, out = count // group, random(torch.float16, count)
    codes = torch.randint(-127, 128, (count,), device="cuda", dtype=torch.int8)
    arguments = [codes, torch.rand(groups, device="cuda") * 0.01, out, count]
    return [out], [
        Launch(dequantize_weights, (groups,), arguments, dict(GROUP=group)),
        Launch(dequantize_weights_fixed, (groups // 16,), arguments, dict(GROUP=group, ROWS=16)),
    ]


if __name__ == "__main__":
    run_pairs([attention_pair(), pooling_pair(), dequantize_pair()])
