"""Findings about wasteful work, each on the kernels that show it and on their nearest healthy kin; MFU; the lead."""

import os
from pathlib import Path

import pytest
from simulation import MS, US, Program, ids
from tracing import ROOT, result, warpsight

H100 = "NVIDIA H100 80GB HBM3"
SGEMM = "sm80_xmma_gemm_f32f32_f32f32_f32_tn_n_tilesize128x128x8_stage3_ffma_aligna4_alignc4_execute_kernel__5x_cublas"
TF32 = "sm90_xmma_gemm_f32f32_tf32f32_f32_tn_n_tilesize128x128x32_execute_kernel__5x_cublas"
PRODUCT = "nvjet_sm90_tst_256x128_64x4_1x2_h_bz_coopA_TNT"
ALIGNED = "void cutlass::Kernel2<cutlass_80_tensorop_bf16_s16816gemm_bf16_128x128_tn_align{}>(Params)"
MAP = "void at::native::vectorized_elementwise_kernel<4, at::native::Functor<{}> >(int)"
SOFTMAX = "void (anonymous namespace)::softmax_warp_forward<float, float, float, 10, false, false>(float*)"
LOSS = "void at::native::(anonymous namespace)::nll_loss_forward_reduce_cuda_kernel_2d<float, float, long>(float*)"
CONVOLUTION = "sm90_xmma_fprop_implicit_gemm_bf16bf16_bf16f32_f32_nhwckrsc_nhwc_execute_kernel__5x_cudnn"
TO_LAST = "void cudnn::engines_precompiled::nchwToNhwcKernel<__nv_bfloat16, __nv_bfloat16, float>(int)"
ON_LISTS = "void at::native::(anonymous namespace)::multi_tensor_apply_kernel<Metadata, at::native::{}>(Metadata)"
NORM = "void at::native::(anonymous namespace)::vectorized_layer_norm_kernel<c10::BFloat16, float>(int)"
FLASH = "cudnn_generated_fort_native_sdpa_sm90_flash_fprop_wgmma_f16_knob_7"
RELU = (MAP.format("c10::BFloat16"), 50)


def explained(tmp_path, kernels, host=0, blocks=4096, gpu=H100):
    """Each kernel is a name, microseconds and, optionally, its operator's name and inputs."""
    program = Program(tmp_path / "run.wsp", gpu=gpu)
    for _ in range(20):
        for name, time, *operator in kernels:
            program.host(host)
            if not operator:
                program.launch(name, time * US, blocks=blocks)
                continue
            with program.range(operator[0], kind="operator", detail=operator[1]):
                program.launch(name, time * US, blocks=blocks)
    return program.explain()


def product(rows, inner, columns, kind="bfloat16"):
    return "aten::mm", f"{kind}[{rows}, {inner}], {kind}[{inner}, {columns}]"


def passes(*functors):
    return [(PRODUCT, 1000), RELU, *[(ON_LISTS.format(functor), 500) for functor in functors]]


