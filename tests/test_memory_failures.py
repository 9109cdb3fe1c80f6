"""Requests for memory that fail, their causes, and fragmentation."""

import pytest
from allocating import (
    CAPACITY,
    GB,
    MEMORY_FINDINGS,
    WEIGHTS,
    Job,
    convert,
    forward,
    train,
)
from schemas import held_result
from simulation import MB, MS, US, ids
from tracing import result, warpsight


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path / "run.wsp", torch=True)


@pytest.fixture
def plain(tmp_path):
    return Job(tmp_path / "run.wsp")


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
