"""Ranks on one clock, their collectives matched, and the straggler."""

import gzip
import json
import random

import pytest
from cluster_job import ALL_REDUCE, EPOCH, TRANSFER, Clock, Job
from simulation import MS, US, ids
from tracing import TraceFile, result, summary, warpsight

SECOND = 1000 * MS
CLOCKS = [Clock(), Clock(SECOND, 50), Clock(-SECOND, -50), Clock(3 * MS + 17, 0)]


def starts(*paths):
    """Each rank's kernels by correlation, on the common clock."""
    rows = result("sql", *paths, "SELECT rank, correlation, start_ns FROM kernels JOIN processes USING (process)")[
        "rows"
    ]
    return {(row["rank"], row["correlation"]): row["start_ns"] for row in rows}


def assert_recovered(job, folder, most=50 * US):
    """Every kernel is within its rank's stated bound of where it truly ran."""
    bounds = {row["rank"]: row["clock_error_ns"] for row in summary(folder)["ranks"]}
    assert bounds[0] == 0 and max(bounds.values()) < most
    for (rank, correlation), start in starts(folder).items():
        assert abs(start - EPOCH - job.events[rank][correlation - 1][1]) <= bounds[rank], (rank, correlation)


def test_four_hosts_with_different_clocks_and_one_late_rank(tmp_path):
    job = Job(4).train(200, lambda rank, _: 5 * MS * (rank == 2))
    folder = job.write(tmp_path, CLOCKS)
    assert_recovered(job, folder)
    found = summary(folder)
    for row, clock, waiting in zip(found["ranks"], CLOCKS, job.waiting, strict=True):
        assert abs(row["clock_offset_ns"] - clock.offset) <= row["clock_error_ns"]
        assert row["clock_drift_ppm"] == pytest.approx(clock.drift_ppm, abs=1)
        assert row["matched"] == row["collectives"] == 200
        assert row["waiting_ns"] == pytest.approx(waiting, abs=200 * 5 * US)
        assert row["transfer_ns"] == pytest.approx(200 * TRANSFER, rel=0.03)
    (collective,) = found["collectives"]
    assert (collective["operation"], collective["calls"], collective["bytes"]) == ("allreduce", 800, 800 * 4096)
    assert found["duration_ns"] == pytest.approx(max(job.now), abs=50 * US) and "rank 0's clock" in found["notes"][0]

    explained = result("explain", folder)
    first, second = explained["findings"][:2]
    assert (first["id"], first["rank"], first["where"].split(",")[0]) == ("straggler-rank", 2, "rank 2 on node2")
    assert first["share"] == pytest.approx(1 - max(Job(4).train(200).now) / max(job.now), rel=0.1)
    assert "kernels take longer" in first["fix"] and explained["ranks"][2]["waiting_ns"] < MS
    assert (second["id"], second["overlaps"]) == ("exposed-communication", "straggler-rank")
    assert "Waiting" in warpsight("summary", folder).stdout


@pytest.mark.parametrize("seed", range(6))
def test_ranks_whose_windows_differ_and_that_lost_records(tmp_path, seed):
    choose = random.Random(seed)
    clocks = [Clock()] + [Clock(choose.randint(-SECOND, SECOND), choose.uniform(-50, 50)) for _ in range(2)]
    windows = [(0, 800)] + [(choose.randrange(80), choose.randrange(720, 800)) for _ in range(2)]
    job = Job(3, seed).train(400)

    def keep(rank, index):
        return windows[rank][0] <= index < windows[rank][1] and choose.random() > 0.1

    assert_recovered(job, job.write(tmp_path, clocks, keep=keep, is_described=seed % 2 == 0))


@pytest.mark.parametrize("seed", range(4))
def test_steps_that_are_nearly_alike_are_not_paired_a_step_off(tmp_path, seed):
    job = Job(2, seed, jitter=5 * US, parting=40 * US).train(600)
    folder = job.write(tmp_path, [Clock(), Clock(414 * MS)], keep=lambda rank, index: rank == 0 or 90 <= index < 1000)
    found = summary(folder)
    row = found["ranks"][1]
    assert (row["matched"], row["clock_offset_ns"], row["clock_error_ns"]) == (0, None, None)
    assert any("The clock of rank 1 is not corrected" in note for note in found["notes"])


def test_collectives_that_come_back_to_back_are_not_paired_one_off(tmp_path):
    job = Job(2, parting=2 * US)
    for _ in range(100):
        job.train(1)
        for _ in range(7):
            job.all_reduce()
    assert_recovered(job, job.write(tmp_path, CLOCKS, keep=lambda rank, index: rank == 0 or 100 <= index < 800))


