"""Grow Gray-Scott reaction-diffusion patterns on a periodic grid with JAX."""

import argparse
import os
import time

import jax
import jax.numpy as jnp
import numpy as np
from gpu_turn import wait_for_gpu

WARMUP, STEPS = 3, 25
SIZE, SUBSTEPS = 2048, 12
FEED, KILL, DIFFUSE_U, DIFFUSE_V = 0.037, 0.06, 0.16, 0.08


def laplacian(field: jax.Array) -> jax.Array:
    vertical = jnp.roll(field, 1, axis=0) + jnp.roll(field, -1, axis=0)
    horizontal = jnp.roll(field, 1, axis=1) + jnp.roll(field, -1, axis=1)
    return vertical + horizontal - field * 4.0


def react(u: jax.Array, v: jax.Array) -> tuple[jax.Array, jax.Array]:
    rate = u * v * v
    du = laplacian(u) * DIFFUSE_U - rate - (u - 1.0) * FEED
    dv = laplacian(v) * DIFFUSE_V + rate - v * (FEED + KILL)
    return u + du, v + dv


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    seeds = np.kron(np.random.default_rng(0).random((SIZE // 16, SIZE // 16)) < 0.05, np.ones((16, 16)))
    first_u, first_v = (1.0 - 0.5 * seeds).astype(np.float32), (0.25 * seeds).astype(np.float32)

    wait_for_gpu()
    advance = jax.jit(react) if args.fixed else react
    u, v = jax.device_put(first_u), jax.device_put(first_v)

    def step(index: int) -> None:
        nonlocal u, v
        for _ in range(SUBSTEPS):
            u, v = advance(u, v)

    for index in range(WARMUP):
        step(index)
    jax.block_until_ready((u, v))
    start = time.perf_counter()
    for index in range(WARMUP, WARMUP + STEPS):
        step(index)
    jax.block_until_ready((u, v))
    elapsed = time.perf_counter() - start
    print(f"mean_v {np.asarray(v).mean():.5f}")
    print(f"ms_per_step {elapsed * 1000 / STEPS:.3f}")


if __name__ == "__main__":
    main()
