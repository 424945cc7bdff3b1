"""How often the default estimate's 95 % interval covers, on families that no fit has seen.

    python bench/random_coverage.py [--problems 600] [--first 10000] [--families unseen] [--list]

Each problem is run once, with the density models, which `make tune` leaves out. An interval that is
open above covers only a truth above ln M. `--list` also prints each interval for kl that misses.
"""

import argparse

import numpy as np

import fdiv
import more_problems
import problems
import unseen_problems
from problems import DIVERGENCES, STRENGTHS, Array, Problem
from sweep import covers
from timing import row, table

MODULES = {"unseen": unseen_problems, "design": more_problems, "fitted": problems}


def measure(problem: Problem, lists_misses: bool) -> Array:
    """Whether each divergence is covered; whether kl's interval is too low, open, and above 0."""
    truth = problem.truth()
    results = fdiv.estimate(*problem.sample(0), DIVERGENCES, seed=problem.seed, threads=1)
    ends = np.array([results[d].interval for d in DIVERGENCES])
    covered, (low, high) = covers(ends, truth, problem.rows[1]), ends[0]
    if lists_misses and not covered[0]:
        print(problem.seed, problem.name, problem.rows, problem.columns, f"{truth[0]:.3g}", ends[0])
    return np.r_[covered, high < truth[0], np.isinf(high), low > 0]


def show(name: str, runs: Array) -> None:
    row([name, str(len(runs)), *(f"{share:.1%}" for share in runs[:, :-1].mean(0))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=600, help="of each strength")
    parser.add_argument("--first", type=int, default=10_000, help="the first problem's number")
    parser.add_argument("--families", choices=MODULES, default="unseen")
    parser.add_argument("--list", action="store_true")
    options = parser.parse_args()
    numbers = range(options.first, options.first + options.problems)
    families = MODULES[options.families].FAMILIES
    table("kl of the problem", "runs", *DIVERGENCES, "kl too low", "kl open")
    found = []
    for strength in STRENGTHS:
        drawn = (problems.random_problem(number, strength, families) for number in numbers)
        found.append(np.array([measure(problem, options.list) for problem in drawn]))
        show(strength, found[-1])
    differing = np.concatenate(found[1:])
    show("above 0, and the interval excludes 0", differing[differing[:, -1] == 1])
    show("above 0, and it does not", differing[differing[:, -1] == 0])


if __name__ == "__main__":
    main()
