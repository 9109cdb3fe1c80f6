"""Train a small classifier on photographs of crop leaves."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from gpu_turn import wait_for_gpu
from PIL import Image
from torch import nn
from torch.utils.data import DataLoader, RandomSampler
from torchvision import datasets, transforms

CLASSES = ("blight", "mildew", "rust", "scab")
BATCH, WARMUP, STEPS = 16, 4, 36


def write_photos(root: Path) -> None:
    rng = np.random.default_rng(0)
    for name in CLASSES:
        (root / name).mkdir()
        for i in range(32):
            coarse = Image.fromarray(rng.integers(0, 256, (24, 32, 3), dtype=np.uint8))
            coarse.resize((448, 336), Image.Resampling.BICUBIC).save(root / name / f"{i}.jpg", quality=85)


def build_model() -> nn.Module:
    layers: list[nn.Module] = []
    for c_in, c_out in ((3, 64), (64, 128), (128, 256), (256, 256)):
        layers += [nn.Conv2d(c_in, c_out, 3, 2, 1, bias=False), nn.BatchNorm2d(c_out), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(256, len(CLASSES)))


def train(root: Path, workers: int) -> float:
    augment = transforms.Compose(
        [transforms.RandomResizedCrop(160), transforms.RandomHorizontalFlip(), transforms.PILToTensor()]
    )
    photos = datasets.ImageFolder(str(root), augment)
    sampler = RandomSampler(photos, replacement=True, num_samples=BATCH * 200)
    model = build_model()

    wait_for_gpu()
    batches = iter(DataLoader(photos, batch_size=BATCH, sampler=sampler, num_workers=workers, pin_memory=True))
    model.to("cuda", memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3, fused=True)

    def step() -> None:
        images, labels = next(batches)
        images = images.cuda(non_blocking=True).contiguous(memory_format=torch.channels_last) / 255.0
        with torch.autocast("cuda", dtype=torch.bfloat16):
            loss = F.cross_entropy(model(images), labels.cuda(non_blocking=True))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

    for _ in range(WARMUP):
        step()
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(STEPS):
        step()
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    return elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        write_photos(Path(folder))
        elapsed = train(Path(folder), 6 if args.fixed else 0)
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
