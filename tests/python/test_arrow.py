"""Arrow's types, and the frames that offer them."""

import datetime as dt
import json
import unicodedata
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import fdiv
from arrow_inputs import NESTED, estimate, python, report, stream
from program import run


@pytest.fixture
def random():
    return np.random.default_rng(17)


def stored(data, **options):
    """A profile whose row sample holds every cell."""
    return fdiv.profile(data, slices=0, sample=1000, columns=["x"], **options).to_bytes()


# ---- Types

WHOLE = [0, 1, 127, None, 5, 64, None, 100, 3, 9, 11, 2]
SIGNED = [-128, 1, 127, None, -5, 64, None, 100, 3, 9, -11, 2]
HALVES = [0.5, -1.25, 65504.0, None, 2**-24, np.inf, 0.0, -3.0, 7.5, None, 1.0, 2.0]
CENTS = [None if n is None else Decimal(n) / 100 for n in SIGNED]
WORDS = ["a", "", "longer than twelve bytes", None, "é", "a", " b ", "b", "NA", "c", None, "c"]
DAYS = np.array([None if n is None else np.datetime64(100 * n, "D") for n in SIGNED], "M8[s]")
SECONDS = [None if n is None else dt.timedelta(seconds=n) for n in WHOLE]
TIMES = [None if n is None else (dt.datetime.min + n).time() for n in SECONDS]
TYPES = [
    *((pa.array(SIGNED, f"int{bits}"), SIGNED) for bits in (8, 16, 32, 64)),
    *((pa.array(WHOLE, f"uint{bits}"), WHOLE) for bits in (8, 16, 32, 64)),
    (pa.array([2**32 - 1, *WHOLE], pa.uint32()), [2**32 - 1, *WHOLE]),
    *((pa.array(HALVES).cast(kind), np.array(HALVES, "f4")) for kind in ("float16", "float32")),
    (pa.array(HALVES), HALVES),
    *(
        (pa.array(CENTS, kind(9, 2)), [None if n is None else n / 100 for n in SIGNED])
        for kind in (pa.decimal32, pa.decimal64, pa.decimal128, pa.decimal256)
    ),
    (pa.array(SIGNED).cast(pa.decimal256(70, 40)), SIGNED),
    (pa.array([True, None, False] * 4), [True, None, False] * 4),
    *(
        (pa.array(WORDS, kind), WORDS)
        for kind in (pa.string(), pa.large_string(), pa.string_view())
    ),
    *(
        (pa.array(WORDS, kind), WORDS)
        for kind in (pa.binary(), pa.large_binary(), pa.binary_view())
    ),
    (pa.array([b"a\xff", b"\0b", b"ok"] * 4, pa.binary(2)), [b"a\xff", b"\0b", b"ok"] * 4),
    (pa.array(WORDS).dictionary_encode(), pd.Categorical(WORDS)),
    (pa.array(WORDS).dictionary_encode(null_encoding="encode"), pd.Categorical(WORDS)),
    (pa.array(SIGNED).dictionary_encode(), pd.Categorical(pd.array(SIGNED))),
    (pc.run_end_encode(pa.array(np.repeat(WORDS, 3))), list(np.repeat(WORDS, 3))),
    (pc.run_end_encode(pa.array(SIGNED), run_end_type=pa.int16()), SIGNED),
    *((pa.array(DAYS).cast(kind), DAYS) for kind in (pa.date32(), pa.date64())),
    *((pa.array(DAYS).cast(pa.timestamp(u, "Asia/Tokyo")), DAYS) for u in ("s", "ms", "us", "ns")),
    *((pa.array(SECONDS, pa.duration(unit)), WHOLE) for unit in ("s", "ms", "us", "ns")),
    *((pa.array(TIMES, pa.time32(unit)), WHOLE) for unit in ("s", "ms")),
    *((pa.array(TIMES, pa.time64(unit)), WHOLE) for unit in ("us", "ns")),
    (
        pa.array([(1, 2, n * 10**9) for n in range(9)], pa.month_day_nano_interval()),
        [32 * 86400 + n for n in range(9)],
    ),
    (
        pa.array([uuid.UUID(int=n).bytes for n in range(9)], pa.uuid()),
        [str(uuid.UUID(int=n)) for n in range(9)],
    ),
    (pa.array(WORDS, pa.json_()), WORDS),
]


@pytest.mark.parametrize(("array", "plain"), TYPES, ids=[str(array.type) for array, _ in TYPES])
def test_each_type_reads_as_its_plain_values(array, plain):
    for first in (0, 3):
        part, expected = array[first:], stored({"x": plain[first:]})
        table = pa.table({"x": pa.chunked_array([part[:2], part[2:2], part[2:]])})
        rows = pa.StructArray.from_arrays([array], ["x"])[first:]
        for same in ({"x": part}, table, rows, stream(table, 5)):
            assert stored(same) == expected


