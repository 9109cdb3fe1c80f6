"""Fine-tune a BERT classifier that routes support tickets to the right queue."""

import argparse
import time

import torch
from gpu_turn import wait_for_gpu
from torch import nn
from transformers import BertConfig, BertForSequenceClassification

WARMUP, STEPS = 3, 20
BATCH, MAX_LENGTH, VOCAB, QUEUES = 48, 512, 30522, 16


def collate(tickets: list[torch.Tensor], fixed: bool) -> tuple[torch.Tensor, ...]:
    longest = max(len(ticket) for ticket in tickets)
    width = (longest + 15) // 16 * 16 if fixed else MAX_LENGTH
    ids = torch.zeros(len(tickets), width, dtype=torch.int64)
    for row, ticket in enumerate(tickets):
        ids[row, : len(ticket)] = ticket
    return ids, (ids != 0).long()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.backends.cuda.enable_cudnn_sdp(False)
    model = BertForSequenceClassification(BertConfig(vocab_size=VOCAB, num_hidden_layers=6, num_labels=QUEUES))
    model.train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-5, fused=True)
    batches = []
    for _ in range(WARMUP + STEPS):
        tickets = [torch.randint(1000, VOCAB, (length,)) for length in torch.randint(24, 129, (BATCH,)).tolist()]
        batches.append((*collate(tickets, args.fixed), torch.randint(QUEUES, (BATCH,))))

    wait_for_gpu()
    model.cuda()
    pinned = [[part.pin_memory() for part in batch] for batch in batches]

    def step(index: int) -> None:
        ids, mask, queues = (part.to("cuda", non_blocking=True) for part in pinned[index])
        with torch.autocast("cuda", dtype=torch.bfloat16):
            loss = nn.functional.cross_entropy(model(input_ids=ids, attention_mask=mask).logits, queues)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    for index in range(WARMUP):
        step(index)
    torch.cuda.synchronize()
    start = time.perf_counter()
    for index in range(WARMUP, WARMUP + STEPS):
        step(index)
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    print(f"ms_per_step {elapsed * 1000 / STEPS:.3f}")


if __name__ == "__main__":
    main()
