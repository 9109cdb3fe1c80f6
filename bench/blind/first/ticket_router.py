"""Routes customer support tickets to teams with a BERT classifier."""

import sys
import time

import torch
from gpu_turn import wait_for_gpu
from transformers import BertConfig, BertForSequenceClassification

FIXED = "--fixed" in sys.argv
WARMUP, STEPS, BATCH = 3, 30, 192

config = BertConfig(num_hidden_layers=6, num_labels=16)
model = BertForSequenceClassification(config).to(torch.bfloat16).eval()


def collate(tickets: list[torch.Tensor]) -> torch.Tensor:
    length = max(len(ticket) for ticket in tickets) if FIXED else config.max_position_embeddings
    ids = torch.zeros(len(tickets), (length + 15) // 16 * 16, dtype=torch.long)
    for row, ticket in enumerate(tickets):
        ids[row, : len(ticket)] = ticket
    return ids


lengths = torch.randint(32, 97, (WARMUP + STEPS, BATCH)).tolist()
batches = [collate([torch.randint(1000, config.vocab_size, (n,)) for n in group]) for group in lengths]

wait_for_gpu()
model.to("cuda")
batches = [ids.to("cuda") for ids in batches]
teams = []


@torch.inference_mode()
def step(i: int) -> None:
    ids = batches[i]
    teams.append(model(input_ids=ids, attention_mask=ids != 0).logits.argmax(dim=-1))


for i in range(WARMUP):
    step(i)
torch.cuda.synchronize()
start = time.perf_counter()
for i in range(WARMUP, WARMUP + STEPS):
    step(i)
torch.cuda.synchronize()
print(f"ms_per_step {(time.perf_counter() - start) * 1000 / STEPS:.3f}")
