"""Score a bird species classifier on recording embeddings and report its balanced accuracy."""

import argparse
import time

import torch
from gpu_turn import wait_for_gpu
from torch import nn

SPECIES, DIM, BATCH, SHARDS = 256, 1024, 512, 16
WARMUP, STEPS = 3, 40


class Scoreboard:
    def __init__(self, fixed: bool) -> None:
        self.table = torch.zeros(SPECIES * SPECIES, dtype=torch.int64, device="cuda" if fixed else "cpu")
        self.cells = None if fixed else self.table.numpy()

    def update(self, predicted: torch.Tensor, truth: torch.Tensor) -> None:
        if self.cells is None:
            self.table.index_add_(0, truth * SPECIES + predicted, torch.ones_like(truth))
        else:
            for i in range(len(truth)):
                self.cells[truth[i].item() * SPECIES + predicted[i].item()] += 1

    def balanced_accuracy(self) -> float:
        table = self.table.cpu().view(SPECIES, SPECIES)
        return float((table.diagonal() / table.sum(dim=1).clamp(min=1)).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(DIM, 4096), nn.GELU(), nn.Linear(4096, 4096), nn.GELU(), nn.Linear(4096, SPECIES))
    model.to(torch.bfloat16).eval().requires_grad_(False)
    clips = torch.randn(SHARDS, BATCH, DIM).bfloat16()
    labels = torch.randint(SPECIES, (SHARDS, BATCH))

    wait_for_gpu()
    model.cuda()
    clips, labels = clips.cuda(), labels.cuda()
    board = Scoreboard(args.fixed)

    def step(i: int) -> None:
        board.update(model(clips[i % SHARDS]).argmax(dim=1), labels[i % SHARDS])

    for i in range(WARMUP):
        step(i)
    torch.cuda.synchronize()
    start = time.perf_counter()
    for i in range(WARMUP, WARMUP + STEPS):
        step(i)
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    print(f"balanced accuracy {board.balanced_accuracy():.4f}")
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
