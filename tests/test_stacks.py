"""`record --stacks`: the lines behind CUDA calls, and samples that leave the program alone."""

import json
import platform
import re
import shutil
import subprocess
import sys
from collections import Counter

import pytest
from recording import FAKE, warns
from tracing import ROOT, summary, warpsight

pytestmark = pytest.mark.unsanitized

PROGRAMS = ROOT / "tests" / "stacks"
LAUNCH_MARKS = ["aligned", "coroutine", "inlined", "thread"]
KERNEL = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
needs_cpu_timers = pytest.mark.skipif(KERNEL < (5, 10), reason="running C++ is sampled from Linux 5.10")


@pytest.fixture
def record(machine):
    def run(*command, flags=("--stacks",), env=None):
        done = warpsight("record", "-f", "-o", machine.trace, *flags, "--", *command, env=machine.env() | (env or {}))
        return {**summary("--by", "line", machine.trace), "stdout": done.stdout}

    return run


@pytest.fixture(params=["own", *(pytest.param(f"3.{minor}", marks=pytest.mark.slow) for minor in (10, 12, 13, 14))])
def python(request, conda_tool):
    return sys.executable if request.param == "own" else conda_tool(f"python-{request.param}") / "bin" / "python"


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    """Compiles native.cpp against the stand-in driver's symbols; the machine decides which driver it then loads."""
    folder = tmp_path_factory.mktemp("native")

    def build(flags):
        program = folder / f"app{flags.replace(' ', '')}"
        if not program.exists():
            command = ["g++", *flags.split(), PROGRAMS / "native.cpp", FAKE / "libcuda.so.1", "-pthread", "-ldl"]
            subprocess.run([*command, "-Wl,--allow-shlib-undefined", "-o", program], check=True)
        return program

    return build


def marks(rows):
    """The comment that ends each row's source line, which is checked against the file."""
    for row in rows:
        with open(row["file"]) as source:
            assert source.read().split("\n")[row["line"] - 1].strip() == row["text"]
    return [row["text"].rpartition("// ")[2] for row in rows]


def sampled(found, function, key="total_ns"):
    return sum(row[key] or 0 for row in found["samples"] if (row["function"] or "").startswith(function))


def test_python_lines_are_those_that_the_interpreter_reports(record, python):
    found = record(python, PROGRAMS / "lines.py")
    expected = Counter(map(tuple, json.loads(found["stdout"])))
    lines = {(row["file"], row["line"], row["function"].rpartition(".")[2]): row["kernels"] for row in found["lines"]}
    assert lines == expected
    assert [row["text"] for row in found["line_calls"] if row["name"] == "cuCtxSynchronize"] == ["driver.wait()"]


def test_python_samples_name_what_the_host_did(record, python):
    found = record(python, PROGRAMS / "idle.py")
    assert sampled(found, "compute") > 200e6
    (waiting,) = (row for row in found["samples"] if "timeout=0.3" in (row["text"] or ""))
    assert waiting["total_ns"] > 200e6
    assert "threading.py" in waiting["inside"]
    assert waiting["waiting_ns"] > 0.8 * waiting["total_ns"]


def test_python_survives_fast_sampling_and_gets_no_signal(record, python):
    found = record(python, "-W", "ignore", PROGRAMS / "churn.py", "1", flags=["--sample-every", "100us"])
    assert found["stdout"] == "handles SIGURG: False\n"
    # Once the tree of stacks is full, a new stack ends at one of the launch's callers.
    callers = {"<genexpr>", "made", "<module>", "work", "for_ever"} if warns(found, "different stacks") else set()
    # The launch that is under way as the interpreter shuts down has a native stack.
    native = [row for row in found["lines"] if (row["file"] or "").endswith((".c", ".h"))]
    assert sum(row["kernels"] for row in native) <= 1
    functions = {row["function"] for row in found["lines"] if row not in native} - {None}
    assert {name.rpartition(".")[2] for name in functions} - callers == {"nest"}
    assert sampled(found, "nest") > 0


@pytest.mark.slow
def test_another_python_gets_a_warning_and_native_stacks(record, conda_tool):
    found = record(conda_tool("python-3.9") / "bin" / "python", PROGRAMS / "idle.py")
    assert warns(found, "can't read the frames of Python 3.9.")
    assert found["totals"]["kernels"] == 2
    assert all(row["binary"] for row in found["lines"])


def test_samples_can_be_turned_off(record):
    found = record(sys.executable, PROGRAMS / "idle.py", flags=["--sample-every", "0"])
    assert found["samples"] == []
    assert [row["text"] for row in found["lines"]] == ["driver.launch()"] * 2


@pytest.mark.parametrize("period", ["1us", "2s", "soon"])
def test_a_bad_period_is_refused(period):
    assert "--sample-every" in warpsight("record", "--sample-every", period, "true", code=2).stderr


def test_without_stacks_it_gives_the_command(record, machine):
    found = record(sys.executable, PROGRAMS / "idle.py", flags=["--detail", "off"])
    assert [(row["file"], row["kernels"]) for row in found["lines"]] == [(None, 2)]
    shown = " ".join(warpsight("summary", "--by", "line", machine.trace).stdout.split())
    assert f"warpsight record --stacks --detail off -- {sys.executable} {PROGRAMS / 'idle.py'}" in shown


