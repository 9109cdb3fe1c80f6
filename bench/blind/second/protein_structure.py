"""Train a transformer that labels each residue of a protein with its secondary structure."""

import sys
import time

import torch
import torch.nn.functional as F
from gpu_turn import wait_for_gpu
from torch import Tensor, nn

FIXED = "--fixed" in sys.argv
B, T, D, H = 8, 2048, 512, 8
WARMUP, STEPS = 3, 24


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(D)
        self.qkv = nn.Linear(D, 3 * D)
        self.proj = nn.Linear(D, D)
        self.mlp = nn.Sequential(nn.LayerNorm(D), nn.Linear(D, 4 * D), nn.GELU(), nn.Linear(4 * D, D))

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = (t.view(B, T, H, D // H).transpose(1, 2) for t in self.qkv(self.norm(x)).chunk(3, dim=-1))
        if FIXED:
            y = F.scaled_dot_product_attention(q, k, v)
        else:
            y = F.softmax(q @ k.transpose(-2, -1) / (D // H) ** 0.5, dim=-1) @ v
        x = x + self.proj(y.transpose(1, 2).reshape(B, T, D))
        return x + self.mlp(x)


class Tagger(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(24, D)
        self.position = nn.Parameter(0.02 * torch.randn(T, D))
        self.body = nn.Sequential(*[Block() for _ in range(4)], nn.LayerNorm(D), nn.Linear(D, 8))

    def forward(self, residues: Tensor) -> Tensor:
        return self.body(self.embed(residues) + self.position)


model = Tagger()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
sequences, states = torch.randint(24, (WARMUP + STEPS, B, T)), torch.randint(8, (WARMUP + STEPS, B * T))

wait_for_gpu()
model, sequences, states = model.to("cuda"), sequences.to("cuda"), states.to("cuda")
tic = 0.0
for it in range(WARMUP + STEPS):
    if it == WARMUP:
        torch.cuda.synchronize()
        tic = time.perf_counter()
    with torch.autocast("cuda", dtype=torch.bfloat16):
        loss = F.cross_entropy(model(sequences[it]).flatten(0, 1), states[it])
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
torch.cuda.synchronize()
print(f"ms_per_step {(time.perf_counter() - tic) * 1000 / STEPS:.3f}")
