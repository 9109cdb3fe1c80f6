"""Uploads six padded texts once, after one kernel and before any loop, and so outside the steps that get detail."""

import sys

import torch

if sys.argv[1] == "cpu":
    import driver

    driver.launch()
else:
    torch.ones(1, device="cuda")
(torch.arange(48) < 7).repeat(2, 3, 1).to("meta" if sys.argv[1] == "cpu" else "cuda")
