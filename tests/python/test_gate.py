"""The gate's three outcomes, and problems, by every route."""

import json
import re

import numpy as np
import pytest

import fdiv
import program
from gate_routes import LIMIT, ROUTES, every_route, gate, kinds, stored


@pytest.fixture
def random():
    return np.random.default_rng(16)


def days(random, rows, span=365):
    return (np.datetime64("2024-01-01") + random.integers(span, size=rows)).astype(str).tolist()


def blanked(random, cells, share):
    return ["" if random.random() < share else cell for cell in cells]


def orders(random, rows=1200, span=365):
    return {
        "price": random.lognormal(3, 0.5, rows).round(2),
        "weight": [f"{x:.2f} kg" for x in random.normal(20, 3, rows)],
        "flag": random.integers(2, size=rows),
        "region": random.choice(["north", "south", "east"], rows).tolist(),
        "day": days(random, rows, span),
        "refunded_on": blanked(random, days(random, rows, span), 0.95),
        "customer_id": random.integers(10**6, 10**6 + 5000, rows),
        "product_id": [f"P{k}" for k in random.integers(400, size=rows)],
    }


def with_cell(cells, row, word):
    return [word if i == row else str(cell) for i, cell in enumerate(cells)]


# ---- Problems ----------------------------------------------------------------------------------

# The column, what becomes of it in n rows, and the kind of problem.
BROKEN = {
    "absent": ("price", None, "absent"),
    "an absent key": ("customer_id", None, "absent"),
    "an absent date": ("day", None, "absent"),
    "all ERROR": ("price", lambda r, x, n: ["ERROR"] * n, "unreadable"),
    "codes all ERROR": ("flag", lambda r, x, n: ["ERROR"] * n, "unreadable"),
    "some codes ERR": (
        "flag",
        lambda r, x, n: ["ERR"] * 80 + [*map(str, x[80:])],
        "unreadable_cells",
    ),
    "turned into dates": ("price", lambda r, x, n: days(r, n), "other_kind"),
    "labels into dates": ("region", lambda r, x, n: days(r, n), "other_kind"),
    "dates into numbers": ("day", lambda r, x, n: r.integers(45000, 45365, n), "other_kind"),
    "lb for kg": ("weight", lambda r, x, n: [w.replace("kg", "lb") for w in x], "other_kind"),
    "one bad cell": ("price", lambda r, x, n: with_cell(x, 7, "#DIV/0!"), "unreadable_cells"),
    "one bad key": ("customer_id", lambda r, x, n: with_cell(x, 7, "ERR"), "unreadable_cells"),
    "empty": ("price", lambda r, x, n: np.full(n, np.nan), "empty"),
    "empty labels": ("region", lambda r, x, n: [""] * n, "empty"),
    "an empty key": ("customer_id", lambda r, x, n: np.full(n, np.nan), "empty"),
    "an empty date": ("day", lambda r, x, n: [""] * n, "empty"),
    "a key of zeros": ("customer_id", lambda r, x, n: np.zeros(n), "distinct"),
    "five products": ("product_id", lambda r, x, n: [f"P{i % 5}" for i in range(n)], "distinct"),
    "a date more often": ("refunded_on", lambda r, x, n: blanked(r, days(r, n), 0.4), "missing"),
    "the epoch": ("day", lambda r, x, n: ["1970-01-01"] * n, "missing"),
    "seconds as nanoseconds": (
        "day",
        lambda r, x, n: (17 * 10**8 + r.integers(10**7, size=n)).astype("M8[ns]"),
        "missing",
    ),
    "a spreadsheet's zero": ("day", lambda r, x, n: ["12/30/1899"] * 900 + x[900:], "missing"),
    "the year 1": ("day", lambda r, x, n: ["0001-01-01 00:00:00"] * 900 + x[900:], "missing"),
    "numbers into the epoch": ("price", lambda r, x, n: ["1970-01-01"] * n, "other_kind"),
    "junk among dates": ("day", lambda r, x, n: ["ERR"] * 500 + x[500:], "missing"),
    "a key less often": ("product_id", lambda r, x, n: blanked(r, x, 0.2), "missing"),
}


def broken(random, case):
    column, change, _ = BROKEN[case]
    p, q = orders(random), orders(random, 3000)
    cells = p.pop(column)
    return p | ({column: change(random, cells, len(cells))} if change else {}), q


