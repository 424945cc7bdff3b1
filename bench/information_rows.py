"""Coverage of mutual information on dependent or weighted rows, and of its conditional form.

python bench/information_rows.py [--rows 1000] [--runs 200] [--only NAME...] [--correlations R...]
"""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import signal, special

import fdiv
from accuracy_runs import seed_of
from timing import row, table

Array = Any
Random = np.random.Generator
Case = Callable[[Random, int, float], tuple[Array, Array, dict[str, Any]]]


def correlate(a: Array, b: Array, rho: float) -> tuple[Array, Array]:
    return a, rho * a + np.sqrt(1 - rho**2) * b


def clusters(size: int, share: float) -> Case:
    def draw(rng: Random, rows: int, rho: float) -> Any:
        who = rng.integers(rows // size, size=rows)
        own, shared = rng.normal(size=(2, rows)), rng.normal(size=(2, rows))[:, who]
        x, y = correlate(*(np.sqrt(share) * shared + np.sqrt(1 - share) * own), rho)
        return {"x": x, "who": who}, y, {"cluster": "who"}

    return draw


def autoregressive(rng: Random, shape: tuple[int, int], phi: float) -> Array:
    steps = rng.normal(size=(shape[0], shape[1] + 500)) * np.sqrt(1 - phi**2)
    return signal.lfilter([1], [1, -phi], steps)[:, 500:]


def series(phi: float) -> Case:
    return lambda rng, rows, rho: (*correlate(*autoregressive(rng, (2, rows), phi), rho), {})


def importance_weights(rng: Random, rows: int, rho: float) -> Any:
    a, b = rng.normal(0.3, 1.4, (2, rows))
    weights = np.exp(((a - 0.3) ** 2 + (b - 0.3) ** 2) / 3.92 - (a**2 + b**2) / 2)
    return *correlate(a, b, rho), {"weights": weights}


def survey_weights(rng: Random, rows: int, rho: float) -> Any:
    return *correlate(*rng.normal(size=(2, rows)), rho), {"weights": rng.lognormal(size=rows)}


def resampled(rng: Random, rows: int, rho: float) -> Any:
    picks = rng.integers(rows // 3, size=rows)
    return *correlate(*rng.normal(size=(2, rows))[:, picks], rho), {"duplicates": "resampled"}


def given(z: Callable[[Random, int], Array], x: Any, y: Any) -> Case:
    """X and Y are one-to-one functions of correlated normals, for each Z."""

    def draw(rng: Random, rows: int, rho: float) -> Any:
        (a, b), known = correlate(*rng.normal(size=(2, rows)), rho), z(rng, rows)
        return x(known, a), y(known, b), {"given": known}

    return draw


def normals(width: int) -> Callable[[Random, int], Array]:
    return lambda rng, rows: rng.normal(size=(rows, width))


def total(z: Array, noise: Array) -> Array:
    return z.sum(1) + 0.1 * noise


def waves(z: Array, noise: Array) -> Array:
    return np.sin(2 * z[:, 0]) * z[:, -1] + np.abs(z[:, 1]) + 0.3 * noise


def by_label(z: Array, noise: Array) -> Array:
    return 3 * np.sin(z.astype(float)) + 0.2 * noise


def labels_given(width: int, both: bool) -> Case:
    """Only for conditional independence."""

    def draw(rng: Random, rows: int, rho: float) -> Any:
        z = rng.normal(size=(rows, width))
        index = 3 * z.sum(1) / np.sqrt(width)
        x, y = np.where(rng.random((2, rows)) < special.expit(index), "yes", "no")
        return x if both else index + 0.3 * rng.normal(size=rows), y, {"given": z}

    return draw


def given_series(rng: Random, rows: int, rho: float) -> Any:
    z, a, b = autoregressive(rng, (3, rows), 0.8)
    a, b = correlate(a, b, rho)
    return z + 0.3 * a, z**2 + 0.3 * b, {"given": z}


def given_weighted(rng: Random, rows: int, rho: float) -> Any:
    (a, b, options), z = importance_weights(rng, rows, rho), rng.normal(size=rows)
    return z + 0.3 * a, z + 0.3 * b, options | {"given": z}


def given_clustered(rng: Random, rows: int, rho: float) -> Any:
    x, y, options = clusters(5, 0.5)(rng, rows, rho)
    z = rng.normal(size=rows)[x["who"]]
    return x | {"x": z + 0.3 * x["x"]}, z + 0.3 * y, options | {"given": z}


CASES: dict[str, Case] = {
    "clusters of 5": clusters(5, 0.7),
    "clusters of 40": clusters(40, 0.3),
    "tight clusters of 10": clusters(10, 0.99),
    "AR(1) of 0.5": series(0.5),
    "AR(1) of 0.95": series(0.95),
    "importance weights": importance_weights,
    "survey weights": survey_weights,
    "resampled": resampled,
    "given one column": given(normals(1), total, total),
    "given 20 columns": given(normals(20), total, total),
    "given skewed columns": given(lambda r, n: r.exponential(size=(n, 4)), total, total),
    "given, through curves": given(normals(3), lambda z, a: np.exp(total(z, 3 * a)), total),
    "given, through waves": given(normals(3), waves, waves),
    "given, in the spread": given(normals(2), *[lambda z, a: np.exp(z[:, 0]) * a] * 2),
    "given 100 labels": given(lambda r, n: r.integers(100, size=n), by_label, by_label),
    "given, a label": labels_given(5, both=False),
    "given, two labels": labels_given(5, both=True),
    "given, a series": given_series,
    "given, with weights": given_weighted,
    "given, with clusters": given_clustered,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", nargs="+", default=[""], help="cases with one of these in their name"
    )
    parser.add_argument("--correlations", nargs="+", type=float, help="in place of the usual ones")
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--first-run", type=int, default=0, help="for fresh seeds")
    asked = parser.parse_args()
    table("case", "correlation", "kl", "bias", "error", "width", "too low", "too high")
    for name, draw in CASES.items():
        correlations = (0, 0.15, 0.6) if "given" in name else (0, 0.15, 0.6, 0.99)
        if not any(part in name for part in asked.only):
            continue
        are_labels = name.endswith(("a label", "two labels"))
        for rho in [0] if are_labels else asked.correlations or correlations:
            truth, runs = -np.log1p(-(rho**2)) / 2, []
            for run in range(asked.first_run, asked.first_run + asked.runs):
                rng = np.random.default_rng(seed_of(f"{name} {rho}", run))
                x, y, options = draw(rng, asked.rows, rho)
                found = fdiv.mutual_information(x, y, seed=run, threads=1, **options)
                runs.append([found.value - truth, *found.interval])
            errors, lows, highs = np.transpose(runs)
            figures = truth, errors.mean(), np.abs(errors).mean(), np.median(highs - lows)
            misses = f"{np.mean(highs < truth):.1%}", f"{np.mean(lows > truth):.1%}"
            row([name, f"{rho}", *map("{:.4f}".format, figures), *misses])


if __name__ == "__main__":
    main()
