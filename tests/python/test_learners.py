"""The default estimate on the kinds of difference that real tables have, against the true ratio."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import fdiv

ROWS = 3000


def population(rng, rows=40_000):
    size = np.exp(rng.normal(2, 0.6, rows))
    start = rng.uniform(0, 1000, rows)
    return pd.DataFrame(
        {
            "size": size,
            "twin": size * np.exp(rng.normal(0, 0.02, rows)),
            "start": start,
            "end": start + rng.exponential(2, rows),
            "a": rng.normal(size=rows),
            "b": rng.normal(size=rows),
            "hour": rng.integers(0, 24, rows),
            "amount": rng.exponential(size=rows) * (rng.random(rows) < 0.6),
            "shop": pd.Categorical(rng.integers(0, 12, rows)),
        }
    )


def scores(x):
    return stats.norm.ppf(stats.rankdata(x) / (len(x) + 1))


EFFECTS = np.random.default_rng(0).normal(size=24)
TILTS = {
    "ratio": lambda t: special.expit(3 * np.sin(2 * scores(t["twin"] / t["size"]))),
    "difference": lambda t: special.expit(2.5 * scores(t.end - t.start)),
    "angle": lambda t: special.expit(2.5 * np.sin(3 * np.arctan2(t.a, t.b))),
    "periodic": lambda t: special.expit(2.5 * np.sin(2 * np.pi * t.start / 7)),
    "nested": lambda t: np.where(np.where(t.a > 0.2, t["size"] > 9, t.start < 400), 1, 0.15),
    "segment": lambda t: np.where((t.shop == 3) & (t.b > 0), 1, 0.15),
    "numbered labels": lambda t: special.expit(2 * EFFECTS[t.hour]),
    "tied zeros": lambda t: np.where((t.amount == 0) == (t.a > -0.4), 1, 0.15),
}


def tilted(name, rng):
    """P, Q and the true log ratio at the rows of each."""
    rows = population(rng)
    weight = np.asarray(TILTS[name](rows))
    rest = np.arange(ROWS, len(rows))
    in_p = rest[rng.random(len(rest)) < weight[rest]][:ROWS]
    truth = np.log(weight / weight.mean())
    return rows.iloc[in_p], rows.iloc[:ROWS], (truth[in_p], truth[:ROWS])


def gain(log_ratios):
    """The held-out log likelihood of the sides, over that of no difference."""
    on_p, on_q = log_ratios
    return np.sum(np.log(2) - np.logaddexp(0, np.r_[-on_p, on_q]))


@pytest.mark.parametrize("name", TILTS)
def test_the_ratio_has_nearly_the_likelihood_of_the_true_one(name):
    p, q, truth = tilted(name, np.random.default_rng(5))
    ratio = fdiv.density_ratio(p, q, threads=1)
    assert gain(ratio.held_out) > 0.85 * gain(truth)
    copy = fdiv.DensityRatio.from_bytes(ratio.to_bytes())
    assert np.array_equal(copy.log_ratio(q), ratio.log_ratio(q))


@pytest.mark.parametrize("name", ["ratio", "periodic", "nested"])
def test_threads_change_nothing(name):
    p, q, _ = tilted(name, np.random.default_rng(6))
    assert fdiv.estimate(p, q, threads=1).value == fdiv.estimate(p, q, threads=3).value


def test_the_residual_from_a_curve_with_bends():
    """No sum or ratio of the two columns follows the curve."""
    rng = np.random.default_rng(11)
    x, noise = rng.uniform(0, 6, (2, ROWS)), rng.normal([[0.8], [0]], 1, (2, ROWS))
    p, q = np.stack([x, x + np.sin(3 * x) / 4 + 0.02 * noise], -1)
    p[0, 0] = np.nan
    ratio = fdiv.density_ratio(p, q, threads=1)
    assert gain(ratio.held_out) > 0.8 * gain(0.8 * noise - 0.32)
    copy = fdiv.DensityRatio.from_bytes(ratio.to_bytes())
    assert np.array_equal(copy.log_ratio(p), ratio.log_ratio(p))


def test_derived_features_take_missing_and_huge_values():
    p, q, _ = tilted("difference", np.random.default_rng(7))
    p, q = p.copy(), q.copy()
    for side in p, q:
        side.iloc[:300, 2] = np.nan
        side.iloc[300:304, 3] = [np.inf, -np.inf, 1e308, -1e308]
    ratio = fdiv.density_ratio(p, q, threads=1)
    assert 0.2 < ratio.estimate.value < 0.35
    assert np.isfinite(ratio.log_ratio(p)).all()


@pytest.mark.parametrize("others", [0, 20])
def test_a_fast_wave_between_two_columns(others):
    """The mutual information of x and sin(20 x) plus noise is about 1.7."""
    rng = np.random.default_rng(8)
    x = rng.uniform(-np.pi, np.pi, (2, 2000))
    y = np.sin(20 * x) + rng.normal(0, 0.1, x.shape)
    p, q = (np.c_[rng.normal(size=(2000, others)), x[0 + k], y[0]] for k in (0, 1))
    assert 1.3 < fdiv.estimate(p, q, threads=1).value < 2.2


def test_shares_of_blobs_behind_tied_zeros():
    rng = np.random.default_rng(9)
    centres, shares = rng.normal(size=(10, 512)), np.arange(1, 11) ** 2 / 385
    p, q = (
        np.maximum(centres[rng.choice(10, 1500, p=chances)] + rng.normal(size=(1500, 512)) - 1, 0)
        for chances in (shares, None)
    )
    truth = shares @ np.log(10 * shares)
    assert fdiv.estimate(p, q, threads=1).value == pytest.approx(truth, rel=0.3)


def test_a_strong_normal_shift_rests_on_the_learners_that_extrapolate():
    p, q = np.random.default_rng(10).normal(size=(2, 4000, 10))
    learners = fdiv.estimate(p + 0.9, q, threads=1).learners
    assert learners.keys() <= {"gaussian", "quadratic"}


def test_a_narrow_spike_is_found():
    """A tenth of P lies within 0.02 of 0.7, which is a kl of 0.106."""
    for seed in range(10):
        p, q = np.random.default_rng(seed).normal(size=(2, 1000))
        p[::10] = 0.7 + 0.02 * p[::10]
        assert 0.04 < fdiv.estimate(p, q).value < 0.2


def hidden_modes(rng, rows, columns=20):
    """Both sides have mean 0 and unit covariance. P has two modes along each of two directions."""
    spread = 0.25
    centre = np.sqrt(1 - spread**2)
    p, q = rng.normal(size=(2, rows, columns))
    p[:, :2] = spread * p[:, :2] + rng.choice([-centre, centre], (rows, 2))
    x = np.linspace(-4, 4, 4001)
    density = (stats.norm.pdf(x, -centre, spread) + stats.norm.pdf(x, centre, spread)) / 2
    kl = 2 * special.rel_entr(density, stats.norm.pdf(x)).sum() * (x[1] - x[0])
    rotation = np.linalg.qr(rng.normal(size=(columns, columns)))[0]
    return p @ rotation, q @ rotation, kl


@pytest.mark.parametrize("seed", range(3))
def test_modes_along_directions_that_no_moment_marks(seed):
    p, q, kl = hidden_modes(np.random.default_rng(seed), 2000)
    for result in fdiv.estimate(p, q), fdiv.estimate(q, p, "reverse_kl"):
        assert "sources" in result.learners
        assert result.value == pytest.approx(kl, rel=0.3)
        assert result.interval[0] < kl < result.interval[1]


def test_sources_are_stored_with_the_ratio():
    p, q, _ = hidden_modes(np.random.default_rng(0), 2000)
    ratio = fdiv.density_ratio(p, q)
    assert "sources" in ratio.estimate.learners
    loaded = fdiv.DensityRatio.from_bytes(ratio.to_bytes())
    assert (loaded.log_ratio(q * 3) == ratio.log_ratio(q * 3)).all()
