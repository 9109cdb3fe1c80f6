"""Pretrains a small GPT-2 on children's stories."""

import sys
import time

import torch
from gpu_turn import wait_for_gpu
from transformers import GPT2Config, GPT2LMHeadModel

FIXED = "--fixed" in sys.argv
WARMUP, STEPS, BATCH, LENGTH = 3, 24, 16, 512

config = GPT2Config(
    vocab_size=50304 if FIXED else 50257,
    n_positions=LENGTH,
    n_layer=4,
    activation_function="gelu_pytorch_tanh",
    resid_pdrop=0.0,
    embd_pdrop=0.0,
    attn_pdrop=0.0,
    use_cache=False,
)
model = GPT2LMHeadModel(config).train()
optimizer = torch.optim.AdamW(model.parameters(), lr=3e-4, fused=True)
stories = torch.randint(50257, (WARMUP + STEPS, BATCH, LENGTH))

wait_for_gpu()
model.to("cuda")
stories = stories.to("cuda")


def step(i: int) -> None:
    with torch.autocast("cuda", torch.bfloat16):
        loss = model(input_ids=stories[i], labels=stories[i]).loss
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
