"""The limits and rates of the rank divergence (Stein and de Frutos, 2026)."""

import numpy as np
from matplotlib.figure import Figure
from page import picture, table
from scipy import integrate, special, stats

import fdiv

ORDERS = 2 ** np.arange(13)
PAIRS = {
    "N(0,1), N(1,1)": (stats.norm(), stats.norm(1)),
    "Laplace(0,1), N(0,1)": (stats.laplace(), stats.norm()),
}
KL = {"N(0,1), N(1,1)": 0.5, "Laplace(0,1), N(0,1)": np.log(np.pi / 2) / 2}
PUBLISHED = {
    ("N(0,1), N(1,1)", 32): 0.880,
    ("N(0,1), N(1,1)", 512): 0.980,
    ("Laplace(0,1), N(0,1)", 32): 0.210,
    ("Laplace(0,1), N(0,1)", 512): 0.524,
}
GRID = (np.arange(500_000) + 0.5) / 500_000  # its quantiles stand in for a distribution


def rank(p, q, order):
    return fdiv.estimate(p, q, method="rank", order=order, threads=1)


def rough(u, alpha):
    """A Weierstrass sum, which is Hölder of exponent `alpha` and no better anywhere."""
    terms = [2.0 ** (-alpha * k) * np.cos(2 ** (k + 1) * np.pi * u) for k in range(14)]
    return 1 + (1 - 2**-alpha) / 2 * sum(terms)


def gaps(ratio):
    """D_f - D^(K), for Q uniform and P of the given density."""
    p = np.interp(GRID, integrate.cumulative_trapezoid(ratio, GRID, initial=0) + GRID[0], GRID)
    return np.array(
        [special.xlogy(ratio, ratio).mean() - rank(p, GRID, order).plugin for order in ORDERS]
    )


def hoelder_constant(ratio, alpha):
    steps = np.unique(np.geomspace(1, len(GRID) - 1, 200).astype(int))
    return max(abs(ratio[k:] - ratio[:-k]).max() / (k / len(GRID)) ** alpha for k in steps)


def slope(x, y):
    return np.polyfit(np.log(x), np.log(y), 1)[0]


def rise(axes):
    z = special.ndtri(GRID)
    values = [rank(z, z + 1, order).plugin for order in ORDERS]
    axes.semilogx(ORDERS, values, "o-", base=2)
    axes.axhline(0.5, color="grey", linestyle=":")
    axes.set(title="D^(K) of N(0,1) from N(1,1)", xlabel="K")
    shown = ", ".join(f"{values[i]:.4f} at K = {ORDERS[i]}" for i in (0, 6, -1))
    rises = "rising at every step" if np.all(np.diff(values) > 0) else "not always rising"
    return [["D^(K) rises to 0.5", f"{shown}; {rises}"]]


def approximation(axes):
    smooth, hoelder = 1 + np.cos(2 * np.pi * GRID) / 2, rough(GRID, 0.5)
    # The bounds of docs/theory.md: f'' is at most 2 on the range, and |f'| at most ln 2.
    cases = [
        ("smooth", "1/K", smooth, 2 * np.pi**2 / (12 * (ORDERS + 2))),
        (
            "Hölder 1/2",
            "K^(-1/4)",
            hoelder,
            np.log(2) * hoelder_constant(hoelder, 0.5) * (3 * (ORDERS + 2)) ** -0.25,
        ),
    ]
    rows = []
    for name, rate, ratio, bound in cases:
        gap = gaps(ratio)
        (line,) = axes.loglog(ORDERS, gap, "o-", label=name)
        axes.loglog(ORDERS, bound, ":", color=line.get_color(), label="its bound")
        measured = f"slope {slope(ORDERS[6:], gap[6:]):.2f} from K = 64"
        within = f"at most {max(gap / bound):.2f} of the bound"
        rows.append([f"gap within {rate}, {name} ratio", f"{measured}; {within}"])
    axes.set(title="The gap D_f - D^(K)", xlabel="K")
    axes.legend()
    return rows


def sampling(axes, rng, runs):
    z, sizes = special.ndtri(GRID), 250 * 4 ** np.arange(6)
    truth = rank(z, z + 1, 16).plugin
    errors = [
        np.mean(
            [
                abs(rank(rng.normal(size=n), rng.normal(1, 1, n), 16).plugin - truth)
                for _ in range(runs)
            ]
        )
        for n in sizes
    ]
    axes.loglog(sizes, errors, "o-")
    axes.loglog(sizes, errors[-1] * (sizes / sizes[-1]) ** -0.5, ":", color="grey")
    axes.set(title="Mean error at K = 16", xlabel="rows a side")
    return [
        [
            "sampling error of slope -1/2",
            f"slope {slope(sizes, errors):.2f}, from 250 to {sizes[-1]:,} rows",
        ]
    ]


def normality(axes, rng, runs):
    known = special.ndtri(GRID) + 1
    values = stats.zscore([rank(rng.normal(size=10_000), known, 512).plugin for _ in range(runs)])
    axes.plot(special.ndtri((np.arange(runs) + 0.5) / runs), np.sort(values), ".")
    axes.axline((0, 0), slope=1, color="grey", linestyle=":")
    axes.set(title="Known Q, N = 10,000, K = 512", xlabel="normal quantile")
    shape = f"skew {stats.skew(values):.2f}, excess kurtosis {stats.kurtosis(values):.2f}"
    test = f"Shapiro-Wilk p = {stats.shapiro(values).pvalue:.2f} over {runs} runs"
    return [["asymptotically normal", f"{shape}, {test}"]]


def published_ratios(rng, runs):
    for (name, order), published in PUBLISHED.items():
        results = [
            rank(*(law.rvs(10_000, random_state=rng) for law in PAIRS[name]), order)
            for _ in range(runs)
        ]
        plugin, value = np.array([(r.plugin, r.value) for r in results]).T / KL[name]
        yield (
            name,
            order,
            f"{published:.3f}",
            f"{plugin.mean():.3f} ± {plugin.std():.3f}",
            f"{value.mean():.3f}",
        )


def run(full: bool) -> str:
    rng, runs = np.random.default_rng(2026), 200 if full else 40
    figure = Figure((12, 3.2), layout="constrained")
    axes = figure.subplots(1, 4)
    claims = (
        rise(axes[0])
        + approximation(axes[1])
        + sampling(axes[2], rng, runs)
        + normality(axes[3], rng, 5 * runs)
    )
    return f"""
## The rank divergence: limits and rates

All for kl, with {runs} runs a point. Population values come from 500,000 quantiles a side.

{picture(figure, "rank-limits.png", "D^(K), its gap, its sampling error and its distribution")}

{table(["published", "measured"], claims)}

The estimate over the true divergence, at 10,000 rows a side; ± is one run's standard deviation:

{table(["P, Q", "K", "published", "`plugin`", "`value`"], published_ratios(rng, runs))}
"""
