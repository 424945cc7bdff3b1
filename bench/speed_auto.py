"""The default estimate beside five-fold HistGradientBoostingClassifier, on the same threads.

`--large` times a million rows of 20 columns and 20,000 rows of 768 instead; there the peer runs one
of its five equal folds, and its time is multiplied by five. `--memory` measures fdiv's on those.
"""

import resource
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module

import numpy as np

import fdiv
from timing import compare, row, speed_table, table

SUITES = [("zoo", 200, 1), ("zoo", 1000, 1), ("zoo", 10_000, 1), ("zoo", 10_000, 2)]
SUITES += [("wilds", 10_000, 1)]
LARGE = [(1_000_000, 20), (20_000, 768)]
PEER = "boosted trees"
Pair = tuple[np.ndarray, np.ndarray]


def boost(p: np.ndarray, q: np.ndarray, threads: int, folds: int = 5) -> None:
    from sklearn.ensemble import HistGradientBoostingClassifier
    from threadpoolctl import threadpool_limits

    rows = np.concatenate([p, q])
    in_p, fold_of_row = np.arange(len(rows)) < len(p), np.arange(len(rows)) % 5
    with threadpool_limits(threads):
        for held in (fold_of_row == fold for fold in range(folds)):
            trees = HistGradientBoostingClassifier(random_state=0).fit(rows[~held], in_p[~held])
            trees.decision_function(rows[held])


def seconds(work: Callable[..., object], pairs: list[Pair], threads: int) -> float:
    start = time.perf_counter()
    for p, q in pairs:
        work(p, q, threads=threads)
    return time.perf_counter() - start


def large_pair(rows: int, columns: int) -> Pair:
    """A shift, a change of spread and a curved dependence, so that every learner has work."""
    rng = np.random.default_rng(0)
    p, q = (rng.standard_normal((rows, columns), np.float32) for _ in range(2))
    p[:, :5] += 0.2
    p[:, 5] *= 0.7
    p[:, 6] = 0.8 * p[:, 6] + 0.6 * np.sin(2 * p[:, 7])
    return p, q


def time_tasks(suite: str, rows: int, threads: int) -> None:
    pairs = [task.sample(rows, 0) for task in import_module(suite).TASKS.values()]
    ours, theirs = (seconds(work, pairs, threads) for work in (fdiv.estimate, boost))
    compare(f"all of {suite}.py, {rows:,} rows a side, threads={threads}", ours, PEER, theirs, 2)


def time_large() -> None:
    for rows, columns in LARGE:
        pairs = [large_pair(rows, columns)]
        ours, fold = (seconds(work, pairs, 2) for work in (fdiv.estimate, partial(boost, folds=1)))
        compare(f"{rows:,} rows a side, {columns} columns, threads=2", ours, PEER, 5 * fold, 2)


def measure_memory() -> None:
    """Of a whole Python process, input included."""
    table("float32 rows a side", "columns", "input", "peak memory", "limit")
    for rows, columns in LARGE:
        command = [sys.executable, __file__, "--peak", str(rows), str(columns)]
        peak = float(subprocess.run(command, check=True, capture_output=True).stdout)
        given = 2 * rows * columns * 4 / 1e6
        row([f"{rows:,}", str(columns), *(f"{x:.0f} MB" for x in (given, peak, 3 * given + 100))])


if __name__ == "__main__":
    if "--peak" in sys.argv:
        fdiv.estimate(*large_pair(*map(int, sys.argv[2:])))
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6)
    elif "--memory" in sys.argv:
        measure_memory()
    else:
        boost(*large_pair(50, 8), threads=1)  # the imports
        speed_table()
        if "--large" in sys.argv:
            time_large()
        else:
            for work in SUITES:
                time_tasks(*work)
