"""Classify papers by topic with GraphSAGE on sampled neighbourhoods."""

import argparse
import time

import torch
import torch.nn.functional as F
from gpu_turn import wait_for_gpu
from torch import nn
from torch_geometric.nn import SAGEConv

WARMUP, STEPS = 4, 36
PAPERS, FEATURES, TOPICS, DEGREE, FANOUT, BATCH = 500_000, 128, 40, 32, 10, 1024


class FeatureStore:
    def __init__(self, table: torch.Tensor) -> None:
        self.table = table

    def lookup(self, nodes: torch.Tensor) -> torch.Tensor:
        return self.table[nodes.to(self.table.device)].to(nodes.device)


class Sampler:
    def __init__(self, neighbours: torch.Tensor) -> None:
        self.neighbours = neighbours

    def sample(self, nodes: torch.Tensor) -> tuple[torch.Tensor, list[tuple[torch.Tensor, int]]]:
        hops = []
        for _ in range(2):
            count = len(nodes)
            edge = torch.arange(count * FANOUT, device=nodes.device)
            owner = edge // FANOUT
            picked = self.neighbours[nodes[owner], torch.randint_like(edge, DEGREE)]
            hops.append((torch.stack([edge + count, owner]), count))
            nodes = torch.cat([nodes, picked])
        return nodes, hops[::-1]


class Sage(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.convs = nn.ModuleList([SAGEConv(FEATURES, 256), SAGEConv(256, 256)])
        self.head = nn.Linear(256, TOPICS)

    def forward(self, x: torch.Tensor, hops: list[tuple[torch.Tensor, int]]) -> torch.Tensor:
        for conv, (edges, count) in zip(self.convs, hops, strict=True):
            x = F.dropout(conv((x, x[:count]), edges).relu(), 0.3, self.training)
        return self.head(x)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    features = torch.randn(PAPERS, FEATURES)
    topics = features[:, :TOPICS].argmax(1)
    model = Sage()

    wait_for_gpu()
    torch.set_float32_matmul_precision("high")
    model, topics = model.cuda(), topics.cuda()
    store = FeatureStore(features.cuda() if args.fixed else features)
    sampler = Sampler(torch.randint(PAPERS, (PAPERS, DEGREE), device="cuda"))
    order = torch.randperm(PAPERS, device="cuda").split(BATCH)
    optimizer = torch.optim.Adam(model.parameters(), lr=3e-3, fused=True)
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, 200, 0.5)
    for step, seeds in enumerate(order[: WARMUP + STEPS]):
        if step == WARMUP:
            torch.cuda.synchronize()
            start = time.perf_counter()
        nodes, hops = sampler.sample(seeds)
        logits = model(store.lookup(nodes), hops)
        loss = F.cross_entropy(logits, topics[seeds])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        if step % 20 == 0:
            accuracy = (logits.argmax(1) == topics[seeds]).float().mean()
            print(f"step {step} loss {loss.item():.3f} acc {accuracy.item():.3f}")
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
