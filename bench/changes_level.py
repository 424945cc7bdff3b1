"""How often `change_points` finds a change in a table that has none."""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np

import fdiv
from real_tables import table
from rows import Rng, frame, levels, series


def shuffled(name: str, rows: int) -> Callable[[Rng], Any]:
    return lambda rng: table(name).sample(rows, random_state=rng)


NULLS: dict[str, Callable[[Rng], Any]] = {
    "one column, 5,000 rows": lambda rng: rng.normal(size=5000),
    "4 columns, 50 rows": lambda rng: rng.normal(size=(50, 4)),
    "30 heavy-tailed columns, 500 rows": lambda rng: rng.standard_t(2, (500, 30)),
    "2,000 shuffled flights": shuffled("flights", 2000),
    "2,000 shuffled diamonds": shuffled("diamonds", 2000),
    "lognormal weights": lambda rng: frame(rng.normal(size=(2000, 3)), w=rng.lognormal(size=2000)),
    "AR(1) of 0.5": lambda rng: series(rng, (2000, 3), 0.5),
    "AR(1) of 0.99, 5,000 rows": lambda rng: series(rng, (5000, 2), 0.99),
    "its exponential": lambda rng: np.exp(series(rng, (5000, 2), 0.99)),
    "AR(1) of 0.98 under larger noise": lambda rng: (
        series(rng, (5000, 2), 0.98) + 2 * rng.normal(size=(5000, 2))
    ),
    "sessions of 8 rows": lambda rng: levels(rng, np.arange(3000) // 8),
    "200 days with faint effects": lambda rng: levels(rng, np.arange(20_000) // 100, 0.2),
    "every row twice": lambda rng: np.repeat(rng.normal(size=(500, 3)), 2, axis=0),
}


def finds_any(rows: Any) -> bool:
    weights = "w" if "w" in getattr(rows, "columns", ()) else None
    return bool(fdiv.change_points(rows, weights=weights, threads=1).starts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    runs = range(parser.parse_args().runs)
    for name, draw in NULLS.items():
        found = np.mean([finds_any(draw(np.random.default_rng([20, run]))) for run in runs])
        print(f"| {name} | {100 * found:.1f} % |", flush=True)


if __name__ == "__main__":
    main()
