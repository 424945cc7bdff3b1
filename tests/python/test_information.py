"""Mutual information: two columns, discrete sides, `each` and `given`."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import signal

import fdiv
from fdiv import mutual_information
from program import run

BOUNDED = ["js", "hellinger2", "tv"]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def nats(rho):
    return -np.log1p(-(rho**2)) / 2


def correlated(rng, rows, rho):
    a, b = rng.normal(size=(2, rows))
    return a, rho * a + np.sqrt(1 - rho**2) * b


def covers(result, truth):
    return result.interval[0] <= truth <= result.interval[1]


def entropy(labels):
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    return -shares @ np.log(shares)


def fast_sine(rng, rows=2000):
    x = rng.uniform(-np.pi, np.pi, rows)
    return x, np.sin(20 * x) + 0.1 * rng.normal(size=rows)


def autoregressive(rng, rows, phi):
    return signal.lfilter([np.sqrt(1 - phi**2)], [1, -phi], rng.normal(size=rows + 500))[500:]


# ---- One column against one -------------------------------------------------------------------


@pytest.mark.parametrize("rho", [0, 0.1, 0.6, 0.99, 0.999999])
def test_intervals_cover_from_independence_to_sharp_dependence(rng, rho):
    results = [mutual_information(*correlated(rng, 500, rho), seed=seed) for seed in range(200)]
    assert sum(covers(result, nats(rho)) for result in results) >= 178
    assert sum(result.lower_bound > nats(rho) for result in results) <= 10
    assert not any(result.at_least for result in results)
    assert np.mean([result.value for result in results]) == pytest.approx(nats(rho), abs=0.015)


def test_a_fast_sine_is_found(rng):
    result = mutual_information(*fast_sine(rng))
    assert result.value == pytest.approx(1.7, abs=0.1)
    assert covers(result, 1.7)
    assert result.lower_bound > 0.4


@pytest.mark.parametrize("others", [3, 40])
def test_a_fast_sine_is_found_beside_noise(rng, others):
    x, y = fast_sine(rng)
    result = mutual_information(np.c_[rng.normal(size=(2000, others)), x], y)
    assert result.value == pytest.approx(1.7, abs=0.25)
    assert covers(result, 1.7)


@pytest.mark.parametrize("rows", [100, 200])
def test_a_sine_too_fast_for_its_rows_is_within_the_interval(rng, rows):
    results = [mutual_information(*fast_sine(rng, rows)) for _ in range(200)]
    assert sum(covers(result, 1.7) for result in results) >= 170
    assert np.mean([result.value for result in results]) > 0.4
    unrelated = [mutual_information(*rng.normal(size=(2, rows))) for _ in range(200)]
    assert sum(result.at_least for result in unrelated) <= 4


@pytest.mark.parametrize("options", [{}, {"weights": np.linspace(1, 2, 1000)}])
@pytest.mark.parametrize("squares", [3, 6, 7])
def test_dependence_that_is_no_function(rng, squares, options):
    """On a checkerboard, either column halves the other's range."""
    x, y = rng.uniform(0, squares, (2, 2500))
    kept = np.flatnonzero((x.astype(int) + y.astype(int)) % 2 == 0)[:1000]
    black = np.indices((squares, squares)).sum(0) % 2 == 0
    truth = 2 * entropy(np.nonzero(black)[0]) - np.log(black.sum())
    result = mutual_information(x[kept], np.exp(y[kept]), **options)
    assert result.value == pytest.approx(truth, abs=0.05)
    assert covers(result, truth)


@pytest.mark.parametrize("shape", [lambda t: (t, 2 * t), lambda t: (np.cos(t), np.sin(t))])
def test_an_exact_relation_is_only_at_least(rng, shape):
    results = mutual_information(*shape(rng.uniform(-4, 4, 2000)), ["kl", "tv"])
    assert results["kl"].at_least
    assert results["kl"].value > 4
    assert results["kl"].interval[1] == np.inf
    assert results["tv"].value > 0.9


