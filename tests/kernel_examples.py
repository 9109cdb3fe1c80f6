"""What each kernel of the examples must show, however it was profiled."""

import re

from tracing import ROOT

# The example, its slow kernel, that kernel's finding, and the fixed kernel.
PAIRS = [
    ("coalescing", "update_shuffled<float>", "uncoalesced-access", "update_ordered<float>"),
    ("coalescing", "update_shuffled<double>", "uncoalesced-access", "update_ordered<double>"),
    ("gemm", "gemm_uncoalesced", "uncoalesced-access", "gemm_coalesced"),
    ("transpose", "transpose_conflicted", "bank-conflicts", "transpose_padded"),
    ("spills", "mix_spilled", "register-spill", "mix_in_registers"),
    ("occupancy", "reverse_oversized", "low-occupancy", "reverse_fitted"),
    ("small-grid", "scale_few_blocks", "small-grid", "scale_many_blocks"),
    ("tail-wave", "iterate_with_tail", "tail-wave", "iterate_one_wave"),
    ("divergence", "refine_mixed", "divergence", "refine_sorted"),
    ("tensor-cores", "hgemm_scalar", "tensor-cores-unused", "hgemm_wmma"),
    ("fp64", "decay_double_literals", "fp64-by-accident", "decay_float_literals"),
    ("debug-build", "smooth_debug", "debug-build", "smooth_optimized"),
]
# Rid of their fault, these still load each value once for every result that it enters.
NEXT_FINDINGS = {"gemm_coalesced": ["repeated-loads"], "smooth_optimized": ["repeated-loads"]}
# Double precision that is meant, and cuBLAS's products in half and single precision.
INNOCENT = [("fp64", "decay_in_double"), ("tensor-cores", "nvjet"), ("sgemm", "xmma_gemm")]


def kernel_named(document, part):
    (kernel,) = (kernel for kernel in document["kernels"] if part in kernel["name"])
    return kernel


def ids(kernel):
    return [finding["id"] for finding in kernel["findings"]]


def marked_line(example, finding):
    """The file and line that the example marks as this finding's, or None where the fault is in the launch."""
    for path in (ROOT / "examples" / example).glob("*.cu"):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if re.search(f"// slow: {finding}$", line):
                return path.name, number
    return None


def check_pair(document, slow_name, finding_id, fixed_name):
    """Returns the finding. What the fix really saved must be within its bound, give or take two points of noise."""
    slow, fixed = kernel_named(document, slow_name), kernel_named(document, fixed_name)
    assert ids(slow) == [finding_id]
    assert ids(fixed) == NEXT_FINDINGS.get(fixed_name, [])
    assert finding_id not in fixed["unchecked"]
    (finding,) = slow["findings"]
    saved = 1 - fixed["time"]["alone_ns"] / slow["time"]["alone_ns"]
    assert 0.15 < saved <= finding["saving"] + 0.02
    assert finding["saving"] < min(1, saved + 0.25)
    return finding
