"""A plain `record`: a few steps in detail, carried over to the others, and the cost of tracing taken out."""

import json
import sys

import pytest
from foreign import select
from tracing import ROOT, summary, warpsight

pytestmark = pytest.mark.unsanitized

STEPS = ROOT / "tests" / "stacks" / "steps.py"
MARKS = {
    number: line.partition("  # ")[2] for number, line in enumerate(STEPS.read_text().split("\n"), 1) if "  # " in line
}
CALLS_IN_STEP = 28


@pytest.fixture
def record(machine):
    def run(*arguments, flags=(), faults=""):
        command = [sys.executable, STEPS, *map(str, arguments)]
        warpsight("record", "-q", "-f", "-o", machine.trace, *flags, "--", *command, env=machine.env(faults))
        return machine.trace

    return run


def kernels_by_mark(trace):
    return {MARKS.get(row["line"]): row["kernels"] for row in summary("--by", "line", trace)["lines"]}


def explain(trace, *flags):
    return json.loads(warpsight("explain", "--format", "json", *flags, trace).stdout)


def count(trace, rows):
    return select(trace, f"SELECT count(*) FROM {rows}")[0][0]


@pytest.mark.parametrize("mode", ["", "growing"])
def test_each_kernel_has_the_line_of_its_own_place_in_the_step(record, mode):
    trace = record(20, mode)
    found = kernels_by_mark(trace)
    # The first step has too little before it to tell its places apart.
    assert {mark: found[mark] for mark in ("first", "head", "loss")} == {"first": 20, "head": 20, "loss": 20}
    assert 19 * 12 <= found["layer"] <= 20 * 12
    assert 3 * CALLS_IN_STEP <= count(trace, "api_calls WHERE stack IS NOT NULL") < 5 * CALLS_IN_STEP


@pytest.mark.parametrize("steps", ["steps:60:2", "steps:100000000:2"])
def test_a_cut_to_some_steps_keeps_their_lines(machine, steps):
    machine.record(steps, "--steps", "20", "--then-exit")
    lines = summary("--by", "line", machine.trace)["lines"]
    # The first step has too little before it.
    assert sum(row["kernels"] for row in lines) == 60 and sum(row["kernels"] for row in lines if row["line"]) >= 57


def test_syncs_have_their_line_in_every_step(record):
    calls = summary("--by", "line", record(20))["line_calls"]
    assert [(MARKS[row["line"]], row["calls"]) for row in calls if row["name"] == "cuCtxSynchronize"] == [("wait", 20)]


def test_the_text_of_a_line_is_stored_only_when_asked_for(record):
    assert not any(row["text"] for row in summary("--by", "line", record(8))["lines"])
    assert all(row["text"] for row in summary("--by", "line", record(8, flags=["--stacks"]))["lines"])


def test_detail_off_records_no_stack_and_measures_nothing(record):
    trace = record(20, flags=["--detail", "off"])
    assert count(trace, "frames") == count(trace, "properties WHERE key LIKE 'tracing%'") == 0
    assert count(trace, "kernels") == 20 * (CALLS_IN_STEP - 1)


def test_detailed_steps_are_set_apart_and_their_samples_explain_the_others(record):
    trace = record(20, "slow-host")
    explained = explain(trace)
    step, detailed = explained["steps"][0], explained["devices"][0]["detailed_steps"]
    assert step["events"] == CALLS_IN_STEP - 1 and step["median_ns"] >= 20_000_000
    assert detailed in (3, 4)
    assert f" {detailed} steps recorded in detail" in " ".join(warpsight("explain", trace).stdout.split())
    first = explained["findings"][0]
    assert first["id"] == "host-work"
    assert "prepare_batch" in json.dumps(first)


def test_kernels_that_come_after_the_watch_has_ended_are_taken_too(record):
    trace = record(400, "late")
    assert kernels_by_mark(trace)["late"] > 50
    assert count(trace, "api_calls WHERE stack IS NOT NULL") < 6 * CALLS_IN_STEP


def test_the_cost_of_tracing_is_measured_with_no_kernel_in_the_trace(record, machine):
    trace = record(8, faults="slow-tracing=200000")
    ((cost,),) = select(trace, "SELECT value FROM properties WHERE key = 'tracing_launch_ns'")
    assert int(cost) > (0 if machine.is_real else 100_000)
    assert count(trace, "kernels") == count(trace, "api_calls WHERE name = 'cuLaunchKernel'") == 8 * (CALLS_IN_STEP - 1)


def test_tracing_a_graph_is_no_part_of_a_gain(corpus):
    # 48 tokens between two of the program's stalls. Without the sync each saves 23 µs; tracing adds 195.
    found = explain(corpus / "recordings" / "serve.wsp", "--from", "1136ms", "--to", "1174ms")
    (sync,) = (finding for finding in found["findings"] if finding["id"] == "host-sync")
    assert 15_000 < sync["recoverable_ns"] / 48 < 70_000


def test_a_graph_that_is_captured_after_the_watch_has_ended_has_its_lines(record):
    assert kernels_by_mark(record(400, "graph"))["captured"] == 5


def test_a_flight_recorder_takes_its_detail_again(record):
    trace = record(150, "slow-host", flags=["--keep-last", "1s"])
    assert count(trace, "kernels") < 150 * (CALLS_IN_STEP - 1)
    assert kernels_by_mark(trace)["head"] > 10
