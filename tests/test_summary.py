"""`summary`, as trace in and table out."""

import csv
import io
import random
import statistics

import pytest
from recording import calls, warns
from tracing import AWKWARD_NAMES, TraceFile, by_name, summary, warpsight


def test_totals_and_kernel_rows(trace):
    for start, end in [(100, 110), (200, 230), (300, 320)]:
        trace.kernel("big()", start, end)
    trace.kernel("small()", 400, 405).memcpy(500, 600, 4096).add("memsets", start_ns=600, end_ns=610, device=0, bytes=8)
    found = summary(trace.write())
    assert found["schema"] == 1 and found["complete"] and found["warnings"] == []
    expected = {"kernels": 4, "kernel_ns": 65, "memcpys": 1, "memcpy_bytes": 4096, "memsets": 1, "api_calls": 0}
    assert expected.items() <= found["totals"].items()
    assert found["kernels"][0] == {
        "name": "big()",
        "calls": 3,
        "total_ns": 60,
        "min_ns": 10,
        "median_ns": 20,
        "max_ns": 30,
        "own_ns": 60,
        "estimated_calls": 0,
    }
    assert by_name(found["copies"])["host to device"]["bytes_per_s"] == pytest.approx(40.96e9)
    assert {"span_ns": 510, "busy_ns": 175, "idle_ns": 335}.items() <= found["devices"][0].items()


def test_unions_and_medians_equal_a_direct_count(trace):
    dice = random.Random(7)
    covered = {"compute": set(), "ncclDevKernel_AllReduce": set()}
    durations = {name: [] for name in covered}
    for index in range(9000):
        name, start, length = dice.choice(list(covered)), dice.randrange(1, 400_000), dice.randrange(1, 90)
        trace.kernel(name, start, start + length, stream=dice.randrange(3))
        covered[name].update(range(start, start + length))
        durations[name].append(length)
        if index % 1000 == 0:
            trace.flush()
    found = summary(trace.write())
    compute, communication = covered.values()
    (device,) = found["devices"]
    assert (device["compute_ns"], device["communication_ns"]) == (len(compute), len(communication))
    assert (device["busy_ns"], device["overlap_ns"]) == (len(compute | communication), len(compute & communication))
    for name, row in by_name(found["kernels"]).items():
        assert row["median_ns"] == int(statistics.median(durations[name]))


def test_kernels_without_valid_times_are_counted_and_move_no_origin(trace):
    trace.kernel("k", 1_000_000, 1_000_100).kernel("k", None, None).kernel("k", 500, 400).kernel("never", None, None)
    found = summary(trace.write())
    assert (found["totals"]["kernels"], found["totals"]["kernel_ns"], found["duration_ns"]) == (4, 100, 100)
    assert by_name(found["kernels"])["never"]["total_ns"] is None and warns(found, "3 kernels had no valid start")


def test_kernel_before_its_launch_is_kept(trace):
    found = summary(trace.launch("k", 5000, 2000, 2500).write())
    assert calls(found) == {"k": 1} and warns(found, "by up to 3.00 µs")


def test_overlap_on_one_stream_counts_once(trace):
    found = summary(trace.kernel("a", 100, 300).kernel("b", 200, 400).write())
    assert (found["totals"]["kernel_ns"], found["devices"][0]["busy_ns"]) == (400, 300)


def test_graph_recorded_as_one_block_is_no_kernel(trace):
    found = summary(
        trace.kernel("k", 100, 200).add("graph_blocks", start_ns=300, end_ns=900, graph=2, device=0).write()
    )
    assert found["totals"]["kernels"] == 1 and found["graph_blocks"][0]["total_ns"] == 600
    assert found["devices"][0]["idle_ns"] == 100


def test_untraced_time_is_not_idle(trace):
    """Work launched while tracing was off may still be running when it comes back on."""
    trace.launch("k", 90, 100, 200).add("gaps", start_ns=150, end_ns=160, reason="window", planned=1)
    trace.launch("k", 170, 5000, 5100).launch("k", 5150, 5200, 5300)
    (device,) = summary(trace.write())["devices"]
    assert (device["untraced_ns"], device["idle_ns"]) == (4800, 100)


