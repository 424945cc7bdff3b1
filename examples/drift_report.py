"""A report on made-up orders, in which several things went wrong at once.

python examples/drift_report.py report.html
"""

import sys

import numpy as np

import fdiv


def orders(rng: np.random.Generator, rows: int, later: bool) -> dict[str, np.ndarray]:
    distance = rng.gamma(3, 4, rows)
    channels = [0.38, 0.42, 0.08, 0.12] if later else [0.55, 0.33, 0.12, 0]
    return {
        "basket": rng.lognormal(3.75 if later else 3.4, 0.4, rows).round(2),
        "channel": rng.choice(["web", "app", "phone", "kiosk"], rows, p=channels),
        "age": np.where(
            rng.random(rows) < (0.2 if later else 0.02), np.nan, rng.normal(41, 11, rows).round()
        ),
        "distance": distance.round(1),
        "minutes": (
            25 + 1.2 * (rng.permutation(distance) if later else distance) + rng.normal(0, 4, rows)
        ).round(),
        "items": 1 + rng.poisson(3, rows),
    }


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    report = fdiv.report(orders(rng, 8000, later=True), orders(rng, 20_000, later=False))
    print(report)
    if len(sys.argv) > 1:
        report.to_html(sys.argv[1])
