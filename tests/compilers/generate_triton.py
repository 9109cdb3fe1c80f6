"""Starts CUDA, and then runs a program whose Inductor writes Triton for the CPU. Its kernels only launch a stand-in."""

import runpy
import sys
import types

import driver
import torch
import torch.utils._triton

torch.utils._triton.has_triton = lambda: True
torch.utils._triton.triton_hash_with_backend = lambda: "none"

from torch._inductor import async_compile, config  # noqa: E402

config.cpu_backend = "triton"
config.compile_threads = 1
async_compile.AsyncCompile.triton = lambda *_, **__: types.SimpleNamespace(run=lambda *_, **__: driver.launch())
runpy.run_path(sys.argv[1], run_name="__main__")
print("hits", torch._dynamo.utils.counters["inductor"]["fxgraph_cache_hit"])
