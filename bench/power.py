"""How often the test finds a real difference at level 0.05.

python bench/power.py [RUNS]
"""

import sys
from collections.abc import Mapping

import numpy as np

import fdiv
from alternatives import ALTERNATIVES, PUBLISHED
from more_alternatives import MORE_ALTERNATIVES, Problem
from timing import row, table


def measure(problems: Mapping[str, Problem], runs: int) -> None:
    table("problem", "power", "best published")
    powers = []
    for name, problem in problems.items():
        samples = (problem(np.random.default_rng(run)) for run in range(runs))
        powers.append(np.mean([fdiv.test(p, q, threads=1).different for p, q in samples]))
        row([name, f"{powers[-1]:.3f}", f"{PUBLISHED[name]:.3f}" if name in PUBLISHED else ""])
    row(["mean", f"{np.mean(powers):.3f}", ""])


if __name__ == "__main__":
    for problems in (ALTERNATIVES, MORE_ALTERNATIVES):
        measure(problems, int(sys.argv[1]) if len(sys.argv) > 1 else 200)
