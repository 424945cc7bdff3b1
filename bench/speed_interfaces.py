"""Each job through C, Python and the command line; then under other builds and instruction sets.

Arguments are other build folders to compare with this one, such as one made with CC=clang.
"""

import ctypes
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import fdiv
import real_tables
from inputs import normal
from timing import duration, race, row, table

BUILD = Path(fdiv.__file__).parents[2]
SECONDS = 0.1
SEED = 7


class Job(NamedTuple):
    command: str
    function: Callable
    options: dict
    tables: int = 2


def synthetic(p, q, training, **options):
    return fdiv.report(p, q, training=training, **options)


JOBS = {
    "rank": Job("estimate", fdiv.estimate, {"method": "rank"}),
    "sliced": Job("estimate", fdiv.estimate, {"method": "sliced"}),
    "neural": Job("estimate", fdiv.estimate, {"method": "neural"}),
    "auto": Job("estimate", fdiv.estimate, {}),
    "test": Job("test", fdiv.test, {}),
    "report": Job("report", fdiv.report, {}),
    "report, with training rows": Job("report", synthetic, {}, tables=3),
    "explain": Job("explain", fdiv.explain, {}),
    "monitor": Job("monitor", fdiv.monitor, {"every": 250}),
    "changes": Job("changes", fdiv.change_points, {}, tables=1),
    "mi": Job("mi", fdiv.mutual_information, {}),
    "transport": Job("transport", fdiv.transport, {"steps": 50}),
    "profile": Job("profile", fdiv.profile, {}, tables=1),
    "loss": Job("loss", fdiv.loss, {}),
}
# A small and a large shape of normal columns.
SHAPES = {
    "rank": [(100, 1), (2_000_000, 1)],
    "sliced": [(100, 3), (200_000, 10)],
    "sliced, wide": [(100, 768), (5000, 768)],
    "neural": [(100, 3), (20_000, 10)],
    "auto": [(100, 3), (20_000, 10)],
    "test": [(100, 3), (100_000, 10)],
    "report": [(100, 3), (20_000, 10)],
    "mi": [(100, 3), (20_000, 3)],
    "transport": [(100, 3), (20_000, 3)],
    "profile": [(100, 3), (200_000, 10)],
    "loss": [(100, 3), (20_000, 10)],
}


def job_named(name):
    return JOBS[name.removesuffix(", wide")]


def as_cells(frames):
    """The cells and the text that time_job reads."""
    word = ctypes.CDLL(BUILD / "libfdiv.so").fdiv_word
    word.restype = ctypes.c_double
    whole = pd.concat(frames)
    texts = whole.select_dtypes(exclude="number").columns
    words = pd.unique(whole[texts].stack().dropna())
    cells = pd.Series([word(k) for k in range(len(words))], words, float)
    columns = (x[name].map(cells) if name in texts else x[name] for x in frames for name in whole)
    text = "".join(f"{item}\0" for item in [*whole, *words])
    return b"".join(column.to_numpy(float).tobytes() for column in columns) + text.encode()


def through_c(build, command, samples, options, isa=""):
    words = [command, len(samples), *samples[0].shape, SECONDS, *chain(*options.items())]
    are_frames = isinstance(samples[0], pd.DataFrame)
    done = subprocess.run(
        [Path(build) / "time_job", *map(str, words)],
        input=as_cells(samples) if are_frames else b"".join(x.tobytes() for x in samples),
        env={**os.environ, "FDIV_ISA": isa},
        stdout=subprocess.PIPE,
        check=True,
    )
    return float(done.stdout)


def saved(sample, stem):
    if isinstance(sample, pd.DataFrame):
        sample.to_csv(path := stem.with_suffix(".csv"), index=False)
    else:
        np.save(path := stem.with_suffix(".npy"), sample)
    return path


def through_command(command, samples, options):
    """The whole process, from CSV files for frames and .npy files for arrays."""
    with tempfile.TemporaryDirectory() as folder:
        words = [BUILD / "fdiv", command, *(f"--{k}={v}" for k, v in options.items())]
        prefixes = ["", "--reference=" * (command == "monitor"), "--training="]
        for k, sample in enumerate(samples):
            words.append(f"{prefixes[k]}{saved(sample, Path(folder) / str(k))}")
        if command in ("transport", "profile"):
            words += ["-o", Path(folder) / "out.npy"]

        def run():
            done = subprocess.run(words, capture_output=True, text=True, check=False)
            assert done.returncode in (0, 1), done.stderr  # 1 is an alarm

        return race(run, seconds=SECONDS)[0]


def through_each(job, samples):
    """The times in C, in Python and, but for the loss, on the command line."""
    samples, options = samples[: job.tables], {**job.options, "threads": 1}
    times = [through_c(BUILD, job.command, samples, options)]
    times += race(partial(job.function, *samples, **options), seconds=SECONDS)
    if job.command != "loss":
        times.append(through_command(job.command, samples, options))
    return times


def on_normal_columns():
    table("one thread", "rows x columns", "C", "Python", "command line")
    for name, shapes in SHAPES.items():
        for shape in shapes:
            times = [*map(duration, through_each(job_named(name), normal(*shape))), ""]
            row([name, "{:,} x {}".format(*shape), *times[:3]])


def inputs_of(name, frames):
    """What a job takes of a table: a column, two sets of three, complete numbers, or all of it."""
    numbers = frames[0].select_dtypes("number")
    if name == "rank":
        return [x[[numbers.nunique().idxmax()]] for x in frames]
    if name == "mi":
        return [frames[0].iloc[:, k : k + 3].set_axis(list("abc"), axis=1) for k in (0, 3)]
    if name in ("transport", "loss"):
        complete = [x[numbers.columns].dropna().to_numpy(float) for x in frames]
        return [np.ascontiguousarray(x[: min(map(len, complete))]) for x in complete]
    return [pd.concat(frames[:2], ignore_index=True)] if name == "changes" else frames


def on_real_tables():
    tables = {}
    for name, rows in real_tables.REAL_ROWS.items():
        p, q, _ = real_tables.incident(name, "selected on one column", rows, SEED)
        rest = pd.concat([real_tables.table(name), p, q]).drop_duplicates(keep=False)
        tables[name] = [x.head(min(len(p), len(rest))) for x in (p, q, rest)]
    table("ms: C, Python, command line", *(f"{k}, {len(x[0]):,}" for k, x in tables.items()))
    for name, job in JOBS.items():
        times = (through_each(job, inputs_of(name, frames)) for frames in tables.values())
        row([name, *(", ".join(f"{float(f'{1e3 * t:.3g}'):g}" for t in each) for each in times)])


def builds(others):
    table("speed-up, in C", "two threads", "FDIV_ISA=avx2", "FDIV_ISA=baseline", *others)
    for name, (_, shape) in SHAPES.items():
        command, _, options, tables = job_named(name)
        time = partial(through_c, command=command, samples=normal(*shape)[:tables])
        one = {**options, "threads": 1}
        usual = time(BUILD, options=one)
        times = [time(BUILD, options={**options, "threads": 2})]
        times += [time(BUILD, options=one, isa=isa) for isa in ("avx2", "baseline")]
        times += [time(build, options=one) for build in others]
        row([name, *(f"{usual / each:.2f}x" for each in times)])


if __name__ == "__main__":
    on_real_tables()
    on_normal_columns()
    builds(sys.argv[1:])