BREAKS = {
    "whole": [-9, 0, 1, 2**60],
    "floats": [-np.inf, 1e-5, 0.1 + 0.2, 2.0, 1e15, 1e16],
    "float32": np.array([0.1, 0.5, 7], "f4"),
    "dates": pd.to_datetime(
        ["1969-12-31 23:59:59.5", "2024-01-01", "2024-06-01 09:30:00.123456789"], format="ISO8601"
    ),
    "zoned": pd.date_range("2024-03-30", periods=4, tz="Europe/Oslo"),
    "durations": pd.to_timedelta([-90.25, 0, 3600, 200_000], unit="s"),
}


@pytest.mark.parametrize("closed", ["right", "left", "both", "neither"])
@pytest.mark.parametrize("kind", BREAKS)
def test_intervals_are_the_labels_that_pandas_gives(random, kind, closed, tmp_path):
    bands = pd.IntervalIndex.from_breaks(BREAKS[kind], closed)
    codes = random.integers(len(bands), size=60)
    frame = pd.DataFrame({"plain": bands[codes], "cut": pd.Categorical.from_codes(codes, bands)})
    frame.loc[::7, "cut"] = None
    table = pa.table(frame)
    for other in (table, stream(table, 25), pl.from_arrow(table.select(["plain"]))):
        names = ["plain"] if isinstance(other, pl.DataFrame) else ["plain", "cut"]
        found = report(other, frame[names], duplicates="data")
        assert (sorted(found.columns), found.problems, found.drifted) == (sorted(names), [], [])
    if closed == "left" and kind != "zoned":
        frame[["plain"]].to_parquet(tmp_path / "p")
        frame[["plain"]].to_csv(tmp_path / "q", index=False)
        assert (
            json.loads(run("test", tmp_path / "p", tmp_path / "q", "--json").stdout)["pvalue"] > 0.5
        )


def test_the_null_type_is_an_empty_column():
    p, q = pa.table({"x": pa.nulls(40), "y": [1, 2] * 20}), {"x": [0.5] * 40, "y": [1, 2] * 20}
    assert estimate(p, q).missing == {"x": [40, 0]}


def test_text_is_put_in_one_normal_form():
    loose = [unicodedata.normalize("NFD", word) for word in ("durée", "é", "ö")]
    p, q = pa.table({loose[0]: loose[1:] * 20}), {"durée": ["é", "ö"] * 20}
    assert estimate(p, q).value == estimate(stream(p, 7), q).value == 0


def test_dates_are_groups_under_their_own_spelling(random):
    days = [dt.date(2024, 1, 31), dt.date(2024, 2, 1), dt.date(2024, 2, 2)] * 30
    table = pl.DataFrame({"day": days, "x": random.normal(size=90)})
    assert estimate(table, by="day", groups=["2024-02-01", "2024-01-31"]).rows == (30, 30)


def test_words_that_repeat_only_late_are_still_one_label():
    p = pa.chunked_array([[f"k{i}" for i in range(40_000)], ["k7"] * 20_000, ["k8"] * 20_000])
    q = {"x": p.to_pylist()}
    for same in ({"x": p}, {"x": p.combine_chunks()}):
        assert fdiv.estimate(same, q, method="rank", columns=["x"], block=1).plugin == 0


def test_floats_are_borrowed(random):
    """A change in the caller's memory shows in a sample that was made before."""
    from fdiv._source import as_sample

    cells = random.normal(size=(200, 2))
    sample = as_sample(pa.table({"v": pa.FixedSizeListArray.from_arrays(cells.ravel(), 2)}), "")
    cells += 5
    assert estimate(sample, cells).value == 0


# ---- Lists and records

LISTS = {
    "fixed": lambda rows: pa.table({"v": pa.array(rows, pa.list_(pa.float64(), 3))}),
    "variable": lambda rows: pa.table({"v": pa.array(rows)}),
    "views": lambda rows: pa.table({"v": pa.array(rows, pa.large_list_view(pa.float64()))}),
    "sliced": lambda rows: pa.table({"v": pa.array([[1.0], *rows])[1:]}),
    "in short batches": lambda rows: stream(pa.table({"v": rows}), 1),
    "polars": lambda rows: pl.DataFrame({"v": rows}),
    "pandas": lambda rows: pd.DataFrame({"v": rows}),
    "pandas, of arrays": lambda rows: pa.table({"v": rows}).to_pandas(),
    "a dict": lambda rows: {"v": rows},
}


@pytest.mark.parametrize("kind", LISTS)
def test_lists_of_one_length_are_columns(random, kind):
    p, q = random.normal(size=(2, 60, 3))
    assert estimate(LISTS[kind](p.tolist()), q).interval == estimate(p, q).interval
    p[[0, 7]] = np.nan
    rows = [None if np.isnan(row[0]) else row.tolist() for row in p]
    result = estimate(LISTS[kind](rows), {"v": q}, columns=["v"])
    assert (result.columns, result.interval) == (["v[0]", "v[1]", "v[2]"], estimate(p, q).interval)


def test_tensors_are_flattened(random):
    p, q = random.normal(size=(2, 50, 2, 2))
    expected = estimate(p.reshape(50, 4), q.reshape(50, 4)).value
    tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(p)
    assert estimate(tensors, pl.DataFrame({"t": q})).value == expected


