"""The estimate and the test given some columns, and the split of a metric."""

import json

import numpy as np
import pytest
from scipy import special

import fdiv
import program
from level import assert_level, slow_rate


def table(seed, rows=600, shift=0.0, change=0.0, noise=1.0):
    """Y follows X, and `change` moves it by so many of its standard deviations given X."""
    rng = np.random.default_rng([seed, int(100 * shift), int(100 * change)])
    x = rng.normal(shift, 1, rows)
    y = x + noise * (change + rng.normal(size=rows))
    return {"x": x, "kind": rng.choice(["a", "b", "c"], rows), "y": y}


def joined(*tables):
    order = np.random.default_rng(0).permutation(sum(len(part["x"]) for part in tables))
    return {name: np.concatenate([part[name] for part in tables])[order] for name in tables[0]}


def without(columns, name):
    return {key: values for key, values in columns.items() if key != name}


def covers(part, truth):
    return part["interval"][0] <= truth <= part["interval"][1]


P, Q = table(1, shift=1), table(2)


def test_covariate_shift_is_no_conditional_difference():
    assert fdiv.test(P, Q).different
    result, size = fdiv.test(P, Q, given="x"), fdiv.estimate(P, Q, given="x")
    assert not result.different
    assert not result.unclear
    assert result.given == size.given == ["x"]
    assert size.interval[0] == 0
    assert size.value < 0.03
    assert size.lower_bound is None


@pytest.mark.parametrize("noise", [1, 0.01])
def test_every_divergence_meets_its_closed_form(noise):
    p, q = table(3, 4000, 0.7, 0.8, noise), table(4, 4000, noise=noise)
    results = fdiv.estimate(p, q, "all", given=["x", "kind"])
    truths = {"kl": 0.32, "reverse_kl": 0.32, "tv": 2 * special.ndtr(0.4) - 1}
    truths |= {"hellinger2": 2 - 2 * np.exp(-0.08), "chi2": np.expm1(0.64)}
    for name, truth in truths.items():
        assert results[name].value == pytest.approx(truth, rel=0.3)
        assert results[name].interval[0] <= truth <= results[name].interval[1]


def test_the_average_is_over_the_current_data():
    """A slope that changes by 1/2 has a kl of x^2 / 8: 1/4 over P, and 1/8 over Q."""
    p, q = table(5, 6000, shift=1), table(6, 6000)
    low, high = fdiv.estimate(p | {"y": p["y"] + p["x"] / 2}, q, given="x").interval
    assert 1 / 8 < low < 1 / 4 < high


def test_many_given_labels_leave_no_divergence():
    """The ratio shrinks the shares of rare labels, and Y shows the imbalance that is left."""
    rng = np.random.default_rng(17)
    effects = rng.normal(size=200)

    def side(tilt):
        label = rng.choice(200, 1000, p=special.softmax(tilt * effects))
        return {"x": np.char.add("l", label.astype(str)), "y": rng.normal(effects[label], 0.3)}

    assert np.mean([fdiv.estimate(side(0.7), side(0), given="x").value for _ in range(5)]) < 0.02


def test_what_changed_is_named():
    p = table(7, 1000, shift=0.5)
    q = table(8, 1000)
    assert fdiv.test(p | {"y": p["y"] + 0.5}, q, given="x").view["columns"] == ["y"]
    turned = fdiv.test(p | {"y": p["y"] + 0.4 * (p["x"] - 0.25)}, q, given="x")
    assert turned.different
    assert "y" in turned.view["columns"]
    relabelled = p | {"kind": np.where(p["x"] > 1, "a", p["kind"])}
    assert "kind" in fdiv.test(relabelled, q, given="x").view["columns"]


def clustered(seed, shift):
    rng, unit = np.random.default_rng([seed, int(10 * shift)]), np.arange(200) // 5
    x = rng.normal(shift, 1, 40)[unit]
    y = x + rng.normal(size=40)[unit] + rng.normal(size=200)
    return {"x": x, "y": y, "unit": unit + 100 * (shift > 0)}


def importance_sample(seed):
    """Y given X is too high, and the weights undo that."""
    rows = table(seed, 150, change=0.5)
    return rows | {"w": np.exp(-0.5 * (rows["y"] - rows["x"]))}


NULLS = {
    "a near copy": lambda s: (table(s, 100, 1, noise=0.01), table(s, 100, noise=0.01), {}),
    "20 rows against 300": lambda s: (table(s, 20, 1), table(s, 300), {}),
    "clusters": lambda s: (clustered(s, 0.7), clustered(s, 0), {"cluster": "unit"}),
    "weights": lambda s: (table(s, 150, 0.7), importance_sample(s), {"weights": "w"}),
}


@slow_rate
@pytest.mark.parametrize("name", NULLS)
def test_the_level_holds(name):
    def is_alarm(seed):
        p, q, options = NULLS[name](seed)
        return fdiv.test(p, q, 199, given="x", seed=seed, threads=1, **options).different

    assert_level(is_alarm)