def test_awkward_names_stay_text_in_every_format(trace):
    for index, name in enumerate(AWKWARD_NAMES):
        trace.kernel(name, 100 * index + 1, 100 * index + 50)
    path = trace.write()
    assert set(calls(summary(path))) == {name.decode(errors="replace") for name in AWKWARD_NAMES}
    text, table, markdown = (warpsight("summary", path, "--format", kind).stdout for kind in ("text", "csv", "md"))
    assert "\x1b" not in text + table + markdown and r"\x1b[31mred" in text and "</script>" not in markdown
    names = [row["name"] for row in csv.DictReader(io.StringIO(table))]
    assert len(names) == len(AWKWARD_NAMES) and "'=1+1" in names and 'quo"te' in names


def test_name_filter_looks_at_the_kernels_own_name(trace):
    own, wrapped = "void at::gelu<float>(float*)", "void at::elementwise<gelu_functor>(float*)"
    path = trace.kernel(own, 100, 200).kernel(wrapped, 300, 400).write()
    found = summary(path, "--kernel", "gelu")
    assert calls(found) == {own: 1} and found["devices"][0]["idle_ns"] is None
    assert calls(summary(path, "--kernel", "regex:^ele.*wise$")) == {wrapped: 1}
    assert "gelu" in warpsight("summary", path, "--kernel", "gleu", code=2).stderr


def test_range_device_rank_and_window_filters(tmp_path):
    trace = TraceFile(tmp_path / "ranks.wsp", rank=0).range("step", 1000, 1500)
    trace.launch("inside", 1100, 2000, 2100).launch("outside", 1600, 3000, 3100, device=1)
    path = trace.process(pid=200, rank=1).kernel("other", 5000, 5100).write()
    assert calls(summary(path, "--range", "step")) == {"inside": 1}
    assert calls(summary(path, "--device", "1")) == {"outside": 1}
    assert calls(summary(path, "--rank", "1")) == {"other": 1}
    assert calls(summary(path, "--from", "1.5us", "--to", "3us")) == {"outside": 1}
    assert "step" in warpsight("summary", path, "--range", "stpe", code=2).stderr


def test_top_cuts_text_and_says_so(trace):
    for index in range(30):
        trace.kernel(f"kernel_{index}", 100 * index + 1, 100 * index + 2 + index)
    path = trace.write()
    assert "and 27 more" in warpsight("summary", path, "--top", "3").stdout
    assert len(summary(path)["kernels"]) == 30


def test_folder_of_traces(tmp_path):
    for rank in range(3):
        TraceFile(tmp_path / f"{rank}.wsp", rank=rank).kernel("k", 100, 200).write()
    assert [device["rank"] for device in summary(tmp_path)["devices"]] == [0, 1, 2]


def test_no_flipped_bit_gives_a_wrong_total_without_a_warning(trace, tmp_path):
    for index in range(300):
        trace.launch(f"k{index % 7}", 1000 * index + 1, 1000 * index + 100, 1000 * index + 200 + index)
        if index % 100 == 0:
            trace.flush()
    whole = trace.write().read_bytes()
    right = summary(trace.path)["totals"]
    dice = random.Random(3)
    for _ in range(150):
        damaged = bytearray(whole)
        damaged[dice.randrange(len(whole))] ^= 1 << dice.randrange(8)
        (tmp_path / "damaged.wsp").write_bytes(damaged)
        found = summary(tmp_path / "damaged.wsp")
        assert found["totals"] == right or (found["warnings"] and not found["complete"])


@pytest.mark.parametrize(("content", "words"), [(None, "No such file"), (b"", "empty"), (b"hello\n", "not a trace")])
def test_unreadable_input_is_named(tmp_path, content, words):
    if content is not None:
        (tmp_path / "in.wsp").write_bytes(content)
    done = warpsight("summary", tmp_path / "in.wsp", code=2)
    assert "in.wsp" in done.stderr and words in done.stderr and "fix:" in done.stderr
