"""Capture windows."""

import pytest
from recording import calls, warns
from tracing import by_name, result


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


@pytest.mark.parametrize(
    ("steps", "flags"),
    [
        ("pace:inside:600:1", ["--duty", "50%", "--duty-window", "5ms"]),
        ("init repeat:20 launch:outside push:hot launch:inside pop", ["--range", "hot"]),
        ("init repeat:20 launch:outside profiler-start launch:inside profiler-stop", ["--profile-from-start", "off"]),
    ],
)
def test_windows_that_come_again_leave_cuptis_records_on(machine, steps, flags):
    found = machine.summary(steps, *flags, faults="no-second-window")
    assert found["complete"] and found["warnings"] == []
    assert calls(found) == {"inside": by_name(found["api_calls"])["cuLaunchKernel"]["calls"]}
    assert calls(found)["inside"] == 20 or "--duty" in flags
    inside_gaps = """SELECT count(*) AS n FROM api_calls a, gaps g
        WHERE a.start_ns > g.start_ns + 2e6 AND a.end_ns < g.end_ns - 2e6"""
    assert result("sql", machine.trace, inside_gaps)["rows"][0]["n"] <= calls(found)["inside"] // 10


def test_window_opens_clear_of_a_new_context(machine):
    found = machine.summary("pace:tick:600:1", "--delay", "100ms", faults="fragile")
    assert calls(found)["tick"] > 0 and found["complete"]


def test_window_closes_while_graphs_keep_the_queue_full(machine):
    graph = "stream capture launch:node:100:600 end-capture"
    found = machine.summary(f"{graph} push:hot replay:50 sync", "--range=hot", "--duration=500ms", faults="fragile")
    assert found["complete"] and calls(found)["node"] > 0
    assert machine.is_real or calls(found)["node"] < 5000


def test_untraced_replay_does_not_spoil_the_times_of_the_last_traced_one(machine):
    steps = "stream capture launch:node:2:400000 end-capture push:hot replay:3 sleep:900 replay sync"
    found = machine.summary(steps, "--range=hot", "--duration=300ms", faults="version=130001")
    assert found["warnings"] == [] and by_name(found["kernels"])["node"]["max_ns"] < 500e6
    assert calls(found) == {"node": 4} and any("last replay" in note for note in found["notes"])


def test_an_id_that_cupti_gives_to_every_call_joins_nothing(fake):
    found = fake.summary("launch:early:20 push:late launch:tick:500 pop sync", faults="stuck-correlation=50")
    assert calls(found) == {"early": 20, "tick": 500} and warns(found, "all of a thread's calls one id")
    joined = result("sql", fake.trace, "SELECT count(correlation) AS n FROM kernels")["rows"][0]["n"]
    assert 20 < joined < 70


def test_an_id_that_sticks_outside_the_window_does_not_hide_its_thread(fake):
    steps = "init push:hot launch:early pop launch:outside:100 push:hot launch:inside:100 pop sync"
    found = fake.summary(steps, "--range", "hot", faults="stuck-correlation=50")
    assert calls(found)["inside"] == 100 and warns(found, "all of a thread's calls one id")
