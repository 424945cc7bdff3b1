"""The estimate and the test given some columns, and the split of a metric.

    python bench/conditional.py PART... [--runs 200] [--only TEXT] [--each]

`level` and `real` count false alarms where rows were selected on the given columns. `power` sets
the test beside a classifier test after weighting, which needs LightGBM. `coverage` and `metric`
check intervals. `power` and the parts named real need the tables of real_tables.py.
A line pools the runs of a group of cases, and ends with the processor time of a run.
"""

from __future__ import annotations

import argparse
import functools
import math
import time
import zlib

import numpy as np
import pandas as pd
from scipy import signal, special, stats

import fdiv

# ---- Given columns X: each draws one side, as (columns, the mean of Y given X, options)


def normal(shift=1.0, width=1, mean=lambda x: x[:, 0], scale=1.0):
    def draw(rng, rows, current):
        x = rng.normal(size=(rows, width))
        x = x * scale + shift / np.sqrt(width) if current else x
        return {f"x{j}": x[:, j] for j in range(width)}, mean(x), {}

    return draw


def selected(chance, width, mean):
    def draw(rng, rows, current):
        x = rng.normal(size=(20 * rows, width))
        x = (x[rng.random(len(x)) < chance(x)] if current else x)[:rows]
        return {f"x{j}": x[:, j] for j in range(width)}, mean(x), {}

    return draw


def labelled(count, new=0.0):
    def draw(rng, rows, current):
        effects = np.random.default_rng(count).normal(size=count + 1)
        shares = np.r_[np.exp(effects[:-1] * 0.7 * current), 0]
        shares = shares / shares.sum() * (1 - new * current)
        shares[-1] = new * current
        label, x = rng.choice(count + 1, rows, p=shares), rng.normal(0.3 * current, 1, rows)
        return {"x0": x, "x1": np.char.add("l", label.astype(str))}, effects[label] + x, {}

    return draw


def gappy(rng, rows, current):
    x, is_missing = rng.normal(0.5 * current, 1, rows), rng.random(rows) < 0.1 + 0.3 * current
    return {"x0": np.where(is_missing, np.nan, x)}, np.where(is_missing, 2, x), {}


def clustered(size, of_cluster):
    def draw(rng, rows, current):
        unit = np.arange(rows) // size
        x = rng.normal(size=rows)[unit] * of_cluster + rng.normal(size=rows) * (1 - of_cluster)
        x += 0.6 * current
        return {"x0": x, "unit": unit + rows * current}, x, {"cluster": "unit"}

    return draw


def series(rng, rows):
    return signal.lfilter([0.6], [1, -0.8], rng.normal(size=rows + 100))[100:]


def serial(rng, rows, current):
    x = series(rng, rows) + 0.6 * current
    return {"x0": x}, x, {"serial": True}


def weighted(rng, rows, current):
    x = rng.normal(0.7 * current, 1, rows)
    return {"x0": x}, x, {"weights": "w"}


def curve(x):
    return np.sin(2 * x[:, 0]) + x[:, 0] ** 2 / 2


def dense(x):
    return 2 * x.sum(1) / np.sqrt(x.shape[1])


def nested(x):
    return 2.0 * (x[:, 0] > 0) * (x[:, 1] > 0.3) + x[:, 2]