@every_route
@pytest.mark.parametrize("case", BROKEN)
def test_a_broken_column_fails_by_name_unless_it_is_ignored(random, route, case):
    (column, _, kind), (p, q) = BROKEN[case], broken(random, case)
    found = gate(route, p, q, joint=False)
    assert kinds(found) == {column: kind}
    assert (found.gate["status"], found.gate["failed"]) == ("failed", True)
    assert re.match(f"column '{column}' .*`ignore`", found.gate["reasons"][0])
    assert "no difference" not in found.verdict
    if route in ("rows", "profile"):
        assert gate(route, p, q, joint=False, ignore=[column]).gate["status"] == "passed"


@pytest.mark.parametrize("case", ["absent", "an absent key", "a key of zeros", "a date more often"])
def test_the_current_data_may_be_the_profile(random, case):
    (column, _, kind), (p, q) = BROKEN[case], broken(random, case)
    found = fdiv.report(stored(p), q, fail_above=LIMIT, joint=False)
    assert found.gate["status"] == "failed"
    assert kinds(found) == {column: kind} or column in found.drifted


@pytest.mark.parametrize("case", ["empty", "lb for kg", "an empty key", "five products"])
def test_two_profiles_show_problems(random, case):
    (column, _, kind), (p, q) = BROKEN[case], broken(random, case)
    reference = stored(q)
    assert kinds(fdiv.report(stored(p, like=reference), reference)) == {column: kind}


@every_route
def test_healthy_data_passes_and_a_new_column_is_only_listed(random, route):
    found = gate(route, orders(random) | {"new": random.random(1200)}, orders(random, 3000))
    assert (found.gate["status"], found.gate["reasons"], found.problems) == ("passed", [], [])
    assert "new" in found.ignored


@every_route
def test_truth_values_match_zeros_and_ones(random, route):
    flags = random.random(2000) < 0.3
    p, q = ({"x": random.random(1000), "ok": half} for half in (1 * flags[::2], flags[1::2]))
    assert [gate(route, *sides).gate["status"] for sides in ((p, q), (q, p))] == ["passed"] * 2


@every_route
def test_a_renamed_column_is_absent(random, route):
    p = orders(random)
    p["cost"] = p.pop("price")
    assert kinds(gate(route, p, orders(random))) == {"price": "absent"}


@every_route
def test_the_numbers_beside_an_unreadable_cell_are_compared(random, route):
    p, q = orders(random), orders(random)
    p["price"] = with_cell(100 * p["price"], 700, "#DIV/0!")
    found = gate(route, p, q)
    assert found.by_column["price"].value > 0.5
    assert "row 701: '#DIV/0!'" in found.problems[0]["description"]
    assert "column 'price' is at least" in found.gate["reasons"][1]
    assert not gate("rows", p, q, missing=["#DIV/0!"]).problems
    for job in ("estimate", "test"):
        with pytest.raises(ValueError, match=r"row 701, column 'price': '#DIV/0!'.*`missing`"):
            ROUTES[route](job, p, q, method="sliced")


def test_an_unreadable_cell_of_the_reference_is_a_problem_too(random):
    p, q = orders(random), orders(random)
    q["price"] = with_cell(q["price"], 3, "ERR")
    for current in (p, stored(p)):
        (problem,) = fdiv.report(current, q).problems
        assert "in the reference" in problem["description"]


@every_route
@pytest.mark.parametrize("word", ["ann@example.org", "Ann Smith", "555-867-5309"])
def test_a_cell_that_may_be_personal_is_given_by_position(random, route, word):
    p = orders(random)
    found = gate(route, p | {"price": with_cell(p["price"], 4, word)}, orders(random))
    assert "row 5" in found.problems[0]["description"]
    assert word not in str(found) + found.to_html() + json.dumps(found.to_dict(), default=str)


@every_route
def test_numbers_with_an_ambiguous_mark_are_unreadable(random, route):
    p, q = orders(random), orders(random)
    p["price"] = [f"1,{k}" for k in random.integers(100, 999, 1200)]
    (problem,) = gate(route, p, q).problems
    assert (problem["kind"], "`decimal`" in problem["description"]) == ("unreadable", True)


@pytest.mark.parametrize("route", ["rows", "profile", "stream and profile"])
@pytest.mark.parametrize("job", ["estimate", "test"])
@pytest.mark.parametrize("case", ["absent", "five products"])
def test_estimate_and_test_note_the_problems(random, route, job, case):
    p, q = broken(random, case)
    p, q = ({k: side[k] for k in side if k in ("flag", BROKEN[case][0])} for side in (p, q))
    (problem,) = gate(route, p, q, joint=False).problems
    options = {"method": "rank"} if job == "estimate" else {}
    found = ROUTES[route](job, p, q, **options)
    assert problem["description"] in found.notes
    assert "no difference" not in str(found)


