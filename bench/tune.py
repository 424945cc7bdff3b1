"""Refits the FITTED constants of src/inference/tuning.def on bench/problems.py, and rewrites them.

    make tune                     # or: python bench/tune.py build/libtuning.so [--problems 1200]

Each problem is drawn and fitted many times, and the fits' figures are kept beside the library until
that changes. The search then calls only the library's formula (src/ratio/interval.h).

The constants named value_* minimise the mean relative error. The others minimise the logarithm of
each problem's mean width, plus two penalties. One grows with the cube of the rate of misses for the
problem's worst divergence. It levels off, so that a difference which no learner can see does not
widen every interval; in the intricate families, a run whose interval includes 0 does not count. The
other is for intervals that exclude 0. It grows with a miss's distance, and does not level off.
"""

import argparse
import ctypes
import os
import re
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from scipy import optimize, special

import problems
from accuracy_runs import cached
from fdiv._options import options_for
from fdiv._weights import as_samples
from problems import DIVERGENCES, Array

TUNING = Path(__file__).parents[1] / "src/inference/tuning.def"
FITTED = re.compile(r"^(FITTED\((\w+), +)([^,]+), +", re.MULTILINE)
MODEL_DOUBTFUL_KL = float(re.findall(r"model_doubtful_kl, +([^,]+)", TUNING.read_text())[0])
MISS_PENALTY = 10  # against the logarithm of the width; a rate of 30 % gets half of it
DISTANCE_PENALTY = 20  # on ln(1 + a miss's distance over the width)
SOFTENING = np.array([0.05, 0.0125, 0.1])  # is added to the truth, for a relative error
WEIGHT_OF_EQUAL = 3  # of a pair of equal distributions, in the error of the value


class Fits:
    """Arrays have an axis of runs, and then one of divergences."""

    def __init__(self, library: Path, count: int, runs: int):
        self.library = ctypes.CDLL(str(library.resolve()))
        self.library.tuning_figures.argtypes = [ctypes.c_void_p] * 5
        self.library.tuning_intervals.argtypes = (
            [ctypes.c_void_p] * 2 + [ctypes.c_size_t] + [ctypes.c_void_p] * 3
        )
        self.options = options_for(divergence=DIVERGENCES, threads=1)
        path = library.with_name(f"figures-{zlib.crc32(library.read_bytes()):x}-{count}-{runs}.npz")
        if not path.exists():
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                found = zip(*pool.map(partial(self.fit, runs=runs), range(count)), strict=True)
            np.savez(path, *map(np.concatenate, found))
        self.figures, self.truths, self.problem = np.load(path).values()
        self.runs = np.bincount(self.problem)
        is_intricate = [family in problems.INTRICATE for family in problems.FAMILIES]
        self.is_intricate = np.take(is_intricate, self.problem[:, None], mode="wrap")

    def fit(self, number: int, runs: int) -> tuple[Array, Array, Array]:
        """Fewer runs for more rows."""
        problem, error = problems.random_problem(number), ctypes.create_string_buffer(512)
        recipe = zlib.crc32(Path(problems.__file__).read_bytes())
        truth = cached(f"problem-{recipe:x}-{number}", lambda: problem.truth().tolist())
        runs = round(runs * (100 / min(problem.rows)) ** 0.25)
        figures = np.zeros((runs, len(DIVERGENCES), self.library.tuning_figure_count()))
        for run, out in enumerate(figures):
            samples = as_samples(*problem.sample(run), {}, "estimate")
            if self.library.tuning_figures(*samples, self.options, out.ctypes.data, error):
                raise RuntimeError(error.value.decode())
        return figures, np.tile(truth, (runs, 1)), np.full(runs, number)

    def intervals(self, constants: Array) -> Array:
        """The value, the low and the high end, along a new first axis."""
        out, error = np.empty((*self.truths.shape, 3)), ctypes.create_string_buffer(512)
        arrays = self.figures.ctypes.data, len(out), constants.ctypes.data, out.ctypes.data
        if self.library.tuning_intervals(self.options, *arrays, error):
            raise RuntimeError(error.value.decode())
        return np.moveaxis(out, -1, 0)

    def by_problem(self, x: Array) -> Array:
        return np.add.reduceat(x, np.cumsum(self.runs) - self.runs) / self.runs[:, None]

    def value_loss(self, constants: Array) -> float:
        value, _, high = self.intervals(constants)
        errors = np.minimum(np.abs(value - self.truths) / (self.truths + SOFTENING), 1)
        weights = np.where(self.truths == 0, WEIGHT_OF_EQUAL, np.isfinite(high))
        return float(10 * self.by_problem(weights * errors).mean())

    def interval_loss(self, constants: Array) -> float:
        """A miss counts smoothly. An open interval does not count, nor a kl that models check."""
        value, low, high = self.intervals(constants)
        is_closed = np.isfinite(high) & (value <= MODEL_DOUBTFUL_KL)
        width = np.where(is_closed, high - low, 1) + 1e-9
        beyond = np.maximum(self.truths - high, np.where(low > 0, low - self.truths, -np.inf))
        counts = is_closed & ((low > 0) | ~self.is_intricate)
        misses = special.expit(beyond / (0.025 * width)) * counts
        distances = np.log1p(np.maximum(beyond, 0) / width) * is_closed * (low > 0)
        rate, runs = self.by_problem(misses), self.runs[:, None]
        square = np.maximum(rate**2 * runs - self.by_problem(misses**2), 0) / (runs - 1)  # unbiased
        steep = (square.max(1, keepdims=True) / 0.3**2) ** 1.5
        penalty = MISS_PENALTY * steep / (1 + steep)
        penalty = penalty + DISTANCE_PENALTY * self.by_problem(distances)
        return float((np.log(self.by_problem(width * is_closed) + 1e-9) + penalty).mean())


def refit(loss: Callable[[Array], float], constants: Array, chosen: Array) -> None:
    """By their logarithms, with a faint pull to the old values where the problems say nothing."""
    old = np.log(constants[chosen])

    def loss_at(logs: Array) -> float:
        constants[chosen] = np.exp(logs)
        return loss(constants) + 1e-3 * float(np.sum((logs - old) ** 2))

    settings = {"eps": 1e-3, "maxiter": 25, "ftol": 1e-5}
    best = optimize.minimize(loss_at, old, method="L-BFGS-B", options=settings).x
    constants[chosen] = [float(f"{x:.3g}") for x in np.exp(best)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("--problems", type=int, default=1200)
    parser.add_argument("--runs", type=int, default=30, help="at 100 rows")
    options = parser.parse_args()
    fits, text = Fits(options.library, options.problems, options.runs), TUNING.read_text()
    _, names, values = zip(*FITTED.findall(text), strict=True)
    constants, of_value = np.array(values, float), np.char.startswith(names, "value_")
    for loss, chosen in (fits.value_loss, of_value), (fits.interval_loss, ~of_value):
        before = loss(constants)
        refit(loss, constants, chosen)
        best = loss(constants)
        print(f"{loss.__name__} on {len(fits.problem):,} fits: from {before:.4f} to {best:.4f}")
        for k in np.flatnonzero(chosen):
            without = loss(np.where(np.arange(len(names)) == k, 0, constants)) - best
            print(
                f"  {names[k]:22} {values[k]:>6} to {constants[k]:<6g} at 0 it costs {without:.4f}"
            )
    new = iter(constants)
    TUNING.write_text(FITTED.sub(lambda found: f"{found[1]}{f'{next(new):g},':6} ", text))


if __name__ == "__main__":
    main()
