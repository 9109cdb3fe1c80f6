"""Screen molecular fingerprints against a panel of assays with a wide network."""

import time

import torch
from gpu_turn import wait_for_gpu
from torch import nn

BATCH, BITS, WIDTH, ASSAYS, SHARDS = 4096, 2048, 16384, 256, 4
WARMUP, STEPS = 4, 60


def build_model() -> nn.Module:
    layers: list[nn.Module] = []
    for n_in, n_out in ((BITS, WIDTH), (WIDTH, WIDTH), (WIDTH, WIDTH), (WIDTH, WIDTH)):
        layers += [nn.Linear(n_in, n_out, device="cuda", dtype=torch.bfloat16), nn.ReLU(inplace=True)]
    head = nn.Linear(WIDTH, ASSAYS, device="cuda", dtype=torch.bfloat16)
    return nn.Sequential(*layers, head).eval().requires_grad_(False)


def main() -> None:
    torch.manual_seed(0)
    library = (torch.rand(SHARDS, BATCH, BITS) < 0.1).bfloat16()

    wait_for_gpu()
    model = build_model()
    library = library.cuda()
    activity = torch.empty(SHARDS, BATCH, ASSAYS, device="cuda", dtype=torch.bfloat16)

    def step(i: int) -> None:
        torch.sigmoid(model(library[i % SHARDS]), out=activity[i % SHARDS])

    for i in range(WARMUP):
        step(i)
    torch.cuda.synchronize()
    start = time.perf_counter()
    for i in range(WARMUP, WARMUP + STEPS):
        step(i)
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    print(f"first compound's activity {activity[0, 0, 0].item():.3f}")
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
