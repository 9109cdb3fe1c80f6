"""Layers with a graph break after them. The tests find its lines by their text."""

import torch


class Norm(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(32))

    def forward(self, x):
        scale = torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6)
        return self.weight * (x * scale)


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.norms = torch.nn.ModuleList(Norm() for _ in range(3))
        self.mix = torch.nn.Linear(32, 32, bias=False)

    def forward(self, x):
        for norm in self.norms:
            x = self.mix(norm(x))
        x = torch.tanh(x)
        print(end="")
        return x.exp()


torch.compile(Model())(torch.ones(64, 32)).sum().backward()
