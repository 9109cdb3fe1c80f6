"""Trains on the CPU with the stand-in driver, and reports the model's storages as a GPU's blocks.

It prints each module's bytes of weights, gradients and optimizer state.
"""

import collections
import ctypes
import gc
import json
import re
import sys
import weakref
from typing import Any

import torch

# isort: split
import driver

CUDA = 1
report = ctypes.CDLL("libc10.so")._ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE
report.argtypes = [ctypes.c_void_p, ctypes.c_int64, ctypes.c_size_t, ctypes.c_size_t, ctypes.c_uint16]
blocks: dict[int, int] = {}


class Mixin:
    pass


class Wrapper(torch.Tensor):
    """Keeps its elements in a slot, as a DTensor does."""

    __slots__ = ["inner"]

    @classmethod
    def __torch_dispatch__(cls, *_: Any, **__: Any) -> None:
        raise AssertionError("the program's code was run")


class Net(Mixin, torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embedding = torch.nn.Embedding(100, 32)
        self.layers = torch.nn.Sequential(torch.nn.Linear(32, 32), torch.nn.BatchNorm1d(32), torch.nn.Linear(32, 32))
        self.head = torch.nn.Linear(32, 100)
        self.head.weight = self.embedding.weight
        self.scale = torch.nn.Parameter(torch.ones(100))
        self.unused = torch.nn.Linear(8, 8, dtype=torch.bfloat16)
        self.register_module("absent", None)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return self.head(self.layers(self.embedding(tokens))) * self.scale


def allocate(tensor: torch.Tensor) -> None:
    storage = tensor.untyped_storage()
    if storage.data_ptr() not in blocks:
        blocks[storage.data_ptr()] = storage.nbytes()
        report(storage.data_ptr(), storage.nbytes(), sum(blocks.values()), 1 << 30, CUDA)


def flatten(model: Net) -> None:
    sizes = [it.numel() for it in model.layers.parameters()]
    weights, gradients = torch.ones(sum(sizes)).split(sizes), torch.zeros(sum(sizes)).split(sizes)
    for parameter, weight, gradient in zip(model.layers.parameters(), weights, gradients, strict=True):
        parameter.data = weight.view_as(parameter)
        parameter.grad = gradient.view_as(parameter)


def tally(model: Net, optimizer: torch.optim.Optimizer) -> dict[str, collections.Counter[str]]:
    sums: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    for path, weight in [*model.named_parameters("Net"), *model.named_buffers("Net")]:
        path = path.rpartition(".")[0]
        owner = type(model.get_submodule(path[len("Net.") :])).__name__
        name = path if path == "Net" else f"{re.sub('[0-9]+', '*', path)} ({owner})"
        parts = (
            [("weight", weight.inner)]
            if isinstance(weight, Wrapper)
            else [("weight", weight), ("gradient", weight.grad)]
        )
        for part, tensor in [*parts, *(("optimizer", it) for it in optimizer.state.get(weight, {}).values())]:
            if tensor is not None:
                allocate(tensor)
                sums[name][f"{part}_bytes"] += tensor.nbytes
    return sums


def fit(mode: str, steps: int) -> weakref.ref[Net]:
    model = Net()
    optimizer = torch.optim.AdamW(model.parameters())
    if mode == "flat":
        flatten(model)
    if mode == "wrapped":
        wrapper = torch.Tensor._make_wrapper_subclass(Wrapper, (64,))
        wrapper.inner = torch.ones(16)
        model.unused.register_buffer("wrapped", wrapper)
    for _ in range(steps):
        optimizer.zero_grad(set_to_none=False)
        model(torch.arange(8)).sum().backward()
        optimizer.step()
        sums = tally(model, optimizer)
        driver.launch()
    print(json.dumps(sums))
    return weakref.ref(model)


left = fit(sys.argv[1], int(sys.argv[2]))
gc.collect()
assert left() is None
