"""The kernels of bench/kernel_fixes as an H100 ran them, and Triton products in stated traces."""

import functools

import pytest
from kernel_examples import ids
from test_other_gpus import OF_PEAK, TENSOR, profile
from tracing import FIXTURES, result


@functools.cache
def recorded():
    paths = [FIXTURES / "kernels" / f"{language}-fixes.wsp" for language in ("triton", "cuda")]
    return [row for path in paths for row in result("kernels", path)["kernels"] if row["metrics"]]


def kernel(described):
    """A name, and then a part of its variant's label."""
    name, _, label = described.partition(" ")
    (found,) = (
        row for row in recorded() if row["short_name"] == name and label in (row["variant"] or {"label": ""})["label"]
    )
    return found


SLOW_SWIGLU, FIXED_SWIGLU = "swiglu num_stages=2", "swiglu BM=128, BN=128"
PAIRS = [
    ("linear_gelu BLOCK_M=64", "repeated-loads", "linear_gelu BLOCK_M=128"),
    ("rms_backward", "atomic-contention", "rms_backward_fixed"),
    ("feature_stats", "uncoalesced-access", "feature_stats_fixed"),
    ("to_channels_first ROWS=1,", "uncoalesced-access", "to_channels_first ROWS=32"),
    (SLOW_SWIGLU, "repeated-loads", FIXED_SWIGLU),
    ("head_norm ROWS=1,", "tiny-blocks", "head_norm ROWS=8"),
    ("grey_histogram", "atomic-contention", "grey_histogram_fixed"),
    ("nearest_centre", "uncoalesced-access", "nearest_centre_fixed"),
    ("blur", "repeated-loads", "blur_fixed"),
    ("drift", "uncoalesced-access", "drift_fixed"),
    ("manhattan", "repeated-loads", "manhattan_fixed"),
    ("potential", "fp64-by-accident", "potential_fixed"),
]
TOO_FAR_OFF = ("linear_gelu", "feature_stats", "nearest_centre", "potential")


@pytest.mark.parametrize(("slow", "finding_id", "fixed"), PAIRS)
def test_the_first_finding_bounds_its_fixs_gain_and_goes_with_it(slow, finding_id, fixed):
    before, after = kernel(slow), kernel(fixed)
    first = before["findings"][0]
    saved = 1 - after["time"]["median_ns"] / before["time"]["median_ns"]
    assert first["id"] == finding_id and finding_id not in ids(after)
    assert saved <= first["saving"]
    assert saved == pytest.approx(first["expected_saving"], rel=0.35 if slow.startswith(TOO_FAR_OFF) else 0.25)


def test_a_tiles_advice_names_the_present_values_and_the_new_ones():
    tile, stages = kernel(SLOW_SWIGLU)["findings"]
    assert "from 64 x 64 to 128 x 128, the loop's step along K from 32 to 64, num_warps from 4 to 8" in tile["fix"]
    assert stages["fix"].startswith("Change num_stages from 2 to 3. It has BM=64, BN=64, BK=32")
    assert "8 times as much" in kernel("head_norm ROWS=1,")["findings"][0]["fix"]


def test_every_stall_of_a_default_recording_has_a_name():
    for row in recorded():
        shares = {stall["name"]: stall["share"] for stall in row["warps"]["stalls"]}
        assert "other" not in shares and sum(shares.values()) == pytest.approx(1)
    assert kernel("rms_backward")["warps"]["stalls"][0]["name"] == "membar"
    assert kernel("grey_histogram")["warps"]["stalls"][0]["name"] == "drain"


def product(trace, tile, stages, tensor, compute=10, special=0, grid_x=4096, capability=90, **variant):
    rows, columns, depth = tile
    built = {"warps": 8, "stages": stages, "registers": 32, "shared_bytes": 0, "products": 1, "operand_bits": 16}
    sizes = {"tile_rows": rows, "tile_columns": columns, "tile_depth": depth}
    trace.add("triton_variants", kernel="work", constants="", **sizes, **{**built, **variant})
    loads = {TENSOR: tensor, "sm__inst_executed": compute, "sm__inst_executed_pipe_xu": special}
    metrics = {f"{name}{OF_PEAK}": load for name, load in loads.items()}
    metrics["l1tex__m_xbar2l1tex_read_bytes.sum"] = 3e9
    return profile(trace, "NVIDIA H100 80GB HBM3", capability, metrics, grid_x=grid_x)


ATTENTION = {"products": 2, "chained": 1, "compute": 33, "special": 20}


@pytest.mark.parametrize(
    ("tile", "stages", "tensor", "more", "found", "words"),
    [
        ((128, 256, 64), 2, 37, {}, ["shallow-pipeline"], "Change num_stages from 2 to 3."),
        ((128, 256, 64), 3, 81, {}, [], None),
        # Three such stages would not fit an SM of this generation.
        ((128, 256, 64), 2, 37, {"capability": 86}, ["shallow-pipeline"], "along K from 64 to 32 and num_stages"),
        ((64, 64, 128), 3, 49, ATTENTION, ["serial-softmax"], "cuDNN"),
        ((64, 64, 128), 3, 49, {**ATTENTION, "special": 0}, [], None),
        ((32, 32, 128), 3, 22, ATTENTION, ["repeated-loads"], "from 32 x 32 to 64 x 64"),
    ],
)
def test_a_product_is_judged_by_its_tile_and_stages(trace, tile, stages, tensor, more, found, words):
    judged = product(trace, tile, stages, tensor, **more)
    assert ids(judged) == found
    assert words is None or words in judged["findings"][0]["fix"]


def test_no_larger_tile_is_advised_where_it_would_leave_multiprocessors_idle(trace):
    assert "repeated-loads" not in ids(product(trace, (128, 128, 64), 3, 50, grid_x=100))
