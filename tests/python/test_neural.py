"""The neural estimator: the paper's protocol, the defaults on awkward inputs, and the bounds."""

import os
import signal
import threading
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from scipy.signal import lfilter

import fdiv
from level import assert_level, slow_rate

neural = partial(fdiv.estimate, method="neural", threads=1)

BOX = np.array([(0.1, 2), (-1, 0), (2, 3), (-2, -1.5), (-1, 1)] * 2).T
TRUNCATED = {
    2: {"kl": 0.138189232, "chi2": 0.261423502, "hellinger2": 0.073845947},
    5: {"kl": 0.392525891, "chi2": 0.958673460, "hellinger2": 0.199851906},
    10: {"kl": 0.785051781, "chi2": 2.836401724, "hellinger2": 0.379733420},
}
# N(1, 1) against N(0, 1).
SHIFTED = {
    "kl": 0.5,
    "reverse_kl": 0.5,
    "jeffreys": 1.0,
    "js": 0.111421482,
    "hellinger2": 2 - 2 * np.exp(-1 / 8),
    "chi2": np.e - 1,
    "tv": 2 * stats.norm.cdf(0.5) - 1,
    "alpha:0.3": np.expm1(-0.21 / 2) / -0.21,
    "renyi:0.5": 0.25,
}


@cache
def truncated(d, n, seed):
    p, q = np.random.default_rng([d, seed]).random((2, n, d))
    low, high = BOX[:, :d]
    start, end = special.ndtr(BOX[:, :d])
    return np.float32(special.ndtri(start + (end - start) * p)), np.float32(low + (high - low) * q)


def normals(n, d=1, shift=0.0, seed=0):
    p, q = np.random.default_rng(seed).normal(size=(2, n, d))
    p[:, 0] += shift
    return p, q


def assert_same(result, most=0.02):
    assert result.value <= most
    assert result.interval[0] == 0 < result.interval[1]
    assert not result.at_least


# ---- The paper's protocol ----


@pytest.mark.parametrize("divergence", ["kl", "chi2", "hellinger2"])
@pytest.mark.parametrize("d", TRUNCATED)
@pytest.mark.no_sanitizer(reason="trains long for accuracy, on a code path that others cover")
def test_truncated_gaussians_within_five_percent(d, divergence):
    width, limit = (32, 100) if (d, divergence) == (10, "chi2") else (10, 10)
    settings = {"width": width, "weight_limit": limit, "epochs": 30, "holdout": 0}
    values = [
        neural(*truncated(d, 100_000, seed), divergence, seed=seed, **settings).value
        for seed in range(5)
    ]
    assert np.mean(values) == pytest.approx(TRUNCATED[d][divergence], rel=0.05)


def test_nothing_held_out_is_the_papers_experiment():
    p, q = truncated(2, 100_000, 0)
    spelt_out = neural(p, q, width=10, weight_limit=10, epochs=200, batch=100, holdout=0)
    assert spelt_out.value == pytest.approx(TRUNCATED[2]["kl"], rel=0.05)
    assert (spelt_out.objective, spelt_out.networks, spelt_out.epochs) == ("dual", 1, 200)
    assert neural(p, q, preset="experiment").to_dict() == spelt_out.to_dict()


@pytest.mark.parametrize(("limit", "width"), [(0.05, 4), (0.25, 30)])
def test_weights_are_clipped(limit, width):
    """Between two points a critic can rise by 2c at most, and the best kl is then that rise."""
    result = neural(np.ones(500), np.zeros(500), width=width, weight_limit=limit, holdout=0)
    steepest = 2 * special.expit(np.sqrt(width) * np.log(width) / 2) - 1
    assert result.value == pytest.approx(2 * limit * steepest, rel=0.02)


def test_hellingers_critic_is_truncated():
    """The gain stops at 1 - t, and the cost tends to -1."""
    p, q = np.ones(2000), np.zeros(2000)
    result = neural(p, q, "hellinger2", truncation=0.5, weight_limit=1000, holdout=0)
    assert 1.45 < result.value <= 1.5


@pytest.mark.parametrize(
    ("preset", "divergence", "width", "limit", "truncation"),
    [
        ("bound", "kl", 7, np.log(7) / 2, None),
        ("bound", "chi2", 50, np.log(50) / 2, None),
        ("bound", "hellinger2", 50, np.log(50) / 2, 1 / np.log(50)),
        ("barron", "kl", 50, 3, None),
        ("consistent", "kl", 3, 1, None),
        ("consistent", "chi2", 4, 1, None),
        ("consistent", "hellinger2", 5, 1, 5**-0.25),
    ],
)
def test_presets_follow_the_theorems(preset, divergence, width, limit, truncation):
    given = {"weight_limit": 3} if preset == "barron" else {}
    result = neural(*truncated(2, 2500, 0), divergence, preset=preset, epochs=40, **given)
    assert (result.width, result.holdout, result.objective) == (width, 0, "dual")
    assert result.weight_limit == pytest.approx(limit)
    assert result.to_dict().get("truncation") == pytest.approx(truncation)
    assert 0.4 < result.value / TRUNCATED[2][divergence] < 1.3


