"""Greedily complete a batch of source files with a small Llama model, one token per step."""

import argparse
import time

import torch
from gpu_turn import wait_for_gpu
from transformers import LlamaConfig, LlamaForCausalLM

BATCH, PROMPT, WARMUP, STEPS = 32, 1024, 3, 24

parser = argparse.ArgumentParser()
parser.add_argument("--fixed", action="store_true")
args = parser.parse_args()

config = LlamaConfig(
    vocab_size=16384,
    hidden_size=1024,
    intermediate_size=4096,
    num_hidden_layers=6,
    num_attention_heads=8,
    num_key_value_heads=8,
    max_position_embeddings=2048,
)
model = LlamaForCausalLM(config).to(torch.bfloat16).eval()
tokens = torch.randint(config.vocab_size, (BATCH, PROMPT))

wait_for_gpu()
torch.backends.cuda.enable_cudnn_sdp(False)
model, tokens = model.to("cuda"), tokens.to("cuda")
past = None
start = 0.0
with torch.inference_mode():
    for step in range(WARMUP + STEPS):
        if step == WARMUP:
            torch.cuda.synchronize()
            start = time.perf_counter()
        inputs = tokens if past is None else tokens[:, -1:]
        output = model(input_ids=inputs, past_key_values=past, use_cache=args.fixed, logits_to_keep=1)
        past = output.past_key_values
        tokens = torch.cat([tokens, output.logits[:, -1].argmax(dim=-1, keepdim=True)], dim=1)
torch.cuda.synchronize()
print(f"ms_per_step {(time.perf_counter() - start) * 1000 / STEPS:.3f}")
