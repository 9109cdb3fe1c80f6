"""Train a land-cover classifier on satellite tiles."""

import argparse
import time

import lightning.pytorch as pl
import torch
from gpu_turn import wait_for_gpu
from torch.utils.data import DataLoader
from torchvision.models import resnet18

BATCH, SIZE, CLASSES, WARMUP, STEPS = 128, 192, 16, 3, 24


class LandCover(pl.LightningModule):
    def __init__(self, fixed: bool) -> None:
        super().__init__()
        self.net = resnet18(num_classes=CLASSES).to(memory_format=torch.channels_last)
        self.fixed = fixed

    def training_step(self, batch: list[torch.Tensor], batch_idx: int) -> torch.Tensor:
        tiles, labels = batch
        return torch.nn.functional.cross_entropy(self.net(tiles.permute(0, 3, 1, 2)), labels)

    def on_train_batch_end(self, outputs: object, batch: object, batch_idx: int) -> None:
        if not self.fixed:
            torch.cuda.empty_cache()

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.parameters(), lr=1e-3, fused=True)


class Stopwatch(pl.Callback):
    started = elapsed = 0.0

    def on_train_batch_start(self, trainer: pl.Trainer, pl_module: LandCover, batch: object, batch_idx: int) -> None:
        if batch_idx == WARMUP:
            torch.cuda.synchronize()
            self.started = time.perf_counter()

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: LandCover) -> None:
        torch.cuda.synchronize()
        self.elapsed = time.perf_counter() - self.started


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--fixed", action="store_true")
    module = LandCover(parser.parse_args().fixed)
    tiles, labels = torch.randn(3, BATCH, SIZE, SIZE, 3).bfloat16(), torch.randint(CLASSES, (3, BATCH))

    wait_for_gpu()
    tiles, labels = tiles.to("cuda"), labels.to("cuda")
    loader = DataLoader([[tiles[i % 3], labels[i % 3]] for i in range(WARMUP + STEPS)], batch_size=None)
    stopwatch = Stopwatch()
    pl.Trainer(
        accelerator="cuda",
        devices=1,
        precision="bf16-mixed",
        max_epochs=1,
        callbacks=[stopwatch],
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    ).fit(module, loader)
    print(f"ms_per_step {stopwatch.elapsed * 1000 / STEPS:.3f}")
