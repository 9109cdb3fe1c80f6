"""Propagate a laser beam through turbulent air by the split-step method."""

import argparse
import time
from typing import Any

import cupy as cp
import numpy as np
from gpu_turn import wait_for_gpu
from numpy.typing import NDArray

WARMUP, STEPS = 2, 70
GRID, SCREENS = 4096, 6
PITCH, WAVELENGTH, SPACING = 2.5e-4, 1.55e-6, 100.0


def gaussian_beam(waist: float) -> NDArray[Any]:
    profile = np.exp(-(((np.arange(GRID) - GRID / 2) * PITCH / waist) ** 2))
    return np.outer(profile, profile).astype(np.complex64)


def phase_screen(rng: np.random.Generator) -> NDArray[Any]:
    rows, cols = np.exp(0.02j * rng.standard_normal((2, GRID)).cumsum(1)).astype(np.complex64)
    return np.outer(rows, cols)


def fresnel_transfer(distance: float) -> NDArray[Any]:
    chirp = np.exp(-1j * np.pi * WAVELENGTH * distance * np.fft.fftfreq(GRID, PITCH) ** 2)
    return np.outer(chirp, chirp) / GRID**2


class Channel:
    def __init__(self, transfer: NDArray[Any], screens: list[NDArray[Any]]) -> None:
        self.transfer = cp.asarray(transfer)
        self.screens = [cp.asarray(screen) for screen in screens]

    def propagate(self, field: cp.ndarray, path: list[int]) -> cp.ndarray:
        for index in path:
            spectrum = cp.fft.fft2(field * self.screens[index])
            field = cp.fft.ifft2(spectrum * self.transfer, norm="forward")
        return field


def scintillation(samples: list[cp.ndarray]) -> float:
    power = np.array([np.mean(np.abs(sample.get()) ** 2) for sample in samples])
    return float(power.var() / power.mean() ** 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    rng = np.random.default_rng(0)
    beam, transfer = gaussian_beam(0.08), fresnel_transfer(SPACING)
    if args.fixed:
        transfer = transfer.astype(beam.dtype)
    screens = [phase_screen(rng) for _ in range(3)]

    wait_for_gpu()
    channel, source = Channel(transfer, screens), cp.asarray(beam)
    samples = []
    for step in range(WARMUP + STEPS):
        if step == WARMUP:
            cp.cuda.Device().synchronize()
            start = time.perf_counter()
        field = channel.propagate(source, rng.integers(len(screens), size=SCREENS).tolist())
        samples.append(field[GRID // 2, GRID // 2 - 32 : GRID // 2 + 32].copy())
        if step % 30 == 29:
            print(f"shot {step} scintillation index {scintillation(samples[-20:]):.4f}")
    cp.cuda.Device().synchronize()
    elapsed = time.perf_counter() - start
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
