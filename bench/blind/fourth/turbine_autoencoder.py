"""Train an autoencoder on wind turbine vibration spectra with Lightning."""

import argparse
import tempfile
import time
from typing import Any

import pytorch_lightning as pl
import torch
import torch.nn.functional as F
from gpu_turn import wait_for_gpu
from pytorch_lightning.callbacks import ModelCheckpoint
from pytorch_lightning.plugins.environments import LightningEnvironment
from torch import nn
from torch.utils.data import DataLoader

BINS, WIDTH, BATCH, SHARDS = 1024, 1536, 8192, 4
WARMUP, STEPS = 5, 50


class Autoencoder(pl.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.net = nn.Sequential(
            nn.Linear(BINS, WIDTH),
            nn.GELU(),
            nn.Linear(WIDTH, 128),
            nn.Linear(128, WIDTH),
            nn.GELU(),
            nn.Linear(WIDTH, BINS),
        )

    def training_step(self, batch: torch.Tensor, batch_idx: int) -> torch.Tensor:
        return F.mse_loss(self.net(batch), batch)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.parameters(), lr=1e-3, fused=True)


class Stopwatch(pl.Callback):
    def __init__(self) -> None:
        self.start = 0.0
        self.elapsed = 0.0

    def on_train_batch_start(self, trainer: Any, pl_module: Any, batch: Any, batch_idx: int) -> None:
        if batch_idx == WARMUP:
            torch.cuda.synchronize()
            self.start = time.perf_counter()

    def on_train_epoch_end(self, trainer: Any, pl_module: Any) -> None:
        torch.cuda.synchronize()
        self.elapsed = time.perf_counter() - self.start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    model = Autoencoder()
    spectra = torch.randn(SHARDS, BATCH, BINS)
    watch = Stopwatch()

    wait_for_gpu()
    spectra = spectra.cuda()
    batches: Any = [spectra[i % SHARDS] for i in range(WARMUP + STEPS)]
    with tempfile.TemporaryDirectory() as folder:
        trainer = pl.Trainer(
            accelerator="gpu",
            devices=1,
            precision="bf16-mixed",
            max_epochs=1,
            logger=False,
            enable_progress_bar=False,
            enable_model_summary=False,
            default_root_dir=folder,
            plugins=[LightningEnvironment()],
            callbacks=[watch, ModelCheckpoint(dirpath=folder, every_n_train_steps=1000 if args.fixed else 10)],
        )
        trainer.fit(model, DataLoader(batches, batch_size=None))
    elapsed = watch.elapsed
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
