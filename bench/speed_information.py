"""Mutual information of one column with another, and of each of many, beside scikit-learn."""

from functools import partial

import numpy as np
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

import fdiv
from timing import compare, race, speed_table


def main() -> None:
    rng = np.random.default_rng(0)
    ours = partial(fdiv.mutual_information, threads=1)
    speed_table()
    for rows, width in (1000, 1), (10_000, 1), (100_000, 1), (1000, 20), (10_000, 20):
        x, noise = rng.normal(size=(rows, width)), rng.normal(size=rows)
        first = x[:, 0]
        targets = {
            "independent": noise,
            "noisy line": first + noise,
            "sharp line": first + 0.001 * noise,
            "sin(20 x)": np.sin(20 * first) + 0.1 * noise,
            "cross": first * np.sign(noise) + 0.1 * rng.normal(size=rows),
            "two classes": (first + noise > 0).astype(int),
            "ten sharp classes": (10 * (first % 1)).astype(int),
        }
        for name in list(targets)[:: 1 if width == 1 else 2]:
            y = targets[name]
            peer = mutual_info_regression if y.dtype.kind == "f" else mutual_info_classif
            times = race(partial(ours, x, y, each=width > 1), partial(peer, x, y), seconds=0.1)
            compare(f"{rows:,} x {width}, {name}", times[0], peer.__name__, times[1], 2)


if __name__ == "__main__":
    main()
