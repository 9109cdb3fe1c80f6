"""`try`, with real switches on PyTorch's CPU build."""

import json
import zipfile
from pathlib import Path

import pytest
from recording import SCENARIO
from schemas import held, held_result
from tracing import BUILD, FIXTURES, result, warpsight
from trying import Project, places, statuses

pytestmark = pytest.mark.unsanitized


@pytest.fixture
def project(tmp_path, conda_tool):
    return Project(tmp_path, conda_tool("notebooks") / "bin" / "python")


def test_a_finding_picks_its_switch_and_the_same_command_resumes(project, fake, tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "sitecustomize.py").write_text("import sys; sys.customised = 'own'")
    (project.folder / "checkpoint.pt").write_text("a week of training")
    project.env |= {**fake.env(), "PYTHONPATH": str(tmp_path / "own")}
    before = {path: path.read_bytes() for path in project.folder.iterdir()}

    done = project.run("--exact", "train.py gpu anomaly save")
    found = json.loads(done.stdout)
    assert done.stderr.index("several times") < done.stderr.index("The plan: no-anomaly-detection for host-work")
    best = found["trials"][0]
    assert (best["fixes"], best["status"], best["finding"]) == (["no-anomaly-detection"], "faster", "host-work")
    assert found["baseline_step_ns"] > 50e6 and best["step_low_ns"] < best["step_ns"] < best["step_high_ns"]
    assert best["speedup"] == pytest.approx(found["baseline_step_ns"] / best["step_ns"])
    assert 0 < best["predicted_step_ns"] < found["baseline_step_ns"]
    assert (best["max_error"], found["baseline_error"], found["compared"]) == (0, 0, "loss")
    assert places(best) == [("train.py", project.line("anomaly"))]
    assert found["written"] == ["checkpoint.pt"]
    assert {path: path.read_bytes() for path in project.folder.iterdir() if path.name != "out"} == before
    assert project.starts()[:4] == ["none own"] * 2 + ["no-anomaly-detection own"] * 2
    assert result("diff", project.folder / "out")["verdict"] == "faster"

    started = project.starts()
    assert project.result("--exact", "train.py gpu anomaly save") == found and project.starts() == started
    short = held("try --short", json.loads(project.run("--exact --short", "train.py gpu anomaly save").stdout))
    assert short == found | {"left_out": [], "how_to_get_the_rest": None}
    (project.folder / "driver.py").write_text("")
    assert "before driver.py changed" in project.run("--exact", "train.py gpu anomaly save", code=2).stderr


def test_a_crash_and_a_hang_are_rows_and_the_search_goes_on(project):
    found = project.result("--fix bf16 --fix tf32 --fix loader-workers", "train.py crash loader")
    assert statuses(found) == {"bf16": "crashed", "tf32": "not applied", "loader-workers": "faster"}
    crashed, not_applied, _ = found["trials"]
    assert crashed["why"] == "ValueError: no bf16 here" and crashed["step_ns"] is None
    assert "Traceback" in (project.folder / "out" / crashed["log"]).read_text()
    assert not_applied["edit"] is None and not_applied["speedup"] is None
    # Workers draw the same random batches as the main process did.
    assert found["best"]["max_error"] == 0 and places(found["best"]) == [("train.py", project.line("loader"))]

    found = project.result("-f --fix bf16 --trial-time 8s", "train.py hang")
    assert statuses(found) == {"bf16": "hung"} and found["best"] is None


def test_a_loaders_workers_stay_once_it_begins_a_second_epoch(project):
    (trial,) = project.result("--fix loader-workers --steps 20", "epochs.py")["trials"]
    workers, staying = (edit["code"] for edit in trial["edits"])
    assert "num_workers=" in workers and "persistent" not in workers and staying == "persistent_workers=True"
    assert places(trial) == [("epochs.py", project.line("loader", "epochs.py"))] * 2


def test_workers_for_a_data_set_that_is_on_the_gpu_fail_at_once(project):
    (trial,) = project.result("--fix loader-workers", "epochs.py uploaded")["trials"]
    assert trial["status"] == "crashed" and "on the GPU already" in trial["why"]


@pytest.mark.parametrize(
    ("word", "status", "why"),
    [
        ("differ", "differs", "past the tolerance of 2.0%"),
        pytest.param("nan", "not finite", "NaN", marks=pytest.mark.slow),
        pytest.param("exhaust", "out of memory", "allocate", marks=pytest.mark.slow),
    ],
)
def test_a_switch_that_spoils_the_results_is_not_recommended(project, word, status, why):
    found = project.result("--fix bf16", f"train.py {word}")
    (trial,) = found["trials"]
    assert (trial["status"], trial["changes_precision"], found["best"]) == (status, True, None) and why in trial["why"]


@pytest.mark.slow
def test_results_that_differ_by_chance_recommend_nothing(project):
    (trial,) = project.result("--fix no-anomaly-detection", "train.py anomaly unseeded")["trials"]
    assert trial["status"] == "unchecked" and "fixed seed" in trial["why"]


@pytest.mark.slow
def test_more_steps_are_run_afresh_and_keep_a_rare_stall(project):
    few = project.result("--fix tf32", "train.py anomaly stall")["baseline_step_ns"]
    many = project.result("--fix tf32 --steps 60", "train.py anomaly stall")["baseline_step_ns"]
    assert many > 100e6 and many > few and len(project.starts()) == 6


@pytest.mark.slow
def test_an_evaluation_before_the_optimizer_is_made_is_not_the_step(project):
    assert project.result("--fix tf32", "train.py evaluate")["step"] == "an update of AdamW"


