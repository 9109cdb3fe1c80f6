"""Nsight Systems exports and reports, and nvprof databases."""

import re
import sqlite3
import struct
import subprocess
from pathlib import Path

import pytest
from foreign import (
    EPOCH_NS,
    GLOBAL_PID,
    GLOBAL_TID,
    PID,
    SOME_LAUNCHES,
    Launch,
    findings_of,
    gpu_row,
    save,
    select,
    string_rows,
    write_database,
    write_nsys,
    write_nvprof,
)
from tracing import by_name, summary, warpsight

ONE = [Launch("k", 2000, 3000, at=1500)]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "trace.db"


def nvtx(start, end, kind, text=None, **columns):
    return {"start": start, "end": end, "eventType": kind, "text": text, "globalTid": GLOBAL_TID, **columns}


def test_export_with_no_events_opens(path):
    found = summary(write_nsys(path, []))
    assert found["complete"] and found["totals"]["kernels"] == 0


def test_copies_fills_graphs_and_unified_memory(path):
    here = {"globalPid": GLOBAL_PID}
    write_nsys(
        path,
        [],
        MEMCPY=[
            gpu_row(10, 20, bytes=1, copyKind=1, srcKind=0, dstKind=2, **here),
            gpu_row(20, 30, bytes=2, copyKind=10, srcKind=2, dstKind=2, srcDeviceId=0, dstDeviceId=3, **here),
            gpu_row(30, 40, bytes=4096, copyKind=12, **here),
        ],
        MEMSET=[gpu_row(40, 50, bytes=8, **here)],
        GRAPH_TRACE=[gpu_row(50, 60, graphId=4, **here)],
        CUDA_UM_GPU_PAGE_FAULT_EVENTS=[gpu_row(25, 29, numberOfPageFaults=6, **here)],
        CUDA_GPU_MEMORY_USAGE_EVENTS=[
            {"start": at, "deviceId": 0, "bytes": 100, "memKind": 2, "memoryOperationType": free, **here}
            for at, free in ((1, 0), (2, 0), (3, 1), (4, 0))
        ],
    )
    assert select(path, "SELECT kind, source, peer_device FROM memcpys ORDER BY bytes") == [
        ("host to device", "pageable", None),
        ("peer to peer", "device", 3),
        ("device to host", "managed", None),
    ]
    assert select(path, "SELECT kind, bytes, faults FROM migrations ORDER BY start_ns") == [
        ("GPU page fault", None, 6),
        ("device to host", 4096, None),
    ]
    totals = summary(path)["totals"]
    assert [totals[key] for key in ("kernels", "memsets", "graph_blocks", "peak_device_bytes")] == [0, 1, 1, 200]


def test_nvtx_ranges(path):
    events = [
        nvtx(1000, 1900, 59, textId=1, domainId=1, int64Value=-7),
        nvtx(1, None, 75, "library", domainId=1),
        nvtx(1100, 1800, 59, "aten::add, seq = 4, op_id = 9, sizes = [[2, 3]], input_op_ids = [(1,0)]"),
        nvtx(1200, None, 34, "mark"),
        nvtx(1300, None, 60, "open"),
        nvtx(2, None, 39, "MPI Rank 3"),
    ]
    write_nsys(path, ONE, NVTX_EVENTS=events, ANALYSIS_DETAILS=[{"duration": 9000}])
    assert select(path, "SELECT name, kind, domain, detail, duration_ns, unfinished FROM ranges ORDER BY start_ns") == [
        ("k", "push/pop", "library", "-7", 900, 0),
        ("aten::add", "operator", None, "[[2, 3]]", 700, 0),
        ("mark", "mark", None, None, 0, 0),
        ("open", "start/end", None, None, 7700, 1),
    ]
    found = summary(path)
    assert by_name(found["ranges"])["open"]["kernels"] == 1 and found["devices"][0]["rank"] == 3


def test_library_calls_and_graph_nodes(path):
    host = {"start": 10, "end": 20, "globalTid": GLOBAL_TID}
    write_nsys(
        path,
        [],
        StringIds=string_rows("id", ["MPI_Send", "cublasSgemm_v2", "Enqueue Launch", "k", "cudaGraphLaunch"]),
        MPI_P2P_EVENTS=[host | {"textId": 0, "size": 64}],
        MPI_RANKS=[host | {"rank": 2}],
        RUNTIME=[host | {"start": 50, "end": 60, "nameId": 4, "correlationId": 1}],
        CUBLAS_EVENTS=[host | {"nameId": 1}],
        CUPTI_ACTIVITY_KIND_OPENACC_LAUNCH=[host | {"nameId": 2}],
        CUDA_GRAPH_NODE_EVENTS=[
            host | {"start": 15, "graphNodeId": 5},
            host | {"start": 30, "end": 30, "graphNodeId": 6, "originalGraphNodeId": 5},
        ],
        KERNEL=[gpu_row(100, 200, globalPid=GLOBAL_PID, demangledName=3, graphNodeId=6, correlationId=1)],
    )
    assert select(path, "SELECT domain, name, detail FROM ranges ORDER BY name") == [
        ("OpenACC", "Enqueue Launch", None),
        ("MPI", "MPI_Send", "64 bytes"),
        ("cuBLAS", "cublasSgemm_v2", None),
    ]
    found = summary(path)
    assert by_name(found["ranges"])["MPI_Send"]["kernels"] == 1 and found["devices"][0]["rank"] == 2


