"""Holds `warpsight memory` against PyTorch's own counts, and runs the largest batch that it predicts and 15% more.

The programs import side by side, and take turns on the GPU by the share of it that each needs.
"""

import argparse
import functools
import json
import math
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
WORKLOADS = str(ROOT / "bench" / "memory_workloads.py")
MISTAKES = str(ROOT / "examples" / "pytorch-memory" / "mistakes.py")
EXPANDABLE = {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"}
ASYNC = {"PYTORCH_CUDA_ALLOC_CONF": "backend:cudaMallocAsync"}
NATIVE = "allocations"
TORCH = ["--torch"]
# The batch that is recorded, and what to import before the GPU is taken.
MODELS = {
    "resnet": (32, ["torchvision", "torch._dynamo"]),
    "vit": (32, ["torchvision", "torch._dynamo"]),
    "llama": (4, ["transformers:LlamaForCausalLM", "torch._dynamo"]),
}
LONGEST_RUN_S = 60
MOST_STARTED = 20
POOL = "import {0}\nkept = []\nfor step in range(30):\n    kept.append({0}.ones(1 << 24, 'float32') + step)\n{1}"


@dataclass
class Case:
    name: str
    command: list[str]  # a workload's name and imports, or with no `arguments` a whole command
    arguments: Callable[[], list[str]] | list[str] | None = None
    flags: Sequence[str] | None = ()  # of `record`; None where it is not recorded
    env: dict[str, str] = field(default_factory=dict)
    share: float = 0.1


class Bench:
    def __init__(self, warpsight: str, folder: Path) -> None:
        self.warpsight, self.folder = warpsight, folder
        self.changed = threading.Condition()
        self.taken = 0.0
        self.waiting: set[int] = set()
        self.results: dict[str, Any] = {}

    @contextmanager
    def gpu(self, share: float, place: int) -> Iterator[None]:
        """Of the programs that are ready, the first in the list goes first."""
        with self.changed:
            self.waiting.add(place)
            self.changed.wait_for(lambda: place == min(self.waiting) and self.taken + share <= 1.001)
            self.waiting.remove(place)
            self.taken += share
            self.changed.notify_all()
        try:
            yield
        finally:
            with self.changed:
                self.taken -= share
                self.changed.notify_all()

    def batch(self, model: str, times: float) -> list[str]:
        with self.changed:
            self.changed.wait_for(lambda: model in self.results)
        return [str(math.ceil(times * self.results[model]["largest_batch"])), "2"]

    def execute(self, case: Case, place: int) -> str:
        command = case.command if case.arguments is None else [sys.executable, WORKLOADS, *case.command]
        if case.flags is not None:
            trace = str(self.folder / f"{case.name}.wsp")
            command = [self.warpsight, "record", "-f", "-o", trace, *case.flags, "--", *command]
        with (self.folder / f"{case.name}.log").open("w") as log:

            def start() -> subprocess.Popen[str]:
                pipe, env = subprocess.PIPE, os.environ | case.env
                return subprocess.Popen(
                    command, stdin=pipe, stdout=pipe, stderr=log, env=env, text=True, start_new_session=True
                )

            process = None if case.arguments is None else start()
            if process is not None and process.stdout is not None:
                process.stdout.readline()
            arguments = case.arguments() if callable(case.arguments) else case.arguments
            with self.gpu(case.share, place):
                process = process or start()
                try:
                    output = process.communicate(json.dumps(arguments) + "\n", LONGEST_RUN_S)[0]
                except subprocess.TimeoutExpired:
                    os.killpg(process.pid, signal.SIGKILL)
                    raise
            log.write(output)
        return output

    def run(self, case: Case, place: int) -> None:
        found: dict[str, Any] = {}
        try:
            output = self.execute(case, place)
            truth = {} if case.arguments is None else json.loads(output.splitlines()[-1])
            if case.flags is None:
                batch = case.arguments()[0] if callable(case.arguments) else ""
                outcome = "ran" if "weights" in truth else "ran out of memory" if "error" in truth else "FAILED"
                print(f"{case.name}: a batch of {batch} {outcome}, at a peak of {truth['peak_bytes']}", flush=True)
                return
            command = [self.warpsight, "memory", str(self.folder / f"{case.name}.wsp"), "--format", "json"]
            found = json.loads(subprocess.check_output(command))
            print(f"{case.name}: {'; '.join(comparisons(found, truth))}", flush=True)
        finally:
            with self.changed:
                self.results[case.name] = found
                self.changed.notify_all()


def module_comparisons(found: dict[str, Any], truth: dict[str, Any]) -> Iterator[str]:
    ours = {row["name"]: row for row in found["modules"]}
    wrong = [
        f"{name} has {ours.get(name, {}).get(key)} {key} and not {true}"
        for name, sums in truth.items()
        for key, true in sums.items()
        if ours.get(name, {}).get(key, 0) != true
    ]
    yield from wrong or [f"the tensors of {len(truth)} groups of modules equal"]


def comparisons(found: dict[str, Any], truth: dict[str, Any]) -> Iterator[str]:
    ours = found | {row["kind"]: row["bytes"] for row in found["kinds"]} | {"step_bytes": found["growth_step_bytes"]}
    for key, true in truth.items():
        if isinstance(true, int) and true > 0 and ours.get(key) is not None:
            yield f"{key} " + ("equal" if ours[key] == true else f"{ours[key] / true:.6f} of the truth")
    if "modules" in truth:
        yield from module_comparisons(found, truth["modules"])
    for finding in found["findings"]:
        yield f"{finding['id']} of {finding['bytes']} at {Path(finding['file'] or '?').name}:{finding['line']}"
    yield from (f"cause {failure['cause']}" for failure in found["failures"][:1])
    yield from (f"{key} {found[key]}" for key in ("kept_by", "largest_batch") if found[key])
    yield from (f"{row['id']} would free {row['bytes']}" for row in found["remedies"][:3])
    yield f"a peak of {found['peak_bytes']}"
    if not found["findings"]:
        yield "no finding"


def cases(bench: Bench) -> list[Case]:
    native = str(bench.folder / NATIVE)
    found = [Case(mode, [native, mode], flags=["--stacks"]) for mode in ("leak", "leak-async")]
    found += [Case(mode, [native, mode]) for mode in ("too-large", "too-large-async")]

    def mistake(name: str, arguments: list[str], share: float, **options: Any) -> None:
        found.append(Case(name, ["script"], [MISTAKES, *arguments], share=share, **options))

    for name, env in {"": {}, "-expandable": EXPANDABLE, "-async": ASYNC}.items():
        mistake(f"out-of-memory{name}", ["out-of-memory"], 1, env=env)
        mistake(f"memory-leak{name}", ["memory-leak"], 0.1, env=env)
    mistake("memory-leak-torch", ["memory-leak"], 0.1, flags=TORCH)
    mistake("memory-leak-fixed", ["memory-leak", "--fixed"], 0.1, flags=TORCH)
    mistake("out-of-memory-fixed", ["out-of-memory", "--fixed"], 0.5, flags=TORCH)
    mistake("fragmentation", ["fragmentation"], 1, flags=TORCH)
    mistake("fragmentation-fixed", ["fragmentation", "--fixed"], 1, flags=TORCH)
    mistake("fragmentation-expandable", ["fragmentation"], 1, flags=TORCH, env=EXPANDABLE)
    found += [Case(name, [name, *MODELS[name][1]], [str(MODELS[name][0]), "3"], TORCH) for name in MODELS]
    found += [Case("limit", ["limit"], []), Case("graph", ["graph"], [str(bench.folder / "graph.pickle")], TORCH)]
    for name, env in {"expandable": EXPANDABLE, "async": ASYNC}.items():
        found.append(Case(f"small-{name}", ["small", "torch._dynamo"], [], TORCH, env))
    for remedy in ("", "bf16", "checkpointing"):
        found.append(Case(f"small-{remedy}".strip("-"), ["small", "torch._dynamo"], [remedy], TORCH))
    found.append(Case("shared", ["shared", "torch._dynamo"], [], TORCH))
    found.append(Case("crowded", ["crowded"], [], share=1))
    for keeps in ("means", "recent", "outputs", "graph"):
        found.append(Case(f"infer-{keeps}", ["infer"], [keeps], TORCH if keeps in ("outputs", "graph") else []))
    found.append(Case("cupy", [sys.executable, "-c", POOL.format("cupy", "cupy.ones(1 << 38)")]))
    jax = POOL.format("jax.numpy", "jax.numpy.ones(1 << 33).block_until_ready()")
    found.append(Case("jax", [sys.executable, "-c", jax], env={"XLA_PYTHON_CLIENT_MEM_FRACTION": "0.08"}))
    for name, (_, imports) in MODELS.items():
        for suffix, times in {"largest": 1.0, "larger": 1.15}.items():
            arguments = functools.partial(bench.batch, name, times)
            found.append(Case(f"{name}-{suffix}", [name, *imports], arguments, None, share=1))
    return found


def run_all(bench: Bench, chosen: list[Case]) -> None:
    native, source = str(bench.folder / NATIVE), str(ROOT / "bench" / f"{NATIVE}.cu")
    if any(case.command[0] == native for case in chosen) and not Path(native).exists():
        subprocess.run(["nvcc", "-g", "-arch=native", f"-I{ROOT / 'examples'}", source, "-o", native], check=True)
    with ThreadPoolExecutor(MOST_STARTED) as pool:
        jobs = {case.name: pool.submit(bench.run, case, place) for place, case in enumerate(chosen)}
    failures = [f"{name}: {job.exception()!r}" for name, job in jobs.items() if job.exception()]
    if failures:
        sys.exit("\n".join(failures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="gets each program's recording and log")
    parser.add_argument("--warpsight", default=str(ROOT / "build" / "bin" / "warpsight"))
    parser.add_argument("--only", nargs="+", metavar="CASE", help="runs these cases alone")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    bench = Bench(options.warpsight, options.folder.resolve())
    every = cases(bench)
    names = {case.name for case in every}
    wanted = set(options.only or names)
    if wanted - names:
        parser.error(f"the cases are {', '.join(sorted(names))}")
    # The largest batch comes from the model's recording.
    wanted |= {model for model in MODELS for name in wanted if name.startswith(f"{model}-")}
    run_all(bench, [case for case in every if case.name in wanted])


if __name__ == "__main__":
    main()
