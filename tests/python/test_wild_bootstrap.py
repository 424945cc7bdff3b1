"""The test on weighted rows, on units that are not exchangeable, and on columns of unlike speed."""

import numpy as np
import pytest
from scipy.signal import lfilter

import fdiv
from level import assert_level, slow_rate

METHODS = [{}, {"method": "rank", "permutations": 99}]


def series(rng, rows, coefficient):
    noise = rng.normal(size=rows)
    noise[1:] *= np.sqrt(1 - coefficient**2)
    return lfilter([1], [1, -coefficient], noise)


def clusters(rng, count, size, first=0):
    who = np.repeat(np.arange(count), size)
    return {"x": rng.normal(size=count)[who] + rng.normal(size=len(who)), "who": who + first}


def importance(rng):
    x = rng.normal(1, 1, 1000)
    return {"x": x, "w": np.exp(0.5 - x)}, {"x": rng.normal(size=1000)}, {"weights": "w"}


def unlike_clusters(rng):
    return clusters(rng, 30, 20), clusters(rng, 300, 2, 1000), {"cluster": "who"}


def panel(rng):
    p, q = (clusters(rng, 100, 4) for _ in range(2))
    lasting = 2 * rng.normal(size=100)[p["who"]]
    return {**p, "x": p["x"] + lasting}, {**q, "x": q["x"] + lasting}, {"cluster": "who"}


def unlike_series(rng):
    return {"x": series(rng, 1000, 0.9)}, {"x": series(rng, 3000, 0.5)}, {}


def bootstrap(rng):
    return {"x": rng.choice(rng.normal(size=300), 300)}, {"x": rng.normal(size=3000)}, {}


# With five standard errors of the difference of the means.
CASES = {importance: 0.4, unlike_clusters: 1.0, panel: 0.8, unlike_series: 0.7, bootstrap: 0.42}


def is_found(case, method, seed, shift=0):
    p, q, options = case(np.random.default_rng(seed))
    p["x"] = p["x"] + shift
    return fdiv.test(p, q, seed=seed, threads=1, **options, **method).different


@slow_rate
@pytest.mark.parametrize("method", METHODS, ids=["auto", "rank"])
@pytest.mark.parametrize("case", CASES)
def test_the_level_holds(case, method):
    assert_level(lambda seed: is_found(case, method, seed))


@pytest.mark.parametrize("method", METHODS, ids=["auto", "rank"])
@pytest.mark.parametrize("case", CASES)
def test_five_standard_errors_are_found(case, method):
    assert sum(is_found(case, method, seed, CASES[case]) for seed in range(40)) >= 32


@slow_rate
def test_clusters_have_the_power_of_their_means():
    rows = means = 0
    for seed in range(200):
        rng = np.random.default_rng(seed)
        p, q = clusters(rng, 30, 10), clusters(rng, 60, 10, 100)
        p["x"] += 0.75
        rows += fdiv.test(p, q, cluster="who", seed=seed).different
        means += fdiv.test(*(x["x"].reshape(-1, 10).mean(1) for x in (p, q)), seed=seed).different
    assert rows >= 0.9 * means > 100


@pytest.mark.parametrize("method", [{}, {"method": "sliced", "slices": 4}], ids=["auto", "sliced"])
def test_threads_and_the_scale_of_weights_change_nothing(method):
    rng = np.random.default_rng(0)
    p, q, w = rng.normal(size=(3000, 4)), rng.normal(size=(2000, 4)), rng.exponential(size=3000)
    one = fdiv.test(p, q, weights=(w, None), threads=1, **method)
    assert fdiv.test(p, q, weights=(1024 * w, None), threads=3, **method).pvalue == one.pvalue


@slow_rate
def test_one_row_with_nearly_all_the_weight_is_no_evidence():
    def is_alarm(seed):
        rng = np.random.default_rng(seed)
        p, q, w = rng.normal(size=(50, 3)), rng.normal(size=(300, 3)), rng.lognormal(0, 30, 50)
        return fdiv.test(p, q, weights=(w, None), seed=seed, threads=1).different

    assert_level(is_alarm)


def test_rows_without_weight_do_not_count():
    rng = np.random.default_rng(1)
    p, q, w = rng.normal(size=(900, 2)), rng.normal(size=(600, 2)), rng.random(900)
    p[600:] += 50
    w[600:] = 0
    assert fdiv.test(p, q, weights=(w, None), block=1).pvalue > 0.01
    assert fdiv.test(p, q, weights=(w + 0.5, None), block=1).pvalue == 0.001


def test_the_weighted_statistic_is_that_of_repeated_rows():
    rng = np.random.default_rng(2)
    p, q, w = rng.normal(0.5, 1, 500), rng.normal(size=700), rng.integers(1, 5, 500)
    weighted = fdiv.test(p, q, weights=(w, None), method="rank")
    repeated = fdiv.test(np.repeat(p, w), q, method="rank", block=1, duplicates="data")
    assert weighted.statistic == pytest.approx(repeated.statistic, rel=0.01)


def test_a_cluster_on_both_sides_is_compared_with_itself():
    rng = np.random.default_rng(3)
    who = np.repeat(np.arange(200), 3)
    level = rng.normal(size=200)[who]
    p, q = ({"x": level + rng.normal(mean, 0.1, 600), "who": who} for mean in (0.05, 0))
    assert fdiv.test(p, q, cluster="who").pvalue == 0.001
    assert fdiv.test(p, p, cluster="who").pvalue == 1


def test_few_units_take_every_pattern_of_signs():
    rng = np.random.default_rng(4)
    p, q = clusters(rng, 2, 30), clusters(rng, 3, 5, 10)
    result = fdiv.test(p, q, cluster="who")
    assert (result.exhaustive, result.permutations) == (True, 15)
    assert "no p-value can be below" in result.notes[-1]


def beside_a_slow_column(seed, shift=0.0, correlation=0.0):
    rng = np.random.default_rng(seed)
    p, q = (
        {"a": rng.normal(size=4000), "b": rng.normal(size=4000), "slow": series(rng, 4000, 0.99)}
        for _ in range(2)
    )
    p["b"] = correlation * p["a"] + np.sqrt(1 - correlation**2) * p["b"]
    p["a"] += shift
    return p, q


def test_a_slow_column_hides_no_change_in_the_others():
    p, q = beside_a_slow_column(0, shift=0.12)
    assert fdiv.test(p, q).view["columns"] == ["a"]
    assert fdiv.report(p, q, joint=False).by_column["a"].pvalue < 0.01
    result = fdiv.test(*beside_a_slow_column(0, correlation=0.12))
    assert (result.pvalue, result.view["columns"]) == (0.001, ["a", "b"])


@slow_rate
def test_the_classes_of_columns_together_hold_the_level():
    def is_alarm(seed):
        p, q = ({"a": x["a"], "slow": x["slow"]} for x in beside_a_slow_column(seed))
        return fdiv.test(p, q, seed=seed, threads=1, permutations=199).different

    assert_level(is_alarm)
