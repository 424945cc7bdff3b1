"""The report, with its page, beside Evidently's DataDriftPreset without one."""

import os
from functools import partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import fdiv
from timing import compare, race, speed_table

os.environ["DO_NOT_TRACK"] = os.environ["ITERATIVE_DO_NOT_TRACK"] = "1"  # Evidently's telemetry

from evidently import Report
from evidently.presets import DataDriftPreset


def tables(rows: int = 100_000, columns: int = 20) -> list[pd.DataFrame]:
    """Three columns move, one widens, and one takes up a link to another."""
    p, q = np.random.default_rng(0).normal(size=(2, rows, columns))
    p[:, :3] += 0.3
    p[:, 4] *= 1.3
    p[:, 6] += 0.3 * p[:, 7]
    return [pd.DataFrame(x, columns=[f"x{j}" for j in range(columns)]) for x in (p, q)]


def page(p: pd.DataFrame, q: pd.DataFrame, **options: object) -> str:
    return fdiv.report(p, q, **options).to_html()


def main() -> None:
    p, q = tables()
    Report([DataDriftPreset()]).run(p[:2000], q[:2000])  # its first call loads more code
    speed_table()
    for threads in sorted({1, len(os.sched_getaffinity(0))}):
        with threadpool_limits(threads):
            theirs, whole = race(
                partial(Report([DataDriftPreset()]).run, p, q),
                partial(page, p, q, threads=threads),
                rounds=2,
            )
        (columns,) = race(partial(page, p, q, threads=threads, joint=False), seconds=0.5)
        compare(f"whole report, threads={threads}", whole, "Evidently", theirs, 5)
        compare(f"columns alone, threads={threads}", columns, "Evidently", theirs, 50)


if __name__ == "__main__":
    main()
