"""A cause on the host comes before its symptoms, with all the time that its fix removes."""

import pytest
from simulation import MB, MS, US, Program, ids
from tracing import ROOT

GEMM = "nvjet_sm90_tst_128x256_64x4_2x1_v_bz_coopA_bias_TNN"
ELEMENTWISE = "void at::native::vectorized_elementwise_kernel<4, {}>(int)"
NODE = "autograd::engine::evaluate_function: AddmmBackward0"
STATE = [16 * MB, 8192, 4 * MB, 1024] * 3


def read(program, stack=None):
    program.copy(4, up=False, memory="pageable", stack=stack)
    program.sync(7, stack)


def forward(program, traceback=0):
    for _ in range(4):
        with program.range("aten::addmm", kind="operator"):
            program.host(20 * US + traceback)
            program.launch(GEMM, 200 * US)


def train(program, anomalies=False, own_check=False):
    program.launch(ELEMENTWISE.format("first"), 5 * US)
    forward(program, 700 * US if anomalies else 0)
    for _ in range(4):
        with program.range(NODE, kind="operator"):
            program.host(US)
            with program.range("AddmmBackward0", kind="operator"):
                program.host(20 * US)
                program.launch(GEMM, 400 * US)
                if own_check:
                    check(program)
            if anomalies:
                check(program)


def check(program):
    for name in ("aten::isnan", "aten::_is_any_true"):
        with program.range(name, kind="operator"):
            program.host(20 * US)
            program.launch(ELEMENTWISE.format(name[6:]), 20 * US)
    with program.range("aten::item", kind="operator"):
        read(program)


def save(program, stack=None, sizes=STATE):
    for size in sizes:
        program.copy(size, up=False, memory="pageable", stack=stack)
        program.host(3 * MS)
    program.host(program.random.randint(20, 200) * MS)


def anomaly_detection(program, _, slow):
    train(program, anomalies=slow)


def checkpoint_stall(program, step, slow):
    train(program)
    if slow and step % 8 == 4:
        save(program)


def frequent_evaluation(program, step, slow):
    train(program)
    for _ in range(30 if slow and step % 8 == 4 else 0):
        forward(program)
        read(program)


def round_trip(program, _, slow):
    if slow:
        program.copy(16 * MB, up=False, memory="pageable")
        program.host(8 * MS)
        program.copy(16 * MB, memory="pageable")
    for _ in range(10):
        program.launch("stencil", 100 * US)


def host_work(program, _, slow):
    program.launch("stencil", MS)
    if slow:
        program.copy(64 * MB, up=False, memory="pageable")
        program.host(3 * MS)


def host_sync(program, _, slow):
    program.launch(ELEMENTWISE.format("first"), 5 * US)
    forward(program)
    for _ in range(100 if slow else 0):
        read(program)
        program.host(30 * US)
        program.launch(ELEMENTWISE.format("add"), 2 * US, blocks=1)


def run(tmp_path, step, slow=True):
    program = Program(tmp_path / f"{slow}.wsp", jitter=300)
    for index in range(48):
        step(program, index, slow)
    return program


@pytest.mark.parametrize(
    "step", [anomaly_detection, checkpoint_stall, frequent_evaluation, round_trip, host_work, host_sync]
)
def test_the_cause_is_first_with_its_whole_gain(tmp_path, step):
    slow, fixed = run(tmp_path, step), run(tmp_path, step, False)
    first = slow.explain()["findings"][0]
    assert (first["id"], first["overlaps"]) == (step.__name__.replace("_", "-"), None)
    assert first["share"] == pytest.approx(1 - fixed.end / slow.end, rel=0.08)
    assert ids(fixed.explain()) == []
    assert f"\n### {first['id']}\n" in (ROOT / "docs" / "findings.md").read_text()


