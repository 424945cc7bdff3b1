"""The default estimate: near known values, honest about its error, and right on awkward input."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import signal

import fdiv
from level import assert_level, slow_rate
from program import SHARED

sys.path.insert(0, str(Path(__file__).parents[2] / "bench"))
import wilds
import zoo

TASKS = zoo.TASKS | wilds.TASKS
AUTO_PAGE = (Path(__file__).parents[2] / "docs" / "auto.md").read_text()


@pytest.fixture
def rng():
    return np.random.default_rng(11)


def assert_same(p, q, most=0.02):
    results = fdiv.estimate(p, q, ["kl", "js", "tv"])
    assert results["kl"].value <= most
    for result in results.values():
        assert result.interval[0] == result.lower_bound == 0
        assert not result.at_least
    return results["kl"]


def covers(result, truth):
    return result.interval[0] <= truth <= result.interval[1]


# ---- Known values -------------------------------------------------------------------------------


@pytest.mark.parametrize(
    "name",
    [
        "bimodal-1d",
        "zero-inflated-1d",
        "blobs-2d",
        "student-5d",
        "mixed-types-6d",
        "odd-units-8d",
        "manifold-32d",
        "sparse-50d",
        "parity-6d",
        "spiked-64d",
    ],
)
def test_comes_near_the_truth(name):
    task = TASKS[name]
    truth = task.truth(50_000)
    results = fdiv.estimate(*task.sample(8000, 1), list(truth))
    for divergence, result in results.items():
        assert zoo.error(result.value, truth[divergence]) < 0.1
        assert 0.4 * truth[divergence] < result.lower_bound < truth[divergence]
    learners = results["kl"].learners
    assert all(f"`{learner}`" in AUTO_PAGE for learner in learners)
    assert all(0 < weight < np.inf for weight in learners.values())
    assert 0.5 < sum(learners.values()) < 2  # stacking does not force a sum of 1


def test_every_divergence_of_two_normals(rng):
    truths = {"kl": 0.125, "reverse_kl": 0.125, "jeffreys": 0.25, "chi2": np.expm1(0.25)}
    truths |= {"hellinger2": -2 * np.expm1(-1 / 32), "tv": 0.19741, "renyi:2": 0.25}
    truths |= {"alpha:0.5": -4 * np.expm1(-1 / 32)}
    results = fdiv.estimate(rng.normal(0.5, 1, 40_000), rng.normal(0, 1, 30_000), list(truths))
    for name, result in results.items():
        assert result.value == pytest.approx(truths[name], rel=0.08)
        assert result.lower_bound <= result.interval[0] < result.value < result.interval[1]


@slow_rate
def test_intervals_cover_and_bounds_hold(rng):
    results = [
        fdiv.estimate(rng.normal(0.5, 1, (400, 3)), rng.normal(0, 1, (700, 3)), seed=seed)
        for seed in range(100)
    ]
    assert sum(covers(result, 0.375) for result in results) >= 90
    assert sum(result.lower_bound > 0.375 for result in results) <= 5
    assert np.median([np.diff(result.interval) for result in results]) < 0.4


@slow_rate
def test_equal_distributions_seldom_look_different(rng):
    def differs(seed):
        return fdiv.estimate(*rng.normal(size=(2, 600, 4)), "tv", seed=seed).interval[0] > 0

    assert_level(differs)


def test_a_higher_confidence_widens_the_interval_and_lowers_the_bound(rng):
    p, q = rng.normal(1, 1, 2000), rng.normal(0, 1, 2000)
    loose, strict = (fdiv.estimate(p, q, confidence=level) for level in (0.8, 0.999))
    assert strict.interval[0] < loose.interval[0] < loose.interval[1] < strict.interval[1]
    assert strict.lower_bound < loose.lower_bound


def test_rows_beyond_those_that_are_fitted_still_count(rng):
    result = fdiv.estimate(rng.normal(1, 1, 500_000), rng.normal(0, 1, 400_000))
    assert result.value == pytest.approx(0.5, abs=0.01)
    assert np.diff(result.interval) < 0.012
    assert result.lower_bound > 0.48


def test_threads_change_nothing():
    p, q = TASKS["noise-6d"].sample(1500, 2)
    one, many = (fdiv.estimate(p, q, threads=threads).to_dict() for threads in (1, 5))
    assert one == many


# ---- Categories and missing values ---------------------------------------------------------------


def labels(rng, chances, rows):
    return np.char.add("c", rng.choice(len(chances), rows, p=chances).astype(str))


def test_a_category_with_hundreds_of_labels(rng):
    p, q = rng.dirichlet(np.full(200, 3.0), 2)
    result = fdiv.estimate(labels(rng, p, 15_000), labels(rng, q, 15_000))
    assert result.value == pytest.approx(np.sum(p * np.log(p / q)), rel=0.12)


def test_categories_that_differ_only_together(rng):
    def table(chances):
        cell = rng.choice(100, 8000, p=chances)
        return {"a": np.char.add("a", (cell // 10).astype(str)), "b": [f"b{c % 10}" for c in cell]}

    p, q = rng.dirichlet(np.full(100, 2.0)), np.full(100, 0.01)
    assert fdiv.estimate(table(p), table(q)).value == pytest.approx(p @ np.log(p / q), rel=0.15)


def test_a_label_that_one_side_lacks():
    results = fdiv.estimate(list("abc") * 100, list("ab") * 150, "all", block=1)
    assert results["tv"].value == pytest.approx(1 / 3, abs=0.03)
    assert results["js"].value == pytest.approx(0.132, abs=0.02)
    assert results["kl"].at_least
    assert not results["reverse_kl"].at_least
    assert results["reverse_kl"].value == pytest.approx(np.log(1.5), abs=0.05)


def test_a_rare_new_label_may_make_kl_infinite(rng):
    p, q = labels(rng, [0.49, 0.49, 0.02], 5000), labels(rng, [0.5, 0.5], 5000)
    assert fdiv.estimate(p, q).at_least


def test_small_counts_that_differ():
    result = fdiv.estimate(np.repeat(list("abc"), 10), np.repeat(list("ab"), 15), "tv")
    assert result.value == pytest.approx(1 / 3, abs=0.1)


def test_missing_values_are_compared_too(rng):
    p, q = rng.normal(size=(2, 1000))
    p[7] = np.nan
    assert assert_same(p[:100], q[:100], most=0.05).missing == {"0": [1, 0]}
    q[rng.random(1000) < 0.8] = np.nan
    assert fdiv.estimate(p, q, "tv").value == pytest.approx(0.8, abs=0.04)


# ---- Samples that are the same -------------------------------------------------------------------


@pytest.mark.parametrize("value", [7, "a"])
def test_one_value_on_both_sides(value):
    assert assert_same([value] * 50, [value] * 10).value == 0


@pytest.mark.parametrize("width", [1, 6])
def test_a_sample_against_its_copy(rng, width):
    p = pd.DataFrame(rng.normal(size=(800, width))).add_prefix("x")
    assert assert_same(p, p.sample(frac=1, random_state=1).iloc[:, ::-1]).value == 0


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, n: rng.normal(size=n).round(1),
        lambda rng, n: rng.integers(3, size=n),
        lambda rng, n: rng.exponential(size=n) * (rng.random(n) > 0.7),
        lambda rng, n: labels(rng, [0.2] * 5, n),
    ],
)
def test_tied_values(rng, draw):
    assert_same(draw(rng, 1000), draw(rng, 1000))


def test_unequal_sizes(rng):
    assert_same(rng.normal(size=1500), rng.normal(size=100))


@pytest.mark.parametrize("width", [1, 5])
def test_copied_rows_are_not_learnt_by_heart(rng, width):
    """As a mean of ten pairs, since one pair's value on 300 distinct rows turns on rounding."""
    pairs = rng.normal(size=(10, 2, 300, width))
    results = [
        fdiv.estimate(*(rng.permutation(np.repeat(x, 8, axis=0)) for x in pair)) for pair in pairs
    ]
    assert np.mean([result.value for result in results]) <= 0.04
    for result in results:
        assert (result.lower_bound, result.at_least) == (0, False)
        assert "copies" in " ".join(result.notes)


