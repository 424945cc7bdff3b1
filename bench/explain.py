"""How well `explain` names the cause of planted incidents, and how long it takes.

    python bench/explain.py [--seeds 10] [--first-seed 5000] [--rows 4000] [--timed 1] [PART...]

incidents  those of real_tables.py, which says what it needs
more       others on the same tables
held-out   those of real_tables.py, and yet others, on other tables
wide       on generated tables of 100 to 1,000 correlated columns
nothing    false alarms on real rows, and on clustered, weighted and serial ones
share      the interval of `explained`, on normal tables

Times are processor times on one thread, as multiples of the default estimate's, for the first
`timed` seeds.
"""

import argparse
import time

import numpy as np
import pandas as pd
from scipy import special, stats

import fdiv
import incidents
from real_tables import INCIDENTS, TABLES, f1, incident

USUAL_TABLES = list(TABLES)
TABLES |= incidents.HELD_OUT_TABLES


def rows_of(segment, p):
    inside = np.ones(len(p), bool)
    for it in segment["conditions"]:
        x = p[it["column"]]
        if "labels" in it:
            inside &= x.isin(it["labels"]) | (x.isna() & (None in it["labels"]))
        else:
            inside &= x.between(it["low"], it["high"])
    return inside


def judge(p, q, cause, is_timed):
    start = time.process_time()
    found = fdiv.explain(p, q, threads=1)
    middle = time.process_time()
    figures = {"F1": f1(found.shifted, cause)}
    if is_timed:
        fdiv.estimate(p, q, threads=1)
        figures |= {"explain": middle - start, "estimate": time.process_time() - middle}
    if cause.kind and set(found.shifted) == cause.columns:
        figures |= {"kind": found.kind == cause.kind, "covers": found.explained["interval"][1] == 1}
    if cause.rows is not None:
        rows = rows_of(found.segments[0], p) if found.segments else np.zeros(len(p), bool)
        figures["overlap"] = (rows & cause.rows).sum() / (rows | cause.rows).sum()
    return figures


def show(runs):
    """A line for each incident, for each table, and for all."""
    measures = ["F1", "kind", "covers", "overlap", "explain", "estimate"]
    whole = pd.DataFrame(runs, columns=["incident", "table", *measures])
    whole = whole.astype(dict.fromkeys(measures, float))
    print("| | runs | F1 | kind right | covers 1 | overlap | time | at most |")
    print("| --- " * 8 + "|")
    groups = [group for by in ("incident", "table") for group in whole.groupby(by, sort=False)]
    for name, t in [*groups, ("all", whole)]:
        cells = [t.F1.mean(), t.kind.mean(), t.covers.mean(), t.overlap.dropna().median()]
        cells += [t.explain.mean() / t.estimate.mean(), (t.explain / t.estimate).max()]
        shown = " | ".join("" if np.isnan(x) else f"{x:.3g}" for x in cells)
        print(f"| {name} | {len(t)} | {shown} |", flush=True)
    print()


def on_real_tables(tables, kinds):
    runs = []
    for kind in kinds:
        make = incident if kind in INCIDENTS else incidents.other_incident
        for name in tables:
            for k, seed in enumerate(SEEDS):
                try:
                    made = make(name, kind, ARGUMENTS.rows, seed)
                except ValueError:  # the table has too few such columns
                    continue
                runs.append({"incident": kind, "table": name, **judge(*made, k < ARGUMENTS.timed)})
    show(runs)


