"""Tables in which some rows break a sum, a product or a dependency among columns."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fdiv


def orders(rng, rows, fault=None, share=0.0):
    """net = price · quantity · (1 - discount), and total = net + shipping - voucher."""
    table = pd.DataFrame(
        {
            "price": rng.lognormal(3, 1, rows).round(2),
            "quantity": 1 + rng.poisson(3, rows),
            "discount": rng.choice([0.05, 0.1, 0.2, 0.3], rows),
            "shipping": rng.gamma(3, 3, rows).round(2),
            "voucher": rng.choice([0, 5], rows, p=[0.92, 0.08]),
            "age": rng.normal(40, 10, rows),
        }
    )
    is_broken = rng.random(rows) < share
    net = table.price * table.quantity * (1 - table.discount)
    table["net"] = net.where(~is_broken | (fault != "net"), net * 1.1).round(2)
    shipping = table.shipping.where(~is_broken | (fault != "total"), 0)
    return table.assign(total=(table.net + shipping - table.voucher).round(2))


def js_of_share_outside(share):
    """P is Q, but for this share of rows where Q has none."""
    kept = 1 - share
    return (share * np.log(2) + kept * np.log(2 * kept / (1 + kept)) + np.log(2 / (1 + kept))) / 2


@pytest.mark.parametrize("fault", ["net", "total"])
@pytest.mark.parametrize(("rows", "share"), [(500, 0.3), (4000, 0.03), (4000, 0.7)])
def test_the_rows_that_break_a_relation_are_found(fault, rows, share):
    rng = np.random.default_rng(3)
    p, q = orders(rng, rows, fault, share), orders(rng, rows)
    results = fdiv.estimate(p, q, ["js", "kl"], threads=1)
    assert results["js"].value == pytest.approx(js_of_share_outside(share), rel=0.15)
    assert results["kl"].at_least


@pytest.mark.parametrize("fault", ["net", "total"])
def test_the_report_finds_and_names_the_broken_relation(fault):
    rng = np.random.default_rng(7)
    report = fdiv.report(orders(rng, 3000, fault, 0.02), orders(rng, 3000), threads=1)
    assert report.different
    assert report.joint.view["kind"] == "residual"
    assert "net" in report.joint.view["columns"]


def test_the_test_keeps_its_level_where_both_sides_break_a_relation():
    rng = np.random.default_rng(8)
    pvalues = [
        fdiv.test(
            *(orders(rng, rows, "total", 0.05) for rows in (100, 400)), permutations=99
        ).pvalue
        for _ in range(200)
    ]
    assert np.sum(np.array(pvalues) <= 0.1) <= stats.binom.isf(0.005, 200, 0.1)


def test_no_difference_is_not_said_beside_an_interval_that_excludes_zero():
    """With nine permutations, the test can find nothing."""
    rng = np.random.default_rng(12)
    p, q = orders(rng, 3000, "total", 0.02), orders(rng, 3000)
    report = fdiv.report(p, q, permutations=9, threads=1)
    assert not report.different
    assert report.verdict == "unclear: the estimate finds a difference, but the test does not"


def test_missing_and_negative_values_do_not_hide_a_relation():
    rng = np.random.default_rng(4)
    p, q = orders(rng, 4000, "net", 0.1), orders(rng, 4000)
    for table in p, q:
        table.loc[::20, "price"] = np.nan
        table.loc[1::50, ["quantity", "net", "total"]] *= -1
    js = fdiv.estimate(p, q, "js", threads=1).value
    assert js == pytest.approx(js_of_share_outside(0.1), rel=0.2)


def test_a_saved_ratio_scores_new_rows_by_the_relation():
    rng = np.random.default_rng(5)
    ratio = fdiv.density_ratio(orders(rng, 3000, "total", 0.1), orders(rng, 3000), threads=1)
    copy = fdiv.DensityRatio.from_bytes(ratio.to_bytes())
    assert np.quantile(copy.log_ratio(orders(rng, 200, "total", 1)), 0.1) > 2
    assert np.quantile(copy.log_ratio(orders(rng, 200)), 0.9) < 0.3


@pytest.mark.parametrize("rows", [(100, 100), (300, 6000), (3000, 3000)])
def test_a_relation_that_holds_on_both_sides_is_no_difference(rows):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        result = fdiv.estimate(*(orders(rng, count) for count in rows), threads=1)
        assert result.interval[0] == 0
        assert not result.at_least


@pytest.mark.parametrize("digits", ["%.6g", "%.2f"])
def test_fewer_digits_on_one_side_break_no_relation(digits):
    parts = np.random.default_rng(6).lognormal(2.5, 1, (2, 3000, 3))
    p, q = np.concatenate([parts, parts.sum(2, keepdims=True), parts.prod(2, keepdims=True)], 2)
    report = fdiv.report(np.char.mod(digits, p).astype(float), q, threads=1)
    assert report.verdict == "no difference found"


def test_ends_before_their_starts_among_times_that_span_a_year():
    rng = np.random.default_rng(9)
    start, duration = rng.uniform(0, 3e7, (2, 8000)), rng.exponential(3000, (2, 8000))
    duration[0, ::25] *= -1
    p, q = np.concatenate(
        [np.stack([start, start + duration], 2), rng.normal(size=(2, 8000, 9))], 2
    )
    assert fdiv.estimate(p, q, "js", threads=1).value == pytest.approx(
        js_of_share_outside(0.04), rel=0.3
    )


def addresses(rng, rows, cities, share=0.0):
    """Each city lies in one country, but for a share of the rows."""
    city = rng.zipf(1.3, rows) % cities
    country = (city + (rng.random(rows) < share)) % 7
    table = pd.DataFrame(rng.normal(size=(rows, 8))).add_prefix("x")
    table["plan"] = rng.choice(["free", "paid"], rows)
    table["city"], table["country"] = [f"c{k}" for k in city], [f"k{k}" for k in country]
    return table.assign(country=table.country.mask(rng.random(rows) < 0.02))


@pytest.mark.parametrize(("rows", "cities", "share"), [(2000, 60, 0.05), (10_000, 300, 0.02)])
def test_cities_in_the_wrong_country(rows, cities, share):
    rng = np.random.default_rng(10)
    p, q = addresses(rng, rows, cities, share), addresses(rng, rows, cities)
    report = fdiv.report(p, q, threads=1)
    assert report.joint.value == pytest.approx(js_of_share_outside(share), rel=0.35)
    assert report.different
    assert sorted(report.joint.view["columns"]) == ["city", "country"]
    ratio = fdiv.DensityRatio.from_bytes(fdiv.density_ratio(p, q, threads=1).to_bytes())
    new = p.head(3).assign(city=["c1", "c1", "unheard of"], country=["k2", "k1", "k1"])
    assert list(ratio.log_ratio(new) > 1.5) == [True, False, False]


@pytest.mark.parametrize("rows", [(1000, 1000), (500, 30_000)])
def test_a_dependency_that_both_sides_break_alike_is_no_difference(rows):
    rng = np.random.default_rng(11)
    results = [
        fdiv.estimate(*(addresses(rng, count, 2000, 0.1) for count in rows), threads=1)
        for _ in range(10)
    ]
    assert sum(it.interval[0] > 0 for it in results) <= stats.binom.isf(0.005, 10, 0.025)