@pytest.mark.parametrize(
    "convert",
    [dict, pd.DataFrame, pl.DataFrame, pa.table, lambda columns: stream(pa.table(columns), 10)],
)
def test_other_nested_columns_are_set_aside(random, convert):
    columns = {
        "x": random.normal(size=40),
        "tags": [["a"]] * 30 + [["a", "b"]] * 10,
        "point": [{"x": 1, "y": 2}] * 40,
        "none": [[]] * 40,
        "pair": random.normal(size=(40, 2)).tolist(),
    }
    result = estimate(convert(columns), convert(columns))
    assert result.columns == ["x", "pair[0]", "pair[1]"]
    assert result.ignored == dict.fromkeys(["tags", "point", "none"], NESTED)
    result = estimate(convert(columns), convert(columns), ignore=["tags", "point", "pair"])
    assert (result.columns, result.ignored["point"]) == (["x"], "left out as asked")
    for options in ({"columns": ["point"]}, {"cluster": "tags"}):
        with pytest.raises(ValueError, match=NESTED):
            estimate(convert(columns), convert(columns), **options)


# ---- Frames


@pytest.mark.parametrize("convert", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_none_is_a_label_beside_blanks(convert):
    p, q = (convert({"plan": ["None"] * n + [""] * (100 - n)}) for n in (90, 5))
    assert report(p, q).drifted == ["plan"]


@pytest.mark.parametrize("rows", [200, 17_000])
def test_unusual_frames_read_as_the_plain_one(random, rows):
    x, y, code = random.normal(size=rows), random.normal(size=rows), random.integers(0, 5, rows)
    word = random.choice(["a", "b", "a word of some length"], rows)
    q = {"x": y, "x (2)": x, "code": code[::-1], "word": word[::-1]}
    plain = {"x": x + 0.2, "x (2)": y, "code": code, "word": word}
    names, expected = ["x", "x", "code", "word"], estimate(plain, q).to_dict()
    for same in (
        pd.DataFrame(plain).set_axis(names, axis=1),
        pa.table(list(plain.values()), names),
        pa.table(plain | {"word": pa.array(word.tolist(), pa.string_view())}),
        pl.DataFrame(plain).cast({"code": pl.Int128}),
        pl.DataFrame(plain | {"word": pl.Series(word.tolist(), dtype=pl.Object)}),
        pd.DataFrame(plain).convert_dtypes(dtype_backend="pyarrow"),
        pd.DataFrame(plain).astype({"code": pd.SparseDtype(int), "word": "string[python]"}),
    ):
        assert estimate(same, q).to_dict() == expected
    expected = estimate(plain, q, categorical=["code"]).to_dict()
    for column in (pd.Categorical(code), pd.Series(code, dtype="category")):
        assert estimate(plain | {"code": column}, q).to_dict() == expected


@pytest.mark.parametrize("column", [pd.Categorical, pd.array, pd.Index, pl.Series, pa.array])
def test_a_short_column_in_a_dict_is_refused(column):
    with pytest.raises(ValueError, match="column 'b'"):
        estimate({"a": range(200), "b": column([1, 2])}, {"a": range(9)})


def test_dask_frames_with_unknown_categories_lists_or_a_column_named_chunks(random):
    dd, dask = pytest.importorskip("dask.dataframe"), pytest.importorskip("dask")
    frame = pd.DataFrame(
        {
            "chunks": random.normal(size=900),
            "code": np.sort(random.integers(0, 6, 900)),
            "big": random.integers(0, 50, 900) + 2**60,
            "v": random.normal(size=(900, 2)).tolist(),
            "tags": [[0] * n for n in random.integers(3, size=900)],
        }
    )
    with dask.config.set({"dataframe.convert-string": False}):
        lazy = dd.from_pandas(frame, 4).astype({"code": "category"})
        whole = fdiv.profile(frame.astype({"code": "category"}), slices=2)
        assert fdiv.dask.profile(lazy, slices=2) == whole
    with pytest.raises(TypeError, match="lazy frame"):
        estimate(lazy, frame)


def test_pandas_works_without_pyarrow():
    code = """
import numpy as np, pandas as pd, fdiv
n = np.random.default_rng(1).integers(0, 9, 300)
frame = pd.DataFrame({
    "x": n / 7, "n": pd.array(n, "Int64"), "flag": pd.array(n > 3, "boolean"),
    "word": [f"é{i}" for i in n], "level": pd.Categorical(n), "cut": pd.cut(n, 3),
    "when": pd.to_datetime(n, unit="D", utc=True), "v": [[i, 1.5 * i] for i in n],
}).mask(pd.Series(n == 8), axis=0)
print(fdiv.estimate(frame[:150], frame[150:], method="sliced", block=1).to_dict())
"""
    result = python("import sys; sys.modules['pyarrow'] = None" + code)
    assert result == python(code)
    assert "'x', 'n', 'flag', 'word', 'level', 'cut', 'v[0]', 'v[1]'" in result
