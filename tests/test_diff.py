"""`diff`: verdicts on traces whose true change is known."""

import csv
import io
import random

import pytest
from tracing import AWKWARD_NAMES, TraceFile, by_name, result, warpsight

US = 1000
MODEL = {"gemm": 600 * US, "softmax": 300 * US, "add": 100 * US}


@pytest.fixture
def run(tmp_path):
    """Writes a loop of `kernels` (name to duration). `speed` scales the run, and each launch has 1% of jitter."""

    def write(name, kernels=MODEL, steps=40, idle=10 * US, speed=1.0, named=False, gpu="H100", also=None, **properties):
        path = tmp_path / f"{name}.wsp"
        path.parent.mkdir(parents=True, exist_ok=True)
        trace, jitter, now = TraceFile(path, **properties), random.Random(name), 1000
        trace.add("devices", device=0, name=gpu)
        for step in range(steps):
            now += idle(step) if callable(idle) else idle
            began = now
            for kernel, duration in kernels.items():
                end = now + round(duration * speed * jitter.gauss(1, 0.01))
                trace.launch(kernel, now, now + 2, end)
                now = end
            if named:
                trace.range(f"iteration {step}", began, now)
        if also:
            also(trace, now)
        return trace.write()

    return write


def diff(*arguments, **options):
    return result("diff", *arguments, **options)


def verdicts(found):
    return {row["name"]: row["verdict"] for row in found["kernels"]}


def test_identical_runs_are_no_change(run):
    runs = [run(f"run{index}", speed=random.Random(index).gauss(1, 0.004)) for index in range(21)]
    assert [diff(*runs[index : index + 2])["verdict"] for index in range(20)] == ["no change"] * 20


def test_a_change_that_rounds_to_nothing_has_no_sign(run):
    shown = warpsight("diff", run("before"), run("after", speed=0.9999)).stdout
    assert " 0.0%" in shown and "-0.0%" not in shown and "+0.0%" not in shown


def test_slowdown_is_found_and_laid_on_its_kernel(run):
    before, after = run("before"), run("after", {**MODEL, "softmax": 350 * US})
    found = diff(before, after)
    assert (found["verdict"], found["measure"]) == ("slower", "step")
    assert 0 < found["change_low"] < 50 / 1010 < found["change_high"] < 0.1
    assert list(verdicts(found).items()) == [("softmax", "slower"), ("gemm", "no change"), ("add", "no change")]
    assert found["kernels"][0]["impact_ns"] == pytest.approx(40 * 50 * US, rel=0.1)
    (step,) = found["steps"]
    assert step["after_split"]["compute_ns"] - step["before_split"]["compute_ns"] == pytest.approx(50 * US, rel=0.1)
    assert diff(after, before)["verdict"] == "faster"


def test_two_uneven_steps_show_a_large_change(run):
    before = run("before", steps=2, named=True, idle=lambda step: 100 * US * step)
    found = diff(before, run("after", steps=2, named=True, speed=0.5), "--step", "iteration")
    assert (found["verdict"], found["measure"]) == ("faster", "step")


def test_removed_wait_is_faster_though_no_kernel_changed(run):
    found = diff(run("before", idle=900 * US), run("after"))
    assert found["verdict"] == "faster" and set(verdicts(found).values()) == {"no change"}


def test_slower_kernels_show_through_a_noisy_host(run):
    before, after = run("before", idle=4000 * US), run("after", idle=3900 * US, speed=1.05)
    found = diff(before, after)
    assert (found["verdict"], found["measure"]) == ("slower", "call") and "too noisy" in found["notes"][0]
    assert diff(before, after, "--by", "step")["verdict"] == "no change"


@pytest.mark.parametrize(("memory", "verdict"), [("pageable", "no change"), ("pinned", "slower")])
def test_pageable_copies_may_vary_as_the_host_does(run, memory, verdict):
    def upload(duration):
        return lambda trace, now: trace.memcpy(now, now + duration, 1 << 30, source=memory)

    assert (
        diff(run("a", steps=0, also=upload(100_000 * US)), run("b", steps=0, also=upload(108_000 * US)))["verdict"]
        == verdict
    )


def test_stall_in_every_fourth_step_counts(run):
    stalling = run("after", steps=200, idle=lambda step: 4000 * US if step % 4 == 0 else 10 * US)
    found = diff(run("before", steps=200), stalling)
    assert found["verdict"] == "slower" and found["change"] == pytest.approx(1, abs=0.1)


def test_longer_run_of_the_same_steps_is_no_change(run):
    found = diff(run("before"), run("after", steps=120))
    assert found["verdict"] == "no change" and "different numbers of steps" in found["notes"][0]
    assert abs(found["kernels"][0]["impact_ns"]) < 0.02 * found["kernels"][0]["before_total_ns"]


def test_batching_is_not_mistaken_for_a_longer_step(run):
    before = run("before", {"small": 10 * US, "tiny": 5 * US}, steps=400)
    found = diff(before, run("after", {"batched": 50 * US, "tiny": 5 * US}, steps=40))
    assert found["verdict"] == "not comparable" and "--by span" in found["why"]
    assert diff(before, found["after"]["path"], "--by", "span")["verdict"] == "faster"


