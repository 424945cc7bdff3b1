"""Mutual information of one column with another: its error beside scikit-learn's, and coverage.

Each family gives a sample, and its true log ratio ln p(x, y) / (p(x) p(y)) at any pairs, from which
a million draws give the true divergences. Constants were set on DEVELOPMENT. Only
`residual_shape` was added after a look at HELD_OUT.

    python bench/information.py [--families held_out] [--rows 1000] [--runs 200] [--peer]
"""

import argparse
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special, stats

from accuracy_runs import CACHE, seed_of
from timing import row, table

Array = Any
Draw = Callable[[np.random.Generator, int], Array]


@dataclass
class Family:
    """X, then Y given X, and the log density or probability of that. `show` makes the columns."""

    x: Draw
    y: Callable[[np.random.Generator, Array], Array]
    log_density: Callable[[Array, Array], Array]
    show: Callable[[Array, Array], tuple[Array, Array]] = lambda x, y: (x, y)

    def draw(self, rng: np.random.Generator, rows: int) -> tuple[Array, Array]:
        x = self.x(rng, rows)
        return self.show(x, self.y(rng, x))


def normal(rng: np.random.Generator, rows: int) -> Array:
    return rng.normal(size=rows)


def uniform(rng: np.random.Generator, rows: int) -> Array:
    return rng.uniform(-np.pi, np.pi, rows)


def labels(shares: Array) -> Draw:
    return lambda rng, rows: rng.choice(len(shares), rows, p=shares / np.sum(shares))


def curves(x: Draw, means: list[Any], scale: Any, noise: Any = stats.norm, **more: Any) -> Family:
    """Y is one of the `means` of X, plus noise whose scale may depend on X."""
    spread = scale if callable(scale) else lambda x: scale

    def draw(rng: np.random.Generator, x: Array) -> Array:
        mean = np.choose(rng.integers(len(means), size=len(x)), [m(x) + 0 * x for m in means])
        return mean + spread(x) * noise.rvs(size=len(x), random_state=rng)

    def log_density(x: Array, y: Array) -> Array:
        each = [noise.logpdf((y - mean(x) + 0 * x) / spread(x)) for mean in means]
        return np.logaddexp.reduce(each) - np.log(len(means) * spread(x))

    return Family(x, draw, log_density, **more)


def correlated(rho: float, **more: Any) -> Family:
    return curves(normal, [lambda x: rho * x], np.sqrt(1 - rho**2), **more)


def classes(x: Draw, logits: Callable[[Array], Array], **more: Any) -> Family:
    """Y is a label, with these logits along the last axis."""

    def draw(rng: np.random.Generator, x: Array) -> Array:
        below = special.softmax(logits(x), -1).cumsum(-1)
        return (below[:, :-1] < rng.random((len(x), 1))).sum(-1)

    def log_density(x: Array, y: Array) -> Array:
        chances = special.log_softmax(logits(x), -1)
        return chances[np.arange(len(x)), np.broadcast_to(y, len(x)).astype(int)]

    return Family(x, draw, log_density, **more)


def binary(x: Draw, logit: Callable[[Array], Array], **more: Any) -> Family:
    return classes(x, lambda x: np.stack([0 * x, logit(x)], -1), **more)


def copied(shares: Array, strength: float) -> Family:
    """Two columns of text, which agree more often than by chance."""
    return classes(
        labels(shares),
        lambda x: np.log(shares) + strength * (x[:, None] == np.arange(len(shares))),
        show=lambda x, y: (np.char.add("k", x.astype(str)), np.char.add("k", y.astype(str))),
    )


def sloped(x: Array) -> Array:
    return x


def arc(x: Array) -> Array:
    return np.sqrt(1 - x**2)


def around(rng: np.random.Generator, rows: int) -> Array:
    return np.cos(uniform(rng, rows))


def with_zeros(rng: np.random.Generator, rows: int) -> Array:
    return rng.exponential(size=rows) * (rng.random(rows) < 0.4)


def zeros_missing(x: Array, y: Array) -> tuple[Array, Array]:
    return np.where(x == 0, np.nan, x), y


BOX = stats.uniform(-1, 2)
ZIPF = 1 / np.arange(1, 61)

