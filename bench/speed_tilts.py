"""The default estimate on real tables with known kl, beside five-fold LightGBM with early stopping.

Without options it times one seed of each tilt and table, on one thread and on two. `--accuracy`
gives the mean errors over five seeds, and `--accuracy unseen` those on tilts and tables that served
in no development. LightGBM's estimates are cached.
"""

import argparse
from functools import partial
from itertools import product

import numpy as np

import fdiv
from accuracy_runs import cached
from more_tilts import (
    MORE_TILTS,
    SEEN_TABLES,
    UNSEEN_TABLES,
    UNSEEN_TILTS,
    lightgbm_kl,
)
from real_tables import TILTS, tilted
from timing import compare, race, row, speed_table, table
from zoo import error

ROWS = 8000
SUITES = {
    "tilts": (TILTS, SEEN_TABLES),
    "more": (MORE_TILTS, SEEN_TABLES),
    "unseen": (UNSEEN_TILTS | TILTS, UNSEEN_TABLES),
}


def time_tilts() -> None:
    totals = np.zeros(3)
    for name, tilt in product(SEEN_TABLES, TILTS):
        p, q, _ = tilted(name, tilt, ROWS, seed=0)
        ours = (partial(fdiv.estimate, p, q, threads=threads) for threads in (1, 2))
        totals += race(*ours, partial(lightgbm_kl, p, q), seconds=0, rounds=2)
    one, two, theirs = totals / (len(SEEN_TABLES) * len(TILTS))
    speed_table()
    compare(f"a tilt, {ROWS:,} rows a side, threads=1", one, "LightGBM", theirs, 4)
    compare("the same, threads=2", two, "fdiv, threads=1", one, 1.75)


def measure_errors(suite: str, seeds: int) -> None:
    tilts, tables = SUITES[suite]
    table("tilt", "fdiv", "LightGBM")
    means = []
    for kind, tilt in tilts.items():
        errors = []
        for name, seed in product(tables, range(seeds)):
            p, q, truth = tilted(name, tilt, ROWS, seed)
            theirs = cached(f"lightgbm-{name}-{kind}-{seed}", partial(lightgbm_kl, p, q))
            values = fdiv.estimate(p, q, threads=1).value, theirs
            errors.append([error(value, truth["kl"]) for value in values])
        means.append(np.mean(errors, 0))
        row([kind, *(f"{x:.3f}" for x in means[-1])])
    row(["all", *(f"{x:.3f}" for x in np.mean(means, 0))])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--accuracy", nargs="?", const="tilts", choices=SUITES)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    if arguments.accuracy:
        measure_errors(arguments.accuracy, arguments.seeds)
    else:
        time_tilts()
