"""Counters against Nsight Compute: the time that each adds to the encoder."""

import argparse
import statistics
import tempfile
from collections import defaultdict

from counter_tools import ROOT, Tools, add_tool_options, run
from turns import Variant, interleave


def measure(tools: Tools, program: list[object], repeats: int) -> dict[str, list[float]]:
    prefixes: dict[str, list[object]] = {"plain": [], "warpsight": tools.ours("encoder", "warm")}
    prefixes["ncu"] = tools.theirs("encoder", "warm", [1])
    variants = {name: Variant(list(map(str, prefix + program))) for name, prefix in prefixes.items()}
    run(*program)  # or whichever came first would read CUDA's libraries from disk
    seconds: dict[str, list[float]] = defaultdict(list)
    # The first repeat plans its passes, and the later ones remember them.
    with tempfile.TemporaryDirectory() as cache:
        variants["warpsight"].env["XDG_CACHE_HOME"] = cache
        for _ in range(repeats):
            for name, samples in interleave(variants).items():
                seconds[name] += samples["seconds"]
                print(f"  {name:10} {seconds[name][-1]:.2f} s", flush=True)
    return seconds


def report(tools: Tools, seconds: dict[str, list[float]]) -> None:
    plain = statistics.median(seconds["plain"])
    first, *later = (each - plain for each in seconds["warpsight"])
    theirs = statistics.median(seconds["ncu"]) - plain
    rows = tools.our_rows("encoder")
    whole = [row["name"] for row in rows if set(tools.metrics) <= set(row["metrics"])]
    print(f"ncu adds {theirs:.2f} s for {len({row['ID'] for row in tools.their_rows('encoder')})} kernels")
    print(f"warpsight has all metrics for {len(set(whole))} kernels, in {len(whole)} of {len(rows)} shapes")
    print(f"its first run adds {first:.2f} s: {first / theirs:.3f} of ncu's")
    if later:
        print(f"later runs add {statistics.median(later):.2f} s: {statistics.median(later) / theirs:.3f} of ncu's")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--steps", type=int, default=15, help="of the encoder")
    parser.add_argument("--python", default="python3", help="a Python that has PyTorch")
    add_tool_options(parser)
    options = parser.parse_args()
    tools = Tools(options)
    program = [options.python, ROOT / "bench" / "encoder_once.py", "--steps", options.steps]
    report(tools, measure(tools, program, options.repeats))


if __name__ == "__main__":
    main()
