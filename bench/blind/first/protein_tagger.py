"""Trains a transformer to label each residue of a protein with its secondary structure."""

import sys
import time

import torch
from gpu_turn import wait_for_gpu
from torch import nn

FIXED = "--fixed" in sys.argv
WARMUP, STEPS, BATCH, LENGTH, WIDTH = 3, 20, 32, 256, 768


class Tagger(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.residue = nn.Embedding(24, WIDTH)
        self.position = nn.Parameter(torch.randn(LENGTH, WIDTH) * 0.02)
        layer = nn.TransformerEncoderLayer(WIDTH, 12, 4 * WIDTH, dropout=0.0, activation="gelu", batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, 4, enable_nested_tensor=False)
        self.head = nn.Linear(WIDTH, 8)

    def forward(self, residues: torch.Tensor) -> torch.Tensor:
        return self.head(self.encoder(self.residue(residues) + self.position))


model = Tagger()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
chains = torch.randint(24, (WARMUP + STEPS, BATCH, LENGTH))
structure = torch.randint(8, (WARMUP + STEPS, BATCH, LENGTH))

wait_for_gpu()
model.to("cuda")
chains, structure = chains.to("cuda"), structure.to("cuda")


def step(i: int) -> None:
    with torch.autocast("cuda", torch.bfloat16, enabled=FIXED):
        loss = nn.functional.cross_entropy(model(chains[i]).flatten(0, 1), structure[i].flatten())
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()


for i in range(WARMUP):
    step(i)
torch.cuda.synchronize()
start = time.perf_counter()
for i in range(WARMUP, WARMUP + STEPS):
    step(i)
torch.cuda.synchronize()
print(f"ms_per_step {(time.perf_counter() - start) * 1000 / STEPS:.3f}")
