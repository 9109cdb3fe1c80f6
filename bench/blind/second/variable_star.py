"""Sample the pulsation parameters of a variable star from its light curve with an ensemble of Metropolis chains."""

import argparse
import os
import time
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from gpu_turn import wait_for_gpu
from numpy.typing import NDArray

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
CHAINS, POINTS, NOISE = 192, 200_000, 0.5
WARMUP, STEPS = 3, 30

parser = argparse.ArgumentParser()
parser.add_argument("--fixed", action="store_true")
args = parser.parse_args()

rng = np.random.default_rng(0)
days = np.linspace(0, 27, POINTS, dtype=np.float32)
flux = (0.3 * np.sin(2.1 * days + 0.4) + 1 + rng.normal(0, NOISE, POINTS)).astype(np.float32)
chains = (np.array([0.3, 2.1, 0.4, 1.0]) + rng.normal(0, 0.01, (CHAINS, 4))).astype(np.float32)


@jax.jit
def log_likelihood(theta: jax.Array, t: jax.Array, y: jax.Array) -> jax.Array:
    model = theta[0] * jnp.sin(theta[1] * t + theta[2]) + theta[3]
    return -0.5 * jnp.sum(((y - model) / NOISE) ** 2)


wait_for_gpu()
curve = jax.device_put((days, flux))
if args.fixed:
    log_likelihood = jax.jit(jax.vmap(log_likelihood, in_axes=(0, None, None)))


def evaluate(thetas: NDArray[Any]) -> NDArray[Any]:
    if args.fixed:
        return np.array(log_likelihood(thetas, *curve))
    return np.array(jax.device_get([log_likelihood(theta, *curve) for theta in thetas]))


current = evaluate(chains)
start = 0.0
for step in range(WARMUP + STEPS):
    if step == WARMUP:
        start = time.perf_counter()
    proposals = chains + 5e-4 * rng.standard_normal(chains.shape, dtype=np.float32)
    proposed = evaluate(proposals)
    accept = np.log(rng.random(CHAINS)) < proposed - current
    chains[accept], current[accept] = proposals[accept], proposed[accept]
elapsed = time.perf_counter() - start
print("posterior mean", chains.mean(axis=0))
print(f"ms_per_step {elapsed * 1000 / STEPS:.3f}")
