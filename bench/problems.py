"""Random pairs of distributions with known kl, js and tv, on which `make tune` fits constants.

    problem = random_problem(7)       # the number decides everything
    p, q = problem.sample(run=0)
    problem.truth()                   # [kl, js, tv]

A family is a function from a generator and a number of columns to a path of pairs, whose difference
grows with a strength from 0 to 1. A problem picks the strength that gives a random kl, from none
through the limit of detection to samples that do not overlap.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import special

Array = np.ndarray
Rng = np.random.Generator
DIVERGENCES = ["kl", "js", "tv"]


def means_of_f(log_ratios: Array, weights: Array) -> Array:
    """kl, js and tv from points whose weights stand for (P + Q) / 2."""
    of_p, of_q = special.expit(log_ratios), special.expit(-log_ratios)
    kl = 2 * (of_p * np.maximum(log_ratios, -700) - of_p + of_q)
    js = np.log(2) - special.entr(of_p) - special.entr(of_q)
    means = np.array([kl, js, np.abs(of_p - of_q)]) @ weights / weights.sum()
    return np.where(means > 1e-12, means, 0)


@dataclass(frozen=True)
class Pair:
    """`draw(rng, rows, is_p)` gives the columns that differ, and `truth(draws)` the divergences."""

    draw: Callable[[Rng, int, bool], Array]
    truth: Callable[[int], Array]


def by_monte_carlo(draw: Callable[[Rng, int, bool], Array], log_ratio: Callable) -> Pair:
    def truth(draws: int) -> Array:
        rng = np.random.default_rng(1)
        found = np.concatenate([log_ratio(draw(rng, draws, is_p)) for is_p in (True, False)])
        return means_of_f(found, np.ones(len(found)))

    return Pair(draw, truth)


def normal(mean: Array, covariance: Array) -> Pair:
    """Against standard normal columns."""
    variances, axes = np.linalg.eigh(covariance)
    centre, scales = mean @ axes, np.sqrt(variances)

    def on_axes(rng: Rng, rows: int, is_p: bool) -> Array:
        z = rng.standard_normal((rows, len(mean)))
        return centre + scales * z if is_p else z

    def log_ratio(x: Array) -> Array:
        return (x**2 - ((x - centre) / scales) ** 2).sum(1) / 2 - np.log(scales).sum()

    truth = by_monte_carlo(on_axes, log_ratio).truth
    return Pair(lambda rng, rows, is_p: on_axes(rng, rows, is_p) @ axes.T, truth)


def contaminated(share: float, centre: Array, spread: float) -> Pair:
    """Standard normal columns, with a share of P in a further mode."""

    def mode(rng: Rng, rows: int) -> Array:
        return centre + spread * rng.standard_normal((rows, len(centre)))

    def draw(rng: Rng, rows: int, is_p: bool) -> Array:
        x = rng.standard_normal((rows, len(centre)))
        return np.where(rng.random((rows, 1)) < share * is_p, centre + spread * x, x)

    def truth(draws: int) -> Array:
        rng = np.random.default_rng(1)
        x = np.r_[mode(rng, draws), draw(rng, draws, False)]
        own = (x**2 - ((x - centre) / spread) ** 2).sum(1) / 2 - len(centre) * np.log(spread)
        log_ratios = np.logaddexp(np.log1p(-share), np.log(share + 1e-300) + own)
        return means_of_f(log_ratios, np.repeat([share, 2 - share], draws))

    return Pair(draw, truth)


def labelled(p: Array, q: Array) -> Pair:
    """One column of labels with these chances."""
    names = np.array([f"label {k}" for k in range(len(p))])
    return Pair(
        lambda rng, rows, is_p: names[rng.choice(len(p), (rows, 1), p=p if is_p else q)],
        lambda _: means_of_f(np.log(p / q), p + q),
    )


# ---- The families ---------------------------------------------------------------------------

Path = Callable[[float], Pair]
Family = Callable[[Rng, int], Path]


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def some(rng: Rng, columns: int) -> int:
    """One column, all of them (up to 24), or a number between."""
    most = min(columns, 24)
    return int(rng.choice([1, most, most, rng.integers(1, most + 1)]))


def means(rng: Rng, columns: int) -> Path:
    direction = rng.normal(size=some(rng, columns))
    direction /= np.linalg.norm(direction)
    return lambda t: normal(8 * t * direction, np.eye(len(direction)))


def covariances(rng: Rng, columns: int) -> Path:
    """The logarithm of P's covariance is diagonal, sparse, of low rank or dense."""
    width = max(some(rng, columns), min(columns, 2))
    noise, factors = rng.normal(size=(width, width)), rng.normal(size=(width, rng.integers(1, 3)))
    sparse = np.eye(width, k=1) * noise + np.eye(width) * (width == 1)
    kinds = [np.diag(noise[0] + rng.normal(0, 2)), sparse, factors @ factors.T, noise]
    change = kinds[rng.integers(len(kinds))] * rng.choice([-1, 1])
    values, axes = np.linalg.eigh(change + change.T)
    values *= 8 / np.abs(values).max()
    mean = rng.normal(size=width) * rng.choice([0, 0, 1])
    return lambda t: normal(t * mean, axes * np.exp(t * values) @ axes.T)


