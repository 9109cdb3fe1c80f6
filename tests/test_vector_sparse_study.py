"""The points, sweep specs and verdicts of examples/vector-sparse, on the emulated program."""

import csv
import sys

import pytest
from tracing import WARPSIGHT, warpsight
from vector_sparse_example import EMULATED, EXAMPLE, emulated, run

SWEEPS = EXAMPLE / "sweeps"


@pytest.fixture
def matrix(tmp_path):
    path = tmp_path / "my matrices" / "0.9" / "small.smtx"
    path.parent.mkdir(parents=True)
    path.write_text("3, 9, 5\n0 3 3 5\n0 4 8 1 2\n")
    return path


def reported(output):
    return dict(pair.split("=") for pair in output.removeprefix("warpsight: ").split())


def even_rows(folder, rows, length, cols):
    lines = [(rows, cols, rows * length), range(0, rows * length + 1, length), [*range(length)] * rows]
    (folder / "a.smtx").write_text("".join(" ".join(map(str, line)) + "\n" for line in lines))
    return folder / "a.smtx"


def test_the_fastest_setting_that_runs_is_chosen_unless_one_is_named(matrix):
    csr = ["spmm", "--matrix", matrix, "--kernel", "csr", "--n", 8]
    assert reported(emulated(*csr).stdout)["chosen"] == "alg2"
    assert reported(emulated(*csr, "--setting", "alg1").stdout)["chosen"] == "alg1"
    assert "It has alg1, alg2\n" in emulated(*csr, "--setting", "alg3", code=2).stderr


@pytest.mark.parametrize(
    ("rows", "length", "cols", "flags", "tile"),
    [
        (2, 3, 500, [], "warps:4/blocks:2/prefetch:1"),
        (2, 160, 500, [], "warps:10/blocks:2/prefetch:1"),
        (2, 400, 500, [], "warps:20/blocks:2/prefetch:1"),
        (128, 8, 8, [], "warps:4/blocks:20/prefetch:1"),
        (2, 3, 2000, [], "warps:4/blocks:2/prefetch:0"),
        (2, 160, 500, ["--warps", 3, "--prefetch", 0], "warps:3/blocks:2/prefetch:0"),
        (2, 160, 500, ["--kernel", "core"], "warps:8/split:8/prefetch:1"),
    ],
    ids=["short-rows", "long-rows", "longer-rows", "many-rows", "b-beyond-l2", "overridden", "teams"],
)
def test_the_rules_follow_the_shape(tmp_path, rows, length, cols, flags, tile):
    path = even_rows(tmp_path, rows, length, cols)
    done = emulated("spmm", "--matrix", path, "--n", 8, "--v", 2, "--calls", 1, *flags)
    assert reported(done.stdout)["chosen"] == tile


@pytest.mark.parametrize(
    ("operation", "rows", "length", "cols", "flags", "chosen"),
    [
        ("spmm", 8, 100, 128, ["--n", 64], "wgmma:64x32/split:1/cluster:1"),
        ("spmm", 8, 1024, 1024, ["--n", 64], "wgmma:64x64/split:2/cluster:2"),
        ("spmm", 40, 128, 128, ["--n", 128], "wgmma:128x128/split:1/cluster:1"),
        ("spmm", 8, 10, 1024, ["--n", 64], "warps:"),
        ("sddmm", 32, 100, 256, ["--k", 64], "wgmma:128x128"),
        ("sddmm", 32, 2, 1024, ["--k", 64], "warps:"),
        ("sddmm", 8, 10, 64, ["--k", 264], "warps:"),
        ("sddmm", 8, 10, 64, ["--k", 64, "--v", 1], "warps:"),
    ],
)
def test_auto_takes_wgmma_where_it_runs_and_pays(tmp_path, operation, rows, length, cols, flags, chosen):
    path = even_rows(tmp_path, rows, length, cols)
    done = emulated(operation, "--matrix", path, "--kernel", "auto", "--calls", 1, *flags)
    assert reported(done.stdout)["chosen"].startswith(chosen)


def test_before_hopper_wgmma_is_refused_and_auto_and_check_do_without(matrix, monkeypatch):
    monkeypatch.setenv("EMULATE_SM_80", "1")
    assert "needs an sm_90 GPU" in emulated("sddmm", "--matrix", matrix, "--kernel", "wgmma", code=2).stderr
    assert reported(emulated("sddmm", "--matrix", matrix, "--kernel", "auto").stdout)["chosen"].startswith("warps:")
    assert "wgmma" not in emulated("check", "--matrix", matrix, "--kernel", "own").stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--v", 3], "V is 3, but must be a power of two up to 8"),
        (["--n", 5000], "n is '5000', but must be a whole number from 1 to 4096"),
        (["--k", 64], "there is no flag '--k' here"),
        (["--kernel", "bsr"], "there is no kernel 'bsr'. Choose from core, wmma, mma, wgmma, auto, cublas, csr, ell"),
        (["--split", 2], "the mma kernel takes no split"),
        (["--kernel", "core", "--warps", 2, "--split", 4], "split is 4, but must be a power of two up to 2"),
        (["--shape", 1], "only the wgmma kernel takes a shape"),
        (["--kernel", "wgmma", "--shape", 8], "the wgmma kernel's shapes are 0 to 7"),
        (["--kernel", "wgmma", "--warps", 4], "the wgmma kernel takes only --shape"),
        (["--kernel", "auto", "--warps", 4], "the auto kernel takes no tile"),
        (["--v"], "--v needs a value"),
    ],
)
def test_a_wrong_flag_is_named(matrix, flags, message):
    assert message in emulated("spmm", "--matrix", matrix, *flags, code=2).stderr


