"""The critical path and --what-if. The truth of a prediction is the same simulated program, run with the change."""

import pytest
from cluster_job import TRANSFER, Job
from foreign import GLOBAL_PID, Launch, kineto_text, save, select, span, write_nsys
from simulation import MB, MS, US, Program, ids
from tracing import result, warpsight

STEPS = 30
NO_ID = 0xFFFFFFFF


class Streams(Program):
    """`shows` is what the trace holds of each wait between streams: nothing, its call, or its row too."""

    def __init__(self, path, shows="calls"):
        super().__init__(path)
        self.shows = shows

    def record(self, stream):
        self.trace.correlation += 1
        return stream, self.free[stream], self.trace.correlation

    def wait(self, stream, event):
        awaited, time, record = event
        self.free[stream] = max(self.free[stream], time)
        if self.shows == "nothing":
            return
        when = {"start_ns": self.now, "end_ns": self.now + US}
        call = self.call("cudaStreamWaitEvent", self.now + US)
        if self.shows == "rows":
            self.trace.add(
                "waits", **when, correlation=call, stream=stream, awaited_stream=awaited, awaited_correlation=record
            )


def branches(program, main=1, side=1, third=1):
    for _ in range(STEPS):
        fork = program.record(7)
        for stream in (8, 9):
            program.wait(stream, fork)
        program.launch("side", round(1000 * US / side), stream=8, blocks=1)
        program.launch("third", round(800 * US / third), stream=9, blocks=1)
        program.launch("main", round(300 * US / main), blocks=1)
        for stream in (8, 9):
            program.wait(7, program.record(stream))
        program.launch("join", 10 * US, blocks=1)
    return program


def prefetching(program, uploads=1, gemm=1):
    ready = free = program.record(7)
    for _ in range(STEPS):
        program.wait(8, free)
        program.copy(round(400 * MB / uploads), stream=8)
        program.launch("unpack", 100 * US, stream=8)
        program.wait(7, ready)
        ready = program.record(8)
        for _ in range(4):
            program.launch("gemm", round(1200 * US / gemm))
        free = program.record(7)
    return program


def synced(program, long=1, short=1):
    for _ in range(STEPS):
        program.launch("long", round(1000 * US / long), stream=8, blocks=1)
        program.launch("short", round(700 * US / short), stream=9, blocks=1)
        program.sync()
        program.host(500 * US)
    return program


def loading(program, load=1, net=1):
    for _ in range(STEPS):
        with program.range("load"):
            program.host(round(3 * MS / load))
        with (
            program.range("net"),
            program.range("Net.blocks.3 (Block)", kind="module"),
            program.range("aten::mm", kind="operator"),
        ):
            program.launch("gemm", round(2 * MS / net))
        program.copy(MB, up=False, wait=True)
    return program


def explained_and_true_share(tmp_path, script, changes, flags=(), shows="calls"):
    before, after = (script(Streams(tmp_path / name, shows), **how) for name, how in (("a", {}), ("b", changes)))
    flags = flags or [f"{name}={factor}" for name, factor in changes.items()]
    return before.explain(*(f"--what-if={flag}" for flag in flags)), 1 - after.end / before.end


@pytest.mark.parametrize("shows", ["nothing", "calls", "rows"])
@pytest.mark.parametrize(
    ("script", "changes", "limit"),
    [
        (branches, {"side": 2}, "third"),
        (branches, {"third": 2}, "side"),
        (branches, {"side": 10, "third": 10}, "main"),
        (branches, {"main": 0.2}, "main"),
        (prefetching, {"uploads": 2}, "gemm"),
        (prefetching, {"gemm": 2}, "uploads"),
    ],
)
def test_a_prediction_is_what_the_changed_program_does(tmp_path, shows, script, changes, limit):
    explained, share = explained_and_true_share(tmp_path, script, changes, shows=shows)
    what_if = explained["what_if"]
    assert what_if["share"] == pytest.approx(share, abs=0.025)
    assert what_if["baseline_step_ns"] - what_if["step_ns"] == pytest.approx(what_if["step_gain_ns"], abs=1)
    assert what_if["critical_path"][0]["name"] == limit
    assert (explained["recorded_waits"] > 0, explained["inferred_waits"] > 0) == (shows == "rows", shows != "rows")


def test_a_device_sync_waits_for_every_stream(tmp_path):
    explained, share = explained_and_true_share(tmp_path, synced, {"long": 4})
    assert explained["what_if"]["share"] == pytest.approx(share, abs=0.01)
    assert [entry["name"] for entry in explained["what_if"]["critical_path"][:2]] == ["short", "host work"]


