"""What `warpsight memory` says holds the peak, and what would free it."""

import csv
import io

import pytest
from allocating import BACKWARD, BATCH, CAPACITY, GB, STATE, WEIGHTS, Job, forward, kinds, train
from foreign import kineto_text, save, span
from schemas import held_result
from simulation import MB, MS, ids
from tracing import result, warpsight


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path / "run.wsp", torch=True)


def test_the_peak_by_kind_module_and_line(job):
    found = held_result("memory", train(job, 6).trace.write())
    in_tensors = {
        "weights": 100 * MB,
        "optimizer state": 200 * MB,
        "gradients": 100 * MB,
        "activations": GB,
        "temporaries": GB // 2,
        "other": 33 * MB,
    }
    assert kinds(found) == in_tensors | {"cache": 10 * MB}
    assert found["peak_bytes"] == sum(in_tensors.values()) == sum(row["bytes"] for row in found["holders"])
    assert (found["end_bytes"], found["reserved_bytes"], found["findings"]) == (332 * MB, job.reserved, [])
    lines = [(row["file"], row["line"], row["phase"], row["bytes"]) for row in found["holders"]]
    assert lines[:2] == [("model.py", 20, "forward", GB), ("model.py", 21, "backward", GB // 2)]
    assert (found["modules"][0]["name"], found["modules"][0]["forward_bytes"]) == ("Net.layers.* (Block)", GB)
    remedies = {row["id"]: row["bytes"] for row in found["remedies"]}
    assert remedies == {"checkpointing": GB, "half-batch": 3 * GB // 4, "shard-optimizer": 200 * MB}
    assert 0.9 * CAPACITY < 433 * MB + found["batch_scale"] * 1.5 * GB < CAPACITY


def test_a_plain_recording_has_pytorchs_own_peak(tmp_path):
    whole, plain = (train(Job(tmp_path / f"{torch}.wsp", torch), 6).memory() for torch in (True, "levels"))
    for key in ("peak_bytes", "reserved_bytes", "end_bytes"):
        assert plain[key] == whole[key]
    assert (plain["batch_scale"], plain["remedies"]) == (None, []) and "--torch" in plain["notes"][0]


def operate(job, name, inputs, size, frames):
    with job.range(name, kind="operator", detail=inputs):
        return job.tensor(size, frames)


def test_the_largest_batch_leaves_out_what_does_not_grow_with_it(job):
    """The peak is the optimizer's, or in the first step cuDNN's autotuner's. Autocast copies the weight."""
    operate(job, "aten::_to_copy", "float32[512, 512]", 8 * GB, WEIGHTS)
    for step in range(3):
        saved = [operate(job, "aten::convolution", "float32[32, 3, 8, 8]", GB, forward(20))]
        if step == 0:
            job.drop(operate(job, "aten::convolution", "float32[32, 3, 8, 8]", 60 * GB, forward(20)))
        saved.append(operate(job, "aten::_to_copy", "float32[512, 512]", 4 * GB, forward(21)))
        with job.range("autograd::engine::evaluate_function: MmBackward0", kind="operator"):
            job.drop(*saved)
            gradient = job.tensor(8 * GB, [*forward(20), BACKWARD])
        job.drop(job.tensor(16 * GB, STATE), gradient)
    found = held_result("memory", job.trace.write())
    assert 0.9 * CAPACITY < 12 * GB + found["batch_scale"] * GB < CAPACITY
    assert (found["batch"], found["largest_batch"]) == (32, int(32 * found["batch_scale"]))


@pytest.mark.parametrize("passes", [1, 3])
def test_what_a_pass_leaves_grows_with_the_batch_but_a_workspace_does_not(job, passes):
    """The weights are from before the trace, so nothing but its place says that the first argument is one."""
    job.grad_mode, kept = 0, []
    for number in range(passes):
        job.drop(job.tensor(512, BATCH), *kept)
        kept = [operate(job, "aten::embedding", "float32[50000, 64], int64[16, 512]", 3 * 32 * MB, forward(20))]
        if number == 0:
            operate(job, "aten::addmm", "float32[64]", 32 * MB, forward(21))
        job.drop(operate(job, "aten::addmm", "float32[64]", 32 * MB, forward(21)))
    found = held_result("memory", job.trace.write())
    assert found["batch"] == 16 and 0.9 * CAPACITY < found["batch_scale"] * 128 * MB < CAPACITY
    assert kinds(found)["other"] == 32 * MB


@pytest.mark.parametrize(("number_type", "grad_mode"), [("float32", 1), ("bfloat16", 0)])
def test_bf16_and_no_grad_are_offered_only_where_they_are_not_in_use(job, number_type, grad_mode):
    job.grad_mode = grad_mode
    job.tensor(4 * GB, WEIGHTS)
    for _ in range(2):
        job.drop(*[operate(job, "aten::mm", f"{number_type}[8, 8]", GB, forward(line)) for line in range(12)])
    remedies = {row["id"]: row["bytes"] // GB for row in job.memory()["remedies"]}
    assert remedies == {"half-batch": 6} | ({"no-grad": 9, "bf16": 6, "bf16-weights": 8} if grad_mode else {})


def test_every_format_and_a_window(job):
    job.tensor(GB, WEIGHTS)
    job.host(10 * MS)
    job.drop(job.tensor(2 * GB, forward(20)))
    job.host(10 * MS)
    job.tensor(MB, forward(21))
    path = job.trace.write()
    windows = [[], ["--to", "5ms"], ["--from", "15ms"]]
    assert [result("memory", path, *flags)["peak_bytes"] for flags in windows] == [3 * GB, GB, GB + MB]
    assert kinds(result("memory", path, "--from", "15ms"))["weights"] == GB
    rows = list(csv.DictReader(io.StringIO(warpsight("memory", path, "--format", "csv").stdout)))
    assert [int(row["bytes"]) for row in rows] == [2 * GB, GB]
    assert all("model.py:20" in warpsight("memory", path, "--format", name).stdout for name in ("text", "md"))


def test_the_course_holds_the_peak_and_the_floor_of_each_step(job):
    found = train(job, 30, kept=lambda step: 500 * MB).memory()
    at_peak = {kind: size for kind, size in kinds(found).items() if kind != "cache"}
    for points in (found["course"], found["peak_course"]):
        assert max(points, key=lambda point: point["bytes"])["kinds"] == at_peak
        assert all(point["low_bytes"] <= point["bytes"] == sum(point["kinds"].values()) for point in points)
        assert [point["time_ns"] for point in points] == sorted(point["time_ns"] for point in points)
    assert found["course"][-1]["bytes"] == found["end_bytes"]
    assert {332 * MB + step * 500 * MB for step in range(1, 31)} <= {point["low_bytes"] for point in found["course"]}
    assert found["peak_course"][0]["time_ns"] > 0.9 * found["peak_ns"]
    late = job.memory("--from", f"{found['peak_ns'] // 2}ns")["course"]
    assert late[0]["time_ns"] == found["peak_ns"] // 2 and late[0]["kinds"]["weights"] == 100 * MB


def test_a_trace_without_allocations_knows_no_peak(trace):
    found = held_result("memory", trace.launch("k", 10, 20, 30).write())
    assert found["peak_bytes"] is None and "profile_memory=True" in found["notes"][0]


def test_kinetos_memory_events(tmp_path):
    def instant(name, ts, size, allocated, **args):
        totals = {"Total_Allocated": allocated, "Total_Reserved": 10 * GB, "Device_Type": 1, "Device_Id": 0}
        return span("cpu_instant_event", name, ts, 0, Bytes=size, **totals, **args) | {"ph": "i"}

    events = [
        span("python_function", "nn.Module: Linear_0", 100, 100),
        span("python_function", "model.py(7): forward", 101, 98),
        span("cpu_op", "aten::addmm", 110, 20),
        instant("[memory]", 120, GB, 9 * GB, Addr=4096),
        span("cpu_op", "aten::softmax", 140, 20),
        instant("[OutOfMemory]", 150, 3 * GB, 9 * GB),
    ]
    found = held_result("memory", save(tmp_path / "trace.json", kineto_text(events)))
    assert kinds(found) == {"not recorded": 8 * GB, "activations": GB, "cache": GB}
    assert [(row["requested_bytes"], row["line"], row["cause"]) for row in found["failures"]] == [(3 * GB, 7, "size")]
    assert ids(found) == ["out-of-memory"] and "aten::softmax" in found["findings"][0]["where"]


@pytest.mark.parametrize("numbered", [{}, {"Sequence_number": 5}])
def test_no_grad_is_offered_for_kineto_only_where_autograd_numbered_the_operators(tmp_path, numbered):
    events = [span("python_function", "nn.Module: Net_0", 100, 900)]
    for layer in range(1, 13):
        block = {"Bytes": GB, "Addr": layer * GB, "Total_Allocated": layer * GB, "Device_Type": 1, "Device_Id": 0}
        events += [
            span("python_function", f"model.py({layer}): forward", 100 + 50 * layer, 40),
            span("cpu_op", "aten::cat", 110 + 50 * layer, 20, **numbered),
            span("cpu_instant_event", "[memory]", 120 + 50 * layer, 0, **block) | {"ph": "i"},
        ]
    found = result("memory", save(tmp_path / "trace.json", kineto_text(events)))
    assert ("no-grad" in [row["id"] for row in found["remedies"]]) == bool(numbered)


def test_diff_compares_peaks_and_gates_on_them(tmp_path):
    def run(name, batch, torch=True):
        return train(Job(tmp_path / name, torch), 8, batch).trace.write()

    small, large, coarse = run("small.wsp", GB), run("large.wsp", 2 * GB), run("plain.wsp", GB, torch=False)
    peaks = held_result("diff", small, large, "--fail-above-memory", "10%", code=1)["memory"]
    assert (peaks["after_bytes"] - peaks["before_bytes"], peaks["failed"]) == (3 * GB // 2, True)
    assert "Peak memory" in warpsight("diff", large, small, "--fail-above-memory", "0%").stdout
    assert "--torch" in warpsight("diff", small, coarse, "--fail-above-memory", "10%", code=2).stderr


def test_real_recordings(corpus):
    folder = corpus / "recordings"
    found = result("memory", folder / "memory.oom.wsp")
    (failure,) = found["failures"]
    assert (failure["requested_bytes"], failure["line"], failure["cause"]) == (16 * 2048 * 128256 * 4, 59, "size")
    parameters = 1_235_814_400
    assert kinds(found)["weights"] == pytest.approx(2 * parameters, rel=1e-4)
    assert kinds(found)["optimizer state"] == 4 * parameters
    leak = result("explain", folder / "memory.graph.wsp")["findings"][0]
    assert leak["bytes"] == pytest.approx(2.3e9, rel=0.05) and "total +=" in leak["where"]
    for name in ("album_embeddings.slow", "vit_finetune.slow", "wide_decoder.torch", "serve.nvtx"):
        assert result("memory", folder / f"{name}.wsp")["findings"] == []
    inference = result("memory", corpus / "kineto" / "tracelens_h100_qwen05b.json.gz")
    assert (inference["batch"], [row["id"] for row in inference["remedies"]]) == (16, ["half-batch"])
    assert inference["batch_scale"] * kinds(inference)["activations"] < inference["capacity_bytes"]
