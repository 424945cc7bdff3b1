"""`rank` and `sliced` beside numpy's sort and POT's sliced Wasserstein distance, on one thread."""

import os
import sys
from functools import partial

import numpy as np
from scipy import stats
from threadpoolctl import threadpool_limits

import fdiv
from timing import compare, race, speed_table

RNG = np.random.default_rng(20)
SHAPES = {
    "normal": lambda n, shift: RNG.normal(shift, 1, n),
    "heavy tails": lambda n, shift: np.exp(3 * RNG.normal(shift, 1, n)),
    "many ties": lambda n, shift: RNG.normal(shift, 1, n).round(2),
    "sorted": lambda n, shift: np.sort(RNG.normal(shift, 1, n)),
}


def sort_both(p, q):
    return np.sort(p), np.sort(q)


def project_and_sort(p, q, directions):
    for sample in (p, q):
        (directions @ sample.T).sort(axis=1)


def rank():
    for shape, draw in SHAPES.items():
        p, q = draw(10**6, 0.5), draw(10**6, 0)
        run = partial(fdiv.estimate, p, q, method="rank", order=64, threads=1)
        ours, theirs = race(run, partial(sort_both, p, q))
        compare(f"rank, 1e6 rows, {shape}", ours, "np.sort", theirs, 2)

    p, q = SHAPES["normal"](10**6, 0.5), SHAPES["normal"](10**6, 0)
    run = partial(fdiv.estimate, p, q, method="rank", order=64, threads=1)
    exact, sort = race(partial(run, exact=True), partial(sort_both, p, q))
    compare("rank, 1e6 rows, `exact`", exact, "np.sort", sort, 1 / 3)
    fine, plain = race(partial(run, order=1024), run)
    compare("rank, 1e6 rows, K = 1024", fine, "K = 64", plain, 1 / 1.2)

    small = p[:100], q[:100]
    ours, theirs = race(
        partial(fdiv.estimate, *small, method="rank"), partial(stats.ks_2samp, *small)
    )
    compare("rank, 100 rows, in turns", ours, "scipy.stats.ks_2samp", theirs, 5)
    (ours,), (theirs,) = (
        race(partial(fdiv.estimate, *small, method="rank")),
        race(partial(stats.ks_2samp, *small)),
    )
    compare("rank, 100 rows, each in a loop", ours, "scipy.stats.ks_2samp", theirs, 5)

    run = partial(
        fdiv.estimate, RNG.normal(0.5, 1, 10**7), RNG.normal(0, 1, 10**7), method="rank", order=64
    )
    two, one = race(partial(run, threads=2), partial(run, threads=1))
    compare("rank, 1e7 rows, two threads", two, "one thread", one, 1.7)


def sliced_wasserstein(p, q, directions):
    """A few directions at a time: all 128 at once need over 20 GB at 1e6 rows."""
    import ot

    for some in np.split(directions, 1 if len(p) <= 10**5 else 16):
        ot.sliced_wasserstein_distance(p, q, projections=some.T)


def sliced(with_pot):
    for rows, width in ((10**4, 10), (10**6, 10), (10**5, 3), (10**4, 768)):
        p, q = RNG.standard_normal((2, rows, width), dtype=np.float32)
        p += 0.3
        directions = RNG.standard_normal((128, width), dtype=np.float32)
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        run = partial(fdiv.estimate, p, q, method="sliced", order=64, slices=128, threads=1)
        work = f"sliced, {rows:.0e} rows x {width}".replace("e+0", "e")
        ours, theirs = race(run, partial(project_and_sort, p, q, directions), rounds=2)
        compare(work, ours, "numpy project and sort", theirs, 3 if width == 10 else None)
        if width == 10 and with_pot:
            pot = partial(sliced_wasserstein, p, q, directions)
            ours, theirs = race(run, pot, rounds=3 if rows < 10**6 else 1)
            compare(work, ours, "POT", theirs, 100)
        if rows == 10**6:
            two, one = race(partial(run, threads=2), run)
            compare(f"{work}, two threads", two, "one thread", one, 1.7)


if __name__ == "__main__":
    for backend in ("PYTORCH", "JAX", "TENSORFLOW", "CUPY"):
        os.environ[f"POT_BACKEND_DISABLE_{backend}"] = "1"
    speed_table()
    with threadpool_limits(1):
        rank()
        sliced(with_pot="--no-pot" not in sys.argv)