def on_wide_tables():
    """Each seed takes the next structure and fault, and each third seed the next share."""
    runs, faults = [], list(incidents.WIDE)
    for w, width in enumerate((100, 300, 1000)):
        for k, seed in enumerate(SEEDS):
            structure = ("factors", "chain", "groups")[(k + w) % 3]
            fault, share = faults[(k + k // 6 + 2 * w) % 6], (0.25, 0.1, 0.02)[k // 3 % 3]
            made = incidents.wide_incident(structure, fault, width, share, seed)
            figures = judge(*made, k < ARGUMENTS.timed)
            runs.append({"incident": fault, "table": f"{width} columns", **figures})
    show(runs)


def unchanged(kind, rng):
    """One side's rows, and the options that go with them."""
    rows = 600
    x = rng.normal(size=(rows, 1)) + rng.normal(size=(rows, 4))
    extra = {}
    if kind == "clusters":
        unit = rng.integers(60, size=rows)
        x = (x + rng.normal(size=(60, 4))[unit]) * rng.lognormal(0, 0.3, (60, 1))[unit]
        extra = {"unit": unit + 100 * rng.integers(10**6)}
    elif kind == "series":
        for i in range(1, rows):
            x[i] += 0.8 * x[i - 1]
    elif kind == "weights":
        extra = {"w": rng.lognormal(0, 1, rows)}
    return {"a": x[:, 0], "b": np.exp(x[:, 1]), "c": x[:, 2].round(), "d": x[:, 3] > 1, **extra}


def on_nothing():
    def count(title, pairs, **options):
        named = [bool(fdiv.explain(p, q, threads=1, **options).kind) for p, q in pairs]
        print(f"| {title} | {len(named)} | {np.mean(named):.1%} |", flush=True)

    print("| nothing changed | runs | named |\n| --- | --- | --- |")
    for title, tables in ("real tables", USUAL_TABLES), ("held out", incidents.HELD_OUT_TABLES):
        seeds = range(SEEDS[0], SEEDS[0] + 6 * len(SEEDS))
        count(title, (incident(t, "nothing", ARGUMENTS.rows, s)[:2] for t in tables for s in seeds))
    options = {"clusters": {"cluster": "unit"}, "weights": {"weights": "w"}}
    for kind in "independent", "clusters", "weights", "series":
        rng = np.random.default_rng(SEEDS[0])
        pairs = ((unchanged(kind, rng), unchanged(kind, rng)) for _ in range(40 * len(SEEDS)))
        count(kind, pairs, **options.get(kind, {}))
    print()


def normal_pair(cause, remainder, rng, width=12):
    """Each side's mean and covariance: one plain cause, and a faint change in all the columns."""
    loadings = rng.normal(size=(width, 3))
    cov = loadings @ loadings.T + 2 * np.eye(width)
    cov /= np.sqrt(np.outer(cov.diagonal(), cov.diagonal()))
    root, size = np.linalg.cholesky(cov), rng.uniform(0.3, 1)
    mean = size * (cov[0] if cause == "mix" else np.eye(width)[0])
    if remainder == "means":
        mean += root @ rng.normal(0, 0.07, width)
    moved = root @ (np.eye(width) + (remainder == "links") * rng.normal(0, 0.03, cov.shape))
    return (mean, moved @ moved.T), (np.zeros(width), cov)


def true_js(sides, columns, rng, draws=5000):
    if not columns:
        return 0
    p, q = (stats.multivariate_normal(m[columns], c[np.ix_(columns, columns)]) for m, c in sides)
    x = np.concatenate([p.rvs(draws, rng), q.rvs(draws, rng)])
    chance = special.expit(p.logpdf(x) - q.logpdf(x))
    return np.log(2) - (special.entr(chance) + special.entr(1 - chance)).mean()


def on_shares(rows=1500):
    """The truth is the share of the columns that were named, whichever those are."""
    print("| cause | beside it | runs | median share | error | covered | too high | width |")
    print("| --- " * 8 + "|")
    for cause in "values", "mix":
        for remainder in "nothing", "means", "links":
            rng, runs = np.random.default_rng(SEEDS[0]), []
            while len(runs) < 20 * len(SEEDS):
                sides = normal_pair(cause, remainder, rng)
                found = fdiv.explain(
                    *(rng.multivariate_normal(*it, rows) for it in sides), threads=1
                )
                if found.kind:
                    rest = [c for c in found.columns if c not in found.altered]
                    whole, left, selected = (
                        true_js(sides, [int(c) for c in names], rng)
                        for names in (found.columns, rest, found.selected)
                    )
                    truth = np.clip(1 - (left - selected) / whole, 0, 1)
                    runs.append((truth, found.explained["value"], *found.explained["interval"]))
            truth, value, low, high = np.transpose(runs)
            covered = np.mean((low <= truth) & (truth <= high))
            print(
                f"| {cause} | {remainder} | {len(runs)} | {np.median(truth):.2f} "
                f"| {np.mean(value - truth):+.2f} | {covered:.1%} "
                f"| {np.mean(low > truth):.1%} | {np.median(high - low):.2f} |",
                flush=True,
            )


PARTS = {
    "incidents": lambda: on_real_tables(USUAL_TABLES, INCIDENTS),
    "more": lambda: on_real_tables(USUAL_TABLES, incidents.MORE),
    "held-out": lambda: [
        on_real_tables(incidents.HELD_OUT_TABLES, it) for it in (INCIDENTS, incidents.HELD_OUT)
    ],
    "wide": on_wide_tables,
    "nothing": on_nothing,
    "share": on_shares,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=5000)
    parser.add_argument("--rows", type=int, default=incidents.ROWS)
    parser.add_argument("--timed", type=int, default=1)
    ARGUMENTS = parser.parse_args()
    SEEDS = range(ARGUMENTS.first_seed, ARGUMENTS.first_seed + ARGUMENTS.seeds)
    for part in ARGUMENTS.parts:
        PARTS[part]()
