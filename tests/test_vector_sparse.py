"""The kernels, baselines and transformer of examples/vector-sparse: emulated, compiled, and on a GPU."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from tracing import ROOT
from vector_sparse_example import EXAMPLE, emulated, run, tallies

NVCC = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
EMULATION = ROOT / "tests" / "vector_sparse"
OWN = {(operation, kernel) for operation in ("spmm", "sddmm") for kernel in ("core", "wmma", "mma")}
HOPPER = {(operation, kernel) for operation in ("spmm", "sddmm") for kernel in ("wgmma", "auto")}
LIBRARIES = {
    ("spmm", "cublas"),
    ("spmm", "csr"),
    ("spmm", "ell"),
    ("sddmm", "cublas"),
    ("sddmm", "csr"),
    ("sddmm", "bsr"),
}

needs_nvcc = pytest.mark.skipif(not NVCC, reason="needs nvcc")


def assert_all_right(output):
    found = tallies(output)
    assert set(found) | HOPPER == OWN | HOPPER | LIBRARIES
    assert all(passed >= 20 and failed == 0 for passed, failed, _ in found.values()), output
    assert all(found[kernel][2] == 0 for kernel in OWN), output


def test_every_emulated_kernel_and_baseline_matches_fp64():
    output = emulated("check", "--large", 0, "--seed", 1).stdout
    assert_all_right(output)
    assert set(tallies(output)) >= HOPPER


@pytest.mark.slow
def test_the_largest_blocks_match_fp64():
    found = tallies(emulated("check", "--large", 0, "--kernel", "own", "--warps", 16).stdout)
    assert found == dict.fromkeys(OWN, (40, 0, 0)) | dict.fromkeys(HOPPER, (0, 0, 40))


def copy_of_example(folder):
    shutil.copytree(ROOT / "examples", folder / "examples", ignore=shutil.ignore_patterns("bin", "prof"))
    return folder / "examples" / "vector-sparse"


def make(example, *words):
    return run("make", "-s", "-C", example, f"NVCC={NVCC}", f"PYTHON={sys.executable}", *words)


@needs_nvcc
def test_it_builds_for_sm_80_and_sm_90_with_no_warning_and_no_spill(tmp_path):
    example = copy_of_example(tmp_path)
    # -O0 is for the host's code alone.
    report = make(example, "-j2", "NVCCFLAGS=-O0 -Xptxas -v", "bin/spmm/wgmma.o", "bin/sddmm/wgmma.o", "-O").stderr
    report += make(example, "-j2", "ARCH=compute_80", "NVCCFLAGS=-O0 -code=sm_80,sm_90 -Xptxas -v", "-O").stderr
    assert "warning" not in report and "Performance Loss" not in report
    targets = re.findall(r"Compiling entry function '\w+' for '(\w+)'", report)
    assert targets.count("sm_80") == targets.count("sm_90") > 20
    assert targets.count("sm_90a") > 10
    assert report.count(" 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads") == len(targets)
    assert (example / "bin" / "vector-sparse").exists() and (example / "bin" / "libvector_sparse.so").exists()


def build_emulated(example, output, *more):
    includes = [f"-I{folder}" for folder in (EMULATION, example, example.parent)]
    sources = [EMULATION / name for name in ("block.cpp", "kernels.cpp", "runtime.cpp")]
    cuda = Path(NVCC).resolve().parent.parent / "include"
    run("g++", "-std=c++20", "-O1", "-fno-strict-aliasing", *includes, "-isystem", cuda, *sources, *more, "-o", output)
    return output


@pytest.mark.slow
@needs_nvcc
def test_the_check_finds_a_fault_planted_in_each_kernel(tmp_path):
    example = copy_of_example(tmp_path)
    for name, right, wrong in [
        ("spmm/core.cuh", "sum, 16)", "sum, 4)"),
        ("spmm/wmma.cuh", "      wait_for_copies();\n      __syncwarp();", "      wait_for_copies();"),
        ("spmm/mma.cuh", "  __syncthreads();\n", ""),
        ("sddmm/core.cuh", "share.lane % 8 == 0 && j <", "share.lane % 8 == 0 && j + 1 <"),
        ("sddmm/wmma.cuh", "const bool is_inside = depth + column <", "const bool is_inside = depth + column <="),
        ("sddmm/mma.cuh", "{a[at].z, a[at].w}", "{a[at].w, a[at].z}"),
        ("spmm/wgmma_output.cuh", "    __syncwarp();\n", ""),
        ("sddmm/wgmma.cuh", "mask & (bit - 1)", "mask & (bit - 1) / 2"),
    ]:
        text = (example / name).read_text()
        assert text.count(right) == 1, name
        (example / name).write_text(text.replace(right, wrong))
    program = build_emulated(example, tmp_path / "planted", EMULATION / "libraries.cpp", example / "study" / "main.cpp")
    found = tallies(run(program, "check", "--large", 0, "--seed", 1, code=1).stdout)
    assert {kernel for kernel, (_, failed, _) in found.items() if failed} == OWN | HOPPER


@pytest.mark.slow
@needs_nvcc
def test_the_emulated_transformer_matches_masked_dense_attention(conda_tool, tmp_path):
    bindings = EXAMPLE / "transformer" / "bindings.cpp"
    library = build_emulated(EXAMPLE, tmp_path / "emulated.so", bindings, "-shared", "-fPIC")
    python = conda_tool("torch-2.10") / "bin" / "python"
    assert run(python, EMULATION / "attention_cases.py", library, "cpu").stdout == "all right\n"
    check = [python, EXAMPLE / "transformer" / "run.py", "--check"]
    # The second leaves some queries with no key.
    for flags in (["--sequence", 104, "--sparsity", 0.5], ["--sequence", 22, "--v", 2]):
        assert run(*check, "--device", "cpu", "--library", library, *flags).stdout.count("  ok\n") == 2


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    example = copy_of_example(tmp_path_factory.mktemp("vector-sparse"))
    make(example, f"-j{os.cpu_count()}")
    return example


@pytest.mark.gpu
def test_every_kernel_and_baseline_matches_fp64(built):
    assert_all_right(make(built, "check").stdout)


@pytest.mark.gpu
def test_the_kernels_are_clean_under_compute_sanitizer(built):
    assert len(re.findall(r"SUMMARY: 0 (errors|hazards)", make(built, "sanitize").stdout)) == 5


@pytest.mark.gpu
def test_the_transformer_matches_masked_dense_attention_and_needs_less_memory(built):
    script = built / "transformer" / "run.py"
    assert run(sys.executable, script, "--check").stdout.count("  ok\n") == 2
    cases = [EMULATION / "attention_cases.py", built / "bin" / "libvector_sparse.so", "cuda"]
    assert run(sys.executable, *cases).stdout == "all right\n"
    table = run(sys.executable, script, "--steps", 2).stdout.splitlines()[2:]
    peaks = {line.split()[0]: float(line.split()[-1]) for line in table}
    assert max(peaks["sparse"], peaks["fused"]) < peaks["plain"]