@pytest.mark.parametrize(
    ("flag", "changes", "target"),
    [
        ("load=3", {"load": 3}, "range"),
        ("host=3", {"load": 3}, "host"),
        ("net=2", {"net": 2}, "range"),
        ("Block=2", {"net": 2}, "module"),
        ("Net.blocks.*=2", {"net": 2}, "module"),
        ("aten::mm=2", {"net": 2}, "operator"),
        ("kernel:gem=2", {"net": 2}, "kernel"),
    ],
)
def test_what_a_name_can_mean(tmp_path, flag, changes, target):
    explained, share = explained_and_true_share(tmp_path, loading, changes, [flag])
    assert explained["what_if"]["share"] == pytest.approx(share, abs=0.015)
    assert explained["what_if"]["changes"][0]["target"] == target


def training(program, input=1, forward=1, backward=1, optimizer=1):
    """The update is bound by its launches, and one short kernel of the forward pass has "backward" in its name."""
    for step in range(STEPS):
        with program.range(f"ProfilerStep#{step}"):
            with program.range("enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"):
                program.host(round(3 * MS / input))
            program.copy(1024)
            with program.range("Net.mlp (Mlp)", kind="module"):
                program.launch("backward_input_mask", 5 * US)
                program.launch("gemm", round(2 * MS / forward))
            with program.range("autograd::engine::evaluate_function: MmBackward0", kind="operator"):
                program.launch("gemm", round(4 * MS / backward))
            program.sync()
            with program.range("Optimizer.step#SGD.step"):
                for _ in range(40):
                    program.host(round(60 * US / optimizer))
                    program.launch("add", 2 * US)
    return program


@pytest.mark.parametrize("name", ["input", "forward", "backward", "optimizer", "mlp"])
def test_a_part_of_the_step_goes_before_a_part_of_a_kernels_name(tmp_path, name):
    changes = {"forward" if name == "mlp" else name: 2}
    explained, share = explained_and_true_share(tmp_path, training, changes, [f"{name}=2"])
    assert share > 0.07 and explained["what_if"]["share"] == pytest.approx(share, abs=0.02)


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        *((flag, "NAME=FACTOR") for flag in ("side", "side=", "=2", "side=0", "side=-1", "side=nan", "side=2x")),
        ("sied=2", "Did you mean side"),
        ("aten::mm=2", "`record --torch`"),
        ("range:side=2", "no range is named 'side'"),
    ],
)
def test_a_bad_what_if_is_refused(tmp_path, flag, words):
    path = branches(Streams(tmp_path / "a")).trace.write()
    assert words in warpsight("explain", path, "--what-if", flag, code=2).stderr


def test_a_change_to_nothing_says_so(tmp_path):
    path = branches(Streams(tmp_path / "a")).trace.write()
    shown = " ".join(warpsight("explain", path, "--what-if", "downloads=2").stdout.split())
    assert "would still take" in shown and "belongs to downloads" in shown and "streams are inferred" in shown


def test_the_next_kernel_is_on_the_path_though_another_starts_first(tmp_path):
    explained = branches(Streams(tmp_path / "a"), side=2).explain()
    assert explained["next_kernel"]["name"] == explained["critical_path"][0]["name"] == "third"
    assert sum(entry["share"] for entry in explained["critical_path"]) == pytest.approx(1)
    assert explained["what_if"] is None


def test_overlapped_uploads_that_set_the_pace_are_copy_bound(tmp_path):
    explained, share = explained_and_true_share(tmp_path, prefetching, {"uploads": 2})
    assert ids(explained) == ["copy-bound"] and explained["next_kernel"] is None
    assert explained["findings"][0]["share"] == pytest.approx(share, abs=0.025)
    assert explained["critical_path"][0]["kind"] == "upload"
    assert ids(prefetching(Streams(tmp_path / "hidden"), uploads=2).explain()) == []


def test_kernels_that_fill_the_gpu_do_not_slide_beside_each_other(tmp_path):
    program = Streams(tmp_path / "a", "rows")
    program.wait(8, program.record(7))
    for _ in range(STEPS):
        program.copy(53 * 3 * MS, stream=8)
        program.launch("unpack", MS, stream=8)
        program.wait(7, program.record(8))
        program.launch("gemm", 2 * MS)
    assert program.explain("--what-if", "uploads=100")["what_if"]["step_ns"] == pytest.approx(3 * MS, rel=0.05)


