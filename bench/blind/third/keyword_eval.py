"""Evaluate a spoken keyword classifier on log-mel clips and build its confusion matrix."""

import argparse
import time

import torch
from gpu_turn import wait_for_gpu
from torch import nn

WARMUP, STEPS = 3, 30
BATCH, FRAMES, MELS, WIDTH, KEYWORDS, SHARDS = 768, 96, 64, 1024, 32, 8


class Spotter(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.frames = nn.Sequential(
            nn.Linear(2 * MELS, WIDTH),
            nn.GELU(),
            nn.Linear(WIDTH, 2 * WIDTH),
            nn.GELU(),
            nn.Linear(2 * WIDTH, WIDTH),
        )
        self.head = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, KEYWORDS))

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        return self.head(self.frames(clips.view(-1, FRAMES // 2, 2 * MELS)).mean(dim=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    model = Spotter().to(torch.bfloat16).eval()
    clips = torch.randn(SHARDS, BATCH, FRAMES, MELS).to(torch.bfloat16)
    labels = torch.randint(KEYWORDS, (SHARDS, BATCH))

    wait_for_gpu()
    model.cuda()
    clips, labels = clips.cuda(), labels.cuda()
    confusion = [[0] * KEYWORDS for _ in range(KEYWORDS)]
    counts = torch.zeros(KEYWORDS * KEYWORDS, dtype=torch.int64, device="cuda")

    def step(index: int) -> None:
        truth = labels[index % SHARDS]
        predicted = model(clips[index % SHARDS]).argmax(dim=1)
        if args.fixed:
            counts.index_add_(0, truth * KEYWORDS + predicted, torch.ones_like(truth))
        else:
            for row in range(BATCH):
                confusion[int(truth[row].item())][int(predicted[row].item())] += 1

    for index in range(WARMUP):
        step(index)
    torch.cuda.synchronize()
    start = time.perf_counter()
    for index in range(WARMUP, WARMUP + STEPS):
        step(index)
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    table = counts.view(KEYWORDS, KEYWORDS).tolist() if args.fixed else confusion
    print(f"accuracy {sum(table[k][k] for k in range(KEYWORDS)) / ((WARMUP + STEPS) * BATCH):.4f}")
    print(f"ms_per_step {elapsed * 1000 / STEPS:.3f}")


if __name__ == "__main__":
    main()