def test_every_divergence_of_correlated_normals(rng):
    rho = 0.4
    x, y = np.meshgrid(*[np.linspace(-7, 7, 701)] * 2)
    q = np.exp(-(x**2 + y**2) / 2)
    p = np.exp(-(x**2 - 2 * rho * x * y + y**2) / (2 - 2 * rho**2))
    p, q = p / p.sum(), q / q.sum()
    truths = {
        "kl": nats(rho),
        "reverse_kl": rho**2 / (1 - rho**2) - nats(rho),
        "chi2": rho**2 / (1 - rho**2),
        "js": np.sum(p * np.log(2 * p / (p + q)) + q * np.log(2 * q / (p + q))) / 2,
        "hellinger2": np.sum((np.sqrt(p) - np.sqrt(q)) ** 2),
        "tv": np.abs(p - q).sum() / 2,
    }
    runs = [mutual_information(*correlated(rng, 2000, rho), "all", seed=s) for s in range(40)]
    for name, truth in truths.items():
        assert np.mean([found[name].value for found in runs]) == pytest.approx(truth, rel=0.07)
        assert sum(covers(found[name], truth) for found in runs) >= 33
        assert sum(found[name].lower_bound > truth for found in runs) <= 3


def test_the_callers_own_f_agrees_with_the_built_in(rng):
    x, y = correlated(rng, 1000, 0.5)
    own = mutual_information(np.c_[x, x], y, lambda t: (np.sqrt(t) - 1) ** 2, each=True)
    assert own["1"].value == pytest.approx(mutual_information(x, y, "hellinger2").value)


def test_missing_and_infinite_values_are_values(rng):
    x, y = correlated(rng, 4000, 0.9)
    at_random = np.where(rng.random(4000) < 0.3, np.nan, y)
    assert mutual_information(x, at_random).value == pytest.approx(0.7 * nats(0.9), abs=0.05)
    for telling in (np.nan, np.inf):
        result = mutual_information(x, np.where(x > 0, telling, rng.normal(size=4000)))
        assert result.value == pytest.approx(np.log(2), abs=0.02)


@pytest.mark.parametrize("factor", [1e-200, 1e200])
def test_the_scale_changes_nothing(rng, factor):
    x, y = correlated(rng, 1000, 0.999)
    assert mutual_information(factor * x, y).value == pytest.approx(mutual_information(x, y).value)


def test_rounding_and_sparse_tables_invent_no_information(rng):
    zipf = 1 / np.arange(1, 301)
    draws = [
        lambda: rng.normal(size=1000).round(1),
        lambda: rng.exponential(size=1000) * (rng.random(1000) < 0.3),
        lambda: np.char.add("k", rng.choice(300, 1000, p=zipf / zipf.sum()).astype(str)),
    ]
    results = [mutual_information(x(), y()) for x in draws for y in draws for _ in range(15)]
    assert sum(result.interval[0] > 0 for result in results) <= 12
    assert np.mean([result.value for result in results]) < 0.005


@pytest.mark.parametrize("rho", [0, 0.7])
@pytest.mark.parametrize("kind", ["clusters", "series", "weights"])
def test_dependent_and_weighted_rows_are_covered(rng, kind, rho):
    def draw():
        a, b = rng.normal(size=(2, 620))
        options = {"weights": rng.lognormal(size=620)} if kind == "weights" else {}
        if kind == "series":
            a, b = (np.convolve(each, np.ones(9) / 3, "valid") for each in (a, b))
        x = {"x": a}
        if kind == "clusters":
            who, options = rng.integers(80, size=620), {"cluster": "who"}
            a, b = (0.96 * each[who] + 0.28 * rng.normal(size=620) for each in (a, b))
            x = {"x": a, "who": who}
        return mutual_information(x, rho * a + np.sqrt(1 - rho**2) * b, **options)

    results = [draw() for _ in range(100)]
    assert sum(covers(result, nats(rho)) for result in results) >= 87
    assert np.mean([result.value for result in results]) == pytest.approx(nats(rho), abs=0.03)


@pytest.mark.parametrize("rows", [4, 5, 9, 20])
def test_few_rows_get_a_wide_interval(rng, rows):
    for found in mutual_information(*rng.normal(size=(2, rows)), "all").values():
        assert 0 <= found.interval[0] <= found.value <= found.interval[1]
        assert found.interval[1] > 0.05


# ---- A discrete side --------------------------------------------------------------------------


def test_a_constant_tells_nothing(rng):
    for x in (rng.normal(size=300), rng.normal(size=(300, 3))):
        for found in mutual_information(x, np.ones(300), "all").values():
            assert (found.value, found.interval) == (0, (0, 0))


