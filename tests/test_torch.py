"""`record --torch`, with real PyTorch: on a GPU, and on the CPU with the stand-in driver."""

import importlib.util
import sys
from collections import Counter

import pytest
from foreign import select
from recording import Machine
from tracing import ROOT, by_name, summary, warpsight

TRAIN = ROOT / "tests" / "stacks" / "train.py"
STEPS = 3
VERSIONS = [pytest.param(f"torch-{version}", marks=pytest.mark.slow) for version in ("2.4", "2.10", "2.13")]


@pytest.fixture(scope="module", params=[*VERSIONS, pytest.param("gpu", marks=pytest.mark.gpu)])
def record(request, conda_tool, tmp_path_factory):
    is_real = request.param == "gpu"
    python = sys.executable if is_real else conda_tool(request.param) / "bin" / "python"

    def run(*flags, detail="--torch", steps=STEPS, script=TRAIN):
        machine = Machine(tmp_path_factory.mktemp("torch"), is_real)
        command = [python, "-W", "ignore", script, "cuda" if is_real else "cpu", str(steps)]
        done = warpsight("record", "-q", detail, "-o", machine.trace, *flags, "--", *command, env=machine.env())
        assert done.stdout == ""
        return machine.trace

    return run


@pytest.fixture(scope="module")
def recorded(record):
    return record()


def products(trace, *flags):
    found = summary("--by", "op", *flags, trace)
    assert found["warnings"] == []
    return found, [row for row in found["operator_kernels"] if row["operator"] == "aten::mm"]


def test_kernels_have_their_operators_shapes_and_types(recorded):
    _, rows = products(recorded)
    inputs = {row["inputs"] for row in rows}
    assert {"float64[8, 16], float64[16, 32]", "float64[8, 24], float64[24, 4]"} < inputs
    assert "float64[32, 8], float64[8, 16]" in inputs  # the first weight's gradient


def test_a_plain_recording_gives_every_step_the_operators_and_modules_of_a_few(record):
    def work(trace):
        found, rows = products(trace)
        kernels = Counter()
        for row in rows:
            kernels[row["inputs"]] += row["calls"]
        return kernels + Counter({row["name"]: row["kernels"] for row in found["modules"] if "Linear" in row["name"]})

    steps = 30
    plain, whole = record(detail="--detail=auto", steps=steps), record(steps=steps)
    carried, recorded = work(plain), work(whole)
    assert set(carried) - {None} == set(recorded)
    # The first step has too little before it to be told apart.
    assert all(count * (steps - 2) / steps <= carried[name] <= count for name, count in recorded.items()), carried
    operators = "SELECT count(*) FROM ranges WHERE name = 'aten::mm'"
    assert select(plain, operators)[0][0] < select(whole, operators)[0][0] / 4


def test_the_padding_of_an_upload_is_counted(recorded):
    assert select(recorded, "SELECT batch, height, width, longest, filled FROM batch_fills") == [(0, 2, 32, 5, 8)] * 3


def test_a_plain_recording_counts_an_upload_before_the_loop(record):
    plain = record(detail="--detail=auto", script=TRAIN.with_name("upload_ahead.py"))
    assert select(plain, "SELECT height, width, longest, filled FROM batch_fills") == [(6, 48, 7, 42)]


def test_modules_have_their_paths_and_their_backward_work(recorded):
    modules = by_name(products(recorded)[0]["modules"])
    paths = ["blocks.0", "blocks.1", "again", "lazily"]
    assert set(modules) >= {"Net", "Net.blocks (Sequential)", *(f"Net.{path} (Block)" for path in paths)}
    for path in paths:
        linear = modules[f"Net.{path}.linear (Linear)"]
        assert 0 < linear["backward_ns"] < linear["gpu_ns"] <= modules[f"Net.{path} (Block)"]["gpu_ns"]
    # The first layer's input needs no gradient.
    assert modules["Net.blocks.0.linear (Linear)"]["kernels"] == 2 * STEPS
    assert modules["Net.blocks.1.linear (Linear)"]["kernels"] == 3 * STEPS
    assert modules["Net.lazily.linear (Linear)"]["kernels"] == 4 * STEPS
    assert modules["Net.again.linear (Linear)"]["kernels"] == 4 * STEPS


def test_backward_kernels_belong_to_the_forward_line(recorded):
    (head,) = (row for row in summary("--by", "line", recorded)["lines"] if (row["text"] or "").endswith("# head"))
    assert head["kernels"] >= 3 * STEPS
    assert 0 < head["backward_ns"] < head["gpu_ns"]


