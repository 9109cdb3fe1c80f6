"""Triton's variants, the lines behind Inductor's kernels, and graph breaks, in stated traces and an H100's."""

import csv

import pytest
from simulation import US, Program, ids
from test_kernels import h100, kernels
from test_other_gpus import page
from tracing import AWKWARD_NAMES, FIXTURES, result, warpsight

RECORDED = FIXTURES / "compiled"
GENERATED = "triton_poi_fused_add_0"


def launch(trace, index, blocks, name="scale", registers=32):
    sizes = {"grid_x": blocks, "grid_y": 1, "grid_z": 1, "block_x": 128, "registers": registers}
    trace.add("shapes", **sizes, static_shared_bytes=0, dynamic_shared_bytes=0)
    trace.kernel(name, index * 1000, index * 1000 + 500 - index, shape=index)


def variant(trace, constants, **columns):
    built = {"kernel": "scale", "warps": 4, "stages": 3, "registers": 32, "shared_bytes": 0, **columns}
    trace.add("triton_variants", constants=constants, **built)


def test_a_launch_takes_the_build_that_fits_and_all_of_them_where_several_do(trace):
    variant(h100(trace), "BLOCK=512, EVEN=True", blocks=2000)
    variant(trace, "BLOCK=1024, EVEN=True", blocks=1000, stages=2)
    variant(trace, "BLOCK=64, EVEN=False", registers=9)
    for index, (blocks, registers) in enumerate([(2000, 32), (777, 32), (777, 16), (777, 40)]):
        launch(trace, index, blocks, registers=registers)
    assert [row["variant"] and row["variant"]["label"] for row in kernels(trace)] == [
        "BLOCK=512, EVEN=True, num_warps=4, num_stages=3",
        "BLOCK=512 or 1024, EVEN=True, num_warps=4",
        "BLOCK=64, EVEN=False, num_warps=4, num_stages=3",
        None,
    ]


def origin(trace, line, generated_line=None, generated_file="cab.py", **columns):
    place = {"file": "/src/model.py", "line": line, "function": "forward", "backward": 0, **columns}
    trace.add(
        "inductor_origins", kernel=GENERATED, generated_file=generated_file, generated_line=generated_line, **place
    )


def sample(trace, line, hits, file="/cache/ab/cab.py"):
    trace.add("instructions", function=GENERATED, offset=16 * line, file=file, line=line)
    trace.add("pc_samples", kernel=GENERATED, offset=16 * line, reason="wait", samples=hits)


def test_samples_are_shared_out_among_the_programs_lines(trace):
    launch(h100(trace), 0, 4096, GENERATED)
    for line, generated_line in [(8, None), (9, None), (8, 20), (8, 21), (9, 21), (9, 0)]:
        origin(trace, line, generated_line, module="Net.norm (Norm)")
    origin(trace, 70, generated_file="cxy.py")
    for line, hits in [(20, 400), (21, 400), (22, 100)]:
        sample(trace, line, hits)
    sample(trace, 293, 100, "/env/triton/language/standard.py")
    (kernel,) = kernels(trace)
    assert {row["line"]: row["share"] for row in kernel["origins"]} == pytest.approx({8: 0.6, 9: 0.3})
    said = page(trace)
    assert f"model.py:8-9 {GENERATED}" in said and "60% model.py:8 in Net.norm (Norm)" in said
    assert "40% model.py:8 or model.py:9, generated line 21" in said and "10% generated line 22" in said
    assert "10% model.py:9, standard.py:293" in said


def test_kernels_of_one_name_from_two_graphs_are_said_to_be_so(trace):
    launch(h100(trace), 0, 4096, GENERATED)
    origin(trace, 8)
    origin(trace, 70, generated_file="cxy.py")
    (kernel,) = kernels(trace)
    assert [(row["line"], row["share"]) for row in kernel["origins"]] == [(8, None), (70, None)]
    assert any("Several compiled graphs" in note for note in kernel["notes"])