@pytest.mark.parametrize(("second", "together"), [("ncclSend", "send"), ("ncclRecv", "sendrecv")])
def test_collectives_from_nccl_payloads(path, second, together):
    blob = {"binaryData": struct.pack("<6Q", 1, 77, 16, 32, 5, 1000)}
    events = [
        nvtx(100, 200, 59, "ncclAllReduce", jsonText='{"NCCL communicator ID":5,"Message size [bytes]":64}'),
        nvtx(300, 310, 59, "ncclGroupStart"),
        nvtx(320, 330, 59, "ncclSend", **blob),
        nvtx(340, 350, 59, second, **blob),
        nvtx(400, 600, 59, "ncclGroupEnd"),
    ]
    fields = [
        {"schemaId": 77, "name": "NCCL communicator ID"},
        {"schemaId": 77, "name": "Message size [bytes]", "offset": 8},
    ]
    launches = [Launch("ncclDevKernel", 1000 + at, 1050 + at, at) for at in (110, 450, 700)]
    write_nsys(path, launches, NVTX_EVENTS=events, NVTX_PAYLOAD_SCHEMA_ENTRIES=fields)
    assert select(path, "SELECT correlation, operation, bytes, communicator FROM collectives") == [
        (1, "allreduce", 64, "5"),
        (2, together, 2000, "5"),
    ]


def test_backtrace_rows_are_stacks_and_not_calls(path):
    call = {"start": 10, "end": 20, "globalTid": GLOBAL_TID, "correlationId": 1, "nameId": 0}
    frames = [(2, 1), (4, 3), (5, 3)]
    write_nsys(
        path,
        [],
        StringIds=string_rows("id", ["cudaMalloc_v3020", "/lib/libcuda.so.1", "0x7f", "/bin/app", "grow", "main"]),
        RUNTIME=[call | {"eventClass": 0}, call | {"eventClass": 67, "callchainId": 8}],
        CUDA_CALLCHAINS=[{"id": 8, "symbol": symbol, "module": module} for symbol, module in frames],
    )
    statement = """SELECT api_calls.name, callee.function, above.function FROM api_calls
                   JOIN frames AS callee ON callee.id = stack JOIN frames AS above ON above.id = callee.caller"""
    assert select(path, statement) == [("cudaMalloc", "grow", "main")]
    assert summary(path)["totals"]["api_calls"] == 1


def test_each_process_has_its_own_gpu_numbers(path):
    write_nsys(
        path,
        ONE,
        KERNEL=[gpu_row(10, 20, globalPid=GLOBAL_PID + (other << 24), demangledName=1) for other in (0, 1)],
        TARGET_INFO_GPU=[{"id": number, "name": f"card {number}", "uuid": f"0{number}"} for number in range(3)],
        TARGET_INFO_CUDA_DEVICE=[{"pid": PID + other, "cudaId": 0, "gpuId": 1 + other} for other in (0, 1)],
    )
    assert sorted(device["name"] for device in summary(path)["devices"]) == ["card 1", "card 2"]


def test_folder_of_ranks_is_on_one_clock(tmp_path):
    for rank in (0, 1):
        write_nsys(
            tmp_path / f"{rank}.sqlite",
            [Launch("k", 100, 200)],
            TARGET_INFO_SESSION_START_TIME=[{"utcEpochNs": EPOCH_NS + 5000 * rank}],
            TARGET_INFO_SYSTEM_ENV=[{"name": "DeviceEnvironment", "value": f"SECRET=1;SLURM_PROCID={rank};A=b"}],
        )
    found = summary(tmp_path)
    assert ([device["rank"] for device in found["devices"]], found["duration_ns"]) == ([0, 1], 5100)
    assert select(tmp_path, "SELECT * FROM properties WHERE key || value LIKE '%SECRET%'") == []


def test_dropped_records_are_reported(path):
    messages = ["Not all CUDA events might have been collected.", "CUPTI dropped 12 records. Some might be missing."]
    found = summary(
        write_nsys(path, ONE, DIAGNOSTIC_EVENT=[{"text": text, "globalPid": GLOBAL_PID} for text in messages])
    )
    assert not found["complete"] and len(found["warnings"]) == 1 and "dropped 12" in found["warnings"][0]


def test_damaged_page_keeps_the_other_tables(path):
    data = bytearray(write_nsys(path, SOME_LAUNCHES).read_bytes())
    data[-4096] = 0xEE
    found = summary(save(path, bytes(data)))
    assert found["totals"]["kernels"] == len(SOME_LAUNCHES)
    assert not found["complete"] and "CUPTI_ACTIVITY_KIND_RUNTIME" in found["warnings"][0]