def test_a_point_that_fails_or_does_not_apply_leaves_the_others(matrix, tmp_path):
    points = [(matrix, 4, "mma"), ("missing", 4, "mma"), (matrix, 1, "bsr"), (matrix, 2, "bsr"), (matrix, 2, "core")]
    lines = [f"{number}\t1\t{path}\t{v}\t{kernel}\n" for number, (path, v, kernel) in enumerate(points)]
    (tmp_path / "points").write_text("point\tcalls\tmatrix\tv\tkernel\n" + "".join(lines))
    output = emulated("sddmm", "--k", 24, "--points", tmp_path / "points").stdout.splitlines()
    assert output[::2] == [f"warpsight: point={number}" for number in range(5)]
    assert output[3] == "warpsight: error=missing: No such file or directory"
    assert output[5] == "warpsight: skip=blocks need V of 2 or more"
    assert [(reported(output[at])["cols"], reported(output[at])["nnz"]) for at in (1, 7, 9)] == [
        ("9", "5"),
        ("10", "6"),
        ("9", "5"),
    ]


@pytest.mark.parametrize(
    ("spec", "points"),
    [("spmm", 69), ("sddmm", 69), ("crossover", 36), ("l2", 18), ("tune-spmm", 80), ("tune-sddmm", 112)],
)
def test_each_spec_is_sound(matrix, tmp_path, spec, points):
    folder = f"matrices={matrix.parent.parent}"
    plan = warpsight("sweep", SWEEPS / f"{spec}.toml", "-o", tmp_path / "out", "--dry-run", "--set", folder)
    assert f": {points} points" in plan.stdout


def sweep_emulated(target, folder, results, *settings):
    """The emulation launches nothing that the collector could time, so this takes the host's time."""
    emulated("--help")
    flags = " ".join(f"--set '{pair}'" for pair in (f"program={EMULATED}", "timer=wall", "l2=warm", *settings))
    variables = [f"MATRICES={folder}", f"RESULTS={results}", f"SWEEP_FLAGS={flags} --repeats 1"]
    tools = [f"WARPSIGHT={WARPSIGHT}", f"PYTHON={sys.executable}"]
    as_built = ["--old-file=bin/vector-sparse", "--old-file=bin/random/written"]
    return run("make", "-s", "-C", EXAMPLE, *as_built, target, *variables, *tools).stdout


@pytest.mark.unsanitized
def test_a_figures_target_runs_every_kernel_through_the_sweep(matrix, tmp_path):
    assert "Random patterns" not in sweep_emulated("sddmm-figure", matrix.parent.parent, tmp_path, "v=4", "k=8")
    with (tmp_path / "sddmm" / "results.csv").open(newline="", encoding="utf-8-sig") as file:
        rows = {row["kernel"]: row for row in csv.DictReader(file)}
    assert list(rows) == ["cublas", "csr", "bsr", "core", "wmma", "mma"]
    assert {(row["status"], row["matrix.sparsity"]) for row in rows.values()} == {("ok", "0.9")}
    assert (rows["mma"]["nnz"], rows["bsr"]["nnz"]) == ("5", "12")
    verdicts = run(sys.executable, SWEEPS / "targets.py", tmp_path, code=1).stdout
    assert f"sddmm V=4 over cuSPARSE {float(rows['mma']['speedup_cusparse']):.2f} 1 of 1" in " ".join(verdicts.split())


@pytest.mark.slow
def test_tuning_starts_from_the_rules_tile_and_with_no_folder_says_that_patterns_are_random(matrix, tmp_path):
    small = [f"matrices={matrix.parent.parent}", "n=8", "warps=auto,4", "blocks=auto,33"]
    output = sweep_emulated("tune-spmm", "", tmp_path, *small)
    assert "Random patterns of ResNet-50's shapes" in output
    assert "3x9 nnz=5 V=8 width=8 warps:4/blocks:3/prefetch:1 -> warps:" in " ".join(output.split())


def write_results(folder, change):
    for sweep, kernel in (("spmm", "mma"), ("sddmm", "mma"), ("crossover", "auto")):
        rows = [
            {"operation": operation, "kernel": kernel, "v": v, "matrix.sparsity": sparsity}
            | {"speedup": speedup, "speedup_cusparse": speedup * 2}
            for operation in (("spmm", "sddmm") if sweep == "crossover" else (sweep,))
            for v in (2, 4, 8)
            for sparsity, speedups in ((0.7, (0.5, 2)), (0.9, (0.5, 8)), (0.95, (2, 2)))
            for speedup in speedups
        ]
        rows[-1].update(change)
        (folder / sweep).mkdir()
        with (folder / sweep / "results.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)


@pytest.mark.parametrize(
    ("change", "code", "line"),
    [
        ({}, 0, "spmm V=8 over cuBLAS at 0.9 2.00 2 of 2 target 1.00 met"),
        ({"speedup": 0.32}, 1, "sddmm V=8 over cuBLAS at 0.95 0.80 2 of 2 target 1.00 missed"),
        ({"speedup_cusparse": ""}, 1, "spmm V=8 over cuSPARSE 3.03 5 of 6 target 1.71 unknown"),
    ],
)
def test_targets_are_judged_by_geometric_means_of_all_points(tmp_path, change, code, line):
    write_results(tmp_path, change)
    output = run(sys.executable, SWEEPS / "targets.py", tmp_path, code=code).stdout
    assert line.split() in [row.split() for row in output.splitlines()]
