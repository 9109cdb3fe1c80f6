"""Fine-tune a small Llama with LoRA on customer-support exchanges."""

import argparse
import time
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from gpu_turn import wait_for_gpu
from numpy.typing import NDArray
from peft import LoraConfig, get_peft_model
from torch.utils.data import DataLoader
from transformers import LlamaConfig, LlamaForCausalLM, get_cosine_schedule_with_warmup

WARMUP, STEPS = 3, 32
BATCH, VOCAB, CONTEXT = 12, 16000, 896


@dataclass
class ChatCollator:
    max_length: int = CONTEXT

    def __call__(self, examples: list[tuple[NDArray[Any], int]]) -> dict[str, torch.Tensor]:
        ids = np.zeros((len(examples), self.max_length), dtype=np.int64)
        labels = np.full_like(ids, -100)
        for row, (tokens, prompt) in enumerate(examples):
            tokens = tokens[: self.max_length]
            ids[row, : len(tokens)] = tokens
            labels[row, prompt : len(tokens)] = tokens[prompt:]
        batch = {"input_ids": ids, "attention_mask": (ids != 0).astype(np.int64), "labels": labels}
        return {name: torch.from_numpy(value) for name, value in batch.items()}


def load_exchanges(count: int) -> list[tuple[NDArray[Any], int]]:
    rng = np.random.default_rng(0)
    return [(rng.integers(3, VOCAB, n), int(n) // 3) for n in rng.integers(48, 161, count)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)

    def collate(examples: list[tuple[NDArray[Any], int]]) -> dict[str, torch.Tensor]:
        collator = ChatCollator()
        if args.fixed:
            collator.max_length = min(CONTEXT, (max(len(tokens) for tokens, _ in examples) + 15) // 16 * 16)
        return collator(examples)

    exchanges = load_exchanges(BATCH * (WARMUP + STEPS))
    config = LlamaConfig(
        vocab_size=VOCAB,
        hidden_size=2048,
        intermediate_size=5632,
        num_hidden_layers=4,
        num_attention_heads=16,
        num_key_value_heads=16,
        max_position_embeddings=CONTEXT,
        pad_token_id=0,
        use_cache=False,
    )
    lora = LoraConfig(r=16, lora_alpha=32, target_modules=["q_proj", "v_proj"], task_type="CAUSAL_LM")

    wait_for_gpu()
    torch.backends.cuda.enable_cudnn_sdp(False)
    with torch.device("cuda"):
        base = LlamaForCausalLM(config).to(torch.bfloat16)
    model = get_peft_model(base, lora).cuda().train()
    trainable = [p for p in model.parameters() if p.requires_grad]
    optimizer = torch.optim.AdamW(trainable, lr=2e-4, fused=True)
    schedule = get_cosine_schedule_with_warmup(optimizer, 10, 1000)
    loader = DataLoader(exchanges, batch_size=BATCH, shuffle=True, collate_fn=collate, pin_memory=True)
    for step, batch in enumerate(loader):
        if step == WARMUP:
            torch.cuda.synchronize()
            start = time.perf_counter()
        with torch.autocast("cuda", dtype=torch.bfloat16):
            loss = model(**{name: value.cuda(non_blocking=True) for name, value in batch.items()}).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trainable, 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        if step % 10 == 0:
            print(f"step {step} loss {loss.item():.3f} lr {schedule.get_last_lr()[0]:.2e}")
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
