"""Capture windows."""

import pytest
from recording import calls, warns
from tracing import by_name


@pytest.mark.parametrize("kind", ["", "-registered"])
def test_range_opens_the_window_each_time(machine, kind):
    inside = f"push{kind}:hot launch:inside:4 sync pop{kind}"
    found = machine.summary(f"launch:outside:3 sync {inside} launch:outside sync sleep:200 {inside}", "--range", "hot")
    assert calls(found) == {"inside": 8} and found["complete"] and found["warnings"] == []
    assert by_name(found["ranges"])["hot"]["kernels"] == by_name(found["api_calls"])["cuLaunchKernel"]["calls"] == 8
    (device,) = found["devices"]
    assert device["untraced_ns"] >= 200e6 > device["idle_ns"]


def test_work_launched_in_the_range_is_kept_when_it_ends_later(machine):
    found = machine.summary("launch:slow:0 push:hot launch:slow:3:50000 pop launch:outside sync", "--range", "hot")
    assert calls(found) == {"slow": 3} and found["warnings"] == []


def test_graph_made_before_the_window_is_seen_node_by_node(machine):
    graph = "stream launch:node:0 capture launch:node:3 end-capture replay:2 sync"
    assert calls(machine.summary(f"{graph} push:hot replay:5 sync pop", "--range", "hot")) == {"node": 15}


def test_range_that_never_occurs_lists_those_that_did(machine):
    found = machine.summary("push:forward launch:tick pop push-registered:backward pop-registered", "--range", "forwrd")
    assert found["totals"]["kernels"] == 0
    assert warns(found, "These did: backward, forward. Did you mean 'forward'?")


def test_profiler_start_and_stop(machine):
    steps = "launch:outside:2 sync profiler-start launch:inside:5 sync profiler-stop launch:outside sync"
    assert calls(machine.summary(steps, "--profile-from-start", "off")) == {"inside": 5}
    found = machine.summary(steps, "-f")
    assert calls(found) == {"inside": 5, "outside": 3} and any(
        "--profile-from-start" in note for note in found["notes"]
    )


def test_profiler_start_that_never_comes(machine):
    assert warns(machine.summary("launch:tick sync", "--profile-from-start", "off"), "never called cudaProfilerStart")


def test_delay_and_duration(machine):
    """The program paces itself for longer than the window, whenever the machine lets it start."""
    found = machine.summary("pace:tick:5000:5", "--delay", "3s", "--duration", "1s")
    assert found["complete"] and found["totals"]["kernels"] <= 201
    assert 0 < found["devices"][0]["span_ns"] < 2e9


def test_duration_counts_from_the_trigger(fake):
    found = fake.summary(
        "sleep:600 push:hot launch:in sync sleep:1500 launch:out sync", "--range", "hot", "--duration", "500ms"
    )
    assert calls(found) == {"in": 1}


def test_windows_keep_clear_of_a_new_context_and_of_a_graphs_launches(machine):
    steps = "stream capture launch:node:300 end-capture pace:graph:1000:0"
    found = machine.summary(steps, "--duty", "50%", "--duty-window", "5ms", faults="fragile")
    assert calls(found)["node"] > 0 and found["complete"]
    assert 0.2 < found["devices"][0]["untraced_ns"] / found["devices"][0]["span_ns"] < 0.9


def test_window_closes_while_graphs_keep_the_queue_full(machine):
    graph = "stream capture launch:node:100:600 end-capture"
    found = machine.summary(f"{graph} replay:40 sync", "--duration", "1200ms", faults="fragile")
    assert found["complete"] and calls(found)["node"] > 0
    assert machine.is_real or calls(found)["node"] < 4000


@pytest.mark.parametrize(("wait", "replays"), [("sync", 3), ("", 2)])
def test_untraced_replay_does_not_spoil_the_times_of_the_last_traced_one(machine, wait, replays):
    graph = "stream capture launch:node:2:20000 end-capture"
    steps = f"{graph} push:hot replay:3 {wait} pop replay:3 sync"
    found = machine.summary(steps, "--range", "hot", faults="version=130001")
    assert found["warnings"] == [] and by_name(found["kernels"])["node"]["max_ns"] < 30e6
    assert calls(found) == {"node": 2 * replays}
    assert any("last replay" in note for note in found["notes"]) == (replays == 2)
