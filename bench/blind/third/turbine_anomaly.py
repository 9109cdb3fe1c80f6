"""Train a Lightning autoencoder on wind turbine vibration spectra for anomaly detection."""

import argparse
import tempfile
import time

import lightning.pytorch as pl
import torch
from gpu_turn import wait_for_gpu
from lightning.pytorch.callbacks import ModelCheckpoint
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

WARMUP, STEPS = 5, 40
RECORDS, BATCH, BINS, WIDTH = 65536, 32768, 512, 1024


class Autoencoder(pl.LightningModule):
    def __init__(self, spectra: torch.Tensor) -> None:
        super().__init__()
        self.register_buffer("spectra", spectra, persistent=False)
        sizes = [BINS, WIDTH, WIDTH, 64, WIDTH, WIDTH]
        layers: list[nn.Module] = []
        for depth in range(len(sizes) - 1):
            layers += [nn.Linear(sizes[depth], sizes[depth + 1]), nn.GELU()]
        self.net = nn.Sequential(*layers, nn.Linear(WIDTH, BINS))
        self.adamw = torch.optim.AdamW(self.net.parameters(), lr=1e-3, fused=True)
        self.began = 0.0
        self.elapsed = 0.0

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.adamw

    def training_step(self, batch: list[torch.Tensor], batch_idx: int) -> torch.Tensor:
        spectra = self.get_buffer("spectra").index_select(0, batch[0])
        return nn.functional.mse_loss(self.net(spectra), spectra)

    def on_train_batch_start(self, batch: list[torch.Tensor], batch_idx: int) -> None:
        if batch_idx == WARMUP:
            torch.cuda.synchronize()
            self.began = time.perf_counter()

    def on_train_end(self) -> None:
        torch.cuda.synchronize()
        self.elapsed = time.perf_counter() - self.began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    model = Autoencoder(torch.randn(RECORDS, BINS).to(torch.bfloat16))
    draws = TensorDataset(torch.randint(RECORDS, (WARMUP + STEPS, BATCH)))

    with tempfile.TemporaryDirectory() as folder:
        wait_for_gpu()
        trainer = pl.Trainer(
            accelerator="gpu",
            devices=1,
            precision="bf16-mixed",
            max_epochs=1,
            logger=False,
            enable_progress_bar=False,
            enable_model_summary=False,
            default_root_dir=folder,
            callbacks=[ModelCheckpoint(dirpath=folder, every_n_train_steps=1000 if args.fixed else 5)],
        )
        trainer.fit(model, DataLoader(draws, batch_size=None, pin_memory=True))
    print(f"ms_per_step {model.elapsed * 1000 / STEPS:.3f}")


if __name__ == "__main__":
    main()
