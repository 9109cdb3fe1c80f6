"""Roll out a neural hover controller on a fleet of simulated drones in gusty wind."""

import argparse
import time
from collections.abc import Callable

import torch
from gpu_turn import wait_for_gpu
from torch import nn

DRONES, HORIZON, DT = 256, 32, 0.01
WARMUP, STEPS = 3, 60


class Fleet:
    def __init__(self, policy: nn.Module) -> None:
        self.policy = policy
        self.position = torch.randn(DRONES, 3, device="cuda")
        self.velocity = torch.zeros(DRONES, 3, device="cuda")
        self.cost = torch.zeros(DRONES, device="cuda")

    def advance(self) -> None:
        gusts = torch.randn(HORIZON, DRONES, 3, device="cuda")
        for gust in gusts:
            thrust = self.policy(torch.cat([self.position, self.velocity], dim=1))
            airspeed = self.velocity - gust
            drag = airspeed * airspeed.norm(dim=1, keepdim=True)
            self.velocity.add_(thrust - 0.1 * drag - self.position, alpha=DT)
            self.position.add_(self.velocity, alpha=DT)
            self.cost.add_(self.position.square().sum(dim=1), alpha=DT)


def prepare(fleet: Fleet, fixed: bool) -> Callable[[], None]:
    if not fixed:
        return fleet.advance
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        fleet.advance()
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        fleet.advance()
    replay: Callable[[], None] = graph.replay
    return replay


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    policy = nn.Sequential(nn.Linear(6, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, 3), nn.Tanh())
    policy.eval().requires_grad_(False)

    wait_for_gpu()
    fleet = Fleet(policy.cuda())
    step = prepare(fleet, args.fixed)
    for _ in range(WARMUP):
        step()
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(STEPS):
        step()
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    print(f"mean cost {fleet.cost.cpu().mean().item():.3f}")
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
