"""Propagate a laser beam through atmospheric phase screens by the split-step Fourier method."""

import argparse
import time

import cupy as cp
import numpy as np
from gpu_turn import wait_for_gpu

WARMUP, STEPS = 3, 30
SIZE, SLICES, SCREENS = 2048, 48, 3
PITCH, WAVELENGTH, SPACING, WAIST = 5e-4, 1.55e-6, 20.0, 0.08


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    rng = np.random.default_rng(0)
    axis = (np.arange(SIZE) - SIZE // 2) * PITCH
    frequency = np.fft.fftfreq(SIZE, PITCH)
    radial = frequency[:, None] ** 2 + frequency[None, :] ** 2
    beam = np.exp(-(axis[:, None] ** 2 + axis[None, :] ** 2) / WAIST**2).astype(np.complex64)
    fresnel = np.exp(-1j * np.pi * WAVELENGTH * SPACING * radial) / SIZE**2
    if args.fixed:
        fresnel = fresnel.astype(np.complex64)
    layers = []
    for _ in range(SCREENS):
        phase = np.fft.ifft2(np.fft.fft2(rng.standard_normal((SIZE, SIZE))) * (radial + 1.0) ** (-11 / 12)).real
        layers.append(np.exp(0.3j * phase / phase.std()).astype(np.complex64))
    routes = rng.integers(SCREENS, size=(WARMUP + STEPS, SLICES)).tolist()

    wait_for_gpu()
    source, transfer = cp.asarray(beam, order="C"), cp.asarray(fresnel, order="C")
    screens = [cp.asarray(layer, order="C") for layer in layers]
    received = source

    def step(index: int) -> None:
        nonlocal received
        field = source
        for screen in routes[index]:
            spectrum = cp.fft.fft2(field * screens[screen])
            field = cp.fft.ifft2(spectrum * transfer, norm="forward")
        received = field

    for index in range(WARMUP):
        step(index)
    cp.cuda.runtime.deviceSynchronize()
    start = time.perf_counter()
    for index in range(WARMUP, WARMUP + STEPS):
        step(index)
    cp.cuda.runtime.deviceSynchronize()
    elapsed = time.perf_counter() - start
    print(f"axial_intensity {abs(cp.asnumpy(received[SIZE // 2])[SIZE // 2]) ** 2:.3f}")
    print(f"ms_per_step {elapsed * 1000 / STEPS:.3f}")


if __name__ == "__main__":
    main()