def test_a_column_that_shares_the_selections_interaction():
    """Without the learners' adjustment, nearly every run is a false alarm."""

    def side(rng, is_current):
        x = rng.normal(size=(3000, 4))
        inside = (x[:, 0] > 0) & (x[:, 1] > 0.3)
        kept = rng.random(3000) < (0.2 + 0.8 * inside if is_current else 0.3)
        return np.c_[x, 2 * inside + x[:, 2] + rng.normal(0, 0.2, 3000)][kept]

    rngs = map(np.random.default_rng, range(6))
    results = [fdiv.test(side(rng, True), side(rng, False), given=range(4)) for rng in rngs]
    assert sum(result.different for result in results) <= 2


def test_nothing_is_compared_without_overlap():
    far = table(9, shift=20, change=3)
    result = fdiv.test(far, Q, given="x")
    assert (result.pvalue, result.unclear, result.outside) == (1, True, 1)
    assert "nothing could be compared" in result.notes[-1]
    assert "no difference" not in repr(result)
    with pytest.raises(ValueError, match="nothing could be compared"):
        fdiv.estimate(far, Q, given="x")
    part = joined(table(10, 200, shift=20, change=3), table(11, 600))
    for result in (fdiv.test(part, Q, given="x"), fdiv.estimate(part, Q, given="x")):
        assert result.outside == pytest.approx(0.25, abs=0.03)
        assert "nothing could be compared there" in result.notes[-1]
    assert result.interval[0] == 0
    assert "where the given columns overlap, no" in repr(fdiv.test(part, Q, given="x"))


def test_a_given_column_is_never_set_aside():
    p, q = (rows | {"row_id": np.arange(600)} for rows in (P, Q))
    assert fdiv.test(p, q, given=["ROW_ID", "x"], columns="y").given == ["row_id", "x"]


@pytest.mark.parametrize("job", [fdiv.test, fdiv.estimate])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"given": "z"}, "`given` names 'z', but the columns"),
        ({"given": ["x", "kind", "y"]}, "none is left to compare"),
        ({"given": "x", "ignore": "x"}, "not compared: left out as asked"),
        ({"given": "kind", "cluster": "kind"}, "not compared: it defines the clusters"),
        ({"given": "x", "method": "sliced"}, "`given`.*auto"),
    ],
)
def test_refusals(job, options, message):
    with pytest.raises(ValueError, match=message):
        job(P, Q, **options)


@pytest.mark.parametrize("job", [fdiv.test, fdiv.estimate])
def test_profiles_need_a_row_sample(job):
    with pytest.raises(ValueError, match="row `sample`"):
        job(P, fdiv.profile(Q), given="x")
    assert "row sample" in " ".join(job(P, fdiv.profile(Q, sample=400), given="x").notes)


