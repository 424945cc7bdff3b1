"""Families of pairs that served in the design of the estimate, but not in `make tune`.

Each is a function like those of bench/problems.py, and `random_problem` takes them in their place.
"""

from collections.abc import Callable

import numpy as np
from scipy import special, stats

from problems import Array, Path, Rng, by_monte_carlo, log_uniform, some

Draw = Callable[[Rng, int, float], Array]


def against_zero(draw: Draw, log_density: Callable[[Array, float], Array]) -> Path:
    """P has the strength t, and Q the strength 0."""
    return lambda t: by_monte_carlo(
        lambda rng, rows, is_p: draw(rng, rows, t * is_p),
        lambda x: log_density(x, t) - log_density(x, 0),
    )


def copulas(rng: Rng, columns: int) -> Path:
    """Uniform columns under a Clayton copula that grows stronger."""
    width, start = int(np.clip(some(rng, columns), 2, 10)), log_uniform(rng, 0.05, 1)

    def draw(rng: Rng, rows: int, t: float) -> Array:
        theta = start + 6 * t
        frailty = rng.gamma(1 / theta, size=(rows, 1))
        return (1 + rng.exponential(size=(rows, width)) / frailty) ** (-1 / theta)

    def log_density(u: Array, t: float) -> Array:
        theta = start + 6 * t
        joint = (1 / theta + width) * np.log((u**-theta).sum(1) - width + 1)
        return np.log1p(theta * np.arange(width)).sum() - (1 + theta) * np.log(u).sum(1) - joint

    return against_zero(draw, log_density)


def shares(rng: Rng, columns: int) -> Path:
    """All but the last share of a Dirichlet distribution."""
    width = some(rng, columns)
    logs, change = rng.uniform(0.3, 2, width + 1), rng.normal(size=width + 1).clip(-0.8)

    def log_density(x: Array, t: float) -> Array:
        shapes, whole = np.exp(logs + t * change), np.c_[x, 1 - x.sum(1)].clip(1e-300)
        constant = special.gammaln(shapes.sum()) - special.gammaln(shapes).sum()
        return np.log(whole) @ (shapes - 1) + constant

    return against_zero(
        lambda rng, rows, t: rng.dirichlet(np.exp(logs + t * change), rows)[:, :-1], log_density
    )


def students(rng: Rng, columns: int) -> Path:
    """A multivariate Student distribution whose centre, scale and degrees of freedom change."""
    width, freedom = some(rng, columns), log_uniform(rng, 2, 12)
    move, (of_scale, of_freedom) = rng.normal(size=width) * rng.choice([0, 2]), rng.normal(size=2)

    def law(t: float) -> stats._multivariate.multivariate_t_frozen:
        return stats.multivariate_t(
            t * move, np.exp(2 * t * of_scale), freedom * 2 ** (t * of_freedom)
        )

    return against_zero(
        lambda rng, rows, t: law(t).rvs(rows, random_state=rng).reshape(rows, width),
        lambda x, t: law(t).logpdf(x),
    )


def angles(rng: Rng, columns: int) -> Path:
    """Each angle follows a multiple of the one before, with von Mises noise that narrows."""
    width, start = int(np.clip(some(rng, columns), 2, 6)), rng.choice([1e-6, 1])
    multiples = rng.choice([-2, -1, 1, 2], width)

    def draw(rng: Rng, rows: int, t: float) -> Array:
        x = rng.vonmises(0, start + 10 * t, (rows, width))
        x[:, 0] = rng.uniform(0, 2 * np.pi, rows)
        for j in range(1, width):
            x[:, j] += multiples[j] * x[:, j - 1]
        return x % (2 * np.pi)

    def log_density(x: Array, t: float) -> Array:
        return stats.vonmises.logpdf(x[:, 1:] - multiples[1:] * x[:, :-1], start + 10 * t).sum(1)

    return against_zero(draw, log_density)


def counts(rng: Rng, columns: int) -> Path:
    """Poisson counts with a shared gamma factor, whose means and dispersion change."""
    width = some(rng, columns)
    logs, change = (
        rng.uniform(-1, 3, width),
        rng.normal(size=width + 1) * rng.choice([0.2, 1], width + 1),
    )

    def parameters(t: float) -> tuple[Array, float]:
        return np.exp(logs + t * change[1:]), 4 * np.exp(2 * t * change[0])

    def draw(rng: Rng, rows: int, t: float) -> Array:
        means, shape = parameters(t)
        return rng.poisson(means * rng.gamma(shape, 1 / shape, (rows, 1))).astype(float)

    def log_density(x: Array, t: float) -> Array:
        (means, shape), total = parameters(t), x.sum(1)
        of_total = stats.nbinom.logpmf(total, shape, shape / (shape + means.sum()))
        return of_total + x @ np.log(means / means.sum())

    return against_zero(draw, log_density)


def volatilities(rng: Rng, columns: int) -> Path:
    """The columns are steps of an ARCH(1) process, whose variance follows the step before."""
    width, start = int(np.clip(some(rng, columns), 2, 16)), rng.choice([0, 0.2])

    def variance(before: Array, t: float) -> Array:
        share = start + 0.75 * t
        return 1 - share + share * np.minimum(before**2, 9)

    def draw(rng: Rng, rows: int, t: float) -> Array:
        x = rng.standard_normal((rows, width))
        for j in range(1, width):
            x[:, j] *= np.sqrt(variance(x[:, j - 1], t))
        return x

    def log_density(x: Array, t: float) -> Array:
        return stats.norm.logpdf(x[:, 1:], 0, np.sqrt(variance(x[:, :-1], t))).sum(1)

    return against_zero(draw, log_density)


