"""How well `explain` names the cause of planted incidents, and how long it takes.

    python bench/explain.py [--seeds 10] [--first-seed 1000] [incidents] [more] [wide] [nothing]

`incidents` are those of real_tables.py, which says what it needs. `more` are others on the same
tables, and `wide` are on generated tables of 100 to 1,000 correlated columns. `nothing` counts
false alarms on rows that are independent, clustered, weighted or in series. Times are processor
times on one thread, as multiples of the default estimate's.
"""

import argparse
import time
from collections import defaultdict

import numpy as np
import pandas as pd
from scipy import special

import fdiv
from real_tables import INCIDENTS, TABLES, Cause, Picker, draw, f1, incident, scores, table

ROWS = 4000


def text_column(p, pick):
    """A column of labels that is tied to a number, or else any."""
    numbers = p[pick.measured].rank()
    ties = {
        c: (numbers.groupby(p[c]).transform("mean").var() / numbers.var() > 0.04).sum()
        for c in pick.labels
    }
    return pick.one_of([c for c in ties if ties[c] >= 2 and c not in pick.used] or pick.labels)


def change(p, pick, share, **columns):
    where = pick.rng.random(len(p)) < share
    return p.assign(**{c: p[c].mask(where, np.asarray(new)) for c, new in columns.items()})


def labels_shuffled(p, pick):
    c = text_column(p, pick)
    return change(p, pick, 1, **{c: pick.rng.permutation(p[c])}), [c]


def label_filled(p, pick):
    c = text_column(p, pick)
    return change(p, pick, 0.15, **{c: [p[c].mode()[0]] * len(p)}), [c]


def went_missing(p, pick, count=1):
    names = [pick.number() for _ in range(count)]
    return change(p, pick, 0.06, **{c: np.full(len(p), np.nan) for c in names}), names


def rescaled(p, pick, share=1.0, factor=1.2):
    c = pick.linked()
    return change(p.astype({c: float}), pick, share, **{c: p[c] * factor}), [c]


def moved(p, pick):
    c = pick.linked()
    return p.assign(**{c: p[c] + 0.3 * p[c].std()}), [c]


def rounded(p, pick):
    c = pick.linked()
    step = p[c].std() / 2
    return p.assign(**{c: (p[c] / step).round() * step}), [c]


def strong_and_weak(p, pick):
    p, first = INCIDENTS["shuffled"](p, pick)
    c = pick.number()
    return change(p.astype({c: float}), pick, 0.03, **{c: np.zeros(len(p)) - 1}), [*first, c]


def three_faults(p, pick):
    names = []
    for fault in INCIDENTS["partly shuffled"], moved, went_missing:
        p, more = fault(p, pick)
        names += more
    return p, names


def on_number(t, pick):
    return special.expit(1 + 1.5 * scores(t[pick.number()]))


def on_labels(t, pick):
    codes = t[pick.one_of(pick.labels)].factorize()[0]
    return pick.rng.permutation(np.linspace(0.25, 1, codes.max() + 1))[codes]


# How rows are selected, and then how they are altered.
MORE = {
    "labels shuffled": (None, labels_shuffled),
    "a label filled in": (None, label_filled),
    "missing in 6 %": (None, went_missing),
    "three missing together": (None, lambda p, pick: went_missing(p, pick, 3)),
    "a factor of 1.2": (None, rescaled),
    "times 100 in 3 %": (None, lambda p, pick: rescaled(p, pick, 0.03, 100)),
    "an offset": (None, moved),
    "rounded": (None, rounded),
    "a strong and a weak fault": (None, strong_and_weak),
    "three faults": (None, three_faults),
    "selected on labels": (on_labels, None),
    "cut off": (lambda t, pick: scores(t[pick.number()]) > -0.8, None),
    "the middle thinned": (lambda t, pick: 1.2 - np.exp(-(scores(t[pick.number()]) ** 2)), None),
    "selected, and shuffled": (on_number, INCIDENTS["shuffled"]),
    "selected, and missing": (on_labels, went_missing),
    "selected, and an offset": (on_number, moved),
}


def other_incident(name, kind, rows, seed):
    whole, rng = table(name), np.random.default_rng(seed)
    pick, (select, alter) = Picker(whole, rng), MORE[kind]
    chance = np.asarray(select(whole, pick), float) if select else np.ones(len(whole))
    p, q = (whole.iloc[i].reset_index(drop=True) for i in draw(whole, chance, rows, rng))
    selected = set(pick.used)
    p, names = alter(p, pick) if alter else (p, [])
    kind = "both" if select and alter else "mix" if select else "values"
    return p, q, Cause(kind, frozenset({*selected, *names}))