AWKWARD = {
    "a constant": lambda t: t | {"x": np.ones(600), "y": t["y"] - t["x"]},
    "an exact copy": lambda t: t | {"y": 3 * t["x"]},
    "missing values": lambda t: (
        t | {"x": np.where(t["x"] > 1, np.nan, t["x"]), "y": t["y"] - t["x"]}
    ),
    "extreme scales": lambda t: t | {"x": t["x"] * 1e200, "y": t["y"] * 1e-200},
    "text": lambda t: t | {"y": np.where(t["y"] > 0, "yes", "no")},
    "three rows": lambda t: {name: values[:3] for name, values in t.items()},
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_columns(name):
    p, q = AWKWARD[name](P), AWKWARD[name](Q)
    assert fdiv.test(p, q, given="x").pvalue > 0.01
    assert fdiv.estimate(p, q, given="x", confidence=0.99).interval[0] == 0


def test_more_given_columns_than_rows():
    p, q = np.random.default_rng(12).normal(size=(2, 40, 120))
    result = fdiv.test(p + 0.1, q, given=range(119))
    assert not result.different
    assert "too many" in result.notes[-1]


def test_the_command_line(tmp_path):
    files = [program.write_csv(tmp_path / name, t) for name, t in (("p.csv", P), ("q.csv", Q))]
    for command, job in (("test", fdiv.test), ("estimate", fdiv.estimate)):
        shown = json.loads(program.run(command, *files, "--given", "x,kind", "--json").stdout)
        field = "pvalue" if command == "test" else "value"
        assert shown[field] == pytest.approx(getattr(job(P, Q, given=["x", "kind"]), field))
    assert "given      x\n" in program.run("test", *files, "--given", "x").stdout


# ---- The split of a metric


def test_the_parts_add_up_and_meet_the_truth():
    p, q = table(13, 2000, shift=0.6, change=0.3), table(14, 2000)
    split = fdiv.explain(p, q, metric="y", confidence=0.99).metric
    for name, truth in {"current": 0.9, "reference": 0, "mix": 0.6, "conditional": 0.3}.items():
        assert covers(split[name], truth)
        assert np.ptp(split[name]["interval"]) < 0.35
    assert split["current"]["value"] == pytest.approx(p["y"].mean())
    change = split["mix"]["value"] + split["conditional"]["value"]
    assert change == pytest.approx(p["y"].mean() - q["y"].mean())


@pytest.mark.parametrize("current", [without(P, "y"), P | {"y": np.full(600, np.nan)}])
def test_an_absent_metric_is_predicted_and_no_problem(current):
    result = fdiv.explain(current, Q, metric="y")
    assert result.metric["predicted"]
    assert result.metric["conditional"] is None
    assert covers(result.metric["current"], 1)
    assert result.problems == []
    assert "y" not in result.shifted
    assert any("assumes" in note and "outside the reference" in note for note in result.notes)


def test_rows_outside_the_reference_widen_the_prediction():
    part = without(joined(table(15, 200, shift=20), table(16, 600)), "y")
    split = fdiv.explain(part, Q, metric="y").metric
    assert split["outside"] == pytest.approx(0.25, abs=0.03)
    assert np.ptp(split["current"]["interval"]) > 2
    assert split["description"].endswith("of the current rows lie outside the reference")


def test_rows_past_a_reference_that_thins_out_are_outside():
    far = table(19, shift=2)
    past = np.mean(far["x"] > Q["x"].max())
    assert past > 0.1
    assert fdiv.explain(far, Q, metric="y").metric["outside"] == pytest.approx(past, abs=0.05)
    assert fdiv.test(far, Q, given="x").outside == pytest.approx(past, abs=0.05)
    assert fdiv.test(table(20), Q, given="x").outside == 0


def test_rows_outside_count_where_each_of_a_few_clusters_has_some():
    far = table(19, shift=2)
    p = far | {"day": np.arange(len(far["x"])) % 8}
    q = Q | {"day": 8 + np.arange(len(Q["x"])) % 200}
    found = fdiv.test(p, q, given="x", cluster="day")
    assert found.outside == pytest.approx(np.mean(far["x"] > Q["x"].max()), abs=0.05)


def test_columns_need_not_name_the_metric():
    result = fdiv.explain(table(18, change=1), Q, metric="y", columns="x")
    assert result.shifted == ["y"]
    assert fdiv.explain(without(P, "y"), Q, metric="y", columns="x").metric["predicted"]


def test_a_large_metric_is_written_in_full():
    p, q = (rows | {"y": 1e7 + 1e4 * rows["y"]} for rows in (P, Q))
    description = fdiv.explain(p, q, metric="y").metric["description"]
    assert f"from {q['y'].mean():.0f} to {p['y'].mean():.0f}" in description
    assert "e+" not in description


def test_a_metric_of_truth_values_weights_and_gaps():
    p, q = (rows | {"y": rows["y"] > 1} for rows in (P, Q))
    weights = np.arange(600) % 3
    split = fdiv.explain(p, q, metric="y", weights=(weights, None)).metric
    assert split["current"]["value"] == pytest.approx(np.average(p["y"], weights=weights))
    result = fdiv.explain(P | {"y": np.where(weights, P["y"], np.nan)}, Q, metric="y")
    assert result.metric["current"]["value"] == pytest.approx(P["y"][weights > 0].mean())
    assert any("200 of the current data" in note for note in result.notes)


@slow_rate
@pytest.mark.parametrize("loss", [np.exp, lambda y: y > 1.5], ids=["lognormal", "0/1"])
def test_the_split_covers(loss):
    truth = (
        np.e * np.expm1(0.5) if loss is np.exp else np.diff(special.ndtr([-1.5, -1] / np.sqrt(2)))
    )

    def misses(seed):
        p, q = (t | {"y": loss(t["y"])} for t in (table(seed, 150, 0.5), table(seed, 150)))
        split = fdiv.explain(p, q, metric="y", seed=seed, threads=1).metric
        return not covers(split["mix"], truth), not covers(split["conditional"], 0)

    assert np.sum([misses(seed) for seed in range(100)], 0).max() <= 17  # 10 %, and chance


@pytest.mark.parametrize(
    ("p", "q", "name", "message"),
    [
        (P, Q, "z", "`metric` names 'z'"),
        (P, Q, "kind", "two numbers in column 'kind'"),
        (P, without(Q, "y"), "y", "two numbers in column 'y' of reference"),
        (P | {"y": np.r_[np.inf, P["y"][1:]]}, Q, "y", "row 1, column 'y': the metric is infinite"),
        ({"y": P["y"]}, {"y": Q["y"]}, "y", "needs another column"),
    ],
)
def test_a_bad_metric(p, q, name, message):
    with pytest.raises(ValueError, match=message):
        fdiv.explain(p, q, metric=name)
