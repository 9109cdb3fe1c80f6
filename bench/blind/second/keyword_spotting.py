"""Evaluate a keyword-spotting network on MFCC clips and report its balanced accuracy."""

import argparse
import time

import torch
from gpu_turn import wait_for_gpu
from torch import nn

WORDS, FRAMES, COEFFS = 35, 100, 40
BATCH, WARMUP, STEPS = 1024, 3, 30


class Spotter(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.frames = nn.Sequential(nn.Linear(COEFFS, 1024), nn.ReLU(True), nn.Linear(1024, 1024), nn.ReLU(True))
        self.head = nn.Linear(1024, WORDS)

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        return self.head(self.frames(clips).mean(dim=1))


@torch.no_grad()
def main(fixed: bool) -> None:
    model = Spotter().eval().bfloat16()
    clips = torch.randn(6, BATCH, FRAMES, COEFFS).bfloat16()
    words = torch.randint(WORDS, (6, BATCH))

    wait_for_gpu()
    model, clips, words = model.to("cuda"), clips.to("cuda"), words.to("cuda")
    confusion = torch.zeros(WORDS, WORDS, dtype=torch.long, device="cuda")
    start = 0.0
    for step in range(WARMUP + STEPS):
        if step == WARMUP:
            torch.cuda.synchronize()
            start = time.perf_counter()
        labels = words[step % 6]
        preds = model(clips[step % 6]).argmax(dim=1)
        if fixed:
            confusion.view(-1).index_add_(0, labels * WORDS + preds, torch.ones_like(labels))
        else:
            for label, pred in zip(labels, preds, strict=True):
                confusion[label.item(), pred.item()] += 1
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    table = confusion.cpu()
    print(f"balanced accuracy {(table.diag() / table.sum(dim=1)).mean():.4f}")
    print(f"ms_per_step {elapsed * 1000 / STEPS:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--fixed", action="store_true")
    main(parser.parse_args().fixed)
