"""Two-sample problems of other kinds than those of alternatives.py: the changes that real tables
undergo, categories, missing values, unequal sizes, and manifolds. Each is hard enough that the
test misses it now and then."""

from collections.abc import Callable

import numpy as np
import pandas as pd

Array = np.ndarray
Rng = np.random.Generator
Problem = Callable[[Rng], tuple[object, object]]


def changed(n: int, d: int, change: Callable[[Rng, Array], Array], m: int = 0) -> Problem:
    """Standard normal columns, against such columns after a change."""
    return lambda rng: (change(rng, rng.normal(size=(n, d))), rng.normal(size=(m or n, d)))


def first(change: Callable[[Rng, Array], Array]) -> Callable[[Rng, Array], Array]:
    """Applies a change to the first column alone."""
    return lambda rng, x: np.c_[change(rng, x[:, 0]), x[:, 1:]]


def sometimes(share: float, change: Callable[[Rng, Array], Array]) -> Callable[[Rng, Array], Array]:
    def apply(rng: Rng, x: Array) -> Array:
        hit = rng.random(len(x)) < share
        x[hit] = change(rng, x[hit])
        return x

    return apply


def family(draw: Callable[[Rng, float], object], before: float, after: float) -> Problem:
    return lambda rng: (draw(rng, after), draw(rng, before))


def two_humps(rng: Rng, x: Array, gap: float = 0.85) -> Array:
    return np.sqrt(1 - gap**2) * x + gap * rng.choice([-1, 1], x.shape)


def turned(rng: Rng, x: Array) -> Array:
    return x @ np.linalg.qr(rng.normal(size=(x.shape[1],) * 2))[0]


def factors(rng: Rng, shift: float) -> Array:
    """Twenty columns of three factors, shifted where they vary least."""
    loadings = np.random.default_rng(0).normal(size=(3, 20))
    return rng.normal(size=(300, 3)) @ loadings + 0.3 * rng.normal(size=(300, 20)) + shift


def ring(rng: Rng, width: float) -> Array:
    angle, radius = rng.uniform(0, 2 * np.pi, 250), rng.normal(1, width, 250)
    return np.c_[radius * np.cos(angle), radius * np.sin(angle)]


def spiral(rng: Rng, turn: float) -> Array:
    t = rng.uniform(1, 4 * np.pi, 300)
    return np.c_[t * np.cos(t + turn), t * np.sin(t + turn)] + rng.normal(0, 0.5, (300, 2))


def clusters(rng: Rng, lost: float) -> Array:
    """Twenty clusters in eight columns, one of which fades."""
    centres = np.random.default_rng(0).normal(0, 3, (20, 8))
    shares = np.r_[1 - lost, np.ones(19)]
    return centres[rng.choice(20, 500, p=shares / shares.sum())] + rng.normal(size=(500, 8))


def parity(rng: Rng, lean: float) -> Array:
    bits = rng.integers(2, size=(400, 6))
    follows = rng.random(400) < lean
    bits[follows, 2] = bits[follows, 0] ^ bits[follows, 1]
    return bits


def chain(rng: Rng, rho: float) -> Array:
    x = rng.normal(size=(300, 30))
    for j in range(1, 30):
        x[:, j] = rho * x[:, j - 1] + np.sqrt(1 - rho**2) * x[:, j]
    return x


def parabola(rng: Rng, lean: float) -> Array:
    x = rng.normal(size=(400, 6))
    x[:, 3] = np.sqrt(1 - 2 * lean**2) * x[:, 3] + lean * (x[:, 0] ** 2 - 1)
    return x


def mixed_table(rng: Rng, lean: float, link: float = 0, gaps: float = 0.05) -> pd.DataFrame:
    n = 500
    plan = rng.choice(5, n, p=np.array([0.3 - lean, 0.3, 0.2, 0.1 + lean, 0.1]))
    income = np.exp(rng.normal(size=n) + link * np.array([0, 1, -1, -1, 1])[plan])
    age = np.where(rng.random(n) < gaps, np.nan, rng.integers(18, 80, n))
    return pd.DataFrame(
        {
            "plan": np.array(list("abcde"))[plan],
            "city": np.char.add("c", rng.zipf(1.6, n).clip(1, 40).astype(str)),
            "income": income,
            "age": age,
            "visits": rng.poisson(2, n),
        }
    )


MORE_ALTERNATIVES: dict[str, Problem] = {
    "shift-1d": changed(100, 1, lambda _, x: x + 0.42),
    "small-shift-3d": changed(20, 3, lambda _, x: x + np.r_[0.9, -0.7, 0]),
    "unequal-shift-5d": changed(60, 5, first(lambda _, x: x + 0.5), m=3000),
    "scale-1d": changed(200, 1, lambda _, x: x * 1.26),
    "skew-1d": changed(400, 1, lambda rng, x: (rng.gamma(4, size=x.shape) - 4) / 2),
    "two-humps-5d": changed(400, 5, first(two_humps)),
    "turned-humps-4d": changed(
        500, 4, lambda r, x: turned(r, first(lambda r, x: two_humps(r, x, 0.9))(r, x))
    ),
    "outliers-5d": changed(1000, 5, first(sometimes(0.02, lambda _, x: x + 5))),
    "spike-4d": changed(800, 4, first(sometimes(0.02, lambda _, x: 0 * x + 0.3))),
    "sparse-shift-200d": changed(200, 200, lambda _, x: x + 0.3 * (np.arange(200) < 5)),
    "signed-shift-30d": changed(300, 30, lambda rng, x: x + rng.choice([-0.075, 0.075], 30)),
    "all-scales-20d": changed(200, 20, lambda _, x: x * 1.06),
    "shared-scale-10d": changed(300, 10, lambda r, x: x / np.sqrt(r.chisquare(12, (300, 1)) / 10)),
    "common-factor-20d": changed(200, 20, lambda r, x: 0.97 * x + 0.243 * r.normal(size=(200, 1))),
    "factor-shift-20d": family(factors, 0, 0.03),
    "chain-30d": family(chain, 0.5, 0.56),
    "parabola-6d": family(parabola, 0, 0.25),
    "ring-2d": family(ring, 0.1, 0.14),
    "spiral-2d": family(spiral, 0, 0.4),
    "lost-cluster-8d": family(clusters, 0, 0.85),
    "parity-6d": family(parity, 0, 0.4),
    "counts-8d": family(lambda rng, rate: rng.poisson([rate] + [1] * 7, (400, 8)), 1, 1.3),
    "lognormal-10d": family(
        lambda rng, s: np.exp(rng.normal([s, -s] + [0] * 8, 2, (300, 10))), 0, 0.55
    ),
    "category-shares": family(mixed_table, 0, 0.08),
    "category-link": family(lambda rng, link: mixed_table(rng, 0, link), 0, 0.35),
    "missing-share": family(lambda rng, gaps: mixed_table(rng, 0, 0, gaps), 0.05, 0.12),
}