def test_kineto_has_joined_its_waits_to_their_events(tmp_path):
    def wait(name, correlation, stream, **awaited):
        event = span("cuda_sync", name, 1000 + correlation, 1, stream=stream, correlation=correlation)
        event["args"] |= awaited
        return event

    events = [
        span("kernel", "k", 900, 10, 0, 7, device=0, stream=7),
        wait("Stream Wait Event", 2, 20, wait_on_stream=7, wait_on_cuda_event_record_corr_id=1),
        wait("Event Sync", 4, -1, wait_on_stream=20, wait_on_cuda_event_record_corr_id=3),
        wait("Event Sync", 5, -1, wait_on_stream=-1, wait_on_cuda_event_record_corr_id=-1),
        wait("Stream Sync", 6, 7),
        wait("Context Sync", 7, NO_ID),
    ]
    assert waits_in(save(tmp_path / "a.json", kineto_text(events))) == [
        (2, 20, 7, 1),
        (4, None, 20, 3),
        (6, None, 7, None),
    ]


def waits_in(path):
    return select(path, "SELECT correlation, stream, awaited_stream, awaited_correlation FROM waits ORDER BY 1")


def test_a_wait_in_nsight_systems_is_for_the_last_record_of_its_event(tmp_path):
    def rows(*each):
        names = ("correlationId", "streamId", "eventId")
        return [{"start": 1, "end": 2, "globalPid": GLOBAL_PID, **dict(zip(names, row, strict=True))} for row in each]

    path = write_nsys(
        tmp_path / "a.sqlite",
        [Launch("k", 2000, 3000, at=1500)],
        CUPTI_ACTIVITY_KIND_CUDA_EVENT=rows((10, 7, 1), (14, 9, 1)),
        CUPTI_ACTIVITY_KIND_SYNCHRONIZATION=rows(
            (11, 8, 1), (12, 8, 2), (15, NO_ID, 1), (16, 7, NO_ID), (17, NO_ID, NO_ID)
        ),
    )
    assert waits_in(path) == [(11, 8, 7, 10), (12, 8, None, None), (15, None, 9, 14), (16, None, 7, None)]


def test_nsight_systems_says_which_streams_the_default_one_blocks(tmp_path):
    place = {"processId": GLOBAL_PID >> 24 & 0xFFFFFF, "contextId": 1}
    path = write_nsys(
        tmp_path / "a.sqlite",
        [Launch("k", 2000, 3000, at=1500)],
        TARGET_INFO_CUDA_CONTEXT_INFO=[{"nullStreamId": 7, **place}],
        TARGET_INFO_CUDA_STREAM=[{"streamId": id_, "flag": flag, **place} for id_, flag in ((7, 3), (8, 1), (9, 2))],
    )
    assert select(path, "SELECT stream, default_stream FROM blocking_streams") == [(8, 7)]


def test_a_recorded_sync_waits_for_its_own_stream_only(tmp_path):
    def script(program, beside=1):
        for _ in range(STEPS):
            program.launch("beside", round(500 * US / beside), stream=8, blocks=1)
            program.launch("awaited", MS, blocks=1)
            start = program.now
            program.sync(7)
            when = {"start_ns": start, "end_ns": program.now - US}
            program.trace.add("waits", **when, correlation=program.trace.correlation, awaited_stream=7)
            program.host(2 * MS)
        return program

    explained, share = explained_and_true_share(tmp_path, script, {"beside": 0.25})
    assert explained["what_if"]["share"] == pytest.approx(share, abs=0.02)


def serve(path, prefill="prefill", decode="decode"):
    """Each request comes after a pause, and one token in 50 follows 4 ms of host work between the ranges."""
    program = Program(path)
    for request in range(6):
        program.host((20 + 30 * request) * MS)
        with program.range(prefill):
            program.launch("attend_to_prompt", 5 * MS)
            program.sync()
        for token in range(100):
            program.host(4 * MS if token % 50 == 25 else 20 * US)
            with program.range(decode):
                program.launch("attend", 600 * US)
                program.sync()
    return program.explain()


@pytest.mark.parametrize("names", [("prefill", "decode"), ("step", "step")])
def test_time_between_ranges_is_a_tokens_but_a_wait_for_a_request_is_not(tmp_path, names):
    explained = serve(tmp_path / "a", *names)
    decode, prefill = explained["steps"]
    assert decode["median_ns"] == pytest.approx(630 * US, rel=0.01)
    assert [decode["p99_ns"], decode["max_ns"]] == pytest.approx([4610 * US] * 2, rel=0.01)
    assert prefill["max_ns"] == pytest.approx(5 * MS, rel=0.01)
    slowest = explained["slowest_steps"]
    assert slowest["mean_ns"] == pytest.approx(4610 * US, rel=0.01)
    assert slowest["critical_path"][0]["name"] == "host work"
    assert slowest["critical_path"][0]["step_ns"] == pytest.approx(4 * MS, rel=0.01)