DEVELOPMENT = {
    **{f"normal {rho}": correlated(rho) for rho in (0, 0.05, 0.1, 0.2, 0.6, 0.9, 0.99, 0.99999)},
    "cubed normal 0.999": correlated(0.999, show=lambda x, y: (x**3, np.exp(y))),
    "box noise 1": curves(uniform, [sloped], 1, BOX),
    "box noise 0.05": curves(uniform, [sloped], 0.05, BOX),
    "Cauchy noise": curves(normal, [sloped], 0.2, stats.cauchy),
    "faint square": curves(normal, [lambda x: 0.1 * x**2], 1),
    "square": curves(normal, [np.square], 0.3),
    "faint sin 4x": curves(uniform, [lambda x: np.sin(4 * x)], 3),
    "sin 3x": curves(uniform, [lambda x: np.sin(3 * x)], 0.5),
    "sin 20x": curves(uniform, [lambda x: np.sin(20 * x)], 0.1),
    "funnel": curves(normal, [lambda x: 0], lambda x: np.exp(x / 2)),
    "cross": curves(normal, [sloped, np.negative], 0.3),
    "ring": curves(around, [arc, lambda x: -arc(x)], 0.2),
    "thin ring": curves(around, [arc, lambda x: -arc(x)], 0.03),
    "checkerboard": curves(
        uniform, [lambda x, k=k: k + np.floor(x) % 2 for k in (0, 2, 4)], 0.5, BOX
    ),
    "zeros": curves(with_zeros, [sloped], 0.5),
    "rounded x": curves(lambda r, n: normal(r, n).round(1), [sloped], 0.5),
    "five means": curves(labels(np.ones(5)), [sloped], 1),
    "no label": binary(normal, lambda x: 0 * x),
    "faint label": binary(normal, lambda x: 0.2 * x),
    "label": binary(normal, lambda x: 2 * x),
    "rare sharp label": binary(normal, lambda x: 30 * (x - 1.5)),
    "ten classes": classes(uniform, lambda x: 4 * np.cos(x[:, None] - np.arange(10) * 0.628)),
    "unrelated text": copied(ZIPF, 0),
    "related text": copied(ZIPF, 2),
    "copied text": copied(np.ones(20), 6),
}

HELD_OUT = {
    **{f"normal {rho}": correlated(rho) for rho in (0.07, 0.4, 0.95, 0.9995)},
    "unrelated, skewed": curves(with_zeros, [lambda x: 0], 1, stats.expon),
    "Laplace noise": curves(normal, [np.tanh], 0.2, stats.laplace),
    "exponential noise": curves(uniform, [sloped], 0.5, stats.expon),
    "Student noise": curves(normal, [sloped], lambda x: np.sqrt(1 + x**2), stats.t(3)),
    "faint funnel": curves(uniform, [lambda x: 0], lambda x: 1 + 0.04 * x),
    "absolute value": curves(normal, [np.abs], 0.05),
    "steps": curves(uniform, [np.floor], 0.2),
    "sawtooth": curves(uniform, [lambda x: x % 1], 0.1),
    "chirp": curves(uniform, [lambda x: np.sin(x**2 * 2)], 0.25),
    "two lines": curves(uniform, [sloped, lambda x: x + 2], 0.2),
    "braid": curves(uniform, [np.sin, np.cos, lambda x: -np.sin(x)], 0.15),
    "missing x": curves(with_zeros, [np.sqrt], 0.2, show=zeros_missing),
    "thirty means": curves(labels(ZIPF[:30]), [np.sin], 0.5),
    "counts": Family(
        normal, lambda r, x: r.poisson(np.exp(x)), lambda x, y: stats.poisson.logpmf(y, np.exp(x))
    ),
    "wavy label": binary(uniform, lambda x: 2 * np.sin(5 * x)),
    "label of a square": binary(normal, lambda x: x**2 - 2),
    "three classes": classes(normal, lambda x: x[:, None] * np.array([-6, 0, 6]) + [0, 3, 0]),
    "faintly related text": copied(np.ones(8), 0.4),
}

# Each is E_P of this function of the ratio.
DIVERGENCES = {
    "kl": np.log,
    "js": lambda r: (np.log(2 * r / (1 + r)) + np.log(2) - np.log1p(r) / r) / 2,
    "hellinger2": lambda r: 2 - 2 / np.sqrt(r),
    "tv": lambda r: np.maximum(1 - 1 / r, 0),
}


