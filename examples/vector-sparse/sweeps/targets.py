"""Holds the sweeps' results against the study's targets. Exits with 1 unless all are met."""

import argparse
import csv
import itertools
import statistics
import sys
from pathlib import Path

OVER_CUSPARSE = 1.71
# The sparsity from which V = 4 and 8 must beat cuBLAS, as the paper's kernels do on a V100.
CROSSOVERS = {"spmm": 0.7, "sddmm": 0.9}

Row = dict[str, str]


def judge(what: str, rows: list[Row], column: str, least: float) -> bool:
    """A point without a figure makes the verdict unknown, so that leaving out a loss cannot help."""
    values = [float(row[column]) for row in rows if row.get(column)]
    mean = statistics.geometric_mean(values) if values else None
    is_known = mean is not None and len(values) == len(rows)
    is_met = is_known and mean is not None and mean >= least
    verdict = "met" if is_met else "missed" if is_known else "unknown"
    shown = "-" if mean is None else f"{mean:.2f}"
    print(f"{what:<40} {shown:>6}  {len(values):>4} of {len(rows):<4} target {least:.2f} {verdict}")
    return is_met


def over_cusparse(operation: str, rows: list[Row]) -> list[bool]:
    by_v = {v: [row for row in rows if (row["kernel"], row["v"]) == ("mma", v)] for v in "248"}
    return [judge(f"{operation} V={v} over cuSPARSE", by_v[v], "speedup_cusparse", OVER_CUSPARSE) for v in by_v]


def over_cublas(operation: str, rows: list[Row]) -> list[bool]:
    rows = [row for row in rows if (row["kernel"], row["operation"]) == ("auto", operation)]
    least = CROSSOVERS[operation]
    sparsities = sorted(each for each in {least} | {float(row["matrix.sparsity"]) for row in rows} if each >= least)
    verdicts = []
    for v, sparsity in itertools.product("48", sparsities):
        chosen = [row for row in rows if (row["v"], float(row["matrix.sparsity"])) == (v, sparsity)]
        verdicts.append(judge(f"{operation} V={v} over cuBLAS at {sparsity}", chosen, "speedup", 1))
    return verdicts


def read_sweep(folder: Path, name: str) -> list[Row]:
    path = folder / name / "results.csv"
    if not path.exists():
        print(f"{path} is missing: run `make {name}-figure`", file=sys.stderr)
        return []
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the folder that holds the sweeps spmm/, sddmm/ and crossover/")
    folder = parser.parse_args().results
    crossover = read_sweep(folder, "crossover")
    verdicts = []
    for operation in CROSSOVERS:
        verdicts += over_cusparse(operation, read_sweep(folder, operation)) + over_cublas(operation, crossover)
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