def correlated(structure, width, rng):
    """Both sides' rows, with unit variances."""
    x = rng.standard_normal((2 * ROWS, width), dtype=np.float32)
    if structure == "factors":
        loadings = rng.standard_normal((8, width), dtype=np.float32)
        x = 2.5 * x + rng.standard_normal((2 * ROWS, 8), dtype=np.float32) @ loadings
    elif structure == "chain":
        x = np.asfortranarray(x)
        for j in range(1, width):
            x[:, j] = 0.7 * x[:, j - 1] + 0.71 * x[:, j]
    else:  # groups of ten, skewed
        shared = rng.standard_normal((2 * ROWS, width // 10), dtype=np.float32)
        x = np.exp(0.4 * (x + np.repeat(shared, 10, axis=1)))
    return np.split((x - x.mean(0)) / x.std(0), 2)


WIDE = {
    "each shuffled": lambda x, rng: rng.permuted(x, axis=0),
    "shuffled together": lambda x, rng: rng.permutation(x),
    "partly shuffled": lambda x, rng: np.where(
        rng.random(x.shape) < 0.4, rng.permuted(x, axis=0), x
    ),
    "offset": lambda x, rng: x + 0.2 * rng.choice([-1, 1], x.shape[1]),
    "noisy": lambda x, rng: x + 0.5 * rng.standard_normal(x.shape),
    "negated": lambda x, rng: -x,
}


def wide_incident(structure, kind, width, share, seed):
    rng = np.random.default_rng(seed)
    p, q = correlated(structure, width, rng)
    names = rng.choice(width, max(int(share * width), 1), replace=False)
    p[:, names] = WIDE[kind](p[:, names], rng)
    frames = (pd.DataFrame(x, columns=[f"x{j}" for j in range(width)]) for x in (p, q))
    return *frames, Cause("values", frozenset(f"x{j}" for j in names))


def rows_of(segment, p):
    inside = np.ones(len(p), bool)
    for it in segment["conditions"]:
        x = p[it["column"]]
        if "labels" in it:
            inside &= x.isin(it["labels"]) | (x.isna() & (None in it["labels"]))
        else:
            inside &= x.between(it["low"], it["high"])
    return inside


def judge(p, q, cause):
    start = time.process_time()
    found = fdiv.explain(p, q, threads=1)
    middle = time.process_time()
    fdiv.estimate(p, q, threads=1)
    figures = {"F1": f1(found.shifted, cause), "named": bool(found.shifted)}
    figures |= {"explain": middle - start, "estimate": time.process_time() - middle}
    if cause.kind and set(found.shifted) == cause.columns:
        figures |= {"kind": found.kind == cause.kind, "covers": found.explained["interval"][1] == 1}
    if cause.rows is not None:
        rows = rows_of(found.segments[0], p) if found.segments else np.zeros(len(p), bool)
        figures["overlap"] = (rows & cause.rows).sum() / (rows | cause.rows).sum()
    return figures


def show(title, runs):
    """A line for each kind, and one for all."""
    print(f"| {title} | runs | F1 | kind right | covers 1 | named | overlap | time | at most |")
    print("| --- " * 9 + "|")
    for kind, figures in {**runs, "all": [run for some in runs.values() for run in some]}.items():
        t = pd.DataFrame(figures, columns=[*figures[0], "kind", "covers", "overlap"], dtype=float)
        t = t.loc[:, ~t.columns.duplicated()]
        cells = [t[name].mean() for name in ("F1", "kind", "covers", "named")]
        cells += [t.overlap.dropna().median(), t.explain.sum() / t.estimate.sum()]
        cells += [(t.explain / t.estimate).max()]
        shown = " | ".join("" if np.isnan(x) else f"{x:.3g}" for x in cells)
        print(f"| {kind} | {len(t)} | {shown} |", flush=True)
    print()


def on_real_tables(title, make, kinds, seeds):
    runs = defaultdict(list)
    for kind in kinds:
        for name in TABLES:
            for seed in seeds:
                try:
                    made = make(name, kind, ROWS, seed)
                except ValueError:  # the table has too few such columns
                    continue
                runs[kind].append(judge(*made))
    show(title, runs)


def on_wide_tables(seeds):
    runs = defaultdict(list)
    for width in 100, 300, 1000:
        for k, seed in enumerate(seeds):
            for s, structure in enumerate(("factors", "chain", "groups")):
                kind, share = (
                    list(WIDE)[(k + 2 * s) % len(WIDE)],
                    (0.25, 0.1, 0.02)[(k // 2 + s) % 3],
                )
                figures = judge(*wide_incident(structure, kind, width, share, seed))
                runs[f"{width} columns, {structure}"].append(figures)
    show("wide", runs)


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


def on_nothing(seeds):
    options = {"clusters": {"cluster": "unit"}, "weights": {"weights": "w"}}
    print("| nothing changed | runs | named |\n| --- | --- | --- |")
    for kind in "independent", "clusters", "weights", "series":
        rng = np.random.default_rng(seeds[0])
        pairs = ((unchanged(kind, rng), unchanged(kind, rng)) for _ in range(40 * len(seeds)))
        named = [
            bool(fdiv.explain(*pair, threads=1, **options.get(kind, {})).kind) for pair in pairs
        ]
        print(f"| {kind} | {len(named)} | {np.mean(named):.1%} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["incidents", "more", "wide", "nothing"])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=1000)
    arguments = parser.parse_args()
    chosen = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    parts = {
        "incidents": lambda: on_real_tables("incident", incident, INCIDENTS, chosen),
        "more": lambda: on_real_tables("other incident", other_incident, MORE, chosen),
        "wide": lambda: on_wide_tables(chosen),
        "nothing": lambda: on_nothing(chosen),
    }
    for part in arguments.parts:
        parts[part]()
