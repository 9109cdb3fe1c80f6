"""Whether a sweep's intervals hold what they claim, on simulated runs whose true time is known. It needs no GPU."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

TRUE_NS = 100_000
SPEC = """
command = ["true", "{{pair}}", "{{twin}}"]
measure = "wall"
repeats = 1
baseline = {{ twin = "a" }}
[axes]
pair = {{ from = 1, to = {pairs} }}
twin = ["a", "b"]
"""


def sweep(build: Path, folder: Path, repeats: int) -> list[dict[str, Any]]:
    flags = ["-o", str(folder / "out"), "--repeats", str(repeats), "--no-figures", "--format", "json"]
    command = [str(build / "bin/warpsight"), "sweep", str(folder / "twins.toml"), *flags]
    points: list[dict[str, Any]] = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["points"]
    return points


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--pairs", type=int, default=1000)
    arguments = parser.parse_args()
    draw = random.Random(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "twins.toml").write_text(SPEC.format(pairs=arguments.pairs))
        # One real round gives the points their keys. Its runs are then replaced.
        sweep(arguments.build, folder, 1)
        (journal,) = (folder / "out/runs").iterdir()
        kept = [event for event in map(json.loads, journal.read_text().splitlines()) if event["event"] != "run"]
        begun = [event for event in kept if event["event"] == "begin"]
        for repeats in (3, 5, 20):
            runs = [
                {"point": event["point"], "event": "run", "median_ns": TRUE_NS * draw.lognormvariate(0, 0.02)}
                for event in begun * repeats
            ]
            journal.write_text("".join(json.dumps(event) + "\n" for event in kept + runs))
            points = sweep(arguments.build, folder, repeats)
            if any(point["median_ns"] > 2 * TRUE_NS for point in points):
                sys.exit("The sweep ran its points again, and did not take the simulated runs.")
            held = sum(point["low_ns"] <= TRUE_NS <= point["high_ns"] for point in points) / len(points)
            wrong = sum(point["verdict"] in ("faster", "slower") for point in points) / arguments.pairs
            print(f"{repeats:2} runs: {held:.1%} of the intervals hold the truth; {wrong:.1%} of twins are told apart")


if __name__ == "__main__":
    main()
