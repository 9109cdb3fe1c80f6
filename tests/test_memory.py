"""`warpsight memory`, and the findings about memory, on recordings."""

import csv
import io

import pytest
from allocating import BACKWARD, CAPACITY, GB, STATE, WEIGHTS, Job, forward, kinds
from foreign import kineto_text, save, span
from schemas import held_result
from simulation import MB, MS, US, ids
from tracing import result, warpsight

BATCH = [("train.py", 9, "<module>")]
MEMORY_FINDINGS = {"out-of-memory", "memory-leak", "fragmentation"}


def train(job, steps, batch=GB, kept=lambda step: 0):
    """`kept` gives the size of what each step leaves behind."""
    job.tensor(100 * MB, WEIGHTS)
    for step in range(steps):
        inputs = job.tensor(MB, BATCH)
        with job.range("Net.layers.0 (Block)", kind="module"):
            saved = job.tensor(batch, forward(20))
            job.drop(job.tensor(3 * MB, forward(21)))
        if kept(step):
            job.tensor(kept(step), forward(22))
        job.work()
        with job.range("autograd::engine::evaluate_function: MmBackward0", kind="operator"):
            if step == 0:
                job.tensor(32 * MB, [*forward(20), BACKWARD])
            passing = job.tensor(batch // 2, [*forward(21), BACKWARD])
            gradients = [job.tensor(50 * MB, [*forward(20), BACKWARD]) for _ in range(2)]
            job.launch("void at::native::layer_norm_grad_input_kernel<float>()", 400 * US)
            job.drop(passing, saved)
        if step == 0:
            job.tensor(200 * MB, STATE)
        job.drop(job.tensor(7 * MB, STATE), *gradients, inputs)
        job.sync()
    return job


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path / "run.wsp", torch=True)


@pytest.fixture
def plain(tmp_path):
    return Job(tmp_path / "run.wsp")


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


@pytest.mark.parametrize("torch", [True, "levels", False])
def test_a_leak_comes_first_with_its_rate_line_and_last_step(tmp_path, torch):
    job = train(Job(tmp_path / "run.wsp", torch), 30, kept=lambda step: 500 * MB)
    for found in (job.explain(), job.explain("--quick"), job.memory()):
        leak = found["findings"][0]
        assert (leak["id"], leak["impact"], leak["bytes"]) == ("memory-leak", "bytes", 500 * MB)
        assert (leak["file"], leak["line"]) == ("model.py", 22)
        assert leak["figures"]["full_step"] == pytest.approx((CAPACITY - 2 * GB) / (500 * MB), abs=3)


@pytest.mark.parametrize(("passing", "is_leak"), [(1, True), (5, False)])
def test_a_leak_that_is_copied_in_each_step_is_told_from_inputs_that_grow(job, passing, is_leak):
    job.tensor(MB, STATE)
    held = job.tensor(MB, BATCH)
    for step in range(1, 31):
        larger = job.tensor(step * 50 * MB, BATCH)
        job.drop(held)
        held = larger
        job.work()
        job.drop(job.tensor(passing * step * 50 * MB, forward(20)))
        job.sync()
    assert (job.memory()["growth_step_bytes"] is not None) == is_leak


QUIET = {
    "steady": lambda step: 0,
    "a cache that fills early": lambda step: 500 * MB * (step < 10),
    "a cache that fills late": lambda step: 500 * MB * (step < 54),
    "ever rarer shapes": lambda step: 500 * MB * (step in (1, 2, 4, 7, 13, 26, 55)),
    "a list of losses": lambda step: 512,
}


@pytest.mark.parametrize("torch", [True, "levels", False])
@pytest.mark.parametrize("kept", QUIET.values(), ids=QUIET)
def test_what_is_no_leak(tmp_path, kept, torch):
    assert not MEMORY_FINDINGS & set(ids(train(Job(tmp_path / "run.wsp", torch), 60, kept=kept).explain("--all")))


@pytest.mark.parametrize(
    ("kept", "rate"), [(lambda step: GB * (step >= 30), GB), (lambda step: GB * (step % 4 == 0), GB / 4)]
)
def test_a_leak_that_begins_late_or_skips_steps(job, kept, rate):
    assert train(job, 60, kept=kept).explain()["findings"][0]["bytes"] == pytest.approx(rate, rel=0.05)


