"""Estimates past ln M: error and coverage where kl is finite, and "at least" where it is not.

    python bench/past_overlap.py far_apart finite steps infinite rows held_out

The constants were set on all the suites but `held_out`.
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

import far_apart
import fdiv
from far_apart import bent
from zoo import Law, Task, banana, chain, independent, joint, mixture, normal, zero_inflated

zeros, full = np.zeros, np.full
Array = np.ndarray
Draw = Callable[[np.random.Generator, int], Any]


def rotation(d: int) -> Array:
    return np.linalg.qr(np.random.default_rng(d).normal(size=(d, d)))[0]


def rotated(x: Array) -> Array:
    return x @ rotation(x.shape[1])


def each(law: Any, d: int) -> Law:
    return independent(*[law] * d)


def side_by_side(first: Law, second: Law, width: int) -> Law:
    return Law(
        lambda rng, n: np.c_[first.draw(rng, n), second.draw(rng, n)],
        lambda x: first.log_density(x[:, :width]) + second.log_density(x[:, width:]),
    )


def each_of(law: Law, d: int) -> Law:
    return law if d == 1 else side_by_side(law, each_of(law, d - 1), 1)


def dirichlet(alpha: Array) -> Law:
    return Law(lambda rng, n: rng.dirichlet(alpha, n), lambda x: stats.dirichlet(alpha).logpdf(x.T))


def funnel(d: int, centre: float, spread: float) -> Law:
    def draw(rng: np.random.Generator, n: int) -> Array:
        v = rng.normal(centre, spread, (n, 1))
        return np.c_[v, np.exp(v / 2) * rng.normal(size=(n, d - 1))]

    return Law(
        draw,
        lambda x: (
            stats.norm(centre, spread).logpdf(x[:, 0])
            + stats.norm(0, np.exp(x[:, :1] / 2)).logpdf(x[:, 1:]).sum(1)
        ),
    )


def ring(radius: float, thickness: float) -> Law:
    def draw(rng: np.random.Generator, n: int) -> Array:
        z = rng.normal(radius, thickness, n) * np.exp(2j * np.pi * rng.random(n))
        return np.c_[z.real, z.imag]

    return Law(
        draw,
        lambda x: (
            stats.norm(radius, thickness).logpdf(np.hypot(*x.T))
            - np.log(2 * np.pi * np.hypot(*x.T))
        ),
    )


def narrow(d: int, variance: float = 0.01) -> Law:
    return normal(full(d, 0.5), variance)


def wide(d: int) -> Law:
    return normal(zeros(d))


def beside(p: Law, q: Law, view: Callable[[Array], Array] = lambda x: x) -> Task:
    """One more column, before six in which P is narrow."""
    return Task(side_by_side(p, narrow(6), 1), side_by_side(q, wide(6), 1), view)


def zeros_to_missing(x: Array) -> Array:
    return np.where(x == 0, np.nan, x)


FINITE = {
    "tiny-2d": Task(narrow(2, 1e-8), wide(2)),
    "correlated-both-12d": Task(
        normal(full(12, 0.3), 0.03 * chain(12, -0.5)), normal(zeros(12), chain(12, 0.7))
    ),
    "narrow-100d": Task(normal(full(100, 0.2), 0.5), wide(100)),
    "posterior-30d": Task(normal(np.random.default_rng(0).normal(size=30), 0.1), wide(30)),
    "laplace-8d": Task(each(stats.laplace(0.4, 0.08), 8), each(stats.laplace(), 8)),
    "rotated-laplace-6d": Task(
        each(stats.laplace(0.4, 0.05), 6), each(stats.laplace(), 6), rotated
    ),
    "boxes-6d": Task(each(stats.uniform(0.3, 0.1), 6), each(stats.uniform(), 6)),
    "rotated-box-5d": Task(each(stats.uniform(0.3, 0.2), 5), wide(5), rotated),
    "gamma-8d": Task(each(stats.gamma(60, scale=1 / 40), 8), each(stats.gamma(1.5), 8)),
    "at-the-bound-5d": Task(each(stats.beta(1, 30), 5), each(stats.uniform(), 5)),
    "dirichlet-7d": Task(dirichlet(np.arange(1, 8) * 20.0), dirichlet(full(7, 2.0))),
    "five-modes-6d": Task(mixture([normal(m, 0.004) for m in 1.5 * rotation(6)[:5]]), wide(6)),
    "modes-in-modes-6d": Task(
        normal(full(6, 2.3), 0.01), mixture([normal(full(6, s)) for s in (2, -2)])
    ),
    "partly-narrow-10d": Task(mixture([narrow(10, 0.003), wide(10)]), wide(10)),
    "chained-banana-6d": Task(narrow(6, np.array([0.3, 0.003] * 3)), wide(6), banana),
    "turned-banana-4d": Task(
        narrow(4, np.array([0.3, 0.001, 0.003, 0.003])), wide(4), lambda x: rotated(bent(x))
    ),
    "ring-5d": Task(side_by_side(ring(1, 0.03), narrow(3, 0.003), 2), wide(5)),
    "funnel-8d": Task(funnel(8, -4, 0.8), normal(zeros(8), np.r_[16, np.ones(7)])),
    "cauchy-prior-6d": Task(narrow(6), each(stats.cauchy(), 6)),
    "tanh-8d": Task(narrow(8, 0.02), normal(zeros(8), chain(8, 0.5)), np.tanh),
    "rounded-8d": Task(narrow(8, 0.02), wide(8), lambda x: x.round(2)),
    "copied-columns-8d": Task(
        narrow(8), wide(8), lambda x: np.c_[x, x[:, 0], x.sum(1), np.ones(len(x))]
    ),
    "binary-7d": beside(each(stats.bernoulli(0.8), 1), each(stats.bernoulli(0.3), 1)),
    "zeros-7d": beside(zero_inflated(0.6, stats.expon()), zero_inflated(0.3, stats.expon(scale=2))),
    "missing-7d": beside(
        zero_inflated(0.05, stats.norm(0.5, 0.3)),
        zero_inflated(0.1, stats.norm()),
        zeros_to_missing,
    ),
    "rarely-missing-8d": Task(
        each_of(zero_inflated(0.01, stats.norm(0.5, 0.1)), 8),
        each_of(zero_inflated(0.01, stats.norm()), 8),
        zeros_to_missing,
    ),
    "counts-10d": Task(each(stats.binom(12, 0.9), 10), each(stats.poisson(8), 10)),
}

STEPS = {
    f"{name}-{kl}": task
    for kl in (4, 5, 6, 7, 8, 9, 10)
    for name, task in {
        "shift-1d": Task(normal([np.sqrt(2 * kl)]), wide(1)),
        "shift-10d": Task(normal(full(10, np.sqrt(kl / 5))), wide(10)),
        "lognormal-2d": Task(normal(full(2, np.sqrt(kl))), wide(2), np.exp),
        "narrow-5d": Task(normal(zeros(5), np.exp(-2 * kl / 5 - 1)), wide(5)),
        "wide-5d": Task(normal(zeros(5), 2.1 + 0.52 * kl), wide(5)),
        "chain-10d": Task(normal(zeros(10), chain(10, np.sqrt(1 - np.exp(-kl / 4.5)))), wide(10)),
    }.items()
}

HELD_OUT = {
    "sinh-10d": Task(
        normal(full(10, -0.4), 0.05 * chain(10, 0.6)),
        normal(zeros(10), chain(10, 0.3)),
        lambda x: np.sinh(1.5 * x + 0.5),
    ),
    "beta-9d": Task(each(stats.beta(70, 40), 9), each(stats.beta(2, 3), 9)),
    "logistic-12d": Task(each(stats.logistic(0.8, 0.2), 12), each(stats.logistic(), 12)),
    "gumbel-7d": Task(each(stats.gumbel_r(0.2, 0.08), 7), each(stats.gumbel_l(), 7)),
    "low-rank-30d": Task(
        normal(zeros(30), 0.12 * np.eye(30) + 6 * rotation(30)[:4].T @ rotation(30)[:4]), wide(30)
    ),
    "three-modes-8d": Task(
        mixture(
            [
                normal(m, 0.02 * chain(8, r))
                for m, r in zip(rotation(8)[:3], (0.8, 0, -0.6), strict=True)
            ],
            [0.6, 0.3, 0.1],
        ),
        normal(zeros(8), 1.5),
    ),
    "student-in-normal-10d": Task(
        joint(stats.multivariate_t(full(10, 0.3), 0.02 * chain(10, 0.5), 7)), wide(10)
    ),
    "normal-in-student-12d": Task(
        narrow(12, 0.05), joint(stats.multivariate_t(zeros(12), chain(12, 0.4), 3))
    ),
    "wave-6d": Task(
        normal(zeros(6), np.array([0.6, 0.0005] * 3)),
        wide(6),
        lambda x: x + np.roll(np.sin(2 * x), 1, 1) * (np.arange(6) % 2),
    ),
    "products-6d": Task(
        normal(full(6, 0.2), np.array([0.4, 0.4, 1e-4] * 2)),
        wide(6),
        lambda x: x + np.roll(x, 1, 1) * np.roll(x, 2, 1) * (np.arange(6) % 3 == 2),
    ),
    "turned-lognormal-6d": Task(narrow(6, 0.008), wide(6), lambda x: rotated(np.exp(x / 2))),
    "log-uniform-6d": Task(
        normal(full(6, 1.0), 0.02 * chain(6, 0.8)), each(stats.uniform(-3, 6), 6), lambda x: 10**x
    ),
}


def where(law: Law, keep: Callable[[Array], Array]) -> Draw:
    def draw(rng: np.random.Generator, n: int) -> Array:
        x = law.draw(rng, 4 * n)
        return x[keep(x)][:n]

    return draw


def through(law: Law, view: Callable[[Array], Array]) -> Draw:
    return lambda rng, n: view(law.draw(rng, n))


def with_first(law: Law, first: Callable[[Array], Array]) -> Draw:
    return through(law, lambda x: np.c_[first(x), x[:, 1:]])


def with_labels(law: Law, labels: str, shares: list[float]) -> Draw:
    return lambda rng, n: (
        {"label": rng.choice(list(labels), n, p=shares)}
        | {f"x{j}": column for j, column in enumerate(law.draw(rng, n).T)}
    )


def unit(x: Array) -> Array:
    return x / np.linalg.norm(x, axis=1, keepdims=True)


def from_p(x: Array) -> Array:
    return np.linalg.norm(x - 0.5, axis=1)


BOX, SMALL = each(stats.uniform(), 6), normal(zeros(6), 0.01)
INFINITE: dict[str, tuple[Draw, Draw]] = {
    "apart": (normal(full(3, 10.0)).draw, wide(3).draw),
    "half-of-a-box": (each(stats.uniform(0.5), 1).draw, each(stats.uniform(), 1).draw),
    "just-past-a-box": (each(stats.uniform(-0.01, 1.02), 1).draw, each(stats.uniform(), 1).draw),
    "over-a-face": (normal([0.93, *[0.5] * 5], 0.001).draw, BOX.draw),
    "over-a-turned-face": (through(normal([1, *[0.5] * 5], 0.001), rotated), through(BOX, rotated)),
    "past-a-turned-face": (
        through(normal([1.1, *[0.5] * 5], 0.001), rotated),
        through(BOX, rotated),
    ),
    "past-a-plane": (narrow(6).draw, where(wide(6), lambda x: x.sum(1) < 2.6)),
    "past-a-simplex": (
        normal(full(3, 0.34), 1e-4).draw,
        through(dirichlet(np.ones(4)), lambda x: x[:, :3]),
    ),
    "past-a-ball": (
        normal([2.6, 0.9, 0.9, 0.9], 0.001).draw,
        where(wide(4), lambda x: (x**2).sum(1) < 8),
    ),
    "truncated-at-2.5": (normal([3.0]).draw, where(wide(1), lambda x: x[:, 0] < 2.5)),
    "hole-2d": (narrow(2, 1e-4).draw, where(wide(2), lambda x: from_p(x) > 0.15)),
    "hole-6d": (narrow(6).draw, where(wide(6), lambda x: from_p(x) > 1.1)),
    "hole-in-2-of-10": (narrow(10).draw, where(wide(10), lambda x: from_p(x[:, :2]) > 0.5)),
    "hole-for-one-mode": (
        mixture([narrow(4, 1e-3), normal(full(4, -0.5), 1e-3)], [0.2, 0.8]).draw,
        where(wide(4), lambda x: from_p(x) > 0.7),
    ),
    "slab": (narrow(8).draw, where(wide(8), lambda x: abs(x[:, 0] - 0.5) > 0.1)),
    "turned-slab": (narrow(8).draw, where(wide(8), lambda x: abs(x[:, :4].sum(1) - 2) > 0.5)),
    "inside-a-ring": (SMALL.draw, side_by_side(ring(2, 0.1), wide(4), 2).draw),
    "inside-a-shell": (SMALL.draw, where(wide(6), lambda x: (x**2).sum(1) > 3)),
    "empty-quadrant": (narrow(6).draw, where(wide(6), lambda x: x[:, 0] * x[:, 1] < 0)),
    "between-modes": (
        SMALL.draw,
        mixture([each(stats.uniform(s, 1), 6) for s in (0.2, -1.2)]).draw,
    ),
    "far-mode": (mixture([narrow(6), normal(full(6, 4.0), 0.01)], [0.98, 0.02]).draw, wide(6).draw),
    "cauchy-in-normal": (each(stats.cauchy(0, 0.03), 6).draw, wide(6).draw),
    "on-a-plane": (with_first(narrow(6), lambda x: x[:, 1:].mean(1)), wide(6).draw),
    "on-a-parabola": (with_first(wide(6), lambda x: x[:, 1] ** 2 / 4), wide(6).draw),
    "on-a-wave": (with_first(wide(6), lambda x: np.sin(3 * x[:, 1])), wide(6).draw),
    "on-a-surface": (with_first(wide(6), lambda x: np.tanh(x[:, 1:].sum(1) / 3)), wide(6).draw),
    "on-a-kink": (with_first(wide(6), lambda x: x[:, 1:3].max(1) / 2), wide(6).draw),
    "on-a-circle": (through(wide(6), lambda x: np.c_[unit(x[:, :2]), x[:, 2:]]), wide(6).draw),
    "on-a-sphere": (through(wide(5), unit), wide(5).draw),
    "on-a-sphere-20d": (through(wide(20), lambda x: 3 * unit(x)), wide(20).draw),
    "slightly-curved": (
        with_first(narrow(6), lambda x: np.exp(x[:, 1:].mean(1)) / 3),
        wide(6).draw,
    ),
    "embedded": (through(wide(3), lambda x: np.tanh(x @ rotation(8)[:3])), wide(8).draw),
    "partly-on-a-line": (
        with_first(narrow(6), lambda x: np.where(x[:, 2] > 0.6, x[:, 1], x[:, 0])),
        wide(6).draw,
    ),
    "off-a-plane": (narrow(6).draw, with_first(wide(6), lambda x: x[:, 1:].mean(1))),
    "off-a-parabola": (narrow(6).draw, with_first(wide(6), lambda x: x[:, 1] ** 2 * 2)),
    "constant": (with_first(narrow(6), lambda x: 0 * x[:, 0]), wide(6).draw),
    "clipped": (with_first(narrow(6), lambda x: x[:, 0].clip(0.35)), wide(6).draw),
    "only-p-rounded": (with_first(narrow(6), lambda x: x[:, 0].round(2)), wide(6).draw),
    "only-q-rounded": (narrow(6).draw, with_first(wide(6), lambda x: x[:, 0].round(1))),
    "newly-missing": (
        with_first(narrow(6), lambda x: np.where(x[:, 0] > 0.7, np.nan, x[:, 0])),
        wide(6).draw,
    ),
    "new-label": (
        with_labels(narrow(6), "abc", [0.5, 0.49, 0.01]),
        with_labels(wide(6), "ab", [0.5, 0.5]),
    ),
    "new-pair-of-labels": (
        through(narrow(8), lambda x: np.c_[x[:, :2] > 0, x[:, 2:]]),
        through(wide(8), lambda x: np.c_[x[:, 0] > 0, x[:, 0] < -0.5, x[:, 2:]]),
    ),
    "collapsed": (lambda rng, n: narrow(6).draw(rng, 60)[rng.integers(60, size=n)], wide(6).draw),
}

Run = Callable[[int, int], fdiv.Estimate]


def estimate(p: Any, q: Any, seed: int, **options: Any) -> fdiv.Estimate:
    result = fdiv.estimate(p, q, seed=seed, threads=1, **options)
    assert isinstance(result, fdiv.Estimate)
    return result


def of_tasks(tasks: dict[str, Task]) -> dict[str, tuple[Callable[[], float], Run]]:
    return {
        name: (
            lambda task=task: task.log_ratio(task.p.draw(np.random.default_rng(0), 200_000)).mean(),
            lambda n, seed, task=task: estimate(*task.sample(n, seed), seed),
        )
        for name, task in tasks.items()
    }


def of_draws(p: Draw, q: Draw) -> Run:
    def run(n: int, seed: int) -> fdiv.Estimate:
        rng = np.random.default_rng(seed)
        return estimate(p(rng, n), q(rng, n), seed)

    return run


def dependent_rows(kind: str) -> Run:
    """P is narrow in six columns, and both sides' rows are of this kind."""

    def side(rng: np.random.Generator, n: int) -> tuple[Array, Array]:
        z, key = rng.normal(size=(n, 6)), np.arange(n) // 10
        if kind == "weights":
            return 1.2 * z, np.exp(-0.22 * (z**2).sum(1))
        if kind == "cluster":
            return (z + rng.normal(size=(n, 6))[key]) / np.sqrt(2), key + rng.integers(2**40)
        if kind == "series":
            for i in range(1, n):
                z[i] = 0.8 * z[i - 1] + 0.6 * z[i]
        if kind == "chain":
            return z[np.cumsum(rng.random(n) < 0.25)], key
        return z[rng.integers(n, size=n)] if kind == "resampled" else z, key

    def run(n: int, seed: int) -> fdiv.Estimate:
        rng = np.random.default_rng(seed)
        (p, p_key), (q, q_key) = side(rng, n), side(rng, n)
        tables = [dict(zip("abcdef", x.T, strict=True)) for x in (0.5 + 0.1 * p, q)]
        if kind in ("weights", "cluster"):
            return estimate(tables[0] | {"k": p_key}, tables[1] | {"k": q_key}, seed, **{kind: "k"})
        return estimate(*tables, seed, duplicates="resampled")

    return run