# group: {case: (given columns, the noise of Y, rows of each side)}
GROUPS = {
    "one or two given columns": {
        "a shift": (normal(), 1, (1000, 1000)),
        "no shift": (normal(0), 1, (500, 500)),
        "a near copy": (normal(), 0.01, (1000, 1000)),
        "a curve, nearly exact": (normal(mean=curve), 0.02, (1000, 1000)),
        "a wider spread": (normal(0, 2, curve, 1.5), 0.3, (1000, 1000)),
    },
    "strong selection": {
        "a shift of 2": (normal(2, mean=curve), 0.3, (1000, 1000)),
        "a shift of 3.5": (normal(3.5, mean=curve), 0.3, (1000, 1000)),
        "a cut-off": (selected(lambda x: x[:, 0] > 0.2, 2, curve), 0.1, (1000, 1000)),
    },
    "an interaction in both the selection and Y": {
        "a nested condition": (
            selected(lambda x: 0.2 + 0.8 * (x[:, 0] > 0) * (x[:, 1] > 0.3), 5, nested),
            0.2,
            (1000, 1000),
        ),
        "a product of three": (
            selected(lambda x: special.expit(2 * x[:, :3].prod(1)), 4, lambda x: x[:, :3].prod(1)),
            0.3,
            (1000, 1000),
        ),
    },
    "30 or 150 given columns": {
        "30 given columns": (normal(1, 30, dense), 0.3, (500, 500)),
        "150 given columns": (normal(1, 150, dense), 0.5, (300, 300)),
    },
    "20 to 100 rows on a side": {
        "20 rows": (normal(), 0.5, (20, 20)),
        "60 rows": (normal(mean=curve), 0.3, (60, 60)),
        "50 rows against 2,000": (normal(), 0.5, (50, 2000)),
        "2,000 rows against 100": (normal(0.7), 0.5, (2000, 100)),
    },
    "labels and missing values": {
        "200 labels": (labelled(200), 0.3, (1000, 1000)),
        "a new label": (labelled(5, 0.2), 0.3, (500, 500)),
        "missing values": (gappy, 0.3, (500, 500)),
    },
    "clusters, series and weights": {
        "clusters of 5": (clustered(5, 0.5), 1, (1000, 1000)),
        "20 clusters with their own X": (clustered(50, 1), 1, (1000, 1000)),
        "a series": (serial, 1, (1000, 1000)),
        "weights": (weighted, 1, (1000, 1000)),
        "weights on 5,000 rows": (weighted, 1, (5000, 5000)),
    },
}
CASES = {name: case for group in GROUPS.values() for name, case in group.items()}


def side(name, rng, current):
    """The columns, the mean of Y given X, standard noise, and the options."""
    draw, _, sizes = CASES[name]
    rows = sizes[not current]
    columns, mean, options = draw(rng, rows, current)
    noise = rng.normal(size=rows)
    if "unit" in columns:
        noise = (noise + rng.normal(size=2 * rows)[columns["unit"]]) / np.sqrt(2)
    if options.pop("serial", False):
        noise = series(rng, rows)
    if "weights" in options and not current:  # importance sampling, with noise that is off centre
        noise = 1.2 * noise + 0.5
        columns["w"] = stats.norm.pdf(noise) / stats.norm.pdf(noise, 0.5, 1.2)
    return columns, mean, noise, options


def pair(name, rng, shift=0.0, slope=0.0):
    """Y given X moves by `shift` + `slope` x0 of its standard deviations. Gives the kl too."""
    sides = []
    for current in (False, True):
        columns, mean, noise, options = side(name, rng, current)
        moved = current * (shift + slope * np.nan_to_num(columns["x0"]))
        other = rng.exponential(size=len(mean))
        sides.append(columns | {"y": mean + CASES[name][1] * (noise + moved), "z": other})
    x = np.nan_to_num(CASES[name][0](rng, 20_000, True)[0]["x0"]) if slope else 0
    options["given"] = [column for column in columns if column.startswith("x")]
    return sides[1], sides[0], options | {"threads": 1}, np.mean((shift + slope * x) ** 2) / 2


def show(name, results, seconds):
    """Flags are shown as rates, and numbers as medians."""
    cells = [f"{len(results)} runs"]
    for key in dict.fromkeys(key for result in results for key in result):
        values = np.array([result[key] for result in results if key in result])
        is_flag = values.dtype == bool
        cells.append(f"{key} {values.mean():.1%}" if is_flag else f"{key} {np.median(values):.3g}")
    print(name, *cells, f"{1000 * seconds / len(results):.0f} ms", sep=" | ", flush=True)


