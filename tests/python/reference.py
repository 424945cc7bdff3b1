"""Slow, obvious twins of the library's rank statistics."""

import numpy as np
from scipy import special, stats

F = {
    "kl": lambda t: special.xlogy(t, t) - t + 1,
    "reverse_kl": lambda t: t - 1 - np.log(t),
    "jeffreys": lambda t: (t - 1) * np.log(t),
    "js": lambda t: (special.xlogy(t, 2 * t / (1 + t)) + np.log(2 / (1 + t))) / 2,
    "hellinger2": lambda t: (np.sqrt(t) - 1) ** 2,
    "chi2": lambda t: (t - 1) ** 2,
    "tv": lambda t: np.abs(t - 1) / 2,
    "alpha:0.3": lambda t: (t**0.3 - 0.3 * t - 0.7) / (0.3 * -0.7),
    "alpha:3": lambda t: (t**3 - 3 * t + 2) / 6,
}


def histogram(p, q, order):
    """H(n), a value of P at a time. A value that Q has too is spread over Q's share of it."""
    q, n = np.asarray(q), np.arange(order + 1)
    total = np.zeros(order + 1)
    for x, count in zip(*np.unique(p, return_counts=True), strict=True):
        a, b = np.mean(q < x), np.mean(q <= x)
        if a == b:
            total += count * stats.binom.pmf(n, order, a)
            continue
        # Two forms of one integral, each free of cancellation on its own side.
        above = stats.binom.sf(n, order + 1, b) - stats.binom.sf(n, order + 1, a)
        below = stats.binom.cdf(n, order + 1, a) - stats.binom.cdf(n, order + 1, b)
        total += count * np.where(n > order * a, above, below) / ((order + 1) * (b - a))
    return total / len(p)


def mean_of_f(name, shares):
    with np.errstate(divide="ignore"):
        return float(F[name](len(shares) * shares).mean())


def population_histogram(p, q, order):
    """H(n) for two scipy distributions: by a sum for counts, or else by quadrature."""
    n = np.arange(order + 1)[:, None]
    if hasattr(p.dist, "pmf"):
        x = np.arange(p.ppf(1 - 1e-12))
        nodes, weights = np.polynomial.legendre.leggauss(order // 2 + 1)
        ranks = (q.cdf(x - 1)[:, None] + q.pmf(x)[:, None] * (nodes + 1) / 2).ravel()
        return stats.binom.pmf(n, order, ranks.clip(0, 1)) @ np.outer(p.pmf(x), weights / 2).ravel()
    z = np.linspace(-8, 8, 8001)
    ranks = q.cdf(p.ppf(stats.norm.cdf(z))).clip(1e-100, 1)
    return stats.binom.pmf(n, order, ranks) @ (stats.norm.pdf(z) / stats.norm.pdf(z).sum())
