"""What the collector records of who waits for whom, and how that is carried over to the other steps."""

import subprocess
import sys

import pytest
from foreign import select
from recording import SCENARIO
from simulation import US, Program, ids
from tracing import FIXTURES, result, warpsight

# Long enough that the callbacks are off for most of it. The kernel `aside` ends last, and nothing waits for it.
ROUNDS = 2500
FORK_AND_JOIN = (
    f"repeat:{ROUNDS} on:main launch:head:1:5 event:fork on:side wait:fork launch:longer:1:1000 event:join "
    "on:other wait:fork launch:aside:1:1005 on:main launch:shorter:1:600 wait:join launch:tail:1:5"
)


def count(trace, rows):
    return select(trace, f"SELECT count(*) FROM {rows}")[0][0]


def test_waits_are_recorded_for_some_steps_and_known_for_all(machine):
    machine.record(FORK_AND_JOIN)
    assert 9 < count(machine.trace, "waits") < count(machine.trace, "api_calls WHERE name = 'cuStreamWaitEvent'")
    explained = result("explain", machine.trace, "--what-if", "longer=4", "--what-if", "aside=4")
    assert explained["recorded_waits"] > 0.98 * 3 * explained["steps"][0]["steps"] > ROUNDS
    assert explained["inferred_waits"] < 0.02 * explained["recorded_waits"]
    assert explained["what_if"]["critical_path"][0]["name"] == "shorter"


def test_a_wait_is_for_the_last_record_of_its_event(machine):
    machine.record("on:a launch:x event:e on:b launch:y event:e on:a wait:e launch:z sync-event:e sync")
    (a,), (b,), _ = select(machine.trace, "SELECT stream FROM kernels ORDER BY name")
    assert select(machine.trace, "SELECT stream, awaited_stream FROM waits ORDER BY correlation") == [(a, b), (None, b)]


@pytest.mark.parametrize(("flags", "rows"), [(["--detail", "off"], 0), (["--stacks"], 3 * ROUNDS)])
def test_waits_are_recorded_only_while_calls_are_watched_anyway(fake, flags, rows):
    fake.record(FORK_AND_JOIN.replace(":200", ":1").replace(":205", ":1").replace(":120", ":1"), *flags)
    assert count(fake.trace, "waits") == rows


def test_a_graphs_edges_and_the_streams_that_block_are_recorded(machine):
    machine.record("on:default launch:a on:blocking launch:b on:free capture launch:c:3 end-capture replay sync")
    (default,), (blocking,) = select(machine.trace, "SELECT stream FROM kernels WHERE name < 'c' ORDER BY name")
    assert select(machine.trace, "SELECT stream, default_stream FROM blocking_streams") == [(blocking, default)]
    nodes = (
        "SELECT original FROM kernels JOIN graph_nodes ON node = graph_node WHERE original ORDER BY kernels.start_ns"
    )
    (first,), (second,), (third,) = select(machine.trace, nodes)
    edges = select(machine.trace, "SELECT node, awaited_node FROM graph_edges")
    assert set(edges) == {(first, None), (second, first), (third, second)}


@pytest.mark.unsanitized
def test_long_garbage_collections_are_recorded(machine):
    script = "import ctypes, gc; ctypes.CDLL('libcuda.so.1').cuInit(0); kept = [[] for _ in range(10**6)]; gc.collect()"
    warpsight("record", "-q", "-o", machine.trace, "--", sys.executable, "-c", script, env=machine.env())
    found = select(machine.trace, "SELECT end_ns - start_ns FROM overheads WHERE name = 'garbage collection'")
    assert min(found)[0] >= 1000 * US


