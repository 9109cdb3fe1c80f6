"""Train a U-Net to map land cover in eight-band satellite tiles."""

import argparse
import time

import torch
from gpu_turn import wait_for_gpu
from torch import nn

WARMUP, STEPS = 3, 20
BATCH, BANDS, SIZE, CLASSES, SHARDS = 32, 8, 192, 8, 2


def stage(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
        nn.Conv2d(outputs, outputs, 3, padding=1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encode = stage(BANDS, 64)
        self.down = nn.Conv2d(64, 128, 2, stride=2, bias=False)
        self.middle = stage(128, 128)
        self.up = nn.ConvTranspose2d(128, 64, 2, stride=2, bias=False)
        self.decode = stage(64, 64)
        self.head = nn.Conv2d(64, CLASSES, 1)

    def forward(self, tiles: torch.Tensor) -> torch.Tensor:
        skip = self.encode(tiles)
        return self.head(self.decode(self.up(self.middle(self.down(skip))) + skip))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    layout = torch.channels_last if args.fixed else torch.contiguous_format
    model = UNet()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    tiles = [torch.randn(BATCH, BANDS, SIZE, SIZE).to(torch.bfloat16) for _ in range(SHARDS)]
    masks = torch.randint(CLASSES, (SHARDS, BATCH, SIZE, SIZE))

    wait_for_gpu()
    model.to("cuda", memory_format=layout)
    tiles = [batch.cuda().contiguous(memory_format=layout) for batch in tiles]
    masks = masks.cuda()

    def step(index: int) -> None:
        with torch.autocast("cuda", dtype=torch.bfloat16):
            loss = nn.functional.cross_entropy(model(tiles[index % SHARDS]), masks[index % SHARDS])
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    for index in range(WARMUP):
        step(index)
    torch.cuda.synchronize()
    start = time.perf_counter()
    for index in range(WARMUP, WARMUP + STEPS):
        step(index)
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    print(f"ms_per_step {elapsed * 1000 / STEPS:.3f}")


if __name__ == "__main__":
    main()
