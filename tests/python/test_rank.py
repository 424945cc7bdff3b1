from functools import partial

import numpy as np
import pytest
from scipy import signal, special, stats

import fdiv
import reference

rank = partial(fdiv.estimate, method="rank")
SHIFT = {
    1: (0.142355523, 0.036919717, 0.074455016, 0.270920123),
    8: (0.358533040, 0.087138809, 0.179888907, 0.850588628),
    64: (0.466318647, 0.107092863, 0.224425981, 1.358921629),
    512: (0.493309806, 0.110785567, 0.233321292, 1.596431404),
}
SHAPES = {
    "normal": lambda z: z,
    "heavy tails": lambda z: np.exp(5 * z),
    "rounded": lambda z: z.round(1),
    "mostly zeros": lambda z: np.maximum(z - 0.5, 0),
    "far clusters": lambda z: z + 1e9 * np.sign(z.round()),
    "spike": lambda z: np.where(abs(z - 1) < 0.5, 1 + z * 1e-12, z),
    "huge": lambda z: z * 2e307,
    "tiny": lambda z: z * 1e-310,
    "infinite": lambda z: np.where(abs(z) > 2, z * np.inf, z),
}


def shifted(seed, n, m=None, shift=1.0):
    rng = np.random.default_rng(seed)
    return rng.normal(shift, 1, n), rng.normal(0, 1, m or n)


@pytest.mark.parametrize(
    ("p", "q", "histogram", "kl"),
    [
        ([0.5, 1.5, 2.5, 3.5], [0, 1, 2, 10, 11], [0.214, 0.348, 0.312, 0.126], 0.064612927186),
        ([0, 0, 1, 2, 2, 2], [0, 1, 1, 1, 2], [73 / 225, 49 / 225, 103 / 225], 0.043755529125),
    ],
)
def test_worked_examples(p, q, histogram, kl):
    result = rank(p, q, order=len(histogram) - 1)
    assert result.histogram == pytest.approx(histogram, abs=1e-12)
    assert result.plugin == pytest.approx(kl, abs=1e-12)


@pytest.mark.parametrize("order", SHIFT)
def test_shifted_normals_by_their_quantiles(order):
    names = ["kl", "js", "hellinger2", "chi2"]
    shares = reference.population_histogram(stats.norm(1), stats.norm(), order)
    assert [reference.mean_of_f(f, shares) for f in names] == pytest.approx(SHIFT[order], abs=2e-9)
    z = special.ndtri((np.arange(200_000) + 0.5) / 200_000)
    for exact in (True, False):
        results = rank(z, z + 1, names, order=order, exact=exact)
        assert [results[f].plugin for f in names] == pytest.approx(SHIFT[order], rel=2e-4)


@pytest.mark.parametrize("order", [1, 2, 3, 11, 12, 64, 333, 1024, 4096])
@pytest.mark.parametrize("digits", [15, 1])
def test_exact_plugin_equals_the_slow_twin(order, digits):
    p, q = (x.round(digits) for x in shifted(order, 90, 70, 0.5))
    shares = reference.histogram(p, q, order)
    for name in reference.F:
        result = rank(p, q, name, order=order, exact=True)
        assert result.plugin == pytest.approx(reference.mean_of_f(name, shares), abs=1e-10), name
    assert result.histogram == pytest.approx(shares, abs=1e-12)


def test_families_meet_their_special_cases():
    names = [
        "kl",
        "reverse_kl",
        "jeffreys",
        "chi2",
        "hellinger2",
        "alpha:1",
        "alpha:0",
        "alpha:2",
        "alpha:0.5",
        "renyi:1",
        "renyi:2",
        "renyi:0.5",
    ]
    plugin = {name: r.plugin for name, r in rank(*shifted(1, 500), names, order=16).items()}
    assert plugin["alpha:1"] == plugin["renyi:1"] == plugin["kl"]
    assert plugin["alpha:0"] == plugin["reverse_kl"]
    assert plugin["jeffreys"] == pytest.approx(plugin["kl"] + plugin["reverse_kl"])
    assert plugin["alpha:2"] == pytest.approx(plugin["chi2"] / 2)
    assert plugin["alpha:0.5"] == pytest.approx(2 * plugin["hellinger2"])
    assert plugin["renyi:2"] == pytest.approx(np.log1p(plugin["chi2"]))
    assert plugin["renyi:0.5"] == pytest.approx(-2 * np.log(1 - plugin["hellinger2"] / 2))