@pytest.mark.parametrize("holdout", [0, 0.2])
@pytest.mark.parametrize("activation", ["sigmoid", "relu"])
@pytest.mark.parametrize(
    ("divergence", "objective"),
    [(name, "dual") for name in ("kl", "chi2", "hellinger2", "tv", "js")]
    + [("kl", "donsker_varadhan"), ("kl", "logistic")],
)
def test_every_objective_and_unit(divergence, objective, activation, holdout):
    """On uniform columns, with P's density 2x or 1."""
    p, q = np.random.default_rng(1).random((2, 10_000, 2))
    p[:, 0] **= 0.5
    truths = {"kl": np.log(2) - 0.5, "chi2": 1 / 3, "hellinger2": 2 - 32**0.5 / 3, "tv": 0.25}
    settings = {"objective": objective, "activation": activation, "holdout": holdout}
    result = neural(p, q, divergence, width=8, weight_limit=10, epochs=30, **settings)
    assert result.value == pytest.approx(truths.get(divergence, 0.05386), rel=0.1)
    assert (result.activation, result.holdout) == (activation, holdout)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"divergence": "chi2", "objective": "donsker_varadhan"}, "estimates kl, not chi2"),
        ({"divergence": "js", "preset": "bound"}, "covers kl, chi2 and hellinger2, not js"),
        ({"divergence": lambda t: (t - 1) ** 2}, "needs `method` rank or sliced"),
        ({"preset": "barron"}, "as `weight_limit`"),
        ({"preset": "consistent", "weight_limit": 2}, "drop `weight_limit`"),
        ({"width": 0}, "`width` must be"),
        ({"holdout": 1}, "`holdout` must be"),
    ],
)
def test_bad_options_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        neural(*normals(50), **settings)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"holdout": 0, "batch": 3333, "epochs": 60, "width": 19},
        {"holdout": 0, "batch": 2000, "epochs": 30, "objective": "donsker_varadhan"},
        {"holdout": 0.5, "batch": 1700, "width": 19, "weight_limit": 9},
    ],
)
def test_threads_never_change_a_result(settings):
    p, q = normals(10_001, 3, 1)
    results = [neural(p, q[:7000], threads=t, **settings).to_dict() for t in (1, 2, 5)]
    assert results[0] == results[1] == results[2]
    assert neural(p, q[:7000], seed=1, **settings).value != results[0]["value"]


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_training(threads):
    timer = threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        neural(*normals(8000), holdout=0, epochs=10**9, batch=8000, threads=threads)


# ---- The defaults ----


def test_every_divergence_from_one_critic():
    p, q = normals(40_000, 2, 1)
    results = neural(p, q, list(SHIFTED))
    for name, truth in SHIFTED.items():
        assert results[name].value == pytest.approx(truth, rel=0.1 if name == "chi2" else 0.04)
        assert results[name].interval[0] < truth < results[name].interval[1]
    assert neural(p, q, "js").to_dict() == results["js"].to_dict()


def test_width_follows_the_data():
    rng = np.random.default_rng(0)
    p, q = rng.normal(size=(2, 4000, 8))
    result = neural(np.cumsum(p, 1) / np.sqrt(np.arange(1, 9)), q, "js")
    assert result.width > 16
    assert result.networks == 5


def test_a_shift_among_many_columns():
    assert 0.1 < neural(*normals(2000, 300, 1), width=16, weight_limit=8).value < 0.5


@slow_rate
def test_equal_distributions_seldom_look_different():
    assert_level(lambda seed: neural(*normals(400, 2, 0, seed), seed=seed, width=8).interval[0] > 0)


@pytest.mark.parametrize(("shift", "least"), [(0, 37), (1, 35)])
@slow_rate
def test_intervals_cover(shift, least):
    results = [neural(*normals(400, 2, shift, seed), seed=seed, width=8) for seed in range(40)]
    assert sum(r.interval[0] <= shift / 2 <= r.interval[1] for r in results) >= least
    assert np.median([np.diff(r.interval) for r in results]) < 0.1 + 0.4 * shift


