"""Fine-tune a BERT classifier that routes support tickets to the right team."""

import sys
import time
from typing import Any

import numpy as np
import torch
from gpu_turn import wait_for_gpu
from numpy.typing import NDArray
from transformers import BertConfig, BertForSequenceClassification

FIXED = "--fixed" in sys.argv
BATCH, MAX_LENGTH, TEAMS = 64, 512, 16
WARMUP, STEPS = 3, 22


def collate(tickets: list[NDArray[Any]], teams: NDArray[Any]) -> dict[str, torch.Tensor]:
    length = max(len(ticket) for ticket in tickets) if FIXED else MAX_LENGTH
    ids = torch.zeros(len(tickets), length, dtype=torch.long)
    for row, ticket in enumerate(tickets):
        ids[row, : len(ticket)] = torch.from_numpy(ticket)
    return {"input_ids": ids, "attention_mask": (ids != 0).long(), "labels": torch.from_numpy(teams)}


def main() -> None:
    rng = np.random.default_rng(0)
    config = BertConfig(num_hidden_layers=6, num_labels=TEAMS)
    model = BertForSequenceClassification(config).train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=2e-5, fused=True)
    batches = []
    for _ in range(WARMUP + STEPS):
        lengths = rng.normal(80, 20, BATCH).clip(12, 112).astype(int)
        batches.append(collate([rng.integers(1000, 30000, n) for n in lengths], rng.integers(0, TEAMS, BATCH)))

    wait_for_gpu()
    torch.backends.cuda.enable_cudnn_sdp(False)
    model.to("cuda")
    batches = [{name: value.to("cuda") for name, value in batch.items()} for batch in batches]
    start = 0.0
    for step, batch in enumerate(batches):
        if step == WARMUP:
            torch.cuda.synchronize()
            start = time.perf_counter()
        with torch.autocast("cuda", dtype=torch.bfloat16):
            loss = model(**batch).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    torch.cuda.synchronize()
    print(f"ms_per_step {(time.perf_counter() - start) * 1000 / STEPS:.3f}")


if __name__ == "__main__":
    main()
