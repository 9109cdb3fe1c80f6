"""Each finding fires on its slow program with the gain that the fix brings, and stays quiet on the fixed one."""

import pytest
from simulation import MB, MS, US, Program, ids
from tracing import ROOT, warpsight

STEPS = 40
ELEMENTWISE = "void at::native::vectorized_elementwise_kernel<4, {}>(int)"


def launch_bound(program, slow):
    kernels = [("first", 2 * US)] + [("tiny", 2 * US)] * 30
    if not slow:
        return program.graph(kernels)
    for kernel in kernels:
        program.host(10 * US)
        program.launch(*kernel)


def host_sync(program, slow):
    program.host(30 * US)
    program.launch("work", 200 * US)
    if slow:
        program.copy(4, up=False)
        program.sync(7)


def input_starved(program, slow):
    program.host(5 * MS if slow else 10 * US)
    program.copy(1024)
    program.launch("work", 2 * MS)


def host_work(program, slow):
    program.launch("work", 1 * MS)
    program.host(4 * MS if slow else 10 * US)


def pageable_copy(program, slow):
    program.copy(8 * MB, memory="pageable" if slow else "pinned")
    program.launch("work", 1 * MS)


def no_copy_overlap(program, slow):
    program.turn = 0 if slow else 1 - getattr(program, "turn", 0)
    # A kernel fills the GPU, so it also waits for the other stream's.
    program.copy(32 * MB, stream=20 + program.turn)
    program.free[7] = max(program.free[7], program.free[20 + program.turn])
    program.free[20 + program.turn] = program.launch("work", 1 * MS)[1]


def small_copies(program, slow):
    for size in [1024] * 50 if slow else [50 * 1024]:
        program.copy(size, wait=slow)
    program.launch("work", 500 * US)


def allocation_churn(program, slow):
    if slow:
        program.malloc(MB, 4096)
    program.launch("work", 300 * US)
    if slow:
        program.release(MB, 4096)


def page_faults(program, slow):
    on_bus, unmapping = 16 * MB // 53, 4096 * 150
    start, _ = program.launch("work", 200 * US + (3 * MS if slow else unmapping + on_bus))
    moved = {"start_ns": start, "end_ns": start + on_bus, "device": 0}
    program.trace.add("migrations", **moved, kind="host to device", bytes=16 * MB)
    if slow:
        program.trace.add("migrations", **{**moved, "end_ns": start + 3 * MS}, kind="GPU page fault", faults=90)


def fusion_candidates(program, slow):
    for functor in ["scale", "tanh", "shift", "abs"] if slow else ["fused"]:
        program.launch(ELEMENTWISE.format(functor), 100 * US)
    program.launch("gemm", 300 * US)


def round_trip(program, slow):
    if slow:
        program.copy(16 * MB, wait=True)
    program.launch("work", 1 * MS)
    if slow:
        program.copy(16 * MB, up=False, wait=True)


def recompilation(program, slow):
    program.count = getattr(program, "count", 0) + 1
    if slow and program.count % 12 == 0:
        program.host(200 * MS)
        program.call("cuModuleLoadData", program.now + MS)
    program.launch("work", 1 * MS)
    program.host(100 * US)


def exposed_communication(program, slow):
    program.launch("backward", 6 * MS, after=9 if slow else None)
    program.launch("ncclDevKernel_AllReduce_Sum_f32", 2 * MS, stream=9, after=7)
    program.launch("optimizer", 100 * US, after=9 if slow else None)


def throttled(program, slow):
    start, end = program.launch("gemm", 4 * MS if slow else 3 * MS)
    when = {"start_ns": start, "end_ns": end, "device": 0}
    program.trace.add("gpu_samples", **when, name="sm_clock", value=1.5e9 if slow else 2e9)
    program.trace.add("gpu_samples", **when, name="power_throttled", value=100 if slow else 0)


PAIRS = [
    launch_bound,
    host_sync,
    input_starved,
    host_work,
    pageable_copy,
    no_copy_overlap,
    small_copies,
    allocation_churn,
    page_faults,
    fusion_candidates,
    round_trip,
    recompilation,
    exposed_communication,
    throttled,
]
each_pair = pytest.mark.parametrize("step", PAIRS)


