"""Memory that grows from step to step: its rate, its line and its keeper, and what is no leak."""

import pytest
from allocating import (
    BATCH,
    CAPACITY,
    GB,
    MEMORY_FINDINGS,
    STATE,
    Job,
    forward,
    train,
)
from schemas import held_result
from simulation import MB, MS, ids


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path / "run.wsp", torch=True)


@pytest.fixture
def plain(tmp_path):
    return Job(tmp_path / "run.wsp")


@pytest.mark.parametrize("torch", [True, "levels", False])
def test_a_leak_comes_first_with_its_rate_line_and_last_step(tmp_path, torch):
    job = train(Job(tmp_path / "run.wsp", torch), 30, kept=lambda step: 500 * MB)
    for found in (job.explain(), job.explain("--quick"), job.memory()):
        leak = found["findings"][0]
        assert (leak["id"], leak["impact"], leak["bytes"]) == ("memory-leak", "bytes", 500 * MB)
        assert (leak["file"], leak["line"]) == ("model.py", 22)
        assert leak["figures"]["full_step"] == pytest.approx((CAPACITY - 2 * GB) / (500 * MB), abs=3)


@pytest.mark.parametrize("up", [True, False])
def test_a_leak_is_found_in_a_loop_that_is_shorter_than_the_copies_around_it(job, up):
    if up:
        job.copy(4 * GB, memory="pageable")
    train(job, 30, kept=lambda step: 500 * MB)
    if not up:
        job.copy(4 * GB, up=False, memory="pageable")
    leak = job.memory()["findings"][0]
    assert (leak["id"], leak["bytes"]) == ("memory-leak", 500 * MB)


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


@pytest.mark.parametrize("steady", [0, 10 * MB])
@pytest.mark.parametrize(("period", "steps"), [(2, 23), (3, 41), (7, 45), (10, 57), (10, 65), (10, 83), (25, 160)])
def test_a_leak_that_comes_every_few_steps_has_its_mean_rate(job, period, steps, steady):
    found = train(job, steps, kept=lambda step: steady + period * 100 * MB * (step % period == 0)).memory()
    assert found["growth_step_bytes"] == found["growth"][0]["step_bytes"] == steady + 100 * MB


def test_one_odd_step_does_not_hide_a_leaks_period(job):
    found = train(job, 83, kept=lambda step: GB * (step % 10 == 0) + 333 * MB * (step == 23)).memory()
    assert found["growth_step_bytes"] == round(GB / 10)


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
