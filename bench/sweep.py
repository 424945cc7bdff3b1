"""How often the default estimate's 95 % interval covers, in every cell of a sweep.

    python bench/sweep.py [--runs 100] [--only WORDS] [--every 1] [--save FILE] [--against FILE]

A cell is a kind of change, a number of columns and of rows, and a kl; `make tune` sees no cell, but
the form of its formula was chosen with them in view. A
cell that covers under 90 % gets four times the runs, and if it still does, 200 fresh ones. An
interval that is open above covers only a truth above ln M. `--save` keeps the results, and
`--against` compares widths with those saved from another build, over the cells that it covers.
"""

import argparse
import json
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

import fdiv
import problems
from accuracy_runs import cached
from problems import DIVERGENCES, Array, Problem, contaminated, labelled, normal
from timing import row, table

TARGET = 0.9


def paths(d: int) -> dict[str, problems.Path]:
    zeros, lags = np.zeros(d), np.abs(np.subtract.outer(np.arange(d), np.arange(d)))
    q = np.array([0.01, 0.39, 0.3, 0.2, 0.1])
    found = {
        "shift of one": lambda t: normal(np.array([8 * t]), np.eye(1)),
        "wider one": lambda t: normal(zeros[:1], np.eye(1) * np.exp(4 * t)),
        "narrower one": lambda t: normal(zeros[:1], np.eye(1) * np.exp(-6 * t)),
        "extra mode": lambda t: contaminated(t / 2, np.array([4.0]), 0.5),
        "rare category": lambda t: labelled((1 - t / 2) * q + t / 2 * np.eye(5)[0], q),
    }
    several = {
        "shift of all": lambda t: normal(zeros + 4 * t, np.eye(d)),
        "scale of all": lambda t: normal(zeros, np.eye(d) * np.exp(2 * t)),
        "correlated pair": lambda t: normal(zeros[:2], (0.99 * t) ** lags[:2, :2]),
        "correlated chain": lambda t: normal(zeros, (0.99 * t) ** lags),
        "all correlated": lambda t: normal(zeros, (0.99 * t) ** (lags > 0)),
    }
    return found | several if d > 1 else found


def cells(words: str) -> Iterator[Problem]:
    """Weak differences are multiples of 1/N + 1/M, since the limit of detection is."""
    for d in (1, 5, 20):
        for rows in (100, 500, 2000, 10_000):
            weak = [multiple * 2 / rows for multiple in (2, 6, 18, 50)]
            for kind, path in paths(d).items():
                is_shift = kind.startswith("shift")
                for kl in [0] * (kind == "shift of one") + weak + [2] + [0.3, 4.5, 12] * is_shift:
                    name = f"{kind}, {d} columns, {rows} rows, kl {kl:g}"
                    if words in name:
                        pair = problems.with_kl(path, kl)
                        yield Problem(name, pair, (rows, rows), d, zlib.crc32(name.encode()))


def covers(ends: Array, truth: Array, rows_of_q: Array | int) -> Array:
    """The last axis of `ends` has the low and the high."""
    low, high = ends[..., 0], ends[..., 1]
    is_under = np.where(np.isinf(high), truth > np.log(rows_of_q), truth <= high + 1e-9)
    return (low <= truth + 1e-9) & is_under


def intervals(cell: Problem, runs: range) -> Array:
    results = (fdiv.estimate(*cell.sample(run), DIVERGENCES, seed=run, threads=1) for run in runs)
    return np.array([[result[d].interval for d in DIVERGENCES] for result in results])


def measure(cell: Problem, runs: int, again: int) -> dict[str, list[float]]:
    truth = np.array(cached(f"truth-{cell.name}", lambda: cell.truth().tolist()))

    def covered(ends: Array) -> Array:
        return covers(ends, truth, cell.rows[1]).mean(0)

    ends = intervals(cell, range(runs))
    if again and covered(ends).min() < TARGET:
        ends = np.r_[ends, intervals(cell, range(runs, 4 * runs))]
    if again and covered(ends).min() < TARGET:
        ends = intervals(cell, range(4 * runs, 4 * runs + again))
    return {
        "covered": covered(ends).tolist(),
        "width": np.median(ends[..., 1] - ends[..., 0], 0).tolist(),
        "runs": [len(ends)],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100, help="at 100 rows; fewer for more rows")
    parser.add_argument("--again", type=int, default=200, help="fresh runs of a doubtful cell")
    parser.add_argument("--only", default="", help="the cells whose names have these words")
    parser.add_argument("--every", type=int, default=1, help="take only every so many cells")
    parser.add_argument("--save", type=Path)
    parser.add_argument("--against", type=Path)
    options = parser.parse_args()
    found = {}
    table("cells near or under 90 %", "runs", *DIVERGENCES)
    for cell in islice(cells(options.only), 0, None, options.every):
        result = measure(cell, round(options.runs * (100 / cell.rows[0]) ** 0.25), options.again)
        if min(result["covered"]) < TARGET + 0.02:
            row([cell.name, str(result["runs"][0]), *(f"{c:.1%}" for c in result["covered"])])
        found[cell.name] = result
    if options.save:
        options.save.write_text(json.dumps(found))
    covered = np.array([it["covered"] for it in found.values()])
    table(f"{len(found)} cells", *DIVERGENCES)
    row(["mean coverage", *(f"{c:.1%}" for c in covered.mean(0))])
    row(["worst", *(f"{c:.1%}" for c in covered.min(0))])
    row(["cells under 90 %", *map(str, (covered < TARGET).sum(0))])
    if options.against:
        other = json.loads(options.against.read_text())
        shared = [name for name in found if name in other]
        width, theirs, covering = (
            np.array([of[name][key] for name in shared])
            for of, key in ((found, "width"), (other, "width"), (other, "covered"))
        )
        counts = (covering >= TARGET) & np.isfinite(theirs + width) & (theirs * width > 0)
        logs = (np.log(width[k, j] / theirs[k, j]) for j, k in enumerate(counts.T))
        row(["geometric mean width, over the other's", *(f"{np.exp(x.mean()):.3f}" for x in logs)])


if __name__ == "__main__":
    main()