@pytest.mark.parametrize("classes", [2, 5, 30])
def test_a_label_tells_no_more_than_its_entropy(rng, classes):
    y = rng.integers(classes, size=1500)
    for x in (3 * y, y + 0.01 * rng.normal(size=1500), y[:, None] + rng.random((1500, 3))):
        for result in (mutual_information(x, y), mutual_information(y, x)):
            assert 0.9 * entropy(y) < result.value <= entropy(y)
            assert result.lower_bound <= result.interval[0] <= result.value <= result.interval[1]
            assert result.interval[1] <= np.log(classes) + 1e-12
            assert not result.at_least


def test_three_kinds_of_flower(rng):
    """As in Fisher's iris data: 50 rows of each kind in turn, of which two overlap a little."""
    kind = np.repeat(np.arange(3), 50)
    means = np.array([[5, 3.4, 1.5, 0.2], [5.9, 2.8, 4.3, 1.3], [6.6, 3, 5.6, 2]])
    sizes = (means[kind] + rng.normal(size=(150, 4)) * [0.5, 0.3, 0.4, 0.2]).round(1)
    result = mutual_information(sizes, kind)
    assert 0.8 < result.value <= result.interval[1] <= np.log(3) + 1e-12


def test_other_divergences_have_their_own_limits(rng):
    y = rng.permutation(np.repeat(np.arange(4), 300))
    found = mutual_information(y + rng.random(1200), y, ["chi2", "renyi:2", *BOUNDED])
    limits = {"chi2": 3, "renyi:2": np.log(4), "tv": 0.75, "hellinger2": 1}
    for name, limit in limits.items():
        assert 0.93 * limit < found[name].value <= found[name].interval[1] <= limit + 1e-9
        assert not found[name].at_least


def test_the_interval_covers_the_entropy_of_an_uneven_label(rng):
    shares = np.array([0.8, 0.15, 0.05])
    labels = [rng.choice(3, 300, p=shares) for _ in range(200)]
    truth = -shares @ np.log(shares)
    assert sum(covers(mutual_information(y, 3 * y), truth) for y in labels) >= 178


@pytest.mark.parametrize("spell", [str, "k{}".format])
def test_whole_numbers_against_the_same_as_text(rng, spell):
    numbers = rng.integers(100, size=5000)
    result = mutual_information(numbers, [spell(number) for number in numbers])
    assert result.value == pytest.approx(4.6, abs=0.02)
    assert result.duplicates[0] == 0


@pytest.mark.parametrize(("rows", "labels", "errors"), [(100, 20, 0.05), (200, 30, 0.03)])
def test_nearly_identical_text_is_covered(rng, rows, labels, errors):
    def draw():
        x = rng.integers(labels, size=rows)
        y = (x + rng.integers(1, labels, rows) * (rng.random(rows) < errors)) % labels
        return mutual_information(*np.char.add("k", np.array([x, y]).astype(str)))

    truth = (
        np.log(labels) + (1 - errors) * np.log1p(-errors) + errors * np.log(errors / (labels - 1))
    )
    assert sum(covers(draw(), truth) for _ in range(200)) >= 178


def test_resampled_whole_numbers_are_still_duplicates(rng):
    x, y = rng.integers(5000, size=(2, 200))[:, rng.integers(200, size=2000)]
    result = mutual_information(x, y)
    assert result.duplicates[0] > 0.8
    assert result.interval[0] == 0


def test_blobs_in_many_columns_against_their_label(rng):
    label = rng.integers(10, size=600)
    x = rng.normal(size=(10, 512))[label] + rng.normal(size=(600, 512))
    result = mutual_information(np.maximum(x - 1, 0), label)
    assert result.value == pytest.approx(np.log(10), abs=0.06)
    assert result.interval[1] <= np.log(10) + 1e-12


# ---- Order and ties ---------------------------------------------------------------------------


def test_a_table_that_is_grouped_by_a_compared_label(rng):
    """As the Palmer penguins are: by species, and within those by year and island."""
    species = np.repeat(["Adelie", "Gentoo", "Chinstrap"], [152, 124, 68])
    islands = ["Torgersen", "Biscoe", "Dream"] + ["Biscoe", "Torgersen", "Dream"] * 2
    island = np.repeat([*islands, "Biscoe", "Dream"], [20, 10, 20, 18, 16, 16, 16, 16, 20, 124, 68])
    for result in (mutual_information(island, species), mutual_information(species, island)):
        assert result.value == pytest.approx(0.52, abs=0.01)
        assert result.interval[0] > 0
        assert "sorted by" in result.notes[-1]