def test_named_steps_compare_whatever_their_kernels_and_number(run):
    found = diff(
        run("before", named=True), run("after", {"fused": 500 * US}, steps=90, named=True), "--step", "iteration"
    )
    assert (found["measure"], found["change"]) == ("step", pytest.approx(-0.495, abs=0.01))


def test_new_work_between_steps_is_not_missed(run):
    def evaluate(trace, now):
        trace.range("iteration 40", now + 10, now + 20).launch("evaluate", now + 11, now + 100, now + 15_000 * US)

    assert (
        diff(run("before", named=True), run("after", named=True, also=evaluate), "--step", "iteration")["verdict"]
        == "slower"
    )


def test_kernels_that_came_and_went_and_match(run):
    before = run("before", {"sgemm(float*)": 600 * US, "sgemm_tail(float*)": 9 * US, "void scale<8>(float*)": 90 * US})
    after = run("after", {"tiled(float*)": 200 * US, "sgemm_tail(float*)": 9 * US, "void scale<4>(float*)": 90 * US})
    unchanged = {"sgemm_tail(float*)": "no change", "void scale<4>(float*)": "no change"}
    assert verdicts(diff(before, after)) == {"sgemm(float*)": "gone", "tiled(float*)": "new", **unchanged}
    assert "--match OLD=NEW" in warpsight("diff", before, after).stdout
    matched = diff(before, after, "--match", "sgemm=tiled")
    assert verdicts(matched) == {"tiled(float*)": "faster", **unchanged}
    assert matched["kernels"][0]["before_name"] == "sgemm(float*)"
    assert "Did you mean tiled" in warpsight("diff", before, after, "--match", "sgemm=tield", code=2).stderr


def test_two_kernels_of_one_trace(run):
    both = run("both", {"naive": 600 * US, "tiled": 200 * US})
    found = diff(both, both, "--match", "naive=tiled", "--kernel", "naive")
    assert (found["verdict"], found["measure"], found["change"]) == ("faster", "call", pytest.approx(-2 / 3, abs=0.01))


def test_fused_kernels_are_matched_together(run):
    after = run("after", {"gemm": 600 * US, "fused": 200 * US})
    fused = by_name(diff(run("before"), after, "--match", "regex:^(softmax|add)$=fused")["kernels"])["fused"]
    assert fused["change"] == pytest.approx(-0.5, abs=0.01)


def test_folders_measure_the_noise_between_runs(run, tmp_path):
    def folder(name, speeds):
        for index, speed in enumerate(speeds):
            run(f"{name}/{index}", speed=speed)
        return tmp_path / name

    noisy = diff(folder("a", [0.9, 1.1, 1, 0.95, 1.05]), folder("b", [0.95, 1.15, 1.05, 1, 1.1]))
    assert (noisy["verdict"], noisy["before"]["runs"]) == ("no change", 5) and noisy["change_high"] > 0.15
    steady = folder("c", [1, 1.001, 0.999, 1, 1])
    (steady / "notes.txt").write_text("not a trace")
    quiet = diff(steady, folder("d", [1.02] * 5))
    assert quiet["verdict"] == "slower" and quiet["change_high"] < 0.03 and "notes.txt" in quiet["warnings"][0]
    single = run("single", speed=1.1)
    assert [diff(side, single)["verdict"] for side in (tmp_path / "a", steady)] == ["no change", "slower"]


def test_folder_of_ranks_is_one_run(run, tmp_path):
    for job in ("x", "y"):
        for rank in (0, 1):
            run(f"runs/{job}/{rank}", rank=rank)
            run(f"mixed/{job}{rank}", rank=rank)
    found = diff(tmp_path / "runs" / "x", tmp_path / "runs", "--rank", 1)
    assert (found["before"]["runs"], found["after"]["runs"], found["kernels"][0]["before_calls"]) == (1, 2, 40)
    assert "folder of their own" in warpsight("diff", tmp_path / "mixed", tmp_path / "runs", code=2).stderr


def test_gate(run):
    before, after = run("before"), run("after", speed=1.08)
    assert diff(before, after, "--fail-above", "5%", code=1)["gate"] == {
        "limit": 0.05,
        "failed": True,
        "in_doubt": False,
    }
    assert diff(before, after, "--fail-above", "20%")["gate"] == {"limit": 0.2, "failed": False, "in_doubt": False}
    assert "past the limit" in warpsight("diff", before, after, "--fail-above", "9%", code=2).stderr
    warpsight("diff", after, before, "--fail-above", "0%")
    assert "percent sign" in warpsight("diff", before, after, "--fail-above", "0.05", code=2).stderr


def test_run_that_crashed_early_does_not_pass_the_gate(run):
    crashed = run("after", steps=1, exit_code=139)
    assert "exit code 139" in warpsight("diff", run("before"), crashed, "--fail-above", "5%", code=2).stderr


def test_other_machine_is_warned_of(run):
    (warning,) = diff(run("before", host="a"), run("after", gpu="A100", host="b"))["warnings"]
    assert "GPU H100 against A100; host a against b" in warning


