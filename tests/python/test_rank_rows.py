"""`rank` and `sliced` under weights, clusters and duplicates."""

import functools

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.signal import lfilter

import fdiv
import reference
from level import slow_rate

METHODS = ["rank", "sliced"]


@functools.cache
def truth(shift, order):
    shares = reference.population_histogram(stats.norm(shift), stats.norm(), order)
    return reference.mean_of_f("js", shares) if shift else 0


def labels(codes):
    return pd.Categorical.from_codes(codes, [f"l{i}" for i in range(600)])


@pytest.mark.parametrize("rows", [300, 6000])
@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_whole_weights_give_the_plugin_of_repeated_rows(method, exact, rows):
    rng = np.random.default_rng(0)
    p, q = rng.normal([[[0.4]], [[0]]], 1, (2, rows, 2 if method == "sliced" else 1)).round(2)
    options = {"order": 32, "exact": exact, "block": 1, "duplicates": "data"}
    if method == "sliced":
        options["directions"] = np.array([[1.0, 0], [1, 0.371]])
    else:
        p[:20], q[:5], q[5:9] = np.nan, np.nan, np.inf
    wp, wq = rng.poisson(np.where(p[:, 0] > 0, 3, 1)), rng.poisson(2, rows)
    weighted = fdiv.estimate(p, q, "js", method, weights=(wp, wq), **options)
    repeated = fdiv.estimate(p.repeat(wp, 0), q.repeat(wq, 0), "js", method, **options)
    assert weighted.plugin == pytest.approx(repeated.plugin, rel=1e-9 if exact else 2e-3)


def test_weighted_categories_give_the_divergence_of_their_shares():
    rng = np.random.default_rng(1)
    p, q, w = rng.integers(5, size=500), rng.integers(5, size=700), rng.exponential(size=500)
    tables = (pd.DataFrame({"c": labels(x)}) for x in (p, q))
    result = fdiv.estimate(*tables, "kl", "rank", weights=(w * (1 + p), None))
    assert result.plugin == pytest.approx(
        stats.entropy(np.bincount(p, w * (1 + p)), np.bincount(q))
    )


def test_threads_do_not_change_a_weighted_result():
    rng = np.random.default_rng(2)
    p, q, w = *rng.normal(size=(2, 80_000, 2)), tuple(rng.exponential(size=(2, 80_000)))
    one, three = (fdiv.estimate(p, q, "js", "sliced", weights=w, threads=n) for n in (1, 3))
    assert (one.value, one.interval) == (three.value, three.interval)


def importance(rng, shift):
    """The heavy rows lie in the tails of the wanted distribution, far from Kish's assumption."""
    x = rng.normal(0.6, 1, 1000)
    return x + shift, rng.normal(size=4000), {"weights": (np.exp(-0.6 * x), None)}


def wide_proposal(rng, shift):
    x = rng.normal(0, 2, 500)
    return rng.normal(shift, 1, 3000), x, {"weights": (None, np.exp(-3 * x**2 / 8))}


def table(rng, level, who, correlation):
    noise = rng.normal(size=len(who)) * np.sqrt(1 - correlation)
    return pd.DataFrame({"x": level[who] * np.sqrt(correlation) + noise, "who": who})


def unequal_clusters(rng, shift):
    level = rng.normal(size=300)
    who = rng.permutation(np.repeat(np.arange(300), rng.geometric(0.1, 300)))
    p, q = (table(rng, level, who[who % 2 == side], 0.5) for side in range(2))
    return p.assign(x=p.x + shift), q, {"cluster": "who"}


def weighted_clusters(rng, shift):
    p, q, options = unequal_clusters(rng, shift)
    weights = rng.lognormal(0, 0.5, 300)
    return p, q, {**options, "weights": (weights[p.who], rng.exponential(size=len(q)))}


def panel(rng, shift):
    level, who = rng.normal(size=200), np.arange(1000) % 200
    p, q = (table(rng, level, who, 0.8) for _ in range(2))
    return p.assign(x=p.x + shift), q, {"cluster": "who"}


@slow_rate
@pytest.mark.parametrize("shift", [0, 0.5])
@pytest.mark.parametrize(
    "case", [importance, wide_proposal, unequal_clusters, weighted_clusters, panel]
)
def test_the_interval_covers_and_is_no_wider_than_it_must_be(case, shift):
    results = []
    for seed in range(200):
        p, q, options = case(np.random.default_rng(seed), shift)
        results.append(fdiv.estimate(p, q, "js", "rank", order=16, threads=1, **options))
    low, high = np.array([result.interval for result in results]).T
    values, true = np.array([result.value for result in results]), truth(shift, 16)
    assert np.sum((low <= true) & (true <= high)) >= stats.binom.ppf(0.005, 200, 0.92)
    assert all(result.lower_bound <= true for result in results)
    if shift:
        assert abs(values.mean() - true) < 0.35 * values.std()
        assert np.mean(high - low) < 1.4 * 2 * 1.96 * values.std()


@slow_rate
@pytest.mark.parametrize("case", [importance, wide_proposal, unequal_clusters, panel])
def test_the_bias_removed_is_the_mean_plugin_of_equal_distributions(case):
    pairs = [case(np.random.default_rng(seed), 0) for seed in range(200)]
    options = {"divergence": "js", "method": "rank", "order": 16, "threads": 1}
    results = [fdiv.estimate(p, q, **options, **own) for p, q, own in pairs]
    removed = [result.plugin - result.value for result in results if result.value > 0]
    assert np.mean(removed) == pytest.approx(np.mean([r.plugin for r in results]), rel=0.3)


