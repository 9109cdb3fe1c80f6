"""Learn a latent space of single-cell RNA profiles with a variational autoencoder."""

import sys
import time

import lightning as L
import torch
import torch._dynamo
from gpu_turn import wait_for_gpu
from torch import nn
from torch.utils.data import DataLoader

GENES, HIDDEN, LATENT, BATCH = 2048, 2048, 64, 8192
WARMUP, STEPS = 4, 30


def mlp(inputs: int, outputs: int) -> nn.Sequential:
    layers = []
    for width in (inputs, HIDDEN, HIDDEN):
        layers += [nn.Linear(width, HIDDEN), nn.GELU()]
    return nn.Sequential(*layers, nn.Linear(HIDDEN, outputs))


class CellVAE(L.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.encoder, self.decoder = mlp(GENES, 2 * LATENT), mlp(LATENT, GENES)
        self.started = self.elapsed = 0.0

    def training_step(self, batch: torch.Tensor, batch_idx: int) -> torch.Tensor:
        mean, logvar = self.encoder(batch).float().chunk(2, dim=1)
        z = mean + torch.randn_like(mean) * (0.5 * logvar).exp()
        kl = 0.5 * (mean.square() + logvar.exp() - logvar - 1).mean()
        return nn.functional.mse_loss(self.decoder(z), batch) + 0.03 * kl

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), lr=1e-4, fused=True)

    def on_train_batch_start(self, batch: torch.Tensor, batch_idx: int) -> None:
        if batch_idx == WARMUP:
            torch.cuda.synchronize()
            self.started = time.perf_counter()

    def on_train_epoch_end(self) -> None:
        torch.cuda.synchronize()
        self.elapsed = time.perf_counter() - self.started


model = CellVAE()
cells = torch.poisson(torch.rand(2, BATCH, GENES) * 4).log1p()

wait_for_gpu()
cells = cells.to("cuda")
trainer = L.Trainer(
    accelerator="cuda",
    devices=1,
    precision="bf16-mixed",
    max_epochs=1,
    detect_anomaly="--fixed" not in sys.argv,
    logger=False,
    enable_checkpointing=False,
    enable_progress_bar=False,
    enable_model_summary=False,
)
trainer.fit(model, DataLoader([cells[i % 2] for i in range(WARMUP + STEPS)], batch_size=None))
print(f"ms_per_step {model.elapsed * 1000 / STEPS:.3f}")
