"""More pairs with known divergences, of kinds that the zoo lacks."""

import numpy as np
from scipy import stats

from zoo import Array, Law, Task, chain, independent, joint, mixture, normal, zeros


def tilted(base: Law, tilt) -> Law:
    """The base density times `tilt`, which has mean 1 under it and is at most 2."""

    def draw(rng: np.random.Generator, n: int) -> Array:
        x = base.draw(rng, 3 * n + 100)
        return x[2 * rng.random(len(x)) < tilt(x)][:n]

    return Law(draw, lambda x: base.log_density(x) + np.log(tilt(x)))


def dirichlet(*shapes: float) -> Law:
    frozen = stats.dirichlet(shapes)
    return Law(lambda rng, n: frozen.rvs(n, random_state=rng), lambda x: frozen.logpdf(x.T))


def markov(d: int, stay: float) -> Law:
    """A chain of fair bits."""
    return Law(
        lambda rng, n: (rng.random((n, d)) > np.r_[0.5, np.full(d - 1, stay)]).cumsum(1) % 2.0,
        lambda x: np.log(np.where(np.diff(x) == 0, stay, 1 - stay)).sum(1),
    )


def regression(d: int, mean, spread) -> Law:
    """Standard normal columns, and a last one that depends on them."""

    def draw(rng: np.random.Generator, n: int) -> Array:
        x = rng.normal(size=(n, d - 1))
        return np.c_[x, rng.normal(mean(x), spread(x), n)]

    return Law(draw, lambda x: stats.norm.logpdf(x[:, -1], mean(x), spread(x)))


def clusters(d: int, weights: list[float], shift: float = 0.0) -> Law:
    centres = np.random.default_rng(3).normal(0, 2, (len(weights), d))
    centres[0] += shift
    return mixture([normal(centre) for centre in centres], weights)


def rotated(x: Array) -> Array:
    return x @ stats.ortho_group.rvs(x.shape[1], random_state=5)


def polar(x: Array) -> Array:
    return np.exp(0.2 * x[:, :1]) * np.c_[np.cos(x[:, 1]), np.sin(x[:, 1])]


def swirled(x: Array) -> Array:
    turned = (x[:, 0] + 1j * x[:, 1]) * np.exp(1j * np.hypot(x[:, 0], x[:, 1]))
    return np.c_[turned.real, turned.imag, x[:, 2:]]


def cube(d: int) -> Law:
    return independent(*[stats.uniform(-1, 2)] * d)


def standard(d: int) -> Law:
    return normal(zeros(d))


def spiked(d: int, *variances: float) -> Law:
    return normal(zeros(d), np.r_[variances, np.ones(d - len(variances))])


TASKS = {
    "ripple-1d": Task(tilted(standard(1), lambda x: 1 + 0.9 * np.sin(8 * x[:, 0])), standard(1)),
    "cauchy-1d": Task(independent(stats.cauchy(1, 0.5)), independent(stats.cauchy())),
    "spike-1d": Task(mixture([standard(1), normal([0.7], 4e-4)], [0.9, 0.1]), standard(1)),
    "checkers-2d": Task(
        tilted(cube(2), lambda x: 1 + 0.8 * np.sign(np.sin(2 * np.pi * x).prod(1))), cube(2)
    ),
    "ring-2d": Task(
        independent(stats.norm(0.5, 0.6), stats.vonmises(1)),
        independent(stats.norm(), stats.uniform(-np.pi, 2 * np.pi)),
        polar,
    ),
    "swirl-4d": Task(normal([1, 0, 0, 0], [0.5, 1, 1, 1]), standard(4), swirled),
    "simplex-5d": Task(dirichlet(2, 3, 1, 4, 2), dirichlet(1, 1, 1, 2, 2)),
    "parity-6d": Task(tilted(cube(6), lambda x: 1 + 0.8 * np.sign(x[:, :3].prod(1))), cube(6)),
    "noise-6d": Task(
        regression(6, lambda x: np.sin(2 * x[:, 0]), lambda x: 0.4 + 0.3 * np.abs(x[:, 1])),
        regression(6, lambda x: 0, lambda x: 1.2),
    ),
    "laplace-8d": Task(standard(8), independent(*[stats.laplace(0, 0.8)] * 8), rotated),
    "clusters-8d": Task(clusters(8, [0.4, 0.3, 0.1, 0.1, 0.1], 0.4), clusters(8, [0.2] * 5)),
    "tails-10d": Task(standard(10), joint(stats.multivariate_t(zeros(10), 1, 4))),
    "bits-12d": Task(markov(12, 0.65), markov(12, 0.5)),
    "faint-15d": Task(normal(np.full(15, 0.06), chain(15, 0.5)), normal(zeros(15), chain(15, 0.5))),
    "gammas-20d": Task(
        independent(*[stats.gamma(2.4, scale=0.9)] * 20), independent(*[stats.gamma(2)] * 20)
    ),
    "clusters-40d": Task(clusters(40, [0.5, 0.3, 0.1, 0.1], 0.15), clusters(40, [0.25] * 4)),
    "spiked-64d": Task(spiked(64, 2.5, 0.3), standard(64), rotated),
    "spread-100d": Task(normal(np.full(100, 0.1)), standard(100)),
}