def test_clocks_are_reached_through_other_ranks_and_shared_within_a_host(tmp_path):
    """Rank 3 talks only to rank 2, which shares a host with rank 1, which talks to rank 0."""
    job = Job(4)
    for _ in range(100):
        for rank in range(4):
            job.compute(rank, 20 * MS)
        job.all_reduce([0, 1], "first")
        job.all_reduce([2, 3], "second")
    folder = job.write(tmp_path, [CLOCKS[0], CLOCKS[1], CLOCKS[1], CLOCKS[2]], hosts="abbc")
    assert_recovered(job, folder)
    found = summary(folder)
    assert [row["waiting_ns"] for row in found["ranks"]] == pytest.approx(job.waiting, abs=100 * 5 * US)
    assert (
        found["ranks"][3]["clock_error_ns"] > found["ranks"][2]["clock_error_ns"] == found["ranks"][1]["clock_error_ns"]
    )


def test_two_machines_of_one_name_have_a_clock_each(tmp_path):
    job = Job(2).train(100)
    for rank in (0, 1):
        job.write(tmp_path, CLOCKS, hosts="aa", keep=lambda other, _, rank=rank: other == rank, boot_id=f"boot{rank}")
    assert_recovered(job, tmp_path)


def test_ranks_of_one_host_are_never_moved(tmp_path):
    job = Job(2).train(20)
    folder = job.write(tmp_path, hosts="aa")
    assert_recovered(job, folder, most=1)
    assert [row["waiting_ns"] for row in summary(folder)["ranks"]] == job.waiting


@pytest.mark.parametrize("form", ["wsp", "chrome"])
def test_an_export_is_on_the_common_clock_and_is_not_moved_again(tmp_path, form):
    folder = Job(4).train(50).write(tmp_path / "ranks", CLOCKS)
    warpsight("export", folder, "--to", form, "-o", tmp_path / "joined")
    assert starts(tmp_path / "joined") == starts(folder)


def test_a_window_is_taken_on_the_common_clock(tmp_path):
    folder = Job(4).train(50).write(tmp_path, CLOCKS)
    found = summary(folder, "--from", "110ms", "--to", "320ms", "--rank", "1,2")
    assert [(row["rank"], row["matched"]) for row in found["ranks"]] == [(1, 10), (2, 10)]


def unrelated(folder):
    for rank in (0, 1):
        Job(2, seed=rank, jitter=20 * MS).train(100).write(folder, keep=lambda other, _, rank=rank: other == rank)


def as_regular_as_clockwork(folder):
    job = Job(2, jitter=0, parting=0).train(100)
    job.write(folder, CLOCKS, keep=lambda rank, index: 10 * rank <= index < 150 + 20 * rank)


def with_a_clock_that_steps(folder):
    class Stepping(Clock):
        def read(self, time):
            return super().read(time) + 5 * MS * (time > 1400 * MS)

    Job(2).train(100).write(folder, [Clock(), Stepping(3 * MS)])


def without_collectives(folder):
    Job(2).train(10).write(folder, CLOCKS, keep=lambda _, index: index % 2 == 0)


@pytest.mark.parametrize("write", [unrelated, as_regular_as_clockwork, with_a_clock_that_steps, without_collectives])
def test_a_clock_that_cannot_be_told_is_left_alone_and_named(tmp_path, write):
    write(tmp_path)
    found = summary(tmp_path)
    row = found["ranks"][1]
    assert (row["clock_offset_ns"], row["clock_error_ns"], row["waiting_ns"]) == (None, None, None)
    assert "The clock of rank 1 is not corrected" in found["notes"][0]
    assert starts(tmp_path / "1.wsp").items() <= starts(tmp_path).items()


def test_many_ranks_that_were_killed_make_one_warning_and_stand_in_order(tmp_path):
    folder = Job(12).train(10).write(tmp_path, [Clock()] * 12)
    idle = [row["rank"] for row in result("explain", folder)["idle"]]
    assert idle == sorted(idle) and len(set(idle)) == 12
    for path in folder.glob("*.wsp"):
        path.write_bytes(path.read_bytes()[:-100])
    (warning,) = [line for line in summary(folder)["warnings"] if "Recording stopped" in line]
    assert "or at the latest" in warning and "and 11 more" in warning


def test_missing_ranks_are_listed(tmp_path):
    job = Job(6).train(10)
    job.write(tmp_path / "some", keep=lambda rank, _: rank in (0, 3), world_size=6)
    for command in ("summary", "explain"):
        found = result(command, tmp_path / "some")
        assert (found["world_size"], found["missing_ranks"]) == (6, [1, 2, 4, 5])
        assert "ranks 1-2, 4-5, of 6" in warpsight(command, tmp_path / "some").stdout
    assert summary(job.write(tmp_path / "holes", keep=lambda rank, _: rank != 1))["missing_ranks"] == [1]
    assert summary(tmp_path / "holes" / "3.wsp")["missing_ranks"] == []


@pytest.mark.parametrize(
    "extra",
    [
        lambda _rank, _step: 0,
        lambda rank, step: 5 * MS * (rank == step % 4),
        lambda rank, step: SECOND * (rank == 0 and step == 20),
    ],
    ids=["even", "taking turns", "one checkpoint"],
)
def test_no_straggler_is_named(tmp_path, extra):
    assert "straggler-rank" not in ids(result("explain", Job(4).train(40, extra).write(tmp_path, CLOCKS)))