@pytest.mark.parametrize(
    "change",
    [
        np.round,
        lambda x: np.sign(np.round(x)),
        lambda x: np.where(x < 0.52, 0, x),
        lambda x: np.exp(5 * x),
        lambda x: np.c_[x, np.full(len(x), 7.0)],
        lambda x: np.repeat(x[:200], 8, 0)[np.random.default_rng(0).permutation(1600)],
    ],
    ids=["rounded", "three-valued", "zeros", "skewed", "constant column", "repeated rows"],
)
def test_one_distribution_is_the_same(change):
    assert_same(neural(*map(change, normals(1500, 3))))


def test_unequal_sizes():
    p, q = normals(1500)
    assert_same(neural(p, q[:100]), 0.05)
    assert_same(neural(p[:100], q), 0.05)


def test_constants_and_copies_give_zero():
    p, _ = normals(600, 4)
    for result in (neural([7] * 50, [7] * 10), neural(["a"] * 50, ["a"] * 10), neural(p, p[::-1])):
        assert_same(result, 1e-12)


@pytest.mark.parametrize("holdout", [0, 0.2])
def test_units_change_nothing(holdout):
    p, q = normals(2000, 3, 1)
    scale, move = np.array([1e-5, 1e9, 1]), np.array([0, 0, 1e9])
    changed = neural(p * scale + move, q * scale + move, holdout=holdout)
    assert changed.value == pytest.approx(neural(p, q, holdout=holdout).value, rel=0.01)


@pytest.mark.parametrize("outlier", [9999, -1e300, np.inf])
def test_one_outlier_spoils_nothing(outlier):
    p, q = normals(5000, 1, 3)
    clean = neural(p, q).value
    p[17], q[4000] = outlier, outlier
    assert neural(p, q).value == pytest.approx(clean, rel=0.1)
    assert clean > 3.8
    p, q = normals(5000, 2)
    p[17] = outlier
    assert_same(neural(p, q))


@pytest.mark.parametrize("n", [200, 5000])
def test_clouds_that_do_not_overlap(n):
    results = neural(*normals(n, 2, 20), "all")
    assert results["tv"].value == pytest.approx(1, abs=0.02)
    assert results["js"].value == pytest.approx(np.log(2), abs=0.02)
    for name in ("kl", "reverse_kl", "jeffreys", "chi2"):
        assert results[name].at_least
        assert results[name].interval[1] == np.inf > results[name].value > 3
    assert not results["js"].at_least


def test_tiny_samples_get_wide_intervals():
    assert neural([1] * 5, [2] * 5, "tv").value == 1
    for p, q in [([1.0], [2.0]), normals(2), normals(4, 2), normals(6, 40), ([1.0], range(99))]:
        for holdout in (0, 0.2):
            result = neural(p, q, "js", holdout=holdout)
            assert result.interval == pytest.approx((0, np.log(2)), abs=0.02)
    assert "too few independent rows" in neural([1.0], [2.0]).notes[-1]


def test_a_change_of_correlation_alone():
    p, q = normals(3000, 2)
    mix = np.array([[1, 0.9], [0, np.sqrt(0.19)]])
    assert neural(p @ mix, q @ mix * [1, -1], "tv").value == pytest.approx(0.713, abs=0.04)


def test_categories():
    rng = np.random.default_rng(0)
    assert_same(neural(*rng.choice(list("abcde"), (2, 1000))))
    p, q = rng.choice(list("abc"), 3000), rng.choice(list("ab"), 3000)
    results = neural(p, q, ["tv", "kl", "reverse_kl"])
    assert results["tv"].value == pytest.approx(1 / 3, abs=0.03)
    assert results["reverse_kl"].value == pytest.approx(np.log(1.5), abs=0.04)
    assert (results["kl"].at_least, results["reverse_kl"].at_least) == (True, False)


def test_categories_too_many_to_store_encoded():
    rng = np.random.default_rng(0)
    chances = np.r_[np.full(20, 1.5), np.full(20, 0.5)] / 40
    p, q = (
        pd.DataFrame({"kind": pd.Categorical.from_codes(codes, [f"k{i}" for i in range(40)])})
        for codes in (rng.choice(40, 100_000, p=chances), rng.choice(40, 100_000))
    )
    result = neural(p, q, "tv", width=4, weight_limit=10, epochs=1)
    assert result.value == pytest.approx(0.25, abs=0.01)


def test_missing_values():
    p, q = normals(1000)
    p[3] = np.nan
    assert_same(neural(p, q))
    p[np.random.default_rng(0).random(1000) < 0.8] = np.nan
    assert neural(p, q, "tv").value == pytest.approx(0.8, abs=0.05)


@slow_rate
def test_dependent_rows_are_taken_in_blocks():
    rng = np.random.default_rng(0)

    def differs(seed):
        result = neural(*lfilter([1], [1, -0.9], rng.normal(size=(2, 1500))), width=8, seed=seed)
        assert result.block[0] > 1
        assert result.bounds is None
        return result.interval[0] > 0

    assert_level(differs)