@pytest.mark.parametrize("method", ["rank", "sliced"])
@pytest.mark.parametrize(
    ("name", "f"), [("kl", lambda t: t * np.log(t)), ("tv", lambda t: np.maximum(t - 1, 0))]
)
def test_the_callers_f_matches_the_built_in(method, name, f):
    p, q = (x.reshape(-1, 1 if method == "rank" else 2) for x in shifted(2, 600))
    own, built_in = (fdiv.estimate(p, q, divergence, method, order=32) for divergence in (f, name))
    assert own.plugin == pytest.approx(built_in.plugin, abs=1e-9)
    assert own.value == pytest.approx(built_in.value, abs=1e-6)
    assert own.interval == pytest.approx(built_in.interval, abs=1e-4)


@pytest.mark.parametrize("seed", range(8))
def test_properties(seed):
    p, q = (x.round(seed) for x in shifted(seed, 20 + 40 * seed, 150, 0.7))
    for name in ("kl", "js", "tv"):
        plugins = [rank(p, q, name, order=order).plugin for order in (1, 2, 3, 10, 50, 51, 700)]
        assert np.all(np.diff(plugins) > -1e-12)
    assert rank(np.exp(p), np.exp(q), exact=True).to_dict() == rank(p, q, exact=True).to_dict()
    for result in rank(p, np.tile(p[::-1], 2), "all").values():
        assert result.plugin == result.value == result.interval[0] == result.lower_bound == 0


@pytest.mark.parametrize("shape", SHAPES)
def test_quantising_stays_within_a_twentieth_of_a_standard_error(shape):
    for shift in (0, 1, 3):
        p, q = map(SHAPES[shape], shifted(3, 60_000, 40_000, shift))
        quick, exact = (rank(p, q, order=128, exact=exact) for exact in (False, True))
        assert abs(quick.value - exact.value) < 0.05 * np.ptp(exact.interval) / 3.92
        assert quick.interval == pytest.approx(exact.interval, abs=0.05 * np.ptp(exact.interval))


@pytest.mark.parametrize("exact", [False, True])
def test_threads_change_nothing(exact):
    p, q = shifted(4, 300_000)
    assert (
        rank(p, q, exact=exact, threads=1).to_dict() == rank(p, q, exact=exact, threads=3).to_dict()
    )


def test_the_bias_on_equal_distributions_is_the_known_one():
    runs = [rank(*shifted(seed, 1000, shift=0), order=64) for seed in range(200)]
    assert np.mean([r.plugin for r in runs]) == pytest.approx(0.0062, rel=0.12)
    assert np.mean([r.plugin - r.value for r in runs if r.value > 0]) == pytest.approx(
        0.0062, rel=0.03
    )


@pytest.mark.parametrize(
    ("p", "q"),
    [
        (stats.norm(), stats.norm()),
        (stats.norm(1), stats.norm()),
        (stats.poisson(3), stats.poisson(2)),
    ],
)
def test_intervals_cover_and_bounds_hold(p, q):
    rng, shares = np.random.default_rng(5), reference.population_histogram(p, q, 16)
    pairs = zip(
        p.rvs((300, 800), random_state=rng), q.rvs((300, 500), random_state=rng), strict=True
    )
    runs = [rank(*pair, ["kl", "js", "chi2", "tv"], order=16) for pair in pairs]
    for name in runs[0]:
        truth = round(reference.mean_of_f(name, shares), 9)
        low, high = np.array([run[name].interval for run in runs]).T
        assert np.mean((low <= truth) & (truth <= high)) > 0.91
        bounds = np.array([run[name].lower_bound for run in runs])
        assert np.mean(bounds > truth) <= 0.05
        assert np.median(bounds) >= 0.15 * truth


@pytest.mark.parametrize("name", ["tv", "chi2"])
def test_error_bounds_hold_for_a_lipschitz_f(name):
    truth = reference.mean_of_f(
        name, reference.population_histogram(stats.norm(1), stats.norm(), 2)
    )
    runs = [rank(*shifted(seed, 2000), name, order=2) for seed in range(100)]
    plugins, bounds = np.array([r.plugin for r in runs]), runs[0].bounds
    assert bounds["lipschitz"] == {"tv": 0.5, "chi2": 4}[name]
    assert np.mean(abs(plugins - truth)) < bounds["mean_error"]
    assert np.mean(abs(plugins - plugins.mean()) > bounds["deviation"]) <= 0.05
    assert not bounds["vacuous"]
    assert rank(*shifted(0, 100), name, order=64).bounds["vacuous"]
    assert rank(*shifted(0, 100), "kl").bounds is None


