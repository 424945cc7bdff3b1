"""Mutual information on the 40 tasks of the PyPI package benchmark-mi, at 10,000 rows.

That package pins old versions of JAX's libraries, so it may live in an environment of its own: run
this file there with --draw, which needs no fdiv, and then here.
"""

import sys

import numpy as np

from accuracy_runs import CACHE, seed_of
from timing import row, table


def draw_samples() -> None:
    from bmi.benchmark import BENCHMARK_TASKS

    CACHE.mkdir(parents=True, exist_ok=True)
    for name, task in BENCHMARK_TASKS.items():
        x, y = task.sample(10_000, seed=seed_of(name, 0) % 2**31)
        np.savez(CACHE / f"bmi-{name}-0.npz", x=x, y=y, truth=task.mutual_information)


def measure() -> None:
    import fdiv

    if not (paths := sorted(CACHE.glob("bmi-*-0.npz"))):
        sys.exit("there are no samples yet: run this with --draw")
    near = covered = bounded = 0
    table("task", "truth", "value", "interval", "lower bound")
    for path in paths:
        task = np.load(path)
        result, truth = fdiv.mutual_information(task["x"], task["y"]), float(task["truth"])
        low, high = result.interval
        near += abs(result.value - truth) <= 0.1 * truth
        covered += low <= truth <= high
        bounded += result.lower_bound <= truth
        figures = f"{truth:.3f}", f"{result.value:.3f}", f"{low:.3f} to {high:.3f}"
        row([path.stem[4:-2], *figures, f"{result.lower_bound:.3f}"])
    print(f"\nOf {len(paths)}: {near} within 10 %, {covered} covered, {bounded} above the bound.")


if __name__ == "__main__":
    draw_samples() if "--draw" in sys.argv else measure()
