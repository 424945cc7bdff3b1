"""The neural estimator's training beside the same steps in JAX and PyTorch, one thread each.

fdiv's times are whole calls, with scaling, shuffling and the final evaluation. The peers get their
batches ready made, in float32 and in the faster of two layouts, and are timed after compiling.
"""

import os
import resource
import statistics
import subprocess
import sys
from collections.abc import Callable
from functools import partial

import numpy as np

import fdiv
import timing

LIMIT = 10.0
EPOCHS = 200
# (d, k, batch, n): the paper's widths and batches. Where it has millions of rows these have fewer,
# though more than the caches hold.
CASES = [
    (2, 10, 100, 100_000),
    (10, 10, 100, 100_000),
    (10, 17, 1600, 448_000),
    (10, 115, 6400, 448_000),
]


def sample(d: int, n: int) -> tuple[np.ndarray, np.ndarray]:
    """The time does not depend on the distributions, so these are quick to draw."""
    p, q = np.random.default_rng(0).random((2, n, d), np.float32)
    return p * (1.2 - 0.2 * p), q


def ours(p: np.ndarray, q: np.ndarray, k: int, batch: int, **more: int) -> Callable[[], object]:
    settings = {"width": k, "weight_limit": LIMIT, "batch": batch, "holdout": 0, **more}
    return partial(fdiv.estimate, p, q, method="neural", **settings)


def batches(p: np.ndarray, q: np.ndarray, batch: int) -> np.ndarray:
    """(steps, 2 * batch, d) in the unit box, with P's rows first."""
    both = np.concatenate([x.reshape(-1, batch, x.shape[1]) for x in (p, q)], axis=1)
    low, high = both.min((0, 1)), both.max((0, 1))
    return (both - low) / (high - low)


def network(d: int, k: int) -> tuple[list[np.ndarray], list[float]]:
    """Starting weights and their limits."""
    rng = np.random.default_rng(0)
    weights = [rng.normal(size=(k, d)), rng.normal(size=k), np.zeros(k), np.zeros(())]
    inner = float(np.sqrt(k) * np.log(k))
    return [w.astype(np.float32) for w in weights], [inner, inner, 2 * LIMIT / k, LIMIT]


def jax_epoch(data: np.ndarray, k: int, rows_last: bool) -> Callable[[], object]:
    import jax
    import jax.numpy as jnp

    batch = data.shape[1] // 2
    weights, limits = network(data.shape[2], k)

    def loss(weights, x):
        inner, bias, outer, offset = weights
        if rows_last:
            g = outer @ jax.nn.sigmoid(inner @ x + bias[:, None]) + offset
        else:
            g = jax.nn.sigmoid(x @ inner.T + bias) @ outer + offset
        return jnp.exp(g[batch:]).mean() - g[:batch].mean()

    def step(state, x):
        weights, first, second, t = state
        slopes, t = jax.grad(loss)(weights, x), t + 1
        first = [0.9 * m + 0.1 * s for m, s in zip(first, slopes, strict=True)]
        second = [0.999 * v + 0.001 * s * s for v, s in zip(second, slopes, strict=True)]
        rate = 0.01 * jnp.sqrt(1 - 0.999**t) / (1 - 0.9**t)
        weights = [
            jnp.clip(w - rate * m / (jnp.sqrt(v) + 1e-8), -a, a)
            for w, m, v, a in zip(weights, first, second, limits, strict=True)
        ]
        return (weights, first, second, t), None

    zeros = [np.zeros_like(w) for w in weights]
    state = jax.device_put((weights, zeros, zeros, np.float32(0)))
    steps = jnp.asarray(data.transpose(0, 2, 1) if rows_last else data)
    epoch = jax.jit(lambda state, steps: jax.lax.scan(step, state, steps)[0])
    compiled = epoch.lower(state, steps).compile()
    return lambda: jax.block_until_ready(compiled(state, steps))


def torch_epoch(data: np.ndarray, k: int) -> Callable[[], object]:
    import torch

    torch.set_num_threads(1)
    batch, steps = data.shape[1] // 2, torch.from_numpy(data)
    start, limits = network(data.shape[2], k)
    inner, bias, outer, offset = weights = [torch.tensor(w, requires_grad=True) for w in start]
    adam = torch.optim.Adam(weights, lr=0.01, fused=True)

    def epoch() -> None:
        for x in steps:
            g = torch.nn.functional.linear(x, inner, bias).sigmoid_() @ outer + offset
            adam.zero_grad()
            (g[batch:].exp().mean() - g[:batch].mean()).backward()
            adam.step()
            with torch.no_grad():
                for weight, limit in zip(weights, limits, strict=True):
                    weight.clamp_(-limit, limit)

    return epoch


def against_peers() -> None:
    # XLA sizes its thread pool by the processors that the process may use.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    timing.speed_table()
    ratios = []
    for d, k, batch, n in CASES:
        p, q = sample(d, n)
        data = batches(p, q, batch)
        peers = jax_epoch(data, k, False), jax_epoch(data, k, True), torch_epoch(data, k)
        mine = (
            timing.race(ours(p, q, k, batch, epochs=EPOCHS, threads=1), seconds=2, rounds=1)[0]
            / EPOCHS
        )
        *on_jax, on_torch = timing.race(*peers, rounds=3)
        work = f"an epoch, d = {d}, k = {k}, {n // batch} batches of {batch:,}"
        timing.compare(work, mine, "JAX scan", min(on_jax), 2.5)
        timing.compare(work, mine, "PyTorch", on_torch)
        ratios.append((mine, min(on_jax), on_torch))
    mine, on_jax, on_torch = map(statistics.geometric_mean, zip(*ratios, strict=True))
    timing.compare("geometric mean", mine, "JAX scan", on_jax, 5)
    timing.compare("geometric mean", mine, "PyTorch", on_torch, 30)


def two_threads() -> None:
    timing.speed_table()
    for (d, k, batch, n), epochs in zip(CASES[2:], (100, 20), strict=True):
        call = partial(ours, *sample(d, n), k, batch, epochs=epochs)
        two, one = timing.race(call(threads=2), call(threads=1), rounds=5)
        work = f"{epochs} epochs on two threads, k = {k}, batches of {batch:,}"
        timing.compare(work, two, "one thread", one, 1.7)


def memory() -> None:
    def peak() -> float:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3

    p, q = np.random.default_rng(0).random((2, 3_200_000, 10), np.float32)
    before = peak()
    timing.table("work", "memory beyond the input", "target")
    for work, holdout in [("the paper's protocol", 0), ("held out", 0.2)]:
        fdiv.estimate(p, q, method="neural", epochs=1, holdout=holdout)
        timing.row(
            [
                f"{work}, n = {len(p):,}, d = 10",
                f"{peak() - before:.0f} MB",
                f"{2 * p.nbytes / 1e6 + 64:.0f} MB",
            ]
        )


PARTS = {part.__name__: part for part in (against_peers, two_threads, memory)}

if __name__ == "__main__":
    if sys.argv[1:]:
        PARTS[sys.argv[1]]()
    else:  # each in a process of its own, with its own processors and peak of memory
        for name in PARTS:
            subprocess.run([sys.executable, __file__, name], check=True)
