"""Pretrain a small transformer encoder to recover masked residues in protein sequences."""

import argparse
import time

import torch
from gpu_turn import wait_for_gpu
from torch import nn

WARMUP, STEPS = 3, 30
BATCH, LENGTH, WIDTH, HEADS, LAYERS, RESIDUES = 16, 1024, 512, 8, 4, 24


class Block(nn.Module):
    def __init__(self, fixed: bool) -> None:
        super().__init__()
        self.fixed = fixed
        self.norm1 = nn.LayerNorm(WIDTH)
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH)
        self.proj = nn.Linear(WIDTH, WIDTH)
        self.norm2 = nn.LayerNorm(WIDTH)
        self.mlp = nn.Sequential(nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        heads = self.qkv(self.norm1(x)).view(BATCH, LENGTH, 3, HEADS, WIDTH // HEADS)
        q, k, v = (part.transpose(1, 2) for part in heads.unbind(2))
        if self.fixed:
            mixed = nn.functional.scaled_dot_product_attention(q, k, v)
        else:
            scores = q @ k.transpose(-2, -1) * (WIDTH // HEADS) ** -0.5
            mixed = scores.softmax(dim=-1) @ v
        x = x + self.proj(mixed.transpose(1, 2).reshape(BATCH, LENGTH, WIDTH))
        return x + self.mlp(self.norm2(x))


class Encoder(nn.Module):
    def __init__(self, fixed: bool) -> None:
        super().__init__()
        self.embed = nn.Embedding(RESIDUES + 1, WIDTH)
        self.position = nn.Parameter(torch.randn(LENGTH, WIDTH) * 0.02)
        self.blocks = nn.Sequential(*(Block(fixed) for _ in range(LAYERS)))
        self.head = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, RESIDUES))

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return self.head(self.blocks(self.embed(tokens) + self.position))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.backends.cuda.enable_cudnn_sdp(False)
    model = Encoder(args.fixed)
    optimizer = torch.optim.AdamW(model.parameters(), lr=2e-4, fused=True)
    sequences = torch.randint(RESIDUES, (WARMUP + STEPS, BATCH, LENGTH))
    hidden = torch.rand(sequences.shape) < 0.15
    inputs, targets = sequences.masked_fill(hidden, RESIDUES), sequences.masked_fill(~hidden, -100)

    wait_for_gpu()
    model.cuda()
    inputs, targets = inputs.cuda(), targets.cuda()

    def step(index: int) -> None:
        with torch.autocast("cuda", dtype=torch.bfloat16):
            loss = nn.functional.cross_entropy(model(inputs[index]).flatten(0, 1), targets[index].flatten())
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
