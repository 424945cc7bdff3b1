"""The default estimate, the density ratio, `neural` and mutual information, where rows have weights
or come in clusters."""

import numpy as np
import pytest

import fdiv
from level import assert_level, slow_rate

NEURAL = {"method": "neural", "width": 16}
MODES = [{}, NEURAL, {**NEURAL, "holdout": 0, "epochs": 20}]


def widened(rng, rows):
    """N(1, 4), with the weights that make it N(0, 1)."""
    x = rng.normal(1, 2, rows)
    return x, np.exp((x - 1) ** 2 / 8 - x**2 / 2)


def clustered(rng, sizes, first=0, shift=0.0):
    """N(shift, 1), of whose variance half is the cluster's."""
    who = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    x = (rng.normal(size=len(sizes))[who] + rng.normal(size=len(who))) / np.sqrt(2)
    return {"x": x + shift, "who": who + first}


@pytest.mark.parametrize("options", MODES)
@pytest.mark.parametrize("shift", [0, 1])
def test_an_estimate_is_of_the_weighted_distributions(options, shift):
    rng = np.random.default_rng(0)
    (p, of_p), (q, of_q) = widened(rng, 6000), widened(rng, 6000)
    result = fdiv.estimate(p + shift, q, "kl", weights=(of_p, of_q), **options)
    assert result.value == pytest.approx(shift / 2, abs=0.01 + 0.08 * shift)
    assert result.interval[0] <= shift / 2 <= result.interval[1]
    if options:
        assert result.bounds is None
        assert result.rate is None


@pytest.mark.parametrize("options", MODES)
def test_rows_of_weight_zero_do_not_count(options):
    rng = np.random.default_rng(1)
    weights = (rng.random(10_000) < 0.3) * 1.0
    q = np.where(weights > 0, rng.normal(size=10_000), rng.normal(0, 1e30, 10_000))
    result = fdiv.estimate(rng.normal(1, 1, 3000), q, "kl", weights=(None, weights), **options)
    assert result.value == pytest.approx(0.5, abs=0.09)


@pytest.mark.parametrize("options", MODES)
@pytest.mark.parametrize("rest", [0, 1e-300, 1e-5])
def test_one_row_with_all_the_weight_shows_nothing(options, rest):
    p, q = np.random.default_rng(2).normal(size=(2, 300, 2))
    weights = np.r_[1, np.full(299, rest)]
    for both in (weights, None), (None, weights), (weights, weights):
        result = fdiv.estimate(p, q, "js", weights=both, **options)
        assert np.isfinite(result.value)
        assert result.interval[0] == 0


def test_the_ratio_is_that_of_the_weighted_distributions():
    rng = np.random.default_rng(3)
    q, weights = widened(rng, 8000)
    weights[:10] = 0
    ratio = fdiv.density_ratio(rng.normal(1, 1, 4000), q, weights=(None, weights))
    at = np.array([-0.5, 0.5, 1.5])
    assert ratio.log_ratio(at) == pytest.approx(at - 0.5, abs=0.15)
    assert np.isfinite(ratio.held_out[1]).all()


@slow_rate
@pytest.mark.parametrize("sizes", [[100] * 4, [200] + [3] * 60])
def test_a_few_large_clusters_are_no_difference(sizes):
    def is_alarm(seed):
        rng = np.random.default_rng(seed)
        p, q = clustered(rng, sizes), clustered(rng, [1] * 500, 1000)
        return fdiv.estimate(p, q, "js", cluster="who", seed=seed, threads=1).interval[0] > 0

    assert_level(is_alarm)


@slow_rate
def test_the_bound_from_many_clusters_holds_and_is_not_empty():
    bounds = []

    def is_too_high(seed):
        rng = np.random.default_rng(seed)
        p, q = clustered(rng, [4] * 300, shift=1), clustered(rng, [4] * 300, 1000)
        bounds.append(fdiv.estimate(p, q, "kl", cluster="who", seed=seed, threads=1).lower_bound)
        return bounds[-1] > 0.5

    assert_level(is_too_high)
    assert np.median(bounds) > 0.15


