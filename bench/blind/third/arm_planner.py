"""Plan robot arm torques by scoring sampled action sequences under a learned dynamics model."""

import argparse
import time

import torch
from gpu_turn import wait_for_gpu
from torch import nn

WARMUP, STEPS = 3, 60
SAMPLES, HORIZON, STATE, ACTION = 512, 50, 24, 8


def plan(dynamics: nn.Module, observed: torch.Tensor, noise: torch.Tensor, nominal: torch.Tensor) -> None:
    actions = (nominal + 0.3 * noise).clamp(-1.0, 1.0)
    state = observed.expand(SAMPLES, STATE)
    path = []
    for action in actions.unbind(0):
        state = torch.add(state, dynamics(torch.cat([state, action], dim=1)), alpha=0.02)
        path.append(state)
    cost = torch.stack(path).square().mean(dim=(0, 2)) + 0.01 * actions.square().mean(dim=(0, 2))
    weights = torch.softmax(-20.0 * cost, dim=0)
    nominal.copy_((actions * weights[None, :, None]).sum(dim=1, keepdim=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("high")
    torch.set_grad_enabled(False)
    dynamics = nn.Sequential(
        nn.Linear(STATE + ACTION, 128), nn.SiLU(), nn.Linear(128, 128), nn.SiLU(), nn.Linear(128, STATE)
    ).eval()
    readings = torch.randn(WARMUP + STEPS, STATE)

    wait_for_gpu()
    dynamics.cuda()
    readings = readings.cuda()
    observed = readings[0].clone()
    noise = torch.randn(HORIZON, SAMPLES, ACTION, device="cuda")
    nominal = torch.zeros(HORIZON, 1, ACTION, device="cuda")
    graph = None
    if args.fixed:
        side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            for _ in range(2):
                plan(dynamics, observed, noise, nominal)
            nominal.zero_()
        torch.cuda.current_stream().wait_stream(side)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=side):
            plan(dynamics, observed, noise, nominal)

    def step(index: int) -> None:
        observed.copy_(readings[index])
        noise.normal_()
        if graph is None:
            plan(dynamics, observed, noise, nominal)
        else:
            graph.replay()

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
