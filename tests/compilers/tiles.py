"""Has the real Triton build and load kernels, with a stand-in for its driver. CUDA starts before it is imported."""

import types

import driver

driver.launch()

import triton  # noqa: E402
import triton.language as tl  # noqa: E402
from triton.backends.compiler import GPUTarget  # noqa: E402

REGISTERS, SPILLED_WORDS = 96, 5
triton.runtime.driver.set_active(
    types.SimpleNamespace(
        get_current_device=lambda: 0,
        get_current_stream=lambda _device: 0,
        get_current_target=lambda: GPUTarget("cuda", 90, 32),
        launcher_cls=lambda *_: lambda *_: driver.launch(),
        utils=types.SimpleNamespace(
            get_device_properties=lambda _device: {"max_shared_mem": 227 << 10},
            load_binary=lambda *_: (1, 1, REGISTERS, SPILLED_WORDS, 1024),
        ),
    )
)


@triton.jit
def load(matrix, start, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    return tl.load(matrix + start + tl.arange(0, ROWS)[:, None] * COLUMNS + tl.arange(0, COLUMNS)[None, :])


@triton.jit
def multiply(a, b, out, length, step, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr, HOW: tl.constexpr):
    total = tl.zeros((M, N), tl.float32)
    if HOW == "once":
        total = tl.dot(load(a, 0, M, K), load(b, 0, K, N))
    elif HOW == "own stages":
        for start in tl.range(0, length, step, num_stages=5):
            total = tl.dot(load(a, start, M, K), load(b, start, K, N), total)
    else:
        for start in range(0, length, step):
            if HOW == "chained":
                scores = tl.exp(tl.dot(load(a, 0, M, K), load(b, start, K, N)))
                total = tl.dot(scores.to(tl.float16), load(b, start, N, N), total)
            else:
                total = tl.dot(load(a, start, M, K), load(b, start, K, N), total)
                total = tl.dot(load(b, start, M, K), load(a, start, K, N), total)
    tl.store(out + tl.arange(0, M)[:, None] * N + tl.arange(0, N)[None, :], total)


half = triton.MockTensor(tl.float16)
for how in ("once", "own stages", "chained", "twice", "twice"):
    multiply[(6, 7)](half, half, half, 4096, 1, 128, 64, 32, how, num_warps=8, num_stages=2)
print("done")
