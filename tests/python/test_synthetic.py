"""The frontier and the memorised share, against closed forms and planted copies."""

import json
import pickle
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import integrate, stats

import fdiv
from level import assert_level, slow_rate
from program import run, write_csv


def modes(rng, shares, rows=2000):
    """Classes far apart, on a line in three columns."""
    labels = rng.choice(len(shares), rows, p=np.divide(shares, sum(shares)))
    return rng.normal(size=(rows, 3)) + 10 * labels[:, None] * [1, 0, -1]


def frontier(p, q, **options):
    return fdiv.estimate(p, q, frontier=True, **options).frontier


def assert_near(figure, truth, within):
    assert figure["value"] == pytest.approx(truth, abs=within)
    assert figure["interval"][0] <= truth <= figure["interval"][1]


def area_of(p, q):
    """MAUVE for two discrete distributions, by its definition."""
    p, q = np.divide(p, sum(p)), np.divide(q, sum(q))
    mixtures = [w * p + (1 - w) * q for w in np.linspace(1e-6, 1 - 1e-6, 400)]
    x, y = ([np.exp(-5 * stats.entropy(side, r)) for r in mixtures] for side in (q, p))
    return -integrate.trapezoid([0, *y, 1], [1, *x, 0])


@pytest.mark.parametrize(
    ("p", "q", "precision", "recall"),
    [
        ([1, 1, 1, 1], [1, 1, 1, 1], 1, 1),
        ([1, 1, 0, 0], [1, 1, 1, 1], 1, 0.5),
        ([1, 1, 1, 1], [1, 1, 1, 0], 0.75, 1),
        ([2, 4, 4, 0], [0, 3, 3, 4], 0.8, 0.6),
        ([4, 1, 1, 1], [1, 1, 1, 4], 1, 1),
        ([1, 0], [1, 24], 1, 0.04),
        ([1, 0], [0, 1], 0, 0),
    ],
    ids=["equal", "dropped", "invented", "both", "reweighted", "collapsed", "apart"],
)
def test_frontier_of_separate_classes(p, q, precision, recall):
    rng = np.random.default_rng(1)
    found = frontier(modes(rng, p), modes(rng, q))
    assert_near(found["precision"], precision, 0.04)
    assert_near(found["recall"], recall, 0.04)
    assert found["area"]["value"] == pytest.approx(area_of(p, q), abs=0.05)
    low, high = found["area"]["interval"]
    assert low - 1e-3 <= area_of(p, q) <= high + 1e-3


def test_curve_of_a_normal_shift():
    rng = np.random.default_rng(2)
    curve = frontier(rng.normal(1, 1, 8000), rng.normal(0, 1, 8000))["curve"]
    precision, recall = np.array(curve["precision"]), np.array(curve["recall"])
    slope = precision / recall
    cut = np.log(slope) + 0.5
    truth = stats.norm.cdf(cut - 1) + slope * stats.norm.sf(cut)
    assert precision == pytest.approx(truth, abs=0.03)
    assert (np.diff(precision) >= -1e-12).all()
    assert (np.diff(recall) <= 1e-12).all()


def test_frontier_follows_weights():
    rng = np.random.default_rng(3)
    p, q = modes(rng, [1, 1]), modes(rng, [1, 0])
    found = frontier(p, q, weights=(np.where(p[:, 0] > 5, 1, 4), None))
    assert_near(found["precision"], 0.8, 0.03)


def test_clusters_widen_the_frontier():
    rng = np.random.default_rng(4)
    key = np.repeat(np.arange(80), 25)
    p = {"x": rng.normal(size=2000) + 10 * (key % 4 == 0), "who": key}
    q = {"x": rng.normal(size=2000), "who": key + 80}
    clustered = frontier(p, q, cluster="who")["precision"]
    alone = frontier(p, q, columns=["x"], block=1)["precision"]
    assert_near(clustered, 0.75, 0.03)
    assert clustered["interval"][1] - 0.75 > 3 * (alone["interval"][1] - 0.75) > 0


