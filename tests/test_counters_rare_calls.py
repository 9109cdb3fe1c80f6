"""Counters beside what NVIDIA's headers allow and few programs do."""

import pytest
from counting import counted_calls, kernels, stall_samples
from recording import calls, warns


def test_an_old_launch_call_waits_while_another_kernel_is_counted(fake):
    found = fake.summary("init beside-old:300:40 sync", "--counters")
    assert calls(found) == {"old": 300, "new": 40}
    assert list(counted_calls(fake.trace)) == ["new"]
    assert warns(found, "No counters for kernels that are launched with cuLaunchGrid")


def test_a_capture_that_failed_to_end_is_still_open(fake):
    found = fake.summary("stream capture fail-to-end-capture launch:a end-capture replay:20 sync", "--counters")
    assert calls(found) == {"a": 20}
    assert list(counted_calls(fake.trace)) == ["a"]


def test_a_graph_that_kernels_may_update_is_not_unrolled(machine):
    found = machine.summary("stream launch:a:0 capture launch:a end-capture:updatable replay:20 sync", "--counters")
    assert warns(found, "kernels may change its nodes")
    assert calls(found) == {"a": 20} and counted_calls(machine.trace) == {}


def test_no_graph_is_unrolled_once_kernels_may_launch_one(machine):
    graphs = "stream launch:a:0 launch:b:0 capture launch:a end-capture:launchable capture launch:b end-capture"
    found = machine.summary(f"{graphs} replay:20 sync", "--counters")
    assert warns(found, "launches graphs from the GPU")
    assert calls(found) == {"b": 20} and counted_calls(machine.trace) == {}


def test_stall_samples_that_cannot_be_read_are_not_taken_for_none(fake):
    found = fake.summary("launch:tick:5 sync", "--section", "source", faults="samples-fail")
    assert warns(found, "cuptiPCSamplingGetData gave CUPTI_ERROR_UNKNOWN")
    assert calls(found) == {"tick": 5}


@pytest.mark.parametrize(("dropped", "is_told"), [(10, False), (900, True)])
def test_it_is_told_when_the_gpu_drops_most_stall_samples(fake, dropped, is_told):
    found = fake.summary("launch:tick:5 sync", "--section", "source", faults=f"samples-dropped={dropped}")
    assert bool(warns(found, "some or all of them are lost")) == is_told
    assert stall_samples(kernels(fake.trace)["tick"]) > 0
