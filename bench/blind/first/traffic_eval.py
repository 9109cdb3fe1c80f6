"""Evaluates a network-traffic classifier on held-out flows and builds its confusion matrix."""

import sys
import time

import torch
from gpu_turn import wait_for_gpu
from torch import nn

FIXED = "--fixed" in sys.argv
WARMUP, STEPS, BATCH, FEATURES, WIDTH, CLASSES = 2, 20, 1024, 256, 4096, 16

layers = [nn.Linear(FEATURES, WIDTH), nn.ReLU()]
for _ in range(4):
    layers += [nn.Linear(WIDTH, WIDTH), nn.ReLU()]
model = nn.Sequential(*layers, nn.Linear(WIDTH, CLASSES)).bfloat16().eval()
flows = torch.randn(WARMUP + STEPS, BATCH, FEATURES).bfloat16()
labels = torch.randint(CLASSES, (WARMUP + STEPS, BATCH))

wait_for_gpu()
model.to("cuda")
flows, labels = flows.to("cuda"), labels.to("cuda")
confusion = torch.zeros(CLASSES, CLASSES, dtype=torch.long, device="cuda")


@torch.no_grad()
def step(i: int) -> None:
    predicted = model(flows[i]).argmax(dim=1)
    if FIXED:
        confusion.view(-1).index_add_(0, labels[i] * CLASSES + predicted, torch.ones_like(predicted))
    else:
        for truth, guess in zip(labels[i], predicted, strict=True):
            confusion[truth.item(), guess.item()] += 1


for i in range(WARMUP):
    step(i)
torch.cuda.synchronize()
start = time.perf_counter()
for i in range(WARMUP, WARMUP + STEPS):
    step(i)
torch.cuda.synchronize()
print(f"ms_per_step {(time.perf_counter() - start) * 1000 / STEPS:.3f}")
