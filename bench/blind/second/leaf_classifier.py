"""Train a ResNet-18 to recognise plant diseases in a folder of leaf photos."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from gpu_turn import wait_for_gpu
from PIL import Image
from torchvision import datasets, models
from torchvision.transforms import v2

BATCH, WARMUP, STEPS = 64, 3, 24


def write_photos(root: Path) -> None:
    rng = np.random.default_rng(0)
    for i in range(256):
        folder = root / f"disease_{i % 8}"
        folder.mkdir(exist_ok=True)
        pixels = rng.integers(0, 256, (20, 20, 3), dtype=np.uint8)
        Image.fromarray(pixels).resize((160, 160), Image.Resampling.BICUBIC).save(folder / f"{i}.jpg")


def train(root: Path, workers: int) -> float:
    augment = v2.Compose([v2.RandomResizedCrop(128), v2.RandomHorizontalFlip(), v2.PILToTensor()])
    photos = datasets.ImageFolder(root, transform=augment)
    sampler = torch.utils.data.RandomSampler(photos, replacement=True, num_samples=BATCH * (WARMUP + STEPS))
    loader = torch.utils.data.DataLoader(photos, BATCH, sampler=sampler, num_workers=workers, pin_memory=True)
    model = models.resnet18(num_classes=8)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)

    wait_for_gpu()
    batches = iter(loader)
    model.to("cuda", memory_format=torch.channels_last)
    start = 0.0
    for step in range(WARMUP + STEPS):
        if step == WARMUP:
            torch.cuda.synchronize()
            start = time.perf_counter()
        images, labels = next(batches)
        images = images.to("cuda", non_blocking=True).contiguous(memory_format=torch.channels_last) / 255
        with torch.autocast("cuda", dtype=torch.bfloat16):
            loss = torch.nn.functional.cross_entropy(model(images), labels.to("cuda", non_blocking=True))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) * 1000 / STEPS


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as tmp:
        write_photos(Path(tmp))
        ms = train(Path(tmp), 8 if args.fixed else 0)
    print(f"ms_per_step {ms:.3f}")
