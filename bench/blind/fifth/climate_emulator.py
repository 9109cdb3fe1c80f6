"""Train a network that emulates the column physics of a climate model."""

import time

import torch
import torch.nn.functional as F
from gpu_turn import wait_for_gpu
from torch import nn

WARMUP, STEPS = 3, 40
BATCH, INPUTS, OUTPUTS, WIDTH = 16384, 512, 256, 8192


def build_model() -> nn.Module:
    layers = []
    for fan_in in (INPUTS, WIDTH, WIDTH):
        layers += [nn.Linear(fan_in, WIDTH, bias=False), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers, nn.Linear(WIDTH, OUTPUTS))


class Columns:
    def __init__(self, shards: int) -> None:
        self.state = torch.randn(shards, BATCH, INPUTS, device="cuda", dtype=torch.bfloat16)
        self.tendency = (self.state[..., :OUTPUTS] * self.state[..., OUTPUTS:]).tanh().float()

    def batch(self, step: int) -> tuple[torch.Tensor, torch.Tensor]:
        shard = step % len(self.state)
        return self.state[shard], self.tendency[shard]


def main() -> None:
    torch.manual_seed(0)

    wait_for_gpu()
    with torch.device("cuda"):
        model = build_model()
    data = Columns(16)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-4, total_steps=2000)
    running = torch.zeros((), device="cuda")
    for step in range(WARMUP + STEPS):
        if step == WARMUP:
            torch.cuda.synchronize()
            start = time.perf_counter()
        state, tendency = data.batch(step)
        with torch.autocast("cuda", dtype=torch.bfloat16):
            predicted = model(state)
        loss = F.huber_loss(predicted.float(), tendency)
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        running += loss.detach()
        if step % 20 == 0:
            print(f"step {step} mean loss {running.item() / (step + 1):.4f}")
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
