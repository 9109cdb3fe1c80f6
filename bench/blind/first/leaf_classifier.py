"""Trains a ResNet-18 to recognise plant diseases in leaf photos."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from gpu_turn import wait_for_gpu
from PIL import Image
from torchvision import datasets, models, transforms

FIXED = "--fixed" in sys.argv
WARMUP, STEPS, BATCH, CLASSES = 3, 24, 64, 8


def write_photos(root: Path) -> None:
    rng = np.random.default_rng(0)
    for n in range((WARMUP + STEPS) * BATCH):
        folder = root / f"disease{n % CLASSES}"
        folder.mkdir(exist_ok=True)
        pixels = rng.integers(0, 256, (16, 16, 3), dtype=np.uint8)
        Image.fromarray(pixels).resize((160, 160)).save(folder / f"{n}.jpg")


def main(root: Path) -> None:
    write_photos(root)
    augment = transforms.Compose(
        [transforms.RandomResizedCrop(112), transforms.RandomHorizontalFlip(), transforms.PILToTensor()]
    )
    photos = datasets.ImageFolder(str(root), augment)
    model = models.resnet18(num_classes=CLASSES)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9, fused=True)

    wait_for_gpu()
    loader = torch.utils.data.DataLoader(photos, BATCH, shuffle=True, pin_memory=True, num_workers=8 if FIXED else 0)
    model.to("cuda", memory_format=torch.channels_last)
    start = 0.0
    for i, (images, labels) in enumerate(loader, 1):
        images = images.to("cuda", non_blocking=True).contiguous(memory_format=torch.channels_last) / 255
        labels = labels.to("cuda", non_blocking=True)
        with torch.autocast("cuda", torch.bfloat16):
            loss = torch.nn.functional.cross_entropy(model(images), labels)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        if i == WARMUP:
            torch.cuda.synchronize()
            start = time.perf_counter()
        elif i == WARMUP + STEPS:
            torch.cuda.synchronize()
            print(f"ms_per_step {(time.perf_counter() - start) * 1000 / STEPS:.3f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as tmp:
        main(Path(tmp))
