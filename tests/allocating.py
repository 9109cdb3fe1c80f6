"""Programs that allocate GPU memory, as recordings and as PyTorch's memory snapshots."""

import pickle

from simulation import MB, US, Program
from tracing import result

GB = 1 << 30
CAPACITY = 80_000 * MB
TORCH = "/venv/lib/python3.12/site-packages/torch/"
ATEN_KERNEL = "void at::native::vectorized_elementwise_kernel<4, at::native::FillFunctor<float>>(int)"
# Frames come outermost first.
CALL = (TORCH + "nn/modules/module.py", 1790, "Module._call_impl")
WEIGHTS = [("train.py", 3, "<module>"), (TORCH + "nn/modules/module.py", 965, "Module._apply")]
STATE = [("train.py", 12, "<module>"), (TORCH + "optim/sgd.py", 400, "_multi_tensor_sgd")]
BACKWARD = (None, None, "(backward)")
BATCH = [("train.py", 9, "<module>")]
MEMORY_FINDINGS = {"out-of-memory", "memory-leak", "fragmentation"}


def forward(line):
    return [("train.py", 10, "<module>"), CALL, ("model.py", line, "Net.forward")]


class Job(Program):
    """With `torch`, tensors are recorded as well as a segment under each. With "levels", only their totals are."""

    def __init__(self, path, torch=False, **properties):
        super().__init__(path, **properties)
        self.torch = torch
        self.grad_mode = None

    def begin(self):
        super().begin()
        self.trace.add("devices", device=0, name=self.gpu, uuid="GPU-1", memory_bytes=CAPACITY)
        self.stacks, self.sizes, self.cached = {(): None}, {}, {}
        self.allocated = self.reserved = 0
        self.next_address = 1 << 40

    def stack_of(self, frames):
        frames = tuple(frames)
        if frames not in self.stacks:
            caller, (file, line, function) = self.stack_of(frames[:-1]), frames[-1]
            self.trace.add("frames", caller=caller, file=file, line=line, function=function)
            self.stacks[frames] = len(self.stacks) - 1
        return self.stacks[frames]

    def segment(self, size, frames=()):
        address, self.next_address = self.next_address, self.next_address + size
        self.malloc(size, address, self.stack_of(frames))
        self.reserved += size
        return address

    def tensor(self, size, frames=(), at=None):
        address = at or (self.cached[size].pop() if self.cached.get(size) else self.segment(size, frames))
        self.sizes[address] = size
        self.block(size, address, self.stack_of(frames))
        return address

    def drop(self, *addresses):
        for address in addresses:
            self.cached.setdefault(self.sizes[address], []).append(address)
            self.block(-self.sizes.pop(address), address)

    def block(self, size, address, stack=None):
        self.allocated += size
        totals = {"allocated_bytes": self.allocated, "reserved_bytes": self.reserved}
        when = {"start_ns": self.now, "end_ns": self.now, "device": 0}
        if self.torch == "levels":
            self.trace.add("torch_levels", **when, **totals)
        elif self.torch:
            self.trace.add(
                "torch_memory", **when, bytes=size, address=address, stack=stack, grad_mode=self.grad_mode, **totals
            )
        self.now += US

    def fail(self, frames=(), name="cudaMalloc"):
        self.trace.call(name, self.now, self.now + 100 * US, result=2, stack=self.stack_of(frames))
        self.now += 101 * US

    def refuse(self, size, free, frames=()):
        """As PyTorch reports a request that it gives up on."""
        totals = {"allocated_bytes": self.allocated, "reserved_bytes": self.reserved, "free_bytes": free}
        when = {"start_ns": self.now, "end_ns": self.now, "device": 0, "thread": 100}
        self.trace.add("failed_allocations", **when, bytes=size, stack=self.stack_of(frames), **totals)
        self.now += US

    def work(self, time=200 * US):
        for name in (ATEN_KERNEL, "sm90_xmma_gemm_bf16bf16_bf16f32"):
            self.launch(name, time)

    def exit(self, code):
        self.trace.add("properties", key="exit_code", value=str(code))

    def memory(self, *flags):
        return result("memory", self.trace.write(), *flags)


def train(job, steps, batch=GB, kept=lambda step: 0):
    """`kept` gives the size of what each step leaves behind."""
    job.tensor(100 * MB, WEIGHTS)
    for step in range(steps):
        inputs = job.tensor(MB, BATCH)
        with job.range("Net.layers.0 (Block)", kind="module"):
            saved = job.tensor(batch, forward(20))
            job.drop(job.tensor(3 * MB, forward(21)))
        if kept(step):
            job.tensor(kept(step), forward(22))
        job.work()
        with job.range("autograd::engine::evaluate_function: MmBackward0", kind="operator"):
            if step == 0:
                job.tensor(32 * MB, [*forward(20), BACKWARD])
            passing = job.tensor(batch // 2, [*forward(21), BACKWARD])
            gradients = [job.tensor(50 * MB, [*forward(20), BACKWARD]) for _ in range(2)]
            job.launch("void at::native::layer_norm_grad_input_kernel<float>()", 400 * US)
            job.drop(passing, saved)
        if step == 0:
            job.tensor(200 * MB, STATE)
        job.drop(job.tensor(7 * MB, STATE), *gradients, inputs)
        job.sync()
    return job


def convert(job, rows, fails=False):
    with job.range("aten::_to_copy", kind="operator", detail=f"bfloat16[{rows}, 1048576]"):
        if fails:
            job.fail(forward(30))
            job.fail(forward(30))
        else:
            job.drop(job.tensor(rows * 4 * MB, forward(30)))
            job.work()


class Snapshot:
    """Built as PyTorch's allocator would, from segments and from blocks at given addresses."""

    def __init__(self):
        self.segments, self.blocks, self.events = {}, {}, []

    def event(self, action, frames=(), **fields):
        listed = [{"filename": file, "line": line, "name": name} for file, line, name in reversed(frames)]
        time = 1_700_000_000_000_000 + len(self.events)
        self.events.append({"action": action, **fields, "stream": 0, "time_us": time, "frames": listed})
        return listed

    def segment(self, address, size):
        self.segments[address] = size
        self.event("segment_alloc", addr=address, size=size)

    def alloc(self, address, size, frames=(), block=None):
        self.blocks[address] = (size, block or size, self.event("alloc", frames, addr=address, size=size))

    def free(self, address, frames=()):
        size = self.blocks.pop(address)[0]
        for action in ("free_requested", "free_completed"):
            self.event(action, frames, addr=address, size=size)

    def blocks_in(self, start, end):
        for address, (_, size, frames) in sorted(self.blocks.items()):
            if start <= address < end:
                yield from [{"size": address - start, "state": "inactive"}] if address > start else []
                yield {"size": size, "state": "active_allocated", "frames": frames}
                start = address + size
        yield from [{"size": end - start, "state": "inactive"}] if end > start else []

    def data(self, last_events=None):
        segments = [
            {"device": 0, "address": start, "total_size": size, "blocks": list(self.blocks_in(start, start + size))}
            for start, size in self.segments.items()
        ]
        first = 0 if last_events is None else len(self.events) - last_events
        return {"segments": segments, "device_traces": [self.events[first:]]}

    def save(self, path, protocol=4, **options):
        path.write_bytes(pickle.dumps(self.data(**options), protocol))
        return path


def kinds(found):
    return {row["kind"]: row["bytes"] for row in found["kinds"]}
