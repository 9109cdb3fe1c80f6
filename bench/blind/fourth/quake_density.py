"""Evaluate a Gaussian kernel density of earthquake epicentres on map tiles in JAX."""

import os
import time

import jax
import jax.numpy as jnp
import numpy as np
from gpu_turn import wait_for_gpu

EVENTS, SITES, TILES, BANDWIDTH = 65536, 32768, 8, 0.5
WARMUP, STEPS = 4, 300


@jax.jit
def density(site_x: jax.Array, site_y: jax.Array, event_x: jax.Array, event_y: jax.Array) -> jax.Array:
    dx = site_x[:, None] - event_x[None, :]
    dy = site_y[:, None] - event_y[None, :]
    weights = jnp.exp((dx * dx + dy * dy) * (-0.5 / BANDWIDTH**2))
    return weights.sum(axis=1) * (1 / (2 * np.pi * BANDWIDTH**2 * EVENTS))


def main() -> None:
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    rng = np.random.default_rng(0)
    catalogue = tuple(rng.standard_normal((2, EVENTS), dtype=np.float32))
    sites = [tuple(rng.uniform(-1, 1, (2, SITES)).astype(np.float32)) for _ in range(TILES)]

    wait_for_gpu()
    events, tiles = jax.device_put((catalogue, sites))
    maps: dict[int, jax.Array] = {}
    for i in range(WARMUP):
        maps[i % TILES] = density(*tiles[i % TILES], *events)
    jax.block_until_ready(maps)
    start = time.perf_counter()
    for i in range(WARMUP, WARMUP + STEPS):
        maps[i % TILES] = density(*tiles[i % TILES], *events)
    jax.block_until_ready(maps)
    elapsed = time.perf_counter() - start
    print(f"peak density {np.asarray(maps[0]).max():.4f}")
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