@pytest.mark.parametrize(
    ("prefill", "decode", "tokens"),
    [
        ("execute_context_1(512)_generation_0(0)", "execute_context_0(0)_generation_{0}({0})", 512),
        (
            "execute_512_context_1(sq512sk512)_generation_0(sq0sk0)",
            "execute_{0}_context_0(sq0sk0)_generation_{0}(sq{0})",
            512,
        ),
        ("execute_new_1_cached_0", "execute_new_0_cached_{}", None),
        ("step[EXTEND bs=1 toks=512]", "step[DECODE bs={}]", 512),
        (
            "[Executor] _forward_step 7: 1 ctx reqs, 0 gen reqs",
            "[Executor] _forward_step 8: 0 ctx reqs, {} gen reqs",
            None,
        ),
    ],
)
def test_a_new_requests_prefill_holds_up_the_tokens_of_the_others(tmp_path, prefill, decode, tokens):
    program = Program(tmp_path / "a")
    for requests in range(1, 7):
        with program.range(prefill):
            program.launch("attend_to_prompt", 5 * MS)
            program.sync()
        for _ in range(40):
            with program.range(decode.format(requests)):
                program.launch("attend", (1000 + 10 * requests) * US)
                program.sync()
    explained = program.explain()
    assert explained["first_token"]["p50_ns"] == pytest.approx(5 * MS, rel=0.01)
    between = explained["between_tokens"]
    assert [between["p50_ns"], between["p99_ns"]] == pytest.approx([1045 * US, 6060 * US], rel=0.02)
    batches = {(row["kind"], row["requests"]): row for row in explained["batches"]}
    assert (batches["prefill", 1]["steps"], batches["prefill", 1]["tokens"]) == (6, tokens)
    assert batches["decode", 6]["median_ns"] - batches["decode", 2]["median_ns"] == 40 * US


def test_only_a_server_has_times_of_tokens(tmp_path):
    assert serve(tmp_path / "a")["between_tokens"]["max_ns"] == pytest.approx(4610 * US, rel=0.01)
    assert serve(tmp_path / "b", "load_step", "decode")["between_tokens"] is None


def job_of(folder, slow=1):
    """Rank 2 alone has a further kernel, and the others wait for it."""
    job = Job(4, jitter=50 * US)
    for _ in range(STEPS):
        for rank in range(4):
            job.compute(rank, 10 * MS)
        job.events[2].append(("extra", job.now[2], job.now[2] + round(8 * MS / slow), None))
        job.now[2] += round(8 * MS / slow) + 2 * US
        job.all_reduce()
    return job.write(folder, hosts=["node"] * 4, world_size=4), max(job.now)


def test_a_faster_straggler_frees_the_ranks_that_wait_for_it(tmp_path):
    (path, before), (_, after) = job_of(tmp_path / "a"), job_of(tmp_path / "b", slow=4)
    explained = result("explain", path, "--what-if", "extra=4")
    assert explained["joined_ranks"] == 4
    assert explained["what_if"]["share"] == pytest.approx(1 - after / before, abs=0.015)
    assert [(entry["name"], entry["rank"]) for entry in explained["critical_path"][:2]] == [
        ("backward", 2),
        ("extra", 2),
    ]


def test_faster_communication_shortens_the_transfer_and_not_the_waiting(tmp_path):
    explained = result("explain", job_of(tmp_path / "a")[0], "--what-if", "communication=2")
    assert explained["what_if"]["step_gain_ns"] == pytest.approx(TRANSFER / 2, rel=0.1)
    assert explained["collectives"][0]["bus_bytes_per_s"] == pytest.approx(1.5 * 4096e9 / TRANSFER, rel=0.02)


def test_the_host_is_not_sped_up_where_idle_time_is_not_known_to_be_its(tmp_path):
    assert "idle time" in warpsight("explain", job_of(tmp_path / "a")[0], "--what-if", "host=2", code=2).stderr


def test_recorded_programs_whose_truth_was_measured(corpus):
    def explain(name, *flags):
        return result("explain", corpus / "recordings" / f"{name}.wsp", *flags)

    pipeline = explain("pipeline", "--what-if", "nvjet=2")
    assert ids(pipeline)[0] == "copy-bound" and "no-copy-overlap" not in ids(pipeline)
    assert pipeline["next_kernel"] is None and pipeline["what_if"]["share"] < 0.02
    streams = explain("awkward.streams", "--what-if", "spin=2")
    assert streams["next_kernel"]["name"].startswith("spin")
    assert streams["what_if"]["step_gain_ns"] == pytest.approx(250 * US, rel=0.05)
    assert explain("serve.nvtx")["steps"][0]["p99_ns"] == pytest.approx(4.8 * MS, rel=0.05)