def information(d: int, nats: float, view: Callable[[Array], Array]) -> Run:
    def run(n: int, seed: int) -> fdiv.Estimate:
        x, noise = np.random.default_rng(seed).normal(size=(2, 5 * n, d))
        spread = np.exp(-nats / d)
        y = np.sqrt(1 - spread**2) * x + spread * noise
        result = fdiv.mutual_information(view(x), view(y), seed=seed, threads=1)
        assert isinstance(result, fdiv.Estimate)
        return result

    return run


def paired(x: Draw, y: Callable[[Array, Array], Array]) -> Run:
    """Y is a function of X and of standard normal noise."""

    def run(n: int, seed: int) -> fdiv.Estimate:
        rng = np.random.default_rng(seed)
        rows = x(rng, n)
        result = fdiv.mutual_information(
            rows, y(rows, rng.normal(size=rows.shape)), seed=seed, threads=1
        )
        assert isinstance(result, fdiv.Estimate)
        return result

    return run


def with_noise(law: Any, d: int, noise: float, f: Callable[[Array], Array] = lambda x: x) -> Any:
    """Y is f(X) plus normal noise, in independent columns. H(Y) is summed on a grid."""

    def truth() -> float:
        values = f(law.ppf((np.arange(200_000) + 0.5) / 200_000))
        edges = np.arange(values.min() - 6 * noise, values.max() + 6 * noise, noise / 8)
        kernel = stats.norm.pdf(np.arange(-48, 49) / 8) / 8
        shares = np.convolve(np.histogram(values, edges)[0], kernel)
        return float(d * (stats.entropy(shares) - stats.entropy(kernel)))

    return truth, paired(each(law, d).draw, lambda x, z: f(x) + noise * z)