def test_a_slow_host_is_named_with_all_its_ranks(tmp_path):
    job = Job(8)
    for _ in range(20):
        for rank in range(8):
            job.now[rank] += 5 * MS * (rank in (4, 5))
            job.compute(rank, 20 * MS)
        job.all_reduce()
    findings = result("explain", job.write(tmp_path, hosts="aabbccdd"))["findings"]
    (straggler,) = [finding for finding in findings if finding["id"] == "straggler-rank"]
    assert straggler["where"].startswith("ranks 4-5 on c,") and "held up between them" in straggler["fix"]


def test_a_wait_that_compute_hides_costs_nothing(tmp_path):
    for rank in (0, 1):
        trace = TraceFile(tmp_path / f"{rank}.wsp", rank=rank, host="a")
        for at in range(MS, 200 * MS, 10 * MS):
            trace.kernel("backward", at, at + 9 * MS).kernel(ALL_REDUCE, at + rank * 4 * MS, at + 5 * MS, stream=9)
        trace.write()
    assert summary(tmp_path)["ranks"][1]["late_ns"] == 20 * 4 * MS
    assert "straggler-rank" not in ids(result("explain", tmp_path, "--all"))


@pytest.mark.parametrize(("offset_us", "drift_ppm"), [(0, 0), (1_000_000, 50), (-1_000_000, -50), (-615_000, 50)])
def test_a_shift_planted_in_a_real_pair_is_recovered(corpus, tmp_path, offset_us, drift_ppm):
    """Each rank holds ten collectives, and only five are in both. 615 ms is the length of a step."""
    first, second = sorted(corpus.glob("kineto/hta_2rank_*"))
    document = json.loads(gzip.decompress(second.read_bytes()))
    origin = min(event["ts"] for event in document["traceEvents"])
    for event in document["traceEvents"]:
        event["ts"] += offset_us + round((event["ts"] - origin) * drift_ppm / 1e6)
        if "dur" in event:
            event["dur"] += round(event["dur"] * drift_ppm / 1e6)
    planted = tmp_path / "rank1.json"
    planted.write_text(json.dumps(document))
    found = summary(first, planted)
    row = found["ranks"][1]
    assert row["matched"] == 5 and row["clock_error_ns"] < MS and len(found["missing_ranks"]) == 126
    recovered = starts(first, planted)
    assert all(abs(recovered[key] - start) <= row["clock_error_ns"] for key, start in starts(second).items())


def test_the_bound_covers_two_real_gpus_whose_clock_is_known_to_be_one(corpus, tmp_path):
    """Their sends and receives end up to 26 µs apart, mostly in one direction."""
    query = "SELECT device, name, start_ns, end_ns FROM kernels WHERE name LIKE 'nccl%'"
    rows = result("sql", corpus / "nsys" / "nsysai_2gpu_nccl.sqlite", query)["rows"]
    for rank in (0, 1):
        trace = TraceFile(tmp_path / f"{rank}.wsp", rank=rank)
        for row in rows:
            if row["device"] == rank:
                trace.kernel(row["name"], row["start_ns"] + rank * SECOND, row["end_ns"] + rank * SECOND)
        trace.write()
    row = summary(tmp_path)["ranks"][1]
    assert abs(row["clock_offset_ns"] - SECOND) <= row["clock_error_ns"] < 50 * US


@pytest.mark.parametrize(
    ("hosts", "later", "ranks"), [("aa", 0, [1, 0]), ("ab", 0, [None, None]), ("aa", SECOND, [None, None])]
)
def test_processes_without_ranks_are_one_job_only_side_by_side_on_one_host(tmp_path, hosts, later, ranks):
    job = Job(2).train(10, extra=lambda rank, step: 10 * MS * rank)
    for index, events in enumerate(job.events):
        trace, shift = TraceFile(tmp_path / f"{index}.wsp", pid=90 - index, host=hosts[index]), EPOCH + index * later
        for number, (name, start, end, communicator) in enumerate(events, 1):
            trace.kernel(name, shift + start, shift + end, correlation=number)
            if communicator:
                trace.add("collectives", correlation=number, operation="allreduce", communicator=communicator)
        trace.write()
    assert [
        row["rank"] for row in result("sql", tmp_path, "SELECT rank FROM processes ORDER BY pid DESC")["rows"]
    ] == ranks
    explained = result("explain", tmp_path)
    is_job = ranks[0] is not None
    assert ("straggler-rank" in ids(explained)) == is_job == any("gives no ranks" in it for it in explained["notes"])


def test_the_ranks_in_one_nsys_report_are_joined(corpus):
    explained = result("explain", corpus / "nsys" / "nsysai_2gpu_nccl.sqlite")
    assert (explained["joined_ranks"], [row["operation"] for row in explained["collectives"]]) == (2, ["sendrecv"])
