"""Arrow streams of any length, and the memory that they take."""

import json

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

import fdiv
from arrow_inputs import NESTED, estimate, python, report, stream
from program import run


@pytest.fixture
def random():
    return np.random.default_rng(17)


def table_of(random, rows, shift=0.0):
    return pa.table(
        {
            "row": np.arange(rows),
            "x": np.sort(random.normal(shift, 1, rows)),
            "y": pa.array(random.normal(size=rows).astype("f4"), mask=random.random(rows) < 0.1),
            "kind": pa.array(["a", "b", "c"]).take(random.integers(3, size=rows)),
        }
    )


def test_a_small_stream_gives_the_result_of_its_rows_in_every_job(random):
    p, q = table_of(random, 300, 0.5), table_of(random, 200)
    for job in (fdiv.estimate, fdiv.test, fdiv.report, fdiv.mutual_information):
        other = q if job is not fdiv.mutual_information else p["x"]
        assert job(stream(p, 37), other).to_dict() == job(p, other).to_dict()
    ratio = fdiv.density_ratio(stream(p, 37), ds.dataset(q))
    assert np.array_equal(ratio.log_ratio(stream(p, 9)), fdiv.density_ratio(p, q).log_ratio(p))
    weights = (random.random(300), None)
    assert (
        estimate(stream(p, 37), q, weights=weights).value == estimate(p, q, weights=weights).value
    )
    options = {"by": "kind", "groups": ["a", "c"]}
    assert estimate(ds.dataset(p).scanner(), **options).value == estimate(p, **options).value
    moved = (fdiv.transport(None, same, steps=3, columns=["x"]) for same in (p, stream(p, 37)))
    assert np.array_equal(*(each.points for each in moved))


@pytest.fixture(scope="module")
def long():
    random = np.random.default_rng(3)
    return table_of(random, 600_000, 0.02), table_of(random, 5000)


def test_a_long_stream_gives_the_profile_of_its_rows(long):
    table, options = long[0], {"slices": 0, "sample": 50}
    whole = fdiv.profile(table, **options)
    assert whole.ignored == {"row": "row numbers"}
    assert fdiv.profile(stream(table, 999), **options) == whole
    assert fdiv.profile(ds.dataset(table), **options) == whole
    assert fdiv.profile(stream(table, 70_000), like=whole) == fdiv.profile(table, like=whole)
    later = fdiv.profile(stream(table, 70_000), like=whole, first_row=9)
    assert later == fdiv.profile(table, like=whole, first_row=9)
    assert whole.update(stream(table[:0], 1)).rows == 600_000


def test_a_long_stream_is_compared_as_a_profile_unless_it_is_held(long):
    p, q = long
    once, again = report(stream(p, 5000), q), report(ds.dataset(p), stream(q, 100))
    assert once.to_dict() == again.to_dict()
    assert (once.rows, once.ignored) == ((600_000, 5000), {"row": "row numbers"})
    assert any("read in batches" in note for note in once.notes)
    assert report(stream(p, 5000), q, hold=True).to_dict() == report(p, q).to_dict()


def test_what_shows_only_late_in_a_long_stream_is_read_as_in_memory(random):
    rows, late = 420_000, 400_000
    at = np.arange(rows)
    lengths = np.where(at == rows - 9, 2, 1)
    table = pa.table(
        {
            "filled": pa.FixedSizeListArray.from_arrays(
                random.normal(size=2 * rows), 2, mask=pa.array(at < late)
            ).cast(pa.list_(pa.float64())),
            "ragged": pa.ListArray.from_arrays(np.r_[0, lengths.cumsum()], np.ones(rows + 1)),
            "code": random.integers(0, 4, rows) + np.where(at < late, 0, 2**60),
            "word": pa.array(["a", "b", "new"]).take(random.integers(0, 2, rows) + (at >= late)),
        }
    )
    whole = fdiv.profile(table, slices=0)
    assert (whole.columns, whole.ignored) == (
        ["filled[0]", "filled[1]", "code", "word"],
        {"ragged": NESTED},
    )
    assert fdiv.profile(stream(table, 50_000), slices=0) == whole
    assert fdiv.profile(ds.dataset(table.to_batches(50_000)), slices=0) == whole


def test_a_one_shot_stream_needs_a_temporary_file_only_if_it_is_long(long, monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path / "absent"))
    assert fdiv.profile(stream(long[1], 99)).rows == report(stream(long[1], 99), long[1]).rows[0]
    with pytest.raises(ValueError, match="set TMPDIR"):
        report(stream(long[0], 9999), long[1])