@every_route
def test_a_column_that_was_empty_and_is_filled_fails(random, route):
    for filling in (random.random(1200), days(random, 1200), [f"u{i}" for i in range(1200)]):
        p, q = orders(random) | {"late": filling}, orders(random) | {"late": np.full(1200, np.nan)}
        found = gate(route, p, q, joint=False)
        assert (found.gate["status"], "no difference" in found.verdict) == ("failed", False)
        assert "'late'" in found.gate["reasons"][0]


def test_a_few_rows_of_a_sparse_column_may_be_empty(random):
    q = {"x": random.random(5000), "rare": np.where(random.random(5000) < 0.01, 1.5, np.nan)}
    assert not fdiv.report({"x": random.random(60), "rare": np.full(60, np.nan)}, q).problems


@pytest.mark.parametrize("route", ["rows", "profile"])
def test_a_key_of_the_clusters_is_checked_too(random, route):
    def visits(first, share):
        customer = random.integers(100, size=800)
        amount = random.normal(size=100)[customer] + random.normal(size=800)
        key = np.where(random.random(800) < share, np.nan, first + customer)
        return {"customer_id": key, "amount": amount}

    assert kinds(gate(route, visits(0, 0.5), visits(100, 0))) == {"customer_id": "missing"}


def test_format_version_1_shows_what_its_counts_allow():
    old = fdiv.Profile.load(program.Path(__file__).parents[1] / "data" / "version-1.fdiv")
    first, second, *rest = old.columns
    rows = {name: np.arange(200) % 7 for name in [*rest, *old.ignored]}
    found = kinds(fdiv.report(rows | {second: np.full(200, np.nan)}, old))
    assert (found[first], found[second]) == ("absent", "empty")


@every_route
def test_healthy_dates_near_the_epoch_pass(random, route):
    def table(dates):
        return {"day": dates, "x": random.random(len(dates))}

    start = np.datetime64("1970-01-01", "s")
    hours, times = start + 3600 * np.arange(1000), start + random.integers(86400, size=1000)
    for dates in (hours, hours.astype("M8[D]").astype(str), times):
        for p, q in ((dates[:500], dates[500:]), (dates[500:], dates[:500])):
            assert gate(route, table(p), table(q), joint=False).problems == []


@every_route
def test_a_counter_that_has_stopped_fails(random, route):
    p, q = ({"step": 10 * np.arange(n, n + 500), "x": random.random(500)} for n in (500, 0))
    assert gate(route, p, q, joint=False).gate["status"] == "passed"
    found = gate(route, p | {"step": np.full(500, 4990)}, q, joint=False)
    assert found.gate["status"] == "failed"
    assert kinds(found) == {"step": "distinct"} or found.drifted == ["step"]


def test_one_step_of_a_counter_may_have_many_rows(random):
    q = {"step": np.arange(512).repeat(40), "x": random.random(512 * 40)}
    found = gate("profile", {"step": np.full(40, 512), "x": random.random(40)}, q, joint=False)
    assert (found.ignored, found.problems) == ({"step": "a counter"}, [])


def test_records_on_one_side_are_another_kind(random):
    plain, nested = (
        {"v": cells * 20, "x": random.random(40)} for cells in ([1, 2], [{"a": 1}] * 2)
    )
    for p, q in ((plain, nested), (nested, plain)):
        assert kinds(fdiv.report(p, q, joint=False)) == {"v": "other_kind"}


# ---- Distinct values ---------------------------------------------------------------------------