@pytest.mark.parametrize(
    ("name", "change", "step_us"),
    [
        ("graph", "longer=2", 267),
        ("graph", "shorter=2", 347),
        ("graph", "beside=0.4", 423),
        ("default-stream", "longer=2", 269),
        ("default-stream", "shorter=2", 349),
    ],
)
def test_predictions_for_loops_that_were_changed_and_measured(name, change, step_us):
    """Of bench/what_if/streams.cu, on an H100."""
    explained = result("explain", FIXTURES / "waits" / f"{name}.wsp", "--what-if", change)
    assert explained["what_if"]["step_ns"] == pytest.approx(step_us * US, rel=0.05)
    assert explained["recorded_waits"] > 0 == explained["inferred_waits"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("graph", "gpu-launched"), ("kernel", "gpu-launched"), ("value", "stream-hold"), ("host-function", "stream-hold")],
)
def test_what_has_no_record_is_named(name, cause):
    """Of tests/frameworks/unseen.cu, on an H100."""
    explained = result("explain", FIXTURES / "waits" / f"unseen-{name}.wsp")
    (untraced,) = explained["untraced"]
    assert untraced["cause"] == cause and untraced["share"] > 0.75
    assert sum(row["share"] for row in explained["idle"]) < 0.05
    assert explained["critical_path"][0]["kind"] != "host" and "host-work" not in ids(explained)


@pytest.mark.parametrize("name", ["graph", "kernel", "value", "host-function"])
def test_what_has_no_record_is_not_idle(name):
    path = FIXTURES / "waits" / f"unseen-{name}.wsp"
    explained = result("explain", path)
    parts = ("compute_ns", "communication_ns", "copy_ns", "untraced_ns", "idle_ns")
    for row, whole in [(explained["steps"][0], "mean_ns"), (explained["devices"][0], "run_ns")]:
        assert sum(row[part] for part in parts) == row[whole]
        assert 0 <= row["idle_ns"] < 0.05 * row[whole]
    (gpu,) = result("summary", path)["devices"]
    assert gpu["busy_ns"] + gpu["untraced_ns"] + gpu["idle_ns"] == gpu["span_ns"]
    assert 0 <= gpu["idle_ns"] < 0.1 * gpu["span_ns"]
    assert f"{100 * gpu['busy_ns'] / gpu['span_ns']:.1f}%" in warpsight("summary", path).stdout.split("Kernels")[0]
    compared = result("diff", path, path)["steps"][0]["before_split"]
    assert compared["untraced_ns"] > 0.75 * sum(compared.values()) > 15 * compared["idle_ns"] >= 0
    query = f"SELECT sum(duration_ns), sum(untraced_ns), sum(idle_ns), sum({' + '.join(parts)}) FROM steps"
    ((whole_ns, untraced_ns, idle_ns, parts_ns),) = select(path, f"{query} WHERE stage = 'steady'")
    assert parts_ns == whole_ns and untraced_ns > 0.75 * whole_ns > 15 * idle_ns >= 0


def test_a_program_that_can_hold_a_stream_is_still_idle_while_its_host_works(tmp_path):
    program = Program(tmp_path / "a")
    program.call("cuStreamWaitValue32", program.now + US)
    for _ in range(30):
        program.launch("fill", 100 * US)
        program.host(3000 * US)
    explained = program.explain()
    assert not explained["untraced"] and explained["steps"][0]["untraced_ns"] == 0
    assert explained["steps"][0]["idle_ns"] > 2500 * US


@pytest.mark.parametrize(
    ("linked", "steps", "launches"),
    [
        ("_f4510a67_22_cuda_device_runtime_cu_3ecce0c0", "launch:a", 1),
        ("_d75c42a5_9_main_cu", "launch:a", 0),
        ("_d75c42a5_9_main_cu", "stream capture launch:a end-capture:launchable", 1),
    ],
)
def test_a_program_that_can_launch_from_the_gpu_is_noticed(fake, linked, steps, launches):
    (fake.folder / "ids").write_text(linked)
    subprocess.run(["objcopy", "--add-section", "__nv_module_id=ids", SCENARIO, "app"], cwd=fake.folder, check=True)
    warpsight("record", "-o", fake.trace, "--", fake.folder / "app", *steps.split(), env=fake.env())
    assert count(fake.trace, "properties WHERE key = 'gpu_launches'") == launches


def test_mapping_memory_is_allocating(tmp_path):
    program = Program(tmp_path / "a")
    for _ in range(30):
        program.launch("fill", 100 * US)
        program.call("cuMemSetAccess", program.now + 3000 * US)
    assert program.explain()["idle"][0]["cause"] == "allocation"