def run(tmp_path, step, slow, **properties):
    program = Program(tmp_path / f"{slow}.wsp", jitter=300, **properties)
    for _ in range(STEPS):
        step(program, slow)
    return program


def id_of(step):
    return step.__name__.replace("_", "-")


@each_pair
def test_fires_first_with_the_gain_of_the_fix(tmp_path, step):
    slow, fixed = run(tmp_path, step, True), run(tmp_path, step, False)
    first = slow.explain()["findings"][0]
    assert first["id"] == id_of(step)
    assert first["recoverable_ns"] == pytest.approx(slow.end - fixed.end, rel=0.12)
    assert first["overlaps"] is None
    assert all(first[key] for key in ("title", "evidence", "where", "fix", "figures"))
    assert 0 <= first["from_ns"] < first["to_ns"] <= slow.end


@each_pair
def test_stays_quiet_once_fixed(tmp_path, step):
    # Pinning is what makes overlap possible, so that is the next thing to fix.
    expected = ["no-copy-overlap"] if step is pageable_copy else []
    assert ids(run(tmp_path, step, False).explain()) == expected


@each_pair
def test_has_a_section_in_the_docs(step):
    assert f"\n### {id_of(step)}\n" in (ROOT / "docs" / "findings.md").read_text()


def test_launches_that_block_are_syncs_and_the_variable_is_the_fix(tmp_path):
    program = Program(tmp_path / "blocking.wsp", CUDA_LAUNCH_BLOCKING=1)
    for _ in range(STEPS):
        program.host(50 * US)
        start, end = program.run(200 * US, 7)
        program.trace.kernel("work", start, end, correlation=program.call("cudaLaunchKernel", end + 3 * US))
    first = program.explain()["findings"][0]
    assert (first["id"], first["step_gain_ns"]) == ("host-sync", pytest.approx(59 * US, rel=0.1))
    assert "Unset CUDA_LAUNCH_BLOCKING" in first["fix"]


def test_a_sync_is_not_credited_with_the_rare_stalls_that_follow_it(tmp_path):
    program = Program(tmp_path / "stalls.wsp")
    for step in range(200):
        host_sync(program, True)
        program.host(4 * MS if step % 50 == 25 else 0)
    gains = {finding["id"]: finding["step_gain_ns"] for finding in program.explain()["findings"]}
    assert gains["host-sync"] < 55 * US and gains["host-work"] == pytest.approx(80 * US, rel=0.05)


@pytest.mark.parametrize(("every", "first"), [(4, "input-starved"), (1, "launch-bound")])
def test_workers_that_fall_behind_set_the_pace_but_a_loader_in_the_loop_does_not(tmp_path, every, first):
    program = Program(tmp_path / "workers.wsp")
    for step in range(STEPS):
        with program.range("DataLoader"):
            program.host(every * 150 * US if step % every == 0 else 0)
        program.copy(1024)
        launch_bound(program, True)
    assert ids(program.explain())[0] == first


def test_input_hidden_behind_gpu_work_counts_for_nothing(tmp_path):
    def step(program, _):
        program.host(5 * MS)
        program.copy(1024)
        program.launch("work", 6 * MS)

    assert ids(run(tmp_path, step, True).explain("--all")) == []


def test_a_sync_costs_little_where_the_host_is_the_limit_anyway(tmp_path):
    def step(program, _):
        launch_bound(program, True)
        program.sync()

    findings = {finding["id"]: finding for finding in run(tmp_path, step, True).explain("--all")["findings"]}
    assert list(findings)[0] == "launch-bound"
    assert findings["host-sync"]["share"] < 0.03


@pytest.mark.parametrize(("host_us", "expected"), [(10, "host-sync"), (150, "launch-bound")])
def test_a_sync_after_each_tiny_kernel_is_the_cause_unless_the_host_is_far_slower(tmp_path, host_us, expected):
    def step(program, _):
        for kernel in range(30):
            program.host(host_us * US)
            program.launch(f"tiny{kernel}", 3 * US)
            program.sync()

    assert ids(run(tmp_path, step, True).explain())[0] == expected