@pytest.mark.parametrize("pieces", [1, 3])
def test_sorting_by_a_compared_number_keeps_the_value(rng, pieces):
    """Ties are sorted by the other column, which makes neighbours alike."""
    x, y = correlated(rng, 6000, 0.8)
    x = x.round(2)
    order = np.lexsort((y, x, rng.integers(pieces, size=6000)))
    result = mutual_information(x[order], y[order])
    assert result.value == pytest.approx(mutual_information(x, y).value, abs=0.02)
    assert 0.3 < result.interval[0] < nats(0.8) < result.interval[1] < 0.8


def test_the_month_tells_about_a_seasonal_series(rng):
    month = np.arange(12_000) // 500 % 12
    warmth = 2 * np.cos(month * np.pi / 6) + autoregressive(rng, 12_000, 0.9)
    result = mutual_information(month, warmth)
    assert result.value == pytest.approx(0.54, abs=0.08)
    assert result.interval[0] > 0.2


@pytest.mark.parametrize("phi", [0.9, 0.99])
@pytest.mark.parametrize("other", ["series", "groups", "calendar"])
def test_a_series_tells_nothing_about_an_independent_column(rng, other, phi):
    keys = {"groups": np.arange(2000) // 400, "calendar": np.arange(2000) // 50 % 12}
    results = [
        mutual_information(
            keys.get(other, autoregressive(rng, 2000, phi)), autoregressive(rng, 2000, phi)
        )
        for _ in range(40)
    ]
    assert sum(result.interval[0] > 0 for result in results) <= 5
    assert np.median([result.value for result in results]) == 0


def test_ties_of_common_values_are_no_duplicates(rng):
    """As with diamonds: some weights are popular, and those are often sold at list prices."""
    popular = rng.random(5000) < 0.5
    carat = np.where(
        popular, rng.choice([0.3, 0.31, 0.4, 0.5, 0.7], 5000), rng.uniform(0.3, 3, 5000)
    )
    rate = np.where(
        popular, 1000 + 13 * rng.integers(150, size=5000), rng.uniform(1000, 3000, 5000)
    )
    carat, price = carat.round(2), (carat * rate).round()
    result = mutual_information(carat, price)
    assert result.duplicates[0] == 0
    assert result.value == mutual_information(carat, price, duplicates="data").value


def test_a_label_that_determines_a_number_makes_no_duplicates(rng):
    airport = rng.integers(150, size=600)
    result = mutual_information(np.char.add("k", airport.astype(str)), rng.random(150)[airport])
    assert result.duplicates[0] == 0
    assert result.value == pytest.approx(entropy(airport), abs=0.15)


def test_duplicates_of_rounded_rows_are_no_information(rng):
    rows = (rng.normal(size=(4000, 4)) * [100, 10, 1, 100]).round()
    rows = rows[rng.permutation(np.r_[:4000, :1200])]
    found = [mutual_information(rows[:, 0], rows[:, 1])]
    found += mutual_information(rows[:, 1:], rows[:, 0], each=True).values()
    for result in found:
        assert result.duplicates[0] > 0.2
        assert result.value < 0.01


# ---- Each column ------------------------------------------------------------------------------


@pytest.fixture
def frame(rng):
    value, y = correlated(rng, 800, 0.8)
    kind = np.where(y + rng.normal(size=800) > 0, "high", "low")
    columns = {"value": value, "kind": kind, "noise": rng.normal(size=800), "y": y}
    return pd.DataFrame(columns).round(6)


def test_each_column_gets_the_result_that_it_would_get_alone(frame):
    found = mutual_information(frame[["value", "kind", "noise"]], frame.y, each=True, threads=2)
    assert list(found) == ["value", "kind", "noise"]
    for name, result in found.items():
        assert result.to_dict() == mutual_information(frame[[name]], frame.y).to_dict()
    assert pickle.loads(pickle.dumps(found))["kind"].value == found["kind"].value
    assert list(mutual_information(None, "y", data=frame, each=True)) == list(found)


def test_each_takes_several_divergences_and_several_columns_of_y(frame):
    found = mutual_information("value", ["y", "noise"], ["kl", "js"], data=frame, each=True)
    assert covers(found["value"]["kl"], nats(0.8))
    assert found["value"]["js"].columns == ["x: value", "y: y", "y: noise"]


def test_one_slow_column_leaves_the_others_their_rows(rng):
    x, y = correlated(rng, 3000, 0.15)
    slow = np.convolve(rng.normal(size=3099), np.ones(100), "valid")
    found = mutual_information({"x": x, "slow": slow}, y, each=True)
    assert found["x"].effective_rows[0] == 3000
    assert found["slow"].effective_rows[0] < 300


def test_each_and_given_on_the_command_line(frame, tmp_path):
    frame.rename(columns={"noise": "\x1b[2J"}).to_csv(path := tmp_path / "rows.csv", index=False)
    text = run("mi", path, "--y", "y", "--each").stdout
    assert [line.split()[0] for line in text.splitlines()[:3]] == ["value", "kind", "\\x1b[2J"]
    found = json.loads(run("mi", path, "--y=y", "--given=value", "--each", "--json").stdout)
    assert list(found["each"]) == ["kind", "\x1b[2J"]
    assert found["each"]["kind"]["columns"] == ["x: kind", "y: y", "given: value"]
    alone = mutual_information("kind", "y", given="value", data=frame)
    assert found["each"]["kind"]["value"] == pytest.approx(alone.value)


# ---- Given other columns ----------------------------------------------------------------------


def waves(z, noise):
    return np.sin(2 * z[:, 0]) * z[:, 1] + 0.3 * noise


EFFECTS = {
    "one column": (lambda rng: rng.normal(size=(600, 1)), lambda z, a: z[:, 0] + 0.05 * a),
    "ten columns": (lambda rng: rng.exponential(size=(600, 10)), lambda z, a: z.sum(1) + 0.1 * a),
    "waves": (lambda rng: rng.normal(size=(600, 2)), waves),
    "many labels": (lambda rng: rng.integers(60, size=600), lambda z, a: np.sin(z) + 0.1 * a),
}


@pytest.mark.parametrize("rho", [0, 0.6])
@pytest.mark.parametrize("name", EFFECTS)
def test_what_both_owe_to_the_given_columns_does_not_count(rng, name, rho):
    draw, effect = EFFECTS[name]
    results = []
    for seed in range(8):
        z, (a, b) = draw(rng), correlated(rng, 600, rho)
        results.append(mutual_information(effect(z, a), effect(z, b), given=z, seed=seed))
    assert sum(covers(result, nats(rho)) for result in results) >= 6
    mean = np.mean([result.value for result in results])
    assert mean == pytest.approx(nats(rho), abs=0.05 if rho else 0.01)
    assert results[0].lower_bound is None


def test_labels_that_share_a_cause_are_conditionally_independent(rng):
    z = rng.normal(size=(2000, 4))
    x, y = np.where(rng.logistic(size=(2, 2000)) < 2 * z.sum(1), "yes", "no")
    assert mutual_information(x, y).value > 0.15
    assert mutual_information(x, y, given=z).value < 0.01


def test_conditioning_can_reveal_dependence(rng):
    x, z = rng.integers(2, size=(2, 1000))
    assert mutual_information(x, x ^ z).value < 0.01
    values = [mutual_information(x, x ^ z, given=z, seed=seed).value for seed in range(4)]
    assert np.mean(values) == pytest.approx(np.log(2), abs=0.03)


def test_given_takes_missing_values_text_and_weights(rng):
    z, (a, b) = rng.normal(size=1500), correlated(rng, 1500, 0.6)
    kind = rng.choice(["a", "b", "c"], 1500)
    x = np.where(rng.random(1500) < 0.2, np.nan, z + (kind == "a") + 0.2 * a)
    given = {"z": z, "kind": kind, "constant": np.ones(1500), "copy": z}
    result = mutual_information(x, z + 0.2 * b, given=given, weights=rng.uniform(1, 2, 1500))
    assert result.value == pytest.approx(0.8 * nats(0.6), abs=0.07)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x": "value", "y": "y", "given": "value"}, "'value' is in both `x` and `given`"),
        ({"x": "value", "y": "y", "given": "nope"}, "nope"),
        ({"x": None, "y": "y"}, "`x` and `y`"),
    ],
)
def test_bad_names(frame, options, message):
    with pytest.raises(ValueError, match=message):
        mutual_information(data=frame, **options)


def test_given_rows_must_pair_up_and_each_is_for_information_only(frame):
    with pytest.raises(ValueError, match="X has 800 and Z has 10"):
        mutual_information(frame.value, frame.y, given=frame.noise[:10])
    with pytest.raises(ValueError, match="`each` does not apply"):
        fdiv.estimate(frame.value, frame.y, each=True)
