"""The account of idle time and memory, the places in the code, and the command itself."""

import csv
import io
import random
import subprocess

import pytest
from simulation import MB, MS, US, Program, ids
from tracing import AWKWARD_NAMES, BUILD, FIXTURES, result, warpsight


@pytest.fixture
def program(tmp_path):
    return Program(tmp_path / "test.wsp", source="warpsight", command="python train.py")


def idle(explained):
    return {row["cause"]: row["idle_ns"] for row in explained["idle"]}


def overhead(program, name):
    program.trace.add("overheads", start_ns=program.now, end_ns=program.now + MS, name=name, thread=100)
    program.host(MS)


def loading_data(program):
    with program.range("enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"):
        program.host(MS)


def staging(program):
    start = program.now + MS
    correlation = program.call("cudaMemcpy", start + 10 * US)
    program.trace.memcpy(start, start + 5 * US, MB, source="pageable", correlation=correlation)


CAUSES = {
    "input": loading_data,
    "host-work": lambda program: program.host(MS),
    "allocation": lambda program: program.call("cudaMallocHost", program.now + MS),
    "pageable-copy": staging,
    "module-loading": lambda program: overhead(program, "function loading"),
    "profiler": lambda program: overhead(program, "profiler buffer request"),
}


@pytest.mark.parametrize("cause", CAUSES)
def test_an_idle_gap_gets_its_cause(program, cause):
    for _ in range(21):
        CAUSES[cause](program)
        program.launch("work", 3 * US)
    explained = program.explain()
    assert idle(explained)[cause] > 0.95 * explained["devices"][0]["idle_ns"] > 18 * MS


@pytest.mark.parametrize(("sync", "time", "cause"), [(1, 50, "host-sync"), (0, 1, "launches"), (0, 50, "queued")])
def test_short_gaps_are_told_apart(program, sync, time, cause):
    for _ in range(100):
        program.launch("work", time * US)
        if sync:
            program.sync()
    assert program.explain()["idle"][0]["cause"] == cause


@pytest.mark.parametrize("seed", range(6))
def test_any_program_is_accounted_for_and_replays_as_recorded(tmp_path, seed):
    program, choose = Program(tmp_path / "random.wsp", jitter=3000), random.Random(seed)
    program.launch("first", US)
    for _ in range(1500):
        stream, other = choose.sample([7, 8, 9], 2)
        program.thread = choose.choice([100] * 9 + [101])
        action = choose.randrange(12)
        if action < 7:
            name = choose.choice(["a", "b", "ncclKernel_x"])
            program.launch(name, choose.choice([1, 20, 300]) * US, stream, choose.choice([None, other]))
        elif action < 9:
            program.copy(choose.choice([4, MB]), choose.random() < 0.5, choose.choice(["pinned", "pageable"]), stream)
        elif action < 11:
            program.sync(choose.choice([None, stream]))
        else:
            program.host(choose.choice([50, 3000]) * US)
    explained = program.explain("--all")
    run = explained["devices"][0]
    assert sum(idle(explained).values()) == run["idle_ns"] > 0
    assert run["run_ns"] == run["to_ns"] - run["from_ns"] == explained["run_ns"]
    assert explained["tracing_ns"] == 0
    gains = [finding["recoverable_ns"] for finding in explained["findings"]]
    assert gains and gains == sorted(gains, reverse=True) and gains[0] < run["run_ns"]


def reads_each_step(program, steps=30, stack=None):
    for _ in range(steps):
        program.launch("void at::native::reduce_kernel<1>()", 100 * US)
        program.copy(4, up=False, stack=stack)
        program.sync(7, stack=stack)


def test_a_finding_names_its_line_and_speaks_pytorch(program):
    program.trace.add("source_lines", file="/src/train.py", line=41, text="    total += loss.item()")
    reads_each_step(program, stack=program.stack("/src/train.py", 41, "step"))
    first = program.explain()["findings"][0]
    assert first["where"] == "train.py:41 in step: total += loss.item()"
    assert (first["file"], first["line"], first["locate"]) == ("/src/train.py", 41, None)
    assert ".item()" in first["fix"]


