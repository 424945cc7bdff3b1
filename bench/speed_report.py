"""The report, with its page, beside Evidently's DataDriftPreset without one.

python bench/speed_report.py [real] [normal] [--seed 1]
"""

import argparse
import os
from functools import partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import fdiv
from real_tables import REAL_ROWS, incident
from timing import compare, race, row, speed_table

os.environ["DO_NOT_TRACK"] = os.environ["ITERATIVE_DO_NOT_TRACK"] = "1"  # Evidently's telemetry

from evidently import Report
from evidently.presets import DataDriftPreset

INCIDENTS = ["nothing", "shuffled", "units in a segment", "selected on one column"]


def tables(rows: int = 100_000, columns: int = 20) -> list[pd.DataFrame]:
    """Three columns move, one widens, and one takes up a link to another."""
    p, q = np.random.default_rng(0).normal(size=(2, rows, columns))
    p[:, :3] += 0.3
    p[:, 4] *= 1.3
    p[:, 6] += 0.3 * p[:, 7]
    return [pd.DataFrame(x, columns=[f"x{j}" for j in range(columns)]) for x in (p, q)]


def page(p: pd.DataFrame, q: pd.DataFrame, **options: object) -> str:
    return fdiv.report(p, q, **options).to_html()


def evidently(p: pd.DataFrame, q: pd.DataFrame) -> object:
    return Report([DataDriftPreset()]).run(p, q)


def on_real_tables(seed: int) -> None:
    ratios = []
    for name, rows in REAL_ROWS.items():
        for kind in INCIDENTS:
            p, q, _ = incident(name, kind, rows, seed)
            with threadpool_limits(2):
                theirs, ours = race(
                    partial(evidently, p, q), partial(page, p, q, threads=2), seconds=0, rounds=2
                )
            compare(f"{name}, {rows:,} rows, {kind}", ours, "Evidently", theirs, 3)
            ratios.append(theirs / ours)
    row(["geometric mean", "", "", "", f"{np.exp(np.log(ratios).mean()):.3g}x", "6x"])


def on_normal_columns(_seed: int) -> None:
    p, q = tables()
    for threads in sorted({1, len(os.sched_getaffinity(0))}):
        with threadpool_limits(threads):
            theirs, whole = race(
                partial(evidently, p, q),
                partial(page, p, q, threads=threads),
                rounds=2,
            )
        (columns,) = race(partial(page, p, q, threads=threads, joint=False), seconds=0.5)
        compare(f"whole report, threads={threads}", whole, "Evidently", theirs, 5)
        compare(f"columns alone, threads={threads}", columns, "Evidently", theirs, 50)


if __name__ == "__main__":
    parts = {"real": on_real_tables, "normal": on_normal_columns}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument(
        "--seed", type=int, default=1, help="picks the rows and the columns at fault"
    )
    asked = parser.parse_args()
    evidently(*tables(2000))  # its first call loads more code
    for part in asked.parts:
        speed_table()
        parts[part](asked.seed)
