"""Each module's own weights, gradients and optimizer state, from the looks at the models that a trace holds."""

import pytest
from allocating import BACKWARD, BATCH, GB, STATE, WEIGHTS, Job, forward, kinds
from schemas import held_result
from simulation import MB, US
from tracing import warpsight

PARTS = ("weight", "gradient", "optimizer", "forward", "backward")
BODY, HEAD = "Net.body (Linear)", "Net.head (Linear)"
ENGINE = "autograd::engine::evaluate_function: CompiledFunctionBackward"


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path / "run.wsp", torch=True)


def look(job, *tensors):
    when = {"start_ns": job.now, "end_ns": job.now}
    for module, role, address, size in tensors:
        job.trace.add("model_tensors", **when, module=module, role=role, address=address, bytes=size)
    job.now += US


def modules(job):
    """In MB, without the parts that are empty."""
    found = held_result("memory", job.trace.write())
    for rows in ("modules", "holders"):
        assert sum(row["bytes"] for row in found[rows]) == found["peak_bytes"]
    return {
        row["name"]: {part: row[f"{part}_bytes"] / MB for part in PARTS if row[f"{part}_bytes"]}
        for row in found["modules"]
    }


def test_gradients_of_a_step_with_no_look_follow_those_of_a_step_with_one(job):
    """As under torch.compile, one operator makes all gradients. Their addresses change places in each step."""
    weights = [job.tensor(8 * MB, WEIGHTS) for _ in range(3)]
    names = [HEAD, "Net.layers.1 (Linear)", "Net.layers.0 (Linear)"]
    for step in range(4):
        with job.range(HEAD, kind="module"):
            saved = job.tensor((100 + step) * MB, forward(20))
        with job.range(ENGINE, kind="operator"):
            gradients = [job.tensor(8 * MB, [*forward(20), BACKWARD]) for _ in names]
            with job.range(HEAD, kind="module"):
                job.drop(job.tensor(50 * MB, [*forward(20), BACKWARD]), saved)
        if step == 0:
            states = [job.tensor(16 * MB, STATE) for _ in names]
            roles = ("weight", weights), ("gradient", gradients), ("optimizer state", states)
            look(
                job,
                *(
                    (name, role, at, job.sizes[at])
                    for role, each in roles
                    for name, at in zip(names, each, strict=True)
                ),
            )
        job.drop(job.tensor(MB, STATE), *gradients)
    assert modules(job) == {
        HEAD: {"weight": 8, "gradient": 8, "optimizer": 16, "forward": 103, "backward": 50},
        "Net.layers.* (Linear)": {"weight": 16, "gradient": 16, "optimizer": 32},
    }
    assert "Optimizer" in warpsight("memory", job.trace.write()).stdout


def test_tied_weights_and_views_of_a_flat_buffer_count_once(job):
    tied, flat, bucket = job.tensor(4 * MB, WEIGHTS), job.tensor(100 * MB, BATCH), job.tensor(64 * MB, BATCH)
    look(
        job,
        *[("Net.tied.0 (Embedding)", "weight", tied, 4 * MB), ("Net.tied.1 (Embedding)", "weight", tied, 4 * MB)],
        *[
            ("Net", "weight", flat, 100 * MB),
            (BODY, "weight", flat, 60 * MB),
            (HEAD, "weight", flat + 60 * MB, 30 * MB),
        ],
        *[(BODY, "gradient", bucket, 10 * MB), (HEAD, "gradient", bucket + 10 * MB, 20 * MB)],
    )
    assert modules(job) == {
        "Net.tied.* (Embedding)": {"weight": 4},
        "Net": {"weight": 10},
        BODY: {"weight": 60, "gradient": 10},
        HEAD: {"weight": 30, "gradient": 20},
        None: {},
    }
    assert kinds(job.memory()) == {"weights": 104 * MB, "gradients": 30 * MB, "other": 34 * MB}


def test_a_last_gradient_of_a_flat_buffers_view_is_no_workspace(job):
    flat = job.tensor(10 * MB, WEIGHTS)
    weights = [(BODY, flat, 8 * MB), (BODY, flat + 8 * MB, 2 * MB)]
    weights += [(HEAD, job.tensor(size, WEIGHTS), size) for size in (4 * MB, 5 * MB, 6 * MB)]
    gradients = []
    for step in range(3):
        job.drop(*gradients)
        saved = job.tensor((100 + step) * MB, forward(20))
        with job.range(ENGINE, kind="operator"):
            gradients = [job.tensor(size, [*forward(20), BACKWARD]) for _, _, size in weights]
            job.drop(saved)
        if step == 0:
            seen = [(name, "gradient", at, size) for (name, _, size), at in zip(weights, gradients, strict=True)]
            look(job, *((name, "weight", at, size) for name, at, size in weights), *seen)
    assert modules(job)[BODY] == {"weight": 10, "gradient": 10}


def test_a_look_speaks_of_the_block_that_was_there_and_not_of_its_address(job):
    first = job.tensor(8 * MB, WEIGHTS)
    look(job, (BODY, "weight", first, 8 * MB))
    job.drop(first)
    with job.range(HEAD, kind="module"):
        assert job.tensor(8 * MB, forward(20)) == first
        job.tensor(MB, forward(21))
    assert modules(job) == {HEAD: {"forward": 9}}


def test_the_look_after_a_failure_names_the_state_that_was_made_before_it(job):
    state = job.tensor(70 * GB, STATE)
    job.fail(STATE)
    job.refuse(70 * GB, GB, STATE)
    look(job, (BODY, "optimizer state", state, 70 * GB))
    job.drop(state)
    assert modules(job) == {BODY: {"optimizer": 70 * 1024}}


def test_rounding_and_rows_that_make_no_sense_are_in_no_module(job):
    small, large = job.tensor(512, WEIGHTS), job.tensor(MB, WEIGHTS)
    odd = [
        (HEAD, "weight", small, -1),
        (HEAD, "weight", None, MB),
        (None, "weight", small, 9),
        (HEAD, "other", small, 9),
    ]
    look(job, (BODY, "weight", small, 40), (BODY, "weight", large, (1 << 63) - 1), *odd)
    assert modules(job) == {BODY: {"weight": (MB + 40) / MB}, None: {}}
