"""The programs of memory.py. Each imports, says "ready", and starts with a line on stdin that has its arguments."""

import collections
import importlib
import json
import os
import re
import runpy
import subprocess
import sys
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch.utils.checkpoint import checkpoint_sequential

Truth = dict[str, Any]
WIDTH = 4096
HOLDER = """
import ctypes, sys
cuda, context, block = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0), cuda.cuCtxSetCurrent(context)
print(cuda.cuMemAlloc_v2(ctypes.byref(block), ctypes.c_size_t(int(sys.argv[1]))), flush=True)
sys.stdin.read()
"""


def bytes_of(tensors: Iterable[Any]) -> int:
    return sum(it.numel() * it.element_size() for it in tensors if torch.is_tensor(it) and it.is_cuda)


def by_module(model: Any, optimizer: Any, has_gradients: bool) -> dict[str, dict[str, int]]:
    """Under the names and keys that `warpsight memory` gives."""
    sums: dict[str, dict[str, int]] = collections.defaultdict(lambda: collections.defaultdict(int))
    for name, weight in [*model.named_parameters(), *model.named_buffers()]:
        path = name.rpartition(".")[0]
        inner = re.sub(r"\.\d+(?=\.|$)", ".*", f".{path}") + f" ({type(model.get_submodule(path)).__name__})"
        row = sums[type(model).__name__ + (inner if path else "")]
        row["weight_bytes"] += bytes_of([weight])
        row["optimizer_bytes"] += bytes_of(optimizer.state.get(weight, {}).values())
        if has_gradients:
            row["gradient_bytes"] += bytes_of([weight.grad])
    return sums


def train(model: Any, optimizer: Any, loss_of: Callable[[], Any], steps: str, passes: int, to_none: bool) -> Truth:
    for _ in range(int(steps)):
        optimizer.zero_grad(set_to_none=to_none)
        for _ in range(passes):
            loss_of().backward()
        optimizer.step()
    torch.cuda.synchronize()
    sums: Truth = {
        "weights": bytes_of([*model.parameters(), *model.buffers()]),
        "optimizer state": bytes_of(value for state in optimizer.state.values() for value in state.values()),
    }
    # Otherwise the peak comes before the gradients.
    if passes > 1 or not to_none:
        sums["gradients"] = bytes_of(parameter.grad for parameter in model.parameters())
    return sums | {"modules": by_module(model, optimizer, "gradients" in sums)}


def classify(model: Any, batch: int) -> Any:
    images = torch.randn(batch, 3, 224, 224, device="cuda")
    with torch.autocast("cuda", torch.bfloat16):
        return torch.nn.functional.cross_entropy(model(images), torch.randint(1000, (batch,), device="cuda"))


def resnet(batch: str, steps: str) -> Truth:
    with torch.device("cuda"):
        model = sys.modules["torchvision"].models.resnet152()
    optimizer = torch.optim.SGD(model.parameters(), 0.01, momentum=0.9)
    return train(model, optimizer, lambda: classify(model, int(batch)), steps, passes=1, to_none=False)


def vit(batch: str, steps: str) -> Truth:
    with torch.device("cuda"):
        model = sys.modules["torchvision"].models.vit_b_16()
    optimizer = torch.optim.AdamW(model.parameters())
    return train(model, optimizer, lambda: classify(model, int(batch)), steps, passes=1, to_none=True)


def llama(batch: str, steps: str) -> Truth:
    library = sys.modules["transformers"]
    sizes = {"hidden_size": 1024, "intermediate_size": 4096, "num_hidden_layers": 16, "num_attention_heads": 16}
    with torch.device("cuda"):
        model = library.LlamaForCausalLM(library.LlamaConfig(**sizes, vocab_size=32000, use_cache=False))
    model.to(torch.bfloat16)

    def loss_of() -> Any:
        tokens = torch.randint(32000, (int(batch), 512), device="cuda")
        return model(input_ids=tokens, labels=tokens).loss

    return train(model, torch.optim.AdamW(model.parameters()), loss_of, steps, passes=2, to_none=True)


def perceptron() -> Any:
    with torch.device("cuda"):
        return torch.nn.Sequential(
            *(torch.nn.Sequential(torch.nn.Linear(1024, 1024), torch.nn.GELU()) for _ in range(8))
        )


def small(remedy: str = "") -> Truth:
    model = perceptron()

    def loss_of() -> Any:
        values = torch.randn(8 * WIDTH, 1024, device="cuda")
        if remedy == "checkpointing":
            return checkpoint_sequential(model, len(model), values, use_reentrant=False).mean()
        with torch.autocast("cuda", torch.bfloat16, enabled=remedy == "bf16"):
            return model(values).mean()

    return train(model, torch.optim.AdamW(model.parameters()), loss_of, "6", passes=2, to_none=True)


