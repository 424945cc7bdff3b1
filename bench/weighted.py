"""The error of `kl` on the zoo, with Q drawn from a wider distribution and weighted back.

    python bench/weighted.py [--runs 10] [--rows 2000] [--method auto]

Q's rows are drawn from an even mixture of Q and P or, where P = Q, of Q and a copy of Q with twice
the spread. Their weights are exact and at most 2, so at least half of the rows are effective. Each
run is compared with one on as many unweighted rows of Q as were effective.
"""

import argparse
import time

import numpy as np

import fdiv
import zoo
from accuracy_runs import cached, seed_of
from timing import row, table


def wider(task: zoo.Task, is_null: bool) -> zoo.Law:
    q = task.q
    widened = zoo.Law(
        lambda rng, n: 2 * q.draw(rng, n), lambda x: q.log_density(x / 2) - x.shape[1] * np.log(2)
    )
    return zoo.mixture([q, widened if is_null else task.p])


def measure(name: str, run: int, rows: int, method: str) -> list[float]:
    """The share of effective rows, both errors, both coverages, and the times with and without."""
    task = zoo.TASKS[name]
    truth = cached(f"truth-{name}", task.truth)["kl"]
    rng, source = np.random.default_rng(seed_of(name, run)), wider(task, truth == 0)
    p, latent = task.view(task.p.draw(rng, rows)), source.draw(rng, rows)
    weights = np.exp(task.q.log_density(latent) - source.log_density(latent))
    effective = round(weights.sum() ** 2 / (weights @ weights))
    q = task.view(task.q.draw(rng, rows))

    def estimate(q: zoo.Array, **options: object) -> tuple[float, bool, float]:
        start = time.process_time()
        result = fdiv.estimate(p, q, "kl", method=method, threads=1, **options)
        seconds, (low, high) = time.process_time() - start, result.interval
        return zoo.error(result.value, truth), low <= truth + 1e-12 and truth <= high, seconds

    weighted, plain = estimate(task.view(latent), weights=(None, weights)), estimate(q[:effective])
    seconds = estimate(q)[2]
    return [effective / rows, weighted[0], plain[0], weighted[1], plain[1], weighted[2], seconds]


def show(name: str, means: zoo.Array) -> None:
    share, error, plain_error, covered, plain_covered, seconds, plain_seconds = means
    errors = [f"{error:.3f}", f"{plain_error:.3f}", f"{error / max(plain_error, 1e-3):.2f}"]
    coverage = [f"{covered:.0%}", f"{plain_covered:.0%}"]
    row([name, f"{share:.0%}", *errors, *coverage, f"{seconds / plain_seconds:.2f}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--method", default="auto")
    given = parser.parse_args()
    table("pair", "effective", "error", "unweighted", "ratio", "covered", "unweighted", "time")
    means = []
    for name in zoo.TASKS:
        runs = [measure(name, run, given.rows, given.method) for run in range(given.runs)]
        means.append(np.mean(runs, 0))
        show(name, means[-1])
    show("all", np.mean(means, 0))


if __name__ == "__main__":
    main()
