"""What the collector hears from PyTorch's allocators and sees in Python's variables, with real PyTorch on the CPU."""

import json
import subprocess

import pytest
from recording import Machine
from simulation import ids
from tracing import ROOT, result, warpsight

LEAKS = ROOT / "tests" / "stacks" / "leaks.py"
MODELS = LEAKS.with_name("models.py")
SIZE = 1 << 26
RUNTIME = """
int cudaGetDevice(int* device) { return *device = 0; }
int cudaMallocAsync(long* block, long bytes, void* stream) { return *block = bytes, bytes >> 40 ? 2 : 0; }
int cudaFreeAsync(long block, void* stream) { return 0; }
"""
BACK_END = """
int cudaMallocAsync(long*, long, void*), cudaFreeAsync(long, void*);
void _ZN3c104cuda12device_countEv(void) {}
void take(long bytes) { long block; cudaMallocAsync(&block, bytes, 0); }
void give(long block) { cudaFreeAsync(block, 0); }
"""
ASYNC = """
import ctypes, sys, torch
back_end = ctypes.CDLL(sys.argv[1])
import driver
for call, size in ("take", 300), ("take", 500), ("give", 300), ("take", 100), ("take", 1 << 40):
    getattr(back_end, call)(ctypes.c_long(size))
"""

pytestmark = pytest.mark.slow


@pytest.fixture(params=["2.4", "2.10", "2.13"])
def record(request, conda_tool, tmp_path):
    def run(detail, *arguments, code=0):
        machine = Machine(tmp_path, is_real=False)
        command = [conda_tool(f"torch-{request.param}") / "bin" / "python", "-W", "ignore", *arguments]
        env = machine.env() | {"PYTHONPATH": str(LEAKS.parent)}
        done = warpsight("record", "-q", detail, "-o", machine.trace, "--", *command, env=env, code=code)
        return result("memory", machine.trace) | {"printed": done.stdout, "trace": machine.trace}

    return run


@pytest.mark.parametrize(
    ("mode", "variable", "line"),
    [
        ("list", "history", 'history.append({"output": output})'),
        ("attribute", "model.head.seen['outputs']", 'model.head.seen["outputs"].append(output)'),
        ("sum", "total", "total = total + loss"),
        ("elsewhere", None, None),
    ],
)
def test_the_variable_that_keeps_a_leak(record, mode, variable, line):
    found = record("--torch", LEAKS, mode)
    assert (ids(found), found["growth_step_bytes"], found["kept_by"]) == (["memory-leak"], SIZE, variable)
    assert [row["text"] for row in found["kept_at"]] == ([line] if line else [])
    assert all(LEAKS.read_text().splitlines()[row["line"] - 1].strip() == line for row in found["kept_at"])


@pytest.mark.parametrize("mode", ["tied", "flat", "wrapped"])
def test_each_module_has_its_own_tensors_from_few_looks(record, mode):
    found = record("--torch", MODELS, mode, "40")
    keys = ("weight_bytes", "gradient_bytes", "optimizer_bytes")
    ours = {row["name"]: {key: row[key] for key in keys if row[key]} for row in found["modules"]}
    assert ours == json.loads(found["printed"])
    query = "select count(distinct start_ns) from model_tensors"
    assert int(warpsight("sql", found["trace"], query, "--format", "csv").stdout.split()[-1]) < 20


def test_a_plain_recording_has_the_peak_and_the_request_that_pytorch_gave_up_on(record):
    found = record("--detail=auto", LEAKS, "refused", code=1)
    (failure,) = found["failures"]
    assert (found["peak_bytes"], found["reserved_bytes"]) == (40 * SIZE + 512, 64 * SIZE)
    assert [failure[f"{key}_bytes"] // SIZE for key in ("requested", "allocated", "reserved")] == [100, 40, 41]
    assert LEAKS.read_text().splitlines()[failure["line"] - 1].endswith("# refused")


@pytest.mark.parametrize("detail", ["--torch", "--detail=auto"])
def test_the_back_end_cuda_malloc_async(record, tmp_path, detail):
    for name, source, linked in ("libruntime.so", RUNTIME, []), ("libc10_cuda.so", BACK_END, ["libruntime.so"]):
        command = ["cc", "-shared", "-fPIC", "-o", tmp_path / name, "-xc", "-", "-xnone"]
        subprocess.run([*command, *(tmp_path / it for it in linked)], input=source, text=True, check=True)
    found = record(detail, "-c", ASYNC, tmp_path / "libc10_cuda.so")
    assert (found["peak_bytes"], found["end_bytes"], found["reserved_bytes"]) == (800, 600, None)
    assert [(row["requested_bytes"], row["allocated_bytes"]) for row in found["failures"]] == [(1 << 40, 600)]
