"""Cases in which the routes to a gate could part: nothing left to compare, and series."""

import numpy as np
import pytest

import fdiv
from gate_routes import every_route, gate, kinds, stored
from test_gate import days


@pytest.fixture
def random():
    return np.random.default_rng(61)


def prices(random, rows):
    return random.lognormal(3, 0.5, rows).round(2)


def addresses(random, rows):
    return [f"user{k}@example.org" for k in random.integers(10**9, size=rows)]


def as_dates(random, rows):
    return np.array(days(random, rows), "datetime64[s]")


# The current columns, the reference's, and the kind of problem that 'price' has.
NOTHING_LEFT = {
    "renamed": ({"cost": prices}, {"price": prices}, "absent"),
    "only a key": ({"user": addresses}, {"user": addresses, "price": prices}, "absent"),
    "only dates": ({"day": days}, {"day": days, "price": prices}, "absent"),
    "into dates": ({"price": as_dates}, {"price": prices}, "other_kind"),
    "into dates as text": ({"price": days}, {"price": prices}, "other_kind"),
    "from dates": ({"price": prices}, {"price": as_dates}, "other_kind"),
}


@every_route
@pytest.mark.parametrize("case", NOTHING_LEFT)
def test_a_gate_with_nothing_left_to_compare_fails(random, route, case):
    current, reference, kind = NOTHING_LEFT[case]
    p, q = ({k: make(random, 300) for k, make in side.items()} for side in (current, reference))
    found = gate(route, p, q, joint=route != "streams")
    assert found.gate["status"] == "failed"
    assert kinds(found) == {"price": kind}
    assert "price" in found.to_html()
    assert "price" in found.to_csv()


def test_without_a_gate_no_shared_column_is_an_error(random):
    with pytest.raises(ValueError, match="no column is shared"):
        fdiv.report({"a": prices(random, 50)}, {"b": prices(random, 50)})


@every_route
@pytest.mark.parametrize("unknown", [0, -1])
@pytest.mark.parametrize("name", ["created_at", "step"])
def test_a_time_that_is_no_longer_known_is_a_problem(random, route, name, unknown):
    def table(first):
        times = first + 10 * np.arange(600) + (1_700_000_000 if name == "created_at" else 0)
        return {name: times, "price": prices(random, 600)}

    p, q = table(6000), table(0)
    assert gate(route, p, q, joint=False).gate["status"] == "passed"
    found = gate(route, p | {name: np.full(600, unknown)}, q, joint=False)
    assert (found.gate["status"], kinds(found)) == ("failed", {name: "empty"})


def series(random, rows, width, coefficient=0.98):
    x = random.normal(size=(rows, width))
    for i in range(1, rows):
        x[i] = coefficient * x[i - 1] + np.sqrt(1 - coefficient**2) * x[i]
    return x


def test_a_week_that_is_partly_far_out_of_range_fails_against_a_profile(random):
    level = np.exp(0.5 * series(random, 8168, 1, 0.998)[:, 0])
    counts = level * random.uniform(size=8168) ** 2
    year, week = counts[:8000], counts[8000:]
    week = week * (year.max() / np.median(week))  # half of it lies beyond the year's range
    assert gate("profile", week, year).gate["status"] == "failed"


@pytest.mark.parametrize("route", ["rows", "profile"])
def test_random_halves_of_a_series_pass_column_by_column(random, route):
    x, is_current = series(random, 3000, 6), random.random(3000) < 0.5
    assert gate(route, x[is_current], x[~is_current], joint=False).gate["status"] == "passed"
    assert gate(route, x[:1500], x[1500:], joint=False).gate["status"] == "undecided"


def test_a_reason_offers_a_limit_for_the_column_only_where_that_would_pass(random):
    p, q = ({"x": random.normal(m, 1, 800), "y": random.normal(size=800)} for m in (2, 0))
    assert "`column_limits`" not in " ".join(gate("rows", p, q).gate["reasons"])
    assert "`column_limits`" in gate("rows", p, q, joint=False).gate["reasons"][0]
    assert not gate("rows", p, q, joint=False, column_limits={"x": 0.6}).gate["failed"]


def test_one_column_against_a_profile_has_a_size(random):
    found = fdiv.report(random.normal(0.1, 1, 20_000), stored(random.normal(size=20_000)))
    assert found.verdict == "different, but only slightly"


@every_route
@pytest.mark.parametrize("copies", [2, 3])
def test_a_series_whose_rows_are_each_repeated_is_no_chain(random, route, copies):
    p, q = (series(random, rows, 3, 0.7) for rows in (600, 1500))
    p, q = (dict(zip("abc", side.T, strict=True)) for side in (p.repeat(copies, axis=0), q))
    assert kinds(gate(route, p, q, joint=False)) == {None: "duplicates"}


@pytest.mark.parametrize("route", ["rows", "profile"])
def test_copies_of_every_row_show_in_a_table_with_ties_of_its_own(random, route):
    x = random.normal(size=(3000, 4)).repeat(random.choice([1, 2], 3000, p=[0.65, 0.35]), axis=0)
    p, q = np.array_split(random.permutation(x), 2)
    assert not gate(route, p, q, joint=False).problems
    assert kinds(gate(route, np.tile(p, (3, 1)), q, joint=False)) == {None: "duplicates"}


@pytest.mark.parametrize("route", ["rows", "profile"])
def test_runs_of_geometric_length_are_a_chain(random, route):
    p, q = (series(random, 500, 3, 0.7).repeat(random.geometric(0.3, 500), axis=0) for _ in "pq")
    assert not gate(route, p, q, joint=False).problems


def log(random, first, rows):
    steps = first + 10 * np.arange(rows)
    return {"step": steps, "user": addresses(random, rows), "price": prices(random, rows)}


@pytest.mark.parametrize("route", ["rows", "profile"])
def test_a_counter_stays_set_aside_in_any_selection_of_current_rows(random, route):
    p, q = log(random, 50_000, 900), log(random, 0, 2000)
    some = {name: np.array(cells)[::-1][:700][np.arange(700) % 7 > 1] for name, cells in p.items()}
    assert gate(route, some, q, joint=False).gate["status"] == "passed"
    thrice = {name: np.tile(cells, 3) for name, cells in p.items()}
    thrice["quantity"], q["quantity"] = np.tile(prices(random, 900), 3), prices(random, 2000)
    assert kinds(gate(route, thrice, q, joint=False)) == {None: "duplicates"}
    assert not gate(route, thrice, q, joint=False, duplicates="resampled").gate["failed"]


@pytest.mark.parametrize("route", ["rows", "profile"])
def test_categorical_accepts_a_word_among_codes(random, route):
    p, q = ({"code": [str(k) for k in random.integers(5, size=600)]} for _ in "pq")
    p["code"][3] = "ERR"
    assert "`categorical`" in gate(route, p, q).gate["reasons"][0]
    assert gate(route, p, q, categorical=["code"]).gate["status"] == "passed"


def test_the_table_s_reason_names_a_pair_that_changed(random):
    x, noise = random.normal(size=(2, 2, 800))
    p, q = ({"x": x[k], "y": sign * x[k] + 0.3 * noise[k]} for k, sign in enumerate((1, -1)))
    assert "columns 'x' and 'y' go together" in gate("rows", p, q).gate["reasons"][0]