def changed_labels(rows):
    rng = np.random.default_rng(3)
    shares = np.exp(0.7 * np.cos(np.arange(600)))
    return rng, [rng.choice(600, rows, p=p) for p in (shares / shares.sum(), None)]


@pytest.mark.parametrize("block", [10, 250, 1000])
def test_blocks_that_do_not_matter_leave_many_labels_their_value(block):
    p, q = (pd.DataFrame({"c": labels(codes)}) for codes in changed_labels(4000)[1])
    alone, in_blocks = (fdiv.estimate(p, q, "js", "rank", block=n).value for n in (1, block))
    assert in_blocks == pytest.approx(alone, rel=0.05)


def test_a_slow_column_leaves_the_estimate_of_another_as_it_is():
    rng, sides = changed_labels(6000)
    p, q = (
        pd.DataFrame(
            {
                "c": labels(codes),
                "x": rng.normal(size=6000),
                "slow": lfilter([1], [1, -0.999], rng.normal(size=6000)),
            }
        )
        for codes in sides
    )
    reports = [
        fdiv.report(p[names], q[names], joint=False) for names in (["c", "x"], ["c", "x", "slow"])
    ]
    without, beside = (report.to_dict()["by_column"] for report in reports)
    for name in ["c", "x"]:
        for field in ["value", "interval"]:
            assert beside[name][field] == without[name][field]


@pytest.mark.parametrize("distinct", [50, 200, 500, 1000])
@pytest.mark.parametrize("method", ["auto", "rank", "sliced"])
def test_the_interval_covers_both_readings_of_duplicates(method, distinct):
    rng = np.random.default_rng(4)
    width = 1 if method == "rank" else 3
    p = rng.normal(size=(distinct, width))[rng.integers(distinct, size=4000)]
    q = rng.normal(size=(4000, width))
    both = fdiv.estimate(p, q, "js", method)
    resampled, data = (
        fdiv.estimate(p, q, "js", method, duplicates=x) for x in ("resampled", "data")
    )
    assert both.interval[0] == min(resampled.interval[0], data.interval[0])
    assert both.interval[1] == max(resampled.interval[1], data.interval[1])
    assert (both.value, both.lower_bound) == (resampled.value, resampled.lower_bound)
    assert both.at_least == resampled.at_least


@pytest.mark.parametrize("method", ["auto", *METHODS])
def test_the_curve_keeps_weights_and_clusters(method):
    rng = np.random.default_rng(5)
    p, q, options = weighted_clusters(rng, 1)
    options["weights"] = (np.exp(-p.x.to_numpy() / 2), None)
    result = fdiv.estimate(p, q, "js", method, curve=True, **options)
    points = result.curve["by_rows"]
    assert len(points) > 2
    assert points[-1]["value"] == result.value
    assert points[-2]["interval"][0] < result.value < points[-2]["interval"][1]
    assert points[-2]["value"] < fdiv.estimate(p, q, "js", method, cluster="who").interval[0]


def test_error_bounds_take_effective_rows_and_need_independent_ones():
    rng = np.random.default_rng(6)
    p, q = rng.normal(size=(2, 1000))
    halves = (np.arange(1000) % 2,) * 2
    weighted = fdiv.estimate(p, q, "tv", "rank", order=4, weights=halves)
    fewer = fdiv.estimate(p[1::2], q[1::2], "tv", "rank", order=4)
    assert weighted.bounds["deviation"] == pytest.approx(fewer.bounds["deviation"])
    assert weighted.bounds["mean_error"] > fewer.bounds["mean_error"]
    assert fdiv.estimate(p, q, "tv", "rank", order=4, block=5).bounds is None


@pytest.mark.parametrize("method", METHODS)
def test_extreme_weights_and_units_give_an_ordered_interval(method):
    rng = np.random.default_rng(7)
    for _ in range(150):
        sides = []
        width, kind = 1 + (method == "sliced"), rng.integers(4)
        for rows in rng.choice([3, 10, 200, 5000], 2):
            x = rng.normal(rng.choice([0, 1, 50]), 1, (rows, width))
            x = [x, x.round(), np.where(x > 1, np.nan, x), x][kind]
            x[:2] = [[-1], [0]]
            side = pd.DataFrame(x).add_prefix("x")
            if kind == 3:
                side["x0"] = labels(rng.integers(rng.choice([2, 600]), size=rows) // 10)
            side["w"] = rng.lognormal(0, rng.choice([0, 1, 30]), rows) * (
                rng.random(rows) < rng.choice([0.02, 1])
            )
            side.loc[0, "w"] += 1
            side["who"] = np.arange(rows) % rng.choice([2, 70, 10**6]) + rng.choice([0, 10**6])
            sides.append(side)
        options = {"cluster": "who"} if rng.random() < 0.5 else {}
        options |= {"columns": ["x0", "x1"][:width]}
        options |= {"exact": rng.random() < 0.2, "extrapolate": rng.random() < 0.2}
        options |= {"slices": 8} if method == "sliced" else {}
        results = fdiv.estimate(*sides, ["kl", "js", "tv", "chi2"], method, weights="w", **options)
        for result in results.values():
            assert 0 <= result.interval[0] <= result.value <= result.interval[1]
