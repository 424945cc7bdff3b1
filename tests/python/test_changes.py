"""Change points of one table."""

import html
import json
import runpy
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fdiv
from level import assert_level, slow_rate
from program import run

series = runpy.run_path(str(Path(__file__).parents[2] / "bench/rows.py"))["series"]
FAULTY = np.isin(np.arange(3000), range(1200, 1700))


def orders(seed=0, rows=3000):
    rng = np.random.default_rng(seed)
    size = rng.lognormal(size=rows)
    return pd.DataFrame(
        {
            "size": size,
            "price": size * rng.lognormal(0, 0.1, rows),
            "cost": size * rng.lognormal(0, 0.1, rows),
            "age": rng.normal(40, 10, rows),
            "shop": rng.choice(list("abcd"), rows),
        }
    )


def with_fault(column, change):
    table = orders()
    return table.assign(**{column: table[column].mask(FAULTY, change(table))})


def every(step):
    return np.arange(3000) % step == 0


FAULTS = {
    "moved": ("age", lambda t: t.age + 10),
    "spread": ("age", lambda t: 40 + 2.5 * (t.age - 40)),
    "shuffled": ("price", lambda t: t.price.to_numpy()[::-1]),
    "filled": ("age", lambda t: t.age.mask(every(5), 40.0)),
    "missing": ("size", lambda t: t["size"].mask(every(5))),
    "a new label": ("shop", lambda t: t.shop.mask(every(5), "e")),
}


@pytest.mark.parametrize(("column", "change"), FAULTS.values(), ids=FAULTS)
def test_a_stretch_with_a_fault_is_found_and_named(column, change):
    found = fdiv.change_points(with_fault(column, change))
    assert found.starts == pytest.approx([1200, 1700], abs=20)
    for it in found.changes:
        assert it.drifted == [column]
        assert it.pvalue < 1e-6
        assert it.interval[0] > 0


def test_a_broken_link_of_two_labels_names_both():
    rng = np.random.default_rng(0)
    first, other = rng.choice(list("abc"), (2, 2000))
    table = {"first": first, "second": np.where(np.arange(2000) < 800, first, other)}
    (change,) = fdiv.change_points(table).changes
    assert change.first_row == pytest.approx(800, abs=10)
    assert sorted(change.drifted) == ["first", "second"]


def test_the_size_is_the_divergence_from_the_segment_before():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(12_000, 2)) + np.repeat([[0, 0], [1, 0], [1, 2]], 4000, axis=0)
    found = fdiv.change_points(rows, divergence="kl")
    assert [it.value for it in found.changes] == pytest.approx([0.5, 2], rel=0.15)
    assert [it.rows for it in found.windows] == pytest.approx([4000] * 3, abs=50)
    assert found.changes[0].by_column["0"] > 0.3 > 0.01 > found.changes[0].by_column["1"]


def test_many_short_segments_are_all_found():
    rng = np.random.default_rng(0)
    rows = np.repeat(3 * rng.normal(size=(20, 8)), 50, axis=0) + rng.normal(size=(1000, 8))
    assert fdiv.change_points(rows).starts == pytest.approx(range(50, 1000, 50), abs=1)


def test_a_short_fault_in_a_long_table():
    rows = np.random.default_rng(0).normal(size=(200_000, 2))
    rows[150_000:150_100, 1] += 3
    assert fdiv.change_points(rows).starts == pytest.approx([150_000, 150_100], abs=2)


NULLS = {
    "independent": lambda rng: rng.standard_t(3, (400, 4)),
    "a series": lambda rng: series(rng, (1000, 1), 0.9),
    "a series under noise": lambda rng: series(rng, (1500, 1), 0.95) + rng.normal(size=(1500, 1)),
    "every row twice": lambda rng: np.repeat(rng.normal(size=(200, 2)), 2, axis=0),
}


@slow_rate
@pytest.mark.parametrize("draw", NULLS.values(), ids=NULLS)
def test_a_table_without_a_change_has_none(draw):
    assert_level(
        lambda seed: fdiv.change_points(draw(np.random.default_rng(seed)), threads=1).starts
    )


@pytest.mark.parametrize(
    "fault", [lambda x: x * 100, lambda x: x + 50, lambda x: x * np.nan], ids=range(3)
)
def test_a_fault_in_a_slow_series_is_found(fault):
    x = series(np.random.default_rng(0), (3000,), 0.995)
    found = fdiv.change_points(np.where(FAULTY, fault(x), x))
    assert found.starts == pytest.approx([1200, 1700], abs=10)


def test_dependent_rows_get_a_note_unless_the_units_are_given():
    x = series(np.random.default_rng(0), (3000,), 0.95)
    assert "depend on their neighbours" in fdiv.change_points(x).notes[0]
    assert fdiv.change_points(x, block=200).starts == []
    assert len(fdiv.change_points(x, block=1).starts) > 20