def student_pairs(rng: np.random.Generator, n: int) -> Array:
    x, noise = rng.normal(size=(2, n, 10))
    return np.c_[x, 0.96 * x + 0.28 * noise] / np.sqrt(rng.chisquare(4, (n, 1)))


def entropy_of_student(d: int) -> float:
    return float(stats.multivariate_t(zeros(d), df=4).entropy())


DEPENDENCE = {
    "uniform-5d": with_noise(stats.uniform(), 5, 0.02),
    "laplace-8d": with_noise(stats.laplace(), 8, 0.2),
    "exponential-6d": with_noise(stats.expon(), 6, 0.1),
    "tanh-6d": with_noise(stats.norm(), 6, 0.05, np.tanh),
    "square-5d": with_noise(stats.norm(), 5, 0.1, np.square),
    "sine-4d": with_noise(stats.norm(), 4, 0.05, lambda x: np.sin(2 * x)),
    "sharp-2d": with_noise(stats.norm(), 2, 0.002),
    "cubed-10d": (
        lambda: 40,
        paired(wide(10).draw, lambda x, z: (x + z / np.sqrt(np.expm1(8))) ** 3),
    ),
    "turned-sharply-10d": (
        lambda: 40,
        paired(wide(10).draw, lambda x, z: rotated(x + z / np.sqrt(np.expm1(8))) ** 3),
    ),
    "turned-30d": (
        lambda: 15 * np.log(5),
        paired(wide(30).draw, lambda x, z: np.exp(rotated(x + z / 2))),
    ),
    "student-10d": (
        lambda: 2 * entropy_of_student(10) - entropy_of_student(20) - 10 * np.log(0.28),
        lambda n, seed: fdiv.mutual_information(
            *np.hsplit(student_pairs(np.random.default_rng(seed), n), 2), threads=1
        ),
    ),
    "one-copy": (
        lambda: np.inf,
        paired(wide(6).draw, lambda x, z: np.c_[x[:, 0] ** 3, (x + z / 5)[:, 1:]]),
    ),
    "linear": (lambda: np.inf, paired(wide(6).draw, lambda x, z: rotated(x).astype(np.float32))),
    "layer": (lambda: np.inf, paired(wide(6).draw, lambda x, z: np.tanh(rotated(x)))),
    "rectified": (lambda: np.inf, paired(wide(6).draw, lambda x, z: rotated(x).clip(0))),
    "norm": (
        lambda: np.inf,
        paired(wide(6).draw, lambda x, z: np.c_[(x**2).sum(1), (x + z / 5)[:, 1:]]),
    ),
    "sometimes-equal": (
        lambda: np.inf,
        paired(wide(6).draw, lambda x, z: x + z / 5 * (z[:, :1] < 1.5)),
    ),
}
NARROW_6D = 6 * (np.log(10) + (0.01 + 0.25 - 1) / 2)
SUITES = {
    "far_apart": of_tasks(far_apart.TASKS),
    "finite": of_tasks(FINITE),
    "steps": of_tasks(STEPS),
    "held_out": of_tasks(HELD_OUT),
    "infinite": {name: (lambda: np.inf, of_draws(*draws)) for name, draws in INFINITE.items()},
    "rows": {
        kind: (lambda: NARROW_6D, dependent_rows(kind))
        for kind in ("weights", "cluster", "series", "chain", "resampled")
    },
    "dependence": DEPENDENCE,
    "information": {
        f"{name}-{d}d-{nats}": (lambda nats=nats: nats, information(d, nats, view))
        for d in (20, 60, 160)
        for nats in (10, 20, 40)
        for name, view in {"plain": lambda y: y, "cubed": lambda y: y**3}.items()
    },
}


