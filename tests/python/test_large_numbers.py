"""Whole numbers past 2^53, which a double rounds."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fdiv
from arrow_inputs import estimate, report, stream


@pytest.fixture
def random():
    return np.random.default_rng(17)


INTEGERS = {
    "array": lambda values: {"x": np.array(values)},
    "list": lambda values: {"x": [*values, None]},
    "list with NaN": lambda values: {"x": [*values, np.nan]},
    "text": lambda values: {"x": list(map(str, values))},
    "pandas": lambda values: pd.DataFrame({"x": values, "y": 0.5}),
    "masked": lambda values: pd.DataFrame(
        {"x": pd.array([*values, None], np.array(values).dtype.name.title().replace("Ui", "UI"))}
    ),
    "polars": lambda values: pl.DataFrame({"x": pl.Series(values, dtype=pl.Int128)}),
    "batches": lambda values: stream(pa.table({"x": np.array(values)}), 7),
    "decimal": lambda values: pa.table({"x": pa.array(values, pa.decimal128(38))}),
}


@pytest.mark.parametrize("base", [2**53, -(2**63), 2**64 - 200])
@pytest.mark.parametrize("kind", INTEGERS)
def test_large_whole_numbers_stay_distinct(random, kind, base):
    p, q = random.integers(0, 100, (2, 300)) + np.array([[40], [0]])

    def both(function, offset, **options):
        sides = [[int(n) + offset for n in side] for side in (p, q)]
        second = INTEGERS["text" if kind == "array" else "array"](sides[1])
        return function(INTEGERS[kind](sides[0]), second, columns=["x"], **options)

    assert both(estimate, base).value == pytest.approx(both(estimate, 0).value, rel=1e-5)
    labels = both(estimate, base, categorical=["x"]).value
    assert labels == pytest.approx(both(estimate, 0, categorical=["x"]).value, abs=0.05)
    assert any("distances from" in note for note in both(report, base).notes)


def test_large_numbers_in_a_matrix_a_profile_and_a_ratio(random):
    p, q = random.integers(0, 50, (2, 400, 2)) + np.array([[[20, 0]], [[0, 0]]])
    small, large = (estimate(p + base, q + base).value for base in (0, 2**62))
    assert large == pytest.approx(small, rel=1e-5)
    small, large = (
        estimate(
            p + base, fdiv.Profile.from_bytes(fdiv.profile(q + base, slices=4).to_bytes())
        ).value
        for base in (0, 2**62)
    )
    assert large == pytest.approx(small, rel=0.02)
    ratio = fdiv.DensityRatio.from_bytes(fdiv.density_ratio(p + 2**62, q + 2**62).to_bytes())
    low, high = ratio.log_ratio(np.array([[5, 25], [65, 25]]) + 2**62)
    assert low < -1 < 1 < high


def test_large_codes_in_two_places_and_past_64_bits():
    for codes in ([2**60 + 1, 2**60 + 2, 2**62 + 1, 2**62 + 2], [2**100 + n for n in range(4)]):
        p, q = (pl.Series(codes[i::2] * 50, dtype=pl.Int128) for i in range(2))
        assert fdiv.estimate(p, q, "tv").value > 0.9


def test_large_sentinels_do_not_round_the_small_numbers(random):
    p, q = (np.r_[random.integers(low, 2000, 500), 2**63 - 1, 2**63 - 2] for low in (700, 0))
    assert estimate(p, q).value == pytest.approx(estimate(p * 1.0, q * 1.0).value)


def test_a_profile_of_one_large_number_tells_the_next_one_apart():
    assert fdiv.test(np.full(50, 2**60 + 1), fdiv.profile(np.full(50, 2**60))).pvalue < 1e-6


def test_large_whole_numbers_as_clusters_and_groups(random):
    who = random.integers(0, 80, 1200)
    x = random.normal(size=80)[who] + 0.3 * random.normal(size=1200)

    def sides(base):
        p = stream(pa.table({"x": x[:600], "user_id": who[:600] + base}), 100)
        return p, {"x": x[600:], "user_id": [str(n + base) for n in who[600:]]}

    for options in ({"cluster": "user_id"}, {}):
        small, large = (fdiv.test(*sides(base), permutations=19, **options) for base in (0, 2**62))
        assert large.effective_rows == small.effective_rows
    table = {"x": x, "g": who % 2 + 2**62, "y": who + 2**61}
    result = estimate(table, by="g", groups=[2**62 + 1, 2**62])
    assert result.rows == ((who % 2).sum(), 1200 - (who % 2).sum())
    assert result.value == pytest.approx(
        estimate(table | {"y": who}, by="g", groups=[2**62 + 1, 2**62]).value, rel=1e-5
    )


@pytest.mark.parametrize("bases", [(2**60, 2**62), (-(2**63), 0, 2**55, 2**63 - 2000)])
def test_numbers_that_crowd_in_several_ranges_keep_their_last_digits(random, bases):
    """The sides differ in one range at a time, and only in digits that rounding would lose."""
    for changed in range(len(bases)):
        ranges, last = (
            random.integers(len(bases), size=(2, 900)),
            random.integers(1000, size=(2, 900)),
        )
        last[0, ranges[0] == changed] //= 3
        (p, q), (near_p, near_q) = np.array(bases)[ranges] + last, ranges * 2000 + last
        far, near = (fdiv.estimate(*x, method="rank").value for x in ((p, q), (near_p, near_q)))
        assert far == pytest.approx(near, rel=1e-3)
        assert fdiv.test(p, q).pvalue < 0.01
        profile = fdiv.Profile.from_bytes(fdiv.profile(q, slices=0).to_bytes())
        assert fdiv.test(p, profile).pvalue < 0.01
    assert "several ranges" in report(p, q).notes[0]


def test_a_report_shows_such_numbers_as_they_were_given(random):
    p, q = (np.r_[2**60 + random.integers(999, size=300), np.full(n, 2**62 + 1)] for n in (400, 1))
    assert str(2**62 + 1) in str(report(p, np.r_[q, 2**62 + 2]))
