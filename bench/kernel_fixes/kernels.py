"""Triton kernels that the rules were not written on, each beside what its first finding says to make of it.

warpsight record --counters -o fixes.wsp -- python3 kernels.py && warpsight kernels fixes.wsp --top 0
"""

from dataclasses import dataclass
from typing import Any

import torch
import triton
import triton.language as tl

ROUNDS = 24
PROGRAMS_TO_FILL_GPU = 132 * 8


@triton.jit
def linear_gelu(
    x: tl.tensor,
    w: tl.tensor,
    bias: tl.tensor,
    out: tl.tensor,
    M: tl.tensor,
    N: tl.tensor,
    K: tl.tensor,
    stride_xm: tl.tensor,
    stride_wn: tl.tensor,
    stride_om: tl.tensor,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
    BLOCK_K: tl.constexpr,
) -> None:
    pid = tl.program_id(0)
    across = tl.cdiv(N, BLOCK_N)
    rows = (pid // across) * BLOCK_M + tl.arange(0, BLOCK_M)
    cols = (pid % across) * BLOCK_N + tl.arange(0, BLOCK_N)
    ks = tl.arange(0, BLOCK_K)
    xs = x + rows[:, None] * stride_xm + ks[None, :]
    ws = w + cols[None, :] * stride_wn + ks[:, None]
    acc = tl.zeros((BLOCK_M, BLOCK_N), tl.float32)
    for k in range(0, K, BLOCK_K):
        a = tl.load(xs, mask=(rows[:, None] < M) & (ks[None, :] < K - k), other=0.0)
        b = tl.load(ws, mask=(cols[None, :] < N) & (ks[:, None] < K - k), other=0.0)
        acc += tl.dot(a, b)
        xs += BLOCK_K
        ws += BLOCK_K
    acc += tl.load(bias + cols, mask=cols < N)[None, :]
    acc = acc * tl.sigmoid(1.702 * acc)
    tl.store(
        out + rows[:, None] * stride_om + cols[None, :],
        acc.to(tl.float16),
        mask=(rows[:, None] < M) & (cols[None, :] < N),
    )


@triton.jit
def rms_backward(
    dy: tl.tensor,
    x: tl.tensor,
    w: tl.tensor,
    rstd: tl.tensor,
    dx: tl.tensor,
    dw: tl.tensor,
    D: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    row = tl.program_id(0)
    cols = tl.arange(0, BLOCK)
    keep = cols < D
    g = tl.load(dy + row * D + cols, mask=keep, other=0.0).to(tl.float32)
    r = tl.load(rstd + row)
    h = tl.load(x + row * D + cols, mask=keep, other=0.0).to(tl.float32) * r
    gw = g * tl.load(w + cols, mask=keep, other=0.0)
    tl.store(dx + row * D + cols, ((gw - h * tl.sum(gw * h, 0) / D) * r).to(tl.float16), mask=keep)
    tl.atomic_add(dw + cols, g * h, mask=keep)


@triton.jit
def feature_stats(
    x: tl.tensor, mean: tl.tensor, var: tl.tensor, ROWS: tl.tensor, COLS: tl.tensor, BLOCK: tl.constexpr
) -> None:
    col = tl.program_id(0)
    s = tl.zeros((BLOCK,), tl.float32)
    q = tl.zeros((BLOCK,), tl.float32)
    for start in range(0, ROWS, BLOCK):
        rows = start + tl.arange(0, BLOCK)
        v = tl.load(x + rows * COLS + col, mask=rows < ROWS, other=0.0)
        s += v
        q += v * v
    m = tl.sum(s, 0) / ROWS
    tl.store(mean + col, m)
    tl.store(var + col, tl.sum(q, 0) / ROWS - m * m)


@triton.jit
def rms_backward_fixed(
    dy: tl.tensor,
    x: tl.tensor,
    w: tl.tensor,
    rstd: tl.tensor,
    dx: tl.tensor,
    dw: tl.tensor,
    D: tl.tensor,
    R: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    cols = tl.arange(0, BLOCK)
    keep = cols < D
    total = tl.zeros((BLOCK,), tl.float32)
    for row in range(tl.program_id(0), R, tl.num_programs(0)):
        g = tl.load(dy + row * D + cols, mask=keep, other=0.0).to(tl.float32)
        r = tl.load(rstd + row)
        h = tl.load(x + row * D + cols, mask=keep, other=0.0).to(tl.float32) * r
        gw = g * tl.load(w + cols, mask=keep, other=0.0)
        tl.store(dx + row * D + cols, ((gw - h * tl.sum(gw * h, 0) / D) * r).to(tl.float16), mask=keep)
        total += g * h
    tl.atomic_add(dw + cols, total, mask=keep, sem="relaxed")


@triton.jit
def feature_stats_fixed(
    x: tl.tensor,
    mean: tl.tensor,
    var: tl.tensor,
    ROWS: tl.tensor,
    COLS: tl.tensor,
    BLOCK: tl.constexpr,
    WIDTH: tl.constexpr,
) -> None:
    col = tl.program_id(0) * WIDTH + tl.arange(0, WIDTH)
    s = tl.zeros((BLOCK, WIDTH), tl.float32)
    q = tl.zeros((BLOCK, WIDTH), tl.float32)
    for start in range(0, ROWS, BLOCK):
        rows = start + tl.arange(0, BLOCK)[:, None]
        v = tl.load(x + rows * COLS + col[None, :], mask=rows < ROWS, other=0.0)
        s += v
        q += v * v
    m = tl.sum(s, 0) / ROWS
    tl.store(mean + col, m)
    tl.store(var + col, tl.sum(q, 0) / ROWS - m * m)


@triton.jit
def to_channels_first(
    x: tl.tensor, out: tl.tensor, TOKENS: tl.tensor, CHANNELS: tl.tensor, ROWS: tl.constexpr, WIDTH: tl.constexpr
) -> None:
    tokens = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    channels = tl.program_id(1) * WIDTH + tl.arange(0, WIDTH)[None, :]
    tl.store(out + channels * TOKENS + tokens, tl.maximum(tl.load(x + tokens * CHANNELS + channels), 0.0))


@triton.jit
def swiglu(
    x: tl.tensor,
    gate: tl.tensor,
    up: tl.tensor,
    out: tl.tensor,
    N: tl.tensor,
    K: tl.tensor,
    BM: tl.constexpr,
    BN: tl.constexpr,
    BK: tl.constexpr,
) -> None:
    rows = tl.program_id(1) * BM + tl.arange(0, BM)
    cols = tl.program_id(0) * BN + tl.arange(0, BN)
    ks = tl.arange(0, BK)
    g = tl.zeros((BM, BN), tl.float32)
    u = tl.zeros((BM, BN), tl.float32)
    for k in range(0, K, BK):
        a = tl.load(x + rows[:, None] * K + k + ks[None, :])
        at = (k + ks[:, None]) * N + cols[None, :]
        g = tl.dot(a, tl.load(gate + at), g)
        u = tl.dot(a, tl.load(up + at), u)
    tl.store(out + rows[:, None] * N + cols[None, :], (g * tl.sigmoid(g) * u).to(tl.bfloat16))


@triton.jit
def head_norm(q: tl.tensor, weight: tl.tensor, out: tl.tensor, HEAD: tl.constexpr, ROWS: tl.constexpr) -> None:
    at = (tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]) * HEAD + tl.arange(0, HEAD)[None, :]
    v = tl.load(q + at).to(tl.float32)
    scale = tl.rsqrt(tl.sum(v * v, 1) / HEAD + 1e-6)
    tl.store(out + at, (v * scale[:, None] * tl.load(weight + tl.arange(0, HEAD))[None, :]).to(tl.bfloat16))


@dataclass
class Launch:
    kernel: Any
    grid: tuple[int, ...]
    arguments: list[Any]
    settings: dict[str, int]

    def run(self) -> None:
        self.kernel[self.grid](*self.arguments, **self.settings)


# The tensors that they write, and the slow launch followed by the fixed one.
Pair = tuple[list[Any], list[Launch]]


def random(kind: Any, *sizes: int) -> Any:
    return torch.randn(sizes, device="cuda", dtype=kind)


def linear_pair() -> Pair:
    rows, columns, depth = 8192, 3072, 2048
    x, w, bias, out = (
        random(torch.float16, *sizes) for sizes in [(rows, depth), (columns, depth), (columns,), (rows, columns)]
    )
    arguments = [x, w, bias, out, rows, columns, depth, depth, depth, columns]
    return [out], [
        Launch(
            linear_gelu,
            (rows // m * (columns // n),),
            arguments,
            dict(BLOCK_M=m, BLOCK_N=n, BLOCK_K=k, num_warps=warps),
        )
        for m, n, k, warps in [(64, 64, 32, 4), (128, 256, 64, 8)]
    ]


def rms_pair() -> Pair:
    rows, width = 65536, 768
    dy, x, dx = (random(torch.float16, rows, width) for _ in range(3))
    dw = random(torch.float32, width)
    arguments = [dy, x, random(torch.float16, width), random(torch.float32, rows), dx, dw, width]
    return [dx, dw], [
        Launch(rms_backward, (rows,), arguments, dict(BLOCK=1024)),
        Launch(rms_backward_fixed, (PROGRAMS_TO_FILL_GPU,), [*arguments, rows], dict(BLOCK=1024)),
    ]


def statistics_pair() -> Pair:
    rows, columns = 16384, 4096
    results = [random(torch.float32, columns) for _ in range(2)]
    arguments = [random(torch.float32, rows, columns), *results, rows, columns]
    return results, [
        Launch(feature_stats, (columns,), arguments, dict(BLOCK=1024)),
        Launch(feature_stats_fixed, (columns // 32,), arguments, dict(BLOCK=128, WIDTH=32)),
    ]


def layout_pair() -> Pair:
    tokens, channels = 32768, 1024
    x, out = random(torch.float32, tokens, channels), random(torch.float32, channels, tokens)
    return [out], [
        Launch(
            to_channels_first,
            (tokens // rows, channels // width),
            [x, out, tokens, channels],
            dict(ROWS=rows, WIDTH=width),
        )
        for rows, width in [(1, 1024), (32, 32)]
    ]


def swiglu_pair() -> Pair:
    rows, columns, depth = 4096, 5632, 2048
    x, gate, up, out = (
        random(torch.bfloat16, *sizes) for sizes in [(rows, depth), (depth, columns), (depth, columns), (rows, columns)]
    )
    return [out], [
        Launch(
            swiglu,
            (columns // n, rows // m),
            [x, gate, up, out, columns, depth],
            dict(BM=m, BN=n, BK=k, num_warps=warps, num_stages=stages),
        )
        for m, n, k, warps, stages in [(64, 64, 32, 4, 2), (128, 128, 64, 8, 3)]
    ]


def head_pair() -> Pair:
    heads, width = 524288, 64
    q, weight, out = (random(torch.bfloat16, *sizes) for sizes in [(heads, width), (width,), (heads, width)])
    return [out], [
        Launch(head_norm, (heads // rows,), [q, weight, out], dict(HEAD=width, ROWS=rows)) for rows in (1, 8)
    ]


PAIRS = (linear_pair, rms_pair, statistics_pair, layout_pair, swiglu_pair, head_pair)


def results_of(launch: Launch, outputs: list[Any]) -> Any:
    for output in outputs:
        output.zero_()
    launch.run()
    return torch.cat([(output.float() / output.numel() ** 0.5).flatten() for output in outputs])


def run_pairs(pairs: list[Pair]) -> None:
    for _round in range(ROUNDS):
        for _, launches in pairs:
            for launch in launches:
                launch.run()
    for outputs, (slow, fixed) in pairs:
        wanted = results_of(slow, outputs)
        error = ((results_of(fixed, outputs) - wanted).norm() / wanted.norm()).item()
        print(f"{slow.kernel.__name__}: the fix's results differ by {error:.1e}")


if __name__ == "__main__":
    run_pairs([make() for make in PAIRS])
