"""One side was saved as float32, or as text with fewer digits than a double has."""

import numpy as np
import pandas as pd
import pytest

import fdiv

FORMATS = ["float32", "float32 as text", "%.15g", "%.10f", "%.8g", "%g", "%f"]


def saved(x, form):
    if form == "float32":
        return x.astype(np.float32)
    return (x.astype(np.float32).astype(str) if "%" not in form else np.char.mod(form, x)).astype(
        float
    )


def repeated_values(rng, rows):
    count = 1 + rng.poisson(3, rows)
    price = rng.choice([9.99, 14.5, 120, 3.25, 77.77], rows)
    return np.c_[
        count / 7,
        np.log1p(count),
        np.full(rows, np.pi),
        np.where(rng.random(rows) < 0.02, 50.0123456789123, rng.normal(50, 9, rows)),
        np.sin(np.pi * rng.integers(0, 24, rows) / 12),
        price * count * rng.choice([1, 0.95, 0.9, 0.7], rows),
        rng.integers(1, 50, rows) / 50 * 47 - 8,
    ]


def other_units(rng, rows):
    celsius = rng.normal(15, 8, rows)
    return np.c_[celsius, celsius + 273.15, celsius * 1.8 + 32, rng.normal(size=rows)]


def latitudes(rng, rows):
    start, move = rng.normal(40.7, 0.3, rows), rng.normal(0, 0.1, rows)
    return np.c_[start, move, start + move]


def heavy_tails(rng, rows):
    parts = rng.lognormal(3, 2, (rows, 2))
    return np.c_[parts, parts.sum(1), parts.prod(1)]


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("table", [repeated_values, other_units, latitudes, heavy_tails])
def test_saving_makes_no_difference(table, form):
    rng = np.random.default_rng(1)
    p, q = table(rng, 3000), table(rng, 3000)
    for sides in (saved(p, form), q), (p, saved(q, form)), (saved(p, form), fdiv.profile(q)):
        joint = fdiv.report(*sides, threads=1).joint
        assert joint.pvalue > 0.005
        assert joint.interval[0] < 1e-3


@pytest.mark.parametrize("form", FORMATS)
def test_an_explanation_names_only_the_real_change(form):
    rng = np.random.default_rng(7)
    p, q = (
        np.c_[repeated_values(rng, 4000), other_units(rng, 4000), heavy_tails(rng, 4000)]
        for _ in "pq"
    )
    p[:, 10] += 0.5
    assert fdiv.explain(saved(p, form), q, threads=1).shifted == ["10"]


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("part", [slice(2500, None), slice(3000, 3400)])
def test_a_part_with_fewer_digits_is_no_change_point(form, part):
    rng = np.random.default_rng(8)
    table = np.c_[repeated_values(rng, 5000), other_units(rng, 5000)]
    table[1000:, 10] += 2
    table[part] = saved(table[part], form)
    assert fdiv.change_points(table, threads=1).starts == [pytest.approx(1000, abs=10)]


def test_other_last_bits_are_no_change_point():
    assert fdiv.change_points(np.repeat([0.1, 0.3 - 0.2], 500)).starts == []


@pytest.mark.parametrize("form", FORMATS)
def test_a_column_equals_its_saved_copy(form):
    source = repeated_values(np.random.default_rng(2), 2000)
    for column in np.delete(source, 3, axis=1).T:
        result = fdiv.estimate(saved(column, form), column, "js", "rank", order=999)
        assert result.plugin == pytest.approx(0, abs=1e-8)


@pytest.mark.parametrize("form", ["float32", "%g"])
def test_a_ratio_scores_saved_rows_as_their_source(form):
    rng = np.random.default_rng(3)
    p, q = rng.normal(50, 9, (2, 3000, 2))
    p[::3, 0] = q[::10, 0] = 50.0123456789123
    ratio = fdiv.density_ratio(p, q, threads=1)
    assert ratio.log_ratio(saved(p[:30], form)) == pytest.approx(ratio.log_ratio(p[:30]), abs=0.01)


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x.round(2),
        lambda x: x.round(4),
        lambda x: x + 1e-9,
        lambda x: saved(x + 1e-4, "%g"),
    ],
)
def test_rounding_on_purpose_and_small_offsets_are_differences(change):
    p, q = np.random.default_rng(4).integers(1, 7, (2, 2000)) / 7
    assert fdiv.test(change(p), q).pvalue < 0.005


def test_six_digits_that_merge_most_values_are_a_difference():
    p, q = 1000 + np.random.default_rng(5).uniform(0, 0.1, (2, 2000))
    assert fdiv.test(saved(p, "%g"), q).pvalue < 0.005


def test_a_broken_sum_is_found_far_from_the_origin():
    rng = np.random.default_rng(6)
    p, q = (pd.DataFrame(rng.normal(size=(3000, 6))).add_prefix("x") for _ in "pq")
    p["sum"], q["sum"] = p.x0 + p.x1 + p.x2 + 0.1 * (rng.random(3000) < 0.05), q.x0 + q.x1 + q.x2
    near, far = (fdiv.estimate(p + move, q + move, "js", threads=1).value for move in (0, 1e9))
    assert near > 0.01
    assert far == pytest.approx(near, rel=0.1)
