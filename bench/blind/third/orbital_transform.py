"""Transform blocks of electron integrals to the molecular orbital basis at the double precision they require."""

import time

import cupy as cp
import numpy as np
from gpu_turn import wait_for_gpu

WARMUP, STEPS = 3, 80
ROWS, BASIS, ORBITALS, BLOCKS = 12672, 4096, 4096, 2


def main() -> None:
    rng = np.random.default_rng(0)
    host_blocks = [rng.standard_normal((ROWS, BASIS)) for _ in range(BLOCKS)]
    host_coefficients = rng.standard_normal((BASIS, ORBITALS)) / BASIS**0.5
    expected = host_blocks[0][0] @ host_coefficients

    wait_for_gpu()
    blocks = [cp.asarray(block) for block in host_blocks]
    coefficients = cp.asarray(host_coefficients)
    transformed = [cp.empty((ROWS, ORBITALS), dtype=cp.float64) for _ in range(BLOCKS)]

    def step(index: int) -> None:
        cp.dot(blocks[index % BLOCKS], coefficients, out=transformed[index % BLOCKS])

    for index in range(WARMUP):
        step(index)
    cp.cuda.runtime.deviceSynchronize()
    start = time.perf_counter()
    for index in range(WARMUP, WARMUP + STEPS):
        step(index)
    cp.cuda.runtime.deviceSynchronize()
    elapsed = time.perf_counter() - start
    error = np.abs(cp.asnumpy(transformed[0][0]) - expected).max()
    if error > 1e-10:
        raise RuntimeError(f"transformed integrals are off by {error:.2e}")
    print(f"max_error {error:.2e}")
    print(f"ms_per_step {elapsed * 1000 / STEPS:.3f}")


if __name__ == "__main__":
    main()
