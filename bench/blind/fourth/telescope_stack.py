"""Calibrate telescope exposures, subtract the sky background and stack them with CuPy."""

import argparse
import time

import cupy as cp
import cupyx.scipy.ndimage
import numpy as np
import scipy.ndimage
from gpu_turn import wait_for_gpu

SIDE, EXPOSURES = 1024, 8
WARMUP, STEPS = 3, 40


class Stacker:
    def __init__(self, dark: cp.ndarray, gain: cp.ndarray, fixed: bool) -> None:
        self.dark, self.gain, self.fixed = dark, gain, fixed
        self.total = cp.zeros_like(dark)

    def sky(self, image: cp.ndarray) -> cp.ndarray:
        if self.fixed:
            return cupyx.scipy.ndimage.uniform_filter(image, size=31)
        return cp.asarray(scipy.ndimage.uniform_filter(cp.asnumpy(image), size=31))

    def add(self, raw: cp.ndarray) -> None:
        image = (raw - self.dark) * self.gain
        self.total += image - self.sky(image)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    rng = np.random.default_rng(0)
    night = rng.normal(900, 30, (EXPOSURES, SIDE, SIDE)).astype(np.float32)
    dark = rng.normal(100, 2, (SIDE, SIDE)).astype(np.float32)
    gain = rng.normal(1, 0.01, (SIDE, SIDE)).astype(np.float32)

    wait_for_gpu()
    exposures = cp.asarray(night)
    stacker = Stacker(cp.asarray(dark), cp.asarray(gain), args.fixed)
    for i in range(WARMUP):
        stacker.add(exposures[i % EXPOSURES])
    cp.cuda.Device().synchronize()
    start = time.perf_counter()
    for i in range(WARMUP, WARMUP + STEPS):
        stacker.add(exposures[i % EXPOSURES])
    cp.cuda.Device().synchronize()
    elapsed = time.perf_counter() - start
    print(f"residual noise {cp.asnumpy(stacker.total).std():.2f}")
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
