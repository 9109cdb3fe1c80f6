"""Steps are found with and without annotations, and their time adds up."""

import pytest
from allocating import ATEN_KERNEL
from simulation import MB, MS, US, Program
from tracing import warpsight

PARTS = ["compute_ns", "communication_ns", "copy_ns", "idle_ns"]


@pytest.fixture
def program(tmp_path):
    return Program(tmp_path / "test.wsp")


def forward(program, blocks=4096, time=100 * US):
    program.launch("embed", 20 * US, blocks=blocks)
    for _ in range(6):
        for name in ("norm", "attention", "mlp"):
            program.launch(name, time, blocks=blocks)
    program.launch("head", 20 * US, blocks=blocks)


def train(program):
    program.copy(1024)
    forward(program)
    for _ in range(6):
        for name in ("mlp_backward", "attention_backward", "norm_backward"):
            program.launch(name, 200 * US)
    program.launch("adam", 50 * US)


def kinds(explained):
    return [(row["kind"], row["steps"], row["events"]) for row in explained["steps"]]


def test_the_step_is_found_between_set_up_and_teardown_and_not_its_layers(program):
    for _ in range(30):
        program.launch("fill", 5 * US)
    for _ in range(20):
        train(program)
    program.sync()
    program.host(300 * MS)
    program.copy(MB, up=False)
    explained = program.explain()
    assert kinds(explained) == [("step", 19, 40)]
    step = explained["steps"][0]
    assert step["source"] == "pattern"
    assert step["median_ns"] == step["max_ns"] == 5490 * US + 2019 + 40 * US
    assert explained["devices"][0]["warm_up_steps"] == 1


@pytest.mark.parametrize(
    ("first", "up", "is_model"), [(ATEN_KERNEL, True, True), (ATEN_KERNEL, False, False), ("fill", True, False)]
)
def test_a_model_is_judged_by_its_steps_however_long_its_upload_took(program, first, up, is_model):
    program.launch(first, 5 * US)
    program.copy(8000 * MB, up, memory="pageable")
    for _ in range(10):
        train(program)
    assert (program.explain()["devices"][0]["copy_ns"] < MS) == is_model


def test_two_steps_are_enough_even_where_only_their_middle_is_unique(program):
    for _ in range(2):
        for name in ["gemm", "norm"] * 6 + ["loss"] + ["gemm_backward", "norm_backward"] * 6:
            program.launch(name, 50 * US)
    assert kinds(program.explain()) == [("step", 2, 25)]


def test_steps_that_overlap_by_a_rounding_error_all_count(program):
    for step in range(10):
        start = program.now
        train(program)
        program.trace.range(f"ProfilerStep#{step}", start, program.now + 1)
    assert kinds(program.explain()) == [("ProfilerStep", 10, 40)]


def test_a_prefetch_that_runs_ahead_does_not_end_the_step(program):
    for step in range(12):
        with program.range(f"ProfilerStep#{step}"):
            program.copy(MB, stream=13)
            forward(program)
    steps = program.explain()["steps"]
    assert sum(kind["steps"] for kind in steps) == 12
    assert all(kind["max_ns"] == pytest.approx(1860 * US, rel=0.02) for kind in steps)


def test_training_and_evaluation_are_kept_apart(program):
    for _ in range(3):
        for _ in range(20):
            train(program)
        for _ in range(5):
            program.copy(1024)
            forward(program)
    assert kinds(program.explain()) == [("step", 59, 40), ("step without mlp_backward", 15, 21)]


def test_prefill_and_decode_are_kept_apart_though_their_kernels_are_the_same(program):
    for _ in range(4):
        for token in range(30):
            forward(program, *((8192, MS) if token == 0 else (16, 50 * US)))
            program.copy(8, up=False, wait=True)
    assert kinds(program.explain()) == [("step", 116, 21), ("step, larger", 3, 21)]


def test_warm_up_and_compilation_are_set_apart_but_a_slow_step_stays_in_the_tail(program):
    for step in range(60):
        program.host({1: 900 * MS, 30: 400 * MS, 45: 50 * MS}.get(step, 0))
        if step == 30:
            program.call("cuModuleLoadData", program.now + MS)
        train(program)
        program.sync()
    explained = program.explain()
    run, step = explained["devices"][0], explained["steps"][0]
    assert (run["warm_up_steps"], run["compiling_steps"], step["steps"]) == (2, 1, 57)
    assert run["warm_up_ns"] > 900 * MS > run["compiling_ns"] > 400 * MS
    assert step["p95_ns"] < 6 * MS < 50 * MS < step["max_ns"] < 60 * MS


def test_work_that_does_not_repeat_has_no_steps(program):
    for name in "abcdefgh":
        program.launch(name, MS)
    explained = program.explain()
    assert explained["steps"] == []
    assert explained["devices"][0]["compute_ns"] == 8 * MS


@pytest.mark.parametrize(
    ("name", "kind", "flags", "shown"),
    [
        ("ProfilerStep#{}", "step", [], "ProfilerStep"),
        ("train_step {}", "push/pop", [], "train_step"),
        ("solve {}", "push/pop", ["--step", "solve"], "solve"),
    ],
)
def test_steps_come_from_ranges_through_the_work_that_they_launch(program, name, kind, flags, shown):
    for step in range(8):
        with program.range(name.format(step), kind=kind):
            for _ in range(3):
                with program.range("Optimizer.step"):
                    program.launch("same", MS)
    explained = program.explain(*flags)
    assert kinds(explained) == [(shown, 8, 3)]
    assert explained["steps"][0]["median_ns"] == 3 * MS + 3 * US


def test_a_range_that_only_sounds_like_a_step_is_passed_over(program):
    for _ in range(10):
        with program.range("batch"):
            program.copy(1024)
        forward(program)
    assert kinds(program.explain()) == [("step", 9, 21)]


def test_a_step_name_that_never_occurs_lists_those_that_do(program):
    with program.range("solve 1"):
        program.launch("work", MS)
    assert "solve" in warpsight("explain", program.trace.write(), "--step", "slove", code=2).stderr


def test_overlapped_time_counts_once_and_the_parts_add_up(program):
    for step in range(5):
        with program.range(f"step {step}"):
            program.launch("gemm", 2 * MS)
            program.launch("ncclDevKernel_AllReduce", 3 * MS, stream=9)
            program.copy(53 * 4 * MS, stream=11)
            program.sync()
            program.host(MS)
    step = program.explain()["steps"][0]
    assert [round(step[part] / MS) for part in PARTS] == [2, 1, 1, 1]
    assert sum(step[part] for part in PARTS) == step["mean_ns"]


def test_a_step_that_spans_untraced_time_is_left_out(program):
    for step in range(20):
        train(program)
        program.sync()
        if step == 12:
            program.trace.add("gaps", start_ns=program.now, end_ns=program.now + 800 * MS, planned=1)
            program.host(800 * MS)
    explained = program.explain()
    assert explained["steps"][0]["max_ns"] < 6 * MS
    assert explained["devices"][0]["idle_ns"] < MS


def test_steps_that_a_window_cuts_are_left_out(program):
    for step in range(10):
        with program.range(f"step {step}"):
            train(program)
            program.sync()
    explained = program.explain("--from", "8ms", "--to", "40ms")
    assert kinds(explained) == [("step", 5, 40)]
    assert explained["devices"][0]["idle_ns"] < MS
