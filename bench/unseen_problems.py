"""Families of pairs that served neither `make tune` nor the design of a learner.

Coverage is reported on them. One that guides a change moves to bench/more_problems.py.
"""

import numpy as np
from scipy import special, stats

from more_problems import against_zero
from problems import Array, Path, Rng, log_uniform, some


def outcomes(rng: Rng, columns: int) -> Path:
    """The last column counts successes, whose chance comes to follow the others in a new way."""
    width, trials = int(np.clip(some(rng, columns), 2, 12)), rng.choice([1, 1, 5, 30])
    start, change, hinges = rng.normal(size=(3, width - 1)) / np.sqrt(width - 1)

    def chance(x: Array, t: float) -> Array:
        return special.expit(x @ start + 3 * t * (x @ change + np.maximum(x - 0.5, 0) @ hinges))

    def draw(rng: Rng, rows: int, t: float) -> Array:
        x = rng.standard_normal((rows, width - 1))
        return np.c_[x, rng.binomial(trials, chance(x, t))]

    return against_zero(
        draw,
        lambda x, t: stats.binom.logpmf(
            x[:, -1], trials, chance(x[:, :-1], t).clip(1e-9, 1 - 1e-9)
        ),
    )


def censored(rng: Rng, columns: int) -> Path:
    """Tobit columns, which are 0 where a normal variable is negative. Its mean and scale change."""
    width = some(rng, columns)
    start, move, stretch = rng.normal(size=(3, width)) * [[0.7], [2], [rng.choice([0, 1])]]

    def draw(rng: Rng, rows: int, t: float) -> Array:
        return rng.normal(start + t * move, np.exp(t * stretch), (rows, width)).clip(0)

    def log_density(x: Array, t: float) -> Array:
        law = start + t * move, np.exp(t * stretch)
        return np.where(x > 0, stats.norm.logpdf(x, *law), stats.norm.logcdf(0, *law)).sum(1)

    return against_zero(draw, log_density)


def chains(rng: Rng, columns: int) -> Path:
    """The columns are steps of a Markov chain on a few numbered states, whose moves change."""
    width, states = int(np.clip(some(rng, columns), 2, 12)), rng.integers(3, 8)
    start, change = rng.normal(size=(2, states, states))

    def logs(t: float) -> Array:
        return special.log_softmax(start / 2 + 3 * t * change, axis=1)

    def draw(rng: Rng, rows: int, t: float) -> Array:
        x = rng.integers(states, size=(rows, width))
        for j in range(1, width):
            x[:, j] = np.argmax(logs(t)[x[:, j - 1]] + rng.gumbel(size=(rows, states)), 1)
        return x.astype(float)

    return against_zero(
        draw, lambda x, t: logs(t)[x[:, :-1].astype(int), x[:, 1:].astype(int)].sum(1)
    )


def directions(rng: Rng, columns: int) -> Path:
    """Unit vectors, as embeddings are: a normal vector over its length. Its covariance changes."""
    width = max(some(rng, columns), 3)
    axes = np.linalg.qr(rng.normal(size=(width, width)))[0]
    start, change = rng.normal(size=(2, width)) * [[0.4], [2]]
    change *= np.arange(width) < rng.integers(1, width + 1)

    def draw(rng: Rng, rows: int, t: float) -> Array:
        x = rng.normal(0, np.exp(start + t * change), (rows, width)) @ axes
        return x / np.linalg.norm(x, axis=1, keepdims=True)

    def log_density(x: Array, t: float) -> Array:
        logs = start + t * change
        return -width * np.log(np.linalg.norm(x @ axes.T / np.exp(logs), axis=1)) - logs.sum()

    return against_zero(draw, log_density)


def classes(rng: Rng, columns: int) -> Path:
    """Yes-or-no answers of a few latent classes, whose sizes and chances change."""
    width, count = some(rng, columns), rng.integers(2, 6)
    start, change = rng.normal(0, 1.5, (2, count, width))
    change *= rng.random((count, 1)) < 0.6
    growth = rng.normal(0, 2, count)

    def draw(rng: Rng, rows: int, t: float) -> Array:
        k = rng.choice(count, rows, p=special.softmax(t * growth))
        return (rng.logistic(size=(rows, width)) < (start + 2 * t * change)[k]) * 1.0

    def log_density(x: Array, t: float) -> Array:
        logits = start + 2 * t * change
        within = x @ logits.T + special.log_expit(-logits).sum(1)
        return special.logsumexp(within + special.log_softmax(t * growth), 1)

    return against_zero(draw, log_density)


def lifetimes(rng: Rng, columns: int) -> Path:
    """Covariates, a time that is cut off at a limit, and a Weibull hazard whose effects change."""
    width, limit = int(np.clip(some(rng, columns), 2, 12)), log_uniform(rng, 0.7, 4)
    start, change = rng.normal(size=(2, width - 1)) / np.sqrt(width - 1)
    shape, of_level = log_uniform(rng, 0.7, 3), rng.normal() * rng.choice([0, 1])

    def log_hazard(x: Array, t: float) -> Array:
        return x @ (start + 2 * t * change) + 2 * t * of_level

    def draw(rng: Rng, rows: int, t: float) -> Array:
        x = rng.standard_normal((rows, width - 1))
        times = (rng.exponential(size=rows) / np.exp(log_hazard(x, t))) ** (1 / shape)
        return np.c_[x, np.minimum(times, limit)]

    def log_density(x: Array, t: float) -> Array:
        logs = log_hazard(x[:, :-1], t)
        return logs * (x[:, -1] < limit) - np.exp(logs) * x[:, -1] ** shape

    return against_zero(draw, log_density)


def walks(rng: Rng, columns: int) -> Path:
    """Steps of an AR(1) process with logistic noise, whose slope and scale change."""
    width, start = max(some(rng, columns), 2), rng.uniform(0, 0.9)
    end, stretch = rng.uniform(-0.5, 1), rng.normal() * rng.choice([0, 1.5])

    def draw(rng: Rng, rows: int, t: float) -> Array:
        x = rng.logistic(0, np.exp(t * stretch), (rows, width))
        for j in range(1, width):
            x[:, j] += (start + t * (end - start)) * x[:, j - 1]
        return x

    def log_density(x: Array, t: float) -> Array:
        noise = np.c_[x[:, 0], x[:, 1:] - (start + t * (end - start)) * x[:, :-1]]
        return stats.logistic.logpdf(noise, 0, np.exp(t * stretch)).sum(1)

    return against_zero(draw, log_density)


def maxima(rng: Rng, columns: int) -> Path:
    """Gumbel columns whose locations follow the first, and whose slopes and scales change."""
    width = int(np.clip(some(rng, columns), 2, 12))
    start, change, stretch = rng.normal(size=(3, width - 1)) * [[1], [1], [rng.choice([0, 0.5])]]

    def law(first: Array, t: float) -> tuple[Array, Array]:
        return first * (start + t * change), np.exp(t * stretch)

    def draw(rng: Rng, rows: int, t: float) -> Array:
        first = rng.uniform(-2, 2, (rows, 1))
        return np.c_[first, rng.gumbel(*law(first, t))]

    return against_zero(
        draw, lambda x, t: stats.gumbel_r.logpdf(x[:, 1:], *law(x[:, :1], t)).sum(1)
    )


FAMILIES = [outcomes, censored, chains, directions, classes, lifetimes, walks, maxima]
