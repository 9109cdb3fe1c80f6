"""Grow Turing patterns with the Gray-Scott reaction-diffusion model on a periodic grid."""

import os
import sys
import time

import jax
import jax.numpy as jnp
import numpy as np
from gpu_turn import wait_for_gpu

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
N, SUBSTEPS, WARMUP, STEPS = 8192, 2, 2, 40
DU, DV, FEED, KILL = 0.16, 0.08, 0.035, 0.06


def laplacian(a: jax.Array) -> jax.Array:
    return jnp.roll(a, 1, 0) + jnp.roll(a, -1, 0) + jnp.roll(a, 1, 1) + jnp.roll(a, -1, 1) - a * 4.0


def react(u: jax.Array, v: jax.Array) -> tuple[jax.Array, jax.Array]:
    uvv = u * v * v
    du = laplacian(u) * DU - uvv - u * FEED + FEED
    dv = laplacian(v) * DV + uvv - v * (FEED + KILL)
    return u + du, v + dv


def main() -> None:
    advance = jax.jit(react) if "--fixed" in sys.argv else react
    v0 = np.random.default_rng(0).random((N, N), dtype=np.float32) * 0.3
    u0 = 1 - 2 * v0

    wait_for_gpu()
    state = jax.device_put((u0, v0))
    for _ in range(WARMUP * SUBSTEPS):
        state = advance(*state)
    jax.block_until_ready(state)
    start = time.perf_counter()
    for _ in range(STEPS * SUBSTEPS):
        state = advance(*state)
    jax.block_until_ready(state)
    print(f"ms_per_step {(time.perf_counter() - start) * 1000 / STEPS:.3f}")


if __name__ == "__main__":
    main()
