"""Counters against Nsight Compute's, on every kernel of the examples, with cold and with warm caches."""

import argparse
import math
import statistics
import sys
from collections import defaultdict
from contextlib import nullcontext
from itertools import combinations

from counter_tools import ROOT, Tools, Values, add_tool_options, run
from example_libraries import build_libraries, lend_memory

EXAMPLES = (
    "coalescing gemm sgemm transpose spills divergence fp64 occupancy small-grid tail-wave tensor-cores debug-build"
)
# Counts that depend on the code and its addresses alone, and so must be equal.
COUNTS = ("smsp__inst_executed.sum", "l1tex__t_requests_", "l1tex__t_sectors_pipe_")
RATE_TOLERANCE = 0.05
POINT_TOLERANCE = 2
LAUNCHES = 30
STALLS = "smsp__warps_issue_stalled_"
ISSUED = "smsp__inst_issued.sum"
ALL_STALLS = "smsp__average_warp_latency_per_inst_issued.ratio"
CASES = {
    "cold": "a cold cache",
    "warm": "a warm cache, with both tools' runs in the same physical memory",
    "moved": "a warm cache, with memory wherever cudaMalloc finds it beside each tool's own",
}
FIRST_NCU_LAUNCH = 3


def kind_of(metric: str) -> str | None:
    if metric.startswith(COUNTS):
        return "counts"
    return "rates" if any(mark in metric for mark in (".pct", ".ratio", ".per_second")) else None


def agrees(metric: str, got: float, wanted: float) -> bool:
    if metric.startswith(COUNTS):
        return got == wanted
    # ncu prints two decimals of a ratio.
    slack = POINT_TOLERANCE if ".pct" in metric else 0.02
    return abs(got - wanted) <= max(RATE_TOLERANCE * abs(wanted), slack)


def measure(tools: Tools, case: str, arguments: list[object], repeats: int) -> tuple[Values, Values]:
    def program(launches: int) -> list[object]:
        return [sys.executable, ROOT / "bench" / "examples_at_once.py", launches, *arguments]

    cache = "cold" if case == "cold" else "warm"
    launches = range(FIRST_NCU_LAUNCH, FIRST_NCU_LAUNCH + repeats)
    # Between the passes of a kernel replay ncu restores memory, which leaves the caches neither warm nor cold.
    replay = ["--replay-mode", "application" if cache == "warm" else "kernel"]
    run(*tools.theirs(case, cache, launches), *replay, *program(launches[-1]))
    names = [f"{case}-{number}" for number in range(repeats)]
    # As with ncu's samples, no two runs count quite the same launches of the process.
    for number, name in enumerate(names):
        run(*tools.ours(name, cache), *program(LAUNCHES + number))
    return tools.our_values(*names), tools.their_values(case)


def compare(ours: Values, theirs: Values, case: str) -> None:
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
            print(f"{case} {kind}, {how}: {sum(verdicts)} of {len(verdicts)} agree ({statistics.mean(verdicts):.1%})")


def stall_shares(values: Values) -> dict[tuple[str, str], float]:
    """Each stall reason in percent of its kernel's cycles, which is how `warpsight kernels` shows it."""
    return {
        (kernel, metric): 100
        * statistics.median(samples)
        / (statistics.median(metrics[ALL_STALLS]) * statistics.median(metrics[ISSUED]))
        for kernel, metrics in values.items()
        for metric, samples in metrics.items()
        if metric.startswith(STALLS)
    }


def compare_stall_shares(ours: Values, theirs: Values, case: str) -> None:
    got = stall_shares(ours)
    verdicts = [agrees("share.pct", got.get(key, math.nan), wanted) for key, wanted in stall_shares(theirs).items()]
    print(f"{case} stalls as shares, by median: {sum(verdicts)} of {len(verdicts)} agree")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help="; ".join(f"{case}: {what}" for case, what in CASES.items()))
    parser.add_argument("--repeats", type=int, default=9, help="Warpsight's runs, and the launches that ncu counts")
    parser.add_argument("--examples", nargs="+", default=EXAMPLES.split())
    add_tool_options(parser)
    options = parser.parse_args()
    if not set(options.cases) <= set(CASES):
        parser.error(f"the cases are {', '.join(CASES)}")
    tools = Tools(options)
    libraries = build_libraries(options.examples, tools.folder)
    references: dict[str, Values] = {}
    for case in options.cases or CASES:
        with lend_memory(libraries[0]) if case == "warm" else nullcontext() as memory:
            arguments: list[object] = [*libraries, *(["--memory", memory] if memory else [])]
            ours, references[case] = measure(tools, case, arguments, options.repeats)
        compare(ours, references[case], case)
        compare_stall_shares(ours, references[case], case)
    if {"warm", "moved"} <= set(references):
        compare(references["moved"], references["warm"], "ncu's moved against its warm")


if __name__ == "__main__":
    main()