@slow_rate
@pytest.mark.parametrize(("rows", "width"), [(300, 1), (100, 5)])
def test_copied_rows_seldom_look_different(rng, rows, width):
    def differs(seed):
        p, q = (rng.permutation(x.repeat(8, axis=0)) for x in rng.normal(size=(2, rows, width)))
        return fdiv.estimate(p, q, seed=seed).interval[0] > 0

    assert_level(differs)


def test_two_runs_of_one_time_series(rng):
    values = []

    def differs(seed):
        p, q = signal.lfilter([1], [1, -0.9], rng.normal(size=(2, 1500)))
        result = fdiv.estimate(p, q, seed=seed)
        assert min(result.block) > 1
        values.append(result.value)
        return result.interval[0] > 0

    assert_level(differs)
    assert np.mean(values) < 0.02


def test_values_that_differ_in_their_last_bits(rng):
    assert_same([0.1] * 200, [0.3 - 0.2] * 200)
    p = rng.normal(size=(500, 2)).round(1)
    assert_same(p.astype(np.float32), p)


def test_row_numbers_are_set_aside(rng):
    p, q = ({"n": np.arange(100) + first, "x": rng.normal(size=100)} for first in (0, 100))
    assert list(assert_same(p, q, most=0.05).ignored) == ["n"]