# The finding, the kernels of a slow step, its gain in microseconds as worked out by hand, and a healthy step.
CASES = {
    "fp32": ("fp32-math", [(SGEMM, 8000), RELU], 7500, [(PRODUCT, 500), RELU]),
    "compiled": (
        "fp32-math",
        [(SGEMM, 8000, "CompiledFunction", "float32[4096, 4096]"), RELU],
        7500,
        [(PRODUCT, 500, "CompiledFunction", "float32[4096, 4096]"), RELU],
    ),
    "tf32": ("fp32-math", [(TF32, 1000), RELU], 500, [("my_sgemm(float*)", 1000), RELU]),
    "attention": (
        "unfused-attention",
        [(NORM, 100), (PRODUCT, 500), (MAP.format("float"), 1000), (SOFTMAX, 1000), (PRODUCT, 500)],
        2400,
        [(NORM, 100), (PRODUCT, 500), (SOFTMAX, 1000), (LOSS, 10), (PRODUCT, 500)],
    ),
    "back end": (
        "unfused-attention",
        [(PRODUCT, 500), ("fmha_cutlassF_bf16_aligned_64x128_rf_sm80(Params)", 2000)],
        1000,
        [(PRODUCT, 500), (FLASH, 1000)],
    ),
    "layout": ("memory-layout", [(TO_LAST, 300), (CONVOLUTION, 700), RELU], 300, [(CONVOLUTION, 700), RELU]),
    "odd size": (
        "misaligned-shapes",
        [(ALIGNED.format(1), 5000, *product(8192, 1024, 50257)), RELU],
        5000 - 2 * 8192 * 1024 * 50257 / (0.7 * 989e6),
        [(ALIGNED.format(8), 1300, *product(8192, 1024, 50304)), RELU],
    ),
    "doubles": (
        "fp64-by-accident",
        [("cupy_multiply__float32_float64_float64", 800), ("cupy_sum", 100)],
        400,
        [("cupy_multiply__float64_float64_float64", 800), ("cupy_sum", 100)],
    ),
    "adam": (
        "unfused-optimizer",
        passes("Lerp", "Mul", "Addcmul", "Sqrt<float>", "Div", "Addcdiv"),
        3000 * 12 / 19,
        passes("Add", "FusedAdamMathFunctor", "FusedAdamMathFunctor", "FusedAdamMathFunctor"),
    ),
    "slow": (
        "slow-operator",
        [(SOFTMAX, 5000, "aten::_softmax", "float32[65536, 512]"), (LOSS, 10)],
        5000 - 4 * 8 * 65536 * 512 / (0.88 * 3350e3),
        [(SOFTMAX, 200, "aten::_softmax", "float32[65536, 512]"), (LOSS, 10)],
    ),
}
each_case = pytest.mark.parametrize(("wanted", "slow", "gain", "healthy"), CASES.values(), ids=CASES)


@each_case
def test_the_cause_is_first_with_its_gain(tmp_path, wanted, slow, gain, healthy):
    first = explained(tmp_path, slow)["findings"][0]
    assert (first["id"], first["step_gain_ns"]) == (wanted, pytest.approx(gain * US, rel=0.03))
    assert first["changes_results"] is {"fp32-math": True, "fp64-by-accident": True, "slow-operator": None}.get(
        wanted, False
    )
    assert f"\n### {wanted}\n" in (ROOT / "docs" / "findings.md").read_text()


@each_case
def test_its_healthy_kin_is_quiet(tmp_path, wanted, slow, gain, healthy):
    assert ids(explained(tmp_path, healthy)) == []


def test_the_size_to_pad_is_named(tmp_path):
    assert "Pad 50,257 to 50,304" in explained(tmp_path, CASES["odd size"][1])["findings"][0]["fix"]


@pytest.mark.parametrize(
    ("batch", "queries", "expected"),
    [
        (1, 64, ["small-batch", "launch-bound"]),
        (4, 64, ["launch-bound", "small-batch"]),
        (32, 64, ["launch-bound"]),
        (1, 1, ["launch-bound"]),
    ],
)
def test_single_samples_are_the_cause_of_their_launches_but_not_in_a_decoder(tmp_path, batch, queries, expected):
    heads = ", ".join([f"bfloat16[{batch}, 8, {queries}, 64]"] * 3)
    layer = [
        (NORM, 3),
        (PRODUCT, 4, *product(batch * queries, 512, 512)),
        (FLASH, 5, "aten::_cudnn_attention_forward", heads),
    ]
    found = ids(explained(tmp_path, [("embed", 2), *layer * 6], host=20 * US, blocks=8))
    assert found == expected


@pytest.mark.parametrize(
    ("trains", "host_us", "step_us"), [(True, 0, 4 * 251), (True, 200, 4 * 3 * 205 + 251), (False, 200, 4 * 251 + 200)]
)
def test_the_launches_of_autocasts_casts_limit_its_gain_on_a_slow_host(tmp_path, trains, host_us, step_us):
    layers = [(SGEMM + str(layer), 4000, *product(4096, 4096, 4096, "float32")) for layer in range(4)]
    program = Program(tmp_path / "run.wsp", gpu=H100)
    for _ in range(20):
        for name, time, operator, inputs in layers:
            program.host(host_us * US)
            with program.range(operator, kind="operator", detail=inputs):
                program.launch(name, time * US)
        if trains:
            program.launch("void at::native::nll_loss_backward_kernel<float>()", US)
        program.sync()
    first = program.explain()["findings"][0]
    assert ("with torch.autocast" in first["fix"], "once, with `.to(" in first["fix"]) == (trains, not trains)
    gain_us = 16000 + host_us - step_us
    assert (first["id"], first["step_gain_ns"]) == ("fp32-math", pytest.approx(gain_us * US, rel=0.02))


