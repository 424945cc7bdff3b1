"""Which columns are set aside as identifiers, by every route."""

import numpy as np
import pytest

import fdiv
from gate_routes import every_route, gate


@pytest.fixture
def random():
    return np.random.default_rng(16)


@every_route
def test_codes_in_another_case_are_compared(random, route):
    codes = np.array([a + b for a in "ABCDEFGHIJ" for b in "ABCDEFGHIJKLMNOPQRST"])
    for labels in (codes, np.char.add("Land 1", codes)):
        p, q = ({"country": random.choice(labels, 600), "x": random.random(600)} for _ in "pq")
        p["country"] = np.char.lower(p["country"])
        found = gate(route, p, q)
        assert (found.gate["status"], found.drifted) == ("failed", ["country"])


@pytest.mark.parametrize("route", ["rows", "profile"])
def test_measurements_are_not_set_aside_by_name(random, route):
    def table(time, votes):
        counts = {name: random.integers(votes, votes + 10**5, 500) for name in names}
        return {"response_time": np.sort(random.normal(time, 20, 500)), **counts}

    names = ["votes_no", "amountpaid", "copy_number", "bid"]
    found = gate(route, table(900, 10**5), table(200, 0))
    assert set(found.drifted) == {"response_time", *names}


@pytest.mark.parametrize("route", ["rows", "profile"])
@pytest.mark.parametrize("name", ["order_number", "customerid", "ORDERID", "InvoiceNo", "orderno"])
def test_keys_are_set_aside_however_they_are_spelt(random, route, name):
    p, q = (
        {name: first + random.choice(10**6, 500, replace=False), "x": random.random(500)}
        for first in (10**6, 0)
    )
    found = gate(route, p, q)
    assert (list(found.ignored), found.gate["status"]) == ([name], "passed")


@every_route
def test_new_customers_are_no_change(random, route):
    def table(first):
        keys = first + random.integers(250, size=1000)
        return {"customer": [f"C{k}" for k in keys], "to": [f"{k}@example.org" for k in keys]}

    p, q = (table(first) | {"x": random.random(1000)} for first in (250, 0))
    found = gate(route, p, q)
    assert (found.columns, found.gate["status"]) == (["x"], "passed")


def test_row_numbers_are_set_aside_within_groups(random):
    table = {
        "instant": np.arange(300),
        "arm": random.choice(["a", "b"], 300),
        "x": random.random(300),
    }
    assert fdiv.report(table, by="arm").ignored["instant"] == "row numbers"
    table |= {"instant": [*range(100), *range(200)], "arm": ["a"] * 100 + ["b"] * 200}
    assert fdiv.report(table, by="arm").ignored["instant"] == "row numbers"


def test_a_stream_types_its_columns_as_rows_in_memory_are_typed(random):
    def table(first, rows=70_000):
        return {
            "step": 10 * (first + np.arange(rows)),
            "shuffled": first + random.permutation(rows),
            "sorted": np.sort(random.integers(10**6, size=rows)),
            "email": [f"u{k}@example.org" for k in random.integers(100_000, size=rows)],
        }

    p, q = table(70_000), table(0)
    found = [gate(route, p, q, joint=False) for route in ("rows", "streams")]
    assert found[0].ignored == found[1].ignored
    assert set(found[0].ignored) >= {"step", "shuffled"}
    assert "sorted" in found[0].columns


def test_cluster_keys_match_as_the_values_that_they_spell(random):
    level = random.normal(size=200)
    p, q = ({"k": np.arange(1000, 1200), "x": level + random.normal(0, 0.1, 200)} for _ in "pq")
    plain = fdiv.test(p, q, cluster="k")
    assert fdiv.test(p | {"k": [f"{k:,}" for k in p["k"]]}, q, cluster="k").pvalue == plain.pvalue
