"""How often the intervals of `rank` and `sliced` cover D^(K) on the cases of rows.py.

Usage: rank_rows.py [RUNS [PART OF A CASE'S NAME...]]. In every case the columns are normal, with
one variance, so D^(K) depends only on the shift in standard deviations.
"""

import functools
import sys
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

import fdiv
import rows
from timing import row, table

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "python"))
import reference

NAMES = ["js", "kl", "tv"]
SHIFTS = [0, 0.2, 0.7]


@functools.cache
def truth(name: str, shift: float, order: int, directions: int) -> float:
    """The mean over directions in a plane, or with one direction the column's own."""
    angles = (np.arange(directions) + 0.5 * (directions > 1)) * np.pi / 2 / directions
    return float(
        np.mean([reference.mean_of_f(name, shares(x, order)) for x in shift * np.cos(angles)])
    )


@functools.cache
def shares(shift: float, order: int) -> Any:
    return reference.population_histogram(stats.norm(shift), stats.norm(), order)


def deviation(case: rows.Case) -> float:
    drawn = (case(np.random.default_rng([2, run]), 0)[1] for run in range(100))
    squares = [np.mean(np.square(q["x0"] if hasattr(q, "columns") else q[..., 0])) for q in drawn]
    return float(
        np.sqrt(min([1, 1.0625, 2, 2.25], key=lambda known: abs(known - np.mean(squares))))
    )


def coverage(case: rows.Case, shift: float, runs: int) -> list[str]:
    covered, scale = np.zeros((2, len(NAMES))), deviation(case)
    for run in range(runs):
        p, q, options = case(np.random.default_rng([3, run]), shift * scale)
        first = ["x0"] if hasattr(p, "columns") else [0]
        planar = hasattr(p, "columns") or p.shape[-1] > 1
        options = {**options, "threads": 1, "seed": run}
        by_rank = fdiv.estimate(p, q, NAMES, "rank", columns=first, **options)
        sliced = fdiv.estimate(p, q, NAMES, "sliced", **options)
        for i, (results, directions) in enumerate([(by_rank, 1), (sliced, 6 if planar else 1)]):
            for j, name in enumerate(NAMES):
                low, high = results[name].interval
                covered[i, j] += (
                    low <= (shift and truth(name, shift, results[name].order, directions)) <= high
                )
    return [" / ".join(f"{100 * count / runs:.0f}" for count in method) for method in covered]


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 1000
    print("Coverage in %, of", " / ".join(NAMES))
    table("case", *(f"{method}, shift {x}" for x in SHIFTS for method in ("rank", "sliced")))
    for title, case in rows.CASES.items():
        if not sys.argv[2:] or any(part in title for part in sys.argv[2:]):
            row([title, *(cell for shift in SHIFTS for cell in coverage(case, shift, runs))])
