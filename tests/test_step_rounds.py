"""A step in which every kernel runs several times is found by the order of its events."""

import random

import pytest
from simulation import MB, MS, US, Program, ids
from tracing import result

ROUNDS = 20
NETWORK = ["gemm", "relu"] * 2 + ["gemm"]
DEEP_NETWORK = ["gemm", "relu"] * 100 + ["gemm"]
SMOOTH = ["smooth"] * 4
V_CYCLE = [*SMOOTH, "restrict"] * 4 + SMOOTH + ["prolong", *SMOOTH] * 4
LARGE_LAYER = [f"part_{letter}" for letter in "abcdefghijkl"]


@pytest.fixture
def program(tmp_path):
    return Program(tmp_path / "test.wsp")


def run(program, events, blocks=4096):
    for name in events:
        if name in ("up", "down"):
            program.copy(MB, up=name == "up", wait=True)
        else:
            program.launch(name, 50 * US, blocks=blocks)


def events_by_kind(program):
    return [kind["events"] for kind in program.explain()["steps"]]


@pytest.mark.parametrize("set_up", [[], ["up"] * 3, ["up"] * 60 + ["fill"] * 5], ids=["bare", "small", "large"])
@pytest.mark.parametrize(
    "step",
    [
        NETWORK,
        DEEP_NETWORK,
        V_CYCLE,
        ["up", *NETWORK, "down"],
        [*NETWORK, "down"],
        ["down", "up"] + ["relax"] * 12,
        ["fill", "fill"] + ["relax"] * 12,
        ["up", *LARGE_LAYER * 6, "down"],
        NETWORK + ["gemm", "gemm", "relu_backward"] * 2 + ["gemm"] + ["sgd_update"] * 6,
    ],
    ids=["network", "deep", "v-cycle", "served", "read", "round-trip", "borders", "encoder", "training"],
)
def test_a_step_with_no_kernel_of_its_own_is_whole(program, set_up, step):
    run(program, set_up)
    for _ in range(ROUNDS):
        program.host(20 * MS)
        run(program, step)
        program.sync()
    (kind,) = program.explain()["steps"]
    assert kind["events"] == len(step) and kind["steps"] >= ROUNDS - 2
    assert kind["median_ns"] > 20 * MS and kind["max_ns"] < 1.01 * kind["median_ns"]


def test_rounds_go_on_past_the_events_that_are_searched(program):
    run(program, DEEP_NETWORK * 400)
    (kind,) = program.explain()["steps"]
    assert (kind["events"], kind["steps"]) == (len(DEEP_NETWORK), 398)


@pytest.mark.parametrize(
    ("events", "rounds"),
    [
        ((NETWORK * 20 + NETWORK[:-1] * 3) * 12, 19 * 12),
        ([*NETWORK * 10, "up", *NETWORK * 3, "down"] * 12, 13 * 12),
        ([*NETWORK * 6, *NETWORK[1:]] * 2 + NETWORK * 6, 18),
        (["gemm", "relu"] * 20 + NETWORK * ROUNDS, ROUNDS),
    ],
    ids=["evaluation", "copies", "lost-events", "warm-up"],
)
def test_other_work_leaves_the_rounds_as_they_are(program, events, rounds):
    run(program, events)
    usual = program.explain()["steps"][0]
    assert (usual["events"], usual["steps"]) == (len(NETWORK), pytest.approx(rounds, abs=2))


def test_batches_of_two_sizes_are_two_kinds_of_round(program):
    for step in range(2 * ROUNDS):
        run(program, NETWORK, blocks=16 if step % 3 else 4096)
    assert events_by_kind(program) == [len(NETWORK)] * 2


def test_a_few_rounds_leave_the_pieces_which_are_enough_to_show_a_leak(program):
    for step in range(500):
        run(program, ["advect", "diffuse"] + ([] if step % 100 else ["down", "up"]))
        program.malloc(20 * MB, (1 << 40) + step * 32 * MB)
    assert "memory-leak" in ids(program.explain())


@pytest.mark.parametrize(
    ("step", "now_and_then"),
    [
        (["advect", "diffuse"], ["down"]),
        (["advect", "diffuse"], ["up"]),
        (["advect", "diffuse", "down"], ["up"]),
        (["forward", "backward", "sgd_update"], ["down", "up"]),
        (LARGE_LAYER, ["part_a"]),
        (LARGE_LAYER, ["up"]),
    ],
    ids=["snapshot", "fed", "meets-host", "updates", "large-logs", "large-uploads"],
)
def test_what_a_step_does_now_and_then_makes_no_longer_step(program, step, now_and_then):
    run(program, (step * 10 + now_and_then) * ROUNDS + ["down"])
    assert events_by_kind(program)[0] == len(step)


def test_transfers_at_odd_times_make_no_rounds(program):
    chance = random.Random(1)
    for _ in range(ROUNDS):
        run(program, ["down", "up"] + ["advect", "diffuse"] * chance.randint(5, 50))
    assert events_by_kind(program) == [2]


def test_rounds_at_the_start_say_nothing_of_the_rest(program):
    run(program, ["up", "relax", "relax", "down"] * ROUNDS + ["relax"] * 500)
    assert events_by_kind(program) == [1]


def test_a_benchmark_of_several_sizes_has_no_rounds(program):
    for blocks in (16, 256, 4096):
        for more in range(4):
            run(program, ["up", *["gemm"] * 20, "down"], blocks + more)
    assert set(events_by_kind(program)) == {1}


def solver(path, checks, sweeps, rest=0, time=50 * US, check=("norm",)):
    program = Program(path, command="solver")
    for count in [sweeps] * checks + [rest] * bool(rest):
        run(program, check)
        for name in ["advect", "diffuse"] * count:
            program.launch(name, time)
    return program.trace.write()


@pytest.mark.parametrize("check", [("norm",), ("down", "up"), ("advect",)])
@pytest.mark.parametrize(
    ("before", "after", "change"),
    [((55, 20), (50, 22), 0), ((23, 100), (25, 92, 0, 54 * US), 0.08), ((15, 20), (15, 20, 2), 0)],
    ids=["checks-less-often", "slower-kernels", "ends-in-mid-step"],
)
def test_diff_does_not_take_steps_that_hold_other_work_for_equals(tmp_path, check, before, after, change):
    sides = solver(tmp_path / "before.wsp", *before, check=check), solver(tmp_path / "after.wsp", *after, check=check)
    assert result("diff", *sides)["change"] == pytest.approx(change, abs=0.01)


def test_diff_does_not_take_a_slightly_larger_batch_for_a_slower_step(tmp_path):
    sides = []
    for batch, steps in ((128, 170), (136, 160)):
        program = Program(tmp_path / f"{batch}.wsp", command="solver")
        for name in ["advect", "diffuse"] * steps:
            program.launch(name, batch * US, blocks=batch)
        sides.append(program.trace.write())
    assert result("diff", *sides)["change"] == pytest.approx(0, abs=0.01)


def test_a_stall_in_a_last_piece_is_still_a_slowdown(tmp_path):
    sides = []
    for stall in (0, 200 * MS):
        program = Program(tmp_path / f"{stall}.wsp", command="solver")
        run(program, (["norm"] + ["advect", "diffuse"] * 20) * 15 + ["norm", "advect"])
        program.sync()
        program.host(stall)
        run(program, ["diffuse"])
        sides.append(program.trace.write())
    assert result("diff", *sides)["change"] == pytest.approx(200 / 15 / 2.1, rel=0.05)