def test_faults_in_a_stream_are_named(long):
    table = pa.table({"x": [*map(str, range(50_000, 0, -7)), "oops"]})
    with pytest.raises(ValueError, match=f"current, row {len(table)}, column 'x': 'oops'"):
        estimate(stream(table, 100), table[:99])

    def broken():
        yield from long[1].to_batches()
        raise OSError("the disk is gone")

    with pytest.raises(ValueError, match=r"cannot read reference: .*the disk is gone"):
        estimate(long[1], pa.RecordBatchReader.from_batches(long[1].schema, broken()))
    with pytest.raises(ValueError, match="current has no rows"):
        estimate(stream(table[:0], 1), table)

    class Closed:
        def __arrow_c_stream__(self, requested_schema=None):
            raise KeyError("closed")

    with pytest.raises(KeyError, match="closed"):
        estimate(Closed(), table)


def test_only_the_needed_columns_of_a_dataset_are_read(random, tmp_path):
    table = table_of(random, 2000)
    pq.write_table(table, path := tmp_path / "t.parquet", compression="zstd")
    chunk = pq.read_metadata(path).row_group(0).column(2)
    with path.open("r+b") as file:
        file.seek(chunk.data_page_offset)
        file.write(b"\xff" * 64)
    with pytest.raises(ValueError, match="cannot read current"):
        report(ds.dataset(path), table)
    for options in ({"ignore": ["y"]}, {"columns": ["X", "kind"]}):
        assert (
            report(ds.dataset(path), table, **options).to_dict()
            == report(table, table, **options).to_dict()
        )


def test_a_key_that_is_not_compared_is_still_read(random):
    who = random.integers(0, 60, (2, 900))
    p, q = (
        pa.table({"x": random.normal(size=60)[n] + random.normal(size=900), "user_id": n})
        for n in who
    )
    result = report(ds.dataset(p), ds.dataset(q), columns=["x"])
    assert result.effective_rows == report(p, q, columns=["x"]).effective_rows < (300, 300)


def test_two_queries_on_one_connection(long):
    connection = pytest.importorskip("duckdb").connect()
    connection.register("p", long[0])
    connection.register("q", long[1])
    queries = (connection.sql(f"select * from {name}") for name in "pq")
    assert report(*queries).to_dict() == report(ds.dataset(long[0]), long[1]).to_dict()


def test_polars_batches(long):
    frame = pl.from_arrow(long[1])
    assert estimate(frame.lazy().collect_batches(chunk_size=999), frame).value == 0


# ---- Memory

PEAK = "int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) / 1000"
measures_memory = pytest.mark.no_sanitizer(reason="ASan holds freed memory back")


@measures_memory
def test_a_stream_of_400_mb_is_read_in_little_memory():
    code = f"""
import numpy as np, pyarrow as pa, fdiv
cells = np.random.default_rng(0).normal(size=(10, 50_000))
batch = pa.record_batch(list(cells), list("abcdefghij"))
before = {PEAK}
reader = pa.RecordBatchReader.from_batches(batch.schema, [batch] * 100)
result = fdiv.report(reader, batch, joint=False)
print(result.rows[0], {PEAK} - before)
"""
    rows, megabytes = map(float, python(code).split())
    assert (rows, megabytes < 100) == (5_000_000, True), megabytes


@measures_memory
def test_long_texts_take_little_memory_and_stay_distinct():
    code = f"""
import numpy as np, pyarrow as pa, fdiv
def batches(tail):
    for first in range(0, 100_000, 1000):
        texts = [f"{{'some words ' * 370}}{{i}}" for i in range(first, first + 1000)]
        x = np.random.default_rng(first).normal(size=1000)
        yield pa.record_batch({{"x": x, "body": texts, "kind": ["k" * 500 + tail] * 1000}})
schema = next(batches("")).schema
before = {PEAK}
readers = [pa.RecordBatchReader.from_batches(schema, batches(tail)) for tail in "ab"]
result = fdiv.report(*readers, joint=False)
print(result.drifted, list(result.ignored), {PEAK} - before < 150)
"""
    assert python(code) == "['kind'] ['body'] True\n"


def test_a_table_too_wide_for_a_profile_is_held(random, tmp_path):
    cells = random.integers(0, 9, (2, 400, 6000), np.uint8)
    for name, side in zip("pq", cells, strict=True):
        np.save(tmp_path / name, side)
    done = run("report", tmp_path / "p.npy", tmp_path / "q.npy", "--no-joint", "--json")
    assert len(json.loads(done.stdout)["columns"]) == 6000, done.stderr
    lists = pa.table({"v": pa.FixedSizeListArray.from_arrays(np.tile(cells[0].ravel(), 6), 6000)})
    assert estimate(stream(lists, 500), cells[1]).rows == (2400, 400)