def test_the_order_follows_the_data():
    assert rank(*shifted(6, 50_000, shift=0)).order == 16
    assert rank(*shifted(6, 50_000, shift=2)).order == 1024
    assert rank(*shifted(6, 20)).order == 4
    p, q = np.random.default_rng(6).random((2, 50_000))
    fine = rank(p - p % 0.02 / 2, q)  # half of every short stretch is empty
    assert fine.order == 1024
    assert fine.value > 0.01


def test_extrapolating_nears_the_divergence_itself():
    p, q = shifted(7, 200_000, shift=0.5)
    coarse, fine, both = (
        rank(p, q, order=16, exact=True),
        rank(p, q, order=32, exact=True),
        rank(p, q, order=16, exact=True, extrapolate=True),
    )
    assert both.plugin == pytest.approx(2 * fine.plugin - coarse.plugin, abs=1e-6)
    assert coarse.interval[1] < 0.125
    assert both.interval[0] < 0.125 < both.interval[1]


def test_samples_that_never_meet():
    p, q = shifted(8, 300, shift=100)
    results = rank(p, q, "all", order=15)
    assert results["kl"].plugin == pytest.approx(np.log(16))
    assert results["kl"].interval[0] < np.log(16) <= results["kl"].interval[1] + 1e-9
    assert results["tv"].value == pytest.approx(15 / 16)
    assert results["jeffreys"].value == results["jeffreys"].interval[1] == np.inf
    assert 1 < results["jeffreys"].interval[0] < np.inf


def test_missing_values_are_a_cell_of_their_own():
    p, q = shifted(9, 6000, shift=0)
    p[::2] = np.nan
    for exact in (False, True):
        result = rank(p, q, order=8, exact=exact)
        assert result.plugin == pytest.approx(
            rank(np.nan_to_num(p, nan=99), q, order=8).plugin, abs=1e-4
        )
        assert result.missing == {"0": [3000, 0]}


def categories(rng, shares, n):
    return rng.choice(np.array([f"kind {k}" for k in range(len(shares))]), n, p=shares)


def test_categories_use_their_frequency_table():
    p, q = list("a" * 6 + "b" * 3 + "c"), list("abc" * 5 + "d" * 5)
    results = rank(p, q, "all")
    for name in ("kl", "js", "hellinger2", "chi2", "tv"):
        assert results[name].plugin == pytest.approx(
            reference.mean_of_f(name, np.array([0.6, 0.3, 0.1, 0]))
        )
    assert results["reverse_kl"].plugin == results["reverse_kl"].interval[1] == np.inf
    assert np.isfinite(results["reverse_kl"].value)
    assert results["kl"].order is None


@pytest.mark.parametrize(
    ("kinds", "tilt", "rows"), [(2, 0, 200), (100, 0, 300), (5, 1, 1000), (100, 1, 5000)]
)
def test_intervals_of_categories_cover(kinds, tilt, rows):
    rng = np.random.default_rng(kinds)
    shares = special.softmax(np.linspace(0, tilt, kinds))
    runs = [
        rank(
            categories(rng, shares, rows),
            categories(rng, np.full(kinds, 1 / kinds), rows),
            ["kl", "js", "tv"],
        )
        for _ in range(150)
    ]
    for name in runs[0]:
        truth = round(reference.mean_of_f(name, shares), 9)
        low, high = np.array([run[name].interval for run in runs]).T
        assert np.mean((low <= truth) & (truth <= high)) > 0.9, name
        assert max(run[name].lower_bound for run in runs) <= truth


@pytest.mark.parametrize(("method", "width"), [("rank", 1), ("sliced", 3)])
@pytest.mark.parametrize("shift", [0, 1])
def test_intervals_allow_for_dependent_rows(method, width, shift):
    rng = np.random.default_rng(10)
    series = signal.lfilter([0.19**0.5], [1, -0.9], rng.normal(size=(100, 2, 1600, width)), axis=2)[
        :, :, 100:
    ]
    options = {"order": 8} | ({"directions": np.eye(width)} if width > 1 else {})
    runs = [fdiv.estimate(p + shift, q, method=method, **options) for p, q in series]
    truth = shift * SHIFT[8][0]
    assert np.mean([run.interval[0] <= truth <= run.interval[1] for run in runs]) > 0.88
    assert np.mean([run.lower_bound > truth for run in runs]) <= 0.05


@pytest.mark.parametrize("divergence", ["kl", "js", "hellinger2", "tv"])
def test_rows_that_chance_could_well_sort_are_no_evidence(divergence):
    def low(rows):
        p, q = np.arange(rows) + 0.5, np.arange(rows) + 50.5
        return fdiv.estimate(p, q, divergence, "rank").interval[0]

    assert low(2) == low(3) == 0 < low(12)