def modes(rng: Rng, columns: int) -> Path:
    direction = rng.normal(size=min(some(rng, columns), int(rng.choice([1, 1, 1, 3]))))
    centre = rng.uniform(2.5, 5.5) * direction / np.linalg.norm(direction)
    spread = log_uniform(rng, 0.3, 1)
    return lambda t: contaminated(0.9 * t, centre, spread)


def labels(rng: Rng, _: int) -> Path:
    """Every label's chance changes, or only that of the rarest."""
    count = round(log_uniform(rng, 2, 60))
    q = rng.dirichlet(np.full(count, log_uniform(rng, 1, 10))) + 0.003
    change = rng.normal(size=count) if rng.random() < 0.5 else (q == q.min()) * 1.0
    change *= rng.choice([-1, 1, 1]) * 8 / np.ptp(change)
    return lambda t: labelled(special.softmax(np.log(q) + t * change), q / q.sum())


def gammas(rng: Rng, columns: int) -> Path:
    width = some(rng, columns)
    shapes, (of_shape, of_scale) = rng.uniform(1, 6, width), rng.normal(size=(2, width))

    def pair(t: float) -> Pair:
        shape, scale = shapes * np.exp(t * of_shape), np.exp(2 * t * of_scale)
        constant = special.gammaln(shapes) - special.gammaln(shape) - shape * np.log(scale)

        def draw(rng: Rng, rows: int, is_p: bool) -> Array:
            return rng.gamma(shape if is_p else shapes, scale if is_p else 1, (rows, width))

        return by_monte_carlo(
            draw,
            lambda x: np.log(x + 1e-300) @ (shape - shapes) + x @ (1 - 1 / scale) + constant.sum(),
        )

    return pair


def clusters(rng: Rng, columns: int) -> Path:
    """A mixture whose weights change, and whose first component may move."""
    count, width = rng.integers(2, 7), min(columns, 8)
    centres, weights = rng.normal(0, 2.5, (count, width)), rng.normal(0, 0.5, count)
    change, move = rng.normal(0, 4, count), np.zeros_like(centres)
    move[0] = rng.normal(size=width) * rng.choice([0, 4]) / np.sqrt(width)

    def pair(t: float) -> Pair:
        sides = [(centres + s * move, special.softmax(weights + s * change)) for s in (0, t)]

        def draw(rng: Rng, rows: int, is_p: bool) -> Array:
            at, shares = sides[is_p]
            return at[rng.choice(count, rows, p=shares)] + rng.standard_normal((rows, width))

        def log_ratio(x: Array) -> Array:
            q, p = (np.exp(x @ at.T - (at**2).sum(1) / 2) @ shares for at, shares in sides)
            return np.log(p / q)

        return by_monte_carlo(draw, log_ratio)

    return pair


