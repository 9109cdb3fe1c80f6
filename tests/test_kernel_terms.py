"""A kernel's figures are its own: its number type, all of its stalls, its atomics, and advice that one can take."""

import csv

import pytest
from kernel_examples import PAIRS, ids, kernel_named
from test_kernel_examples import recorded
from test_kernels import count, kernels
from test_other_gpus import OF_PEAK, TENSOR, page, point, profile
from tracing import FIXTURES, result, warpsight

H100 = ("NVIDIA H100 80GB HBM3", 90)
ATTENTION = "cudnn_generated_fort_native_sdpa_sm90_flash_fprop_wgmma_f16_knob_7"
RANDOM = "void at::native::distribution_elementwise_grid_stride_kernel<float, 4, c10::BFloat16>(long)"
GATHER = "void at::native::index_elementwise_kernel<128, 4>(long)"
STALL = "smsp__average_warps_issue_stalled_{}_per_issue_active.ratio"
CYCLES = "smsp__average_warp_latency_per_inst_issued.ratio"
ACCESS = "l1tex__t_{}_pipe_lsu_mem_global_op_{}.sum"
SCATTERED = {
    ACCESS.format("requests", "ld"): 1e6,
    ACCESS.format("sectors", "ld"): 32e6,
    f"lts__throughput{OF_PEAK}": 50,
}


def code(trace, name, rows):
    """Each row is an instruction's line, its text, and its samples by reason."""
    for index, (line, text, samples) in enumerate(rows):
        place = {"function": name, "offset": 16 * index}
        trace.add("instructions", file="k.py", line=line, code_high=7 << 46, **place).add("sass", text=text, **place)
        for reason, hits in samples.items():
            trace.add("pc_samples", kernel=name, offset=16 * index, reason=reason, samples=hits)


def stalls(kernel):
    return {stall["name"]: stall["share"] for stall in kernel["warps"]["stalls"]}


@pytest.mark.parametrize(("inputs", "shown"), [("bfloat16", "bf16"), ("float16", "fp16"), (None, "16-bit")])
def test_a_name_that_serves_two_types_takes_that_of_its_inputs(trace, inputs, shown):
    if inputs:
        trace.add("arguments", kind="tensor", position=0, type=inputs, sizes="[4, 8]")
        trace.add("operators", name="aten::attend", last_argument=0)
        trace.range("aten::attend", -10, -1, kind="operator", operator_id=0).call("cudaLaunchKernel", -5, -4)
    tensor = point(profile(trace, *H100, {f"{TENSOR}{OF_PEAK}": 40}, name=ATTENTION))
    assert (tensor["type"], tensor["flops_per_s"] / tensor["peak_flops_per_s"]) == (shown, pytest.approx(0.4))


@pytest.mark.parametrize(("name", "sass"), [(RANDOM, None), ("gemm_half", "HFMA2.MMA")])
def test_scalar_instructions_on_the_tensor_pipe_are_no_tensor_work(trace, name, sass):
    kernel = profile(trace, *H100, {f"{TENSOR}{OF_PEAK}": 70 if sass else 1.3}, name=name, sass=sass)
    assert "tensor" not in [row["pipe"] for row in kernel["roofline"]["points"]]
    assert not sass or (kernel["limiter"], kernel["speed_of_light"]["compute"]["part"]) == ("compute", "FP16 pipe")


def test_stalls_that_were_not_counted_are_shown_as_the_remainder(trace):
    kernel = profile(trace, *H100, {CYCLES: 100, STALL.format("barrier"): 29})
    assert stalls(kernel) == pytest.approx({"other": 0.7, "barrier": 0.29, "selected": 0.01})
    assert "70% other: " in page(trace) and "1% the rest" in page(trace)


def test_samples_name_the_stall_that_the_counters_lack():
    path = FIXTURES / "first-use" / "histogram-source.wsp"
    kernel = kernel_named(result("kernels", path), "histogram")
    assert (next(iter(stalls(kernel))), sum(stalls(kernel).values())) == ("drain", pytest.approx(1))
    assert "drain (sampled)" in warpsight("kernels", path).stdout


