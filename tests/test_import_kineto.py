"""PyTorch profiler traces."""

import gzip
import json
import random
import subprocess
import sys

import pytest
from foreign import EPOCH_NS, PID, SOME_LAUNCHES, findings_of, kineto_events, kineto_text, save, select, span
from tracing import ROOT, WARPSIGHT, by_name, summary, warpsight

EVENTS = [*kineto_events(SOME_LAUNCHES), span("user_annotation", "décodage 😀", 10**9, 100)]
CLEAN = kineto_text(EVENTS)
SAVED_OTHERWISE = {
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "utf-16": CLEAN.encode("utf-16"),
    "one line": json.dumps({"traceEvents": EVENTS}, separators=(",", ":")),
    "sorted keys": json.dumps({"traceEvents": EVENTS}, sort_keys=True, indent="\t"),
    "bare list": json.dumps(EVENTS),
    "one event a line": "".join(json.dumps(event) + "\n" for event in EVENTS),
    "shuffled": kineto_text(random.Random(1).sample(EVENTS, len(EVENTS))),
    "spare comma": CLEAN.replace("}\n ]", "},\n ]"),
    "quoted numbers": kineto_text([event | {"ts": str(event["ts"]), "tid": str(event["tid"])} for event in EVENTS]),
    "log lines around it": f"[INFO] saving the trace\nTrace of run 7\n{CLEAN}\nDone.\n",
    "blank lines first": "\n" * 5000 + CLEAN,
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "trace.json"


@pytest.mark.parametrize("form", SAVED_OTHERWISE)
def test_saved_another_way_gives_the_clean_result(form, path):
    clean = findings_of(save(path, CLEAN))
    assert clean["ranges"][0]["name"] == "décodage 😀" and clean["ranges"][0]["kernels"] == len(SOME_LAUNCHES)
    assert findings_of(save(path, SAVED_OTHERWISE[form])) == clean


@pytest.mark.parametrize("written", ["1700000000000000.123", "1.700000000000000123e15", '"1700000000000000.1234"'])
def test_epoch_microseconds_keep_their_nanoseconds(written, path):
    save(
        path,
        kineto_text([span("kernel", "a", "TS", 0.001), span("kernel", "b", 1700000000000001, 1)]).replace(
            '"TS"', written
        ),
    )
    assert summary(path)["devices"][0]["span_ns"] == 2000 - 123


@pytest.mark.parametrize("base_is_last", [False, True])
def test_ranks_with_different_bases_share_one_clock(base_is_last, tmp_path):
    for rank in (0, 1):
        members = {"traceEvents": [span("kernel", "k", 50, 1, 0, 7)], "distributedInfo": {"rank": rank}}
        base = {"baseTimeNanoseconds": EPOCH_NS + 777 * rank}
        save(tmp_path / f"{9 - rank}.json", json.dumps(members | base if base_is_last else base | members))
    found = summary(tmp_path)
    assert sorted(device["rank"] for device in found["devices"]) == [0, 1]
    assert found["duration_ns"] == 1777


def test_trace_moved_to_start_at_zero_keeps_its_first_kernel(path):
    found = summary(save(path, kineto_text([span("kernel", "k", 0, 5), span("kernel", "k", 10, 5)])))
    assert (found["totals"]["kernel_ns"], found["warnings"]) == (10_000, [])


def test_operators_steps_and_python_calls(path):
    inputs = {"Input_Dims": [[8, 16], [], [16]], "Input_type": ["c10::BFloat16", "Scalar", "float"]}
    events = [
        span("user_annotation", "ProfilerStep#3", 10, 90),
        span("python_function", "train.py(12): main", 11, 80),
        span("python_function", "nn.Module: Linear_0", 12, 70),
        span("cpu_op", "aten::addmm", 13, 60, **inputs),
        span("gpu_user_annotation", "ProfilerStep#3", 20, 70, 0, 7),
        {"ph": "B", "cat": "user_annotation", "name": "by hand", "pid": PID, "tid": PID, "ts": 14},
        {"ph": "E", "pid": PID, "tid": PID, "ts": 19},
    ]
    assert select(
        save(path, kineto_text(events)), "SELECT kind, name, detail, duration_ns FROM ranges ORDER BY start_ns"
    ) == [
        ("step", "ProfilerStep#3", None, 90_000),
        ("python", "train.py(12): main", None, 80_000),
        ("module", "Linear_0", None, 70_000),
        ("operator", "aten::addmm", "BFloat16[8, 16], Scalar, float[16]", 60_000),
        ("annotation", "by hand", None, 5000),
    ]


def test_layout_of_2021(path):
    events = [
        span("Runtime", "cudaLaunchKernel", 11, 2, tid=str(PID), correlation=5, external_id=2),
        span("Operator", "aten::relu", 10, 9, External_id=2, Call_stack="model.py(54): forward;train.py(9): main"),
        span("Kernel", "relu", 15, 3, 0, "stream 7", correlation=5, grid=[4, 2, 1], block=[64, 1, 1]),
        span("Memcpy", "Memcpy HtoD (Pageable -> Device)", 20, 3, 0, "stream 9", bytes=64),
    ]
    save(path, kineto_text(events))
    assert select(path, "SELECT stream, grid_x, grid_y, block_x FROM kernels JOIN shapes ON shapes.id = shape") == [
        (7, 4, 2, 64)
    ]
    assert select(path, "SELECT kind, source, bytes, stream FROM memcpys") == [("host to device", "pageable", 64, 9)]
    assert select(path, "SELECT function, file, line FROM api_calls JOIN frames ON frames.id = stack") == [
        ("forward", "model.py", 54)
    ]


def test_collectives_from_the_kernel_or_its_operator(path):
    described = {
        "Collective_name": "allreduce",
        "In_msg_nelems": 100,
        "Out_msg_nelems": 100,
        "dtype": "Float",
        "Group_size": 8,
    }
    events = [
        span("kernel", "ncclDevKernel_AllReduce", 10, 5, correlation=1, **described),
        span("kernel", "ncclKernel_Broadcast", 20, 5, correlation=2, External_id=9),
        span("user_annotation", "nccl:broadcast", 15, 2, External_id=9, Input_Dims=[[3, 5]], Input_type=["c10::Half"]),
    ]
    found = select(save(path, kineto_text(events)), "SELECT correlation, operation, bytes, ranks FROM collectives")
    assert sorted(found) == [(1, "allreduce", 400, 8), (2, "broadcast", 30, None)]


def test_a_collective_that_kineto_did_not_link_is_found_by_its_launch(path):
    events = [span("user_annotation", "nccl:all_reduce", 10, 5, External_id=9, Input_Dims=[[7]], Input_type=["float"])]
    for number, ts, thread in (21, 12, PID), (22, 13, PID + 1), (23, 16, PID), (24, 8, PID):
        own = {"correlation": number, "External_id": number}
        events.insert(0, span("cuda_runtime", "cudaLaunchKernel", ts, 1, tid=thread, **own))
        events.append(span("kernel", "ncclKernel_AllReduce", 10 * ts, 5, **own))
    found = select(save(path, kineto_text(events)), "SELECT correlation, operation, bytes FROM collectives")
    assert found == [(21, "allreduce", 28)]


def test_memory_counts_what_was_allocated_before_the_trace(path):
    block = {"Device_Type": 1, "Device_Id": 0, "Bytes": 512, "Total_Allocated": 1536, "Total_Reserved": 2048}
    save(path, kineto_text([*EVENTS, span("cpu_instant_event", "[memory]", 10**9, 0, **block) | {"ph": "i"}]))
    assert summary(path)["totals"]["peak_device_bytes"] == 1536
    assert select(path, "SELECT bytes, allocated_bytes, reserved_bytes FROM torch_memory") == [(512, 1536, 2048)]


def test_faults_that_kineto_has_written(path):
    events = kineto_text(
        [span("user_annotation", "NAME", 1, 9), span("kernel", "k", 2, 3, occupancy="INF", path="PATH")]
    )
    save(path, events.replace("NAME", 'say "hi", twice').replace('"INF"', "inf").replace("PATH", r"C:\Users\x"))
    found = summary(path)
    assert list(by_name(found["ranges"])) == ['say "hi", twice'] and found["totals"]["kernel_ns"] == 3000


def test_lost_records_make_the_trace_incomplete(path):
    found = summary(save(path, kineto_text(EVENTS, WARNING=["[0] Exceeded max GPU buffer count (5 > 4)"])))
    assert not found["complete"] and "lost GPU records" in found["warnings"][0]


def test_cut_at_any_byte(path):
    data = kineto_text(EVENTS[:3]).encode()
    counts = []
    for size in range(data.index(b"[") + 1, len(data), 5):
        found = summary(save(path, data[:size]))
        assert not found["complete"]
        counts.append(found["totals"]["kernels"])
    assert counts == sorted(counts) and set(counts) == {0, 1, 2}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace('"ph": "X",', '"ph" "X",', 1), "on line 5"),
        (CLEAN + CLEAN, "more follows the end"),
        ('{"traceEvents": [' + "[" * 100_000, "nested more than 256 deep"),
        (lambda: '{"traceEvents": [{"name": "' + "x" * 70_000_000, "more than 64 MiB"),
        (lambda: gzip.compress(b'{"traceEvents": [' + b" " * 40_000_000), "more than 500 times its size"),
    ],
    ids=["syntax", "two traces", "nesting", "length", "expansion"],
)
def test_refusals_name_the_cause(content, message, path):
    assert message in warpsight("summary", save(path, content() if callable(content) else content), code=2).stderr


@pytest.mark.slow
def test_large_trace_opens_in_bounded_memory():
    command = [
        sys.executable,
        ROOT / "bench" / "import_speed.py",
        "2000",
        "--rounds=1",
        "--no-peer",
        "--program",
        WARPSIGHT,
    ]
    megabytes = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()[-2]
    assert int(megabytes) < 512
