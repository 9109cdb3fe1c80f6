"""Simulate competing coral and algae cover on a reef survey grid with CuPy."""

import argparse
import time

import cupy as cp
import numpy as np
from gpu_turn import wait_for_gpu

SIDE, DT = 6144, 0.01
WARMUP, STEPS = 3, 150


def grow(coral: cp.ndarray, algae: cp.ndarray, grazing: cp.ndarray) -> tuple[cp.ndarray, cp.ndarray]:
    bare = 1.0 - coral - algae
    overgrowth = 0.1 * coral * algae
    d_coral = coral * bare - 0.44 * coral - overgrowth
    d_algae = overgrowth + 0.8 * algae * bare - grazing * algae
    return coral + DT * d_coral, algae + DT * d_algae


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    rng = np.random.default_rng(0)
    survey = [0.05 + 0.4 * rng.random((SIDE, SIDE), dtype=np.float32) for _ in range(3)]

    wait_for_gpu()
    coral, algae, grazing = (cp.asarray(layer) for layer in survey)
    step = cp.fuse(grow) if args.fixed else grow
    for _ in range(WARMUP):
        coral, algae = step(coral, algae, grazing)
    cp.cuda.Device().synchronize()
    start = time.perf_counter()
    for _ in range(STEPS):
        coral, algae = step(coral, algae, grazing)
    cp.cuda.Device().synchronize()
    elapsed = time.perf_counter() - start
    print(f"coral cover on the first transect {cp.asnumpy(coral[0]).mean():.4f}")
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
