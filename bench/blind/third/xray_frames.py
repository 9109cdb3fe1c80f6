"""Calibrate, despeckle and average the frames of an X-ray inspection camera with CuPy."""

import argparse
import time

import cupy as cp
import numpy as np
from cupyx.scipy import ndimage as cundimage
from gpu_turn import wait_for_gpu
from scipy import ndimage

WARMUP, STEPS = 3, 24
HEIGHT, WIDTH = 512, 640


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    rng = np.random.default_rng(0)
    exposures = rng.poisson(2000, (WARMUP + STEPS, HEIGHT, WIDTH)).astype(np.uint16)
    dark_frame = rng.normal(100, 3, (HEIGHT, WIDTH)).astype(np.float32)
    gain_map = (1 / rng.normal(4000, 40, (HEIGHT, WIDTH))).astype(np.float32)

    wait_for_gpu()
    calibrate = cp.ElementwiseKernel(
        "uint16 counts, float32 dark, float32 gain",
        "float32 transmission",
        "transmission = fmaxf(((float)counts - dark) * gain, 1e-4f);",
        "calibrate",
    )
    accumulate = cp.ElementwiseKernel(
        "float32 transmission, float32 weight",
        "float32 average",
        "average += weight * (-logf(transmission) - average);",
        "accumulate",
    )
    frames, dark, gain = cp.asarray(exposures), cp.asarray(dark_frame), cp.asarray(gain_map)
    attenuation = cp.zeros((HEIGHT, WIDTH), dtype=cp.float32)

    def step(index: int) -> None:
        transmission = calibrate(frames[index], dark, gain)
        if args.fixed:
            clean = cundimage.median_filter(transmission, size=3)
        else:
            clean = cp.asarray(ndimage.median_filter(cp.asnumpy(transmission), size=3))
        accumulate(clean, np.float32(1 / (index + 1)), attenuation)

    for index in range(WARMUP):
        step(index)
    cp.cuda.runtime.deviceSynchronize()
    start = time.perf_counter()
    for index in range(WARMUP, WARMUP + STEPS):
        step(index)
    cp.cuda.runtime.deviceSynchronize()
    elapsed = time.perf_counter() - start
    print(f"mean_attenuation {cp.asnumpy(attenuation).mean():.5f}")
    print(f"ms_per_step {elapsed * 1000 / STEPS:.3f}")


if __name__ == "__main__":
    main()