def sources(rng: Rng, columns: int) -> Path:
    """Rotated independent columns of equal variance, which are peaked or bimodal on one side."""
    width, is_peaked = min(some(rng, columns), 6), rng.random() < 0.6
    rotation = np.linalg.qr(rng.normal(size=(width, width)))[0]
    in_p = not is_peaked or rng.random() < 0.5

    def pair(t: float) -> Pair:
        sign, size = np.array([-1, 1]), 0.98 * t**0.25
        centres = sign * size * (not is_peaked)
        scales = np.sqrt(1 + is_peaked * sign * size - centres**2)

        def draw(rng: Rng, rows: int, is_p: bool) -> Array:
            z, half = rng.standard_normal((rows, width)), rng.integers(2, size=(rows, width))
            return (centres[half] + scales[half] * z if is_p == in_p else z) @ rotation

        def log_ratio(x: Array) -> Array:
            z = x @ rotation.T
            halves = -(((z[..., None] - centres) / scales) ** 2) / 2 - np.log(2 * scales)
            shaped = (np.logaddexp(halves[..., 0], halves[..., 1]) + z**2 / 2).sum(1)
            return shaped if in_p else -shaped

        return by_monte_carlo(draw, log_ratio)

    return pair


BENDS: list[Callable[[Array], Array]] = [
    lambda z: (z**2 - 1) / 1.4,
    lambda z: (np.abs(z) - 0.8) / 0.6,
    lambda z: np.sin(2 * z) / 0.7,
    lambda z: np.tanh(3 * z),
]


def random_bends(rng: Rng, width: int) -> Callable[[Array], Array]:
    """For each column, a curved function of one or two columns before it; 0 for the first."""
    weights, bends = np.zeros((width, width)), [BENDS[k] for k in rng.integers(4, size=width)]
    for j in range(1, width):
        weights[rng.integers(j, size=rng.integers(1, 3)), j] = 1
        weights[:, j] *= rng.normal(size=width)
        weights[:, j] /= np.linalg.norm(weights[:, j])
    return lambda z: np.stack(
        [bend(z @ weights[:, j]) * (j > 0) for j, bend in enumerate(bends)], 1
    )


def warps(rng: Rng, columns: int) -> Path:
    """A change of means and variances, seen through a curved map that is one-to-one."""
    width = int(np.clip(columns, 2, rng.integers(3, 10)))
    bends, size = random_bends(rng, width), log_uniform(rng, 0.4, 1.5)
    mean, logs = rng.normal(size=(2, width)) * [[3], [rng.choice([0, 2])]] / np.sqrt(width)

    def pair(t: float) -> Pair:
        plain = normal(t * mean, np.diag(np.exp(t * logs)))

        def draw(rng: Rng, rows: int, is_p: bool) -> Array:
            z = plain.draw(rng, rows, is_p)
            return z + size * bends(z)

        return Pair(draw, plain.truth)

    return pair


def dependences(rng: Rng, columns: int) -> Path:
    """P's columns come to follow curved functions of those before them."""
    width = int(np.clip(columns, 2, rng.integers(2, 10)))
    bends = random_bends(rng, width)

    def pair(t: float) -> Pair:
        size = 0.95 * t
        scales = np.where(np.arange(width) > 0, np.sqrt(1 - size**2), 1)

        def draw(rng: Rng, rows: int, is_p: bool) -> Array:
            x = z = rng.standard_normal((rows, width))
            for _ in range(width * is_p):  # each pass settles one more column
                x = size * bends(np.clip(x, -3, 3)) + scales * z
            return x

        def log_ratio(x: Array) -> Array:
            z = (x - size * bends(np.clip(x, -3, 3))) / scales
            return (x**2 - z**2).sum(1) / 2 - np.log(scales).sum()

        return by_monte_carlo(draw, log_ratio)

    return pair


def small_clusters(rng: Rng, columns: int) -> Path:
    """Separate clusters of fixed weights, each of which moves and stretches in its own way."""
    count, width = rng.integers(3, 13), min(columns, rng.integers(2, 5))
    centres = rng.normal(0, 4 * count ** (1 / width), (count, width))
    moves, logs = rng.normal(size=(2, count, width)) * rng.dirichlet([1, 1])[:, None, None] * 3
    axes = np.linalg.qr(rng.normal(size=(count, width, width)))[0]

    def pair(t: float) -> Pair:
        sides = [(centres + s * moves, np.exp(s * logs / 2)) for s in (0, t)]

        def draw(rng: Rng, rows: int, is_p: bool) -> Array:
            (at, scales), k = sides[is_p], rng.integers(count, size=rows)
            z = scales[k] * rng.standard_normal((rows, width))
            return at[k] + np.einsum("nij,nj->ni", axes[k], z)

        def log_density(x: Array, at: Array, scales: Array) -> Array:
            z = (x - at[:, None]) @ axes / scales[:, None]
            return np.logaddexp.reduce(-(z**2).sum(2) / 2 - np.log(scales).sum(1)[:, None])

        return by_monte_carlo(draw, lambda x: log_density(x, *sides[1]) - log_density(x, *sides[0]))

    return pair


