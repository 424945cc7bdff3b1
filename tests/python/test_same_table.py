"""One table must be read alike, whichever program wrote it and whichever route it takes."""

import csv
import datetime as dt
import uuid
from pathlib import Path

import numpy as np
import pytest

import fdiv
import program

pa = pytest.importorskip("pyarrow")
pd = pytest.importorskip("pandas")
pq = pytest.importorskip("pyarrow.parquet")

QUICK = {"method": "sliced", "slices": 4, "block": 1, "duplicates": "data"}
KINDS = np.random.default_rng(0).permutation(np.arange(40) % 4).tolist()


def read(folder, lines, **options):
    (path := folder / "table").write_text("".join(line + "\n" for line in lines), encoding="utf-8")
    return program.estimate(path, path, **QUICK, **options)


def assert_same(p, q, names, **options):
    result = fdiv.estimate(p, q, **QUICK, **options)
    assert list(result.columns) == names
    assert not result.ignored
    assert result.plugin == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("name", "Smith{}, J"),
        ("name", "Smith{},J"),
        ("address", "1{}, Main St"),
        ("tags", "a{}|b|c"),
        ("weight", "{} kg"),
        ('"weight"', "{} kg"),
        ("net weight", "{}.5 kg"),
    ],
)
def test_one_name_heads_one_column(tmp_path, name, cell):
    found = read(tmp_path, [name, *map(cell.format, KINDS)])
    assert found["columns"] == [name.strip('"')]
    assert found["rows"] == [40, 40]


@pytest.mark.parametrize(
    ("above", "row", "columns"),
    [
        (["Results", "name,city"], "a{},x", ["name", "city"]),
        (["Results", "name, size"], "a, {}", ["name", "size"]),
        (["Results"], "{0}.5 {0}.25 iris", ["0", "1", "2"]),
        (["size kind"], "{0}.5 k{0}", ["size", "kind"]),
    ],
)
def test_a_title_of_one_word_leaves_the_columns_apart(tmp_path, above, row, columns):
    assert read(tmp_path, [*above, *map(row.format, KINDS)])["columns"] == columns


@pytest.mark.parametrize("row", ["{}", "{},shop", "shop,{}", "{};shop", "{}, shop", "shop, {}"])
def test_stray_quotes_in_a_narrow_table_of_text(tmp_path, row):
    items = [f"plug{kind}" for kind in KINDS]
    items[5], items[15] = '"big', 'screen 12"'
    lines = [row.format("item").replace("shop", "place"), *map(row.format, items)]
    with pytest.raises(ValueError, match=r"lines 7 to 17 .* --quote none"):
        read(tmp_path, lines)
    assert read(tmp_path, lines, quote="none")["rows"] == [40, 40]


def test_quoted_prose_stays_one_cell(tmp_path):
    found = read(tmp_path, ["label", *['"two\nlines"', "one"] * 20])
    assert found["rows"] == [40, 40]
    assert "20 lines are joined" in found["notes"][0]
    prose = ['good,"Fast\nand cheap, too\nso, buy"', "bad,Slow"]
    assert read(tmp_path, ["mood,text", *prose * 20], columns="mood")["rows"] == [40, 40]


@pytest.mark.parametrize("cell", ["<0.1", ">500", "≤ 2", "<LOD", "ERR", "#DIV/0!"])
def test_censored_values_and_error_codes_are_no_units(tmp_path, cell):
    lines = ["lead,zinc", f"{cell},{cell}", *(f"{i / 7:.2f},{i % 9}.5" for i in range(39))]
    with pytest.raises(ValueError, match=f"line 2, column 'lead': '{cell}'"):
        read(tmp_path, lines)


@pytest.mark.filterwarnings("ignore:Period.*deprecated")
@pytest.mark.parametrize(
    "frequency", ["Y", "Y-JUN", "Q", "Q-MAR", "M", "W", "2W-TUE", "B", "D", "h", "min", "s", "ms"]
)
def test_periods_are_the_dates_of_their_starts(frequency):
    periods = pd.Series(pd.period_range("1969-12-20", periods=40, freq=frequency))
    frame = pd.DataFrame({"when": periods.where(periods.index != 3), "x": KINDS})
    starts = frame.assign(when=frame["when"].dt.start_time)
    coded = frame.astype({"when": "category"})
    for table in frame, coded, pa.Table.from_pandas(frame), pa.Table.from_pandas(coded):
        assert fdiv.estimate(table, table, **QUICK).ignored == {"when": "dates or times"}
        assert_same(table, starts, ["when", "x"], columns=["when", "x"])


def test_periods_in_a_folder_of_parquet(tmp_path):
    for name, start in ("p", "2020-01"), ("q", "2024-01"):
        months = pd.period_range(start, periods=4, freq="M")[KINDS]
        (folder := tmp_path / name / "shop=a").mkdir(parents=True)
        pd.DataFrame({"month": months, "x": KINDS}).to_parquet(folder / "0.parquet")
    found = program.estimate(tmp_path / "p", tmp_path / "q", **QUICK)
    assert found["ignored"] == {"month": "dates or times"}