def test_a_cache_that_is_dropped_after_each_sequence_is_no_leak(job):
    for _ in range(2):
        cache = []
        for _ in range(30):
            cache.append(job.tensor(GB, forward(20)))
            job.work()
            job.sync()
        job.drop(*cache)
    assert job.memory()["findings"] == []


@pytest.mark.parametrize(("size", "findings"), [(MB, []), (100 * MB, ["memory-leak"])])
def test_collected_results_are_listed_and_are_a_finding_only_where_they_are_large(job, size, findings):
    for _ in range(40):
        job.tensor(size, forward(20))
        job.work()
        job.sync()
    found = job.memory()
    assert (ids(found), found["growth"][0]["step_bytes"]) == (findings, size)


@pytest.mark.parametrize("leaks", [True, False])
def test_cuda_malloc_that_is_never_freed_while_the_host_runs_ahead(plain, leaks):
    plain.malloc(64 * MB, 1 << 50, plain.stack_of([("main.cu", 5, "main")]))
    for _ in range(40):
        address = plain.segment(4 * MB, [("main.cu", 9, "main")])
        plain.launch("relax", 5 * MS)
        plain.launch("reduce", 5 * MS)
        if not leaks:
            plain.release(4 * MB, address)
    found = plain.memory()
    assert [(each["bytes"], each["line"]) for each in found["findings"]] == [(4 * MB, 9)] * leaks
    unfreed = [(9, 160 * MB, 40)] * leaks + [(5, 64 * MB, 1)]
    assert [(row["line"], row["bytes"], row["blocks"]) for row in found["unfreed"]] == unfreed
    assert found["end_bytes"] == sum(size for _, size, _ in unfreed)


@pytest.mark.parametrize("torch", [True, "levels"])
@pytest.mark.parametrize("is_cache", [False, True])
def test_a_leak_outside_pytorch_is_told_from_a_growing_cache(tmp_path, torch, is_cache):
    job = Job(tmp_path / "run.wsp", torch)
    for _ in range(30):
        job.segment(200 * MB, [("extension.cu", 7, "scratch")])
        job.reserved -= 0 if is_cache else 200 * MB
        job.drop(job.tensor(GB, forward(20)))
        job.work()
        job.sync()
    found = [(each["bytes"], each["file"]) for each in job.memory()["findings"]]
    assert found == ([] if is_cache else [(200 * MB, "extension.cu")])


