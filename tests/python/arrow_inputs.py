"""What the tests of Arrow data share."""

import subprocess
import sys

import pyarrow as pa

import fdiv

NESTED = "records, or lists that differ in length"


def estimate(p, q=None, **options):
    return fdiv.estimate(p, q, method="sliced", slices=4, order=8, threads=1, **options)


def report(p, q=None, **options):
    return fdiv.report(p, q, joint=False, threads=1, **options)


def stream(table, rows):
    return pa.RecordBatchReader.from_batches(table.schema, table.to_batches(rows))


def python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout
