"""Fit a small network to bond yields by gradient descent in JAX."""

import argparse
import os
import time
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from gpu_turn import wait_for_gpu

BONDS, FACTORS, WIDTH, RATE = 4096, 64, 64, 0.01
WARMUP, STEPS = 3, 100

Params = list[jax.Array]


def loss(params: Params, factors: jax.Array, yields: jax.Array) -> jax.Array:
    hidden = factors
    for weight in params[:-1]:
        hidden = jnp.tanh(hidden @ weight)
    error = hidden @ params[-1] - yields
    return jnp.mean(error * error)


def update(params: Params, factors: jax.Array, yields: jax.Array) -> Params:
    grads = jax.grad(loss)(params, factors, yields)
    return [weight - RATE * grad for weight, grad in zip(params, grads, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    os.environ.setdefault("XLA_FLAGS", "--xla_gpu_autotune_level=0 --xla_gpu_enable_triton_gemm=false")
    rng = np.random.default_rng(0)
    weights = [rng.standard_normal((WIDTH, WIDTH), dtype=np.float32) / 8 for _ in range(4)]
    quotes = rng.standard_normal((BONDS, FACTORS), dtype=np.float32)
    observed = np.tanh(quotes.cumsum(axis=1) / 8)

    wait_for_gpu()
    params, factors, yields = jax.device_put((weights, quotes, observed))
    step: Callable[[Params, jax.Array, jax.Array], Params] = jax.jit(update) if args.fixed else update
    for _ in range(WARMUP):
        params = step(params, factors, yields)
    jax.block_until_ready(params)
    start = time.perf_counter()
    for _ in range(STEPS):
        params = step(params, factors, yields)
    jax.block_until_ready(params)
    elapsed = time.perf_counter() - start
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
