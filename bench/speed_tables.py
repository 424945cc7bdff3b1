"""Whole runs on CSV files beside others' reading alone; memory; and frames beside arrays."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv

import fdiv
from timing import compare, duration, race, row, speed_table, table

PROGRAM = Path(fdiv.__file__).parents[2] / "fdiv"
THREADS = 2
RANDOM = np.random.default_rng(0)


def names(width: int) -> list[str]:
    return [f"x{j}" for j in range(width)]


def write_pair(folder: Path, rows: int, digits: int | None, with_text: bool = False) -> list[Path]:
    paths = [folder / f"{side}{rows}.csv" for side in "pq"]
    for shift, path in enumerate(paths):
        frame = pl.DataFrame(RANDOM.normal(0.1 * shift, size=(rows, 10)), names(10))
        if with_text:
            cities = pl.Series(["Lima", "Oslo", "New York", "Washington, D.C."])
            frame = frame.with_columns(x0=cities.gather(RANDOM.integers(0, 4, rows)))
        frame.write_csv(path, float_precision=digits)
    return paths


def command(paths: list[Path]) -> list[object]:
    return [PROGRAM, "estimate", *paths, "--method=sliced", f"--threads={THREADS}"]


def run(paths: list[Path]) -> None:
    subprocess.run(command(paths), check=True, stdout=subprocess.DEVNULL)


def peak_megabytes(paths: list[Path]) -> float:
    """By GNU time, since a child of this process would inherit its peak."""
    timed = subprocess.run(
        ["time", "--format=%M", *command(paths)], check=True, capture_output=True, text=True
    )
    return int(timed.stderr.split()[-1]) * 1024 / 1e6


def files(folder: Path) -> None:
    pa.set_cpu_count(THREADS)
    speed_table()
    for kind, digits, with_text in [
        ("6 decimals, one column of text", 6, True),
        ("17 digits", None, False),
        ("6 decimals", 6, False),
    ]:
        paths = write_pair(folder, 10**6, digits, with_text)
        readers = (pd.read_csv, pyarrow.csv.read_csv)
        reads = (lambda read=read, paths=paths: [read(path) for path in paths] for read in readers)
        ours, pandas, arrow = race(partial(run, paths), *reads, seconds=0)
        compare(f"two files of 1e6 x 10, {kind}", ours, "pandas.read_csv alone", pandas, 1)
        compare("the same", ours, "pyarrow.csv.read_csv alone", arrow)
    tenth, whole = race(partial(run, write_pair(folder, 10**5, 6)), partial(run, paths))
    table("measure", "found", "limit")
    row(["peak memory", f"{peak_megabytes(paths):.0f} MB", f"{2 * 160 + 64} MB"])
    row(["time for ten times the rows", f"{whole / tenth:.1f}x", "12x"])


def frames() -> None:
    table("rows x columns", "method", "array", "pandas", "polars", "pyarrow", "limit")
    for rows, width, method in [
        (100, 1, "rank"),
        (10**6, 1, "rank"),
        (100, 10, "sliced"),
        (10**4, 10, "sliced"),
        (10**6, 10, "sliced"),
        (2000, 768, "sliced"),
    ]:
        arrays = [RANDOM.normal(size=(rows, width)) for _ in "pq"]
        pandas = [pd.DataFrame(array, columns=names(width)) for array in arrays]
        polars = [pl.DataFrame(array, names(width), orient="row") for array in arrays]
        kinds = (arrays, pandas, polars, [frame.to_arrow() for frame in polars])
        jobs = (partial(fdiv.estimate, *pair, method=method, threads=THREADS) for pair in kinds)
        array, *others = race(*jobs, seconds=0.5)
        ratios = [f"{other / array:.2f}x" for other in others]
        row([f"{rows:,} x {width}", method, duration(array), *ratios, "2x"])


if __name__ == "__main__":
    frames()
    with tempfile.TemporaryDirectory() as scratch:
        files(Path(scratch))
