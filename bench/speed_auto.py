"""The default estimate beside five-fold HistGradientBoostingClassifier, both on one thread.

`--large` adds a million rows of 20 columns and 20,000 rows of 768, which take the peer minutes.
Times are of the processor, so other work on the machine hardly moves them.
"""

import resource
import subprocess
import sys
import time
from collections.abc import Callable

import numpy as np

import fdiv
from timing import compare, row, speed_table, table

LARGE = [(1_000_000, 20), (20_000, 768)]
PEER = "boosted trees, five folds"


def boost(p: np.ndarray, q: np.ndarray) -> None:
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.model_selection import cross_val_predict
    from threadpoolctl import threadpool_limits

    in_p = np.arange(len(p) + len(q)) < len(p)
    with threadpool_limits(1):
        trees = HistGradientBoostingClassifier(random_state=0)
        cross_val_predict(trees, np.concatenate([p, q]), in_p, cv=5, method="decision_function")


def estimate(p: np.ndarray, q: np.ndarray) -> None:
    fdiv.estimate(p, q, threads=1)


def seconds(work: Callable[..., None], pairs: list[tuple[np.ndarray, np.ndarray]]) -> float:
    start = time.process_time()
    for p, q in pairs:
        work(p, q)
    return time.process_time() - start


def large_pair(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """A shift, a change of spread and a curved dependence, so that every learner has work."""
    rng = np.random.default_rng(0)
    p, q = (rng.standard_normal((rows, columns), np.float32) for _ in range(2))
    p[:, :5] += 0.2
    p[:, 5] *= 0.7
    p[:, 6] = 0.8 * p[:, 6] + 0.6 * np.sin(2 * p[:, 7])
    return p, q


def peak_megabytes(rows: int, columns: int) -> float:
    """Of a whole Python process, with the input, on all processors."""
    command = [sys.executable, __file__, "--peak", str(rows), str(columns)]
    return float(subprocess.run(command, check=True, capture_output=True).stdout)


def main() -> None:
    large = LARGE if "--large" in sys.argv else []
    peaks = [peak_megabytes(*shape) for shape in large]  # first: a child inherits our own peak
    from zoo import TASKS

    boost(*large_pair(50, 8))
    speed_table()
    for rows in (200, 1000, 10_000):
        pairs = [task.sample(rows, 0) for task in TASKS.values()]
        work = f"the zoo's {len(pairs)} pairs, {rows:,} rows a side"
        compare(work, seconds(estimate, pairs), PEER, seconds(boost, pairs), 2)
    for rows, columns in large:
        pairs = [large_pair(rows, columns)]
        work = f"{rows:,} rows a side, {columns} columns"
        compare(work, seconds(estimate, pairs), PEER, seconds(boost, pairs), 2)
    if large:
        table("float32 rows a side", "columns", "input", "peak memory", "limit")
    for (rows, columns), peak in zip(large, peaks, strict=True):
        given = 2 * rows * columns * 4 / 1e6
        row([f"{rows:,}", str(columns), *(f"{x:.0f} MB" for x in (given, peak, 3 * given + 100))])


if __name__ == "__main__":
    if "--peak" in sys.argv:
        fdiv.estimate(*large_pair(*map(int, sys.argv[2:])))
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6)
    else:
        main()
