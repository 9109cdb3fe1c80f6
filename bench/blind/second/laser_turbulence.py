"""Propagate a laser beam through atmospheric turbulence with the split-step Fourier method, for a preview image."""

import sys
import time

import cupy as cp
import numpy as np
from gpu_turn import wait_for_gpu

FIXED = "--fixed" in sys.argv
N, PITCH, WAVELENGTH, DZ = 4096, 2.5e-4, 1.55e-6, 5.0
SLICES, WARMUP, STEPS = 12, 2, 36

x = (np.arange(N) - N / 2) * PITCH
f = np.fft.fftfreq(N, PITCH)
profile = np.exp(-((x / 0.1) ** 2)) + 0j
chirp = np.exp(-1j * np.pi * WAVELENGTH * DZ * f**2)
rng = np.random.default_rng(0)
arrays = [np.outer(profile, profile), np.outer(chirp, chirp) / N**2, np.exp(0.02j * rng.standard_normal((N, N)))]
if FIXED:
    arrays = [a.astype(np.complex64) for a in arrays]

wait_for_gpu()
beam, transfer, screen = (cp.asarray(a) for a in arrays)


def propagate(field: cp.ndarray) -> cp.ndarray:
    for _ in range(SLICES):
        field *= screen
        spectrum = cp.fft.fft2(field)
        spectrum *= transfer
        field = cp.fft.ifft2(spectrum, norm="forward")
    return field


for _ in range(WARMUP):
    beam = propagate(beam)
cp.cuda.Device().synchronize()
t0 = time.perf_counter()
for _ in range(STEPS):
    beam = propagate(beam)
cp.cuda.Device().synchronize()
t1 = time.perf_counter()
print(f"on-axis intensity {abs(beam[N // 2, N // 2].item()) ** 2:.2f}")
print(f"ms_per_step {(t1 - t0) * 1000 / STEPS:.3f}")