def test_views_are_never_run(path):
    database = sqlite3.connect(write_nsys(path, ONE))
    database.execute(
        "CREATE VIEW NVTX_EVENTS AS WITH RECURSIVE n(start) AS (SELECT 1 UNION ALL SELECT start FROM n)"
        " SELECT max(start) AS start FROM n"
    )
    database.close()
    assert warpsight("summary", path, timeout=60).stdout.count("1 kernel") == 1


def test_write_ahead_log(path):
    clean = findings_of(write_nsys(path, ONE))
    database = sqlite3.connect(path, isolation_level=None)
    database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE mine (x)")
    assert "-wal, which were not read" in summary(path)["warnings"][0]
    database.close()
    assert findings_of(path) == clean


@pytest.mark.slow
def test_report_is_converted_by_nsys(conda_tool, tmp_path, monkeypatch):
    nsys = next(conda_tool("nsight").glob("*/host/target-linux-x64/nsys"))
    monkeypatch.setenv("WARPSIGHT_NSYS", str(nsys))
    source = save(
        tmp_path / "app.cpp", '#include <nvtx3/nvToolsExt.h>\nint main() { nvtxRangePushA("work"); nvtxRangePop(); }'
    )
    subprocess.run(["c++", source, "-I", nsys.parent / "nvtx" / "include", "-ldl", "-o", tmp_path / "app"], check=True)
    report = tmp_path / "out" / "run.nsys-rep"
    report.parent.mkdir()
    subprocess.run(
        [nsys, "profile", "-t", "nvtx", "-s", "none", "--cpuctxsw=none", "-o", report, tmp_path / "app"], check=True
    )
    assert list(by_name(summary(report)["ranges"])) == ["work"]
    assert list(report.parent.iterdir()) == [report]
    assert "could not read" in warpsight("summary", save(report, report.read_bytes()[:5000]), code=2).stderr


def test_nvprof_kernels_in_either_table(tmp_path):
    serial, concurrent = (
        findings_of(write_nvprof(tmp_path / table, SOME_LAUNCHES, table)) for table in ("KERNEL", "CONCURRENT_KERNEL")
    )
    assert serial == concurrent and serial["totals"]["kernels"] == len(SOME_LAUNCHES)
    assert list(by_name(serial["api_calls"])) == ["cudaLaunchKernel"]


def test_nvprof_markers_names_and_copies(path):
    thread = {"objectKind": 2, "objectId": struct.pack("<iii", PID, -5, 0)}
    markers = [(4, 1900, 1, 0), (2, 1000, 1, 2), (1, 1100, 2, 3), (2, 1600, 3, 3)]
    write_nvprof(
        path,
        ONE,
        StringTable=string_rows("_id_", ["-- null --", "k", "step", "note", "./app 1"]),
        MARKER=[
            {"flags": flags, "timestamp": EPOCH_NS + at, "id": id_, "name": name, **thread}
            for flags, at, id_, name in markers
        ],
        NAME=[{"objectKind": 1, "objectId": struct.pack("<iii", PID, 0, 0), "name": 4}],
        MEMCPY=[gpu_row(EPOCH_NS + 10, EPOCH_NS + 20, bytes=8, copyKind=2, srcKind=3, dstKind=2)],
        MEMCPY2=[gpu_row(EPOCH_NS + 30, EPOCH_NS + 40, bytes=9, copyKind=10, srcDeviceId=1, dstDeviceId=0)],
        UNIFIED_MEMORY_COUNTER=[
            {"counterKind": 1, "value": 4096, "start": EPOCH_NS + 50, "end": EPOCH_NS + 60, "dstId": 0}
        ],
        METRIC=[{"id": 1}],
    )
    assert select(path, "SELECT name, kind, duration_ns, unfinished FROM ranges ORDER BY start_ns") == [
        ("step", "push/pop", 900, 0),
        ("note", "mark", 0, 0),
        ("note", "push/pop", 1400, 1),
    ]
    assert select(path, "SELECT kind, destination, peer_device FROM memcpys ORDER BY bytes") == [
        ("device to host", "pinned", None),
        ("peer to peer", "other", 1),
    ]
    found = summary(path)
    assert found["command"] == "./app 1" and by_name(found["ranges"])["step"]["kernels"] == 1
    assert found["migrations"][0]["bytes"] == 4096 and "metrics or events" in found["warnings"][0]


@pytest.mark.parametrize("table", ["RUNTIME", "DRIVER"])
def test_function_names_are_cuptis(table, path):
    headers = [*Path("/usr/local/cuda").glob(f"include/cupti_{table.lower()}_cbid.h")]
    if not headers:
        pytest.skip("needs the CUDA toolkit's CUPTI headers")
    listed = re.findall(r"CBID_(\w+?)(?:_v\d+|_ptsz|_ptds)*\s*=\s*(\d+),", headers[0].read_text())[1:450]
    calls = [{"cbid": int(number), "start": 1, "end": 2, "correlationId": int(number)} for _, number in listed]
    write_database(path, StringTable=string_rows("_id_", [""]), Version=[{"version": 16}], **{table: calls})
    assert select(path, "SELECT name FROM api_calls ORDER BY correlation") == [(name,) for name, _ in listed]