def measure(name: str, truth: float, run: Run, rows: int, seeds: range) -> tuple[float, ...]:
    """An open interval covers only a truth above ln M."""
    start = time.process_time()
    results = [run(rows, seed) for seed in seeds]
    values = np.array([r.value for r in results])
    low, high = np.array([r.interval for r in results]).T
    covered = (low <= truth) & (truth <= high) & (np.isfinite(high) | (truth > np.log(rows)))
    error = np.mean(abs(values / truth - 1))
    modelled = np.mean([r.model_based for r in results])
    failures = {r.model_failure for r in results} - {None}
    print(
        f"{name:22} truth {truth:5.2f}  value {values.mean():5.2f}  error {error:6.1%}"
        f"  covered {covered.mean():4.0%}  width {np.median(high - low):5.2f}"
        f"  model-based {modelled:4.0%}  {(time.process_time() - start) / len(seeds):5.2f} s"
        f"  {'; '.join(failure[:30] for failure in failures if failure)}",
        flush=True,
    )
    return error, covered.mean(), modelled


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+", choices=SUITES)
    parser.add_argument("--rows", type=int, default=10_000, help="five times this for information")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the problems' names")
    given = parser.parse_args()
    for suite in given.suites:
        figures = []
        for index, (name, (truth, run)) in enumerate(SUITES[suite].items()):
            first = given.first_seed + index * given.runs
            if any(part in name for part in given.only):
                seeds = range(first, first + given.runs)
                figures.append(measure(name, truth(), run, given.rows, seeds))
        error, covered, modelled = np.mean(figures, 0) if figures else zeros(3)
        print(f"{suite}: error {error:.1%}, covered {covered:.1%}, model-based {modelled:.1%}\n")


if __name__ == "__main__":
    main()
