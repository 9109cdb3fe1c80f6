"""Train a double-DQN agent that routes a warehouse robot."""

import argparse
import copy
import random
import time
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from gpu_turn import wait_for_gpu
from numpy.typing import NDArray
from torch import nn

WARMUP, STEPS = 4, 50
OBS, ACTIONS, BATCH = 256, 9, 512


class Transition(NamedTuple):
    state: NDArray[Any]
    action: int
    reward: float
    successor: NDArray[Any]
    done: bool


class Warehouse:
    def __init__(self) -> None:
        self.rng = np.random.default_rng(0)
        self.effects = 0.1 * self.rng.standard_normal((ACTIONS, OBS), dtype=np.float32)
        self.state = self.rng.standard_normal(OBS, dtype=np.float32)
        self.clock = 0

    def step(self, action: int) -> Transition:
        before, after = self.state, 0.97 * self.state + self.effects[action]
        self.clock += 1
        done = self.clock % 200 == 0
        self.state = self.rng.standard_normal(OBS, dtype=np.float32) if done else after
        return Transition(before, action, -float(np.abs(after[:8]).mean()), after, done)


class Replay:
    def __init__(self, capacity: int, args: argparse.Namespace) -> None:
        self.items: list[Any] = []
        self.capacity = capacity
        self.seen = 0
        self.args = args

    def push(self, item: Transition) -> None:
        if len(self.items) < self.capacity:
            self.items.append(item)
        else:
            self.items[self.seen % self.capacity] = item
        self.seen += 1

    def sample(self, count: int) -> list[torch.Tensor]:
        columns: Any = zip(*random.sample(self.items, count), strict=True)
        if self.args.fixed:
            columns = [np.array(column, dtype=np.float32) for column in columns]
        return [torch.tensor(column, dtype=torch.float32, device="cuda") for column in columns]


def td_loss(online: nn.Module, target: nn.Module, batch: list[torch.Tensor]) -> torch.Tensor:
    state, action, reward, successor, done = batch
    with torch.no_grad():
        future = target(successor).gather(1, online(successor).argmax(1, keepdim=True))[:, 0]
    value = online(state).gather(1, action.long()[:, None])[:, 0]
    return F.smooth_l1_loss(value, reward + 0.99 * (1 - done) * future)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    random.seed(0)
    torch.manual_seed(0)
    env, replay = Warehouse(), Replay(50_000, args)
    for _ in range(10_000):
        replay.push(env.step(random.randrange(ACTIONS)))
    online = nn.Sequential(nn.Linear(OBS, 512), nn.ReLU(), nn.Linear(512, 512), nn.ReLU(), nn.Linear(512, ACTIONS))

    wait_for_gpu()
    target = copy.deepcopy(online.cuda())
    optimizer = torch.optim.Adam(online.parameters(), lr=3e-4, fused=True)
    for step in range(WARMUP + STEPS):
        if step == WARMUP:
            torch.cuda.synchronize()
            start = time.perf_counter()
        epsilon = max(0.05, 0.3 * 0.99**step)
        with torch.no_grad():
            greedy = online(torch.from_numpy(env.state).cuda()).argmax().item()
        replay.push(env.step(random.randrange(ACTIONS) if random.random() < epsilon else greedy))
        loss = td_loss(online, target, replay.sample(BATCH))
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(online.parameters(), 10.0)
        optimizer.step()
        if step % 25 == 0:
            target.load_state_dict(online.state_dict())
            print(f"step {step} loss {loss.item():.4f} epsilon {epsilon:.2f}")
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
