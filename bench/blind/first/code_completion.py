"""Completes a batch of source files with a small Llama model; one step is one new token."""

import sys
import time

import torch
from gpu_turn import wait_for_gpu
from transformers import LlamaConfig, LlamaForCausalLM

FIXED = "--fixed" in sys.argv
WARMUP, STEPS, BATCH, CONTEXT = 3, 32, 24, 1024

config = LlamaConfig(
    vocab_size=32000,
    hidden_size=1536,
    intermediate_size=4096,
    num_hidden_layers=6,
    num_attention_heads=12,
    max_position_embeddings=2048,
)
model = LlamaForCausalLM(config).to(torch.bfloat16).eval()
prompts = torch.randint(3, config.vocab_size, (BATCH, CONTEXT))

wait_for_gpu()
torch.backends.cuda.enable_cudnn_sdp(False)
model.to("cuda")
prompts = prompts.to("cuda")


@torch.inference_mode()
def complete(tokens: int) -> torch.Tensor:
    return model.generate(
        input_ids=prompts,
        attention_mask=torch.ones_like(prompts),
        min_new_tokens=tokens,
        max_new_tokens=tokens,
        do_sample=False,
        use_cache=FIXED,
        pad_token_id=0,
    )


complete(WARMUP)
torch.cuda.synchronize()
start = time.perf_counter()
complete(STEPS)
torch.cuda.synchronize()
print(f"ms_per_step {(time.perf_counter() - start) * 1000 / STEPS:.3f}")