def lines_of_orders(random, rows, first=0):
    return {"order_id": first + np.arange(rows) // 4, "x": random.random(rows)}


@pytest.mark.parametrize("reference", ["rows", "profile", "merged days"])
def test_a_day_of_orders_is_as_varied_as_the_year(random, reference):
    q = lines_of_orders(random, 60_000)
    if reference == "profile":
        q = stored(q)
    elif reference == "merged days":
        parts = [lines_of_orders(random, 1000, 250 * day) for day in range(60)]
        frame = fdiv.profile(parts[0])
        q = sum((fdiv.profile(part, like=frame) for part in parts[1:]), frame)
    day = lines_of_orders(random, 1000, 10**6)
    at_random = day | {"order_id": random.integers(15_000, size=1000)}
    collapsed = day | {"order_id": random.integers(20, size=1000)}
    found = [kinds(fdiv.report(p, q, joint=False)) for p in (day, at_random, collapsed)]
    assert found == [{}, {}, {"order_id": "distinct"}]


@pytest.mark.parametrize(("pool", "is_problem"), [(10**6, False), (9000, False), (1500, True)])
def test_distinct_values_are_counted_at_equal_rows(random, pool, is_problem):
    p = {"user_id": random.integers(pool, size=5000), "x": random.random(5000)}
    q = {"user_id": random.integers(50_000, size=100_000), "x": random.random(100_000)}
    for reference in (q, stored(q, slices=0)):
        problems = fdiv.report(p, reference, joint=False).problems
        assert bool(problems) == is_problem
        for problem in problems:
            counts = re.findall(r"about (\d+)", problem["description"])
            truth = [len(set(side["user_id"][:5000])) for side in (p, q)]
            assert list(map(int, counts)) == pytest.approx(truth, rel=0.2)


def test_a_profile_holds_no_value_of_a_column_that_is_set_aside(random):
    streets = [f"{i} Elm St" if i == 5 else f"house {i}" for i in range(500)]
    keys = np.arange(500) * 1009.0 + 123456789
    held = fdiv.profile({"x": random.random(500), "street": streets, "user_id": keys}).to_bytes()
    assert not any(text in held for text in (b"Elm", b"house", *(key.tobytes() for key in keys)))


def test_summaries_do_not_depend_on_the_batches(random):
    table = orders(random, 6000)
    whole = fdiv.profile(table, block=1)
    parts = [
        fdiv.profile(
            {k: v[i : i + 1500] for k, v in table.items()}, like=whole, first_row=i, block=1
        )
        for i in (4500, 0, 3000, 1500)
    ]
    assert sum(parts[1:], parts[0]) == whole


# ---- The three outcomes ------------------------------------------------------------------------


def normals(random, rows, shift=0.0, width=3):
    return {f"x{j}": random.normal(shift * (j == 0), 1, rows) for j in range(width)}


@pytest.mark.parametrize("route", ["rows", "profile"])
@pytest.mark.parametrize("joint", [True, False])
def test_thin_data_never_passes(random, route, joint):
    for _ in range(10):
        cases = [
            (normals(random, 5), normals(random, 2000)),
            ({"x": [7] * 5, "y": ["a"] * 5}, {"x": [7] * 500, "y": ["a"] * 500}),
            (random.normal(0.95 / 20**0.5, 1, (50, 20)), random.normal(size=(50, 20))),
        ]
        for p, q in cases:
            assert gate(route, p, q, joint=joint).gate["status"] != "passed"


@pytest.mark.parametrize("joint", [True, False])
def test_the_rows_that_an_undecided_gate_asks_for_settle_it(random, joint):
    q = normals(random, 20_000)
    settled = 0
    for _ in range(10):
        first = gate("rows", normals(random, 20), q, joint=joint).gate
        assert (first["status"], first["failed"]) == ("undecided", True)
        rows = int(first["rows_needed"] or 1000)
        assert not first["rows_needed"] or f"about {rows} " in " ".join(first["reasons"])
        settled += gate("rows", normals(random, rows), q, joint=joint).gate["status"] == "passed"
    assert settled >= 7


def test_an_undecided_gate_may_be_too_near_or_a_short_series(random):
    p, q = normals(random, 3000, 0.7), normals(random, 3000)
    near = gate("rows", p, q, fail_above=fdiv.report(p, q).joint.value).gate
    assert (near["status"], "too near" in near["reasons"][0]) == ("undecided", True)
    p, q = (np.sin(np.arange(n) / 40) + random.normal(0, 0.05, n) for n in (400, 4000))
    short = gate("rows", p, q, fail_above=0.02).gate
    assert (short["status"], "short stretch" in short["reasons"][0]) == ("undecided", True)


@pytest.mark.parametrize("route", ["rows", "profile"])
def test_columns_may_have_limits_of_their_own(random, route):
    p, q = normals(random, 6000, 0.45), normals(random, 6000)

    def status(**options):
        return gate(route, p, q, **options).gate["status"]

    assert status() == "passed"
    assert status(column_limits={"x0": 0.005}) == "failed"
    assert status(column_limits={"X1": 0.005}) == "passed"
    assert status(column_limits={"x0": 0.005}, fail_above=None) == "failed"
    assert status(column_limits={"x1": 0.005}, fail_above=None) == "passed"
    assert status(column_limits={"x0": 0.1}, fail_above=0.005, joint=False) == "passed"
    (reason,) = gate(route, p, q, column_limits={"x0": 0.005}).gate["reasons"]
    assert re.search("column 'x0'.*`column_limits`", reason)


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"nope": 0.1}, "names 'nope', but the columns are"),
        ({"day": 0.1}, "'day', which is not compared"),
        ({"price": -1}, "NAME=X"),
        (["price"], "NAME=X"),
    ],
)
def test_bad_column_limits_are_refused(random, limits, message):
    with pytest.raises(ValueError, match=message):
        fdiv.report(orders(random), orders(random), column_limits=limits)


