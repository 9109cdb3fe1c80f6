"""Train a residual network that denoises stellar spectra."""

import argparse
import time
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from gpu_turn import wait_for_gpu
from numpy.typing import NDArray

WARMUP, STEPS = 3, 50
BATCH, BINS, DEPTH = 2048, 512, 10


class Denoiser(nn.Module):
    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        for i in range(DEPTH):
            x = x + 0.1 * nn.Dense(BINS, use_bias=False, name=f"layer{i}")(nn.relu(x))
        return x


@jax.jit
@jax.value_and_grad
def loss_and_grads(params: dict[str, Any], noisy: jax.Array, clean: jax.Array) -> jax.Array:
    return jnp.mean((Denoiser().apply({"params": params}, noisy) - clean) ** 2)


class Learner:
    def __init__(self, params: dict[str, Any], args: argparse.Namespace) -> None:
        self.tx = optax.adamw(lambda count: 1e-3 / (1.0 + count / 500.0), weight_decay=1e-2)
        self.state: Any = (params, params, jax.jit(self.tx.init)(params))
        self.apply: Any = self.apply_gradients
        if args.fixed:
            self.apply = jax.jit(self.apply_gradients)

    def apply_gradients(self, state: tuple[Any, ...], grads: dict[str, Any]) -> tuple[Any, ...]:
        params, average, opt_state = state
        updates, opt_state = self.tx.update(grads, opt_state, params)
        params = optax.apply_updates(params, updates)
        return params, optax.incremental_update(params, average, 0.01), opt_state

    def step(self, noisy: jax.Array, clean: jax.Array) -> jax.Array:
        loss, grads = loss_and_grads(self.state[0], noisy, clean)
        self.state = self.apply(self.state, grads)
        return loss


def make_batch(rng: np.random.Generator) -> tuple[NDArray[Any], NDArray[Any]]:
    lines = rng.uniform(0, BINS, (BATCH, 1))
    clean = (1 - np.exp(-(((np.arange(BINS) - lines) / 40) ** 2))).astype(np.float32)
    return clean + 0.2 * rng.standard_normal(clean.shape, dtype=np.float32), clean


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    rng = np.random.default_rng(0)
    batches = [make_batch(rng) for _ in range(8)]
    params = {f"layer{i}": {"kernel": 0.04 * rng.standard_normal((BINS, BINS), dtype=np.float32)} for i in range(DEPTH)}

    wait_for_gpu()
    batches = jax.device_put(batches)
    learner = Learner(jax.device_put(params), args)
    for step in range(WARMUP + STEPS):
        if step == WARMUP:
            jax.block_until_ready(learner.state)
            start = time.perf_counter()
        loss = learner.step(*batches[step % len(batches)])
        if step % 25 == 0:
            print(f"step {step} loss {float(loss):.5f}")
    jax.block_until_ready(learner.state)
    elapsed = time.perf_counter() - start
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