def test_an_operator_whose_cause_is_known_is_not_also_called_slow(tmp_path):
    kernels = [(ALIGNED.format(1), 20000, *product(8192, 1024, 50257)), RELU]
    assert ids(explained(tmp_path, kernels)) == ["misaligned-shapes"]
    kernels[0] = (PRODUCT, 20000, *product(8192, 1024, 50304))
    assert ids(explained(tmp_path, kernels)) == ["slow-operator"]


@pytest.mark.parametrize(("forward_us", "line"), [(4000, 12), (100, None)])
def test_a_backward_pass_without_lines_is_placed_at_a_forward_pass_that_shares_its_cause(tmp_path, forward_us, line):
    program = Program(tmp_path / "run.wsp", gpu=H100)
    for _ in range(20):
        program.launch(SGEMM, forward_us * US, stack=program.stack("/home/me/model.py", 12))
        with program.range("autograd::engine::evaluate_function: MmBackward0", kind="operator"):
            program.launch(SGEMM + "_nt", 8000 * US)
    first = program.explain()["findings"][0]
    assert (first["id"], first["line"]) == ("fp32-math", line)


def test_modules_are_rolled_up_with_their_own_time_in_a_step(tmp_path):
    program = Program(tmp_path / "modules.wsp")
    for _ in range(11):
        with program.range("Net", kind="module"):
            program.launch("embed", 100 * US)
            for layer in range(3):
                with program.range(f"Net.layers.{layer} (Block)", kind="module"):
                    program.launch("add", 10 * US)
                    with program.range(f"Net.layers.{layer}.up (Linear)", kind="module"):
                        program.launch(PRODUCT, 200 * US)
    found = result("summary", program.trace.write(), "--by", "module")
    figures = {row["name"]: (row["modules"], row["step_ns"], row["self_step_ns"]) for row in found["module_paths"]}
    assert figures == {
        "Net": (1, 730 * US, 100 * US),
        "Net.layers.* (Block)": (3, 630 * US, 30 * US),
        "Net.layers.*.up (Linear)": (3, 600 * US, 600 * US),
    }
    assert [row["name"] for row in found["module_classes"]] == ["Net", "Block", "Linear"]


@pytest.mark.parametrize(
    ("file", "wanted"),
    [
        ("/project/train.py", "Replace .item()"),
        ("/env/site-packages/torchmetrics/checks.py", "validate_args=False"),
        ("/env/site-packages/other/log.py", "The wait is in log.py"),
    ],
)
def test_a_sync_inside_a_library_gets_no_edit_of_the_users_code(tmp_path, file, wanted):
    program = Program(tmp_path / "sync.wsp")
    stack = program.stack(file, 7)
    for _ in range(20):
        program.host(50 * US)
        program.launch(RELU[0], 200 * US)
        program.copy(4, up=False, wait=True, stack=stack)
    assert wanted in program.explain()["findings"][0]["fix"]


def test_the_casts_of_a_layer_are_no_chain(tmp_path):
    program = Program(tmp_path / "casts.wsp")
    for _ in range(20):
        for blocks in (1 << 20, 1 << 16, 1 << 12):
            program.launch(MAP.format("float"), 100 * US, blocks=blocks)
        program.launch(PRODUCT, 300 * US)
    assert ids(program.explain()) == []


def test_mfu_counts_calls_and_not_kernels(tmp_path):
    program = Program(tmp_path / "mfu.wsp", gpu=H100)
    name, inputs = product(8192, 8192, 8192)
    for _ in range(20):
        for _ in range(2):
            with program.range(name, kind="operator", detail=inputs):
                program.launch(PRODUCT, 1 * MS)
                program.launch(PRODUCT, 1 * MS)
        program.launch("rest", 1 * MS)
    efficiency = program.explain()["efficiency"]
    flops = 2 * 2 * 8192**3
    assert efficiency["flops_per_step"] == pytest.approx(flops)
    assert efficiency["mfu"] == pytest.approx(flops / 5e-3 / 989e12, rel=0.01)
    (row,) = efficiency["operators"]
    assert (row["calls"], row["step_ns"], row["bytes"]) == pytest.approx((2, 4 * MS, 2 * 3 * 2 * 8192**2))
    assert row["roof_share"] == pytest.approx(flops / 4e-3 / 989e12, rel=0.01)