@pytest.mark.parametrize("route", ["rows", "profile"])
def test_a_healthy_wide_table_passes(random, route):
    p, q = random.normal(size=(1500, 300)), random.normal(size=(1500, 300))
    found = gate(route, p, q, joint=False, fail_above=0.02).gate
    assert (found["status"], found["lower_bound"]) == ("passed", 0)


def test_a_profile_without_rows_says_what_it_cannot_see(random):
    p, q = normals(random, 2000), normals(random, 2000)
    for sample in (0, 1000):
        notes = fdiv.report(p, stored(q, sample=sample), fail_above=LIMIT).notes
        assert any("cannot see" in note for note in notes) == (not sample)


@pytest.mark.parametrize(
    ("rows", "shift", "flags", "status"),
    [
        (1000, 0, ["--fail-above=0.05"], 0),
        (1000, 2, ["--fail-above=0.05"], 1),
        (8, 0, ["--fail-above=0.05"], 3),
        (1000, 2, [], 0),
        (1000, 2, ["--column-limits", "x1=0.05,x0=0.05"], 1),
        (1000, 2, ["--column-limits", "x1=0.05"], 0),
        (1000, 0, ["--column-limits", "x9=0.05"], 2),
    ],
)
def test_exit_statuses(random, tmp_path, rows, shift, flags, status):
    p = program.write_csv(tmp_path / "p.csv", normals(random, rows, shift))
    q = program.write_csv(tmp_path / "q.csv", normals(random, 1000))
    assert program.run("report", p, q, *flags).returncode == status


def test_a_file_against_a_stored_profile_names_the_line(random, tmp_path):
    p = orders(random)
    current = program.write_csv(tmp_path / "p.csv", p | {"price": with_cell(p["price"], 8, "ERR")})
    fdiv.profile(orders(random)).save(tmp_path / "q.fdiv")
    done = program.run("report", current, tmp_path / "q.fdiv", "--fail-above=0.05")
    assert (done.returncode, "p.csv, line 10: 'ERR'" in done.stdout) == (1, True)
    assert program.run("report", current, tmp_path / "q.fdiv").returncode == 0


# ---- Healthy and broken real data --------------------------------------------------------------


@pytest.mark.parametrize("route", ["rows", "profile"])
def test_a_clean_day_passes_against_a_year(random, route):
    year = orders(random, 40_000)
    year = stored(year) if route == "profile" else year
    for _ in range(3):
        found = fdiv.report(orders(random, 3000, span=1), year, fail_above=LIMIT)
        assert (found.gate["status"], found.problems) == ("passed", [])


def public_table(name, **options):
    return pytest.importorskip("pandas").read_csv(program.public_file(name), **options)


@pytest.mark.parametrize("route", ["rows", "profile"])
def test_halves_of_the_white_wines_pass(random, route):
    wines = public_table("winequality-white.csv", sep=None, engine="python")
    for arrange in (np.array, np.array, np.sort if route == "rows" else np.array):
        order = random.permutation(len(wines))
        found = gate(route, wines.iloc[order[::2]], wines.iloc[arrange(order[1::2])])
        assert (found.gate["status"], found.problems) == ("passed", [])


@pytest.mark.parametrize("route", ["rows", "profile"])
def test_a_broken_week_of_bike_rentals_fails(route):
    hours = public_table("bike_hour.csv")
    year = hours[hours.yr == 0]
    reference = stored(year) if route == "profile" else year
    for first in (500, 4000, 8000):
        week = year[first : first + 168]
        for name, cells in (("temp", np.nan), ("cnt", 1000 * week.cnt), ("cnt", week.cnt / 1000)):
            found = fdiv.report(week.assign(**{name: cells}), reference, fail_above=LIMIT).gate
            assert found["status"] == "failed"
            assert any(f"'{name}'" in reason for reason in found["reasons"])