@pytest.mark.slow
def test_shared_memory_is_freed(project):
    project.result("--fix tf32", "train.py share")
    names = (project.counts / "starts.shared").read_text().split()
    assert len(names) == 3 and not any(Path("/dev/shm", name).exists() for name in names)


def test_a_program_that_is_too_short_says_how_many_steps_it_needs(project):
    said = project.run("--fix bf16", "train.py short", code=2).stderr
    assert "ends after 3 steps, each an update of AdamW" in said and "10 steps or more" in said


@pytest.mark.slow
@pytest.mark.parametrize(
    ("program", "marks"),
    [
        (
            "train.py",
            {
                "channels-last": "loop",
                "padded-sizes": "size",
                "fused-optimizer": "optimizer",
                "no-empty-cache": "cache",
                "bf16": "call",
                "compile": "loop",
            },
        ),
        ("infer.py", {"hf-sdpa": "loop", "sdpa-backend": "call", "inference-mode": "call", "trimmed-padding": "call"}),
    ],
)
def test_each_switch_takes_effect_agrees_and_has_its_line(project, program, marks):
    found = project.result(f"--fix {','.join(marks)}", program)
    kept = set(found["best"]["fixes"]) if found["best"] else set()
    for trial in found["trials"]:
        name = trial["fixes"][-1]
        if name == "sdpa-backend" and "hf-sdpa" not in kept:
            assert trial["status"] == "not applied"
            continue
        assert trial["status"] in ("faster", "no gain", "slower") and trial["max_error"] < 0.02, trial
        assert places(trial)[-1] == (program, project.line(marks[name], program))
        assert (trial["compile_ns"] > 0) == ("compile" in trial["fixes"])
    assert list(statuses(found)) == list(marks)


@pytest.mark.slow
@pytest.mark.parametrize("version", ["torch-2.4", "torch-2.13"])
def test_other_versions_of_pytorch(project, conda_tool, version):
    project.python = conda_tool(version) / "bin" / "python"
    found = project.result("--fix no-anomaly-detection,bf16", "train.py anomaly")
    assert found["best"]["fixes"][0] == "no-anomaly-detection" and 0 < found["trials"][1]["max_error"] < 0.02


@pytest.mark.slow
def test_switches_reach_each_rank_behind_a_script_that_sets_pythonpath(project):
    script = (
        f"PYTHONPATH=. {project.python} -m torch.distributed.run --standalone --nproc-per-node 2 train.py ranks anomaly"
    )
    found = project.result("--fix no-anomaly-detection", ["bash", "-c", script])
    assert found["best"]["max_error"] == 0 and project.starts()[:6] == ["none"] * 4 + ["no-anomaly-detection"] * 2
    reports = json.loads((project.folder / "out/runs/no-anomaly-detection.json").read_text())["reports"]
    assert sorted(report["rank"] for report in reports) == [0, 1]


@pytest.mark.slow
def test_jax(project, conda_tool):
    project.python = conda_tool("jax") / "bin" / "python"
    found = project.result("--fix jax-no-x64,jax-no-debugging", "with_jax.py")
    assert statuses(found) == {"jax-no-x64": "not applied", "jax-no-debugging": "faster"}
    assert (found["step"], found["compared"], found["best"]["max_error"]) == ("a call of step", "loss", 0)
    assert places(found["best"]) == [("with_jax.py", project.line("check", "with_jax.py"))]


def test_the_users_own_kernel_is_counted_and_the_program_stopped(fake):
    out = fake.folder / "out"
    steps = ["launch:diffuse:5:2000", "sync"] * 4000
    found = held_result("try", "-o", out, "--", SCENARIO, *steps, "print:ended", env=fake.env())
    (finding,) = found["findings"]
    assert (finding["id"], finding["kernel"], found["trials"]) == ("small-grid", "diffuse", [])
    (kernel,) = result("kernels", out / finding["trace"])["kernels"]
    assert kernel["counted_calls"] > 0 and kernel["source"]["samples"] > 0
    assert result("summary", out / "baseline.wsp")["complete"]
    assert not any("ended" in log.read_text() for log in (out / "logs").iterdir())


def test_a_program_with_no_steps(fake):
    said = warpsight("try", "--", SCENARIO, "launch:once", "sync", cwd=fake.folder, env=fake.env(), code=2).stderr
    assert "its GPU work does not repeat" in said and "warpsight record" in said


def test_each_switch_has_its_file_and_its_row_in_the_manual():
    names = {row["name"] for row in held_result("try", "--list")["switches"]}
    files = zipfile.ZipFile(BUILD / "lib" / "warpsight" / "try.zip").namelist()
    stems = {name.rpartition("/")[2].removesuffix(".py") for name in files if "/switches/" in name}
    assert {stem.replace("_", "-") for stem in stems - {"__init__"}} == names
    manual = (FIXTURES.parent.parent / "docs" / "try.md").read_text()
    assert all(f"`{name}`" in manual for name in names)


@pytest.mark.parametrize(
    ("flags", "env", "words"),
    [
        (["--fix", "bf-16"], {}, "Did you mean bf16?"),
        (["--fix", "tf32", "--exact"], {}, "--exact forbids"),
        (["-o", "."], {}, "something other than trials"),
        ([], {"RANK": "1", "WORLD_SIZE": "4"}, "in front of the launcher"),
    ],
)
def test_mistakes_are_refused_before_anything_runs(tmp_path, flags, env, words):
    (tmp_path / "notes.txt").touch()
    assert words in warpsight("try", *flags, "--", "true", cwd=tmp_path, env=env, code=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