def test_clusters_count_once():
    rng = np.random.default_rng(0)
    day = np.arange(6000) // 150
    table = {"day": day, "x": rng.normal(size=40)[day] + 8 * (day >= 20) + rng.normal(size=6000)}
    assert fdiv.change_points(table, cluster="day").starts == [3000]


def test_weights_can_undo_a_change_or_make_one():
    rng = np.random.default_rng(0)
    is_late = np.arange(6000) >= 3000
    x = rng.normal(size=6000) + 0.5 * is_late
    weights = np.where(is_late, np.exp(0.125 - 0.5 * x), 1)
    assert fdiv.change_points(x).starts == pytest.approx([3000], abs=60)
    assert fdiv.change_points(x, weights=weights).starts == []
    assert len(fdiv.change_points(x - 0.5 * is_late, weights=weights).starts) == 1


def test_a_change_between_two_days_is_dated_to_the_second():
    day = np.arange(2000) // 100
    starts = []
    for seed in range(20):
        x = np.random.default_rng(seed).normal(day >= 10)
        starts += fdiv.change_points({"day": day, "x": x}, time="day").starts
    assert starts.count(1000) >= 17


def test_time_gives_the_order():
    table = with_fault(*FAULTS["moved"])
    table["ts"] = pd.date_range("2024-01-01", periods=3000, freq="h")
    ordered = fdiv.change_points(table, time="ts")
    shuffled = fdiv.change_points(table.sample(frac=1, random_state=0), time="ts")
    assert shuffled.starts == pytest.approx(ordered.starts, abs=3)
    assert pd.Timestamp(ordered.changes[0].start) == table.ts[ordered.starts[0]]
    assert "time order" in shuffled.notes[0]


@pytest.mark.parametrize("rows", [[1.0], [1.0, 2.0], [7.0] * 100, ["a", "b"] * 50])
def test_the_least_tables_have_no_change(rows):
    found = fdiv.change_points(rows)
    assert (found.starts, len(found.windows)) == ([], 1)


def test_too_few_rows_are_no_reassurance():
    assert "too few" in fdiv.change_points([1.0] * 4 + [9.0] * 4).notes[0]


def test_a_stray_word_is_listed_and_the_numbers_are_searched():
    table = with_fault(*FAULTS["moved"]).astype({"age": object})
    table.loc[5, "age"] = "ERR"
    found = fdiv.change_points(table)
    assert found.starts == pytest.approx([1200, 1700], abs=20)
    assert any("'age'" in note and "ERR" in note for note in found.notes)


def test_threads_change_nothing_and_profiles_are_refused():
    table = with_fault(*FAULTS["shuffled"])
    assert fdiv.change_points(table, threads=1).to_dict() == fdiv.change_points(table).to_dict()
    with pytest.raises(ValueError, match="profile"):
        fdiv.change_points(fdiv.profile(table))


def test_the_command_line_and_the_command_that_explains(tmp_path):
    table, path = with_fault(*FAULTS["shuffled"]), tmp_path / "my orders.csv"
    table.rename(columns={"price": "<b>price"}).to_csv(path, index=False)
    done = run("changes", path, "--json", "-o", tmp_path / "page.html")
    found = json.loads(done.stdout)
    assert (done.returncode, found["starts"]) == (0, fdiv.change_points(table).starts)
    page = (tmp_path / "page.html").read_text()
    assert "<b>price" in html.unescape(page)
    assert "<b>price" not in page
    _, *arguments = shlex.split(found["windows"][1]["command"])
    explained = json.loads(run(*arguments, "--json").stdout)
    assert explained["shifted"] == ["<b>price"]
    assert explained["rows"] == [found["windows"][k]["rows"] for k in (1, 0)]


def test_odd_values_do_not_hide_a_change():
    rng = np.random.default_rng(0)
    odd = rng.choice([np.inf, -np.inf, np.nan, 1e308, -1e308, 0, 5e-324], (1000, 3))
    slow = np.sort(odd[:, :1], axis=0)[np.arange(1000) % 200 * 5]
    moved = rng.normal(size=1000) + 5 * (np.arange(1000) >= 444)
    rows = np.column_stack([odd, slow, moved, np.ones(1000), np.full(1000, np.nan)])
    assert 444 in fdiv.change_points(rows, weights=np.arange(1000) % 7 > 0).starts


def test_a_wide_table():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(300, 400))
    rows[180:] += 0.5 * rng.normal(size=400)
    assert fdiv.change_points(rows).starts == [180]


@pytest.mark.parametrize("cut", [[0, 5], [5, 5, 9], [0, 5, 101], [-1, 5, 9], [0, "x", 9]])
def test_a_cut_must_lie_in_the_table(cut):
    with pytest.raises(ValueError, match="three rising row numbers"):
        fdiv.explain(orders(rows=100), cut=cut)


def test_a_leap_is_placed_to_the_row():
    for rng in np.random.default_rng(0).spawn(10):
        rows, start = rng.normal(size=(1000, 2)), rng.integers(100, 900)
        rows[start:, 0] += 100
        assert start in fdiv.change_points(rows, threads=1).starts
