"""The test, beside a single-bandwidth MMD permutation test done as float32 products in numpy."""

import os
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

import fdiv
from timing import compare, duration, race, row, speed_table, table


def mmd_test(p: np.ndarray, q: np.ndarray, permutations: int = 999) -> float:
    """A Gaussian kernel, with the median heuristic on a few rows, and every step in place."""
    rng = np.random.default_rng(0)
    x = np.concatenate([p, q]).astype(np.float32)
    lengths = np.einsum("ij,ij->i", x, x)
    kernel = x @ (2 * x).T
    kernel -= lengths
    kernel -= lengths[:, None]
    step = max(len(x) // 200, 1)
    kernel /= -np.median(kernel[::step, ::step])
    np.exp(kernel, out=kernel)
    keys = rng.random((permutations + 1, len(x)), np.float32)  # faster than shuffling
    keys[0] = np.arange(len(x))
    in_p = keys < np.partition(keys, len(p))[:, len(p), None]
    weights = in_p.astype(np.float32) - np.float32(len(p) / len(x))
    statistics = np.einsum("ij,ij->i", weights @ kernel, weights)
    return float(np.mean(statistics >= statistics[0]))


def samples(rows: int) -> np.ndarray:
    return np.random.default_rng(0).normal(size=(2, rows, 10))


def main() -> None:
    cores = len(os.sched_getaffinity(0))
    speed_table()
    for threads in sorted({1, cores}):
        for rows, target in ((250, None), (500, 1), (5000, 10)):
            p, q = samples(rows)
            with threadpool_limits(threads):
                # In turns, the BLAS threads would spin through fdiv's time.
                (ours,) = race(partial(fdiv.test, p, q, threads=threads), seconds=0.7)
                (theirs,) = race(partial(mmd_test, p, q), seconds=0.7, rounds=2)
            compare(f"{rows:,} rows a side x 10, threads={threads}", ours, "MMD", theirs, target)
    table(f"rows a side x 10, threads={cores}", "fdiv", "over a tenth of the rows", "target")
    last = 0.0
    for rows in (100, 1000, 10_000, 100_000, 1_000_000):
        (took,) = race(partial(fdiv.test, *samples(rows)), seconds=0.5, rounds=2)
        goal = "12x at most" + (", missed" if took > 12 * last else "")
        row([f"{rows:,}", duration(took), *((f"{took / last:.2g}x", goal) if last else ("", ""))])
        last = took


if __name__ == "__main__":
    main()
