"""Trains a day-ahead electricity demand forecaster with Lightning."""

import sys
import tempfile
import time

import lightning as L
import torch
import torch._dynamo
from gpu_turn import wait_for_gpu
from torch import nn

FIXED = "--fixed" in sys.argv
WARMUP, STEPS, BATCH, HISTORY, HORIZON, WIDTH = 4, 36, 16384, 672, 96, 2048


class Forecaster(L.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        layers = [nn.Linear(HISTORY, WIDTH), nn.ReLU()]
        for _ in range(5):
            layers += [nn.Linear(WIDTH, WIDTH), nn.ReLU()]
        self.net = nn.Sequential(*layers, nn.Linear(WIDTH, HORIZON))

    def training_step(self, windows: torch.Tensor, batch_idx: int) -> torch.Tensor:
        return nn.functional.smooth_l1_loss(self.net(windows[:, :HISTORY]), windows[:, HISTORY:])

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.parameters(), lr=1e-3, fused=True)


class Stopwatch(L.Callback):
    def on_train_batch_start(self, trainer: L.Trainer, module: L.LightningModule, batch: object, index: int) -> None:
        if index == WARMUP:
            torch.cuda.synchronize()
            self.start = time.perf_counter()

    def on_train_end(self, trainer: L.Trainer, module: L.LightningModule) -> None:
        torch.cuda.synchronize()
        self.ms = (time.perf_counter() - self.start) * 1000 / STEPS


model, stopwatch = Forecaster(), Stopwatch()
demand = torch.randn(4, BATCH, HISTORY + HORIZON)

wait_for_gpu()
demand = demand.to("cuda")
loader = torch.utils.data.DataLoader([demand[i % 4] for i in range(WARMUP + STEPS)], batch_size=None)
with tempfile.TemporaryDirectory() as tmp:
    trainer = L.Trainer(
        accelerator="cuda",
        devices=1,
        precision="bf16-mixed",
        max_epochs=1,
        callbacks=[stopwatch],
        default_root_dir=tmp,
        detect_anomaly=not FIXED,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    trainer.fit(model, loader)
print(f"ms_per_step {stopwatch.ms:.3f}")