def spins(rng: Rng, columns: int) -> Path:
    """An Ising model, in which some fields and couplings change."""
    width = min(some(rng, columns), 10)
    states = 2.0 * (np.arange(2**width)[:, None] >> np.arange(width) & 1) - 1
    padded = np.c_[states, np.ones(len(states))]
    couplings = rng.normal(size=(2, width + 1, width + 1))
    couplings[1] *= rng.random((width + 1, width + 1)) < max(log_uniform(rng, 0.1, 1), 2 / width)
    start, change = np.einsum("ni,kij,nj->kn", padded, np.triu(couplings, 1), padded) / np.sqrt(
        width
    )

    def logs(t: float) -> Array:
        return special.log_softmax(start / 2 + 2 * t * change)

    return against_zero(
        lambda rng, rows, t: states[rng.choice(len(states), rows, p=np.exp(logs(t)))],
        lambda x, t: logs(t)[(x > 0) @ 2 ** np.arange(width)],
    )


def skews(rng: Rng, columns: int) -> Path:
    """Normal columns times 2 Φ(t g(x)), for an odd function g: a random network without biases."""
    width = min(some(rng, columns), 8)
    first, second = rng.normal(size=(width, 6)) * 2 / np.sqrt(width), rng.normal(size=6)

    def odd(x: Array, t: float) -> Array:
        return 3 * t * np.tanh(x @ first) @ second

    def draw(rng: Rng, rows: int, t: float) -> Array:
        x = rng.standard_normal((rows, width))
        return x * np.sign(odd(x, t) - rng.standard_normal(rows))[:, None]

    return against_zero(draw, lambda x, t: special.log_ndtr(odd(x, t)))


def funnels(rng: Rng, columns: int) -> Path:
    """A hierarchical model: the first column is the log scale of the rest, and its law changes."""
    width, spread = int(np.clip(some(rng, columns), 2, 12)), log_uniform(rng, 0.3, 1.2)
    move, stretch, coupling = rng.normal(size=3) * rng.choice([0.1, 1], 3)

    def law(top: Array, t: float) -> tuple[Array, Array]:
        """The columns' means and deviations."""
        scales = np.tile(np.exp(top * (1 + t * coupling)), width)
        scales[:, 0] = spread * np.exp(t * stretch)
        return 3 * t * move * (np.arange(width) == 0), scales

    def draw(rng: Rng, rows: int, t: float) -> Array:
        z = rng.standard_normal((rows, width))
        means, scales = law(np.zeros((rows, 1)), t)
        return means + z * law((means + z * scales)[:, :1], t)[1]

    return against_zero(draw, lambda x, t: stats.norm.logpdf(x, *law(x[:, :1], t)).sum(1))


def arrivals(rng: Rng, columns: int) -> Path:
    """The times of successive events, whose Weibull gaps change in shape and scale."""
    width, start = min(some(rng, columns), 10), rng.uniform(0.1, 0.8)
    of_shape, of_scale = rng.normal(size=(2, width)) * [[0.5], [rng.choice([0, 1])]]

    def law(t: float) -> tuple[Array, int, Array]:
        return np.exp(start + t * of_shape), 0, np.exp(t * of_scale)

    return against_zero(
        lambda rng, rows, t: stats.weibull_min.rvs(*law(t), (rows, width), random_state=rng).cumsum(
            1
        ),
        lambda x, t: stats.weibull_min.logpdf(np.diff(x, prepend=0).clip(1e-12), *law(t)).sum(1),
    )


def regimes(rng: Rng, columns: int) -> Path:
    """A threshold regression, whose slopes and noise change on one side of the threshold."""
    width, threshold = int(np.clip(some(rng, columns), 2, 8)), rng.uniform(-1, 1.5)
    start, change = rng.normal(size=(2, width - 1)) / np.sqrt(width - 1)
    noise, of_noise = log_uniform(rng, 0.2, 1), rng.normal() * rng.choice([0, 1])

    def law(x: Array, t: float) -> tuple[Array, Array]:
        past = t * (x[:, 0] > threshold)
        return x @ start + 4 * past * (x @ change), noise * np.exp(past * of_noise)

    def draw(rng: Rng, rows: int, t: float) -> Array:
        x = rng.standard_normal((rows, width - 1))
        return np.c_[x, rng.normal(*law(x, t))]

    return against_zero(draw, lambda x, t: stats.norm.logpdf(x[:, -1], *law(x[:, :-1], t)))


def totals(rng: Rng, columns: int) -> Path:
    """The last column is nearly the product of the others, but for a share of rows that grows."""
    width, noise = int(np.clip(some(rng, columns), 2, 5)), log_uniform(rng, 0.03, 0.3)
    share, error = log_uniform(rng, 0.05, 0.6), rng.normal(size=2) * [10 * noise, 1.5]

    def draw(rng: Rng, rows: int, t: float) -> Array:
        logs, is_off = rng.normal(0, 0.5, (rows, width - 1)), rng.random(rows) < share
        off = rng.normal(is_off * t * error[0], noise * np.exp(is_off * t * abs(error[1])))
        return np.exp(np.c_[logs, logs.sum(1) + off])

    def log_density(x: Array, t: float) -> Array:
        off = np.log(x[:, -1] / x[:, :-1].prod(1))
        changed = stats.norm.logpdf(off, t * error[0], noise * np.exp(t * abs(error[1])))
        return np.logaddexp(
            np.log(share) + changed, np.log1p(-share) + stats.norm.logpdf(off, 0, noise)
        )

    return against_zero(draw, log_density)


FAMILIES = [copulas, shares, students, angles, counts, volatilities, spins, skews]
FAMILIES += [funnels, arrivals, regimes, totals]
