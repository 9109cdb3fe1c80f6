"""Spread tags from a few labelled photos to a whole collection along a similarity graph."""

import time

import torch
import torch.nn.functional as F
from gpu_turn import wait_for_gpu

PHOTOS, FEATURES, TAGS = 32768, 128, 4096
ALPHA, WARMUP, STEPS = 0.9, 3, 48

torch.manual_seed(0)
embeddings = F.normalize(torch.randn(PHOTOS, FEATURES), dim=1).bfloat16()
labelled = torch.randperm(PHOTOS)[: PHOTOS // 4]
known_tags = torch.randint(TAGS, labelled.shape)

wait_for_gpu()
embeddings = embeddings.to("cuda")
graph = torch.softmax((embeddings * 20) @ embeddings.T, dim=1)
seeds = torch.zeros(PHOTOS, TAGS, dtype=torch.bfloat16, device="cuda")
seeds[labelled.to("cuda"), known_tags.to("cuda")] = 1


def spread(scores: torch.Tensor, rounds: int) -> torch.Tensor:
    for _ in range(rounds):
        scores = torch.addmm(seeds, graph, scores, beta=1 - ALPHA, alpha=ALPHA)
    return scores


scores = spread(seeds, WARMUP)
torch.cuda.synchronize()
begin = time.perf_counter()
scores = spread(scores, STEPS)
torch.cuda.synchronize()
seconds = time.perf_counter() - begin
print("first tags", scores[:5].argmax(dim=1).tolist())
print(f"ms_per_step {seconds * 1000 / STEPS:.3f}")
