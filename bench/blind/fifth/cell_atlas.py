"""Train a masked autoencoder on single-cell expression profiles."""

import time
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from gpu_turn import wait_for_gpu

WARMUP, STEPS = 3, 80
BATCH, GENES, DEPTH = 16384, 4096, 4


def reconstruction_loss(params: list[jax.Array], counts: jax.Array, visible: jax.Array) -> jax.Array:
    target = jnp.log1p(counts.astype(jnp.float32))
    hidden = (target * visible).astype(jnp.bfloat16)
    for weight in params[:-1]:
        hidden = jax.nn.relu(hidden @ weight.astype(jnp.bfloat16))
    predicted = hidden @ params[-1].astype(jnp.bfloat16)
    return jnp.mean((predicted.astype(jnp.float32) - target) ** 2)


def main() -> None:
    rng = np.random.default_rng(0)
    params = [rng.standard_normal((GENES, GENES), dtype=np.float32) / GENES**0.5 for _ in range(DEPTH)]
    shards = [rng.integers(0, 8, (BATCH, GENES), dtype=np.uint8) for _ in range(2)]
    panels = [(rng.random(GENES) > 0.25).astype(np.float32) for _ in range(15)]

    wait_for_gpu()
    tx = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(optax.cosine_decay_schedule(1e-4, 2000)))

    @partial(jax.jit, donate_argnums=(0, 1))
    def train_step(
        params: list[Any], opt_state: tuple[Any, ...], counts: jax.Array, visible: jax.Array
    ) -> tuple[Any, ...]:
        loss, grads = jax.value_and_grad(reconstruction_loss)(params, counts, visible)
        updates, opt_state = tx.update(grads, opt_state, params)
        return optax.apply_updates(params, updates), opt_state, loss

    params, shards, panels = jax.device_put((params, shards, panels))
    opt_state = jax.jit(tx.init)(params)
    for step in range(WARMUP + STEPS):
        if step == WARMUP:
            jax.block_until_ready(params)
            start = time.perf_counter()
        params, opt_state, loss = train_step(params, opt_state, shards[step % len(shards)], panels[step % len(panels)])
        if step % 40 == 0:
            print(f"step {step} loss {float(loss):.4f}")
    jax.block_until_ready(params)
    elapsed = time.perf_counter() - start
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
