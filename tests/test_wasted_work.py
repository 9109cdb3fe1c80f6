"""Findings about work that need not be done at all: padding, recomputed activations, and faults."""

import math

import pytest
from simulation import MB, US, Program, ids
from tracing import FIXTURES, result

PRODUCT = "nvjet_sm90_tst_256x128_64x4_1x2_h_bz_coopA_TNT"
FLASH = "cudnn_generated_fort_native_sdpa_sm90_flash_fprop_wgmma_f16_knob_7"
MAP = "void at::native::vectorized_elementwise_kernel<4, at::native::Functor<c10::BFloat16> >(int)"
HEIGHT, WIDTH = 64, 512
CELLS = HEIGHT * WIDTH


def run(program, kernel, time, operator, *sizes, stack=None):
    inputs = ", ".join(f"bfloat16{size}" for size in sizes)
    with program.range(operator, kind="operator", detail=inputs):
        program.launch(kernel, time * US, stack=stack)


def encoder(tmp_path, fills, height=HEIGHT):
    """`fills` has the longest row and the filled cells of each tensor that is uploaded with a batch."""
    program = Program(tmp_path / "run.wsp")
    positions = {"height": 1, "width": WIDTH, "longest": WIDTH, "filled": WIDTH, "stack": program.stack("/me/a.py", 2)}
    program.trace.add("batch_fills", start_ns=program.now, end_ns=program.now, batch=99, **positions)
    upload = program.stack("/home/me/score.py", 33)
    for step in range(20):
        for longest, filled in fills if step < 3 else []:
            shape = {"height": height, "width": WIDTH, "longest": longest, "filled": filled}
            program.trace.add(
                "batch_fills", start_ns=program.now, end_ns=program.now, batch=step, stack=upload, **shape
            )
        run(program, PRODUCT, 1600, "aten::mm", [CELLS, 4096], [4096, 4096])
        run(program, FLASH, 800, "aten::_cudnn_attention_forward", *[[HEIGHT, 32, WIDTH, 128]] * 3)
        run(program, PRODUCT, 200, "aten::mm", [4000, 4096], [4096, 4096])
    return program.explain()


@pytest.mark.parametrize(
    ("longest", "mean", "left", "fix"), [(125, 64, 128 / 512, '"longest"'), (512, 256, 1 / 2, "sort the inputs")]
)
def test_padding_is_found_with_its_gain_and_line(tmp_path, longest, mean, left, fix):
    first = encoder(tmp_path, [(longest, HEIGHT * mean)])["findings"][0]
    gain = 1600 * (1 - left) + 800 * (1 - left**2)
    assert (first["id"], first["step_gain_ns"]) == ("padding-waste", pytest.approx(gain * US, rel=0.02))
    assert (first["file"], first["line"]) == ("/home/me/score.py", 33)
    assert fix in first["fix"]


def test_labels_that_hide_a_prompt_are_no_padding(tmp_path):
    assert ids(encoder(tmp_path, [(100, HEIGHT * 50), (WIDTH, CELLS), (100, HEIGHT * 50)])) == []


