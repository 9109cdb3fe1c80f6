"""Scores the first finding of a plain recording, and `try`, on programs that were written with no sight of Warpsight.

Each folder of bench/blind is one set. Its key.tsv has each program's model-labelled cause, and the answers that were
accepted before it first ran: a finding's ID, ID~WORD where the finding must also hold that word, or ~WORD for any ID.
The true gain is that of the program's own --fixed, untraced. `try` is right where the first switch that it keeps
answers an accepted finding, or where it keeps none and the first finding that it leaves to the user is accepted.
"""

import argparse
import csv
import json
import os
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

SETS = Path(__file__).resolve().parent / "blind"
TOLERANCE, HEALTHY_SHARE, ENOUGH_OF_FIX = 0.25, 0.05, 0.75
# Importing a framework takes longer than these run, so several start at once and take turns on the GPU.
AT_ONCE = {"record": 8, "try": 20}
LONGEST_S = 180


def command_of(source: Path, folder: Path) -> list[str]:
    if source.suffix == ".py":
        return [sys.executable, str(source)]
    program = folder / source.stem
    subprocess.run(["nvcc", "-O3", "-g", "-lineinfo", "-arch=native", source, "-lcublas", "-o", program], check=True)
    return [str(program)]


def measure(programs: Path, rows: list[dict[str, str]], folder: Path, options: argparse.Namespace, part: str) -> None:
    lock = str(folder / "gpu.lock")  # `try` lets a program write a file of such a name
    Path(lock).touch()
    env = os.environ | {"GPU_TURN_LOCK": lock, "PYTHONPATH": str(SETS), "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}

    def run(command: list[str], log: Path) -> None:
        limit = [] if part == "try" else ["timeout", str(LONGEST_S)]
        with log.open("w") as file:
            subprocess.run([*limit, *command], stdout=file, stderr=file, env=env, check=False)

    with ThreadPoolExecutor(AT_ONCE[part]) as pool:
        for row in rows:
            source, stem = next(programs.glob(f"{row['program']}.*")), folder / row["program"]
            command, turn = command_of(source, folder), ["flock", lock] if source.suffix == ".cu" else []
            runs = {"recorded": [options.warpsight, "record", "-f", "-o", f"{stem}.wsp", "--", *command]}
            if part == "try":
                runs = {"try": [options.warpsight, "try", "-fo", f"{stem}.try", "--time", options.time, "--", *command]}
            elif options.causes_only:
                for name in ("slow", "fixed"):
                    stem.with_suffix(f".{name}.log").unlink(missing_ok=True)
            elif row["cause"] != "healthy":
                runs |= {"slow": command, "fixed": [*command, "--fixed"]}
            for name, each in runs.items():
                pool.submit(run, [*turn, *each], stem.with_suffix(f".{name}.log"))


def step_ms(log: Path) -> float | None:
    found = re.findall(r"ms_per_step (\S+)", log.read_text(errors="replace")) if log.exists() else []
    return float(found[-1]) if found else None


def names_cause(finding: dict[str, Any], accepted: str) -> bool:
    words = " ".join(finding.get(key) or "" for key in ("title", "evidence", "fix"))
    answers = (answer.partition("~") for answer in accepted.split())
    return any(name in ("", finding["id"]) and word in words for name, _, word in answers)


def judge(row: dict[str, str], stem: Path, warpsight: str, counts: Counter[str]) -> str:
    recorded_ms, slow_ms, fixed_ms = (step_ms(stem.with_suffix(f".{it}.log")) for it in ("recorded", "slow", "fixed"))
    if not recorded_ms or (stem.with_suffix(".slow.log").exists() and not (slow_ms and fixed_ms)):
        counts["failed"] += 1
        return f"did not run to its end: see {stem}.*.log"
    explained = subprocess.check_output([warpsight, "explain", "--format", "json", f"{stem}.wsp"])
    first: dict[str, Any] = next(iter(json.loads(explained)["findings"]), {"id": "none"})
    share = first.get("share") or 0
    said = f"{first['id']:20}{share:5.0%}"
    if row["cause"] == "healthy":
        counts.update(healthy=1, quiet=int(share <= HEALTHY_SHARE))
        return f"{said}  healthy"
    is_right = names_cause(first, row["accepted"])
    counts.update(slow=1, right=int(is_right))
    if slow_ms and fixed_ms:
        gain = 1 - fixed_ms / slow_ms
        counts.update(timed=int(is_right), close=int(is_right and abs(share - gain) <= TOLERANCE * gain))
        said += f"  measured {gain:4.0%}, {slow_ms:.3g} to {fixed_ms:.3g} ms"
    return said if is_right else f"{said}  WRONG: {row['cause']}"


def judge_try(row: dict[str, str], stem: Path, counts: Counter[str]) -> str:
    path = stem.with_suffix(".try") / "try.json"
    found = json.loads(path.read_text()) if path.exists() else {}
    if not found.get("baseline_step_ns"):
        counts["failed"] += 1
        return f"did not run to its end: see {stem}.try.log"
    kept = [trial for trial in found["trials"] if trial["status"] == "faster"]
    gain = 1 - 1 / found["best"]["speedup"] if kept else 0
    first = {"id": kept[0]["finding"]} if kept else next(iter(found["findings"]), {"id": "none"})
    said = f"{first['id']:20}" + (f"{gain:5.0%} with {' + '.join(found['best']['fixes'])}" if kept else "  no switch")
    said += "" if found["complete"] else ", when its time ran out"
    if row["cause"] == "healthy":
        counts.update(healthy=1, quiet=int(max(gain, first.get("share") or 0) <= HEALTHY_SHARE))
        return f"{said}  healthy"
    slow_ms, fixed_ms = (step_ms(stem.with_suffix(f".{it}.log")) for it in ("slow", "fixed"))
    is_right = names_cause(first, row["accepted"])
    counts.update(slow=1, right=int(is_right))
    if slow_ms and fixed_ms:
        own = 1 - fixed_ms / slow_ms
        counts.update(timed=1, close=int(gain >= ENOUGH_OF_FIX * own))
        said += f"  its own fix {own:4.0%}"
    return said if is_right else f"{said}  WRONG: {row['cause']}"


def score(rows: list[dict[str, str]], folder: Path, warpsight: str, part: str) -> None:
    counts: Counter[str] = Counter()
    for row in rows:
        stem = folder / row["program"]
        said = judge_try(row, stem, counts) if part == "try" else judge(row, stem, warpsight, counts)
        print(f"{row['program']:24}{said}", flush=True)
    close = f"sped up by {ENOUGH_OF_FIX:.0%} of their own fix" if part == "try" else f"within {TOLERANCE:.0%}"
    gains = f", {counts['close']} of {counts['timed']} timed ones {close}" if counts["timed"] else ""
    print(
        f"{folder.name}, {part}: {counts['right']} of {counts['slow']} right{gains}; "
        f"{counts['quiet']} of {counts['healthy']} healthy ones quiet; {counts['failed']} did not run"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="gets the recordings and what the programs print")
    parser.add_argument("sets", nargs="*", help="folders of bench/blind (default: all)")
    parser.add_argument("--warpsight", default=str(SETS.parent.parent / "build" / "bin" / "warpsight"))
    parser.add_argument("--only", default="", help="a pattern for the programs to take")
    parser.add_argument("--score-only", action="store_true", help="use what the folder holds; needs no GPU")
    parser.add_argument("--causes-only", action="store_true", help="do not time the fixes, which takes longest")
    parser.add_argument("--part", choices=AT_ONCE, action="append", help="default: both; `try` needs `record`'s times")
    parser.add_argument("--time", default="15m", help="for each `try`, with its waits for the GPU")
    options = parser.parse_args()
    for name in options.sets or sorted(key.parent.name for key in SETS.glob("*/key.tsv")):
        folder = options.folder.resolve() / name
        folder.mkdir(parents=True, exist_ok=True)
        with (SETS / name / "key.tsv").open(newline="") as table:
            rows = [row for row in csv.DictReader(table, delimiter="\t") if re.search(options.only, row["program"])]
        for part in options.part or AT_ONCE:
            if not options.score_only:
                measure(SETS / name, rows, folder, options, part)
            score(rows, folder, options.warpsight, part)


if __name__ == "__main__":
    main()