def test_cache_flushes_stay_out_of_a_small_kernels_time(run):
    before, after = (run(name, {"flush": 80 * US, "gemm": gemm}) for name, gemm in (("before", 9000), ("after", 9600)))
    assert diff(before, after)["verdict"] == "no change"
    found = diff(before, after, "--kernel", "gemm")
    assert (found["verdict"], found["before_ns"]) == ("slower", pytest.approx(9000, rel=0.01))
    assert found["before"]["timing"] == "GPU timestamps in the running program"


def test_counters_change_and_counted_launches_stay_out_of_the_times(run):
    def count(read_bytes):
        def add(trace, now):
            trace.kernel("gemm", now, now + 90_000 * US, correlation=9000, perturbed=1)
            for name, value in (("dram__bytes_read.sum", read_bytes), ("smsp__inst_executed.sum", 5)):
                trace.add("metrics", correlation=9000, name=name, value=value)

        return add

    before, after = run("before", also=count(8e6)), run("after", {**MODEL, "gemm": 300 * US}, also=count(2e6))
    found = diff(before, after)
    assert (found["measure"], found["kernels"][0]["before_ns"]) == ("call", pytest.approx(600 * US, rel=0.01))
    assert {row["name"]: row["change"] for row in found["counters"]} == {
        "dram__bytes_read.sum": -0.75,
        "smsp__inst_executed.sum": 0,
    }
    shown = warpsight("diff", before, after).stdout
    assert "-75.0%  dram__bytes_read.sum" in shown and "smsp__inst_executed" not in shown


def test_times_taken_in_different_ways_are_warned_of(run, trace):
    alone = trace.add("devices", device=0, name="H100").kernel("gemm", None, None, untimed_ns=200 * US).write()
    found = diff(run("program", {"gemm": 600 * US}), alone)
    assert found["verdict"] == "not comparable" and "timed in different ways" in found["why"]
    found = diff(found["before"]["path"], alone, "--by", "call")
    assert found["verdict"] == "faster" and "timed in different ways" in found["warnings"][0]
    assert "Leave out --by" in warpsight("diff", alone, alone, "--by", "step", code=2).stderr


def test_every_format_shows_names_as_text(run):
    sides = run("before", command="./app"), run("after", dict.fromkeys(AWKWARD_NAMES, 10 * US), command="./app")
    assert len(diff(*sides)["kernels"]) == len(MODEL) + len(AWKWARD_NAMES)
    shown = {form: warpsight("diff", *sides, "--format", form).stdout for form in ("text", "md", "csv")}
    assert not any("\x1b" in output for output in shown.values())
    assert shown["md"].startswith("## Faster: ") and "| gone |" in shown["md"] and "</script>" not in shown["md"]
    assert "'=1+1" in [row["name"] for row in csv.DictReader(io.StringIO(shown["csv"]))]


def test_side_without_gpu_work_is_an_error(run, trace, tmp_path):
    assert "no GPU work" in warpsight("diff", run("before"), trace.write(), "--fail-above", "5%", code=2).stderr
    (tmp_path / "empty").mkdir()
    assert "holds no trace" in warpsight("diff", tmp_path / "empty", run("before"), code=2).stderr


def test_real_traces_equal_themselves(corpus):
    with (corpus / "truth.tsv").open() as truth:
        for name in [line.split("\t")[0] for line in truth][1::2]:
            found = diff(corpus / name, corpus / name)
            if "hta_2rank" in name:  # its makers sampled it
                assert found["verdict"] == "not comparable"
                continue
            assert (found["verdict"], found["change"]) == ("no change", 0), name
            assert set(verdicts(found).values()) == {"no change"}, name


def test_two_ncu_runs_of_one_program(corpus):
    found = diff(corpus / "ncu" / "h100_rows_cols.details.csv", corpus / "ncu" / "h100_rows_cols.stdout.csv")
    assert found["verdict"] == "no change" and "under counters" in found["before"]["timing"] and found["counters"]


def test_steps_of_other_kernels_and_number_are_compared_when_the_user_vouches_for_them(run):
    sides = run("before"), run("after", {"fused": 500 * US, "add": 100 * US}, steps=100)
    assert diff(*sides)["verdict"] == "not comparable"
    assert "add --by step" in " ".join(warpsight("diff", *sides).stdout.split())
    assert diff(*sides, "--by", "step")["change"] == pytest.approx(-0.4, abs=0.02)


@pytest.mark.parametrize(("load", "verdict"), [(50 * US, "slower"), (900_000 * US, "no change")])
def test_a_first_launch_does_not_pass_off_the_host_work_before_it_as_loading(run, load, verdict):
    def second_kernel(wait, load):
        def add(trace, now):
            trace.add("overheads", start_ns=now + wait - load, end_ns=now + wait, name="function loading", thread=1)
            trace.launch("solve", now + wait, now + wait + 2, now + wait + 5000 * US)

        return add

    before = run("before", steps=1, also=second_kernel(100 * US, 50 * US))
    assert diff(before, run("after", steps=1, also=second_kernel(1000_000 * US, load)))["verdict"] == verdict
