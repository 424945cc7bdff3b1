"""Figure 1 of Sreekumar, Zhang and Goldfeld (2021): the neural estimate as the sample grows.

    python bench/reproduce/figure1.py            a reduced run, in about two minutes
    python bench/reproduce/figure1.py --full     the whole protocol; it can be stopped and resumed
    python bench/reproduce/figure1.py --so-far   redraws from the runs that --full has finished

P is a standard normal cut to a box, and Q is uniform on the box.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from page import ROOT, picture, table
from scipy import integrate, special, stats

import fdiv

CACHE = ROOT / "build" / "reproduce" / "figure1.jsonl"

BOX = [(0.1, 2), (-1, 0), (2, 3), (-2, -1.5), (-1, 1)] * 2
LIMITS = {"kl": 10, "chi2": 100, "hellinger2": 10}  # the paper does not state its weight limit
# (d, the multiple of n^(1/5) that is the width): from which side the paper's kl converges.
SERIES = {(2, 1): "above", (5, 1): "both sides", (10, 1): "below", (10, 5): "above"}
SWEEP_WIDTHS = [2**i for i in range(8)]


class Protocol(NamedTuple):
    sizes: Sequence[int]
    sweep_sizes: Sequence[int]
    runs: int


FULL = Protocol([100_000 * 2**i for i in range(7)], [1000, 10_000, 100_000], 10)
REDUCED = Protocol([25_000 * 2**i for i in range(4)], [1000, 4000, 16_000], 3)


class Point(NamedTuple):
    divergence: str
    d: int
    n: int
    width: int


Values = dict[Point, dict[int, float]]  # each point's estimate in each run


@cache
def truth(divergence: str, d: int) -> float:
    """By quadrature, since the columns are independent."""

    def mean_on_q(f, low: float, high: float) -> float:
        density = stats.truncnorm(low, high).pdf
        return integrate.quad(lambda x: f(density(x) * (high - low)), low, high)[0] / (high - low)

    f = {"kl": lambda t: t * np.log(t), "chi2": np.square, "hellinger2": np.sqrt}[divergence]
    means = np.array([mean_on_q(f, *side) for side in BOX[:d]])
    return {"kl": means.sum(), "chi2": means.prod() - 1, "hellinger2": 2 - 2 * means.prod()}[
        divergence
    ]


def estimate(point: Point, run: int, threads: int | None) -> float:
    p, q = np.random.default_rng([run, point.d, point.n]).random((2, point.d, point.n), np.float32)
    for j, (low, high) in enumerate(BOX[: point.d]):
        start, end = special.ndtr([low, high])
        p[j] = special.ndtri(start + (end - start) * p[j].astype(np.float64))
        q[j] = low + (high - low) * q[j]
    settings = {"width": point.width, "weight_limit": LIMITS[point.divergence]}
    return fdiv.estimate(
        p.T, q.T, point.divergence, "neural", holdout=0, seed=run, threads=threads, **settings
    ).value


def series(protocol: Protocol, divergence: str, d: int, multiple: int) -> list[Point]:
    return [Point(divergence, d, n, multiple * round(n**0.2)) for n in protocol.sizes]


def sweep(n: int) -> list[Point]:
    return [Point("kl", 10, n, width) for width in SWEEP_WIDTHS]


def agenda(protocol: Protocol) -> Iterator[tuple[Point, int]]:
    """Every point gets one run before any gets another."""
    points = [point for n in protocol.sweep_sizes for point in sweep(n)]
    for divergence in LIMITS:
        curves = [series(protocol, divergence, *which) for which in SERIES]
        points += sorted((point for curve in curves for point in curve), key=lambda p: p.n)
    return ((point, run) for run in range(protocol.runs) for point in points)


def finished(path: Path) -> Values:
    values: Values = {}
    for line in path.read_text().splitlines() if path.exists() else []:
        *point, run, value = json.loads(line)
        values.setdefault(Point(*point), {})[run] = value
    return values


def measure(protocol: Protocol, path: Path | None, threads: int | None) -> Values:
    values = finished(path) if path else {}
    for point, run in agenda(protocol):
        if run in values.setdefault(point, {}):
            continue
        values[point][run] = estimate(point, run, threads)
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a") as file:
                print(json.dumps([*point, run, values[point][run]]), file=file)
    return values


def errors(values: Values, point: Point) -> np.ndarray:
    """Each run's estimate minus the truth."""
    return np.array(list(values[point].values())) - truth(point.divergence, point.d)


