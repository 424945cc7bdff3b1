from functools import partial

import numpy as np
import pytest
from scipy import stats

import fdiv
import reference
from level import assert_level

sliced = partial(fdiv.estimate, method="sliced")
SHAPES = {
    "normal": lambda z: z,
    "heavy tails": lambda z: np.exp(3 * z),
    "few values": lambda z: z.round(),
    "rare flags": lambda z: (z > 2.2) * 1.0,
    "far clusters": lambda z: z + 1e3 * np.sign(z[:, :1]),
}


def shifted(seed, n, width=3, shift=0.5):
    rng = np.random.default_rng(seed)
    return rng.normal(shift, 1, (n, width)), rng.normal(0, 1, (n, width))


@pytest.mark.parametrize("digits", [15, 0])
def test_given_directions_apply_to_the_raw_columns(digits):
    p, q = (x.round(digits) * [1, 16, 0.25] for x in shifted(1, 120))
    directions = np.array([[1, 0, 0], [0, -3, 0], [1, 1, 1], [2, -0.125, 8]])
    each = [reference.histogram(p @ d, q @ d, 12) for d in directions]
    result = sliced(p, q, order=12, directions=directions, exact=True)
    assert result.plugin == pytest.approx(
        np.mean([reference.mean_of_f("kl", h) for h in each]), abs=1e-10
    )
    assert result.histogram == pytest.approx(np.mean(each, 0), abs=1e-10)
    assert result.slices == 4


def test_one_direction_is_the_rank_estimate():
    p, q = shifted(2, 900)
    expected = fdiv.estimate(p[:, 1], q[:, 1], method="rank", order=20, exact=True)
    for result in (
        sliced(p, q, order=20, directions=[[0, 1, 0]], exact=True),
        sliced(p[:, 1], q[:, 1], order=20, exact=True),
    ):
        assert result.value == pytest.approx(expected.value)
        assert result.interval == pytest.approx(expected.interval)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("shift", [0.1, 2])
def test_quantising_stays_within_a_twentieth_of_a_standard_error(shape, shift):
    p, q = map(SHAPES[shape], shifted(3, 20_000, shift=shift))
    directions = np.random.default_rng(3).normal(size=(16, 3))
    quick, exact = (
        sliced(p, q, order=64, directions=directions, exact=exact) for exact in (False, True)
    )
    assert abs(quick.value - exact.value) < 0.05 * np.ptp(exact.interval) / 3.92


@pytest.mark.parametrize("directions", ["orthogonal", "random"])
@pytest.mark.parametrize(
    ("shift", "rows", "slices"), [(0, 300, 30), (0.5, 300, 30), (0.5, 5000, 12)]
)
def test_the_interval_counts_rows_and_directions(directions, shift, rows, slices):
    # On the sphere in three dimensions, the shift along a direction is uniform.
    nodes, weights = np.polynomial.legendre.leggauss(12)
    along = [
        reference.population_histogram(stats.norm(shift * 3**0.5 * x), stats.norm(), 8)
        for x in nodes
    ]
    truth = round(weights @ [reference.mean_of_f("kl", h) for h in along] / 2, 9)
    runs = [
        sliced(
            *shifted(seed, rows, 3, shift), order=8, slices=slices, directions=directions, seed=seed
        )
        for seed in range(150)
    ]
    low, high = np.array([run.interval for run in runs]).T
    assert np.mean((low <= truth) & (truth <= high)) > 0.9
    assert np.mean([run.lower_bound > truth for run in runs]) <= 0.05
    if shift:
        assert np.mean(high - low) < 1.6 * 3.92 * np.std([run.value for run in runs])


@pytest.mark.parametrize(("shape", "slices"), [("normal", 150), ("heavy tails", 20)])
def test_wide_rows_project_as_in_the_exact_product(shape, slices):
    p, q = map(SHAPES[shape], shifted(6, 1500, width=70))
    quick, exact = (sliced(p, q, order=16, slices=slices, exact=exact) for exact in (False, True))
    assert quick.value == pytest.approx(exact.value, rel=2e-3)


@pytest.mark.parametrize("changed", [1, 3, 80])
def test_wide_rows_get_uniform_directions_and_an_honest_error(changed):
    p, q = shifted(7, 1000, 80, (np.arange(80) < changed) * 12 / changed**0.5)
    truth = sliced(p, q, order=4, directions="random", slices=8192).value
    runs = [sliced(p, q, order=4, seed=seed) for seed in range(100)]
    assert np.mean([run.value for run in runs]) == pytest.approx(truth, rel=0.04)
    assert np.mean([abs(run.value - truth) <= run.directions_error for run in runs]) >= 0.88


@pytest.mark.parametrize("options", [{}, {"exact": True, "slices": 20}, {"slices": 300}])
def test_only_the_seed_changes_a_result(options):
    p, q = (x.round(1) for x in shifted(4, 12_000))
    one, three, reseeded = (
        sliced(p, q, threads=threads, seed=seed, **options)
        for threads, seed in ((1, 0), (3, 0), (1, 1))
    )
    assert one.to_dict() == three.to_dict()
    assert one.value != reseeded.value


def test_units_do_not_matter():
    p, q = shifted(5, 3000)
    expected = sliced(p, q).value
    for scale, offset in (([1e-5, 1, 1e9], 0), (1, [1e9, 0, 0]), ([1e300, 1e-300, 1], 0)):
        assert sliced(p * scale + offset, q * scale + offset).value == pytest.approx(
            expected, rel=1e-3
        )


def test_any_layout_gives_the_same_result():
    p, q = (x.astype(np.float32) for x in shifted(6, 700))
    expected = sliced(p, q).to_dict()
    for layout in (
        np.asfortranarray,
        lambda x: np.repeat(x, 2, 1)[:, ::2],
        lambda x: x[::-1].copy()[::-1],
        np.float64,
    ):
        assert sliced(layout(p), layout(q)).to_dict() == expected


def test_a_sample_against_itself_is_zero():
    p, _ = shifted(7, 1001, 9)
    assert sliced(p, p[::-1]).plugin == 0


def test_a_flipped_correlation_is_seen():
    rng = np.random.default_rng(8)
    p, q = (rng.multivariate_normal([0, 0], [[1, r], [r, 1]], 500) for r in (0.9, -0.9))
    assert sliced(p, q).interval[0] > 0.2


def test_more_columns_than_rows_is_no_evidence():
    result = sliced(*shifted(9, 5, 60, 0))
    assert result.interval[0] == 0 < result.interval[1]


@pytest.mark.parametrize(
    ("directions", "message"),
    [
        ([[1, 0]], "has 2 numbers, but 3 columns"),
        ([[1, 0, 0], [0, 0, 0]], "row 2 .* all zeros"),
        ([[np.nan, 1, 1]], "not finite"),
        (np.empty((0, 3)), "0 `directions`"),
    ],
)
def test_bad_directions(directions, message):
    with pytest.raises(ValueError, match=message):
        sliced(*shifted(10, 20), directions=directions)


@pytest.mark.parametrize("rows", [4, 6, 10])
def test_a_few_rows_in_many_columns_prove_nothing(rows):
    rng = np.random.default_rng(rows)

    def differs(seed):
        p, q = rng.normal(size=(2, rows, 50))
        return fdiv.estimate(p, q, "js", "sliced", seed=seed).interval[0] > 0

    assert_level(differs)