def test_the_density_ratio_covers_both_readings_of_duplicates():
    rng = np.random.default_rng(4)
    p, q = rng.normal(size=(50, 2))[rng.integers(50, size=2000)], rng.normal(size=(2000, 2))
    as_data = fdiv.density_ratio(p, q, divergence="js", duplicates="data").estimate
    low, high = fdiv.density_ratio(p, q, divergence="js").estimate.interval
    assert low == 0
    assert high >= as_data.value > 0.5


def paired_clusters(rng, correlation):
    """Clusters with a high Y are the larger, which a shuffle of whole clusters must not disturb."""
    levels = rng.normal(size=(600, 2))
    who = rng.permutation(np.repeat(np.arange(600), np.where(levels[:, 1] > 0, 10, 2)))
    x, y = (levels[who] + 0.3 * rng.normal(size=(len(who), 2))).T
    return x + correlation * y, y, who


def test_clustered_variables_that_are_independent_have_no_information():
    x, y, who = paired_clusters(np.random.default_rng(5), 0)
    table = {"x": x, "y": y, "who": who}
    results = [
        fdiv.mutual_information("x", "y", data=table, cluster="who"),
        fdiv.mutual_information({"x": x, "who": who}, y, cluster="who"),
        fdiv.mutual_information(x, {"y": y, "who": who}, cluster="who"),
        fdiv.mutual_information("x", "y", data={"x": x, "y": y, "customer_id": who}),
    ]
    for result in results:
        assert result.value == results[0].value < 0.01
        assert result.interval[0] == 0
        assert result.effective_rows[0] < 600
    assert "customer_id" in results[-1].notes[0]


def test_information_is_that_of_the_weighted_distribution():
    x, y = np.random.default_rng(6).normal(0, 1.5, (2, 8000))
    weights = np.exp((x**2 + y**2) / 4.5 - (x**2 - 1.2 * x * y + y**2) / 1.28)
    for result in (
        fdiv.mutual_information(x, y, weights=weights),
        fdiv.mutual_information(x, {"y": y, "w": weights}, weights="w"),
    ):
        assert result.value == pytest.approx(-np.log(0.64) / 2, abs=0.03)


def test_information_covers_both_readings_of_duplicates():
    rng = np.random.default_rng(7)
    x, y = rng.normal(size=(100, 2))[rng.integers(100, size=1000)].T
    result = fdiv.mutual_information(x, y)
    assert result.interval[0] == 0
    assert result.interval[1] >= fdiv.mutual_information(x, y, duplicates="data").value > 0.5


def test_the_keys_of_information_must_exist_and_agree():
    x, y, who = paired_clusters(np.random.default_rng(8), 1)
    with pytest.raises(ValueError, match="neither X nor Y has a column 'who'"):
        fdiv.mutual_information({"x": x}, {"y": y}, cluster="who")
    with pytest.raises(ValueError, match="row 1: X and Y differ in their `cluster`"):
        fdiv.mutual_information({"x": x, "who": who}, {"y": y, "who": who + 1}, cluster="who")


@slow_rate
def test_shared_zeros_do_not_lift_the_bound():
    def is_too_high(seed):
        rng = np.random.default_rng(seed)
        p, q = (
            np.where(rng.random(2000) < 0.013, 0, rng.uniform(low, low + 1, 2000)).round(4)
            for low in (1, -2)
        )
        return fdiv.estimate(p, q, "tv", seed=seed, threads=1).lower_bound > 0.987

    assert_level(is_too_high)


def test_new_rows_need_no_keys():
    rng = np.random.default_rng(9)
    p, q = clustered(rng, [3] * 900, shift=1), clustered(rng, [3] * 900, 1000)
    q["w"] = rng.uniform(1, 2, 2700)
    ratio = fdiv.density_ratio(p, q, cluster="who", weights="w")
    assert (ratio.log_ratio({"x": q["x"]}) == ratio.log_ratio(q)).all()