def test_a_stored_index_may_be_absent():
    frame = pd.DataFrame({"x": KINDS}, index=np.arange(40) ** 2)
    reference = pa.Table.from_pandas(frame)
    for side in reference, fdiv.profile(reference, slices=0):
        assert not fdiv.report(frame, side, joint=False).problems


def test_lists_through_python():
    lists = {
        "words": [None if k == 0 else ["a", str(k) + "b"] for k in KINDS],
        "gaps": [None if k == 0 else [k, None if k == 1 else 5] for k in KINDS],
        "grid": [None if k == 0 else [[k], [-k]] for k in KINDS],
    }
    table = pa.table(lists)
    for other in lists, table.to_pandas():
        assert_same(other, table, [f"{name}[{i}]" for name in lists for i in range(2)])


def test_uuids_as_plain_binary():
    codes = [uuid.uuid5(uuid.NAMESPACE_DNS, str(kind)) for kind in KINDS]
    assert_same({"u": pa.array([code.bytes for code in codes])}, {"u": codes}, ["u"])


def test_durations_as_text(tmp_path):
    waits = [dt.timedelta(hours=17 * kind - 20, milliseconds=250 * kind) for kind in KINDS]
    pq.write_table(pa.table({"wait": waits}), tmp_path / "q")
    pd.DataFrame({"wait": waits}).to_csv(tmp_path / "pandas", index=False)
    with open(tmp_path / "python", "w", newline="") as file:
        csv.writer(file).writerows([["wait"], *zip(waits)])
    for name in "pandas", "python":
        assert program.estimate(tmp_path / name, tmp_path / "q", **QUICK)["plugin"] < 1e-12


def test_spaces_around_a_long_label_do_not_count():
    labels = ["long" * 120 + str(kind) for kind in KINDS]
    padded = [f" {label}\n" for label in labels]
    for other in padded, pa.array(padded):
        assert_same({"a": other}, {"a": labels}, ["a"], categorical="a")


def test_long_labels_of_profile_format_1():
    """The frame was fitted on the first two kinds, and then 120 rows of four kinds were added."""
    kinds = np.random.default_rng(0).permutation(np.repeat(range(4), [90, 90, 30, 30]))
    rows = {
        "text": [" " + "long " * 90 + str(kind) for kind in kinds],
        "code": 1234567890123456789 + kinds * 10**6,
        "near": 2**53 + 1 + kinds * 1000,
        "digits": [str(1234567890123456789 + kind) for kind in kinds.tolist()],
    }
    stored = fdiv.Profile.load(Path(__file__).parents[1] / "data" / "version-1-long-labels.fdiv")
    spelt = {name: list(map(str, cells)) for name, cells in rows.items()}
    for profile in stored, stored + fdiv.profile(rows, like=stored):
        for reference in profile, fdiv.Profile.from_bytes(profile.to_bytes()):
            for table in rows, spelt:
                report = fdiv.report(table, reference, joint=False, duplicates="data")
                assert [column.value for column in report.by_column.values()] == [0] * 4


@pytest.mark.parametrize("truths", [(False, True), (0, 1)])
def test_t_and_f_are_no_other_kind(truths):
    letters, spelt = ({"paid": [two[kind % 2] for kind in KINDS]} for two in ("ft", truths))
    pairs = [(letters, spelt), (spelt, letters), (letters, fdiv.profile(spelt, slices=0))]
    if truths[0] is False:
        pairs.append((spelt, fdiv.profile(letters, slices=0)))
    for p, q in pairs:
        report = fdiv.report(p, q, joint=False, duplicates="data")
        assert not report.problems
        assert report.by_column["paid"].value == 0


def test_tuples_are_lists():
    pairs = [(kind, kind / 2) for kind in KINDS]
    assert_same(pd.DataFrame({"at": pairs}), pa.table({"at": pairs}), ["at[0]", "at[1]"])


@pytest.mark.parametrize("far", [0, 2**51 - 4, 2**51, -(2**51), -(2**51) - 1, 2**53 - 4])
def test_arrow_integers_are_exact(far):
    numbers = far + np.array(KINDS)
    assert_same(pa.table({"n": numbers}), {"n": numbers.astype(float)}, ["n"])


def test_many_words_are_judged_by_the_scouts():
    """Half of the rows repeat a few labels, so that column is no identifier."""
    rows = np.random.default_rng(0).permutation(140_000)
    table = pa.table(
        {
            "ticket": [f"t{i}" for i in rows.tolist()],
            "page": [f"p{i if i % 2 else i % 8}" for i in rows.tolist()],
        }
    )
    result = fdiv.estimate(table, table, **QUICK)
    assert list(result.ignored) == ["ticket"]
    assert list(result.columns) == ["page"]


@pytest.mark.parametrize("as_profile", [False, True])
def test_uneven_lists_that_happen_to_be_even_are_not_absent(as_profile):
    x = [i / 7 for i in range(60)]
    q = pd.DataFrame({"x": x, "tags": [[1.0] * (1 + i % 3) for i in range(60)]})
    q = fdiv.profile(q) if as_profile else q
    assert not fdiv.report(pd.DataFrame({"x": x, "tags": [[1.0, 2.0]] * 60}), q).problems
    assert [it["column"] for it in fdiv.report(pd.DataFrame({"x": x}), q).problems] == ["tags"]
