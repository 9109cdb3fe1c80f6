"""What a recording asks of each chip, held against CUPTI's own lists. It needs no GPU."""

import re
import subprocess
from collections import defaultdict

import pytest
from tracing import BUILD, result, warpsight

# CUPTI loads its own parts with RTLD_DEEPBIND, which ASan refuses.
pytestmark = pytest.mark.unsanitized

SHARED_MEMORY_CHIPS = ("GA10B", "GB10B", "GB20B")
OF_PEAK = ".avg.pct_of_peak_sustained_elapsed"


class Cupti:
    def __init__(self, folder=None):
        self.flags = ["--cupti", folder] if folder else []
        if warpsight("metrics", "--chips", *self.flags, code=None).returncode != 0:
            pytest.skip("needs CUPTI from CUDA 12.6 Update 2 or later")
        lines = subprocess.check_output([BUILD / "tests" / "chip_metrics", *self.flags[1:]], text=True).splitlines()
        self.has, self.lacks = defaultdict(lambda: defaultdict(list)), set()
        for chip, use, verb, metric in map(str.split, lines):
            if verb == "has":
                self.has[chip][use].append(metric)
            else:
                self.lacks.add((chip, use))
        self.listed = {}
        for chip in self.has:
            rows = result("metrics", "--all", "--chip", chip, *self.flags)["metrics"]
            self.listed[chip] = {row["name"]: row["description"] or "" for row in rows}

    def counters(self, chip, *uses):
        return {metric.split(".")[0] for use in uses for metric in self.has[chip][use]}


@pytest.fixture(scope="module", params=["toolkit", pytest.param("cupti-12.8", marks=pytest.mark.slow)])
def cupti(request, conda_tool):
    return Cupti(None if request.param == "toolkit" else conda_tool(request.param) / "lib")


def test_every_chip_has_what_every_section_and_old_name_needs(cupti):
    assert {"TU104", "GA100", "AD104", "GH100", "GB100", "GB202"} < set(cupti.has)
    # These follow from the traffic, or have no counter at all.
    allowed = {(chip, "nvprof:dram_utilization") for chip in SHARED_MEMORY_CHIPS}
    allowed |= {("GB20B", "sampled:dram_read"), ("GB20B", "sampled:dram_write")}
    assert cupti.lacks - allowed == set()


def test_nothing_that_is_counted_is_unlisted_or_deprecated(cupti):
    for chip, uses in cupti.has.items():
        for counter in cupti.counters(chip, *(use for use in uses if not use.startswith("sampled:"))):
            # These two were only renamed, and Nsight Compute still reports them.
            is_renamed = counter.startswith("smsp__thread_inst_executed_")
            assert ("DEPRECATED" in cupti.listed[chip][counter]) <= is_renamed, (chip, counter)


def test_ada_samples_the_successor_and_turing_the_pipe_that_fp16_shares(cupti):
    assert cupti.counters("AD104", "sampled:tensor_active") == {"sm__pipe_tensor_cycles_active_realtime_v2"}
    assert cupti.counters("TU104", "sampled:tensor_or_fp16_active") == {"sm__pipe_shared_cycles_active"}


def test_every_type_of_tensor_operation_is_counted(cupti):
    for chip, listed in cupti.listed.items():
        offered = {name for name in listed if name.startswith("sm__ops_path_tensor_src_")}
        totals = {name for name in offered if not re.search("sparsity|realtime|int[14]$", name)}
        assert totals == {name for name in cupti.counters(chip, "pipes") if "ops_path" in name}, chip


def test_every_chip_gives_its_memory_traffic_and_only_those_with_shared_memory_by_l2(cupti):
    for chip in cupti.has:
        for section in ("speed-of-light", "roofline", "memory"):
            counters = cupti.counters(chip, section)
            by_l2 = {name for name in counters if "sysmem" in name}
            assert len(by_l2) == (2 if chip in SHARED_MEMORY_CHIPS else 0), (chip, section)
            assert by_l2 or any("dram_" in name for name in counters), (chip, section)


def test_the_rarer_stalls_are_counted_by_default_on_every_chip(cupti):
    rarer = {
        f"smsp__warps_issue_stalled_{reason}" for reason in ("tex_throttle", "drain", "dispatch_stall", "sleeping")
    }
    for chip in ("TU104", "GA100", "GA102", "AD104", "GH100", "GB100", "GB202"):
        assert rarer <= set(cupti.counters(chip, "stalls")), chip


@pytest.mark.slow
def test_only_the_known_default_sections_need_a_replay(cupti):
    for chip in cupti.has:
        sections = result("metrics", "--chip", chip, *cupti.flags)["sections"]
        replayed = {row["id"] for row in sections if row["default"] and row["passes"] is None}
        assert replayed <= (set() if chip == "GH100" else {"speed-of-light", "memory", "stalls"}), chip


@pytest.mark.usefixtures("cupti")
def test_metrics_shows_a_chips_own_names():
    found = result("metrics", "--chip", "AD104", "--section", "speed-of-light,pipes")
    names = [row["name"] for row in found["metrics"]]
    assert found["warnings"] == []
    assert f"sm__pipe_tensor_cycles_active_v2{OF_PEAK}" in names
    assert f"sm__pipe_tensor_cycles_active{OF_PEAK}" not in names
