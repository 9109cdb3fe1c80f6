"""Findings about programs in JAX and CuPy, each beside its nearest healthy kin."""

from contextlib import contextmanager

import pytest
from simulation import MS, US, Program, ids

FFT = "void regular_fft_factor<256u, EPT<16u>, double>(kernel_arguments_t<unsigned int>)"
MULTIPLY = "cupy_multiply__complex128_complex128_complex128"
OPERATIONS = ["wrapped_multiply", "input_concatenate_fusion", "wrapped_add", "wrapped_sine"]


@pytest.fixture
def program(tmp_path):
    return Program(tmp_path / "run.wsp")


def thunk(program, operation):
    return program.range(f"Thunk:#hlo_op={operation}#")


@contextmanager
def module(program, name):
    with program.range(f"XlaModule:#hlo_module=jit_{name},program_id=0#"):
        program.host(US)
        yield


def launch(program, kernels, time):
    for kernel in kernels:
        with thunk(program, kernel):
            program.launch(kernel, time * US)


def jitted(program, name, kernels, time):
    with module(program, name):
        launch(program, kernels, time)


def test_large_operations_outside_jit_are_to_be_fused(program):
    for _ in range(30):
        for kernel in OPERATIONS:
            jitted(program, kernel, [kernel], 300)
    first = program.explain()["findings"][0]
    assert (first["id"], first["share"]) == ("fusion-candidates", pytest.approx(0.9, abs=0.02))
    assert "jax.jit" in first["fix"]


@pytest.mark.parametrize("kernels", [OPERATIONS, ["loop_add_fusion"]])
def test_a_jitted_step_is_fused_already(program, kernels):
    for _ in range(60):
        jitted(program, "step", kernels, 300)
    assert ids(program.explain()) == []


def sampler(program, reads_at_once=False):
    for _ in range(10):
        for _ in range(50):
            program.host(60 * US)
            program.copy(16)
            jitted(program, "likelihood", ["loop_multiply_fusion", "input_reduce_fusion"], 2)
            if reads_at_once:
                program.copy(4, up=False, wait=True)
        for _ in range(0 if reads_at_once else 50):
            program.host(20 * US)
            program.copy(4, up=False, wait=True)
        program.host(MS)
    return program.explain()


def test_a_loop_of_small_jitted_calls_is_to_be_batched(program):
    explained = sampler(program)
    first = explained["findings"][0]
    assert first["id"] == "unbatched-calls" and "jax.vmap" in first["fix"]
    # Only the kernels are left.
    assert first["share"] == pytest.approx(1 - 500 * 4 * US / explained["run_ns"], abs=0.04)


def test_calls_that_may_depend_on_a_result_are_not_batched(program):
    found = ids(sampler(program, reads_at_once=True))
    assert found and "unbatched-calls" not in found


def test_a_loop_inside_one_jitted_call_is_no_python_loop(program):
    for _ in range(10):
        with module(program, "scan"), thunk(program, "while"):
            for _ in range(50):
                program.host(20 * US)
                launch(program, ["loop_multiply_fusion", "input_reduce_fusion"], 2)
    assert ids(program.explain()) == ["launch-bound"]


def waves(program, *kernels):
    for _ in range(30):
        for kernel in (MULTIPLY, FFT, *kernels):
            program.launch(kernel, 400 * US)
    return program.explain()


def test_cupys_default_doubles_are_found(program):
    first = waves(program)["findings"][0]
    assert (first["id"], first["share"]) == ("fp64-by-accident", pytest.approx(0.5, abs=0.02))
    assert "complex64" in first["fix"]


@pytest.mark.parametrize("kernel", ["cupy_sum", "relax"])
def test_doubles_beside_a_sum_or_the_users_own_kernel_get_only_a_note(program, kernel):
    explained = waves(program, kernel)
    assert ids(explained) == []
    assert any("float64" in note for note in explained["notes"])