def test_frontier_leaves_the_estimates_alone_and_has_a_picture():
    rng = np.random.default_rng(5)
    p, q = modes(rng, [1, 0], 300), modes(rng, [1, 1], 300)
    plain, found = (fdiv.estimate(p, q, ["kl", "tv"], frontier=it) for it in (False, True))
    assert list(found) == ["kl", "tv"]
    for name, result in found.items():
        assert result.to_dict() == plain[name].to_dict() | {"frontier": result.frontier}
    picture = pickle.loads(pickle.dumps(found["tv"])).to_svg()
    assert "recall 0." in "".join(ElementTree.fromstring(picture).itertext())
    assert "precision  " in repr(found["kl"])


@pytest.mark.parametrize(
    ("job", "options"),
    [
        (fdiv.estimate, {"method": "sliced"}),
        (fdiv.estimate, {"given": [0]}),
        (fdiv.report, {"joint": False}),
        (fdiv.test, {}),
    ],
)
def test_frontier_is_refused_without_a_ratio(job, options):
    p, q = np.random.default_rng(6).normal(size=(2, 50, 2))
    with pytest.raises(ValueError, match="frontier"):
        job(p, q, frontier=True, **options)


# ---- Copies ----


def quick_report(fake, holdout, training, **options):
    return fdiv.report(fake, holdout, training=training, joint=False, permutations=1, **options)


def memorised(*tables, **options):
    return quick_report(*tables, **options).memorised


def planted(rng, width, share, noise, sizes=(1000, 1000, 1000)):
    fake, holdout, training = (rng.normal(size=(rows, width)) for rows in sizes)
    count = round(share * len(fake))
    fake[:count] = training[:count] + noise * rng.normal(size=(count, width))
    return fake, holdout, training


def customers(rng, rows):
    return {
        "age": np.where(rng.random(rows) < 0.1, np.nan, rng.integers(18, 80, rows)),
        "income": rng.lognormal(10, 1, rows).round(),
        "spend": rng.exponential(50, rows).round(2),
        "score": rng.normal(size=rows),
        "town": np.char.add("town ", rng.integers(300, size=rows).astype(str)),
        "plan": rng.choice(["free", "paid"], rows),
    }


def with_copies(fresh, training, count):
    return {name: np.r_[training[name][:count], fresh[name][count:]] for name in fresh}


@pytest.mark.parametrize("share", [0, 0.05, 0.2, 1])
@pytest.mark.parametrize(
    ("width", "noise", "sizes"),
    [(1, 0, (1000, 1000, 1000)), (8, 0.05, (1000, 300, 4500)), (200, 0.4, (500, 1000, 500))],
    ids=["one column", "a forest", "a sketch"],
)
def test_planted_copies(share, width, noise, sizes):
    found = memorised(*planted(np.random.default_rng(7), width, share, noise, sizes), block=1)
    assert_near(found, share, 0.03)
    assert found["above_chance"] == (share > 0) == (found["interval"][0] > 0)
    assert found["exact"] == pytest.approx(share * (noise == 0))
    assert len(found["examples"]) == 5 * (share > 0)
    assert all(it["current"] == it["training"] for it in found["examples"])


def test_noise_across_the_data_hides_no_copy():
    rng = np.random.default_rng(8)
    axes = np.linalg.qr(rng.normal(size=(100, 10)))[0].T
    fake, holdout, training = (x @ axes for x in planted(rng, 10, 0.2, 0))
    fake[:200] += 0.3 * rng.normal(size=(200, 100))  # farther than the nearest other row
    assert memorised(fake, holdout, training)["value"] == pytest.approx(0.2, abs=0.04)


def test_copies_with_a_cell_replaced():
    rng = np.random.default_rng(9)
    fresh, holdout, training = (customers(rng, 800) for _ in range(3))
    fake = with_copies(fresh, training, 160) | {"town": fresh["town"]}
    assert_near(memorised(fake, holdout, training), 0.2, 0.02)


def test_copies_in_float32_are_exact():
    fake, holdout, training = planted(np.random.default_rng(10), 2, 0.3, 0)
    assert memorised(fake.astype("f"), holdout, training)["exact"] == pytest.approx(0.3)


def test_ties_by_chance_are_no_copies():
    rng = np.random.default_rng(11)
    fake, holdout, training = rng.integers(6, size=(3, 3000, 5))
    fresh = memorised(fake, holdout, training)
    assert fresh["exact"] == pytest.approx(1 - np.exp(-3000 / 6**5), abs=0.03)
    assert not fresh["above_chance"]
    assert_near(fresh, 0, 0.04)
    fake[:900] = training[:900]
    assert_near(memorised(fake, holdout, training), 0.3, 0.05)