def test_a_square_mask_is_no_batch(tmp_path):
    assert ids(encoder(tmp_path, [(WIDTH, WIDTH * WIDTH // 2)], height=WIDTH)) == []


def sliced_encoder(tmp_path, uploads):
    """`uploads` has the height of each matrix that is uploaded before the loop, with 64 tokens in a row."""
    program = Program(tmp_path / "run.wsp")
    for height in uploads:
        fill = {"height": height, "width": WIDTH, "longest": 125, "filled": 64 * height}
        program.trace.add("batch_fills", start_ns=program.now, end_ns=program.now, batch=0, **fill)
    for _ in range(20):
        with program.range("aten::embedding", kind="operator", detail=f"bfloat16[9, 4096], int64[{HEIGHT}, {WIDTH}]"):
            program.launch("lookup", 10 * US)
        run(program, PRODUCT, 1600, "aten::mm", [CELLS, 4096], [4096, 4096])
    return program.explain()


@pytest.mark.parametrize("uploads", [[5000], [HEIGHT] * 20])
def test_padding_is_found_in_a_data_set_and_in_batches_that_are_uploaded_ahead(tmp_path, uploads):
    first = sliced_encoder(tmp_path, uploads)["findings"][0]
    assert (first["id"], first["share"]) == ("padding-waste", pytest.approx(0.75, rel=0.02))


def trainer(tmp_path, allocated, maps=0):
    program = Program(tmp_path / "run.wsp")
    program.malloc(allocated, 1 << 40)
    checkpoint = "/env/site-packages/torch/utils/checkpoint.py"
    forward = program.stack("/home/me/model.py", 9, caller=program.stack(checkpoint, 500))
    backward = program.stack(None, None, "(backward)", caller=forward)
    again = program.stack("/home/me/model.py", 9, caller=program.stack(checkpoint, 1100, caller=backward))
    for _ in range(20):
        for stack in (forward, again, backward, backward):
            run(program, PRODUCT, 1600, "aten::mm", [CELLS, 4096], [4096, 4096], stack=stack)
            for _ in range(maps):
                run(program, MAP, 300, "aten::neg", [CELLS, 4096], stack=stack)
        program.launch("update", 10 * US)
    return program.explain()


def test_checkpointing_is_needless_only_where_the_activations_would_fit(tmp_path):
    first = trainer(tmp_path, 10_000 * MB)["findings"][0]
    assert (first["id"], first["step_gain_ns"]) == ("needless-recompute", pytest.approx(1600 * US, rel=0.02))
    assert first["figures"]["activation_bytes"] == pytest.approx((2 * CELLS + 4096) * 4096, rel=0.06)
    assert ids(trainer(tmp_path, 75_000 * MB)) == []


def test_work_that_can_go_comes_before_fusing_it(tmp_path):
    first, second = trainer(tmp_path, 10_000 * MB, maps=4)["findings"][:2]
    assert (first["id"], second["id"], second["overlaps"]) == ("needless-recompute", "fusion-candidates", first["id"])
    assert second["figures"]["alone_ns"] > first["recoverable_ns"]


@pytest.mark.parametrize(("leaf", "is_parameter"), [([4096, 4096], True), ([HEIGHT, WIDTH, 4096], False)])
def test_the_gradient_of_an_input_is_not_that_of_a_parameter(tmp_path, leaf, is_parameter):
    program = Program(tmp_path / "run.wsp")
    accumulate = "torch::autograd::AccumulateGrad"
    operators = [("aten::linear", [HEIGHT, WIDTH, 4096]), (accumulate, leaf), ("aten::add_", [16])]
    for index, (name, sizes) in enumerate(operators):
        # Equal rows would share one id.
        tensor = {
            "type": "float32" if name == accumulate else "bfloat16",
            "sizes": str(sizes),
            "elements": math.prod(sizes),
        }
        program.trace.add("arguments", kind="tensor", position=0, **tensor)
        program.trace.add("operators", name=name, last_argument=index)
    for _ in range(20):
        with program.range("autograd::engine::evaluate_function: MmBackward0", kind="operator"):
            program.launch(PRODUCT, 1600 * US)
        with program.range("Optimizer.step#SGD.step"):
            program.host(US)
            with program.range("aten::add_", kind="operator", operator_id=2):
                program.launch("update", 5 * US)
    assert ("unused-gradients" in ids(program.explain())) == is_parameter


@pytest.mark.parametrize(
    ("name", "wanted", "slow_us", "fixed_us"),
    [
        ("torch-padding", "padding-waste", 3800, 1350),
        ("torch-checkpointing", "needless-recompute", 6136, 4505),
        ("page-faults", "page-faults", 2936, 1438),  # most of its records of faults were dropped
    ],
)
def test_a_real_recording_gives_the_share_that_the_fix_gained(name, wanted, slow_us, fixed_us):
    first = result("explain", FIXTURES / "explain" / f"{name}.wsp")["findings"][0]
    assert (first["id"], first["share"]) == (wanted, pytest.approx(1 - fixed_us / slow_us, rel=0.1))


def findings_of(name):
    return result("explain", FIXTURES / "explain" / f"{name}.wsp")["findings"]


# Recorded on an H100 whose host was busy, with the times of a step before and after the fix.
@pytest.mark.parametrize(
    ("name", "slow_us", "fixed_us", "word"),
    [
        ("no-kv-cache", 5992, 3945, "use_cache=True"),
        ("dense-gradient", 4624, 3500, "sparse=True"),
        ("unused-gradients", 16125, 5511, "requires_grad_(False)"),
        ("one-hot-product", 1105, 133, "F.embedding"),
        ("growing-tensor", 2019, 208, "list"),
        ("needless-copies", 5176, 810, "contiguous"),
        ("full-sort", 2246, 608, "topk(x, 10)"),
        ("explicit-inverse", 6867, 5948, "linalg.solve"),
        ("fft-size", 3639, 1307, "n=65610"),
        ("deterministic-mode", 714, 513, "use_deterministic_algorithms"),
    ],
)
def test_a_roundabout_way_comes_first_with_its_fix_and_line(name, slow_us, fixed_us, word):
    first = findings_of(name)[0]
    assert (first["id"], first["share"]) == (name, pytest.approx(1 - fixed_us / slow_us, rel=0.35))
    assert word in first["fix"]
    assert first["file"] == "/home/me/cases.py"


@pytest.mark.parametrize(
    ("name", "wanted", "gain", "word", "line"),
    [
        ("repeated-indices", "repeated-indices", 0.80, "F.embedding", 32),
        ("undonated-array", "needless-copies", 0.90, "donate_argnums", 43),
    ],
)
def test_a_cost_that_the_code_does_not_show_comes_first(name, wanted, gain, word, line):
    first = findings_of(name)[0]
    assert (first["id"], first["share"], first["line"]) == (wanted, pytest.approx(gain, rel=0.3), line)
    assert word in first["fix"] and first["changes_results"] is False and "Results stay" not in first["fix"]


@pytest.mark.parametrize(
    ("size", "kind", "is_found"),
    [(512, "device to device", True), (64, "device to device", False), (512, "peer to peer", False)],
)
def test_a_stencil_that_copies_its_grid_back_is_told_to_swap_pointers(tmp_path, size, kind, is_found):
    """The second copy is a small part of the step."""
    program = Program(tmp_path / "run.wsp", gpu="NVIDIA H100 80GB HBM3")
    for _ in range(30):
        program.launch("relax", 400 * US)
        span = program.run(size * MB // 1400, 7)
        call = program.call("cudaMemcpyAsync", program.now + US)
        program.trace.memcpy(*span, size * MB, kind, correlation=call)
    findings = program.explain()["findings"]
    assert [(each["id"], "Swap" in each["fix"]) for each in findings] == [("needless-copies", True)] * is_found


def test_broadcast_pairs_come_before_the_fusing_of_their_kernels():
    assert [finding["id"] for finding in findings_of("broadcast-pairs")] == ["broadcast-pairs", "fusion-candidates"]


def test_only_the_output_layer_counts_as_unused_logits():
    (finding,) = (each for each in findings_of("unused-logits") if each["id"] == "unused-logits")
    assert "128,000 tokens at each of 512 positions" in finding["evidence"]
    assert finding["figures"]["kernels"] <= 25


def test_a_decoder_with_a_cache_is_not_told_to_keep_one():
    assert "no-kv-cache" not in [finding["id"] for finding in findings_of("kv-cache")]


def test_batches_that_were_uploaded_before_the_loop_were_counted():
    assert findings_of("padding-ahead")[0]["id"] == "padding-waste"
