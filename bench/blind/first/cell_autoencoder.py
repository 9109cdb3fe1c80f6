"""Trains an autoencoder on single-cell gene expression profiles with Lightning."""

import sys
import tempfile
import time

import lightning as L
import torch
import torch._dynamo
from gpu_turn import wait_for_gpu
from lightning.pytorch.callbacks import ModelCheckpoint
from torch import nn

FIXED = "--fixed" in sys.argv
WARMUP, STEPS, BATCH, GENES, WIDTH = 4, 40, 16384, 2048, 2048


class Autoencoder(L.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(GENES, WIDTH), nn.GELU(), nn.Linear(WIDTH, 256))
        self.decoder = nn.Sequential(nn.Linear(256, WIDTH), nn.GELU(), nn.Linear(WIDTH, GENES))

    def training_step(self, cells: torch.Tensor, batch_idx: int) -> torch.Tensor:
        return nn.functional.mse_loss(self.decoder(self.encoder(cells)), cells)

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


model, stopwatch = Autoencoder(), Stopwatch()
profiles = torch.rand(2, BATCH, GENES)

wait_for_gpu()
profiles = profiles.to("cuda")
loader = torch.utils.data.DataLoader([profiles[i % 2] for i in range(WARMUP + STEPS)], batch_size=None)
with tempfile.TemporaryDirectory() as tmp:
    trainer = L.Trainer(
        accelerator="cuda",
        devices=1,
        precision="bf16-mixed",
        max_epochs=1,
        callbacks=[stopwatch, ModelCheckpoint(tmp, every_n_train_steps=1000 if FIXED else 10)],
        default_root_dir=tmp,
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    trainer.fit(model, loader)
print(f"ms_per_step {stopwatch.ms:.3f}")
