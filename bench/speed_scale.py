"""Profiles, streaming and Dask: agreement with the in-memory result, speed and memory."""

import json
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

import fdiv
from timing import compare, race, row, speed_table, table

PROGRAM = Path(fdiv.__file__).parents[2] / "fdiv"
RNG = np.random.default_rng(80)
BATCH = 10**6


def histograms(batch):
    return [np.histogram(column, 1024, (-6, 6)) for column in batch.T]


def counting(batches):
    profile = fdiv.profile(batches[0], slices=0, threads=1)
    ours = theirs = 0.0
    for turn in range(100):
        batch, start = batches[turn % len(batches)], time.perf_counter()
        profile.update(batch, threads=1)
        ours += (middle := time.perf_counter()) - start
        histograms(batch)
        theirs += time.perf_counter() - middle
    compare(
        f"1e8 rows x 10 by columns: {1e3 / ours:.0f}e6 values a second",
        ours,
        "numpy.histogram",
        theirs,
        3,
    )
    whole = fdiv.profile(batches[0], threads=1)
    ours, theirs = race(
        partial(whole.update, batches[1], threads=1), partial(histograms, batches[1])
    )
    compare("1e6 rows x 10 with 128 directions too", ours, "numpy.histogram, columns alone", theirs)


def checking(reference):
    stored, batch = fdiv.profile(reference), RNG.normal(0.05, 1, (10_000, 10))
    jobs = {
        "rank": partial(fdiv.estimate, method="rank", columns=["0"]),
        "sliced": partial(fdiv.estimate, method="sliced"),
        "test": fdiv.test,
        "report": fdiv.report,
    }
    for name, job in jobs.items():
        ours, theirs = race(
            partial(job, batch, stored, threads=1),
            partial(job, batch, reference, threads=1),
            rounds=1,
        )
        compare(f"{name}, 10,000 rows against a profile", ours, "against its 1e6 rows", theirs, 5)


def workers():
    data = da.random.default_rng(1).normal(size=(24 * BATCH, 10), chunks=(BATCH, 10))
    seconds = []
    for count in (2, 1):
        with (
            LocalCluster(
                n_workers=count, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
            ) as cluster,
            Client(cluster),
        ):
            fdiv.dask.profile(da.ones((1000, 10), chunks=(100, 10)))  # starts the workers' imports
            seconds += race(partial(fdiv.dask.profile, data), seconds=0, rounds=1)
    compare("Dask, 2.4e7 rows x 10, two workers", seconds[0], "one worker", seconds[1], 1.6)


def command(*arguments, rows=None, batch=None):
    """The JSON result and the peak memory in MB. With `rows`, an array is piped in."""
    process = subprocess.Popen(
        ["/usr/bin/time", "-f", "%M", PROGRAM, *arguments, "--json", "--quiet"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    if rows:
        header = {"descr": batch.dtype.str, "fortran_order": False, "shape": (rows, batch.shape[1])}
        np.lib.format.write_array_header_1_0(process.stdin, header)
        for _ in range(rows // len(batch)):
            process.stdin.write(batch.data)
    result, kilobytes = process.communicate()
    return json.loads(result), int(kilobytes) / 1024


def agreement(folder, p, q):
    np.save(folder / "p.npy", p)
    np.save(folder / "q.npy", q)
    table(
        f"{len(p):,} rows x {p.shape[1]}",
        "in memory",
        "streamed, off by",
        "Dask, off by",
        "target",
        "streaming memory",
    )
    for options in ({"method": "rank", "columns": "0"}, {"method": "sliced"}):
        held = fdiv.estimate(p, q, **options)
        streamed, memory = command(
            "estimate",
            folder / "p.npy",
            folder / "q.npy",
            *(f"--{name}={value}" for name, value in options.items()),
        )
        lazy = fdiv.dask.estimate(
            *(da.from_array(x, chunks=(10**5, -1)) for x in (p, q)), **options
        )
        errors = [
            abs(value - held.value) / (np.ptp(held.interval) / 3.92)
            for value in (streamed["value"], lazy.value)
        ]
        row(
            [
                options["method"],
                f"{held.value:.5f}",
                *(f"{e:.1%} of a standard error" for e in errors),
                "10%",
                f"{memory:.0f} MB",
            ]
        )


def memory(folder, batch):
    fdiv.profile(batch, slices=0).save(folder / "frame.fdiv")
    table("rows x 10 piped into `fdiv profile`", "peak memory")
    for rows in (10**6, 10**7, 10**8):
        _, peak = command("profile", "-", "--like", folder / "frame.fdiv", rows=rows, batch=batch)
        row([f"{rows:,}", f"{peak:.0f} MB"])


if __name__ == "__main__":
    batches = RNG.normal(size=(3, BATCH, 10))
    speed_table()
    counting(batches)
    checking(batches[0])
    workers()
    with tempfile.TemporaryDirectory() as folder:
        # Eleven columns, since the command line holds up to 1e7 cells of a file.
        p, q = RNG.normal(size=(2, BATCH, 11))
        agreement(Path(folder), p * np.linspace(1.3, 1, 11) + 0.2, q)
        memory(Path(folder), batches[0])
