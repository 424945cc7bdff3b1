"""For `rank`: how often the interval covers D^(K), and how often the lower bound is above it."""

import sys
from pathlib import Path

import numpy as np
from scipy import stats

import fdiv
from timing import row, table

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "python"))
import reference

RUNS = 1000 if len(sys.argv) < 2 else int(sys.argv[1])
NAMES = ["kl", "js", "chi2", "tv"]
PAIRS = {
    "equal normals": (stats.norm(), stats.norm()),
    "shift 0.1": (stats.norm(0.1), stats.norm()),
    "shift 1": (stats.norm(1), stats.norm()),
    "shift 3": (stats.norm(3), stats.norm()),
    "Laplace, normal": (stats.laplace(), stats.norm()),
    "equal Poissons": (stats.poisson(2), stats.poisson(2)),
    "Poisson 3, 2": (stats.poisson(3), stats.poisson(2)),
}

if __name__ == "__main__":
    rng = np.random.default_rng(3)
    table("P, Q", "rows", "K", *NAMES)
    for name, (p, q) in PAIRS.items():
        for n, m, order in ((100, 100, 16), (1000, 1000, 64), (1500, 100, 16)):
            shares = reference.population_histogram(p, q, order)
            runs = [
                fdiv.estimate(
                    p.rvs(n, random_state=rng),
                    q.rvs(m, random_state=rng),
                    NAMES,
                    "rank",
                    order=order,
                )
                for _ in range(RUNS)
            ]
            cells = []
            for divergence in NAMES:
                truth = reference.mean_of_f(divergence, shares) if name[:5] != "equal" else 0
                low, high = np.array([run[divergence].interval for run in runs]).T
                covered = np.mean((low <= truth) & (truth <= high))
                above = np.mean([run[divergence].lower_bound > truth for run in runs])
                cells.append(f"{covered:.1%} / {above:.1%}")
            row([name, f"{n}, {m}", str(order), *cells])
