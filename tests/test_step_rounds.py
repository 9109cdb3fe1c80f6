"""A step in which every kernel runs several times is found by the order of its events."""

import random

import pytest
from simulation import MB, MS, US, Program
from tracing import result

ROUNDS = 20
NETWORK = ["gemm", "relu"] * 2 + ["gemm"]
DEEP_NETWORK = ["gemm", "relu"] * 100 + ["gemm"]
V_CYCLE = ["smooth", "smooth", "restrict"] * 4 + ["smooth", "smooth"] + ["prolong", "smooth", "smooth"] * 4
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
    ],
    ids=["network", "deep", "v-cycle", "served", "read", "round-trip", "borders", "encoder"],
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


def test_a_round_that_meets_the_host_is_no_piece_of_a_longer_one(program):
    run(program, (["up", *NETWORK] * 10 + ["gemm"]) * 8)
    assert events_by_kind(program) == [1 + len(NETWORK)]


@pytest.mark.parametrize(
    ("step", "now_and_then"),
    [
        (["advect", "diffuse"], ["down"]),
        (["advect", "diffuse", "down"], ["up"]),
        (["forward", "backward", "sgd_update"], ["up"]),
        (LARGE_LAYER, ["part_a"]),
        (LARGE_LAYER, ["up"]),
    ],
    ids=["snapshot", "meets-host", "updates", "large-logs", "large-uploads"],
)
def test_what_a_step_does_now_and_then_makes_no_longer_step(program, step, now_and_then):
    run(program, (step * 10 + now_and_then) * ROUNDS)
    assert events_by_kind(program)[0] == len(step)


def test_uploads_at_odd_times_make_no_rounds(program):
    chance = random.Random(1)
    for _ in range(ROUNDS):
        run(program, ["up"] + ["advect", "diffuse"] * chance.randint(5, 50))
    assert events_by_kind(program) == [2]


def test_rounds_at_the_start_say_nothing_of_the_rest(program):
    run(program, ["up", "relax", "relax"] * 10 + ["relax"] * 500)
    assert events_by_kind(program) == [1]


def test_a_benchmark_of_several_sizes_has_no_rounds(program):
    for blocks in (16, 32, 256, 512, 4096, 8192):
        run(program, ["up"] + ["gemm"] * 20, blocks)
    assert set(events_by_kind(program)) == {1}


def test_uploading_less_often_is_not_taken_for_a_slower_step(tmp_path):
    sides = []
    for together in (1, 10):
        program = Program(tmp_path / f"{together}.wsp", command="solver")
        for _ in range(200 // together):
            program.copy(1024 * together, wait=True)
            run(program, ["advect", "diffuse"] * together)
        sides.append(program.trace.write())
    assert result("diff", *sides)["verdict"] == "faster"
