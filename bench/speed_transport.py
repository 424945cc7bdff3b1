"""One step of transport beside one step of sliced quantile matching in numpy, on one thread."""

import os
from functools import partial

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

import fdiv
import shapes
from timing import compare, race, speed_table


def quantile_matching(points, target, slices, steps):
    """In float32, as fdiv works, with each direction's values side by side in memory."""
    random = np.random.default_rng(0)
    points, target = (np.array(each.T, np.float32, order="C") for each in (points, target))
    (width, rows), target_rows = points.shape, target.shape[1]
    matches = ((np.arange(rows) + 0.5) * target_rows / rows).astype(int)
    for _ in range(steps):
        directions = random.standard_normal((slices, width), np.float32)
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        ours, quantiles = directions @ points, np.sort(directions @ target)[:, matches]
        for values, wanted in zip(ours, quantiles, strict=True):
            order = values.argsort()
            values[order] = wanted - values[order]
        points += (min(width / slices, 1) * directions.T) @ ours


def main():
    random = np.random.default_rng(0)
    speed_table()
    for shape, rows, steps, goal in (
        (shapes.spirals, 6000, 100, 2),
        (shapes.spirals, 600, 100, None),
        (shapes.mixture, 150_000, 10, None),
    ):
        target = shape(random, rows * 4 // 3)
        source = random.normal(size=(rows, target.shape[1]))
        ours, theirs = race(
            partial(fdiv.transport, source, target, steps=steps, slices=10, tolerance=0, threads=1),
            partial(quantile_matching, source, target, 10, steps),
        )
        work = f"transport step, {rows:,} onto {len(target):,} x {target.shape[1]}, 10 directions"
        compare(work, ours / steps, "quantile matching in numpy", theirs / steps, goal)


if __name__ == "__main__":
    main()