def test_the_samplers_names_for_a_reason_do_not_count_it_twice(trace):
    code(trace, "work", [(1, "NOP", {"no_instructions": 500, "drain": 100})])
    kernel = profile(trace, *H100, {CYCLES: 100, STALL.format("no_instruction"): 79})
    assert stalls(kernel) == pytest.approx({"no_instruction": 0.79, "drain": 0.2, "selected": 0.01})


@pytest.mark.parametrize(
    ("sass", "counted", "sectors", "line"),
    [
        ("REDG.E.ADD", False, 900, "global atomics: 900 sectors"),
        (None, True, 700, "global atomics: 700 sectors"),
        (None, False, None, "global atomics or bulk stores: 900 sectors"),
        ("UTMASTG.2D", False, 0, None),
    ],
)
def test_atomics_are_memory_traffic(trace, sass, counted, sectors, line):
    metrics = {"l1tex__m_l1tex2xbar_write_bytes.sum": 32_000, ACCESS.format("sectors", "st"): 100}
    if counted:
        metrics |= {ACCESS.format("sectors", "red"): 600, ACCESS.format("sectors", "atom"): 100}
    assert profile(trace, *H100, metrics, sass=sass)["memory"]["atomic_sectors"] == sectors
    assert line in page(trace) if line else "global atomics" not in page(trace)


def test_a_librarys_kernel_is_advised_on_its_inputs_alone(trace):
    trace.add("kernel_builds", kernel=GATHER, line_info=0, debug=0)
    kernel = profile(trace, *H100, SCATTERED, name=GATHER, sass="LDG.E", registers=200)
    assert (kernel["library"], ids(kernel)) == ("ATen", ["uncoalesced-access"])
    assert "contiguous inputs" in kernel["findings"][0]["fix"]
    assert not any(word in page(trace) for word in ("-lineinfo", "threadIdx", "__launch_bounds__", "register-spill"))


def test_whoever_has_a_librarys_source_is_advised_on_its_code(trace):
    code(trace, GATHER, [(1, "LDG.E R0, [R2]", {"lg_throttle": 500})])
    trace.add("source_lines", file="k.py", line=1, text="out[i] = in[at[i]];")
    kernel = profile(trace, *H100, SCATTERED, name=GATHER, registers=200)
    assert (kernel["library"], ids(kernel)) == (None, ["uncoalesced-access", "low-occupancy"])


@pytest.mark.parametrize(("name", "words"), [("triton_per_fused_sum_0", "max-autotune"), ("triton_sum", "num_warps")])
def test_tritons_kernels_have_no_launch_bounds(trace, name, words):
    (finding,) = profile(trace, *H100, {}, name=name, registers=200)["findings"]
    assert finding["id"] == "low-occupancy" and words in finding["fix"]


def test_a_larger_tile_is_not_given_a_size_that_the_kernel_may_have():
    fix = kernel_named(result("kernels", FIXTURES / "first-use" / "linear-source.wsp"), "linear")["findings"][0]["fix"]
    assert "double one of" in fix and not any(letter.isdigit() for letter in fix)


def test_the_load_that_repeats_is_the_one_in_the_loop(trace):
    rows = [(1, "LDG.E R0", {"lg_throttle": 900}), (2, "LDG.E R1", {"lg_throttle": 100}), (3, "@P0 BRA 0x10", {})]
    code(trace, "work", rows)
    trace.add("devices", device=0, name=H100[0], major=9, minor=0, sms=100, l2_bytes=10**6)
    trace.kernel("work", 0, 10**6, correlation=1)
    count(
        trace,
        1,
        {f"lts__throughput{OF_PEAK}": 90, "l1tex__m_xbar2l1tex_read_bytes.sum": 1e9, "dram__bytes_read.sum": 0},
    )
    assert [(row["id"], row["line"]) for row in kernels(trace)[0]["findings"]] == [("repeated-loads", 2)]