SHAPES: list[Callable[[Array], Array]] = [
    lambda z: z,
    lambda z: np.exp(z),
    lambda z: np.round(np.exp(0.5 * z + 3)),
    lambda z: special.ndtr(z),
    lambda z: np.sinh(1.3 * z),
    lambda z: np.maximum(z - 0.3, 0) ** 2,
    lambda z: np.floor(np.clip(1.5 * z, -3, 3)),
    lambda z: np.where(z > 1.3, np.nan, z),
]
LOSSLESS = [SHAPES[k] for k in (0, 1, 3, 4)]

# Of three standard normal columns. `u` has four numbers from 0 to 1, which vary the form.
EFFECTS: list[Callable[[Array, Array], Array]] = [
    lambda z, u: z[:, 0] + u[0] * np.abs(z[:, 1]),
    lambda z, u: np.cos((1.5 + 4 * u[0]) * z[:, 0] + 6 * u[1]),
    lambda z, u: np.tanh(2 * z[:, 0]) * (z[:, 1] + u[0] - 0.5),
    lambda z, u: z[:, 0] - z[:, 1],
    lambda z, u: np.abs(z[:, 0] - z[:, 1]),
    lambda z, u: (z[:, 0] > 1.5 * u[0]) * (z[:, 1] > u[1] - 1) * 1.0,
    lambda z, u: np.where(z[:, 0] > u[0] - 0.5, z[:, 1] > 0, z[:, 2] < u[1]) * 1.0,
    lambda z, u: np.sin(1e3 * u[0] * np.floor(z[:, 0]) + 1e3 * u[1] * np.floor(z[:, 1] / 1.5) ** 3),
    lambda z, u: np.hypot(z[:, 0] - u[0], z[:, 1]),
]


def tables(rng: Rng, columns: int) -> Path:
    """Like a real table: skewed, rounded and near-collinear columns, zeros, missing values and
    labels. P is Q with rows kept by a chance that depends on up to three columns."""
    width, rank = max(columns, 3), rng.integers(1, 5)
    loadings = rng.normal(size=(rank, width)) * (rng.random((rank, width)) < 0.6)
    own = np.exp(rng.uniform(-2, 1, width))
    shapes = [
        (LOSSLESS if j < 3 else SHAPES)[rng.integers(4 if j < 3 else 8)] for j in range(width)
    ]
    effect, form = EFFECTS[rng.integers(len(EFFECTS))], rng.random(4)
    offset, floor = rng.uniform(-1.5, 0.5), rng.choice([0, 0.1])

    def latent(rng: Rng, rows: int, first: int) -> Array:
        z = rng.standard_normal((rows, rank)) @ loadings[:, :first]
        z += own[:first] * rng.standard_normal((rows, first))
        return z / np.sqrt((loadings**2).sum(0) + own**2)[:first]

    effects = effect(latent(rng, 400_000, 3), form)
    centre, spread = effects.mean(), effects.std() + 1e-9

    def pair(t: float) -> Pair:
        def chance(effects: Array) -> Array:
            return floor + (1 - floor) * special.expit(offset + 4 * t * (effects - centre) / spread)

        def draw(rng: Rng, rows: int, is_p: bool) -> Array:
            z, most = np.empty((0, width)), chance(effects[:2000].max() + 9 * spread)
            while len(z) < rows:
                more = latent(rng, rows, width)
                is_kept = most * rng.random(rows) < chance(effect(more, form))
                z = np.r_[z, more[is_kept] if is_p else more]
            return np.stack([shape(z[:rows, j]) for j, shape in enumerate(shapes)], 1)

        def truth(draws: int) -> Array:
            ratios = chance(effects[: 4 * draws])
            ratios /= ratios.mean()
            return means_of_f(np.log(ratios), 1 + ratios)

        return Pair(draw, truth)

    return pair


