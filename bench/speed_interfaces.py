"""Each job through C, Python and the command line; then under other builds and instruction sets.

Arguments are other build folders to compare with this one, such as one made with CC=clang.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import fdiv
from inputs import normal
from timing import duration, race, row, table

BUILD = Path(fdiv.__file__).parents[2]
SECONDS = 0.1
# For each: the command, the Python function, the options, and a small and a large shape.
JOBS = {
    "rank": ("estimate", fdiv.estimate, {"method": "rank"}, (100, 1), (2_000_000, 1)),
    "sliced": ("estimate", fdiv.estimate, {"method": "sliced"}, (100, 3), (200_000, 10)),
    "sliced, wide": ("estimate", fdiv.estimate, {"method": "sliced"}, (100, 768), (5000, 768)),
    "neural": ("estimate", fdiv.estimate, {"method": "neural"}, (100, 3), (20_000, 10)),
    "auto": ("estimate", fdiv.estimate, {}, (100, 3), (20_000, 10)),
    "test": ("test", fdiv.test, {}, (100, 3), (100_000, 10)),
    "report": ("report", fdiv.report, {}, (100, 3), (20_000, 10)),
    "mi": ("mi", fdiv.mutual_information, {}, (100, 3), (20_000, 3)),
    "transport": ("transport", fdiv.transport, {"steps": 50}, (100, 3), (20_000, 3)),
    "profile": ("profile", lambda p, _, **o: fdiv.profile(p, **o), {}, (100, 3), (200_000, 10)),
    "loss": ("loss", fdiv.loss, {}, (100, 3), (20_000, 10)),
}


def through_c(build, command, samples, options, isa=""):
    words = [command, *samples[0].shape, SECONDS, *(x for pair in options.items() for x in pair)]
    done = subprocess.run(
        [Path(build) / "time_job", *map(str, words)],
        input=b"".join(x.tobytes() for x in samples),
        env={**os.environ, "FDIV_ISA": isa},
        capture_output=True,
        check=True,
    )
    return float(done.stdout)


def through_command(command, samples, options):
    """The whole process, from .npy files."""
    with tempfile.TemporaryDirectory() as folder:
        words = [BUILD / "fdiv", command, *(f"--{k}={v}" for k, v in options.items())]
        for name, sample in zip("p" if command == "profile" else "pq", samples, strict=False):
            np.save(path := Path(folder) / f"{name}.npy", sample)
            words.append(path)
        if command in ("transport", "profile"):
            words += ["-o", Path(folder) / "out.npy"]
        run = partial(subprocess.run, words, check=True, capture_output=True)
        return race(run, seconds=SECONDS)[0]


def interfaces():
    table("one thread", "rows x columns", "C", "Python", "command line")
    for name, (command, function, options, *shapes) in JOBS.items():
        options = {**options, "threads": 1}
        for shape in shapes:
            samples = normal(*shape)
            times = [through_c(BUILD, command, samples, options)]
            times += race(partial(function, *samples, **options), seconds=SECONDS)
            times += [] if command == "loss" else [through_command(command, samples, options)]
            row([name, "{:,} x {}".format(*shape), *map(duration, times), *[""] * (3 - len(times))])


def builds(others):
    table("speed-up, in C", "two threads", "FDIV_ISA=avx2", "FDIV_ISA=baseline", *others)
    for name, (command, _, options, _, shape) in JOBS.items():
        time = partial(through_c, command=command, samples=normal(*shape))
        one = {**options, "threads": 1}
        usual = time(BUILD, options=one)
        times = [time(BUILD, options={**options, "threads": 2})]
        times += [time(BUILD, options=one, isa=isa) for isa in ("avx2", "baseline")]
        times += [time(build, options=one) for build in others]
        row([name, *(f"{usual / each:.2f}x" for each in times)])


if __name__ == "__main__":
    interfaces()
    builds(sys.argv[1:])
