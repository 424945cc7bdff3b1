"""The default estimate's value and interval, from the limit of detection to far tails."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import fdiv
from level import assert_level, slow_rate

sys.path.insert(0, str(Path(__file__).parents[2] / "bench"))
import more_problems
import problems
import unseen_problems
import wilds
import zoo

ROOT = Path(__file__).parents[2]
MODE = problems.contaminated(0.05, np.array([4.0]), 0.5)


def estimates(pair, rows, divergence, runs, columns=1):
    problem = problems.Problem("", pair, (rows, rows), columns, seed=18)
    return [fdiv.estimate(*problem.sample(run), divergence, threads=1) for run in range(runs)]


def covers(result, truth):
    return result.interval[0] <= truth <= result.interval[1]


@slow_rate
@pytest.mark.parametrize(("shift", "rows"), [(0.5, 100), (0.2, 500), (0.1, 2000)])
def test_a_shift_at_the_limit_of_detection_is_covered_and_not_zero(shift, rows):
    truth, values = shift**2 / 2, []

    def misses(seed):
        p, q = np.random.default_rng(seed).normal(size=(2, rows))
        result = fdiv.estimate(p + shift, q, seed=seed, threads=1)
        values.append(result.value)
        return not covers(result, truth)

    assert_level(misses)
    assert np.mean(np.equal(values, 0)) < 0.05
    assert np.median(values) == pytest.approx(truth, rel=0.35)


@slow_rate
def test_correlations_too_faint_for_any_learner_are_covered():
    pair = problems.normal(np.zeros(12), zoo.chain(12, 0.15))
    truth = -11 * np.log1p(-(0.15**2)) / 2
    assert np.mean([covers(it, truth) for it in estimates(pair, 200, "kl", 150, 12)]) > 0.85


@slow_rate
@pytest.mark.parametrize("columns", [1, 5])
def test_a_separate_mode_has_its_size_and_a_finite_kl(columns):
    results = estimates(MODE, 2000, problems.DIVERGENCES, 100, columns)
    assert np.median([it["tv"].value for it in results]) == pytest.approx(0.05, abs=0.008)
    for name, truth in zip(problems.DIVERGENCES, MODE.truth(50_000), strict=True):
        assert sum(covers(it[name], truth) and not it[name].at_least for it in results) >= 87


@slow_rate
def test_chi2_of_a_mode_that_few_rows_show_is_covered_or_at_least():
    assert sum(covers(it, 35.3) for it in estimates(MODE, 300, "chi2", 200)) >= 180


@slow_rate
def test_renyi_of_samples_that_few_rows_separate():
    pair = problems.normal(np.array([4.0]), np.eye(1))
    results = estimates(pair, 30, "renyi:0.5", 200)
    assert sum(covers(it, 4) for it in results) >= 180
    assert max(it.value for it in results) < 9


@slow_rate
@pytest.mark.parametrize(("mean", "variance"), [(2, 1), (0, 7)])
def test_a_kl_under_ln_m_has_a_finite_interval_though_many_rows_lie_past(mean, variance):
    truth = (mean**2 + variance - 1 - np.log(variance)) / 2
    results = estimates(problems.normal(np.array([mean]), variance * np.eye(1)), 100, "kl", 200)
    assert sum(covers(it, truth) and not it.at_least for it in results) >= 170


@pytest.mark.parametrize("columns", [1, 4])
@pytest.mark.parametrize("rows", [100, 3000])
def test_a_mode_far_outside_the_reference_is_at_least(rows, columns):
    (result,) = estimates(problems.contaminated(0.4, np.array([20.0]), 1), rows, "kl", 1, columns)
    assert result.at_least


FEW_OUTSIDE = {
    "a far mode": lambda rng, is_new: rng.normal(30 * is_new),
    "values in a column of zeros": lambda rng, is_new: rng.exponential(1.0 * is_new),
    "a new label": lambda rng, is_new: np.where(is_new, "c", rng.choice(["a", "b"], len(is_new))),
    "missing values": lambda rng, is_new: rng.normal(np.where(is_new, np.nan, 0)),
}


@pytest.mark.parametrize("kind", FEW_OUTSIDE)
@pytest.mark.parametrize(("rows", "new", "is_open"), [(500, 25, 1), (8000, 25, 1), (500, 3, 0)])
def test_a_few_rows_where_the_reference_has_none_are_at_least(kind, rows, new, is_open):
    rng = np.random.default_rng(1)
    p, q = (
        {"x": rng.normal(size=rows), "y": FEW_OUTSIDE[kind](rng, rng.permutation(rows) < count)}
        for count in (new, 0)
    )
    assert fdiv.estimate(p, q, threads=1).at_least == is_open


@pytest.mark.parametrize("rows", [(3000, 3000), (20_000, 1000)])
def test_new_labels_that_the_rare_ones_predict_are_not_at_least(rows):
    rng = np.random.default_rng(2)
    p, q = ({"page": [f"p{k}" for k in rng.zipf(1.5, count)]} for count in rows)
    assert np.sum(~np.isin(p["page"], q["page"])) > 100
    assert fdiv.estimate(p, q, threads=1).interval[1] < 0.1


@pytest.mark.parametrize("seed", range(4))
def test_a_few_rows_just_past_an_abrupt_end_are_at_least(seed):
    p, q = np.random.default_rng(seed).random((2, 10_000, 2))
    assert fdiv.estimate(p * [1.02, 1] - [0.01, 0], q, threads=1).at_least


@pytest.mark.parametrize("draw", [stats.uniform(0, 0.1), stats.beta(1, 30), stats.beta(0.5, 1)])
def test_rows_that_crowd_at_an_abrupt_end_are_not_past_it(draw):
    rng = np.random.default_rng(0)
    results = [fdiv.estimate(draw.rvs(2000, rng), rng.random(2000), threads=1) for _ in range(20)]
    assert not any(it.at_least for it in results)


def test_a_mode_along_no_column_has_a_finite_kl():
    pair = problems.contaminated(0.2, np.full(4, 2.0), 0.7)
    results = estimates(pair, 2000, "kl", 10, 4)
    assert sum(covers(it, pair.truth(20_000)[0]) and not it.at_least for it in results) >= 8


def test_swapping_the_sides_swaps_the_directions_of_kl():
    p, q = problems.Problem("", MODE, (2000, 2000), 1, seed=1).sample(0)
    forward, backward = fdiv.estimate(p, q, "kl"), fdiv.estimate(q, p, "reverse_kl")
    assert backward.value == pytest.approx(forward.value, rel=0.3)
    assert backward.interval[1] == pytest.approx(forward.interval[1], rel=0.3)


@pytest.mark.parametrize("draw", [stats.cauchy(), stats.lognorm(2), stats.poisson(0.05)])
def test_heavy_tails_and_rare_counts_leave_a_small_upper_end(draw):
    for seed in range(5):
        p, q = draw.rvs((2, 2000, 3), random_state=seed)
        for result in fdiv.estimate(p, q, ["kl", "js"]).values():
            assert result.value < 0.01
            assert result.interval[1] < 0.06


def test_the_last_rows_of_a_lognormal_column_are_no_far_mode():
    draws = (stats.lognorm(2).rvs((2, 2000, 3), random_state=seed) for seed in range(100))
    assert np.quantile([fdiv.estimate(p, q, threads=1).interval[1] for p, q in draws], 0.95) < 0.03


def test_one_stray_row_of_the_reference_hides_no_small_mode():
    covered = 0
    for seed in range(20):
        p, q = np.random.default_rng(seed).normal(size=(2, 2000, 10))
        p[:12, 0], q[0, 0] = 4 + p[:12, 0] / 4, 4.4
        covered += fdiv.estimate(p, q, threads=1).interval[1] > 0.018  # the kl of such a mode
    assert covered >= 13


def test_narrow_modes_of_one_column_that_each_change_in_their_own_way():
    pair = problems.small_clusters(np.random.default_rng(0), 1)(0.5)
    p, q = problems.Problem("", pair, (1000, 1000), 1, seed=18).sample(0)
    assert fdiv.estimate(p, q, "js").value == pytest.approx(pair.truth(20_000)[1], rel=0.3)
    ratio = fdiv.density_ratio(p, q)
    loaded = fdiv.DensityRatio.from_bytes(ratio.to_bytes())
    assert (loaded.log_ratio(q) == ratio.log_ratio(q)).all()


@slow_rate
def test_curved_dependences_that_are_partly_learnt_are_covered():
    pair = problems.dependences(np.random.default_rng(4), 6)(0.5)
    results = estimates(pair, 250, "js", 100, 10)
    truth = pair.truth(50_000)[1]
    assert np.median([it.value for it in results]) < 0.85 * truth
    assert sum(covers(it, truth) for it in results) >= 87


@pytest.mark.parametrize(
    ("family", "seed", "columns", "kl", "learner"),
    [
        (more_problems.angles, 2, 12, 0.5, "surfaces"),
        (more_problems.volatilities, 2, 12, 0.5, "surfaces"),
        (problems.small_clusters, 1, 4, 0.8, "raw mixture"),
    ],
)
def test_an_intricate_change_among_other_columns(family, seed, columns, kl, learner):
    pair = problems.with_kl(family(np.random.default_rng(seed), columns), kl)
    truth = pair.truth(20_000)[1]
    for result in estimates(pair, 3000, "js", 3, 20):
        assert learner in result.learners
        assert result.value == pytest.approx(truth, rel=0.3)
        assert covers(result, truth)


def test_a_segment_that_leaves_a_tight_relation_is_covered():
    """In a sixth of P, y is off by 4 x, where the noise is 1: a kl of 8 E[x^2; x > 1]."""
    truth = 8 * (stats.norm.sf(1) + stats.norm.pdf(1))
    for seed in range(10):
        p, q = np.random.default_rng(seed).normal(size=(2, 3000, 2))
        p[:, 1] += 4 * p[:, 0] * (p[:, 0] > 1)
        shear = np.array([[1, -2.5], [0, 1]])
        assert covers(fdiv.estimate(p @ shear, q @ shear, threads=1), truth)


def test_rows_that_break_a_product_are_covered():
    """A tenth of P's totals are too high by 12 times their noise, on the log scale."""
    truth = problems.contaminated(0.1, np.array([12.0]), 1).truth(20_000)[0]
    for seed in range(10):
        logs = np.random.default_rng(seed).normal(size=(2, 3000, 4)) * [0.5, 0.5, 0.5, 0.05]
        logs[0, ::10, 3] += 0.6
        logs[..., 3] = logs.sum(2)
        assert covers(fdiv.estimate(*np.exp(logs), threads=1), truth)