def true_divergences(family: Family) -> dict[str, float]:
    """The margin of Y is a mean over quantiles of X, taken on a grid of Y's own quantiles."""
    rng = np.random.default_rng(0)
    x = family.x(rng, 400_000)
    y = family.y(rng, x)
    nodes, counts = np.unique(np.sort(x)[50::100], return_counts=True)
    grid = np.unique(np.quantile(y, stats.norm.cdf(np.linspace(-4.4, 4.4, 600)), method="nearest"))
    margin = [np.exp(family.log_density(nodes, at)) @ counts / counts.sum() for at in grid]
    log_margin = np.interp(y, grid, np.log(np.maximum(margin, 1e-5 * np.median(margin))))
    ratios = np.exp(family.log_density(x, y) - log_margin)
    if np.log(ratios).mean() > 0.05:
        return {name: float(f(ratios).mean()) for name, f in DIVERGENCES.items()}
    excess = 1 - 1 / ratios  # has the mean 0, and takes out the noise of the first order
    slopes = {"kl": 1, "js": np.log(2) / 2, "hellinger2": 1, "tv": 0.5}
    found = {name: (f(ratios) - slopes[name] * excess).mean() for name, f in DIVERGENCES.items()}
    return {name: float(value) * (found["kl"] > 1e-4) for name, value in found.items()}


def truth_of(name: str, family: Family) -> dict[str, float]:
    path = CACHE / f"information-{name}.pickle"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        truth = true_divergences(family)
        if "normal" in name:
            truth["kl"] = -np.log1p(-(float(name.split()[-1]) ** 2)) / 2
        path.write_bytes(pickle.dumps(truth))
    return dict(pickle.loads(path.read_bytes()))


def by_scikit_learn(x: Array, y: Array) -> float:
    from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

    is_label = x.dtype.kind != "f"
    x = np.unique(x, return_inverse=True)[1] if is_label else np.nan_to_num(x, nan=-1)
    estimate = mutual_info_regression if y.dtype.kind == "f" else mutual_info_classif
    return float(estimate(x[:, None], y, discrete_features=is_label, random_state=0)[0])


def main() -> None:
    import fdiv

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--families", choices=["development", "held_out"], default="development")
    parser.add_argument("--only", default="", help="families with this in their name")
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--peer", action="store_true", help="also run scikit-learn")
    parser.add_argument("--first-run", type=int, default=0, help="for fresh seeds")
    given = parser.parse_args()
    families = DEVELOPMENT if given.families == "development" else HELD_OUT
    table("family", "kl", "bias", "error", "peer's", "width", "open", "bound", *DIVERGENCES)
    errors, worst, too_high = [], 1.0, 0
    for name, family in families.items():
        if given.only not in name:
            continue
        truth, runs, covered = truth_of(name, family), [], []
        for run in range(given.first_run, given.first_run + given.runs):
            x, y = family.draw(np.random.default_rng(seed_of(name, run)), given.rows)
            found = fdiv.mutual_information(x, y, list(DIVERGENCES), seed=run, threads=1)
            kl, peer = found["kl"], by_scikit_learn(x, y) if given.peer else np.nan
            runs.append([kl.value, peer, np.ptp(kl.interval), kl.at_least, kl.lower_bound])
            ends = [(*found[k].interval, truth[k]) for k in DIVERGENCES]
            covered.append([low <= true <= high for low, high, true in ends])
        values, peers, widths, are_open, bounds = np.transpose(runs)
        errors.append([np.abs(each - truth["kl"]).mean() for each in (values, peers)])
        coverage = np.mean(covered, 0)
        worst, too_high = min(worst, *coverage), too_high + np.sum(bounds > truth["kl"])
        figures = [truth["kl"], values.mean() - truth["kl"], *errors[-1], np.median(widths)]
        shares = [f"{are_open.mean():.0%}", f"{bounds.mean():.3f}", *map("{:.0%}".format, coverage)]
        row([name, *map("{:.4f}".format, figures), *shares])
    ours, theirs = np.mean(errors, 0)
    print(f"\nMean error {ours:.4f}, peer's {theirs:.4f}. Least coverage {worst:.1%}.")
    print(f"The lower bound was too high in {too_high} of {len(errors) * given.runs} runs.")


if __name__ == "__main__":
    main()
