"""`warpsight memory` on real recordings of the example, bench/memory.py and small loops. The truths are PyTorch's."""

import re

import pytest
from allocating import GB, kinds
from schemas import held_result
from simulation import MB, ids
from tracing import FIXTURES, ROOT, result

MISTAKES = ROOT / "examples" / "pytorch-memory" / "mistakes.py"


def memory(name):
    return held_result("memory", FIXTURES / "memory" / f"{name}.wsp")


def line_of(row):
    return MISTAKES.read_text().splitlines()[row["line"] - 1]


@pytest.mark.parametrize(("name", "kept_by"), [("memory-leak", None), ("memory-leak-torch", "total")])
def test_the_examples_leak(name, kept_by):
    found = memory(name)
    assert (found["peak_bytes"], found["reserved_bytes"], found["kept_by"]) == (2836467712, 2837446656, kept_by)
    first = result("explain", FIXTURES / "memory" / f"{name}.wsp")["findings"][0]
    assert (first["id"], first["bytes"]) == ("memory-leak", 5 * 16 * MB) and "loss = model(" in line_of(first)


def test_a_plain_recording_has_a_leaks_line_under_expandable_segments():
    (leak,) = memory("memory-leak-expandable")["findings"]
    assert leak["bytes"] == 5 * 16 * MB and "loss = model(" in line_of(leak)


def test_a_state_that_is_never_detached_is_named_after_one_look():
    found = memory("recurrent")
    assert (found["kept_by"], [row["text"][:12] for row in found["kept_at"]]) == ("state", ["state = cell"])


def test_the_time_left_goes_by_the_gpus_steps_where_the_host_runs_ahead():
    found = result("explain", FIXTURES / "memory/memory-leak-torch.wsp")
    leak, (steps,) = found["findings"][0], found["steps"]
    left_s = float(re.search(r"([\d.]+) s after the last", leak["evidence"])[1])
    assert left_s == pytest.approx(leak["figures"]["full_step"] * steps["median_ns"] / 1e9, rel=0.05)


@pytest.mark.parametrize("name", ["memory-leak-fixed", "infer-recent", "infer-means", "graph", "longer-inputs"])
def test_a_fixed_leak_a_bounded_cache_collected_results_a_graph_and_growing_inputs_are_quiet(name):
    assert memory(name)["findings"] == []


@pytest.mark.parametrize("allocator", ["expandable", "async"])
def test_the_examples_failure_in_a_plain_recording(allocator):
    found = memory(f"out-of-memory-{allocator}")
    (failure,) = found["failures"]
    assert (ids(found), found["retries"], failure["cause"]) == (["out-of-memory"], 0, "size")
    assert (round(failure["requested_bytes"] / GB, 2), failure["allocated_bytes"]) == (111.84, 60043952128)
    assert "piece.float()" in line_of(failure)
    assert failure["elsewhere_bytes"] is None if allocator == "async" else failure["elsewhere_bytes"] < GB


def test_the_examples_fragmentation():
    found = memory("fragmentation")
    assert (ids(found), found["failures"][0]["cause"]) == (["out-of-memory", "fragmentation"], "fragmentation")
    assert round(found["findings"][1]["bytes"] / GB, 2) == 47.54
    # The peak came earlier, and line 31 held it.
    assert "held most was mistakes.py:35 in fragmentation, with 76.6 GB" in found["findings"][0]["evidence"]


def test_a_limit():
    (failure,) = memory("limit")["failures"]
    assert (failure["cause"], failure["requested_bytes"], failure["fatal"]) == ("limit", 2 * GB, True)


def test_a_graphs_pool():
    assert memory("graph")["graph_pool_bytes"] == 136314880


def test_cuda_malloc_that_is_never_freed():
    found = memory("leak")
    assert [(row["blocks"], row["bytes"]) for row in found["unfreed"]] == [(30, 30 * 64 * MB)]
    assert [(each["id"], each["bytes"]) for each in found["findings"]] == [("memory-leak", 64 * MB)]


def test_a_models_tensors_and_its_largest_batch():
    found = memory("resnet")
    sums = {"weights": 241378168, "gradients": 240771232, "optimizer state": 240771232}
    assert {kind: kinds(found)[kind] for kind in sums} == pytest.approx(sums, rel=0.001)
    assert found["peak_bytes"] == 3846168064 == sum(row["bytes"] for row in found["holders"])
    # A batch of 1,490 ran, and one of 1,714 did not.
    assert (found["batch"], 1490 <= found["largest_batch"] < 1714 / 1.1) == (32, True)
    assert "ResNet.layer3.*" in [row["module"] for row in found["remedies"]]
