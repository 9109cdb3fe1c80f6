"""Has Warpsight and Nsight Compute collect the same metrics, and reads what each got."""

import argparse
import csv
import json
import shutil
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SECTIONS = "speed-of-light,roofline,memory,launch,occupancy,stalls"

# By kernel and metric, a value for each launch or run.
Values = dict[str, dict[str, list[float]]]


def run(*command: object) -> str:
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{result.stdout[-2000:]}{result.stderr[-2000:]}")
    return result.stdout


def bare_name(name: str) -> str:
    """ncu writes template arguments and parameters in its own way."""
    return name.removeprefix("void ").split("(")[0].replace(" ", "").replace("true", "1").replace("false", "0")


def add_tool_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--output", type=Path, default=ROOT / "build" / "bench" / "results")
    parser.add_argument("--ncu", help="the ncu to compare with")


class Tools:
    def __init__(self, options: argparse.Namespace) -> None:
        self.warpsight = options.build.resolve() / "bin" / "warpsight"
        self.folder: Path = options.output.resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.ncu: str = options.ncu or shutil.which("ncu") or sys.exit("There is no ncu on PATH: pass --ncu.")
        sections = self.ask("metrics")["sections"]
        names = {name for row in sections if row["id"] in SECTIONS.split(",") for name in row["metrics"]}
        self.metrics = sorted(names | {"smsp__inst_executed.sum", "gpu__time_duration.sum"})

    def ask(self, *arguments: object) -> Any:
        return json.loads(run(self.warpsight, *arguments, "--format", "json"))

    def ours(self, name: str, cache: str) -> list[object]:
        trace = self.folder / f"{name}.wsp"
        return [self.warpsight, "record", "-q", "-f", "-o", trace, "--section", SECTIONS, "--cache", cache, "--"]

    def theirs(self, name: str, cache: str, launches: Iterable[int]) -> list[object]:
        flags = ["--clock-control", "none", "--csv", "--print-units", "base", "--metrics", ",".join(self.metrics)]
        # By default ncu numbers launches by the bare function name, and so takes all of a template's kernels for one.
        flags += ["--kernel-name-base", "mangled", "--kernel-id", ":::" + "|".join(map(str, launches))]
        flags += ["--cache-control", "all" if cache == "cold" else "none"]
        return [self.ncu, *flags, "--log-file", self.folder / f"{name}.csv"]

    def our_rows(self, name: str) -> list[dict[str, Any]]:
        return list(self.ask("kernels", self.folder / f"{name}.wsp")["kernels"])

    def their_rows(self, name: str) -> list[dict[str, str]]:
        lines = [line for line in (self.folder / f"{name}.csv").read_text().splitlines() if line.startswith('"')]
        return [row for row in csv.DictReader(lines) if row["Metric Value"] != "n/a"]

    def our_values(self, *names: str) -> Values:
        values: Values = defaultdict(lambda: defaultdict(list))
        for row in (row for name in names for row in self.our_rows(name)):
            for metric, value in row["metrics"].items():
                values[bare_name(row["name"])][metric].append(value)
        return values

    def their_values(self, name: str) -> Values:
        values: Values = defaultdict(lambda: defaultdict(list))
        for row in self.their_rows(name):
            value = float(row["Metric Value"].replace(",", ""))
            values[bare_name(row["Kernel Name"])][row["Metric Name"]].append(value)
        return values
