"""Integrates a large ensemble of perturbed Lorenz systems for a predictability study."""

import sys
import time

import cupy as cp
import numpy as np
from gpu_turn import wait_for_gpu

FIXED = "--fixed" in sys.argv
WARMUP, STEPS, MEMBERS, SUBSTEPS = 2, 40, 1 << 25, 10
SIGMA, RHO, BETA, DT = 10.0, 28.0, 8.0 / 3.0, 0.002
State = tuple[cp.ndarray, cp.ndarray, cp.ndarray]


def euler(x: cp.ndarray, y: cp.ndarray, z: cp.ndarray) -> State:
    dx = (y - x) * SIGMA
    dy = x * (RHO - z) - y
    dz = x * y - z * BETA
    return x + dx * DT, y + dy * DT, z + dz * DT


def forecast(state: State) -> State:
    for _ in range(SUBSTEPS):
        state = advance(*state)
    return state


initial = 1 + 0.01 * np.random.default_rng(0).standard_normal((3, MEMBERS), dtype=np.float32)

wait_for_gpu()
advance = cp.fuse()(euler) if FIXED else euler
ensemble = cp.asarray(initial[0]), cp.asarray(initial[1]), cp.asarray(initial[2])
for _ in range(WARMUP):
    ensemble = forecast(ensemble)
cp.cuda.Device().synchronize()
start = time.perf_counter()
for _ in range(STEPS):
    ensemble = forecast(ensemble)
cp.cuda.Device().synchronize()
print(f"ms_per_step {(time.perf_counter() - start) * 1000 / STEPS:.3f}")
