"""Rerank retrieved passages with a BERT cross-encoder."""

import argparse
import time

import torch
from gpu_turn import wait_for_gpu
from transformers import BertConfig, BertForSequenceClassification

WARMUP, STEPS = 3, 40
CANDIDATES, LENGTH = 56, 128


class Reranker:
    def __init__(self, config: BertConfig, dtype: torch.dtype | None = None) -> None:
        with torch.device("cuda"):
            self.model = BertForSequenceClassification(config).eval()
        if dtype is not None:
            self.model.to(dtype)
        self.segments = (torch.arange(LENGTH, device="cuda") >= 16).long().repeat(CANDIDATES, 1)

    @torch.inference_mode()
    def rank(self, pairs: torch.Tensor, keep: int = 10) -> list[int]:
        logits = self.model(input_ids=pairs.cuda(), token_type_ids=self.segments).logits
        return list(logits[:, 0].float().topk(keep).indices.tolist())


def reciprocal_rank(ranking: list[int], relevant: int) -> float:
    return 1 / (ranking.index(relevant) + 1) if relevant in ranking else 0.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    config = BertConfig(num_labels=1)
    queries = torch.randint(1000, config.vocab_size, (WARMUP + STEPS, CANDIDATES, LENGTH))
    relevant = torch.randint(CANDIDATES, (len(queries),)).tolist()

    wait_for_gpu()
    torch.backends.cuda.enable_cudnn_sdp(False)
    reranker = Reranker(config, torch.bfloat16) if args.fixed else Reranker(config)
    total = 0.0
    for step, pairs in enumerate(queries):
        if step == WARMUP:
            torch.cuda.synchronize()
            start = time.perf_counter()
        total += reciprocal_rank(reranker.rank(pairs), relevant[step])
        if step % 20 == 0:
            print(f"query {step} MRR@10 {total / (step + 1):.3f}")
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