# ---- Awkward numbers -----------------------------------------------------------------------------


@pytest.mark.parametrize(("factor", "offset"), [(1e-5, 0), (1e9, 0), (1, 1e9), (1e300, 0)])
def test_units_do_not_matter(rng, factor, offset):
    p, q = rng.normal(0.5, 1, (1000, 2)), rng.normal(0, 1, (1000, 2))
    moved = (x * [factor, 1] + [offset, 0] for x in (p, q))
    assert fdiv.estimate(*moved).value == pytest.approx(fdiv.estimate(p, q).value, rel=1e-3)


@pytest.mark.parametrize("outlier", [9999, np.inf])
def test_outliers(rng, outlier):
    p, q = rng.normal(size=(2, 5000))
    clean = fdiv.estimate(p + 3, q).value
    p[10] = outlier
    assert_same(p, q)
    q[20] = outlier
    assert fdiv.estimate(p + 3, q).value == pytest.approx(clean, rel=0.1)


def test_only_the_correlation_differs(rng):
    p, q = (rng.multivariate_normal([0, 0], [[1, r], [r, 1]], 3000) for r in (0.9, -0.9))
    truth = zoo.Task(*(zoo.normal([0, 0], zoo.chain(2, r)) for r in (0.9, -0.9))).truth(50_000)
    assert fdiv.estimate(p, q, "js").value == pytest.approx(truth["js"], abs=0.02)


def test_one_correlation_among_hundreds_of_columns(rng):
    p, q = rng.normal(size=(2, 2000, 300))
    for side, sign in ((p, 1), (q, -1)):
        side[:, 250] = 0.8 * side[:, 250] + sign * 0.6 * side[:, 170]
    assert fdiv.estimate(p, q).value == pytest.approx(0.72 / 0.64, rel=0.2)


def test_sorted_rows(rng):
    p, q = rng.normal(0.5, 1, (2000, 2)), rng.normal(0, 1, (2000, 2))
    in_order = fdiv.estimate(*(x[np.argsort(x[:, 0])] for x in (p, q)))
    assert in_order.value == pytest.approx(fdiv.estimate(p, q).value, abs=0.02)


# ---- Little overlap, and little data -------------------------------------------------------------


@pytest.mark.parametrize("rows", [30, 2000])
def test_clouds_that_do_not_overlap(rng, rows):
    results = fdiv.estimate(rng.normal(20, 1, (rows, 3)), rng.normal(0, 1, (rows, 3)), "all")
    assert results["tv"].value == pytest.approx(1, abs=0.02)
    assert results["js"].value == pytest.approx(np.log(2), abs=0.02)
    assert not results["js"].at_least
    assert results["kl"].at_least
    assert results["kl"].interval[1] == np.inf
    assert "at least" in repr(results["kl"])


def test_a_range_that_the_reference_never_reaches(rng):
    p, q = rng.uniform(0, 1, 5000), rng.uniform(0, 0.9, 5000)
    results = fdiv.estimate(p, q, ["kl", "reverse_kl"])
    assert results["kl"].at_least
    assert covers(results["reverse_kl"], -np.log(0.9))
    assert not results["reverse_kl"].at_least


def test_a_column_that_the_others_fix_on_one_side(rng):
    p, q = rng.normal(size=(2, 3000, 3))
    p[:, 2] = (p[:, 0] + p[:, 1]) / np.sqrt(2)
    assert fdiv.estimate(p, q).at_least


def test_five_against_five():
    result = fdiv.estimate([1] * 5, [2] * 5, "tv")
    assert result.value == pytest.approx(1)
    assert result.interval[0] < 0.6


def test_one_row_is_refused():
    with pytest.raises(ValueError, match="reference has only one row"):
        fdiv.estimate([1.5, 2.5, 4.0], [1.0])


@pytest.mark.parametrize(("rows", "width"), [(2, 1), (3, 2), (10, 200)])
def test_too_few_rows_give_a_wide_interval(rng, rows, width):
    result = fdiv.estimate(*rng.normal(size=(2, rows, width)))
    assert result.interval[0] == 0
    assert result.interval[1] > 1


def read(name, **options):
    if not (SHARED / name).exists():
        pytest.skip(f"{name} is not in ../shared/data")
    return pd.read_csv(SHARED / name, **options)


def test_two_years_with_seasons():
    assert fdiv.estimate(read("bike_hour.csv"), None, "js", by="yr").interval[0] > 0.05


def test_wines():
    red, white = (read(f"winequality-{kind}.csv", sep=";") for kind in ("red", "white"))
    assert fdiv.estimate(red, white).lower_bound > 1
    mixed = red.sample(frac=1, random_state=0)
    assert_same(mixed[:800], mixed[800:])