def test_a_run_that_is_nearly_all_copies_is_not_called_healthy(tmp_path):
    program = Program(tmp_path / "once.wsp")
    program.copy(400 * MB, memory="pageable")
    program.launch("add", MS)
    program.copy(400 * MB, up=False, memory="pageable")
    assert "copies take 98.8%" in warpsight("explain", program.trace.write()).stdout


def test_the_cause_comes_first_and_its_symptom_is_marked(tmp_path):
    cause, symptom = run(tmp_path, small_copies, True).explain()["findings"]
    assert (cause["id"], symptom["id"], symptom["overlaps"]) == ("small-copies", "host-sync", "small-copies")
    assert symptom["recoverable_ns"] <= min(cause["recoverable_ns"], symptom["figures"]["alone_ns"])


def test_separate_causes_do_not_overlap(tmp_path):
    def step(program, slow):
        fusion_candidates(program, slow)
        exposed_communication(program, slow)

    findings = run(tmp_path, step, True).explain()["findings"]
    assert [(each["id"], each["overlaps"]) for each in findings] == [
        ("exposed-communication", None),
        ("fusion-candidates", None),
    ]


def test_findings_under_one_percent_need_all(tmp_path):
    def step(program, _):
        program.launch("work", 5 * MS)
        program.sync()

    program = run(tmp_path, step, True)
    explained = program.explain()
    assert (explained["findings"], explained["findings_left_out"]) == ([], 1)
    assert ids(program.explain("--all")) == ["host-sync"]


def test_one_long_pause_is_not_a_finding(tmp_path):
    program = Program(tmp_path / "pause.wsp")
    for step in range(STEPS):
        program.launch("work", MS)
        program.host(500 * MS if step == 30 else 10 * US)
    explained = program.explain()
    assert ids(explained) == []
    assert explained["idle"][0]["cause"] == "host-work"
    assert "too rare" in explained["notes"][0]
    assert "hardly recurs: host work" in warpsight("explain", program.trace.path).stdout


def test_a_loader_that_stalls_on_every_eighth_batch_comes_before_the_sync(tmp_path):
    def end_of(stall):
        program = Program(tmp_path / "loader.wsp")
        for step in range(22):
            with program.range(f"ProfilerStep#{step}"):
                with program.range("enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__"):
                    program.host(stall if step in (12, 20) else 100 * US)
                program.copy(1024)
                program.launch("model", 5 * MS)
                program.sync()
        return program, program.end

    (slow, slow_ns), (_, fixed_ns) = end_of(200 * MS), end_of(100 * US)
    first = slow.explain()["findings"][0]
    assert (first["id"], first["recoverable_ns"]) == ("input-starved", pytest.approx(slow_ns - fixed_ns, rel=0.05))


@pytest.mark.parametrize(("kernels", "expected"), [(20, "launch-bound"), (2, "host-work")])
def test_a_slow_framework_is_launch_bound_and_a_loop_on_the_host_is_not(tmp_path, kernels, expected):
    def step(program, _):
        for kernel in range(kernels):
            program.host(300 * US)
            program.launch(f"kernel{kernel}", 20 * US)

    assert ids(run(tmp_path, step, True).explain()) == [expected]


def test_distributed_data_parallels_own_copies_get_its_options(tmp_path):
    def step(program, slow):
        with program.range("DistributedDataParallel.forward"):
            small_copies(program, slow)

    assert "broadcast_buffers=False" in run(tmp_path, step, True).explain()["findings"][0]["fix"]


@pytest.mark.parametrize("source", ["PyTorch profiler", "warpsight"])
def test_torch_profilers_unknown_cost_is_named(tmp_path, source):
    remarks = run(tmp_path, launch_bound, True, source=source).explain()["notes"]
    assert any("torch.profiler slows" in remark for remark in remarks) == (source != "warpsight")


