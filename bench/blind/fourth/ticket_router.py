"""Route customer support tickets to queues with a BERT classifier."""

import argparse
import time

import numpy as np
import torch
from gpu_turn import wait_for_gpu
from transformers import BertConfig, BertForSequenceClassification

BATCH, MAX_LENGTH, BATCHES = 128, 512, 4
WARMUP, STEPS = 4, 32


def collate(tickets: list[torch.Tensor], fixed: bool) -> dict[str, torch.Tensor]:
    width = -(-max(len(ticket) for ticket in tickets) // 16) * 16 if fixed else MAX_LENGTH
    ids = torch.zeros(len(tickets), width, dtype=torch.int64)
    for row, ticket in enumerate(tickets):
        ids[row, : len(ticket)] = ticket
    return {"input_ids": ids, "attention_mask": (ids != 0).long()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    config = BertConfig(num_hidden_layers=6, num_labels=16)
    model = BertForSequenceClassification(config).to(torch.bfloat16).eval()
    lengths = np.random.default_rng(0).integers(16, 96, (BATCHES, BATCH))
    batches = [collate([torch.randint(1000, 30000, (int(n),)) for n in row], args.fixed) for row in lengths]

    wait_for_gpu()
    model.cuda()
    batches = [{name: value.pin_memory() for name, value in batch.items()} for batch in batches]
    queues: list[torch.Tensor] = []

    def step(i: int) -> None:
        inputs = {name: value.cuda(non_blocking=True) for name, value in batches[i % BATCHES].items()}
        with torch.inference_mode():
            queues.append(model(**inputs).logits.argmax(dim=-1))

    for i in range(WARMUP):
        step(i)
    torch.cuda.synchronize()
    start = time.perf_counter()
    for i in range(WARMUP, WARMUP + STEPS):
        step(i)
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    print(f"routed {BATCH * len(queues)} tickets")
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