def jitted(program, module, scopes):
    with program.range(f"XlaModule:#hlo_module=jit_{module}#"):
        for scope in scopes:
            with program.range(f"Thunk:#name=jit({module}){scope},hlo_op=dot#"):
                program.launch(GEMM, 200 * US)


@pytest.mark.parametrize("evaluates", [False, True])
def test_the_passes_that_xla_mixes_are_no_evaluation(tmp_path, evaluates):
    def step(program, index, _):
        ahead, back = "/jvp(Net)", "/transpose(jvp(Net))"
        program.launch("loop_first_fusion", 5 * US)
        jitted(program, "grads", [ahead] * 9 + [back, "", back, "", back, ahead, back, "", back, ahead])
        for _ in range(30 if evaluates and index % 8 == 4 else 0):
            jitted(program, "score", [""] * 9)

    assert ("frequent-evaluation" in ids(run(tmp_path, step).explain())) == evaluates


@pytest.mark.parametrize(("gather_ms", "first"), [(30, "input-starved"), (1, "pageable-copy")])
def test_a_batch_that_the_loop_makes_is_also_uploaded_and_freed(tmp_path, gather_ms, first):
    def step(program, _, slow):
        program.host(gather_ms * MS if slow else 0)
        program.copy(64 * MB, memory="pageable" if slow else "pinned")
        program.host(gather_ms * MS // 3 if slow else 0)
        train(program)
        program.sync()

    slow, fixed = run(tmp_path, step), run(tmp_path, step, False)
    found = slow.explain()["findings"][0]
    assert found["id"] == first
    assert (found["share"] == pytest.approx(1 - fixed.end / slow.end, rel=0.03)) == (first == "input-starved")


def test_long_work_after_a_small_upload_is_not_the_freeing_of_it(tmp_path):
    def step(program, *_):
        program.host(10 * MS)
        program.copy(MB, memory="pageable")
        program.host(9 * MS)
        train(program)
        program.sync()

    shares = {found["id"]: found["share"] for found in run(tmp_path, step).explain()["findings"]}
    assert shares["input-starved"] == pytest.approx(10 / 21.5, rel=0.1)


@pytest.mark.parametrize("cell", ["lstm_cell_forward", "gru_cell_forward", "other_kernel"])
def test_a_loop_over_a_recurrent_cell_is_told_to_take_the_whole_sequence(tmp_path, cell):
    def step(program, *_):
        program.launch(ELEMENTWISE.format("first"), 5 * US)
        for name in [GEMM, GEMM, f"void at::native::(anonymous namespace)::kernel::{cell}<float, int, 1>(int)"] * 20:
            program.host(30 * US)
            program.launch(name, 3 * US)

    (found,) = (each for each in run(tmp_path, step).explain()["findings"] if each["id"] == "launch-bound")
    assert ("nn.LSTM" in found["fix"]) == ("cell" in cell)


def test_a_backward_function_that_checks_for_itself_is_not_anomaly_detection(tmp_path):
    found = ids(run(tmp_path, lambda program, *_: train(program, own_check=True)).explain())
    assert "host-sync" in found and "anomaly-detection" not in found


@pytest.mark.parametrize(("file", "expected"), [("serialization.py", "checkpoint-stall"), ("_tensor.py", "host-work")])
def test_a_few_downloads_are_a_checkpoint_only_if_their_stack_says_so(tmp_path, file, expected):
    def step(program, index, _):
        train(program)
        if index % 8 == 4:
            line = program.stack("/home/me/train.py", 31)
            save(program, program.stack(f"/venv/site-packages/torch/{file}", 9, "save", line), [16 * MB])

    first = run(tmp_path, step).explain()["findings"][0]
    assert (first["id"], first["line"]) == (expected, 31)


def fed(program, loading=0, size=4 * MB):
    program.host(loading)
    program.copy(size)
    train(program)


@pytest.mark.parametrize("batch_bytes", [4 * MB, 3 * MB], ids=["as large as a weight", "of another size"])
def test_writing_a_checkpoint_is_no_wait_for_the_batch_that_follows(tmp_path, batch_bytes):
    def step(program, index, slow):
        fed(program, size=batch_bytes)
        if slow and index % 8 == 4:
            save(program)

    slow, fixed = run(tmp_path, step), run(tmp_path, step, False)
    explained = slow.explain()
    first = explained["findings"][0]
    assert (first["id"], first["share"]) == ("checkpoint-stall", pytest.approx(1 - fixed.end / slow.end, rel=0.08))
    assert "input-starved" not in ids(explained)


def test_state_that_goes_back_up_is_no_checkpoint(tmp_path):
    def step(program, *_):
        train(program)
        save(program)
        for size in STATE:
            program.copy(size)

    found = ids(run(tmp_path, step).explain("--all"))
    assert found and "checkpoint-stall" not in found


@pytest.mark.parametrize(("loading", "work", "expected"), [(0, 40, "host-work"), (40, 0, "input-starved")])
def test_steps_without_a_download_tell_work_on_it_from_loading(tmp_path, loading, work, expected):
    def step(program, index, _):
        fed(program, loading * MS)
        if index % 4 == 2:
            program.copy(MB, up=False, memory="pageable")
            program.host(work * MS)

    found = ids(run(tmp_path, step).explain())
    assert [each for each in found if each in ("host-work", "input-starved")] == [expected]


@pytest.mark.parametrize("has_model", [True, False])
@pytest.mark.parametrize(("size", "expected"), [(8, "host-sync"), (1024, "small-copies")])
def test_single_values_that_are_read_in_a_row_are_syncs_and_rows_are_copies(tmp_path, has_model, size, expected):
    def step(program, _, slow):
        program.launch(GEMM if has_model else "stencil", 500 * US)
        for _ in range(200 if slow else 1):
            program.host(10 * US)
            program.copy(size, up=False)
            program.sync(7)

    slow, fixed = run(tmp_path, step), run(tmp_path, step, False)
    first = slow.explain()["findings"][0]
    assert (first["id"], first["share"]) == (expected, pytest.approx(1 - fixed.end / slow.end, rel=0.08))
    assert ("all in one copy" in first["fix"]) == (expected == "host-sync")


def test_one_checkpoint_is_no_finding(tmp_path):
    program = run(tmp_path, lambda program, index, _: checkpoint_stall(program, index, index == 28))
    assert "checkpoint-stall" not in ids(program.explain("--all"))


def test_a_little_evaluation_is_no_finding(tmp_path):
    def step(program, index, _):
        train(program)
        for _ in range(6 if index % 16 == 4 else 0):
            forward(program)

    assert ids(run(tmp_path, step).explain()) == []


@pytest.mark.parametrize(("upload_line", "expected"), [(22, "round-trip"), (10, "input-starved")])
def test_an_upload_of_another_size_is_a_round_trip_if_its_line_follows_the_downloads(tmp_path, upload_line, expected):
    def step(program, *_):
        program.launch("stencil", MS)
        program.copy(2 * MB, up=False, memory="pageable", stack=program.stack("/home/me/run.py", 20))
        program.host(8 * MS)
        program.copy(MB, memory="pageable", stack=program.stack("/home/me/run.py", upload_line))

    assert ids(run(tmp_path, step).explain())[0] == expected


def test_a_loop_that_waits_is_judged_without_the_longer_upload_before_it(tmp_path):
    program = Program(tmp_path / "loaded.wsp")
    program.copy(2000 * MB, memory="pageable")
    program.host(900 * MS)
    for _ in range(48):
        program.launch("first", 100 * US)
        program.launch("second", 100 * US)
        program.host(20 * MS)
    first = program.explain()["findings"][0]
    assert (first["id"], first["share"] > 0.9) == ("host-work", True)


def test_allocations_come_before_a_graph_that_could_not_hold_them(tmp_path):
    def step(program, *_):
        program.malloc(MB, 4096)
        for kernel in range(30):
            program.host(8 * US)
            program.launch(f"tiny{kernel}", 2 * US)
        program.release(MB, 4096)

    cause, symptom = run(tmp_path, step).explain()["findings"]
    assert (cause["id"], symptom["id"], symptom["overlaps"]) == ("allocation-churn", "launch-bound", "allocation-churn")
    assert symptom["figures"]["alone_ns"] > cause["recoverable_ns"]


@pytest.mark.parametrize(("kinds", "is_loop"), [(2, True), (100, False)])
def test_launches_that_repeat_between_products_are_called_a_python_loop(tmp_path, kinds, is_loop):
    def step(program, *_):
        forward(program)
        for kernel in range(100):
            program.host(30 * US)
            program.launch(ELEMENTWISE.format(f"op{kernel % kinds}"), 2 * US, blocks=1)

    first = run(tmp_path, step).explain()["findings"][0]
    assert (first["id"], "Python loop" in first["fix"]) == ("launch-bound", is_loop)


def test_a_printed_tensor_gets_a_fix_about_printing(tmp_path):
    def step(program, *_):
        forward(program)
        line = program.stack("/home/me/train.py", 12)
        read(program, program.stack("/venv/site-packages/torch/_tensor.py", 9, "Tensor.__format__", line))
        program.host(100 * US)

    first = run(tmp_path, step).explain()["findings"][0]
    assert (first["id"], first["line"], first["fix"].split()[0]) == ("host-sync", 12, "Printing")


@pytest.mark.parametrize(("second_ms", "share"), [(280, 0.95), (40, 0.3)])
def test_a_rare_job_counts_in_full_if_it_comes_again_with_the_same_length(tmp_path, second_ms, share):
    def step(program, index, _):
        program.launch("work", 500 * US)
        program.host({30: 300, 40: second_ms}.get(index, 3) * MS)

    assert run(tmp_path, step).explain()["findings"][0]["share"] == pytest.approx(share, abs=0.1)


def test_launches_between_the_reads_of_a_loop_are_not_offered_to_a_graph(tmp_path):
    def step(program, *_):
        forward(program)
        for _ in range(20):
            for kernel in range(8):
                program.host(40 * US)
                program.launch(ELEMENTWISE.format(f"op{kernel}"), 2 * US, blocks=1)
            program.host(40 * US)
            program.copy(4, up=False)
            program.host(40 * US)
            program.sync(7)

    found = ids(run(tmp_path, step).explain())
    assert found[0] == "host-sync" and "launch-bound" not in found


def test_a_loop_of_few_kernels_is_found_after_an_autotuners_many(tmp_path):
    program = Program(tmp_path / "tuned.wsp")
    for _ in range(100):
        program.launch("candidate", 400 * US)
        program.launch("other_candidate", 400 * US)
        program.launch("stream_executor::gpu::(anonymous namespace)::DelayKernel(int)", 10 * US)
    for _ in range(12):
        program.launch("product", 400 * US)
        program.host(80 * MS)
        program.call("cuModuleLoadData", program.now + MS)
        program.launch("scale", 20 * US)
    first = program.explain()["findings"][0]
    assert (first["id"], first["share"] > 0.9) == ("recompilation", True)


def test_dropping_reads_does_not_hide_a_rare_compilation(tmp_path):
    program = Program(tmp_path / "run.wsp")
    for index in range(400):
        program.launch("embed", 100 * US)
        if index in (200, 300):
            program.host(60 * MS)
            program.call("cuModuleLoadData", program.now + MS)
        program.launch("decode", 900 * US)
        program.copy(8, up=False)
        program.sync(7)
        program.host(50 * US)
    gains = {finding["id"]: finding["recoverable_ns"] for finding in program.explain("--all")["findings"]}
    assert gains["recompilation"] > 100 * MS and gains["host-sync"] < 40 * MS
