"""Every job takes the same rows as one observation."""

import numpy as np
import pytest

import fdiv
from level import assert_level, slow_rate


def resampled(rng, rows, mean=0.0):
    return rng.normal(mean, 1, (rows, 2))[rng.integers(rows, size=rows)]


JOBS = {
    "auto": fdiv.estimate,
    "neural": lambda p, q, **more: fdiv.estimate(p, q, method="neural", epochs=2, **more),
    "rank": lambda p, q, **more: fdiv.estimate(p[:, 0], q[:, 0], method="rank", **more),
    "sliced": lambda p, q, **more: fdiv.estimate(p, q, method="sliced", **more),
    "test": fdiv.test,
    "report": fdiv.report,
    "columns": lambda p, q, **more: fdiv.report(p, q, joint=False, **more),
}


def test_one_duplicate_is_counted_in_the_singular():
    p, q = np.random.default_rng(0).normal(size=(2, 300, 3))
    p[1], p[2], q[-30:] = p[0], q[0], q[30:60]
    text = str(fdiv.estimate(p, q))
    assert "300 rows, 1 duplicate\n" in text
    assert "1 row is an exact copy of another" in text
    assert "1 row is an exact copy of a row of the other sample" in text


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
@pytest.mark.parametrize("rows", [(300, 3000), (3000, 300)])
def test_every_job_counts_the_same_duplicates(job, rows):
    rng = np.random.default_rng(0)
    p, q = resampled(rng, rows[0]), rng.normal(size=(rows[1], 2))
    count = len(p) - len(np.unique(p, axis=0))
    assert f"{count} rows are exact copies" in " ".join(job(p, q).notes)
    assert not job(p, q, duplicates="data").notes


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_rounded_rows_that_lie_apart_are_no_duplicates(job):
    rng = np.random.default_rng(0)
    p, q = rng.normal(3, 1, (2000, 1)).round(2), rng.normal(size=(2000, 1)).round(2)
    assert not job(p, q).notes


def test_a_changed_price_list_is_no_resampling():
    rng = np.random.default_rng(0)
    prices = rng.lognormal(3, 1, 40)
    result = fdiv.test(1.02 * rng.choice(prices, 1000), rng.choice(prices, 1000))
    assert result.different
    assert not result.notes


@slow_rate
@pytest.mark.parametrize("rows", [(300, 300), (200, 1500), (1500, 200)])
def test_resampled_rows_raise_no_false_alarm(rows):
    def is_alarm(seed):
        rng = np.random.default_rng(seed)
        p, q = resampled(rng, rows[0]), rng.normal(size=(rows[1], 2))
        return fdiv.test(p, q, seed=seed).different

    assert_level(is_alarm)


def test_a_shift_shows_through_duplicates_and_duplicates_show_as_data():
    rng = np.random.default_rng(0)
    q = rng.normal(size=(1000, 2))
    assert fdiv.test(resampled(rng, 1000, 0.4), q).pvalue < 0.01
    assert fdiv.test(resampled(rng, 250).repeat(4, 0), q, block=1, duplicates="data").pvalue < 0.01