@pytest.mark.parametrize("words", AWKWARD_NAMES)
def test_the_programs_words_stay_text(trace, words):
    launch(h100(trace), 0, 4096, GENERATED)
    origin(trace, 8, file=words, module=words, text=words)
    variant(trace, words + b"=" + words, kernel=GENERATED)
    assert kernels(trace)[0]["origins"] and "\x1b" not in page(trace)
    (row,) = csv.DictReader(warpsight("kernels", trace.path, "--format", "csv").stdout.splitlines(keepends=True))
    assert row["origin"].endswith(":8") and not (row["origin"] + row["variant"]).startswith("=")


def compiled_loop(path, breaks, kernel_ns=100 * US):
    """Two graphs with a read of a value between them, or one graph."""
    program = Program(path)
    entry = program.stack("/env/site-packages/torch/_dynamo/eval_frame.py", 1, caller=program.stack("train.py", 30))
    forward = program.stack("model.py", 12, "forward", entry)
    first, second = (program.stack(f"/tmp/torchinductor_me/ab/{name}", 5, "call", forward) for name in ("a.py", "b.py"))
    for line, graph in [(12, None), (12, "a.py"), (40, None)] if breaks else []:
        place = {"file": "model.py", "line": line, "function": "forward"}
        program.trace.add("graph_breaks", **place, reason="Data-dependent branching", generated_file=graph)
    for _ in range(60):
        with program.range("step"):
            for name in ("norm", "product", "largest"):
                program.launch(name, kernel_ns, stack=first)
            if breaks:
                program.host(15 * US)
                program.copy(4, up=False, stack=forward)
                program.sync(7, stack=forward)
                program.host(60 * US)
            for name in ("activation", "residual"):
                program.launch(name, kernel_ns, stack=second if breaks else first)
    return program


def test_a_graph_break_is_named_with_the_gain_of_mending_it(tmp_path):
    slow, fixed = (compiled_loop(tmp_path / f"{breaks}.wsp", breaks) for breaks in (True, False))
    first, *others = slow.explain("--all")["findings"]
    assert (first["id"], first["file"], first["line"]) == ("graph-break", "model.py", 12)
    assert first["recoverable_ns"] == pytest.approx(slow.end - fixed.end, rel=0.12)
    assert "model.py:12 in forward (Data-dependent branching; the GPU idles for 71.0 µs" in first["evidence"]
    assert "model.py:40 in forward (Data-dependent branching)" in first["evidence"]
    assert all(finding["overlaps"] == "graph-break" for finding in others if finding["id"] == "host-sync")
    assert "graph-break" not in ids(fixed.explain("--all"))


def test_a_break_that_costs_little_is_only_a_note(tmp_path):
    explained = result("explain", compiled_loop(tmp_path / "long.wsp", True, 20_000 * US).trace.write())
    assert "graph-break" not in ids(explained)
    assert any("breaks its graph at model.py:12 in forward" in note for note in explained["notes"])


def test_a_real_programs_breaks_are_found_in_its_layers_and_after_them():
    (finding,) = (row for row in result("explain", RECORDED / "breaks.wsp")["findings"] if row["id"] == "graph-break")
    assert "3 graph breaks a step: breaks.py:9 in forward (Data-dependent branching; " in finding["evidence"]
    assert "breaks.py:20 in forward (Data dependent operator; " in finding["evidence"]
    # Without them a step took 351 µs less, of which fusion is a part.
    assert 0.7 * 351 * US < finding["step_gain_ns"] < 351 * US


def test_every_generated_kernel_of_a_run_from_the_cache_has_its_variant_and_lines():
    rows = [row for row in result("kernels", RECORDED / "breaks.wsp")["kernels"] if row["name"].startswith("triton_")]
    assert len(rows) >= 10 and all("XBLOCK" in row["variant"]["constants"] and row["origins"] for row in rows)
    (norm,) = (row for row in rows if "layer_norm" in row["name"])
    assert [(each["line"], each["module"]) for each in norm["origins"]] == [(8, "Layer.norm (LayerNorm)")]