INTRICATE = [sources, warps, dependences, small_clusters]  # few rows can hide a large kl of these
FAMILIES = [means, labels, gammas, clusters, *INTRICATE]
FAMILIES += [modes] * 3 + [tables] * 3 + [covariances] * 4


# ---- Problems -------------------------------------------------------------------------------


def with_kl(path: Path, kl: float) -> Pair:
    """The pair on the path that has about this kl, or else the last."""
    low, high = np.log(1e-4), 0.0
    for _ in range(10):
        middle = (low + high) / 2
        low, high = (middle, high) if path(np.exp(middle)).truth(1500)[0] < kl else (low, middle)
    return path(np.exp(high) if kl else 0)


@dataclass(frozen=True)
class Problem:
    """A pair among normal columns that do not differ, seen through a one-to-one `view`."""

    name: str
    pair: Pair
    rows: tuple[int, int]
    columns: int
    seed: int
    view: Callable[[Array], Array] = field(default=lambda x: x)
    text_columns: int = 0

    def truth(self) -> Array:
        return self.pair.truth(100_000)

    def side(self, rng: Rng, is_p: bool) -> Any:
        rows = self.rows[not is_p]
        x, text = self.pair.draw(rng, rows, is_p), []
        noise = rng.standard_normal((rows, max(self.columns - x.shape[1], 0)))
        if x.dtype.kind == "U":
            x, text = x[:, :0].astype(float), [x[:, 0]]
        numbers = self.view(np.c_[x, noise])
        text += [
            np.array(list("abcdefgh"))[rng.binomial(7, 0.3, rows)] for _ in range(self.text_columns)
        ]
        return (
            {f"x{j}": column for j, column in enumerate([*numbers.T, *text])} if text else numbers
        )

    def sample(self, run: int) -> tuple[Any, Any]:
        rng = np.random.default_rng([self.seed, run])
        return self.side(rng, True), self.side(rng, False)


def random_view(rng: Rng) -> Callable[[Array], Array]:
    """Mixes the columns, or bends them, or both."""
    is_mixed, is_bent, seed = rng.random() < 0.6, rng.random() < 0.6, rng.integers(2**32)

    def view(x: Array) -> Array:
        width = x.shape[1]
        if is_mixed and width:
            noise = np.random.default_rng(seed).normal(size=(width, width))
            x = x @ (np.eye(width) + np.triu(noise, 1) / np.sqrt(width))
        return np.where(np.arange(width) % 2, x, x + np.abs(x) * x / 2 + x**2 / 3) if is_bent else x

    return view


STRENGTHS = {"none": 0.08, "near the limit of detection": 0.5, "0.1 to 3": 0.36, "3 to 25": 0.06}


def random_problem(
    number: int, strength: str | None = None, families: Sequence[Family] = tuple(FAMILIES)
) -> Problem:
    """`strength` names one of STRENGTHS, which is otherwise drawn with those chances."""
    rng = np.random.default_rng([18, number])
    family = families[number % len(families)]
    columns = rng.integers(
        *rng.choice([(1, 2), (2, 9), (9, 25), (25, 61)], p=[0.25, 0.3, 0.4, 0.05])
    )
    fewer = round(log_uniform(rng, *(600, 12_000) if family is tables else (80, 6000)))
    more = min(round(fewer * log_uniform(rng, 1, 10)), 12_000) if rng.random() < 0.25 else fewer
    rows = (fewer, more) if rng.random() < 0.7 else (more, fewer)
    noise = 1 / fewer + 1 / more
    weak, clear = noise * log_uniform(rng, 2, 70), log_uniform(rng, 0.1, 3)
    chances = [name == strength if strength else chance for name, chance in STRENGTHS.items()]
    kl = rng.choice([0, weak, clear, log_uniform(rng, 3, 25)], p=chances)
    pair = with_kl(family(rng, columns), kl)
    problem = Problem(family.__name__, pair, rows, columns, number)
    if family is tables:
        return replace(problem, text_columns=rng.integers(4))
    return replace(problem, view=random_view(rng)) if rng.random() < 0.4 else problem
