"""Rows that are not independent draws of equal weight: clusters, chains, weights and duplicates."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fdiv
from level import assert_level, slow_rate

ROWS = runpy.run_path(str(Path(__file__).parents[2] / "bench/rows.py"))
CASES, series, spreads = ROWS["CASES"], ROWS["series"], ROWS["spreads"]
every_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


@slow_rate
@every_case
def test_one_distribution_raises_no_false_alarm(case):
    def is_alarm(seed):
        p, q, options = case(np.random.default_rng(seed), 0)
        job, more = (fdiv.test, {}) if seed % 2 else (fdiv.report, {"joint": False})
        return job(p, q, seed=seed, threads=1, **options, **more).different

    assert_level(is_alarm)


@every_case
def test_one_distribution_is_estimated_as_one(case):
    pairs = [case(np.random.default_rng(seed), 0) for seed in range(5)]
    results = [fdiv.estimate(p, q, "js", **options) for p, q, options in pairs]
    if not any("short stretch" in note for result in results for note in result.notes):
        assert np.median([result.value for result in results]) < 0.01
    assert sum(result.interval[0] == 0 for result in results) >= 4


@every_case
def test_a_shift_of_five_standard_errors_is_found(case):
    shift = 5 * spreads(case, 100)[1]
    pairs = (case(np.random.default_rng(seed), shift) for seed in range(25))
    assert sum(fdiv.test(p, q, **options).different for p, q, options in pairs) >= 20


def test_a_sticky_chain_has_few_effective_rows():
    p, q, _ = CASES["Metropolis chains, 2 % accepted"](np.random.default_rng(0), 0)
    result = fdiv.estimate(p, q)
    assert max(result.effective_rows) < 60
    assert f"2000 rows, {result.effective_rows[0]} effective" in str(result)


def test_a_slow_column_leaves_the_others_as_they_are():
    rng = np.random.default_rng(0)
    chances = rng.dirichlet(np.full(600, 2), 2)
    p, q = (
        {"label": rng.choice(600, 20_000, p=each).astype(str).astype("O") + "x"} for each in chances
    )
    alone = fdiv.report(p, q, joint=False).by_column["label"]
    p["slow"], q["slow"] = series(rng, (20_000, 2), 0.999).T
    report = fdiv.report(p, q, joint=False)
    assert min(report.block) > 500
    assert report.drifted == ["label"]
    assert report.by_column["label"].value == pytest.approx(alone.value)
    assert report.by_column["label"].interval == pytest.approx(alone.interval, rel=0.01)


def test_a_slow_column_does_not_hide_a_changed_pair():
    rng = np.random.default_rng(0)
    p, q = (pd.DataFrame(rng.normal(size=(5000, 2)), columns=["a", "b"]) for _ in "pq")
    p["b"] = 0.3 * p["a"] + 0.954 * p["b"] + 0.3
    p["slow"], q["slow"] = series(rng, (5000, 2), 0.999).T
    assert [pair["columns"] for pair in fdiv.report(p, q).pairs] == [["a", "b"]]


@pytest.mark.parametrize("job", [fdiv.test, fdiv.report])
def test_a_change_shows_in_rows_sorted_by_a_column_that_is_ignored(job):
    def saved(rng, factor):
        table = pd.DataFrame({"store": rng.integers(20, size=2000)})
        table["amount"] = factor * rng.lognormal(3, 1, 2000)
        return table.sort_values(["store", "amount"])

    for seed in range(10):
        rng = np.random.default_rng(seed)
        assert job(saved(rng, 1.65), saved(rng, 1), ignore=["store"]).different


def test_weights_reach_the_pairs_and_examples_of_a_report():
    rng = np.random.default_rng(0)
    p, q = (pd.DataFrame(rng.normal(size=(3000, 2)), columns=["a", "b"]) for _ in "pq")
    p.loc[:99, "a"] = np.nan
    is_kept = (p["a"] * p["b"] > 0).to_numpy()
    report = fdiv.report(p, q, weights=(is_kept.astype(float), None))
    subset = fdiv.report(p[is_kept], q)
    assert report.pairs[0]["correlation"] == pytest.approx(subset.pairs[0]["correlation"], abs=0.01)
    assert all(is_kept[row["index"]] for row in report.examples if row["side"] == "P")
    assert report.by_column["a"].missing == (100, 0)


@pytest.mark.parametrize("job", [fdiv.test, fdiv.estimate])
def test_a_resampled_posterior_gives_its_duplicates(job):
    p, q, _ = CASES["resampled by weight"](np.random.default_rng(0), 0)
    assert job(p, q).duplicates == pytest.approx((1 - len(np.unique(p, axis=0)) / len(p), 0))


@pytest.mark.parametrize("distinct", [50, 200, 500, 1000])
def test_a_collapsed_generator_fails_the_gate(distinct):
    rng = np.random.default_rng(distinct)
    p, q = rng.choice(rng.normal(size=(distinct, 3)), 4000), rng.normal(size=(4000, 3))
    report = fdiv.report(p, q, fail_above=0.05)
    as_data = fdiv.report(p, q, duplicates="data")
    assert report.joint.interval[0] <= as_data.joint.value <= report.joint.interval[1]
    assert fdiv.estimate(p, q, "js").interval[1] >= as_data.joint.value
    assert [problem["kind"] for problem in report.problems] == ["duplicates"]
    assert report.gate["failed"]
    assert report.problems[0]["description"] in report.gate["reasons"]
    accepted = fdiv.report(p, q, fail_above=0.05, duplicates="resampled").gate["status"]
    assert accepted == "passed" or (distinct == 50 and accepted == "undecided")


@pytest.mark.parametrize(("share", "is_problem"), [(0, False), (0.25, True)])
def test_duplicates_are_found_in_a_table_with_ties_of_its_own(share, is_problem):
    """With a quarter of its rows doubled, P has over twice the repeats of as many rows of Q."""
    rng = np.random.default_rng(0)
    distinct = rng.normal(size=(20_000, 4))
    p, q = distinct[rng.integers(20_000, size=(2, 3000))]
    p = rng.permutation(np.concatenate([p, p[: int(share * 3000)]]))
    assert bool(fdiv.report(p, q, joint=False).problems) == is_problem


def test_every_row_twice_is_named():
    rng = np.random.default_rng(0)
    p, q = rng.normal(size=(2, 2000, 4))
    report = fdiv.report(np.tile(p, (2, 1)), q)
    assert not report.pairs
    for text in str(report), report.to_html():
        assert "half of the current rows are duplicates, against none of the reference" in text


@pytest.mark.parametrize("rows", [(2000, 2000), (300, 20_000), (20_000, 300)])
def test_duplicates_that_the_reference_has_too_are_no_problem(rows):
    def with_retries(rng, count):
        x = rng.normal(size=(count, 3))
        return rng.permutation(np.r_[x, x[: count // 4]])

    for seed in range(5):
        rng = np.random.default_rng(seed)
        report = fdiv.report(*(with_retries(rng, n) for n in rows), joint=False, fail_above=0.05)
        assert report.problems == []
        assert not report.gate["failed"]


def test_a_key_is_found_in_a_large_table_and_only_where_it_matters():
    rng = np.random.default_rng(0)
    customer = rng.permutation(np.arange(400_000) // 2).reshape(2, -1)
    for spread, is_used in (0, False), (0.7, True):
        x = spread * rng.normal(size=200_000)[customer] + rng.normal(size=customer.shape)
        p, q = ({"customer_id": customer[side], "x": x[side]} for side in range(2))
        assert ("customer_id" in " ".join(fdiv.estimate(p, q, method="rank").notes)) == is_used


def test_a_long_dependent_table_against_a_few_rows_raises_no_false_alarm():
    """The short side has no rows in some small regions, where it must not seem to have no noise."""
    case = CASES["300 customers of 200 adjacent rows"]
    pairs = (case(np.random.default_rng(seed), 0) for seed in range(20))
    assert sum(fdiv.test(p, q[::200]).different for p, q, _ in pairs) <= 4


@pytest.mark.parametrize("sample", [0, 500])
def test_against_a_profile_only_an_excess_of_duplicates_is_a_problem(sample):
    rng = np.random.default_rng(0)

    def with_retries(count):
        x = rng.normal(size=(count, 3))
        return rng.permutation(np.r_[x, x[: count // 5]])

    reference = fdiv.profile(with_retries(20_000), sample=sample)
    collapsed = rng.choice(rng.normal(size=(500, 3)), 4000)
    assert fdiv.report(collapsed, reference, fail_above=0.05).gate["failed"]
    assert not fdiv.report(with_retries(3000), reference, fail_above=0.05).gate["failed"]


@pytest.mark.parametrize("side", [lambda p, _: p, lambda p, like: fdiv.profile(p, like=like)])
def test_intervals_from_counts_cover_both_readings_of_duplicates(side):
    rng = np.random.default_rng(0)
    q = fdiv.profile(rng.normal(size=(20_000, 2)))
    p = side(rng.choice(rng.normal(size=(50, 2)), 20_000), q)
    for job in (
        lambda **more: fdiv.estimate(p, q, "js", method="sliced", **more),
        lambda **more: fdiv.report(p, q, **more).by_column["0"],
    ):
        both, resampled, data = job(), job(duplicates="resampled"), job(duplicates="data")
        assert both.value == resampled.value < data.value
        assert both.interval == (
            resampled.interval[0],
            max(resampled.interval[1], data.interval[1]),
        )
    assert both.interval[1] > 2 * resampled.interval[1]


def two_walks(seed=0):
    """Their ranges hardly overlap, as those of two random walks often do not."""
    steps = np.random.default_rng(seed).normal(size=(2, 600))
    p, q = steps.cumsum(axis=1)
    return p - p.mean() + 3 * max(p.std(), q.std()), q - q.mean()


@pytest.mark.parametrize("method", ["auto", "rank", "sliced"])
def test_short_stretches_of_a_slow_series_claim_no_difference(method):
    p, q = two_walks()
    result = fdiv.estimate(p, q, "js", method=method)
    assert result.value > 0.3
    assert result.interval[0] == result.lower_bound == 0
    assert max(result.effective_rows) < 4
    assert any("short stretch" in note for note in result.notes)
    assert fdiv.test(p, q, method=method).pvalue == 1


@pytest.mark.parametrize(
    "fault",
    [
        lambda x: x + 1000,
        lambda x: x * 2.2,
        lambda x: x / 1000,
        lambda x: np.where(np.arange(len(x)) % 10, x, np.nan),
        lambda x: np.where(np.arange(len(x)) % 10, x, -999),
    ],
)
def test_a_fault_in_a_short_stretch_is_still_judged(fault):
    p, q = two_walks()
    assert not any("short stretch" in note for note in fdiv.test(fault(p), q).notes)
    assert fdiv.test(fault(p), q).different


def growing_steps(rng):
    return np.exp(series(rng, (800,), 0.995))


def under_noise(rng):
    return series(rng, (2000,), 0.998) + 0.3 * rng.normal(size=2000)


@slow_rate
@pytest.mark.parametrize("draw", [growing_steps, under_noise])
@pytest.mark.parametrize("store", [np.asarray, lambda q: fdiv.profile(q, slices=0)])
def test_short_series_that_are_no_plain_random_walk_keep_the_level(draw, store):
    def rejects(seed):
        rng = np.random.default_rng(seed)
        return fdiv.test(draw(rng), store(draw(rng)), permutations=199, threads=1).different

    assert_level(rejects)


def test_a_change_of_units_is_no_random_walk_of_the_logarithms():
    for rng in np.random.default_rng(0).spawn(10):
        assert fdiv.test(1000 * growing_steps(rng), growing_steps(rng)).different


def test_a_short_stretch_leaves_the_evidence_of_the_other_columns():
    rng = np.random.default_rng(0)
    p, q = ({"x": rng.normal(mean, 1, 600)} for mean in (1, 0))
    alone = fdiv.report(p, q)
    p["walk"], q["walk"] = two_walks()
    report = fdiv.report(p, q)
    assert report.drifted == ["x"]
    assert report.by_column["walk"].value > 0.3
    assert report.by_column["walk"].lower_bound == 0
    assert report.joint.interval[0] == pytest.approx(alone.joint.interval[0], rel=0.2)


def test_a_few_series_in_turn_are_chains():
    p, q, _ = CASES["24 short series in turn"](np.random.default_rng(0), 0)
    result = fdiv.test(p, q)
    assert "24 chains" in result.notes[0]
    assert result.effective_rows == pytest.approx([3000 / 19] * 2, rel=0.5)


def test_clusters_of_unlike_sizes_on_the_sides_keep_equal_weights():
    """Frequent buyers spend more, and a month sees fewer of the others than a year does."""

    def side(rng, rate, first):
        level = rng.normal(size=3000)
        who = np.repeat(np.arange(3000), rng.poisson(rate * np.exp(level)))
        return {"amount": level[who] + rng.normal(size=len(who)), "who": first + who}

    pairs = ((side(r, 0.5, 0), side(r, 6, 3000)) for r in map(np.random.default_rng, range(20)))
    assert sum(fdiv.test(p, q, cluster="who").different for p, q in pairs) <= 4


@pytest.mark.parametrize("distance", [50, -7])
def test_60_rows_far_out_among_200_000_are_found(distance):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        p, q = rng.normal(size=(2, 200_000, 3))
        p[rng.choice(len(p), 60, replace=False), 1] += distance
        assert fdiv.report(p, q, joint=False, seed=seed).drifted == ["1"]
        assert fdiv.test(p, q, seed=seed).different


@pytest.mark.parametrize("in_order", [True, False])
def test_random_halves_of_a_slow_table_have_a_narrow_interval(in_order):
    rng = np.random.default_rng(0)
    x = series(rng, (6000, 10), 0.99) + rng.normal(size=(6000, 10))
    in_p = rng.random(6000) < 0.5
    p = x[in_p] if in_order else rng.permutation(x[in_p])
    result = fdiv.estimate(p, x[~in_p], "js")
    assert result.block[1] > 1
    assert result.interval[1] < 0.02


@pytest.mark.parametrize("as_profile", [False, True])
def test_doubled_rows_are_found_in_a_table_with_ties_of_its_own(as_profile):
    rng = np.random.default_rng(0)
    table = rng.normal(size=(3600, 4))
    table = rng.permutation(np.vstack([table, table[:1200]]))
    q = fdiv.profile(table[2400:]) if as_profile else table[2400:]
    assert not fdiv.report(table[:2400], q).problems
    doubled = rng.permutation(np.tile(table[:1200], (2, 1)))
    assert [problem["kind"] for problem in fdiv.report(doubled, q).problems] == ["duplicates"]
