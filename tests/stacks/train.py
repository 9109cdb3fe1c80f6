"""Trains a small model. With the argument "cpu", each matrix product launches one kernel on the stand-in driver."""

import ctypes
import sys
import warnings

import torch
import torch.utils.checkpoint

device = sys.argv[1]
if device == "cpu":
    import driver

    def launching(compute):
        # Under PyTorch's name, since this stands for PyTorch's own CUDA code.
        source = "lambda *inputs: (launch(), compute(*inputs))[1]"
        code = compile(source, "/site-packages/torch/stand_in.py", "eval")
        return eval(code, {"launch": driver.launch, "compute": compute})

    warnings.simplefilter("ignore")
    library = torch.library.Library("aten", "IMPL")
    library.impl("mm", launching(lambda left, right: (left[:, :, None] * right).sum(1)), "CPU")


class Block(torch.nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.linear = torch.nn.Linear(inputs, outputs, bias=False)

    def forward(self, x):
        return self.linear(x).relu()  # block


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = torch.nn.Sequential(Block(16, 32), Block(32, 24))
        self.again = Block(24, 24)
        self.lazily = Block(24, 24)
        self.weight = torch.nn.Parameter(torch.ones(24, 4))

    def forward(self, x):
        x = torch.utils.checkpoint.checkpoint(self.again, self.blocks(x), use_reentrant=True)
        x = torch.utils.checkpoint.checkpoint(self.lazily, x, use_reentrant=False)
        return x @ self.weight  # head


model = Net().to(device, torch.float64)
batch = torch.ones(8, 16, device=device, dtype=torch.float64)
for _ in range(int(sys.argv[2]) if sys.argv[2:] else 3):
    with torch.profiler.record_function("step"):
        loss = model(batch).sum()
        loss.backward()
    value = loss.item()  # item
    if device == "cpu":
        driver.wait()  # as item() does on a GPU

# Tensors whose sizes lie elsewhere, or nowhere.
torch.ones([1] * 7, device=device, dtype=torch.bfloat16).neg()
torch.cat([torch.ones(size, device=device, dtype=torch.int16) for size in range(1, 6)])
torch.nested.nested_tensor([torch.ones(2, device=device), torch.ones(3, device=device)]).neg()
torch.ones(3, 3, device=device).to_sparse().neg()

# Arguments of every kind, and a scalar that differs on each call.
images = torch.ones(2, 3, 8, 8, device=device).contiguous(memory_format=torch.channels_last)
torch.convolution(images, torch.ones(6, 3, 3, 3, device=device), None, [2, 2], [1, 1], [1, 1], False, [0, 0], 1)
for number in range(100):
    images.clamp_min_(number + 0.5)

# Texts of 3 and 5 tokens, as a slice, with a mask.
tokens = (torch.arange(7, 39) * (torch.arange(32) < torch.tensor([[9], [3], [5]])))[1:]
for values in (tokens, tokens > 0, tokens.int(), tokens.float()):
    values.to("meta" if device == "cpu" else device)  # upload
tokens.clone()

if device == "cpu":
    report = ctypes.CDLL("libc10.so")._ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE
    report.argtypes = [ctypes.c_void_p, ctypes.c_int64, ctypes.c_size_t, ctypes.c_size_t, ctypes.c_uint16]
    report(4096, 1 << 28, 1 << 28, 1 << 29, 1)  # large
    report(4096, -(1 << 28), 0, 1 << 29, 1)
else:
    torch.empty(1 << 28, device=device, dtype=torch.uint8)  # large