@pytest.mark.parametrize(
    ("added_bytes", "added_graph", "kept_by"), [(5 * GB, 0, "history"), (0, 10, "history"), (MB, 0, None), (0, 1, None)]
)
def test_a_variable_is_named_only_where_it_grows_as_the_leak_does(job, added_bytes, added_graph, kept_by):
    train(job, 30, kept=lambda step: 500 * MB)
    for time in (job.now // 2, job.now):
        added = {"added_bytes": added_bytes, "added_graph": added_graph}
        job.trace.add("growing_variables", start_ns=time, end_ns=time, name="history", file="train.py", **added)
    for name, line in ("history", 30), ("other", 31):
        job.trace.add("keeping_lines", name=name, file="train.py", line_file="train.py", line=line, text="x += y")
    found = held_result("memory", job.trace.write())
    assert found["kept_by"] == kept_by
    assert [row["line"] for row in found["kept_at"]] == ([30] if kept_by else [])
    assert ("added to at train.py:30 (`x += y`)" in found["findings"][0]["evidence"]) == (kept_by is not None)
    assert ("`history` in train.py" in found["findings"][0]["evidence"]) == (kept_by is not None)


def test_buffers_that_are_collected_and_then_freed_are_no_leak(plain):
    addresses = []
    for _ in range(40):
        addresses.append(plain.segment(4 * MB))
        plain.launch("relax", MS)
        plain.launch("reduce", MS)
    for address in addresses:
        plain.release(4 * MB, address)
    found = plain.memory()
    assert (found["findings"], found["growth_step_bytes"], found["unfreed"]) == ([], 4 * MB, [])


def convert(job, rows, fails=False):
    with job.range("aten::_to_copy", kind="operator", detail=f"bfloat16[{rows}, 1048576]"):
        if fails:
            job.fail(forward(30))
            job.fail(forward(30))
        else:
            job.drop(job.tensor(rows * 4 * MB, forward(30)))
            job.work()


def test_a_failed_request_gets_its_size_from_the_same_line_on_other_inputs(job):
    job.tensor(70 * GB, WEIGHTS)
    for rows in (100, 200):
        convert(job, rows)
    convert(job, 4000, fails=True)
    job.exit(1)
    found = held_result("memory", job.trace.write())
    (failure,) = found["failures"]
    assert (failure["requested_bytes"], failure["file"], failure["line"]) == (16000 * MB, "model.py", 30)
    assert (failure["allocated_bytes"], failure["largest_free_bytes"]) == (70 * GB, 800 * MB)
    assert (failure["cause"], failure["fatal"], failure["requested_is_inferred"]) == ("size", True, True)
    first = job.explain("--quick")["findings"][0]
    assert (first["id"], first["impact"]) == ("out-of-memory", "failure") and "15.62 GiB" in first["title"]


def test_a_failed_request_gets_its_size_from_the_arguments_of_empty(job):
    job.tensor(MB, WEIGHTS)
    job.trace.add("arguments", kind="number list", position=0, items="[1024, 1048576]")
    job.trace.add("arguments", previous=0, kind="scalar", position=1, value=6)
    job.trace.add("operators", name="aten::empty", last_argument=1)
    with job.range("aten::empty", kind="operator", operator_id=0):
        job.fail(forward(30))
    (failure,) = job.memory()["failures"]
    assert (failure["requested_bytes"], failure["cause"]) == (4 * GB, "other processes")
    assert CAPACITY - 6 * GB < failure["unseen_bytes"] < CAPACITY - 4 * GB


def test_a_recorded_size_joins_its_failed_calls(plain):
    plain.segment(70 * GB)
    for _ in range(2):
        when = {"start_ns": plain.now + US, "end_ns": plain.now + US}
        plain.trace.add("failed_allocations", **when, thread=100, bytes=20 * GB)
        plain.fail(forward(30))
    (failure,) = plain.memory()["failures"]
    assert (failure["requested_bytes"], failure["requested_is_inferred"], failure["line"]) == (20 * GB, False, 30)


def test_a_size_that_does_not_follow_the_input_stays_unknown(job):
    for rows in (10, 20):
        with job.range("aten::bmm", kind="operator", detail=f"float[{rows}, 64]"):
            job.drop(job.tensor(rows * rows * MB, forward(30)))
    with job.range("aten::bmm", kind="operator", detail="float[400, 64]"):
        job.fail(forward(30))
    (failure,) = job.memory()["failures"]
    assert (failure["requested_bytes"], failure["cause"], failure["line"]) == (None, None, 30)


@pytest.mark.parametrize("torch", [True, "levels"])
def test_a_leak_of_forward_passes_that_ends_the_run_is_told_from_layers(tmp_path, torch):
    job = Job(tmp_path / "run.wsp", torch)
    for _ in range(24):
        job.tensor(2 * GB, forward(20))
        job.tensor(GB, forward(30))
        job.work()
    job.fail(forward(20))
    assert ids(job.memory()) == ["out-of-memory", "memory-leak"]


@pytest.mark.parametrize("torch", [True, "levels"])
def test_a_leak_that_ends_the_run_is_its_cause(tmp_path, torch):
    job = Job(tmp_path / "run.wsp", torch)
    train(job, 25, kept=lambda step: 3 * GB).fail(forward(22))
    assert ids(job.explain())[:2] == ["out-of-memory", "memory-leak"]
    assert job.memory()["failures"][0]["cause"] == "growth"


@pytest.mark.parametrize("torch", [True, "levels", False])
def test_the_layers_of_a_first_pass_that_fails_are_no_leak(tmp_path, torch):
    job = Job(tmp_path / "run.wsp", torch)
    for _ in range(24):
        job.tensor(3 * GB, forward(20))
        job.work()
    job.fail(forward(20))
    assert ids(job.memory()) == ["out-of-memory"]


@pytest.mark.parametrize(("free", "cause"), [(60 * GB, "limit"), (GB, "other processes")])
def test_a_limit_of_pytorchs_own_is_told_from_a_gpu_that_others_fill(tmp_path, free, cause):
    job = train(Job(tmp_path / "run.wsp", "levels"), 6)
    if cause != "limit":
        job.fail()
    job.refuse(4 * GB, free, forward(22))
    found = held_result("memory", job.trace.write())
    (failure,) = found["failures"]
    assert (failure["cause"], failure["line"], failure["allocated_bytes"]) == (cause, 22, 332 * MB)
    assert failure["elsewhere_bytes"] == CAPACITY - free - job.reserved
    assert ("set_per_process_memory_fraction" in found["findings"][0]["fix"]) == (cause == "limit")


@pytest.mark.parametrize("is_met", [True, False])
def test_pages_of_an_expandable_segment_meet_a_request_only_once_they_are_mapped(job, is_met):
    job.tensor(70 * GB, WEIGHTS)
    job.fail(name="cuMemCreate")
    job.call("cuMemCreate", job.now + US)
    if is_met:
        job.call("cuMemMap", job.now + US)
        job.work()
    else:
        job.fail(name="cuMemCreate")
        job.refuse(20 * GB, 7 * GB)
    found = job.memory()
    assert (found["retries"], [row["cause"] for row in found["failures"]]) == ((1, []) if is_met else (0, ["size"]))


def test_the_traces_other_processes_are_counted(plain):
    plain.segment(70 * GB)
    plain.host(10 * MS)
    plain.work()
    plain.next_process(pid=101)
    plain.segment(5 * GB)
    plain.fail()
    (failure,) = plain.memory()["failures"]
    assert (failure["pid"], failure["others_bytes"], failure["cause"]) == (101, 70 * GB, "other processes")


def test_a_process_that_fails_before_it_has_any_memory(plain):
    plain.fail(name="cuCtxCreate")
    found = held_result("memory", plain.trace.write())
    assert (ids(found), found["peak_bytes"]) == (["out-of-memory"], None)


def test_a_request_that_the_allocator_met_at_a_second_try_only_costs_time(job):
    address = job.segment(GB)
    job.fail()
    job.release(GB, address)
    train(job, 6).exit(0)
    found = job.memory()
    assert (found["findings"], found["failures"], found["retries"]) == ([], [], 1) and found["retry_ns"] > 300 * US
    assert not MEMORY_FINDINGS & set(ids(job.explain("--all")))


def test_a_failure_that_the_program_lived_through_is_listed_and_no_finding(job):
    job.fail()
    job.fail()
    job.work()
    found = train(job, 20).memory()
    assert (found["findings"], [row["fatal"] for row in found["failures"]]) == ([], [False])


def test_pinning_the_hosts_memory_is_not_the_gpus_failure(plain):
    plain.fail(name="cudaHostAlloc")
    assert plain.explain()["findings"] == []


@pytest.mark.parametrize(("segments", "used", "is_found"), [(18, 2, True), (18, 4, False), (3, 2, False)])
def test_fragmentation_matters_on_a_full_gpu(job, segments, used, is_found):
    for _ in range(segments):
        job.tensor(used * GB, WEIGHTS, at=job.segment(4 * GB))
    found = job.memory()
    assert (found["stranded_bytes"], ids(found)) == (segments * (4 - used) * GB, ["fragmentation"] * is_found)


@pytest.mark.parametrize(("gap", "cure"), [(2 * GB, "enough"), (16 * MB, "too little")])
def test_whether_expandable_segments_would_cure_a_failure(job, gap, cure):
    for _ in range(19):
        job.tensor(4 * GB - gap, WEIGHTS, at=job.segment(4 * GB))
    job.fail()
    job.refuse(3 * gap, 0)
    found = job.memory()["findings"]
    assert ids({"findings": found}) == ["out-of-memory", "fragmentation"]
    assert f"{cure} for the request" in found[1]["evidence"]


def test_what_is_free_in_a_graphs_pool_is_not_stranded(job):
    job.tensor(GB, WEIGHTS)
    job.call("cudaStreamBeginCapture", job.now + US)
    for _ in range(18):
        job.tensor(2 * GB, forward(20), at=job.segment(4 * GB))
    job.call("cudaStreamEndCapture", job.now + US)
    job.tensor(GB, forward(21), at=job.segment(2 * GB))
    found = held_result("memory", job.trace.write())
    assert (found["graph_pool_bytes"], found["stranded_bytes"], found["findings"]) == (72 * GB, GB, [])


def test_record_ends_with_the_failure(job):
    train(job, 6).fail(forward(22))
    said = warpsight("record", "--results-of", job.trace.write(), "-o", "run.wsp").stderr
    assert "1. out-of-memory" in said and "warpsight memory run.wsp" in said


def test_a_plain_recording_has_the_size_and_line_of_a_request_that_fails_after_its_detail(fake):
    done = fake.record(f"allocate launch:tick:20000 sync allocate:{1 << 50}", code=70)
    (failure,) = result("memory", fake.trace)["failures"]
    assert (failure["requested_bytes"], failure["file"].rpartition("/")[2]) == (1 << 50, "main.cpp")
    assert "out-of-memory" in done.stderr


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
