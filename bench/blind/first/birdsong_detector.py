"""Trains a transformer to detect bird species in spectrograms of field recordings."""

import sys
import time

import torch
from gpu_turn import wait_for_gpu
from torch import nn

FIXED = "--fixed" in sys.argv
WARMUP, STEPS, BATCH, FRAMES, WIDTH, HEADS = 3, 24, 8, 2048, 512, 8


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.qkv = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.out = nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        q, k, v = (t.unflatten(-1, (HEADS, -1)).transpose(1, 2) for t in self.qkv(x).chunk(3, dim=-1))
        if FIXED:
            mixed = nn.functional.scaled_dot_product_attention(q, k, v)
        else:
            mixed = (q @ k.transpose(-2, -1) / q.size(-1) ** 0.5).softmax(dim=-1) @ v
        x = x + self.out(mixed.transpose(1, 2).flatten(2))
        return x + self.mlp(x)


model = nn.Sequential(nn.Linear(128, WIDTH), *(Block() for _ in range(4)), nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 64))
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
clips = torch.randn(4, BATCH, FRAMES, 128)
species = (torch.rand(4, BATCH, 64) < 0.05).float()

wait_for_gpu()
model.to("cuda")
clips, species = clips.to("cuda"), species.to("cuda")


def step(i: int) -> None:
    with torch.autocast("cuda", torch.bfloat16):
        loss = nn.functional.binary_cross_entropy_with_logits(model(clips[i % 4]).mean(dim=1), species[i % 4])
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
