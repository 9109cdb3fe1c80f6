"""Grows Turing patterns with the Gray-Scott reaction-diffusion model; one step is one frame."""

import os
import sys
import time

import jax
import jax.numpy as jnp
import numpy as np
from gpu_turn import wait_for_gpu

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
FIXED = "--fixed" in sys.argv
WARMUP, STEPS, SIZE, SUBSTEPS = 2, 40, 2048, 12
FEED, KILL = 0.035, 0.06


def laplacian(a: jax.Array) -> jax.Array:
    return jnp.roll(a, 1, 0) + jnp.roll(a, -1, 0) + jnp.roll(a, 1, 1) + jnp.roll(a, -1, 1) - a * 4.0


def frame(u: jax.Array, v: jax.Array) -> tuple[jax.Array, jax.Array]:
    for _ in range(SUBSTEPS):
        u, v = react(u, v)
    return u, v


def react(u: jax.Array, v: jax.Array) -> tuple[jax.Array, jax.Array]:
    rate = u * v * v
    return u + laplacian(u) * 0.16 - rate - (u - 1.0) * FEED, v + laplacian(v) * 0.08 + rate - v * (FEED + KILL)


if FIXED:
    react = jax.jit(react)
seeds = (np.random.default_rng(0).random((SIZE, SIZE)) < 0.1).astype(np.float32)

wait_for_gpu()
state = jax.device_put((1 - 0.5 * seeds, 0.5 * seeds))
for _ in range(WARMUP):
    state = frame(*state)
jax.block_until_ready(state)
start = time.perf_counter()
for _ in range(STEPS):
    state = frame(*state)
jax.block_until_ready(state)
print(f"ms_per_step {(time.perf_counter() - start) * 1000 / STEPS:.3f}")