def test_torch_says_when_there_is_no_pytorch(record):
    found = record(sys.executable, PROGRAMS / "idle.py", flags=["--torch"])
    assert any("found no PyTorch" in note for note in found["notes"])
    assert found["lines"][0]["text"] == "driver.launch()"


@pytest.mark.parametrize(
    "flags", ["-g", "-g -O2", "-g1 -O2 -no-pie -gz", "-gdwarf-4 -O2 -flto", "-g -O2 -gsplit-dwarf"]
)
def test_native_lines(record, native, flags):
    found = record(native(flags), "calls")
    assert sorted(marks(found["lines"])) == LAUNCH_MARKS
    calls = dict(zip(marks(found["line_calls"]), found["line_calls"], strict=True))
    assert (calls["allocate"]["name"], calls["wait"]["name"]) == ("cuMemAlloc", "cuCtxSynchronize")
    assert calls["aligned"]["function"].startswith("aligned")


def test_without_debug_information_it_names_functions_and_the_flag(record, native, machine):
    found = record(native("-O2"), "calls")
    assert {"aligned(int)", "calls()"} < {row["function"] for row in found["lines"]}
    assert {row["line"] for row in found["lines"]} == {None}
    assert "build app-O2 with -g" in warpsight("summary", "--by", "line", machine.trace).stdout


def test_lines_need_no_other_program(record, native):
    found = record(native("-g"), "calls", env={"PATH": "/nowhere"})
    assert sorted(marks(found["lines"])) == LAUNCH_MARKS


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_lines_come_from_a_debug_file_only_of_the_same_build(record, native, tmp_path, build_id):
    program, debug_file = tmp_path / "stripped", tmp_path / "app.debug"
    built, other = (native(f"-g {level} -Wl,--build-id={build_id}") for level in ("-O2", "-O0"))
    subprocess.run(["objcopy", "--only-keep-debug", built, debug_file], check=True)
    subprocess.run(["objcopy", "--strip-all", f"--add-gnu-debuglink={debug_file}", built, program], check=True)
    assert sorted(marks(record(program, "calls")["lines"])) == LAUNCH_MARKS
    subprocess.run(["objcopy", "--only-keep-debug", other, debug_file], check=True)
    assert {row["line"] for row in record(program, "calls")["lines"]} == {None}


def test_damaged_debug_information_is_named_and_functions_stay(record, native, tmp_path):
    (tmp_path / "noise").write_bytes(b"\xfe" * 1000)
    damage = f"--update-section=.debug_info={tmp_path}/noise"
    subprocess.run(["objcopy", damage, native("-g"), tmp_path / "damaged"], check=True)
    found = record(tmp_path / "damaged", "calls")
    assert "aligned(int)" in {row["function"] for row in found["lines"]}
    assert any("Frames in damaged lack lines" in note for note in found["notes"])


def test_a_program_that_is_gone_keeps_its_addresses(record, native, machine, tmp_path):
    program = shutil.copy(native("-g"), tmp_path / "gone")
    found = record("sh", "-c", f"{program} calls; rm {program}")
    assert any("the file was gone" in note for note in found["notes"])
    assert "gone+0x" in warpsight("summary", "--by", "line", machine.trace).stdout


@needs_cpu_timers
@pytest.mark.parametrize("flags", ["-g", "-g -O2", "-g -O2 -fno-omit-frame-pointer"])
def test_native_samples_running_and_asleep(record, native, flags):
    found = record(native(flags), "idle")
    assert sampled(found, "compute") > 200e6
    assert sampled(found, "fetch", "waiting_ns") > 200e6
    assert sampled(found, "read_input", "waiting_ns") > 200e6
    assert marks([row for row in found["samples"] if row["function"] == "fetch()"]) == ["sleep"]


@needs_cpu_timers
def test_native_sampling_interrupts_no_call_and_takes_no_lock(record, native):
    found = record(native("-g"), "interruptions", flags=["--sample-every", "100us"])
    assert found["stdout"] == "0 interrupted\n"
    assert sampled(found, "count_interruptions") > 100e6


@needs_cpu_timers
def test_a_programs_own_handler_is_left_alone(record, native):
    found = record(native("-g"), "own-handler")
    assert any("uses SIGURG itself" in note for note in found["notes"])


@pytest.mark.gpu
@pytest.mark.parametrize("flags", ["-g", "-g -O3", "-g -O3 -cudart shared"])
def test_lines_through_the_runtime(tmp_path, flags):
    nvcc = shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"
    subprocess.run([nvcc, "-arch=native", *flags.split(), PROGRAMS / "runtime.cu", "-o", tmp_path / "app"], check=True)
    warpsight("record", "--stacks", "-o", tmp_path / "run.wsp", tmp_path / "app")
    found = summary("--by", "line", tmp_path / "run.wsp")
    assert sorted(marks(found["lines"])) == ["copy", "plain", "template", "thrust"]
    assert {"allocate", "wait"} < set(marks(found["line_calls"]))