def test_a_kernel_finding_is_ranked_by_what_the_run_would_gain(tmp_path):
    def step(program, hidden):
        program.launch("narrow", 2 * MS, blocks=1, stream=9, after=None if hidden else 7)
        program.launch("gemm", 3 * MS, after=None if hidden else 9)

    first = run(tmp_path, step, False).explain()["findings"][0]
    assert (first["id"], first["kernel"]) == ("small-grid", "narrow")
    assert first["share"] == pytest.approx(0.4, abs=0.03)
    assert ids(run(tmp_path, step, True).explain()) == []


def test_the_profilers_own_cost_is_no_gain(tmp_path):
    def step(program, _):
        program.launch("first", 3300)
        for _ in range(50):
            program.launch("short", 3300)

    # Launches come 5 µs apart against the GPU's 4.3, and tracing was measured at 1.1 of those.
    def share(**properties):
        explained = run(tmp_path, step, bool(properties), **properties).explain()
        return explained["findings"][0]["recoverable_ns"] / explained["run_ns"], explained["tracing_ns"]

    plain, traced = share(), share(source="warpsight", tracing_launch_ns="1100")
    assert share(source="warpsight") == plain
    unmeasured = run(tmp_path, step, True, source="warpsight").explain()
    assert "was not measured" in str(unmeasured)
    assert plain[1] == 0 < traced[1]
    assert traced[0] < 0.8 * plain[0]


def test_the_backward_thread_is_part_of_one_host_timeline(tmp_path):
    def step(program, slow):
        for program.thread in (100, 101):
            launch_bound(program, slow)

    slow, fixed = run(tmp_path, step, True), run(tmp_path, step, False)
    explained = slow.explain()
    assert ids(explained) == ["launch-bound"]
    assert explained["findings"][0]["recoverable_ns"] == pytest.approx(slow.end - fixed.end, rel=0.1)


def test_the_late_rank_is_named(tmp_path):
    program = Program(tmp_path / "ranks.wsp", rank=0)
    for rank in range(3):
        if rank > 0:
            program.next_process(pid=100 + rank, rank=rank)
        for _ in range(10):
            program.launch("backward", (5 if rank == 1 else 2) * MS)
            program.launch("ncclDevKernel_AllReduce", (1 if rank == 1 else 4) * MS)
    first = program.explain()["findings"][0]
    assert (first["id"], first["rank"]) == ("straggler-rank", 1)
    assert first["share"] == pytest.approx(0.5, abs=0.02)
    assert first["recoverable_ns"] < program.end * 0.55


def serve(tmp_path, request):
    program = Program(tmp_path / "server.wsp")
    for _ in range(60):
        program.host(int(program.random.expovariate(1 / 300) * MS))
        program.copy(1024)
        for _ in range(10):
            request(program)
        program.sync()
    return program.explain()


def test_a_server_that_waits_for_requests_is_idle_and_not_starved(tmp_path):
    explained = serve(tmp_path, lambda program: program.launch("decode", MS))
    assert ids(explained) == []
    assert (explained["idle"][0]["cause"], explained["idle"][0]["share"] > 0.9) == ("pause", True)
    assert "pauses irregularly" in warpsight("explain", tmp_path / "server.wsp").stdout


def test_a_server_is_judged_by_the_time_in_which_it_serves(tmp_path):
    first = serve(tmp_path, lambda program: launch_bound(program, True))["findings"][0]
    assert first["id"] == "launch-bound" and first["share"] > 0.7


def test_short_windows_between_untraced_time_give_the_same_share(tmp_path):
    program = Program(tmp_path / "duty.wsp")
    for _ in range(8):
        for _ in range(STEPS):
            host_sync(program, True)
        program.trace.add("gaps", start_ns=program.now, end_ns=program.now + 900 * MS, planned=1)
        program.host(900 * MS)
    (finding,), (whole,) = program.explain()["findings"], run(tmp_path, host_sync, True).explain()["findings"]
    assert (finding["id"], finding["share"]) == ("host-sync", pytest.approx(whole["share"], rel=0.05))
