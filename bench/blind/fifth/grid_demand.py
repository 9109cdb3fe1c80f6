"""Forecast quantiles of hourly electricity demand from three days of readings."""

import argparse
import time
from typing import Any

import torch
from gpu_turn import wait_for_gpu
from torch import nn

WARMUP, STEPS = 3, 40
BATCH, HISTORY, HORIZON, SIGNALS, HIDDEN = 256, 72, 24, 16, 256


class Encoder(nn.Module):
    def __init__(self, args: argparse.Namespace) -> None:
        super().__init__()
        self.args = args
        if args.fixed:
            self.layers = nn.LSTM(SIGNALS, HIDDEN, num_layers=2, batch_first=True)
        else:
            self.layers = nn.ModuleList([nn.LSTMCell(SIGNALS, HIDDEN), nn.LSTMCell(HIDDEN, HIDDEN)])

    def advance(self, reading: torch.Tensor, states: list[Any]) -> torch.Tensor:
        for depth, layer in enumerate(self.layers):
            states[depth] = layer(reading, states[depth])
            reading = states[depth][0]
        return reading

    def forward(self, history: torch.Tensor) -> torch.Tensor:
        if self.args.fixed:
            return self.layers(history)[0]
        states = [None] * len(self.layers)
        return torch.stack([self.advance(reading, states) for reading in history.unbind(1)], dim=1)


class Forecaster(nn.Module):
    def __init__(self, args: argparse.Namespace) -> None:
        super().__init__()
        self.encoder = Encoder(args)
        self.gate = nn.Linear(HIDDEN, 1)
        self.head = nn.Linear(HIDDEN, 3 * HORIZON)

    def forward(self, history: torch.Tensor) -> torch.Tensor:
        encoded = self.encoder(history)
        summary = (self.gate(encoded).softmax(1) * encoded).sum(1)
        return self.head(summary).view(-1, HORIZON, 3)


def pinball(forecast: torch.Tensor, actual: torch.Tensor, quantiles: torch.Tensor) -> torch.Tensor:
    error = actual[..., None] - forecast
    return torch.maximum(quantiles * error, (quantiles - 1) * error).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    series = torch.sin(torch.arange(50_000)[:, None] * torch.pi / 12) + 0.3 * torch.randn(50_000, SIGNALS)
    model = Forecaster(args)

    wait_for_gpu()
    torch.set_float32_matmul_precision("high")
    model.cuda()
    windows = series.cuda().unfold(0, HISTORY + HORIZON, 1).transpose(1, 2)
    quantiles = torch.tensor([0.1, 0.5, 0.9], device="cuda")
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 2000)
    for step in range(WARMUP + STEPS):
        if step == WARMUP:
            torch.cuda.synchronize()
            start = time.perf_counter()
        batch = windows[torch.randint(len(windows), (BATCH,), device="cuda")]
        loss = pinball(model(batch[:, :HISTORY].contiguous()), batch[:, HISTORY:, 0], quantiles)
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        if step % 20 == 0:
            print(f"step {step} pinball {loss.item():.4f}")
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
