"""Fine-tune a vision transformer to grade retinopathy in fundus photographs."""

import argparse
import time

import torch
from gpu_turn import wait_for_gpu
from torch import nn
from transformers import ViTConfig, ViTForImageClassification

WARMUP, STEPS = 3, 20
BATCH, SIZE, GRADES, SHARDS = 32, 224, 5, 4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.backends.cuda.enable_cudnn_sdp(False)
    model = ViTForImageClassification(ViTConfig(num_hidden_layers=6, num_labels=GRADES))
    model.train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=5e-5, weight_decay=0.05, fused=True)
    photos = torch.randn(SHARDS, BATCH, 3, SIZE, SIZE)
    grades = torch.randint(GRADES, (SHARDS, BATCH))

    wait_for_gpu()
    model.cuda()
    photos, grades = photos.cuda(), grades.cuda()

    def step(index: int) -> None:
        with torch.autocast("cuda", dtype=torch.bfloat16, enabled=args.fixed):
            logits = model(pixel_values=photos[index % SHARDS]).logits
            loss = nn.functional.cross_entropy(logits, grades[index % SHARDS], label_smoothing=0.1)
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
