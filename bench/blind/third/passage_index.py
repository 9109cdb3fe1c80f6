"""Embed the fixed-length passages of each contract with a BERT encoder to build a search index."""

import argparse
import time

import torch
from gpu_turn import wait_for_gpu
from torch import nn
from transformers import BertConfig, BertModel

WARMUP, STEPS = 3, 20
PASSAGES, LENGTH, VOCAB, WIDTH = 16, 256, 30522, 768


def embed(model: nn.Module, ids: torch.Tensor) -> torch.Tensor:
    hidden = model(input_ids=ids).last_hidden_state
    return nn.functional.normalize(hidden.mean(dim=1, dtype=torch.float32), dim=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    torch.backends.cuda.enable_cudnn_sdp(False)
    config = BertConfig(vocab_size=VOCAB, hidden_size=WIDTH, num_hidden_layers=6)
    model = BertModel(config, add_pooling_layer=False).to(torch.bfloat16).eval()
    contracts = torch.randint(1000, VOCAB, (WARMUP + STEPS, PASSAGES, LENGTH))

    wait_for_gpu()
    model.cuda()
    contracts = contracts.cuda()
    vectors = torch.empty(WARMUP + STEPS, PASSAGES, WIDTH, device="cuda")

    def step(index: int) -> None:
        if args.fixed:
            vectors[index] = embed(model, contracts[index])
        else:
            vectors[index] = torch.cat([embed(model, passage[None]) for passage in contracts[index]])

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
