"""Train a residual tabular network that predicts loan defaults."""

import argparse
import tempfile
import time
from typing import Any

import pytorch_lightning as pl
import torch
import torch.nn.functional as F
from gpu_turn import wait_for_gpu
from pytorch_lightning.callbacks import LearningRateMonitor
from pytorch_lightning.loggers import CSVLogger
from pytorch_lightning.utilities import grad_norm
from torch import nn
from torch.utils.data import DataLoader

WARMUP, STEPS = 3, 36
BATCH, FEATURES, WIDTH = 8192, 128, 1024


class DefaultModel(pl.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Linear(FEATURES, WIDTH)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, WIDTH))
            for _ in range(12)
        )
        self.head = nn.Linear(WIDTH, 1)

    def training_step(self, batch: list[torch.Tensor], batch_idx: int) -> torch.Tensor:
        features, defaulted = batch
        hidden = self.stem(features)
        for block in self.blocks:
            hidden = hidden + block(hidden)
        loss = F.binary_cross_entropy_with_logits(self.head(hidden)[:, 0].float(), defaulted)
        self.log("train/loss", loss)
        return loss

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        nn.utils.clip_grad_norm_(self.parameters(), 1.0)

    def configure_optimizers(self) -> dict[str, Any]:
        optimizer = torch.optim.AdamW(self.parameters(), lr=3e-4, fused=True)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 1000)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}


class LayerMonitor(pl.Callback):
    def __init__(self, interval: int = 1) -> None:
        self.interval = interval

    def on_before_optimizer_step(
        self, trainer: pl.Trainer, pl_module: pl.LightningModule, optimizer: torch.optim.Optimizer
    ) -> None:
        if (trainer.global_step + 1) % self.interval:
            return
        stats = dict(grad_norm(pl_module, norm_type=2))
        for name, param in pl_module.named_parameters():
            stats[f"weight_norm/{name}"] = param.detach().norm().item()
        pl_module.log_dict(stats)


class Stopwatch(pl.Callback):
    def __init__(self) -> None:
        self.marks: list[float] = []

    def on_train_batch_end(
        self, trainer: pl.Trainer, pl_module: pl.LightningModule, outputs: object, batch: object, batch_idx: int
    ) -> None:
        if batch_idx + 1 in (WARMUP, WARMUP + STEPS):
            torch.cuda.synchronize()
            self.marks.append(time.perf_counter())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    monitor = LayerMonitor(interval=25) if args.fixed else LayerMonitor()
    stopwatch = Stopwatch()

    wait_for_gpu()
    with torch.device("cuda"):
        model = DefaultModel()
        features = torch.randn(WARMUP + STEPS, BATCH, FEATURES)
    defaulted = (features[..., :4].sum(-1) > 2).float()
    loader = DataLoader(list(zip(features, defaulted, strict=True)), batch_size=None)
    with tempfile.TemporaryDirectory() as folder:
        trainer = pl.Trainer(
            accelerator="gpu",
            devices=1,
            precision="bf16-mixed",
            max_epochs=1,
            logger=CSVLogger(folder),
            log_every_n_steps=25,
            callbacks=[LearningRateMonitor("step"), monitor, stopwatch],
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        trainer.fit(model, loader)
    elapsed = stopwatch.marks[1] - stopwatch.marks[0]
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