def test_a_finding_without_a_line_prints_the_command_that_gets_it(program):
    reads_each_step(program)
    assert "warpsight record --stacks --torch -- python train.py" in warpsight("explain", program.trace.write()).stdout


def test_samples_name_what_the_host_did_in_a_gap(program):
    decode, launch = program.stack("/src/data.py", 9, "decode"), program.stack("/src/train.py", 20)
    for _ in range(10):
        for _ in range(5):
            program.host(MS)
            when = {"start_ns": program.now - 500 * US, "end_ns": program.now - 500 * US}
            program.trace.add("host_samples", **when, thread=100, stack=decode, period_ns=MS)
        program.copy(1024, stack=launch)
        program.launch("work", 100 * US)
    explained = program.explain()
    assert explained["findings"][0]["where"] == explained["host_activity"][0]["where"] == "data.py:9 in decode"


def test_memory_has_its_course_its_peak_and_who_held_it(program):
    weights, scratch = program.stack("/src/model.py", 3), program.stack("/src/model.py", 8)
    program.malloc(100 * MB, 1 << 30, weights)
    for size in (50, 300, 20):
        program.malloc(size * MB, 2 << 30, scratch)
        program.launch("work", 10 * MS)
        program.release(size * MB, 2 << 30)
    explained = program.explain()
    memory = explained["memory"][0]
    sizes = [point["bytes"] // MB for point in memory["series"]]
    assert (memory["peak_bytes"], max(sizes), sizes[-1]) == (400 * MB, 400, 100)
    assert 10 * MS < memory["peak_ns"] < 11 * MS
    holders = [(row["where"], row["bytes"] // MB) for row in explained["memory_holders"]]
    assert holders == [("model.py:8 in main", 300), ("model.py:3 in main", 100)]


def test_pytorchs_pool_is_shown_as_allocated_against_reserved(program):
    program.launch("work", MS)
    pool = {"device": 0, "bytes": 30 * MB, "address": 4096, "allocated_bytes": 30 * MB, "reserved_bytes": 90 * MB}
    program.trace.add("torch_memory", start_ns=MS, end_ns=MS, **pool)
    memory = program.explain()["memory"][0]
    assert (memory["allocator"], memory["peak_bytes"], memory["reserved_bytes"]) == ("PyTorch", 30 * MB, 90 * MB)


def test_a_healthy_program_is_told_so(program):
    for _ in range(30):
        program.launch("work", MS)
    shown = warpsight("explain", program.trace.write()).stdout
    assert "No findings in the timeline: the GPU is kept busy" in shown
    assert "warpsight record --source --kernel work -- python train.py" in shown


def test_a_trace_without_gpu_work_says_so(trace):
    assert "no timed GPU work" in warpsight("explain", trace.kernel("lost", None, None).write()).stdout


def test_lost_records_are_not_taken_for_idle_time(program):
    reads_each_step(program)
    program.trace.add("notes", kind="loss", text="CUPTI dropped 9 records", records=9)
    explained = program.explain()
    assert ids(explained) == []
    assert explained["devices"][0]["idle_ns"] is None
    assert explained["idle"][0]["cause"] == "unexplained"
    assert any("not judged" in remark for remark in explained["notes"])


@pytest.mark.parametrize(("held_steps", "is_judged"), [(5, True), (40, False)])
def test_another_process_hides_the_hosts_fault_only_where_it_costs_more(program, held_steps, is_judged):
    for step in range(40):
        if step >= 40 - held_steps:
            program.free[7] = program.now + 3 * MS
        for kernel in range(20):
            program.launch(f"work{kernel}", 5 * US)
            program.host(50 * US)
        program.sync()
    explained = program.explain()
    assert ("launch-bound" in ids(explained)) == is_judged
    assert any("not judged" in remark for remark in explained["notes"]) != is_judged


@pytest.mark.parametrize("stall", [0, 20 * MS])
def test_allocations_that_stall_in_a_few_steps_are_pointed_out(program, stall):
    for step in range(30):
        program.call("cudaMalloc", program.now + MS + stall * (step % 10 > 7))
        program.launch("work", 500 * US)
        program.release(1024, 1 << 40)
    first = program.explain()["findings"][0]
    assert first["id"] == "allocation-churn"
    assert ("other processes" in first["evidence"]) == (stall > 0)


def test_a_timeline_slowed_by_counters_is_not_judged(program):
    reads_each_step(program)
    program.trace.kernel("counted", program.now, program.now + MS, perturbed=1, correlation=9999)
    program.trace.add("metrics", correlation=9999, name="gpu__time_duration.sum", value=1e6)
    explained = program.explain()
    assert ids(explained) == [] and "--counters" in explained["notes"][0]


def test_a_window_narrows_the_run(program):
    for _ in range(100):
        program.launch("void at::native::reduce_kernel<1>()", 100 * US)
    program.sync()
    reads_each_step(program, 100)
    assert ids(program.explain("--to", "10ms")) == []
    assert ids(program.explain("--from", "11ms")) == ["host-sync"]


def test_a_run_longer_than_one_slice_gives_the_same_answer(tmp_path):
    def share(steps):
        program = Program(tmp_path / f"{steps}.wsp")
        reads_each_step(program, steps)
        explained = program.explain()
        assert sum(idle(explained).values()) == explained["devices"][0]["idle_ns"]
        assert explained["run_ns"] == explained["devices"][0]["to_ns"] - explained["devices"][0]["from_ns"]
        return explained["findings"][0]["share"]

    assert share(15_000) == pytest.approx(share(500), rel=0.01)


def test_quick_looks_at_a_sample_of_a_long_trace(tmp_path):
    path = tmp_path / "long.wsp"
    subprocess.run([BUILD / "bin" / "generate_trace", path, "1000000"], check=True, capture_output=True)
    assert 0 < result("explain", path, "--quick")["run_ns"] < 0.4 * result("summary", path)["devices"][0]["span_ns"]


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_names_stay_text_in_every_format(program, name):
    for _ in range(10):
        with program.range(name):
            program.launch(name, 100 * US)
            program.sync()
    path = program.trace.write()
    assert ids(result("explain", path)) == ["host-sync"]
    assert all("\x1b" not in warpsight("explain", path, "--format", format).stdout for format in ("text", "md"))
    rows = list(csv.DictReader(io.StringIO(warpsight("explain", path, "--format", "csv").stdout)))
    assert [row["id"] for row in rows] == ["host-sync"]


@pytest.mark.parametrize(
    ("files", "first", "steps"),
    [
        ("kineto/tracelens_h100_bert_small*", "launch-bound", 1),
        ("kineto/h100_encoder_2steps*", "launch-bound", 2),
        ("kineto/kineto_resnet50_2021*", "input-starved", 6),
        ("kineto/tracelens_h100_qwen05b*", "fusion-candidates", 1),
        ("kineto/hta_nccl_metadata*", "launch-bound", 3),
        ("nsys/nsightful_power_iteration*", "host-work", 43),
    ],
)
def test_other_profilers_traces(corpus, files, first, steps):
    explained = result("explain", *sorted(corpus.glob(files)))
    assert (ids(explained)[0], explained["steps"][0]["steps"]) == (first, steps)
    assert "pause" not in idle(explained)


def test_a_sampled_trace_is_judged_only_by_what_it_holds(corpus):
    """A script kept one in a hundred of its events."""
    explained = result("explain", *sorted(corpus.glob("kineto/hta_2rank_*")))
    assert "sampled or filtered" in explained["warnings"][0] and explained["steps"][0]["idle_ns"] is None
    assert explained["critical_path"][0]["name"] == "gaps in which records are missing"
    assert ids(explained) == ["misaligned-shapes"]
    assert "[8192, 512]" in explained["findings"][0]["evidence"] and "slice" in explained["findings"][0]["fix"]


def test_the_hosts_activity_leaves_out_the_profilers_own(corpus):
    explained = result("explain", corpus / "kineto/tracelens_b200_vllm.json.gz")
    waited_ns = sum(row["idle_ns"] for row in explained["idle"] if row["cause"] in ("input", "host-work"))
    assert sum(row["total_ns"] for row in explained["host_activity"]) == pytest.approx(waited_ns, rel=0.02)


def test_a_servers_scheduler_is_not_blamed_for_time_inside_an_operator(corpus):
    fixes = {it["id"]: it["fix"] for it in result("explain", corpus / "kineto/tracelens_b200_vllm.json.gz")["findings"]}
    assert "inside aten::linear" in fixes["host-work"] and "--async-scheduling" in fixes["input-starved"]


def test_a_counted_kernel_that_is_not_in_the_judged_part_is_mentioned(corpus):
    notes = result("explain", corpus / "recordings/tri2.wsp")["notes"]
    assert any("matmul has the finding shallow-pipeline" in note for note in notes)


@pytest.mark.parametrize("seed", range(8))
def test_times_that_make_no_sense_still_get_an_answer(trace, seed):
    choose = random.Random(seed)

    def span():
        start = choose.choice([None, 0, *[choose.randrange(10 ** (2 + seed)) for _ in range(20)]])
        return start, (start or 0) + choose.choice([0, -5, 1, 1000, 10**7])

    calls = ["cudaLaunchKernel", "cudaGraphLaunch", "cudaMemcpy", "cudaDeviceSynchronize", "cudaFree", "cuModuleLoad"]
    for _ in range(300):
        trace.call(choose.choice(calls), *span(), thread=choose.choice([1, 2, None]))
        where = {"correlation": choose.randrange(300), "device": choose.choice([0, 1, None])}
        trace.kernel(choose.choice(["a", "b", None, "ncclKernel_x"]), *span(), stream=choose.randrange(3), **where)
        trace.memcpy(*span(), choose.choice([None, -1, 4, 1 << 40]), source="pageable", **where)
        if seed % 2:
            trace.range(choose.choice(["step", "DataLoader"]), *span())
    explained = result("explain", trace.write(), "--all")
    assert all(0 <= finding["share"] <= 1 for finding in explained["findings"])
    assert all(row["idle_ns"] > 0 for row in explained["idle"])


@pytest.mark.parametrize(
    ("name", "first", "measured_us"),
    [
        ("torch-item", "host-sync", 34.8),
        ("torch-loader", "input-starved", 6301.2),
        ("sgemm-pageable", "pageable-copy", 1224.2),
        ("sgemm-pinned", "no-copy-overlap", 510.0),
        ("recompilation", "recompilation", 9636.1),
    ],
)
def test_h100_recordings_predict_the_gain_a_step_that_was_measured_untraced(name, first, measured_us):
    explained = result("explain", FIXTURES / "explain" / f"{name}.wsp")
    step_ns = explained["steps"][0]["mean_ns"]
    # torch-item multiplies in FP32, which costs more than its sync.
    finding = next(finding for finding in explained["findings"] if finding["id"] != "fp32-math")
    assert finding["id"] == first
    assert finding["recoverable_ns"] / explained["run_ns"] * step_ns == pytest.approx(measured_us * US, rel=0.25)


def test_the_fixed_recording_has_only_its_number_type_left():
    assert ids(result("explain", FIXTURES / "explain" / "torch-item-fixed.wsp")) == ["fp32-math"]


def test_the_top_findings_close_a_recording(machine):
    steps = ["init", *["launch:slow:1:300", "sync", "sleep:3"] * 20]
    closing = machine.record(steps).stderr
    assert "1. host-work: The GPU waits for work on the host" in closing
    assert closing.splitlines()[1].startswith("A step takes ") and "For all findings" in closing
    assert len(closing.splitlines()) <= 30


def test_a_real_pipeline_that_overlaps_is_not_told_to():
    assert ids(result("explain", FIXTURES / "explain/sgemm-overlapped.wsp")) == []
