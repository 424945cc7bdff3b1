"""How often the test, and the report's columns, raise a false alarm at level 0.05.

python bench/level.py [RUNS] [PART OF A NAME]
"""

import sys
from collections.abc import Callable

import numpy as np
import pandas as pd

import fdiv
from timing import row, table

Rng = np.random.Generator
Case = Callable[[Rng], tuple[object, object]]


def both(draw: Callable[[Rng, int], object], n: int, m: int = 0) -> Case:
    return lambda rng: (draw(rng, n), draw(rng, m or n))


def normal(columns: int) -> Callable[[Rng, int], np.ndarray]:
    return lambda rng, n: rng.normal(size=(n, columns))


def series(rng: Rng, n: int, columns: int = 1, memory: float = 0.9) -> np.ndarray:
    x = rng.normal(size=(n, columns))
    for t in range(1, n):
        x[t] = memory * x[t - 1] + np.sqrt(1 - memory**2) * x[t]
    return x


def one_outlier(rng: Rng) -> tuple[object, object]:
    p, q = rng.normal(size=(2, 5000))
    p[rng.integers(5000)] = 9999
    return p, q


def with_keys(rng: Rng) -> tuple[object, object]:
    def side(first: int) -> pd.DataFrame:
        numbers = np.arange(first, first + 100)
        times = pd.Timestamp("2024-01-01") + pd.to_timedelta(numbers, "h")
        names = [f"order {number}" for number in numbers]
        return pd.DataFrame({"row": numbers, "at": times, "name": names, "x": rng.normal(size=100)})

    return side(0), side(100)


def sorted_rows(rng: Rng, n: int) -> np.ndarray:
    x = rng.normal(size=(n, 3)) @ np.triu(np.ones((3, 3)))
    return x[np.argsort(x[:, 0])]


def mixed(rng: Rng, n: int) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "word": np.char.add("w", rng.zipf(1.5, n).clip(1, 60).astype(str)),
            "gappy": np.where(rng.random(n) < 0.3, np.nan, rng.lognormal(size=n)),
            "rare": rng.random(n) < 0.02,
            "count": rng.poisson(1, n),
        }
    )


SAME: dict[str, Case] = {
    "rounded": both(lambda rng, n: rng.normal(size=n).round(1), 500),
    "three-valued": both(lambda rng, n: rng.integers(3, size=n), 500),
    "70 % zeros": both(lambda rng, n: rng.exponential(size=n) * (rng.random(n) > 0.7), 500),
    "normal, 1,500 rows against 100": both(normal(1), 1500, 100),
    "5 categories": both(lambda rng, n: rng.choice(list("abcde"), n), 1000),
    "100 categories": both(
        lambda rng, n: np.char.add("c", rng.integers(100, size=n).astype(str)), 1000
    ),
    "one 9999 among 5,000": one_outlier,
    "0.1 against 0.3 - 0.2": lambda _: (np.full(100, 0.1), np.full(100, 0.3 - 0.2)),
    "float32 against float64": lambda rng: (
        rng.normal(size=500).round(1).astype(np.float32),
        rng.normal(size=500).round(1),
    ),
    "row numbers, times and unique text": with_keys,
    "sorted rows, 3 columns": both(sorted_rows, 300),
    "normal, 5 columns, 300 against 30": both(normal(5), 300, 30),
    "mixed columns": both(mixed, 200),
    "more columns than rows": both(normal(30), 10),
    "AR(1) of 0.9": both(series, 1500),
    "AR(1) of 0.9, 4 columns": both(lambda rng, n: series(rng, n, 4), 1500),
    "AR(1) of 0.9, 3,000 against 500": both(series, 3000, 500),
    "AR(1) of 0.9 against independent rows": lambda rng: (series(rng, 1000), rng.normal(size=4000)),
    "AR(1) of 0.9 against one of 0.5": lambda rng: (series(rng, 1000), series(rng, 3000, 1, 0.5)),
}


def main(runs: int, wanted: str) -> None:
    margin = 1.96 * np.sqrt(0.05 * 0.95 / runs)
    print(f"{runs} runs each: an exact test stays below {0.05 + margin:.1%} in 39 cases of 40.")
    table("two samples of one distribution", "test", "any column of the report")
    for index, (name, case) in enumerate(SAME.items()):
        if wanted not in name:
            continue
        alarms = np.zeros(2)
        for run in range(runs):
            p, q = case(np.random.default_rng([index, run]))
            alarms += (
                fdiv.test(p, q, threads=1).different,
                fdiv.report(p, q, joint=False, threads=1).different,
            )
        row([name, *(f"{100 * count / runs:.1f} %" for count in alarms)])


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000, "".join(sys.argv[2:]))