def test_an_unknown_gpu_or_uncounted_products_have_no_mfu(tmp_path):
    counted = (PRODUCT, 1000, *product(4096, 4096, 4096))
    unknown = explained(tmp_path, [counted, RELU], gpu="NVIDIA Z9")["efficiency"]
    assert (unknown["mfu"], unknown["operators"][0]["roof_share"]) == (None, None) and unknown["flops_per_step"] > 0
    assert explained(tmp_path, [counted, ("triton_tem_fused_mm_0", 1000)])["efficiency"]["mfu"] is None


def test_a_kernel_that_cannot_be_judged_is_said_before_a_small_finding(tmp_path):
    assert ids(explained(tmp_path, [("diffuse", 9000), (TF32, 400)])) == ["fp32-math"]
    shown = warpsight("explain", tmp_path / "run.wsp").stdout
    assert shown.index("A step takes 9.40 ms") < shown.index("cannot judge") < shown.index("fp32-math")


def test_set_up_that_runs_one_of_the_loops_kernels_makes_no_steps(tmp_path):
    program = Program(tmp_path / "set-up.wsp")
    for _ in range(17):
        program.launch("permute", 10 * US)
        program.launch("cast", 10 * US)
    for _ in range(23):
        for name in ("permute", "cast", "first", *["layer", "act"] * 20, "last"):
            program.launch(name, 100 * US)
    assert [row["steps"] for row in program.explain()["steps"]] == [22]


def test_a_wait_after_a_few_trial_steps_is_set_up(tmp_path):
    program = Program(tmp_path / "trial.wsp")
    for step in range(60):
        program.host(20_000 * MS if step == 12 else 0)
        program.launch(SGEMM, 1 * MS)
    explained = program.explain()
    assert ids(explained) == ["fp32-math"] and explained["devices"][0]["warm_up_steps"] == 13


def test_a_layer_that_talks_to_the_host_is_no_step(tmp_path):
    program = Program(tmp_path / "layers.wsp")
    for _ in range(17):
        program.launch("void at::native::(anonymous namespace)::indexSelectLargeIndex<float>(int)", 20 * US)
        for _ in range(12):
            program.copy(4096)
            for name in (NORM, PRODUCT, FLASH):
                program.launch(name, 100 * US)
        program.launch("head", 50 * US)
    assert [row["steps"] for row in program.explain()["steps"]] == [16]


@pytest.mark.skipif("WARPSIGHT_CORPUS" not in os.environ, reason="needs the corpus of real traces")
def test_a_real_trace_shows_its_attention_and_its_misaligned_products():
    (path,) = Path(os.environ["WARPSIGHT_CORPUS"]).glob("kineto/tracelens_h100_timesformer*")
    found = ids(result("explain", path))
    assert found.index("unfused-attention") < found.index("misaligned-shapes")


@pytest.mark.parametrize(("update", "is_unfused"), [("FusedAdamMathFunctor", False), ("Add", True)])
def test_the_loss_inside_an_optimizers_closure_is_not_its_update(tmp_path, update, is_unfused):
    program = Program(tmp_path / "run.wsp", gpu=H100)
    for _ in range(20):
        with program.range("Optimizer.step#SGD.step"):
            with program.range("Net", kind="module"):
                program.launch(PRODUCT, 1000 * US)
            for term in range(6):
                program.launch(MAP.format(term), 500 * US)
            with program.range("autograd::engine::evaluate_function: MmBackward0", kind="operator"):
                program.launch(PRODUCT, 2000 * US)
            for _ in range(3):
                program.launch(ON_LISTS.format(update), 500 * US)
    found = [it for it in program.explain()["findings"] if it["id"] == "unfused-optimizer"]
    assert ["launches 3 kernels" in it["evidence"] for it in found] == [True] * is_unfused
