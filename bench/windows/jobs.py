"""jobs.py decoder|ranks SECONDS: a PyTorch loop that checks its results, and reports its memory and longest step.

`jobs.py tokens [--torch-profiler]` takes turns at decoding, as ../turns.py describes.
"""

import fcntl
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch
import torch.distributed as dist
from torch import nn

sys.path.append(str(Path(__file__).resolve().parent.parent))
from turns import Turns

WIDTH, LAYERS, WORDS = 1024, 18, 4096
ROUNDS, TOKENS = 12, 200


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def decoder() -> Callable[[], bool]:
    """A token is a graph of about 160 short kernels, and a wait for its result."""
    torch.set_grad_enabled(False)
    with torch.device("cuda"):
        embed, norm = nn.Embedding(WORDS, WIDTH).bfloat16(), nn.RMSNorm(WIDTH).bfloat16()
        layers = [[nn.Linear(WIDTH, WIDTH, bias=False).bfloat16() for _ in range(4)] for _ in range(LAYERS)]
        tokens = torch.arange(4)

    def decode() -> torch.Tensor:
        x = embed(tokens)
        for mix, gate, up, down in layers:
            y = norm(mix(x))
            x = x + down(nn.functional.silu(gate(y)) * up(y))
        return (x @ embed.weight.T).argmax(-1)

    expected, graph = decode().tolist(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        chosen = decode()

    def step() -> bool:
        graph.replay()
        return bool(chosen.tolist() == expected)

    return step


def trainer() -> Callable[[], bool]:
    """Two NCCL ranks share the GPU. Each has a loader with a pinning thread."""
    dist.init_process_group("nccl", device_id=torch.device("cuda", 0))
    model = nn.parallel.DistributedDataParallel(nn.Linear(256, 256).cuda())
    sampler = torch.utils.data.RandomSampler(range(64), replacement=True, num_samples=10**9)
    rows = torch.full((64, 256), dist.get_rank() + 1.0)
    batches = iter(torch.utils.data.DataLoader(rows, 8, sampler=sampler, num_workers=1, pin_memory=True))

    def step() -> bool:
        model.zero_grad()
        model(next(batches).cuda(non_blocking=True)).sum().backward()
        return bool((model.module.weight.grad == 8 * 1.5).all())

    return step


def is_over(end: float) -> bool:
    if not dist.is_initialized():
        return time.perf_counter() > end
    votes = torch.tensor(float(time.perf_counter() > end), device="cuda")
    dist.all_reduce(votes)
    return bool(votes > 0)


def endure(step: Callable[[], bool], seconds: float) -> None:
    is_right, longest_s, sizes_mb = step(), 0.0, []
    for quarter in range(4):
        end = time.perf_counter() + seconds / 4
        while not is_over(end):
            began = time.perf_counter()
            is_right &= step()
            longest_s = max(longest_s, time.perf_counter() - began) if quarter > 0 else 0
        sizes_mb.append(str(resident_bytes() // 10**6))
    verdict = "right" if is_right else "WRONG"
    print(f"MB at each quarter: {' '.join(sizes_mb)}; longest step {longest_s * 1e3:.1f} ms; results {verdict}")


def time_tokens() -> None:
    turns, step = Turns(), decoder()
    if "--torch-profiler" in sys.argv:
        torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]).start()
    for _ in range(ROUNDS):
        turns.wait()
        began = time.perf_counter()
        for _ in range(TOKENS):
            step()
        turns.report("token_ns", (time.perf_counter() - began) * 1e9 / TOKENS)
    turns.report("peak_bytes", resident_bytes())
    turns.wait()
    os._exit(0)  # torch.profiler would take long over its records


def main() -> None:
    if sys.argv[1] == "tokens":
        return time_tokens()
    if "RANK" not in os.environ and (lock := os.environ.get("GPU_TURN_LOCK")):
        fcntl.flock(os.open(lock, os.O_RDWR | os.O_CREAT), fcntl.LOCK_EX)
    if sys.argv[1] == "decoder":
        return endure(decoder(), float(sys.argv[2]))
    if "RANK" in os.environ:
        endure(trainer(), float(sys.argv[2]))
        dist.destroy_process_group()
        return None
    shared = os.environ | {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "29531"}
    shared.update(NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1", NCCL_NET_PLUGIN="none")
    ranks = [subprocess.Popen([sys.executable, *sys.argv], env=shared | {"RANK": it, "NCCL_HOSTID": it}) for it in "01"]
    failed = os.waitstatus_to_exitcode(os.wait()[1]) or os.waitstatus_to_exitcode(os.wait()[1])
    for rank in ranks:
        rank.kill()  # it would wait for good for one that has failed
    sys.exit(failed and f"a rank ended with {failed}")


if __name__ == "__main__":
    main()
