"""Train a LoRA reward model on pairs of preferred and rejected chat answers."""

import argparse
import time

import torch
from gpu_turn import wait_for_gpu
from peft import LoraConfig, get_peft_model
from transformers import LlamaConfig, LlamaForSequenceClassification

PAIRS, LENGTH, WARMUP, STEPS = 12, 512, 2, 20


def build(fixed: bool) -> torch.nn.Module:
    config = LlamaConfig(
        vocab_size=16000,
        hidden_size=2048,
        intermediate_size=5632,
        num_hidden_layers=4,
        num_attention_heads=16,
        num_key_value_heads=4,
        num_labels=1,
        pad_token_id=0,
        use_cache=False,
    )
    base = LlamaForSequenceClassification(config).to(torch.bfloat16)
    if not fixed:
        base.gradient_checkpointing_enable(gradient_checkpointing_kwargs={"use_reentrant": False})
    lora = LoraConfig(task_type="SEQ_CLS", r=16, lora_alpha=32, target_modules=["q_proj", "v_proj"])
    return get_peft_model(base, lora, autocast_adapter_dtype=False).train()


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--fixed", action="store_true")
    model = build(parser.parse_args().fixed)
    optimizer = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], lr=2e-4, fused=True)
    answers = torch.randint(1, 16000, (WARMUP + STEPS, 2 * PAIRS, LENGTH))

    wait_for_gpu()
    torch.backends.cuda.enable_cudnn_sdp(False)
    model, answers = model.to("cuda"), answers.to("cuda")
    start = 0.0
    for step, ids in enumerate(answers):
        if step == WARMUP:
            torch.cuda.synchronize()
            start = time.perf_counter()
        preferred, rejected = model(input_ids=ids).logits.float().chunk(2)
        loss = -torch.nn.functional.logsigmoid(preferred - rejected).mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    torch.cuda.synchronize()
    print(f"ms_per_step {(time.perf_counter() - start) * 1000 / STEPS:.3f}")


if __name__ == "__main__":
    main()
