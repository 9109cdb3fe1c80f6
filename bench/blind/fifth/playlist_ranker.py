"""Train a neural collaborative-filtering model on listener and track pairs."""

import argparse
import time

import torch
import torch.nn.functional as F
from gpu_turn import wait_for_gpu
from torch import nn

WARMUP, STEPS = 4, 60
LISTENERS, TRACKS, DIM, BATCH = 6_000_000, 2_000_000, 64, 8192


class Ranker(nn.Module):
    def __init__(self, **table_options: bool) -> None:
        super().__init__()
        self.listeners = nn.Embedding(LISTENERS, DIM, **table_options)
        self.tracks = nn.Embedding(TRACKS, DIM, **table_options)
        self.tower = nn.Sequential(nn.Linear(3 * DIM, 256), nn.ReLU(), nn.Linear(256, 64), nn.ReLU(), nn.Linear(64, 1))
        nn.init.normal_(self.listeners.weight, std=0.05)
        nn.init.normal_(self.tracks.weight, std=0.05)

    def forward(self, listeners: torch.Tensor, tracks: torch.Tensor) -> torch.Tensor:
        item = self.tracks(tracks)
        user = self.listeners(listeners)[:, None].expand_as(item)
        return self.tower(torch.cat([user, item, user * item], dim=-1)).squeeze(-1)


def with_negatives(played: torch.Tensor) -> torch.Tensor:
    return torch.stack([played, torch.randint_like(played, TRACKS)], dim=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)

    wait_for_gpu()
    torch.set_float32_matmul_precision("high")
    with torch.device("cuda"):
        model = Ranker(sparse=True) if args.fixed else Ranker()
        listeners = torch.randint(LISTENERS, (WARMUP + STEPS, BATCH))
        played = (torch.rand(WARMUP + STEPS, BATCH).square() * (TRACKS - 1)).long()
        wins = torch.zeros(())
    if args.fixed:
        optimizers = [
            torch.optim.SparseAdam([model.listeners.weight, model.tracks.weight], lr=1e-3),
            torch.optim.Adam(model.tower.parameters(), lr=1e-3),
        ]
    else:
        optimizers = [torch.optim.Adam(model.parameters(), lr=1e-3)]
    schedules = [torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.999) for optimizer in optimizers]
    for step in range(WARMUP + STEPS):
        if step == WARMUP:
            torch.cuda.synchronize()
            start = time.perf_counter()
        scores = model(listeners[step], with_negatives(played[step]))
        margin = scores[:, 0] - scores[:, 1]
        loss = -F.logsigmoid(margin).mean()
        model.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.tower.parameters(), 1.0)
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            schedule.step()
        wins += (margin > 0).float().mean()
        if step % 25 == 0:
            print(f"step {step} loss {loss.item():.4f} auc {wins.item() / (step + 1):.3f}")
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