def test_a_shift_under_ln_m_is_seldom_open_at_100_rows():
    draws = (np.random.default_rng(seed).normal(size=(2, 100, 5)) for seed in range(200))
    assert sum(fdiv.estimate(p + 1.8**0.5, q, threads=1).at_least for p, q in draws) <= 20


@pytest.mark.parametrize("rows", [(1000, 1000), (10_000, 500)])
def test_a_change_of_shape_in_every_rotated_direction(rows):
    task = wilds.TASKS["laplace-8d"]
    truth, (p, q) = task.truth(50_000)["kl"], task.sample(max(rows), 1)
    result = fdiv.estimate(p[: rows[0]], q[: rows[1]])
    assert result.value == pytest.approx(truth, rel=0.3)
    assert covers(result, truth)


FAMILIES = problems.FAMILIES + more_problems.FAMILIES + unseen_problems.FAMILIES


@pytest.mark.parametrize("number", range(len(FAMILIES)))
def test_a_random_problem_has_consistent_truths_that_the_bound_respects(number):
    problem = problems.random_problem(number, families=FAMILIES)
    kl, js, tv = problem.pair.truth(20_000)
    assert tv**2 / 2 <= 1.05 * js <= 1.05 * np.log(2) * tv
    assert 2 * tv**2 <= 1.05 * kl
    assert fdiv.estimate(*problem.sample(0), "js", confidence=0.999).lower_bound <= js


def test_the_manual_names_every_fitted_constant():
    names = re.findall(r"^FITTED\((\w+),", (ROOT / "src/inference/tuning.def").read_text(), re.M)
    assert [name for name in names if name not in (ROOT / "docs/auto.md").read_text()] == []