def measure(groups, trial):
    """Shares each group's runs among its cases. `trial(case, seed)` gives a dict of figures."""
    wanted = asked.only.split("|")
    for group, cases in groups.items():
        names = [name for name in cases if any(text in name or text == group for text in wanted)]
        pooled, started = [], time.process_time()
        for name in names:
            first, since = zlib.crc32(name.encode()) % 10_000 * 100_000, time.process_time()
            runs = range(asked.first, asked.first + math.ceil(asked.runs / len(names)))
            results = [trial(name, first + run) for run in runs]
            pooled += results
            if asked.each and len(names) > 1:
                show(f"  {name}", results, time.process_time() - since)
        if pooled:
            show(group, pooled, time.process_time() - started)


def level(name, seed):
    p, q, options, _ = pair(name, np.random.default_rng(seed))
    return {"alarms": fdiv.test(p, q, seed=seed, **options).pvalue <= 0.05}


SELECTIONS = ["selected on one column", "selected on two columns", "a segment grew"]


def selection(kind, seed):
    import real_tables

    table = list(real_tables.TABLES)[seed % len(real_tables.TABLES)]
    p, q, cause = real_tables.incident(table, kind.split(",")[0], asked.rows, seed)
    columns = sorted(cause.columns)
    if "half" in kind:
        rest = np.random.default_rng(seed).permutation([c for c in p if c not in columns])
        columns += list(map(str, rest[: len(rest) // 2]))
    return p, q, columns


def real(kind, seed):
    p, q, columns = selection(kind, seed)
    return {"alarms": fdiv.test(p, q, given=columns, seed=seed, threads=1).pvalue <= 0.05}


def classifier_test(p, q, columns, seed):
    """Weighs Q by a cross-fitted ratio, trains on half of the rows, and tests on the other half."""
    import lightgbm

    rows = pd.concat([pd.DataFrame(p), pd.DataFrame(q)], ignore_index=True)
    for column in rows.select_dtypes(exclude="number"):
        rows[column] = rows[column].astype("category")
    label = np.arange(len(rows)) < len(pd.DataFrame(p))
    half = np.random.default_rng(seed).random(len(rows)) < 0.5

    ratio = fdiv.density_ratio(p, q, columns=columns, seed=seed, threads=1)
    weights = np.r_[np.ones(label.sum()), np.exp(ratio.held_out[1])]
    settings = {"objective": "binary", "num_leaves": 8, "num_threads": 1, "verbose": -1}
    data = lightgbm.Dataset(rows[half], label[half], weight=weights[half])
    held = lightgbm.train(settings | {"max_bin": 63}, data, 60).predict(rows[~half])
    means, variance = [], 0
    for own in (label[~half], ~label[~half]):
        w = weights[~half][own] / weights[~half][own].sum()
        means.append(w @ held[own])
        variance += np.sum((w * (held[own] - means[-1])) ** 2)
    return means[0] - means[1] > 1.645 * np.sqrt(variance)


def altered(fault, share):
    """A selection, and then a fault of real_tables.py in some rows of the other columns."""

    def draw(seed):
        import real_tables

        p, q, columns = selection(SELECTIONS[seed // 4 % 3], seed)
        pick = real_tables.Picker(p, np.random.default_rng(seed))
        pick.used = set(columns)
        broken, names = real_tables.INCIDENTS[fault](p, pick)
        where = pick.rng.random(len(p)) < share
        return p.assign(**{c: p[c].mask(where, broken[c]) for c in names}), q, columns

    return draw


def moved(name, **change):
    def draw(seed):
        p, q, options, _ = pair(name, np.random.default_rng(seed), **change)
        return p, q, options["given"]

    return draw


def flipped(seed):
    """A 0/1 outcome whose odds change within one corner of X."""
    rng, sides = np.random.default_rng(seed), []
    for current in (1, 0):
        x = rng.normal(0.4 * current, 1, (1000, 4))
        logit = x[:, 0] - x[:, 1] + 1.3 * current * (x[:, 2] > 0.3) * np.sign(x[:, 3])
        sides.append({f"x{j}": x[:, j] for j in range(4)})
        sides[-1]["y"] = 1.0 * (rng.random(1000) < special.expit(logit))
    return *sides, ["x0", "x1", "x2", "x3"]


def tangled(seed):
    """Three other columns gain a joint sign that no two of them show."""
    rng, sides = np.random.default_rng(seed), []
    for current in (1, 0):
        x, y = rng.normal(0.5 * current, 1, (2000, 1)), rng.normal(size=(2000, 3))
        is_set = rng.random(2000) < 0.45 * current
        y[is_set, 0] *= np.sign(y[is_set].prod(1))
        sides.append({"x": x[:, 0]} | {f"y{j}": y[:, j] + x[:, 0] / 4 for j in range(3)})
    return *sides, ["x"]


def relabelled(seed):
    """A label with a curved boundary in ten columns, which turns a little."""
    rng, sides = np.random.default_rng(seed), []
    for current in (1, 0):
        x = rng.normal(0.2 * current, 1, (2000, 10))
        logit = 2 * x[:, 0] * x[:, 1] + x[:, 2] + 1.5 * current * x[:, 3] * x[:, 4]
        sides.append({f"x{j}": x[:, j] for j in range(10)})
        sides[-1]["y"] = 1.0 * (rng.random(2000) < special.expit(logit))
    return *sides, [f"x{j}" for j in range(10)]


CHANGE_GROUPS = {
    "nothing": {
        "nothing, given 30 columns": moved("30 given columns"),
        "nothing, on real tables": altered("shuffled", 0),
    },
    "the mean of Y moves": {
        "Y moves": moved("a shift", shift=0.2),
        "Y's slope changes": moved("a wider spread", slope=0.15),
        "a near copy moves": moved("a near copy", shift=0.3),
        "Y moves, given 30 columns": moved("30 given columns", shift=0.3),
    },
    "an interaction appears": {
        "the odds change in a corner": flipped,
        "the odds gain an interaction": relabelled,
        "three columns gain a joint sign": tangled,
    },
    "a fault in a real table": {
        "shuffled in 8 %": altered("shuffled", 0.08),
        "noisy in 30 %": altered("noisy", 0.3),
        "swapped in 2 %": altered("swapped in a tenth", 0.2),
        "filled with the median in 5 %": altered("filled with the median", 1),
    },
}
CHANGES = {name: draw for group in CHANGE_GROUPS.values() for name, draw in group.items()}


def power(name, seed):
    p, q, columns = CHANGES[name](seed)
    found = {"fdiv": fdiv.test(p, q, given=columns, seed=seed, threads=1).pvalue <= 0.05}
    return found | ({"classifier": classifier_test(p, q, columns, seed)} if asked.peer else {})


def check_kl(p, q, truth, **options):
    try:
        result = fdiv.estimate(p, q, **options)
    except ValueError as error:
        if "do not overlap" not in str(error):
            raise
        return {"refused": True}
    low, high = result.interval
    figures = {"refused": False, "covered": low <= truth <= high, "too low": high < truth}
    return figures | ({"error": abs(result.value / truth - 1)} if truth > 0.1 else {})


def coverage(name, seed):
    """Runs take turns over no change, a weak one, a strong one and a change of slope."""
    change = [{}, {"shift": 0.3}, {"shift": 1.0}, {"slope": 0.5}][seed % 4]
    p, q, options, truth = pair(name, np.random.default_rng(seed), **change)
    return check_kl(p, q, truth, seed=seed, **options)


def real_coverage(kind, seed):
    """Real rows are selected, and a further column follows a real one and moves given it."""
    import real_tables

    p, q, columns = selection(kind, seed)
    rng, shift = np.random.default_rng(seed), [0, 0.3, 1][seed % 3]
    source = real_tables.Picker(q, rng).number()
    centre, spread = q[source].median(), q[source].std()
    for rows, moved in ((p, shift), (q, 0)):
        mean = np.tanh((rows[source].fillna(centre) - centre) / spread)
        rows["y"] = mean + 0.5 * (moved + rng.normal(size=len(rows)))
    return check_kl(p, q, shift**2 / 2, given=columns, seed=seed, threads=1)


# Each gives a loss from the mean of Y given X and standard normal noise, and its own mean given X.
LOSSES = {
    "normal": (lambda m, e: m + e, lambda m: m),
    "lognormal": (
        lambda m, e: np.exp(np.tanh(m / 2) + 1.5 * e),
        lambda m: np.exp(np.tanh(m / 2) + 1.125),
    ),
    "squared": (lambda m, e: (m + e) ** 2, lambda m: m**2 + 1),
    "0/1": (lambda m, e: m / 2 + e > 1.5, lambda m: special.ndtr(m / 2 - 1.5)),
}


def check_split(p, q, truths, **options):
    """The width is that of `conditional`, over that of a plain difference of the two means."""
    split = fdiv.explain(p, q, threads=1, **options).metric
    ends = {part: split[part]["interval"] for part in (*truths, "current", "reference")}
    plain = np.hypot(np.ptp(ends["current"]), np.ptp(ends["reference"]))
    covered = {part: ends[part][0] <= truths[part] <= ends[part][1] for part in truths}
    return covered | {"width": np.ptp(ends["conditional"]) / plain}


@functools.cache
def expected_loss(name, loss, current, change):
    rows = 50_000 if "given" in name else 400_000
    means = CASES[name][0](np.random.default_rng(0), rows, current)[1]
    return LOSSES[loss][1](means + change).mean()


def metric(name, seed):
    """Runs take turns over the losses, with and without a change given X."""
    rng, loss, change = np.random.default_rng(seed), list(LOSSES)[seed % 4], 0.4 * (seed // 4 % 2)
    sides = []
    for current in (True, False):
        columns, mean, noise, options = side(name, rng, current)
        sides.append(columns | {"loss": LOSSES[loss][0](mean + change * current, noise)})
    before, mixed, after = (
        expected_loss(name, loss, *state) for state in ((False, 0), (True, 0), (True, change))
    )
    truths = {"mix": mixed - before, "conditional": after - mixed}
    return check_split(*sides, truths, metric="loss", seed=seed, **options)


def real_metric(tilt, seed):
    """A real column is the metric, and rows are selected on others: nothing changes given them."""
    import real_tables

    whole = real_tables.table(["diamonds", "flights", "bike"][seed % 3])
    rng = np.random.default_rng(seed)
    pick = real_tables.Picker(whole, rng)
    chance, name = np.asarray(real_tables.TILTS[tilt](whole, pick), float), pick.number()
    p, q = (whole.iloc[rows] for rows in real_tables.draw(whole, chance, asked.rows, rng))
    has = whole[name].notna()
    mix = np.average(whole[name][has], weights=chance[has]) - whole[name].mean()
    return check_split(p, q, {"mix": mix, "conditional": 0}, metric=name, seed=seed)


PARTS = {
    "level": (GROUPS, level),
    "real": (
        {"real tables": [*SELECTIONS, "a segment grew, with half of the columns given"]},
        real,
    ),
    "power": (CHANGE_GROUPS, power),
    "coverage": (GROUPS, coverage),
    "real_coverage": ({"real tables": SELECTIONS}, real_coverage),
    "metric": (GROUPS, metric),
    "real_metric": ({"real tables": ["column", "product", "segment", "cells"]}, real_metric),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--runs", type=int, default=200, help="of each group")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--rows", type=int, default=1000, help="of each side of a real table")
    parser.add_argument("--only", default="", help="a group, cases with this text, or one of A|B")
    parser.add_argument("--each", action="store_true", help="show each case too")
    parser.add_argument("--no-peer", dest="peer", action="store_false")
    asked = parser.parse_args()
    for part in asked.parts:
        measure(*PARTS[part])
