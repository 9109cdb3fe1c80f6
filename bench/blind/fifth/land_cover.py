"""Train an encoder-decoder that maps satellite tiles to land-cover classes."""

import argparse
import time
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from gpu_turn import wait_for_gpu
from sklearn.metrics import confusion_matrix
from torch import nn

WARMUP, STEPS = 3, 36
BATCH, BANDS, SIZE, CLASSES = 16, 8, 128, 8


def stage(cin: int, cout: int, stride: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(cin, cout, 3, stride, 1, bias=False), nn.BatchNorm2d(cout), nn.ReLU(inplace=True))


class Segmenter(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = stage(BANDS, 64, 1)
        self.body = nn.Sequential(stage(64, 128, 2), stage(128, 128, 1), nn.ConvTranspose2d(128, 64, 2, 2))
        self.head = nn.Conv2d(64, CLASSES, 1)

    def forward(self, tiles: torch.Tensor) -> torch.Tensor:
        skip = self.stem(tiles)
        return self.head(skip + self.body(skip))


class IouMeter:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.table: Any = 0

    def update(self, logits: torch.Tensor, masks: torch.Tensor) -> None:
        predicted, truth = logits.argmax(1).flatten(), masks.flatten()
        if self.args.fixed:
            counts = torch.bincount(truth * CLASSES + predicted, minlength=CLASSES**2).view(CLASSES, CLASSES)
        else:
            counts = confusion_matrix(truth.cpu().numpy(), predicted.cpu().numpy(), labels=np.arange(CLASSES))
        self.table = self.table + counts

    def mean(self) -> float:
        table = np.array(self.table.tolist())
        hits = table.diagonal()
        return float((hits / np.maximum(table.sum(0) + table.sum(1) - hits, 1)).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    model, meter = Segmenter(), IouMeter(args)

    wait_for_gpu()
    model.to("cuda", memory_format=torch.channels_last)
    tiles = torch.randn(12, BATCH, SIZE, SIZE, BANDS, device="cuda").permute(0, 1, 4, 2, 3)
    masks = tiles.argmax(2).contiguous()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3, fused=True)
    schedule = torch.optim.lr_scheduler.PolynomialLR(optimizer, total_iters=2000, power=0.9)
    for step in range(WARMUP + STEPS):
        if step == WARMUP:
            torch.cuda.synchronize()
            start = time.perf_counter()
        index = step % len(tiles)
        with torch.autocast("cuda", dtype=torch.bfloat16):
            logits = model(tiles[index])
            loss = F.cross_entropy(logits, masks[index])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        meter.update(logits.detach(), masks[index])
        if step % 20 == 0:
            print(f"step {step} loss {loss.item():.3f} mIoU {meter.mean():.3f}")
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
