"""Embed document chunks with the lower layers of a large decoder."""

import time

import torch
import torch.nn.functional as F
from gpu_turn import wait_for_gpu
from transformers import OPTConfig, OPTModel

WARMUP, STEPS = 2, 36
BATCH, LENGTH, WIDTH, VOCAB = 32, 256, 7168, 32000


class Embedder:
    def __init__(self, config: OPTConfig) -> None:
        torch.set_default_dtype(torch.bfloat16)
        with torch.device("cuda"):
            self.model = OPTModel(config).eval()
        torch.set_default_dtype(torch.float32)

    @torch.inference_mode()
    def __call__(self, tokens: torch.Tensor) -> torch.Tensor:
        hidden = self.model(input_ids=tokens, use_cache=False).last_hidden_state
        return F.normalize(hidden[:, -1].float(), dim=-1)


def main() -> None:
    torch.manual_seed(0)
    config = OPTConfig(
        vocab_size=VOCAB,
        hidden_size=WIDTH,
        word_embed_proj_dim=WIDTH,
        ffn_dim=4 * WIDTH,
        num_hidden_layers=2,
        num_attention_heads=56,
    )
    chunks = torch.randint(4, VOCAB, (WARMUP + STEPS, BATCH, LENGTH))

    wait_for_gpu()
    torch.backends.cuda.enable_cudnn_sdp(False)
    embed = Embedder(config)
    chunks = chunks.pin_memory()
    index = torch.empty(len(chunks), BATCH, WIDTH, pin_memory=True)
    for step, tokens in enumerate(chunks):
        if step == WARMUP:
            torch.cuda.synchronize()
            start = time.perf_counter()
        index[step].copy_(embed(tokens.cuda(non_blocking=True)), non_blocking=True)
        if step % 15 == 0:
            print(f"submitted {(step + 1) * BATCH} chunks")
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    print(f"mean norm {index.norm(dim=-1).mean().item():.3f}")
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
