"""Embed windows of DNA with a small transformer encoder."""

import argparse
import time

import torch
import torch.nn.functional as F
from gpu_turn import wait_for_gpu
from torch import nn

BATCH, LENGTH, DIM, HEADS, DEPTH, VOCAB = 8, 2048, 512, 8, 6, 4096
WARMUP, STEPS = 3, 40


class Block(nn.Module):
    def __init__(self, fixed: bool) -> None:
        super().__init__()
        self.fixed = fixed
        self.norm1, self.norm2 = nn.LayerNorm(DIM), nn.LayerNorm(DIM)
        self.qkv, self.proj = nn.Linear(DIM, 3 * DIM), nn.Linear(DIM, DIM)
        self.mlp = nn.Sequential(nn.Linear(DIM, 4 * DIM), nn.GELU(), nn.Linear(4 * DIM, DIM))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        batch, length, _ = x.shape
        q, k, v = self.qkv(self.norm1(x)).view(batch, length, 3, HEADS, -1).permute(2, 0, 3, 1, 4).unbind(0)
        if self.fixed:
            mixed = F.scaled_dot_product_attention(q, k, v)
        else:
            scores = q @ k.transpose(-2, -1) * (DIM // HEADS) ** -0.5
            mixed = scores.softmax(dim=-1) @ v
        x = x + self.proj(mixed.transpose(1, 2).reshape(batch, length, DIM))
        return x + self.mlp(self.norm2(x))


class Encoder(nn.Module):
    def __init__(self, fixed: bool) -> None:
        super().__init__()
        self.kmers = nn.Embedding(VOCAB, DIM)
        self.position = nn.Parameter(0.02 * torch.randn(LENGTH, DIM))
        self.blocks = nn.Sequential(*(Block(fixed) for _ in range(DEPTH)))

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return self.blocks(self.kmers(tokens) + self.position).mean(dim=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    model = Encoder(args.fixed).to(torch.bfloat16).eval().requires_grad_(False)
    windows = torch.randint(VOCAB, (WARMUP + STEPS, BATCH, LENGTH))

    wait_for_gpu()
    model.cuda()
    windows = windows.cuda()
    embeddings: list[torch.Tensor] = []
    for i in range(WARMUP):
        embeddings.append(model(windows[i]))
    torch.cuda.synchronize()
    start = time.perf_counter()
    for i in range(WARMUP, WARMUP + STEPS):
        embeddings.append(model(windows[i]))
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    print(f"embedded {BATCH * len(embeddings)} windows")
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
