"""Train a ResNet-18 to recognise crop diseases from JPEG photographs of leaves."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from gpu_turn import wait_for_gpu
from PIL import Image
from torch import nn
from torch.utils.data import DataLoader, RandomSampler
from torchvision import datasets, models, transforms

WARMUP, STEPS, BATCH, CLASSES = 4, 20, 32, 8


def write_photos(root: Path) -> None:
    rng = np.random.default_rng(0)
    for label in range(CLASSES):
        folder = root / f"disease_{label}"
        folder.mkdir()
        for index in range(32):
            coarse = Image.fromarray(rng.integers(0, 256, (44, 44, 3), dtype=np.uint8))
            coarse.resize((352, 352), Image.Resampling.BICUBIC).save(folder / f"{index}.jpg", quality=88)


def train(root: Path, workers: int) -> float:
    augment = transforms.Compose(
        [transforms.RandomResizedCrop(160), transforms.RandomHorizontalFlip(), transforms.PILToTensor()]
    )
    photos = datasets.ImageFolder(str(root), transform=augment)
    sampler = RandomSampler(photos, replacement=True, num_samples=(WARMUP + STEPS) * BATCH)
    model = models.resnet18(num_classes=CLASSES)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)

    wait_for_gpu()
    loader = DataLoader(photos, batch_size=BATCH, sampler=sampler, num_workers=workers, pin_memory=True)
    model.to("cuda", memory_format=torch.channels_last)
    start = end = 0.0
    for step, (images, labels) in enumerate(loader, start=1):
        images = images.to("cuda", non_blocking=True).contiguous(memory_format=torch.channels_last)
        labels = labels.to("cuda", non_blocking=True)
        with torch.autocast("cuda", dtype=torch.bfloat16):
            loss = nn.functional.cross_entropy(model(images.float() / 127.5 - 1.0), labels)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        if step == WARMUP:
            torch.cuda.synchronize()
            start = time.perf_counter()
        elif step == WARMUP + STEPS:
            torch.cuda.synchronize()
            end = time.perf_counter()
    return (end - start) * 1000 / STEPS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        write_photos(Path(folder))
        elapsed = train(Path(folder), 8 if args.fixed else 0)
    print(f"ms_per_step {elapsed:.3f}")


if __name__ == "__main__":
    main()
