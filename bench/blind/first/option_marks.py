"""Updates the smoothed Black-Scholes marks of a large option book each time a market tick arrives."""

import os
import time
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from gpu_turn import wait_for_gpu

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
WARMUP, STEPS, CONTRACTS, ACCOUNTS, RATE = 3, 60, 1 << 20, 512, 0.03


@jax.jit
def open_book(terms: jax.Array) -> list[jax.Array]:
    return [jnp.tile(row, ACCOUNTS) for row in terms]


@partial(jax.jit, donate_argnums=0)
def reprice(marks: jax.Array, strike: jax.Array, years: jax.Array, vol: jax.Array, spot: float) -> jax.Array:
    spread = vol * jnp.sqrt(years)
    d1 = (jnp.log(spot / strike) + RATE * years) / spread + 0.5 * spread
    n1 = 0.5 + 0.5 * jax.lax.erf(d1 * 0.70710678)
    n2 = 0.5 + 0.5 * jax.lax.erf((d1 - spread) * 0.70710678)
    return 0.8 * marks + 0.2 * (spot * n1 - strike * jnp.exp(-RATE * years) * n2)


rng = np.random.default_rng(0)
ranges = [(5, 15), (70, 130), (0.1, 2), (0.1, 0.5)]
contracts = np.stack([rng.uniform(low, high, CONTRACTS) for low, high in ranges]).astype(np.float32)
ticks = (100 + 0.1 * rng.standard_normal(WARMUP + STEPS).cumsum()).tolist()

wait_for_gpu()
marks, *book = open_book(jax.device_put(contracts))
for tick in ticks[:WARMUP]:
    marks = reprice(marks, *book, tick)
marks.block_until_ready()
start = time.perf_counter()
for tick in ticks[WARMUP:]:
    marks = reprice(marks, *book, tick)
marks.block_until_ready()
print(f"ms_per_step {(time.perf_counter() - start) * 1000 / STEPS:.3f}")
