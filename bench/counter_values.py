"""Counters against Nsight Compute's, on every kernel of the examples, with cold and with warm caches."""

import argparse
import math
import shutil
import statistics
import sys
from collections import defaultdict
from itertools import combinations
from pathlib import Path

from counter_tools import ROOT, Tools, Values, add_tool_options, run

EXAMPLES = (
    "coalescing gemm sgemm transpose spills divergence fp64 occupancy small-grid tail-wave tensor-cores debug-build"
)
# Counts that depend on the code and its addresses alone, and so must be equal.
COUNTS = ("smsp__inst_executed.sum", "l1tex__t_requests_", "l1tex__t_sectors_pipe_")
RATE_TOLERANCE = 0.05
POINT_TOLERANCE = 2
LAUNCHES = 30
FIRST_NCU_LAUNCH = 3


def kind_of(metric: str) -> str | None:
    if metric.startswith(COUNTS):
        return "counts"
    return "rates" if any(mark in metric for mark in (".pct", ".ratio", ".per_second")) else None


def agrees(metric: str, got: float, wanted: float) -> bool:
    if metric.startswith(COUNTS):
        return got == wanted
    # A stall's ratio is in cycles for each instruction, and ncu prints two decimals of it.
    slack = POINT_TOLERANCE if ".pct" in metric else 0.02
    return abs(got - wanted) <= max(RATE_TOLERANCE * abs(wanted), slack)


def build_libraries(examples: list[str], folder: Path) -> list[Path]:
    copy = folder / "examples"
    if not copy.exists():
        shutil.copytree(ROOT / "examples", copy, ignore=shutil.ignore_patterns("bin", "prof"))
    compiler = f"NVCC={shutil.which('nvcc') or '/usr/local/cuda/bin/nvcc'} -shared -Xcompiler -fPIC"
    for example in examples:
        run("make", "-C", copy / example, compiler)
    return [copy / example / "bin" / example for example in examples]


def measure(tools: Tools, libraries: list[Path], cache: str, repeats: int) -> tuple[Values, Values]:
    def program(launches: int) -> list[object]:
        return [sys.executable, ROOT / "bench" / "examples_at_once.py", launches, *libraries]

    launches = range(FIRST_NCU_LAUNCH, FIRST_NCU_LAUNCH + repeats)
    # Between the passes of a kernel replay ncu restores memory, which leaves the caches neither warm nor cold.
    replay = ["--replay-mode", "application" if cache == "warm" else "kernel"]
    run(*tools.theirs(cache, cache, launches), *replay, *program(launches[-1]))
    names = [f"{cache}-{number}" for number in range(repeats)]
    for name in names:
        run(*tools.ours(name, cache), *program(LAUNCHES))
    return tools.our_values(*names), tools.their_values(cache)


def compare(ours: Values, theirs: Values, cache: str) -> None:
    tally: dict[tuple[str, str], list[bool]] = defaultdict(list)
    for kernel, metrics in theirs.items():
        for metric, wanted in metrics.items():
            if (kind := kind_of(metric)) is None:
                continue
            got = ours.get(kernel, {}).get(metric, [math.nan])
            tally[kind, "by median"].append(agrees(metric, statistics.median(got), statistics.median(wanted)))
            tally[kind, "one against one"] += [agrees(metric, one, other) for one in got for other in wanted]
            tally[kind, "ncu against itself"] += [agrees(metric, *pair) for pair in combinations(wanted, 2)]
            if not tally[kind, "by median"][-1]:
                print(f"  {kernel} {metric}: {[round(value, 3) for value in got]} against {wanted}")
    for (kind, how), verdicts in sorted(tally.items()):
        if verdicts:
            print(f"{cache} {kind}, {how}: {sum(verdicts)} of {len(verdicts)} agree ({statistics.mean(verdicts):.1%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("caches", nargs="*", help="cold or warm (default: both)")
    parser.add_argument("--repeats", type=int, default=5, help="Warpsight's runs, and the launches that ncu counts")
    parser.add_argument("--examples", nargs="+", default=EXAMPLES.split())
    add_tool_options(parser)
    options = parser.parse_args()
    tools = Tools(options)
    libraries = build_libraries(options.examples, tools.folder)
    for cache in options.caches or ["cold", "warm"]:
        compare(*measure(tools, libraries, cache, options.repeats), cache)


if __name__ == "__main__":
    main()