def test_unusual_tensors(recorded):
    query = "SELECT detail FROM ranges WHERE name IN ('aten::neg', 'aten::cat')"
    details = warpsight("sql", "--format", "csv", recorded, query).stdout
    for inputs in ("bfloat16[1, 1, 1, 1, 1, 1, 1]", "{int16[1], int16[2], int16[3], 2 more}", "[?]", "float32[3, 3]"):
        assert inputs in details


def arguments_of(trace, name, columns):
    return select(
        trace, f"SELECT {columns} FROM arguments JOIN operators o ON o.id = operator_id WHERE name = '{name}'"
    )


def test_arguments_have_their_strides_and_values(recorded):
    assert arguments_of(recorded, "aten::convolution", "position, kind, type, sizes, strides, value, items") == [
        (0, "tensor", "float32", "[2, 3, 8, 8]", "[192, 1, 24, 3]", None, None),
        (1, "tensor", "float32", "[6, 3, 3, 3]", "[27, 9, 3, 1]", None, None),
        (2, "none", None, None, None, None, None),
        (3, "number list", None, None, None, None, "[2, 2]"),
        (4, "number list", None, None, None, None, "[1, 1]"),
        (5, "number list", None, None, None, None, "[1, 1]"),
        (6, "scalar", "bool", None, None, 0, None),
        (7, "number list", None, None, None, None, "[0, 0]"),
        (8, "scalar", "int64", None, None, 1, None),
    ]
    assert select(recorded, "SELECT flops FROM operators WHERE name = 'aten::convolution'") == [(2 * 32 * 162,)]
    assert ("tensor list", "int16", 5, 15) in arguments_of(recorded, "aten::cat", "kind, type, length, elements")
    negated = arguments_of(recorded, "aten::neg", "kind, sizes, strides")
    assert {("sparse tensor", "[3, 3]", None), ("tensor", str([1] * 7), str([1] * 7))} <= set(negated)


def test_a_scalar_that_keeps_changing_becomes_unknown(recorded):
    values = [value for kind, value in arguments_of(recorded, "aten::clamp_min_", "kind, value") if kind == "scalar"]
    assert values[:2] == [0.5, 1.5] and values[-1] is None and len(values) < 20


def test_allocated_against_reserved(recorded):
    found = summary("--by", "op", recorded)
    (pool,) = found["torch_memory"]
    assert 1 << 28 <= pool["peak_allocated_bytes"] < pool["peak_reserved_bytes"]
    assert found["torch_holders"][0]["bytes"] == 1 << 28
    assert found["torch_holders"][0]["text"].endswith("# large")


def test_record_function_is_a_range_and_a_capture_window(record, recorded):
    step = by_name(summary(recorded)["ranges"])["step"]
    assert step["calls"] == STEPS
    assert summary(record("--range", "step"))["totals"]["kernels"] == step["kernels"] >= 12 * STEPS


@pytest.mark.gpu
@pytest.mark.parametrize("flag", ["--stacks", "--torch"])
def test_the_line_of_item_and_of_the_backward_pass(tmp_path, flag):
    warpsight("record", flag, "-o", tmp_path / "run.wsp", sys.executable, TRAIN, "cuda")
    found = summary("--by", "line", tmp_path / "run.wsp")
    waits = [row for row in found["line_calls"] if row["name"] == "cudaStreamSynchronize"]
    assert ("value = loss.item()  # item", STEPS) in [(row["text"], row["calls"]) for row in waits]
    assert all(row["file"] == str(TRAIN) for row in found["lines"])
    assert (
        any(row["text"] == "loss.backward()" and row["backward_ns"] > 0 for row in found["lines"]) or flag == "--torch"
    )


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("needed", "program", "kernel"),
    [
        ("torch", ["compiled.py"], "triton"),
        ("torch", ["own_profiler.py"], "elementwise"),
        ("torch", ["loader_workers.py", "fork"], "elementwise"),
        ("cupy", ["with_cupy.py"], "saxpy"),
    ],
)
def test_frameworks_run_and_their_kernels_have_the_programs_lines(tmp_path, needed, program, kernel):
    if importlib.util.find_spec(needed) is None:
        pytest.skip(f"{needed} is not installed")
    script = ROOT / "tests" / "frameworks" / program[0]
    warpsight("record", "--torch", "-o", tmp_path / "run.wsp", sys.executable, script, *program[1:])
    assert {row["file"] for row in summary("--by", "line", "--kernel", kernel, tmp_path / "run.wsp")["lines"]} == {
        str(script)
    }