def mean_sizes(values: Values, points: Sequence[Point]) -> np.ndarray:
    return np.array([np.abs(errors(values, point)).mean() for point in points])


def curves(protocol: Protocol, values: Values, divergence: str) -> dict[tuple, list[Point]]:
    """The points that have a run, of each series that has two or more."""
    found = {
        which: [point for point in series(protocol, divergence, *which) if point in values]
        for which in SERIES
    }
    return {which: points for which, points in found.items() if len(points) > 1}


def label(d: int, multiple: int) -> str:
    return f"d = {d}" + (f", {multiple} times the width" if multiple > 1 else "")


def draw_convergence(protocol: Protocol, values: Values) -> str:
    shown = [divergence for divergence in LIMITS if curves(protocol, values, divergence)]
    figure = Figure((11, 6.5), layout="constrained")
    axes = figure.subplots(2, len(shown), sharex=True, squeeze=False)
    ends = np.array([protocol.sizes[0], protocol.sizes[-1]])
    for divergence, (above, below) in zip(shown, axes.T, strict=True):
        firsts = []
        for which, points in curves(protocol, values, divergence).items():
            n = [point.n for point in points]
            shares = [100 * errors(values, p) / truth(divergence, p.d) for p in points]
            (line,) = above.plot(n, [s.mean() for s in shares], "o-", ms=4, label=label(*which))
            low, high = [s.min() for s in shares], [s.max() for s in shares]
            above.fill_between(n, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
            below.loglog(n, sizes := mean_sizes(values, points), "o-", ms=4)
            firsts.append(sizes[0])
        above.axhline(0, color="black", linewidth=0.8)
        above.set_title(divergence)
        guide = stats.gmean(firsts) * np.sqrt(ends[0] / ends)
        below.loglog(ends, guide, "k--", linewidth=1, label="slope -1/2")
        below.set_xticks(protocol.sizes, [f"{n // 1000}" for n in protocol.sizes])
        below.set_xticks([], minor=True)
        below.set_xlabel("thousands of rows a side")
    axes[0, 0].set_ylabel("estimate - truth, % of truth (mean, range)")
    axes[1, 0].set_ylabel("mean absolute error")
    axes[0, 0].legend(frameon=False)
    axes[1, 0].legend(frameon=False)
    return picture(figure, "neural-convergence.png", "The estimate and its error against n")


def draw_sweep(protocol: Protocol, values: Values) -> str:
    figure = Figure((9, 3.5), layout="constrained")
    signed, size = figure.subplots(1, 2, sharex=True)
    for n in protocol.sweep_sizes:
        means = [errors(values, point).mean() for point in sweep(n)]
        signed.plot(SWEEP_WIDTHS, means, "o-", ms=4, label=f"n = {n:,}")
        size.loglog(SWEEP_WIDTHS, mean_sizes(values, sweep(n)), "o-", ms=4)
    signed.axhline(0, color="black", linewidth=0.8)
    signed.set(xlabel="width", ylabel="mean of estimate - truth")
    signed.legend(frameon=False)
    size.set(xlabel="width", ylabel="mean absolute error")
    size.set_xticks(SWEEP_WIDTHS, map(str, SWEEP_WIDTHS))
    size.set_xticks([], minor=True)
    return picture(figure, "neural-width.png", "The error against the width")


def run_counts(values: Values, points: Sequence[Point]) -> str:
    counts = [len(values[point]) for point in points]
    return str(counts[0]) if len(set(counts)) == 1 else f"{min(counts)} to {max(counts)}"


def side(values: Values, points: Sequence[Point]) -> str:
    """Of the truth, that the mean estimates lie on, where a t-test can tell."""
    runs = [errors(values, point) for point in points]
    clear = {e.mean() > 0 for e in runs if len(e) > 1 and stats.ttest_1samp(e, 0).pvalue < 0.05}
    if len(clear) == 1:
        return "above" if clear.pop() else "below"
    return "both sides" if clear else "within noise"


def disagreements(protocol: Protocol, values: Values) -> str:
    differing = [
        label(*which)
        for which, points in curves(protocol, values, "kl").items()
        if side(values, points) != SERIES[which]
    ]
    if not differing:
        return "Every kl series converges from the published side."
    return (
        f"The paper's side does not show for {' or for '.join(differing)}.\n"
        "Overfitting lifts the estimate and a tight class lowers it, so the side depends on the\n"
        "unstated weight limit; where both are below the sampling error, chance decides."
    )


def convergence_row(values: Values, which: tuple, points: Sequence[Point]) -> list[str]:
    last = points[-1]
    log_n = np.log([point.n for point in points])
    fit = stats.linregress(log_n, np.log(mean_sizes(values, points)))
    is_published = last.divergence == "kl"
    return [
        last.divergence,
        label(*which),
        run_counts(values, points),
        f"{truth(last.divergence, last.d):.4f}",
        f"{np.mean(list(values[last].values())):.4f} at {last.n:,}",
        "about -0.5" if is_published else "",
        f"{fit.slope:.2f}" + (f" ± {fit.stderr:.2f}" if len(points) > 2 else ""),
        SERIES[which] if is_published else "",
        side(values, points),
    ]


def sweep_row(values: Values, n: int) -> list[str]:
    means = [errors(values, point).mean() for point in sweep(n)]
    best = mean_sizes(values, sweep(n)).argmin()
    cells = [f"**{m:+.3f}**" if i == best else f"{m:+.3f}" for i, m in enumerate(means)]
    return [f"{n:,}", run_counts(values, sweep(n)), *cells]


def extent(protocol: Protocol, values: Values) -> str:
    if protocol is REDUCED:
        return "This is the reduced run; the paper takes ten runs at 100,000 to 6,400,000 rows."
    done = [run in values.get(point, {}) for point, run in agenda(protocol)]
    if all(done):
        return "This is the paper's full protocol."
    return (
        f"These are the paper's sizes, but only {sum(done)} of the full protocol's {len(done)} "
        "trainings:\nthe tables say how many of its ten runs each point holds. "
        "A slope from few runs is rough."
    )


def section(protocol: Protocol, values: Values) -> str:
    rows = [
        convergence_row(values, which, points)
        for divergence in LIMITS
        for which, points in curves(protocol, values, divergence).items()
    ]
    headings = ["divergence", "series", "runs a point", "truth", "estimate at the largest n"]
    headings += ["slope, published", "slope, measured", "side, published", "side, measured"]
    limits = ", ".join(f"{limit} for {name}" for name, limit in LIMITS.items())
    widths = [f"k = {width}" for width in SWEEP_WIDTHS]
    return f"""## The neural estimate as the sample grows

Figure 1 of Sreekumar, Zhang and Goldfeld (2021). P is a standard normal cut to a box in d
dimensions, and Q is uniform on it. Each estimate is the training value (`holdout=0`) of n^(1/5)
sigmoid units after 200 epochs, in batches of n / 1000. The paper does not state its weight limit;
here it is {limits}. It shows kl alone.
{extent(protocol, values)}

{draw_convergence(protocol, values)}

The slope is that of the mean absolute error against n on logarithmic axes, with its standard error.
A slope near -1 marks an error that is mostly overfitting, and one near 0 a class too narrow.
The side of the truth is judged on the sizes whose mean error passes a t-test at 0.05.

{table(headings, rows)}

{disagreements(protocol, values)}

### Width against rows

The same protocol for kl at d = 10, where the truth is {truth("kl", 10):.4f}, at fixed
widths k. A narrow network cannot follow the log ratio and falls short; a wide one fits the noise
of a small sample and overshoots. Each cell is the mean of the estimate minus the truth, in bold at
the width with the least absolute error.

{draw_sweep(protocol, values)}

{table(["n", "runs", *widths], [sweep_row(values, n) for n in protocol.sweep_sizes])}
"""


def run(full: bool) -> str:
    """Measures, redraws the figures, and returns the Markdown section."""
    protocol = FULL if full else REDUCED
    return section(protocol, measure(protocol, CACHE if full else None, None))


def so_far(path: Path = CACHE) -> str:
    """The same from the finished part of a full run, without training."""
    values = finished(path)
    if not curves(FULL, values, "kl"):
        raise SystemExit(f"{path} holds too few runs to draw: start them with --full")
    return section(FULL, values)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--full", action="store_true")
    mode.add_argument("--so-far", action="store_true")
    parser.add_argument("--cache", type=Path, default=CACHE, help="where --full keeps its runs")
    parser.add_argument("--threads", type=int, help="for --full")
    given = parser.parse_args()
    if given.full:
        measure(FULL, given.cache, given.threads)
    print(so_far(given.cache) if given.full or given.so_far else run(False))
