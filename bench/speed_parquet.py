"""A report by columns on two Parquet files, beside the time that pyarrow takes to read them.

speed_parquet.py [ROWS]. Processor time is shown too, since a busy machine distorts it less.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import fdiv
from timing import duration, row, table

PROGRAM = Path(fdiv.__file__).parents[2] / "fdiv"
MOST_TIMES, MOST_MB = 3, 300


def write(path, rows, shift, rng):
    """With pyarrow's defaults: Snappy, and row groups of about 1e6 rows."""
    columns = {f"x{j}": rng.normal(shift * (j == 0), 1, rows) for j in range(10)}
    pq.write_table(pa.table(columns), path)
    return path


def report(paths, threads):
    """Seconds on the clock and of the processors, and the peak in MB, with the command's start."""
    command = [PROGRAM, "report", *paths, "--no-joint", "--quiet", f"--threads={threads}"]
    done = subprocess.run(
        ["/usr/bin/time", "-f", "%e %U %S %M", *command],
        capture_output=True,
        check=True,
        env={"FDIV_PYTHON": sys.executable, **os.environ},
    )
    clock, user, system, kilobytes = map(float, done.stderr.split())
    return clock, user + system, kilobytes * 1024 / 1e6


def read(paths, threads):
    """Both tables are held, and their memory comes from the system, as in a new process."""
    pa.set_cpu_count(threads)
    pa.default_memory_pool().release_unused()
    clock, processors = time.perf_counter(), time.process_time()
    _ = [pq.read_table(path, use_threads=threads > 1) for path in paths]
    return time.perf_counter() - clock, time.process_time() - processors


if __name__ == "__main__":
    rows, rng = int(float(sys.argv[1])) if sys.argv[1:] else 10**7, np.random.default_rng(17)
    with tempfile.TemporaryDirectory() as folder:
        paths = [write(Path(folder, f"{i}.parquet"), rows, i / 100, rng) for i in range(2)]
        table(
            f"two Parquet files of {rows:,} x 10",
            "report by columns",
            "pyarrow's read_table",
            "ratio",
            "in processor time",
            "peak memory",
            "target",
        )
        every = os.sched_getaffinity(0)
        # On one thread pyarrow still reads ahead on a second processor, unless it has only one.
        for threads, processors in ((1, {min(every)}), (1, every), (len(every), every)):
            for task in os.listdir("/proc/self/task"):
                with suppress(ProcessLookupError):
                    os.sched_setaffinity(int(task), processors)
            turns = [(*report(paths, threads), *read(paths, threads)) for _ in range(3)]
            ours, ours_busy, _, theirs, theirs_busy = np.min(turns, 0)
            peak = np.max(turns, 0)[2]
            is_met = ours <= MOST_TIMES * theirs and peak < MOST_MB
            row(
                [
                    f"{threads} thread{'s' * (threads > 1)} on {len(processors)} of the processors",
                    duration(ours),
                    duration(theirs),
                    f"{ours / theirs:.2g}x",
                    f"{ours_busy / theirs_busy:.2g}x",
                    f"{peak:.0f} MB",
                    f"{MOST_TIMES}x, {MOST_MB} MB" + ("" if is_met else ", missed"),
                ]
            )
