"""Passes that were counted while CUPTI's own work still showed in the caches are taken again."""

import shutil

import pytest
from counting import INSTRUCTIONS, is_whole, kernels
from recording import FAKE
from tracing import result

ONE_ROTATION = 14  # on the stand-in: a replay, a warm-up and the passes


def launches_that_gave_values(trace):
    """Counted from 1, in a trace of one kernel."""
    numbered = "select correlation, row_number() over (order by correlation) as number from kernels"
    query = f"select distinct number from ({numbered}) join metrics using (correlation) order by number"
    return [row["number"] for row in result("sql", trace, query)["rows"]]


@pytest.mark.parametrize(
    ("launches", "flags", "first"),
    [
        (40, "--counters", 10),
        (ONE_ROTATION, "--counters", 3),
        (40, "--cache cold", 3),
        (ONE_ROTATION - 1, "--cache cold", 2),
        (40, "--replay never", 3),
    ],
)
def test_early_passes_are_replaced_if_the_kernel_goes_on(fake, launches, flags, first):
    fake.record(f"launch:tick:{launches}:200 sync", *flags.split())
    assert is_whole(kernels(fake.trace)["tick"], "rotation")
    numbers = launches_that_gave_values(fake.trace)
    assert (numbers[0], len(numbers)) == (first, ONE_ROTATION - 2)


@pytest.mark.parametrize("steps", ["launch:tick:{}:199", "stream capture launch:tick:1:199 end-capture replay:{}"])
def test_a_short_loop_leaves_launches_for_the_timeline(fake, steps):
    found = fake.summary(steps.format(ONE_ROTATION + 6) + " sync", "--counters")
    assert found["kernels"][0]["total_ns"] == 4 * 200_000


def test_a_whole_rotation_is_kept_if_the_kernel_then_changes(fake):
    fake.record(f"launch:tick:{ONE_ROTATION + 1}:199 launch:tick:30:999 sync", "--counters")
    row = kernels(fake.trace)["tick"]
    assert is_whole(row, "rotation")
    assert row["metrics"][INSTRUCTIONS] == 200_000


def test_a_whole_rotation_is_saved_when_the_hardware_is_let_go(fake):
    # Its four launches at rest come too often for it to count as idle.
    steps = [f"launch:tick:{ONE_ROTATION}", *["sync", "sleep:900", "launch:tick"] * 4, "signal:9"]
    fake.record(steps, "--counters", code=137)
    assert is_whole(kernels(fake.trace)["tick"], "rotation")


def test_a_pass_is_taken_again_only_once_though_replays_go_on(fake):
    fake.record(
        [*(step for index in range(40) for step in ("launch:tick:6", f"launch:k{index}")), "sync"], "--counters"
    )
    query = "select count(*) as slowed from kernels where name = 'tick' and perturbed"
    assert ONE_ROTATION < result("sql", fake.trace, query)["rows"][0]["slowed"] < 40


@pytest.mark.unsanitized
def test_no_kernel_waits_for_one_that_has_had_every_pass(fake, tmp_path):
    shutil.copy(FAKE / "libnvidia-ml.so.1", tmp_path / "libtorch_cuda.so")
    steps = ["launch:cublas_1", "launch:cublas_2", "launch:mine:12", *["launch:mine", "launch:cudnn_b"] * 13, "sync"]
    found = fake.summary(steps, "--counters", env={"LD_PRELOAD": str(tmp_path / "libtorch_cuda.so")})
    assert is_whole(kernels(fake.trace)["cudnn_b"], "rotation")
    assert "too few times" not in " ".join(found["notes"])
