"""Predict surface pressure for batches of candidate wing designs with a wide neural surrogate."""

import time

import torch
from gpu_turn import wait_for_gpu

WARMUP, STEPS = 5, 60
BATCH, SHARDS = 16384, 2
SIZES = (1024, 8192, 8192, 8192, 8192, 2048)


def make_layer(inputs: int, outputs: int) -> tuple[torch.Tensor, torch.Tensor]:
    weight = torch.randn(outputs, inputs).mul_((2 / inputs) ** 0.5)
    return weight.to(torch.bfloat16), (0.01 * torch.randn(outputs)).to(torch.bfloat16)


def predict(layers: list[tuple[torch.Tensor, torch.Tensor]], designs: torch.Tensor, out: torch.Tensor) -> None:
    hidden = designs
    for weight, bias in layers[:-1]:
        hidden = torch._addmm_activation(bias, hidden, weight.t())
    weight, bias = layers[-1]
    torch.addmm(bias, hidden, weight.t(), out=out)


def main() -> None:
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    layers = [make_layer(SIZES[depth], SIZES[depth + 1]) for depth in range(len(SIZES) - 1)]
    designs = torch.randn(SHARDS, BATCH, SIZES[0]).to(torch.bfloat16)

    wait_for_gpu()
    layers = [(weight.cuda(), bias.cuda()) for weight, bias in layers]
    designs = designs.cuda()
    pressure = torch.empty(SHARDS, BATCH, SIZES[-1], dtype=torch.bfloat16, device="cuda")

    def step(index: int) -> None:
        predict(layers, designs[index % SHARDS], pressure[index % SHARDS])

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
