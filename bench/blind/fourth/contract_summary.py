"""Write summaries of long contracts by greedy decoding with a small Llama model."""

import argparse
import time
from typing import Any

import torch
from gpu_turn import wait_for_gpu
from transformers import LlamaConfig, LlamaForCausalLM

BATCH, PROMPT, VOCAB = 32, 1536, 16000
WARMUP, STEPS = 3, 32


class Writer:
    def __init__(self, model: Any, prompts: torch.Tensor, fixed: bool) -> None:
        self.model = model
        self.tokens = prompts
        self.fixed = fixed
        self.past: Any = None

    def next_token(self) -> None:
        ids = self.tokens if self.past is None else self.tokens[:, -1:]
        with torch.no_grad():
            out = self.model(input_ids=ids, past_key_values=self.past, use_cache=self.fixed, logits_to_keep=1)
        self.past = out.past_key_values
        self.tokens = torch.cat([self.tokens, out.logits[:, -1].argmax(dim=-1, keepdim=True)], dim=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.backends.cuda.enable_cudnn_sdp(False)
    config = LlamaConfig(
        vocab_size=VOCAB,
        hidden_size=1024,
        intermediate_size=2816,
        num_hidden_layers=4,
        num_attention_heads=8,
        num_key_value_heads=8,
        max_position_embeddings=2048,
    )
    model = LlamaForCausalLM(config).to(torch.bfloat16).eval()
    prompts = torch.randint(3, VOCAB, (BATCH, PROMPT))

    wait_for_gpu()
    writer = Writer(model.cuda(), prompts.cuda(), args.fixed)
    for _ in range(WARMUP):
        writer.next_token()
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(STEPS):
        writer.next_token()
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    print(f"wrote {writer.tokens.shape[1] - PROMPT} tokens for each contract")
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