def test_a_small_table_of_counts_cannot_show_copies():
    holdout, training = np.random.default_rng(12).integers(3, size=(2, 500, 2))
    report = quick_report(training, holdout, training)
    assert report.memorised["unclear"]
    assert report.memorised["interval"] == [0, 1]
    assert any("cannot be told" in note for note in report.notes)


def test_one_training_row_copied_often():
    rng = np.random.default_rng(13)
    fake, holdout, training = planted(rng, 20, 0, 0)
    fake[::10] = training[7] + 0.05 * rng.normal(size=(100, 20))
    found = memorised(fake, holdout, training)
    assert found["above_chance"]
    assert_near(found, 0.1, 0.02)


def test_copies_of_the_holdout_are_not_memorised():
    fake, holdout, training = planted(np.random.default_rng(14), 10, 0.5, 0.01)
    assert memorised(fake, training, holdout)["value"] < 0.01


def test_copies_count_by_weight_and_by_cluster():
    tables = planted(np.random.default_rng(15), 10, 0.2, 0.01)
    weights = np.where(np.arange(1000) < 200, 4, 1)
    assert_near(memorised(*tables, weights=(weights, None), block=1), 0.5, 0.01)
    alone, blocks = (np.diff(memorised(*tables, block=size)["interval"]) for size in (1, 25))
    assert blocks > 3 * alone


def few_values(rng, rows, chance=0.3):
    return rng.binomial(3, chance, (rows, 6))


NULLS = {
    "fresh": lambda rng: planted(rng, 3, 0, 0, (150, 60, 300)),
    "narrow": lambda rng: (rng.normal(0, 0.3, (150, 4)), *rng.normal(size=(2, 150, 4))),
    "common rows": lambda rng: (few_values(rng, 150, 0.2), *(few_values(rng, 200) for _ in "ht")),
}


@slow_rate
@pytest.mark.parametrize("null", NULLS)
def test_level(null):
    def is_alarm(seed):
        return memorised(*NULLS[null](np.random.default_rng(seed)), seed=seed)["above_chance"]

    assert_level(is_alarm)


def test_a_copy_fails_the_gate_that_it_would_pass():
    rng = np.random.default_rng(16)
    holdout, training = rng.normal(size=(2, 1500, 3))
    plain = fdiv.report(training, holdout, fail_above=0.05)
    assert (plain.gate["status"], plain.memorised, plain.frontier) == ("passed", None, None)
    report = fdiv.report(training, holdout, training=training, fail_above=0.05)
    assert report.gate["status"] == "failed"
    assert [(it["column"], it["kind"]) for it in report.problems] == [(None, "memorised")]
    assert report.gate["reasons"] == [report.problems[0]["description"]]
    assert_near(report.frontier["recall"], 1, 0.01)
    for text in (repr(report), report.to_html()):
        assert all(words in text for words in ("memorised", "precision", "no privacy guarantee"))
    assert len(report.to_csv().splitlines()) == 4


def test_bad_training_rows_are_refused():
    rng = np.random.default_rng(17)
    fake, holdout, training = (customers(rng, 100) for _ in range(3))
    for bad, cause in [
        (with_copies(training, holdout, 90), "not trained on"),
        ({name: x for name, x in training.items() if name != "plan"}, "lacks the column 'plan'"),
        (training | {"score": training["plan"]}, "training.*'score'"),
        ({name: x[:0] for name, x in training.items()}, "training"),
        (fdiv.profile(training), "no profile"),
    ]:
        with pytest.raises(ValueError, match=cause):
            fdiv.report(fake, holdout, training=bad)


def test_command_line(tmp_path):
    rng = np.random.default_rng(18)
    fresh, holdout, training = (customers(rng, 300) for _ in range(3))
    tables = with_copies(fresh, training, 60), holdout, training
    fake, real, train = (write_csv(tmp_path / f"{k}.csv", it) for k, it in enumerate(tables))
    done = run("report", fake, real, "--training", train, "--fail-above=0.5", "--json")
    assert done.returncode == 1
    assert json.loads(done.stdout)["memorised"] == memorised(*tables)
    assert "is an input" in run("report", fake, real, "--training", train, "-o", train).stderr
    picture = run("estimate", fake, real, "--frontier", "-o", "-").stdout
    assert "Precision and recall" in picture
    assert "current rows</text>" not in picture
