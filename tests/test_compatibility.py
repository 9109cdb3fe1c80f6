"""Format version 1 is a promise in both directions. Where a test here fails, mend the program and never the fixture."""

import json
import shlex
import shutil

import pytest
from compatibility import FOLDER, checksum, contents, note_of
from reading import READERS, command
from recording import calls
from tracing import result, summary, warpsight
from wsp_bytes import ENUM, INTEGER, LIST, REAL, REQUIRED, STRING, TIME, TIMED, Part, block, chunk, varint

# Of every file in the folder. It changes only when a fixture is added.
FOLDER_CHECKSUM = "c9c0b429f2e7c9ca"
TRACES = sorted(path.stem for path in FOLDER.glob("*.json") if path.name != "columns.json")


def test_nothing_was_recorded_again():
    assert checksum(FOLDER) == FOLDER_CHECKSUM, "a released file stays as it is: add a new one beside it"
    assert {*TRACES, "sweep"} == {path.name for path in FOLDER.iterdir() if path.suffix != ".json"}


@pytest.mark.parametrize("name", TRACES)
def test_a_stored_trace_reads_as_it_did(name):
    assert contents(FOLDER / name) == json.loads(note_of(FOLDER / name).read_text())


@pytest.mark.parametrize("line", (FOLDER.parent / "released-columns.tsv").read_text().splitlines())
def test_released_columns_keep_their_places(line):
    """Each line is a command, and the header that it printed in the first release."""
    arguments, header = line.split("\t")
    printed = warpsight(*shlex.split(arguments), "--format", "csv", cwd=FOLDER).stdout.splitlines()[0]
    assert f"{printed},".startswith(f"{header},")


def test_a_stored_hang_is_still_found():
    finding = result("explain", FOLDER / "hang-snapshot.wsp")["findings"][0]
    assert finding["id"] == "hang" and "spin" in finding["title"]


def test_a_stored_sweep_reads_as_it_did(sweep):
    shutil.copytree(FOLDER / "sweep", sweep.out)
    stored = sweep.rows()
    (sweep.out / "results.csv").unlink()
    assert result("sweep", sweep.out, "--no-figures")["complete"]
    assert [{key: row[key] for key in stored[0]} for row in sweep.rows()] == stored


def later_release():
    """With a table, columns, a coding, a flag and enum values that this release does not know."""
    times = {"start_ns": (TIME, [1000, 3000]), "end_ns": (TIME, [2000, 5000])}
    new, unheard_of = {"new": (9, varint(7) + block(b"a new coding"))}, (ENUM, [99, 1 << 40])
    part = Part().strings(b"k", b"later")
    part.table(60_000, "later", TIMED, times | new)
    part.table(17, "kernels", TIMED, times | new | {"name": (STRING, [0, 0]), "stream": (REAL, [5, 5])}, flags=128)
    part.table(18, "memcpys", TIMED, times | dict.fromkeys(["kind", "source", "destination"], unheard_of))
    part.table(21, "migrations", TIMED, times | {"kind": unheard_of, "bytes": (INTEGER, [8, 8])})
    part.table(34, "ranges", TIMED, times | {"kind": unheard_of, "name": (STRING, [1, 1])})
    part.table(35, "allocations", TIMED, times | {"memory": unheard_of, "bytes": (INTEGER, [8, -8])})
    return part.table(50, "host_samples", TIMED, times | {"state": unheard_of, "period_ns": (INTEGER, [9, 9])})


@pytest.mark.usefixtures("viewer")
def test_what_a_later_release_adds_is_skipped(tmp_path):
    path = later_release().save(tmp_path / "later.wsp")
    found = summary(path)
    assert calls(found) == {"k": 2} and found["totals"]["kernel_ns"] == 3000 and found["complete"]
    assert result("sql", path, "SELECT DISTINCT stream FROM kernels")["rows"] == [{"stream": None}]
    for reader in READERS:
        warpsight(*command(reader, path), cwd=tmp_path)


@pytest.mark.parametrize("name", ["out.wsp", "out.sqlite", "out.json"])
def test_an_export_names_what_a_later_release_added(tmp_path, name):
    path = later_release().save(tmp_path / "later.wsp")
    said = warpsight("export", path, "-q", "-o", tmp_path / name).stderr
    left_out = "the column kernels.new, the column kernels.stream, the table later."
    assert left_out in said and "Keep the original" in said
    if name == "out.wsp":
        assert left_out in " ".join(summary(tmp_path / name)["warnings"])
    assert "leaves out" not in warpsight("export", FOLDER / "h100-plain.wsp", "-f", "-o", tmp_path / name).stderr


def test_what_a_later_release_requires_is_named(tmp_path):
    path = later_release().table(99, "essential", LIST, {"x": (INTEGER, [1])}, flags=REQUIRED).save(tmp_path / "in")
    done = warpsight("summary", path, code=2)
    assert "needs the table 'essential'" in done.stderr and "newer Warpsight" in done.stderr
    path.write_bytes((FOLDER / "h100-plain.wsp").read_bytes() + chunk(17, version=2))
    assert "format version 2" in warpsight("summary", path, code=2).stderr
