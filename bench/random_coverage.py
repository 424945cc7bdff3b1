"""How often the default estimate's 95 % interval covers, on random problems that no fit has seen.

    python bench/random_coverage.py [--problems 600] [--first 10000] [--list]

Each problem is run once, with the density models, which `make tune` leaves out. An interval that is
open above covers only a truth above ln M. `--list` also prints each interval for kl that misses.
"""

import argparse

import numpy as np

import fdiv
from problems import DIVERGENCES, STRENGTHS, Array, random_problem
from sweep import covers
from timing import row, table


def measure(number: int, strength: str, lists_misses: bool) -> Array:
    """Whether each divergence is covered; whether kl's interval is too low; whether it is open."""
    problem = random_problem(number, strength)
    truth = problem.truth()
    results = fdiv.estimate(*problem.sample(0), DIVERGENCES, seed=number, threads=1)
    ends = np.array([results[d].interval for d in DIVERGENCES])
    covered = covers(ends, truth, problem.rows[1])
    if lists_misses and not covered[0]:
        print(number, problem.name, problem.rows, problem.columns, f"{truth[0]:.3g}", ends[0])
    return np.r_[covered, ends[0, 1] < truth[0], np.isinf(ends[0, 1])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=600, help="of each strength")
    parser.add_argument("--first", type=int, default=10_000, help="the first problem's number")
    parser.add_argument("--list", action="store_true")
    options = parser.parse_args()
    numbers = range(options.first, options.first + options.problems)
    table("kl of the problem", *DIVERGENCES, "kl too low", "kl open")
    for strength in STRENGTHS:
        shares = np.mean([measure(number, strength, options.list) for number in numbers], 0)
        row([strength, *(f"{share:.1%}" for share in shares)])


if __name__ == "__main__":
    main()
