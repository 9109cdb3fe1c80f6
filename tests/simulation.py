"""A small model of a host and a GPU that writes the trace of a program, so that a test can run it slow and fixed."""

import random
from collections import defaultdict
from contextlib import contextmanager

from tracing import TraceFile, result

US, MS, MB = 1000, 1000_000, 1 << 20
LAUNCH, LATENCY, QUEUE_GAP, WAKE = 4 * US, 6 * US, 1 * US, 3 * US
BYTES_A_NS = {"pinned": 53, "pageable": 10}


class Program:
    def __init__(self, path, jitter=0, gpu="NVIDIA H100", **properties):
        self.trace = TraceFile(path, **properties)
        self.jitter = jitter
        self.gpu = gpu
        self.random = random.Random(1)
        self.begin()

    def begin(self):
        limits = {"threads_per_sm": 2048, "blocks_per_sm": 32, "registers_per_sm": 65536, "shared_bytes_per_sm": 233472}
        limits["memory_bytes"] = 80_000 * MB
        self.trace.add("devices", device=0, name=self.gpu, major=9, minor=0, sms=132, clock_khz=2_000_000, **limits)
        self.now = MS
        self.free = defaultdict(int)
        self.shapes = {}
        self.frames = {}
        self.thread = 100

    def next_process(self, **properties):
        self.trace.process(**properties)
        self.begin()

    @property
    def end(self):
        return max(self.free.values())

    def host(self, time):
        self.now += time + self.random.randint(0, self.jitter)

    def stack(self, file, line, function="main", caller=None):
        key = file, line, function, caller
        if key not in self.frames:
            self.frames[key] = len(self.frames)
            self.trace.add("frames", file=file, line=line, function=function, caller=caller)
        return self.frames[key]

    def call(self, name, end, stack=None):
        correlation = self.trace.call(name, self.now, end, self.thread, stack=stack)
        self.now = end
        self.host(US)
        return correlation

    def run(self, time, stream, after=None):
        start = max(self.now + LATENCY, self.free[stream] + QUEUE_GAP, self.free[after] + QUEUE_GAP)
        self.free[stream] = start + time + self.random.randint(0, self.jitter)
        return start, self.free[stream]

    def shape(self, blocks):
        if blocks not in self.shapes:
            self.shapes[blocks] = len(self.shapes)
            self.trace.add(
                "shapes",
                grid_x=blocks,
                grid_y=1,
                grid_z=1,
                block_x=256,
                block_y=1,
                block_z=1,
                registers=32,
                static_shared_bytes=0,
                dynamic_shared_bytes=0,
            )
        return self.shapes[blocks]

    def launch(self, name, time, stream=7, after=None, blocks=4096, stack=None):
        span = self.run(time, stream, after)
        correlation = self.call("cudaLaunchKernel", self.now + LAUNCH, stack)
        self.trace.kernel(name, *span, stream=stream, correlation=correlation, shape=self.shape(blocks))
        return span

    def graph(self, kernels):
        start, end = self.run(sum(time + 300 for _, time in kernels), 7)
        correlation = self.call("cudaGraphLaunch", self.now + LAUNCH)
        for node, (name, time) in enumerate(kernels):
            self.trace.kernel(name, start, start + time, correlation=correlation, graph_node=node)
            start += time + 300

    def copy(self, size, up=True, memory="pinned", stream=7, wait=False, stack=None):
        start, end = self.run(2 * US + size // BYTES_A_NS[memory], stream)
        blocks = wait or memory == "pageable"
        name = "cudaMemcpy" if wait else "cudaMemcpyAsync"
        correlation = self.call(name, end + WAKE if blocks else self.now + LAUNCH, stack)
        ends = {"source": memory, "destination": "device"} if up else {"source": "device", "destination": memory}
        kind = "host to device" if up else "device to host"
        self.trace.memcpy(start, end, size, kind, stream=stream, correlation=correlation, **ends)

    def sync(self, stream=None, stack=None):
        name, ready = ("cudaStreamSynchronize", self.free[stream]) if stream else ("cudaDeviceSynchronize", self.end)
        self.call(name, max(self.now, ready) + WAKE, stack)

    def malloc(self, size, address, stack=None):
        correlation = self.call("cudaMalloc", self.now + 150 * US, stack)
        self.allocation(size, address, correlation)

    def release(self, size, address):
        self.allocation(-size, address, self.call("cudaFree", max([self.now, *self.free.values()]) + 100 * US))

    def allocation(self, size, address, correlation):
        when = {"start_ns": self.now - US, "end_ns": self.now - US}
        self.trace.add(
            "allocations", **when, bytes=size, address=address, memory="device", device=0, correlation=correlation
        )

    @contextmanager
    def range(self, name, **columns):
        start = self.now
        yield
        self.trace.range(name, start, self.now, self.thread, **columns)

    def explain(self, *flags):
        return result("explain", self.trace.write(), *flags)


def ids(explained):
    return [finding["id"] for finding in explained["findings"]]