@pytest.mark.parametrize(("in_flight", "found"), [("0x0", ["shallow-pipeline"]), ("0x2", [])])
def test_a_wait_for_copies_is_blamed_on_the_load(trace, in_flight, found):
    rows = [
        (11, "LDGSTS.E.128 [R1], [R2]", {}),
        (12, "LDGSTS.E.128 [R3], [R4]", {}),
        (11, f"DEPBAR.LE SB0, {in_flight}", {}),
        (10, "UISETP.GT UP0", {"long_scoreboard": 500}),
        (13, "HGMMA.64x128x16.F32.BF16 R8", {"barrier": 500}),
    ]
    code(trace, "triton_product", rows)
    kernel = profile(trace, *H100, {f"{TENSOR}{OF_PEAK}": 37}, name="triton_product")
    assert [row["cause"] for row in kernel["source"]["instructions"]] == [None, None, None, 0, None]
    assert "[long_scoreboard from line 11]" in page(trace) and "waits for LDGSTS at 0000, line 11" in page(trace)
    assert ids(kernel) == found
    assert all(finding["line"] == 11 and "num_stages" in finding["fix"] for finding in kernel["findings"])


def test_a_line_of_inlined_code_is_shown_with_its_file(trace):
    code(trace, "work", [(3, "MOV R0", {"wait": 100})])
    place = {"function": "work", "offset": 16}
    trace.add("instructions", file="lib/standard.py", line=170, **place).add("sass", text="FMNMX R1", **place)
    trace.add("pc_samples", kernel="work", offset=16, reason="wait", samples=100)
    profile(trace, *H100, {}, name="work")
    assert "MOV R0 [wait, line 3]" in page(trace) and "FMNMX R1 [wait, standard.py:170]" in page(trace)


@pytest.mark.parametrize(("tensor", "shown"), [(0, ""), (90, "0.9")])
def test_one_idle_unit_is_not_the_kernels_share_of_peak(trace, tensor, shown):
    profile(trace, *H100, {})
    trace.kernel("partly", 10**7, 2 * 10**7, correlation=99)
    count(trace, 99, {f"{TENSOR}{OF_PEAK}": tensor})
    rows = csv.DictReader(warpsight("kernels", trace.write(), "--format", "csv").stdout.splitlines())
    assert [row["of_peak"][:3] for row in rows if row["name"] == "partly"] == [shown]


@pytest.mark.parametrize(("example", "slow", "finding_id", "fixed"), PAIRS)
def test_the_expected_gain_is_near_what_the_fix_saved(example, slow, finding_id, fixed):
    before, after = (kernel_named(recorded(example), name) for name in (slow, fixed))
    (finding,) = before["findings"]
    saved = 1 - after["time"]["alone_ns"] / before["time"]["alone_ns"]
    assert finding["expected_saving"] == pytest.approx(saved, rel=0.25)
    assert finding["expected_saving"] < finding["saving"]


def test_stalls_that_were_counted_as_cycles_leave_no_remainder(trace):
    reasons = """long_scoreboard short_scoreboard barrier mio_throttle lg_throttle math_pipe_throttle wait not_selected
                 no_instruction branch_resolving dispatch_stall drain gmma imc_miss membar sleeping tex_throttle"""
    cycles = {**dict.fromkeys(reasons.split(), 0), "drain": 6000, "wait": 1900}
    counted = {f"smsp__warps_issue_stalled_{reason}.sum": value for reason, value in cycles.items()}
    kernel = profile(trace, *H100, {**counted, "smsp__inst_issued.sum": 100, CYCLES: 85})
    assert stalls(kernel) == pytest.approx({"drain": 0.75, "wait": 0.2375, "selected": 0.0125})
    assert kernel["metrics"][STALL.format("drain")] == 60
