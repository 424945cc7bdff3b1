"""Whether rows in memory, streams, profiles and Dask give one answer.

python bench/routes.py level|power|gate|size [--runs N] [--cases PART] [--routes A,B] [--seed N]

`gate` needs the data that real_tables.py names. `size` prints the figures of the
fdiv that it imports: run it again on an earlier release to compare.
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable, Iterator
from ctypes import c_void_p
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

import fdiv
import level
import real_tables as real
import rows
from alternatives import ALTERNATIVES
from more_alternatives import MORE_ALTERNATIVES, changed, family, sometimes
from timing import duration, row, table

Options = dict[str, Any]
Sides = tuple[Any, Any]
Rng = np.random.Generator
FRAME: Options = {}  # the options of a new frame


def profile_of(data: Any, options: Options, **more: Any) -> fdiv.Profile:
    """A comparison may name weights that one side lacks."""
    if options.get("weights") not in getattr(data, "columns", []):
        options = options | {"weights": None}
    return fdiv.profile(data, **options, **(more if "like" in more else more | FRAME))


def against_profile(p: Any, q: Any, options: Options, sample: int = 0) -> Sides:
    return p, fdiv.Profile.from_bytes(profile_of(q, options, sample=sample).to_bytes())


def two_profiles(p: Any, q: Any, options: Options) -> Sides:
    reference = profile_of(q, options)
    return profile_of(p, options, like=reference), reference


def streamed(p: Any, q: Any, options: Options) -> Sides:
    """The two profiles that large files and Dask collections become, here of any size.

    tests/python/test_routes.py holds real files and collections to these.
    """
    from fdiv._library import Fallible
    from fdiv._profile import _made
    from fdiv._source import as_sample

    start_pair = Fallible("profile_start_pair", *[c_void_p] * 4)
    frame = fdiv.Profile(_made(start_pair, options | FRAME, as_sample(p, ""), as_sample(q, "")))
    return profile_of(p, options, like=frame), profile_of(q, options, like=frame)


ROUTES: dict[str, Callable[[Any, Any, Options], Sides]] = {
    "rows": lambda p, q, _: (p, q),
    "stream": streamed,
    "profile": against_profile,
    "two profiles": two_profiles,
    "profile with a sample": partial(against_profile, sample=2000),
}


def long_tail(rng: Rng, count: int, labels: int = 200, power: float = 1) -> np.ndarray:
    chances = np.arange(1, labels + 1) ** -float(power)
    return np.char.add("k", rng.choice(labels, count, p=chances / chances.sum()).astype(str))


def labelled(count: int, labels: int, power: float, other: int = 0) -> level.Case:
    def side(rng: Rng, n: int) -> pd.DataFrame:
        return pd.DataFrame({"kind": long_tail(rng, n, labels, power), "x": rng.normal(size=n)})

    return level.both(side, count, other)


def plain(case: level.Case) -> rows.Case:
    return lambda rng, _: (*case(rng), {})


NULLS: dict[str, rows.Case] = {
    **rows.CASES,
    **{name: plain(case) for name, case in level.SAME.items() if name not in rows.CASES},
    "200 labels with chances 1/k": plain(labelled(500, 200, 1)),
    "200 even labels, 500 rows against 20,000": plain(labelled(500, 200, 0, 20_000)),
    "3,000 labels, 20,000 rows against 1,000": plain(labelled(20_000, 3000, 0.9, 1000)),
    "AR(1) of 0.9, 60 rows": plain(level.both(level.series, 60)),
}


@cache
def standard_error(name: str) -> float:
    return rows.spreads(rows.CASES[name], 100)[1]


def shifted(name: str) -> rows.Case:
    return lambda rng, _: rows.CASES[name](rng, 3 * standard_error(name))


ONE_COLUMN = "bumps-1d fine-bumps-1d shift-1d scale-1d skew-1d unequal-shift-5d two-humps-5d "
ONE_COLUMN += "outliers-5d spike-4d counts-8d category-shares missing-share odd-units-4d"
CHANGES: dict[str, rows.Case] = {
    **{name: plain((ALTERNATIVES | MORE_ALTERNATIVES)[name]) for name in ONE_COLUMN.split()},
    "shift, 500 rows against 20,000": plain(changed(500, 1, lambda _, x: x + 0.12, 20_000)),
    "rounded to one decimal": plain(changed(300, 1, lambda _, x: x.round(1))),
    "a long tail": plain(changed(2000, 1, sometimes(0.02, lambda _, x: 4 * x))),
    "200 labels, a flatter tail": plain(
        family(lambda rng, power: {"kind": long_tail(rng, 1000, 200, power)}, 1, 0.9)
    ),
    "a rare event": plain(family(lambda rng, rate: rng.random(2000) < rate, 0.01, 0.02)),
    **{
        f"shift: {name}": shifted(name)
        for name in (
            "400 customers of 5 rows",
            "chain and draw",
            "importance weights",
            "AR(1) of 0.9 against one of 0.5",
        )
    },
}


def rates(cases: dict[str, rows.Case], asked: argparse.Namespace) -> Iterator[tuple[str, Any]]:
    """For each case and route: how often `test` rejects, and any column of `report`."""
    for index, (name, case) in enumerate(cases.items()):
        if not any(part in name for part in asked.cases.split("|")):
            continue
        found = np.zeros((len(asked.routes), 2))
        for run in range(asked.runs):
            p, q, options = case(np.random.default_rng([asked.seed, index, run]), 0)
            options = options | {"threads": 1, "seed": run}
            for counts, route in zip(found, asked.routes, strict=True):
                sides = ROUTES[route](p, q, options)
                counts += (
                    fdiv.test(*sides, **options).different,
                    bool(fdiv.report(*sides, joint=False, **options).drifted),
                )
        yield name, 100 * found / asked.runs


def show_rates(title: str, cases: dict[str, rows.Case], asked: argparse.Namespace) -> None:
    table(f"{title}, %: `test` / any column", *asked.routes)
    measured = []
    for name, found in rates(cases, asked):
        measured.append(found)
        row([name, *(f"{test:.1f} / {column:.1f}" for test, column in found)])
    row(["mean", *(f"{test:.1f} / {column:.1f}" for test, column in np.mean(measured, 0))])


def in_time_order(real: Any, name: str, kind: str, count: int, seed: int) -> Sides:
    """The incident on the table as it was recorded, with each side's rows in that order."""
    shuffled, draw = real.table, real.draw
    whole = real.TABLES[name]()
    real.table = lambda _: whole.iloc[:: 1 + len(whole) // 120_000].reset_index(drop=True)
    real.draw = lambda *arguments: tuple(map(np.sort, draw(*arguments)))
    try:
        return tuple(real.incident(name, kind, count, seed)[:2])
    finally:
        real.table, real.draw = shuffled, draw


def gate(asked: argparse.Namespace) -> None:
    """Holds each incident to a limit of 2.5 times its estimate from rows, and to 0.4 times that."""
    real.TABLES = {name: cache(load) for name, load in real.TABLES.items()}
    tally: Counter[tuple[str, str, str]] = Counter()
    for run in range(asked.runs):
        for name, kind, order in np.ndindex(len(real.TABLES), len(real.INCIDENTS), 2):
            case = list(real.TABLES)[name], list(real.INCIDENTS)[kind], asked.rows, asked.seed + run
            label = f"{case[0]}, {case[1]}, {'in time order' if order else 'shuffled'}"
            if not any(part in label for part in asked.cases.split("|")):
                continue
            p, q = in_time_order(real, *case) if order else real.incident(*case)[:2]
            value = fdiv.report(p, q, threads=1).joint.value
            limits = [x for x in (0.4 * value, max(2.5 * value, 0.05)) if 0.01 < x < 0.69]
            sides = {route: ROUTES[route](p, q, {"threads": 1}) for route in asked.routes}
            for limit in limits:
                found = {
                    route: fdiv.report(*both, fail_above=limit, threads=1).gate["status"]
                    for route, both in sides.items()
                }
                tally.update((route, found["rows"], status) for route, status in found.items())
                if asked.verbose and len(set(found.values())) > 1:
                    print(f"{label}, seed {case[3]}, js {value:.3f}, limit {limit:.3f}: {found}")
    statuses = ("passed", "undecided", "failed")
    table("from rows", *(f"{route}: {' / '.join(statuses)}" for route in asked.routes))
    for first in statuses:
        counts = ([str(tally[route, first, then]) for then in statuses] for route in asked.routes)
        row([first, *map(" / ".join, counts)])


def size(_: argparse.Namespace) -> None:
    rng = np.random.default_rng(0)
    tables = {
        "1,000 x 10": rng.normal(size=(1000, 10)),
        "200,000 x 10": rng.normal(size=(200_000, 10)),
        "200,000 x 10, a bootstrap": rng.normal(size=(200_000, 10))[
            rng.integers(200_000, size=200_000)
        ],
        "5,000 x 200": rng.normal(size=(5000, 200)),
        "50,000 mixed rows": level.mixed(rng, 50_000),
        "50,000 rows of 3,000 labels": labelled(50_000, 3000, 0.9)(rng)[0],
        "50,000 rows with a key": rows.customers(lambda *_: np.full(10_000, 5))(rng, 0),
        "50,000 rows with ids and times": level.mixed(rng, 50_000).assign(
            id=[f"order {k}" for k in range(50_000)],
            at=pd.date_range("2024", periods=50_000, freq="min").astype(str),
        ),
    }
    table("table", "bytes", "time", "bytes with `slices=0`", "time")
    for name, data in tables.items():
        cells = []
        for options in ({}, {"slices": 0}):
            times = []
            for _run in range(5):
                start = time.process_time()
                made = fdiv.profile(data, threads=1, **options)
                times.append(time.process_time() - start)
            cells += [f"{len(made.to_bytes()):,}", duration(min(times))]
        row([name, *cells])


if __name__ == "__main__":
    parts: dict[str, Callable[[argparse.Namespace], None]] = {
        "level": partial(show_rates, "false alarms", NULLS),
        "power": partial(show_rates, "power", CHANGES),
        "gate": gate,
        "size": size,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--runs", type=int, help="200, or 1 for the gate")
    parser.add_argument("--cases", default="", help="parts of their names, between bars")
    parser.add_argument("--routes", type=lambda text: text.split(","), default=list(ROUTES))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rows", type=int, default=4000, help="of each side of an incident")
    parser.add_argument("--slices", type=int, default=16, help="fewer than usual, to save time")
    parser.add_argument("--verbose", action="store_true", help="list the gate's disagreements")
    arguments = parser.parse_args()
    FRAME["slices"] = arguments.slices
    arguments.runs = arguments.runs or (1 if arguments.part == "gate" else 200)
    parts[arguments.part](arguments)