def test_sorted_rows():
    p, q = normals(3000, 2, 1)
    result = neural(p[p[:, 0].argsort()], q[q[:, 0].argsort()])
    assert result.value == pytest.approx(neural(p, q).value, abs=0.03)


def test_a_million_rows_are_split_by_hashing():
    result = neural(*normals(600_000, 1, 1), width=8, weight_limit=20)
    assert result.value == pytest.approx(0.5, abs=0.015)
    assert result.networks == 2
    p, q = normals(1_100_000, 1, 1)
    result = neural(p[:60], q, "js", width=8, weight_limit=20, epochs=1)
    assert 0 < result.value < result.interval[1] < 0.4


# ---- The bounds ----


def best_of_one_unit(p, q, weights, gamma, limit):
    """The best objective over one unit's class, by a grid, on points with weights."""
    inner, bias = np.meshgrid(*[np.linspace(-1, 1, 9)] * 2)
    outer, offset = np.meshgrid(np.linspace(-2, 2, 9) * limit, np.linspace(-1, 1, 41) * limit)

    def critics(x):
        hidden = special.expit(np.outer(inner, x) + bias.reshape(-1, 1))
        return np.multiply.outer(outer.ravel(), hidden) + offset.reshape(-1, 1, 1)

    return (critics(p) @ weights[0] - gamma(critics(q)) @ weights[1]).max()


@pytest.mark.parametrize(
    ("divergence", "gamma"),
    [("kl", np.expm1), ("chi2", lambda g: g + g * g / 4), ("hellinger2", lambda g: g / (1 - g))],
)
def test_the_bound_holds_where_it_says_something(divergence, gamma):
    """On five points, where the class's true best value is known."""
    points, chances = np.linspace(0, 1, 5), np.array([[1, 1, 2, 6, 10], [10, 6, 2, 1, 1]]) / 20
    best = best_of_one_unit(points, points, chances, gamma, 0.1)
    settings = {"width": 1, "weight_limit": 0.1, "holdout": 0, "epochs": 20, "batch": 200}
    errors = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        p, q = (rng.choice(points, 10_000, p=side) for side in chances)
        result = neural(p, q, divergence, seed=seed, **settings)
        errors.append(abs(result.value - best))
    bounds = result.bounds
    assert not bounds["vacuous"]
    assert np.mean(errors) <= bounds["mean_error"] < best
    assert max(errors) <= bounds["mean_error"] + bounds["deviation"]


@pytest.mark.parametrize("activation", ["sigmoid", "relu"])
def test_the_bound_holds_for_a_class_that_overfits(activation):
    """With P = Q the true best value is 0, so all that a wide class finds is error."""
    settings = {"width": 16, "weight_limit": 0.02, "holdout": 0, "epochs": 40}
    results = [
        neural(*np.sign(normals(100, 30, 0, seed)), "chi2", activation=activation, **settings)
        for seed in range(20)
    ]
    values, bounds = [result.value for result in results], results[0].bounds
    assert 0.003 < np.mean(values) <= bounds["mean_error"]
    assert max(values) <= bounds["mean_error"] + bounds["deviation"]


def test_the_bounds_constants():
    k, c, d, n, m = 9, 0.5, 2, 400, 900
    p, q = truncated(d, m, 0)
    result = neural(p[:n], q, width=k, weight_limit=c, holdout=0, epochs=1, confidence=0.9)
    complexity, reach = c + 2 * c * (0.5 + 3 * np.log(k) * (d + 1) / 4), 3 * c
    mean = 2 * complexity * (n**-0.5 + np.exp(reach) * m**-0.5)
    deviation = np.sqrt(np.log(20) / 2 * ((2 * reach) ** 2 / n + (2 * np.sinh(reach)) ** 2 / m))
    assert result.bounds == pytest.approx(
        {"mean_error": mean, "deviation": deviation, "vacuous": mean + deviation > reach + 0.78}
    )
    assert result.rate["value"] == pytest.approx(k**-0.5 + (k / n) ** 0.5)


def test_weak_guarantees_are_labelled():
    p, q = truncated(2, 2500, 0)
    results = neural(p, q, "all")
    assert all(result.bounds["vacuous"] for result in results.values())
    assert results["kl"].rate["up_to_constant"]
    assert results["js"].rate is None
    rate = neural(p, q, preset="bound", epochs=1).rate
    assert rate["formula"] == "k^-1/2 + k^3/2 n^-1/2"
    assert rate["value"] == pytest.approx(7**-0.5 + 7**1.5 / 50)
