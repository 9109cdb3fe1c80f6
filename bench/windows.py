"""Whether programs survive thousands of capture windows and visits, and what tracing adds to a graph's replay."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from turns import Variant, interleave

BENCH = Path(__file__).resolve().parent
JOBS = [sys.executable, str(BENCH / "windows" / "jobs.py")]
PARTS = ("threads", "jobs", "visits", "tokens")
HUNG_S = 90


class Bench:
    def __init__(self, warpsight: str, folder: Path, cupti: str) -> None:
        self.warpsight, self.folder = warpsight, folder
        self.record = [warpsight, "record", "-qf", *(["--cupti", cupti] if cupti else []), "-o"]

    def number(self, trace: Path, query: str) -> int:
        found = json.loads(subprocess.check_output([self.warpsight, "sql", "--format", "json", trace, query]))
        return int(next(iter(found["rows"][0].values())))

    def in_windows(self, name: str, command: list[str], window: str) -> None:
        trace, env = self.folder / f"{name}.wsp", os.environ | {"GPU_TURN_LOCK": str(self.folder / "lock")}
        recorded = [*self.record, str(trace), "--duty", "50%", "--duty-window", window, *command]
        done = subprocess.run(["timeout", str(HUNG_S), *recorded], env=env, stdout=subprocess.PIPE, text=True)
        windows = self.number(trace, "SELECT min(n) FROM (SELECT count(*) AS n FROM gaps GROUP BY process)")
        print(f"{name}: exit {done.returncode} after {windows} windows. {' / '.join(done.stdout.splitlines())}")

    def threads_program(self) -> str:
        program = self.folder / "threads"
        if not program.exists():
            subprocess.run(["nvcc", "-O2", "-arch=native", BENCH / "windows" / "threads.cu", "-o", program], check=True)
        return str(program)

    def threads(self) -> None:
        self.in_windows("threads", [self.threads_program(), "6", "no-graphs"], "1ms")
        self.in_windows("threads with graphs", [self.threads_program(), "6"], "1ms")

    def jobs(self) -> None:
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda name: self.in_windows(name, [*JOBS, name, "3"], "5ms"), ("decoder", "ranks")))

    def visits(self) -> None:
        trace, kernels = self.folder / "visit.wsp", []
        with subprocess.Popen([self.threads_program(), "6"], stdout=subprocess.PIPE, text=True) as program:
            time.sleep(2.5)
            for _ in range(3):
                subprocess.run([*self.record, trace, "--duration", "100ms", "--pid", str(program.pid)], check=True)
                kernels.append(self.number(trace, "SELECT count(*) FROM kernels"))
            print(f"visits: {kernels} kernels. {program.communicate(timeout=HUNG_S)[0].strip()}")

    def tokens(self) -> None:
        command = [*JOBS, "tokens"]
        variants = {
            "plain": Variant(command),
            "warpsight": Variant([*self.record, f"{self.folder}/tokens.wsp", *command]),
            "--paused": Variant([*self.record, f"{self.folder}/paused.wsp", "--paused", *command]),
            "torch.profiler": Variant([*command, "--torch-profiler"]),
        }
        token_us = {name: statistics.median(row["token_ns"]) / 1e3 for name, row in interleave(variants).items()}
        for name, each_us in token_us.items():
            share = (each_us - token_us["plain"]) / (token_us["torch.profiler"] - token_us["plain"])
            print(f"tokens, {name}: {each_us:.0f} µs, which adds {share:.2f} of what torch.profiler adds")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--warpsight", default=str(BENCH.parent / "build" / "bin" / "warpsight"))
    parser.add_argument("--cupti", default="", help="another copy of CUPTI")
    parser.add_argument("--output", type=Path, help="keeps the recordings")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.output or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        bench = Bench(options.warpsight, folder, options.cupti)
        for part in options.parts or PARTS:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
