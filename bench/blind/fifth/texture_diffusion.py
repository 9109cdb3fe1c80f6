"""Train a diffusion transformer on texture latents."""

import argparse
import time

import torch
import torch.nn.functional as F
from gpu_turn import wait_for_gpu
from torch import nn

WARMUP, STEPS = 3, 36
BATCH, TOKENS, CHANNELS, WIDTH, HEADS = 32, 1024, 16, 384, 6


class Block(nn.Module):
    def __init__(self, args: argparse.Namespace) -> None:
        super().__init__()
        self.args = args
        self.norm = nn.LayerNorm(WIDTH)
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH)
        self.proj = nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def mix(self, x: torch.Tensor) -> torch.Tensor:
        q, k, v = self.qkv(x).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4).unbind(0)
        if self.args.fixed:
            out = F.scaled_dot_product_attention(q, k, v)
        else:
            similarity = torch.einsum("bhid,bhjd->bhij", q, k) * q.shape[-1] ** -0.5
            out = torch.einsum("bhij,bhjd->bhid", similarity.softmax(-1), v)
        return self.proj(out.transpose(1, 2).flatten(2))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = x + self.mix(self.norm(x))
        return x + self.mlp(x)


class Denoiser(nn.Module):
    def __init__(self, args: argparse.Namespace) -> None:
        super().__init__()
        self.stem = nn.Linear(CHANNELS, WIDTH)
        self.position = nn.Parameter(0.02 * torch.randn(TOKENS, WIDTH))
        self.level = nn.Embedding(1000, WIDTH)
        self.blocks = nn.Sequential(*(Block(args) for _ in range(4)))
        self.head = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, CHANNELS))

    def forward(self, x: torch.Tensor, level: torch.Tensor) -> torch.Tensor:
        return self.head(self.blocks(self.stem(x) + self.position + self.level(level)[:, None]))


class Ema:
    def __init__(self, model: nn.Module, decay: float = 0.999) -> None:
        self.live = [p.detach() for p in model.parameters()]
        self.shadow = [p.clone() for p in self.live]
        self.decay = decay

    def update(self) -> None:
        torch._foreach_lerp_(self.shadow, self.live, 1 - self.decay)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    model = Denoiser(args)
    alpha_bar = torch.cumprod(1 - torch.linspace(1e-4, 0.02, 1000), 0)

    wait_for_gpu()
    torch.backends.cuda.enable_cudnn_sdp(False)
    model, alpha_bar = model.cuda(), alpha_bar.cuda()
    latents = torch.randn(16, BATCH, TOKENS, CHANNELS, device="cuda")
    ema = Ema(model)
    optimizer = torch.optim.AdamW(model.parameters(), lr=2e-4, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 0.1, total_iters=100)
    for step in range(WARMUP + STEPS):
        if step == WARMUP:
            torch.cuda.synchronize()
            start = time.perf_counter()
        clean = latents[step % len(latents)]
        level = torch.randint(1000, (BATCH,), device="cuda")
        noise, alpha = torch.randn_like(clean), alpha_bar[level].view(-1, 1, 1)
        with torch.autocast("cuda", dtype=torch.bfloat16):
            predicted = model(alpha.sqrt() * clean + (1 - alpha).sqrt() * noise, level)
        loss = F.mse_loss(predicted.float(), noise)
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        ema.update()
        if step % 20 == 0:
            print(f"step {step} loss {loss.item():.4f}")
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