def shared() -> Truth:
    """A tied weight, a flat buffer and a bare parameter. Batches grow, so the peak is in a step that gets no look."""
    with torch.device("cuda"):
        layers = {"embedding": torch.nn.Embedding(WIDTH, 512), "flat": torch.nn.Linear(512, 512)}
        layers |= {"norm": torch.nn.BatchNorm1d(512), "head": torch.nn.Linear(512, WIDTH)}
        model = torch.nn.Sequential(collections.OrderedDict(layers))
        model.scale = torch.nn.Parameter(torch.ones(WIDTH))
    model.head.weight = model.embedding.weight
    flat = torch.nn.utils.parameters_to_vector([*model.flat.parameters(), *model.norm.parameters()]).detach()
    torch.nn.utils.vector_to_parameters(flat, [*model.flat.parameters(), *model.norm.parameters()])
    batches = iter(range(WIDTH, 2 * WIDTH, 256))

    def loss_of() -> Any:
        return (model(torch.randint(WIDTH, (next(batches),), device="cuda")) * model.scale).mean()

    return train(model, torch.optim.AdamW(model.parameters()), loss_of, "6", passes=2, to_none=True)


def infer(keeps: str) -> Truth:
    """An inference loop that keeps a vector a step, its last few outputs or all, or builds graphs for nothing."""
    model = perceptron()
    results: Any = collections.deque(maxlen=12) if keeps == "recent" else []
    with torch.set_grad_enabled(keeps == "graph"):
        for _ in range(40):
            output = model(torch.randn(4 * WIDTH, 1024, device="cuda"))
            results.append(output.mean().item() if keeps == "graph" else output.mean(0) if keeps == "means" else output)
            del output
            torch.cuda.synchronize()
    return {"step_bytes": 4 * WIDTH * 1024 * 4} if keeps == "outputs" else {}


def graph(snapshot: str = "") -> Truth:
    if snapshot:
        torch.cuda.memory._record_memory_history(stacks="python")
    model = perceptron()
    inputs = torch.randn(2 * WIDTH, 1024, device="cuda")
    with torch.no_grad():
        model(inputs)
        captured = torch.cuda.CUDAGraph()
        with torch.cuda.graph(captured):
            outputs = model(inputs)
    for _ in range(10):
        captured.replay()
        outputs.sum().item()
    if snapshot:
        torch.cuda.memory._dump_snapshot(snapshot)
    pools = [it["total_size"] for it in torch.cuda.memory_snapshot() if any(it["segment_pool_id"])]
    return {"graph_pool_bytes": sum(pools)}


def limit() -> Truth:
    torch.cuda.set_per_process_memory_fraction(0.01)
    kept = torch.ones(1 << 20, device="cuda")
    return {"sum": torch.ones(1 << 29, device="cuda").sum().item() + kept.sum().item()}


def crowded() -> Truth:
    """A request that is met once the cache is emptied, and one that fails beside a process that is not recorded."""
    tenth = torch.cuda.get_device_properties(0).total_memory // 10
    for size in (6 * tenth, 7 * tenth):
        torch.empty(size, device="cuda", dtype=torch.uint8).fill_(1)
    torch.cuda.empty_cache()
    env = {name: value for name, value in os.environ.items() if "INJECTION" not in name}
    command = [sys.executable, "-c", HOLDER, str(8 * tenth)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env) as holder:
        assert holder.stdout is not None and int(holder.stdout.readline()) == 0
        torch.empty(3 * tenth, device="cuda", dtype=torch.uint8)
    return {}


def script(*arguments: str) -> Truth:
    sys.argv = list(arguments)
    runpy.run_path(arguments[0], run_name="__main__")
    return {}


def main() -> None:
    for name in sys.argv[2:]:
        module, _, member = name.partition(":")
        getattr(importlib.import_module(module), member or "__name__")
    print("ready", flush=True)
    truth: Truth = {}
    try:
        truth |= globals()[sys.argv[1]](*json.loads(input()))
    except torch.OutOfMemoryError as error:
        truth["error"] = str(error)
        raise
    finally:
        truth |= {"peak_bytes": torch.cuda.max_memory_allocated(), "reserved_bytes": torch.cuda.max_memory_reserved()}
        print(json.dumps(truth), flush=True)


if __name__ == "__main__":
    main()
