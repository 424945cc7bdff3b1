"""Past ln M: estimates through density models, and the checks that keep "at least"."""

import json

import numpy as np
import pytest

import fdiv

ROWS = 3000


def narrow_kl(columns, spread=0.1, centre=0.5):
    return columns * (-np.log(spread) + (spread**2 + centre**2 - 1) / 2)


def pair(seed=0, rows=ROWS, columns=6):
    p, q = np.random.default_rng(seed).normal(size=(2, rows, columns))
    return 0.5 + 0.1 * p, q


def rotation(columns):
    return np.linalg.qr(np.random.default_rng(0).normal(size=(columns, columns)))[0]


def bent(x):
    return x + np.roll(x, 1, 1) ** 2 * (np.arange(x.shape[1]) % 2)


def assert_modelled(result, truth, tolerance=0.03):
    low, high = result.interval
    assert (result.model_based, result.at_least, result.model_failure) == (True, False, None)
    assert result.value == pytest.approx(truth, rel=tolerance)
    assert result.lower_bound <= low <= result.value <= high < low + truth / 3
    assert abs(result.value - truth) < high - low


def assert_at_least(result, reason=""):
    assert (result.at_least, result.model_based, result.interval[1]) == (True, False, np.inf)
    assert reason in (result.model_failure or "")


VIEWS = {
    "plain": lambda x: x,
    "lognormal": np.exp,
    "bounded": np.tanh,
    "curved": bent,
    "rounded": lambda x: x.round(2),
    "float32": lambda x: x.astype(np.float32),
    "odd units": lambda x: x * [1e-200, 1, 1e9, 1, 1e307, 1e200] + [0, 1e9, 0, 0, 0, 0],
    "redundant columns": lambda x: np.c_[x, x[:, 0], x.sum(1), np.ones(len(x))],
    "sorted": lambda x: x[np.argsort(x[:, 0])],
}


@pytest.mark.parametrize("view", VIEWS)
def test_a_one_to_one_map_changes_nothing(view):
    result = fdiv.estimate(*map(VIEWS[view], pair()))
    assert_modelled(result, narrow_kl(6))
    assert result.lower_bound < np.log(ROWS)


def test_modes_and_rotated_boxes():
    rng = np.random.default_rng(1)
    p, q = pair(1)
    modes = p * rng.choice([-1, 1], (ROWS, 1))
    assert_modelled(fdiv.estimate(modes, q), narrow_kl(6) - np.log(2))
    far_modes = (0.5 + (p - 0.5) / 3) * rng.choice([-1, 1], (ROWS, 1))
    assert_modelled(fdiv.estimate(far_modes, q), narrow_kl(6, 0.1 / 3) - np.log(2))
    box = rng.uniform(0.3, 0.5, (ROWS, 6)) @ rotation(6)
    truth = 6 * (np.log(np.sqrt(2 * np.pi) / 0.2) + (0.4**2 + 0.2**2 / 12) / 2)
    assert_modelled(fdiv.estimate(box, q), truth)


def test_a_posterior_at_a_typical_point_of_a_wide_prior():
    p, q, centre = np.random.default_rng(2).normal(size=(3, ROWS, 24))
    truth = narrow_kl(24, 0.3, np.sqrt(np.mean(centre[0] ** 2)))
    assert_modelled(fdiv.estimate(centre[0] + 0.3 * p, q), truth)


def test_labels_missing_values_and_strays():
    rng = np.random.default_rng(3)
    p, q = pair(3)
    p[0, 1] = q[0, 2] = 9999
    p[rng.random(ROWS) < 0.1, 0] = q[rng.random(ROWS) < 0.1, 0] = np.nan
    p, q = (
        {"kind": rng.choice(["a", "b"], ROWS, p=shares)} | dict(zip("uvwxyz", x.T, strict=True))
        for x, shares in [(p, [0.9, 0.1]), (q, [0.5, 0.5])]
    )
    truth = narrow_kl(5.9) + 0.9 * np.log(1.8) + 0.1 * np.log(0.2)
    assert_modelled(fdiv.estimate(p, q), truth)


def test_which_divergences_follow():
    p, q = pair()
    results = fdiv.estimate(p, q, divergence="all")
    assert [name for name, r in results.items() if r.model_based] == ["kl", "jeffreys"]
    assert_at_least(results["reverse_kl"], "outside")
    assert results["jeffreys"].at_least
    assert results["jeffreys"].value > results["kl"].value
    assert_modelled(fdiv.estimate(q, p, divergence="reverse_kl"), narrow_kl(6))

    x, y = np.random.default_rng(4).normal(size=(2, ROWS, 20))
    scales = np.repeat([0.6, 1], 10)
    both = fdiv.estimate(x * scales, y * scales[::-1], divergence="jeffreys")
    assert_modelled(both, 10 * (0.36 + 1 / 0.36 - 2), 0.06)


def test_every_form_of_the_result_says_so():
    p, q = pair()
    result = fdiv.estimate(p, q)
    assert "model-based" in repr(result)
    assert json.loads(json.dumps(result.to_dict()))["model_based"] is True
    assert fdiv.density_ratio(p, q).estimate.value == result.value
    report = fdiv.report(p, q, divergence="kl")
    assert report.joint.model_based
    assert "model-based" in repr(report)
    assert "outside the other's range" in repr(fdiv.estimate(q, p))
    for method in "auto", "sliced", "neural":
        assert fdiv.estimate(q[:200] + 0.3, q[200:400], method=method).model_based is False


@pytest.mark.parametrize(
    ("rows", "columns", "wider", "spread"),
    [(1500, 1, 1, 6), (1500, 3, 3, 3.5), (1500, 6, 6, 2.6), (150, 15, 3, 4)],
)
def test_a_far_wider_sample_gets_no_interval_below_its_kl(rows, columns, wider, spread):
    truth = narrow_kl(wider, spread, centre=0)
    for seed in range(4):
        p, q = np.random.default_rng([columns, seed]).normal(size=(2, rows, columns))
        p[:, :wider] *= spread
        low, high = fdiv.estimate(p, q).interval
        assert low < truth < high


@pytest.mark.parametrize("kl", [5, 6, 7, 8])
def test_no_gap_above_the_classifiers_range(kl):
    covered = 0
    for seed in range(3):
        p, q = np.random.default_rng([kl, seed]).normal(size=(2, 5000, 2))
        for result in (
            fdiv.estimate(p + np.sqrt(kl), q),
            fdiv.estimate(p * np.exp(-(kl + 1) / 2), q),
        ):
            covered += result.interval[0] <= kl <= result.interval[1] < np.inf
    assert covered >= 5


def dependent(kind, rng, rows=ROWS):
    z, key = rng.normal(size=(rows, 4)), np.arange(rows) // 4
    if kind == "weights":
        return 1.2 * z, np.exp(-0.22 * (z**2).sum(1))
    if kind == "cluster":
        return 0.3 * z + np.sqrt(0.91) * rng.normal(size=(rows, 4))[key], key + rng.integers(2**40)
    return z[np.cumsum(rng.random(rows) < 0.5)], key


@pytest.mark.parametrize("kind", ["weights", "cluster", "chain"])
def test_dependent_and_weighted_rows(kind):
    errors = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        (p, p_key), (q, q_key) = dependent(kind, rng), dependent(kind, rng)
        p, q, options = 0.5 + 0.04 * p, q, {}
        if kind != "chain":
            p, q, options = np.c_[p, p_key], np.c_[q, q_key], {kind: "4"}
        result = fdiv.estimate(p, q, **options)
        assert result.model_based
        errors.append((result.value - narrow_kl(4, 0.04)) / (result.interval[1] - result.value))
    assert np.sqrt(np.mean(np.square(errors))) < 0.8


def with_first(x, first):
    return np.c_[first, x[:, 1:]]


def infinite_pairs():
    rng = np.random.default_rng(5)
    p, q = pair(5)
    many, box = rng.normal(size=(4 * ROWS, 6)), rng.random((ROWS, 6))
    at_a_face = with_first(p, p[:, 0] + 1.5) / 2 * [1, 2, 2, 2, 2, 2]

    def kept(keep):
        return many[keep][:ROWS]

    return {
        "apart": (q[::-1] + 10, q, "outside"),
        "over a face": (at_a_face, box, "outside"),
        "over a turned face": (at_a_face @ rotation(6), box @ rotation(6), "outside"),
        "a far mode": (p + 4 * (rng.random((ROWS, 1)) < 0.02), q, "outside"),
        "a gap": (p, kept(abs(many[:, 0] - 0.5) > 0.1), "outside"),
        "a hole": (p, kept(np.linalg.norm(many - 0.5, axis=1) > 1.3), ""),
        "a hole in two columns": (p, kept(np.hypot(*(many[:, :2] - 0.5).T) > 0.5), ""),
        "on a plane": (with_first(p, p[:, 1:].mean(1)), q, "no density"),
        "on a curve": (with_first(p, np.exp(p[:, 1]) / 3), q, ""),
        "off a plane": (p, with_first(q, q[:, 1:].mean(1)), ""),
        "clipped": (with_first(p, p[:, 0].clip(0.35)), q, "outside"),
        "only one side rounded": (p.round(2), q, "outside"),
        "newly missing": (np.where(p > 0.75, np.nan, p), q, "outside"),
        "a new pair of values": (
            np.c_[p, np.ones((ROWS, 2))],
            np.c_[q, box[:, 0] > 0.5, box[:, 0] < 0.3],
            "outside",
        ),
        "few rows": (p[:200], q[:200], "too few"),
        "more columns than rows": (*pair(5, 50, 100), "too few"),
    }


INFINITE = infinite_pairs()


@pytest.mark.parametrize("name", INFINITE)
def test_at_least_stays(name):
    p, q, reason = INFINITE[name]
    assert_at_least(fdiv.estimate(p, q), reason)


def test_at_least_stays_for_a_new_category():
    p, q = (dict(zip("uvwxyz", x.T, strict=True)) for x in pair())
    labels = np.random.default_rng(0).choice(["a", "b", "c"], ROWS, p=[0.5, 0.49, 0.01])
    result = fdiv.estimate(p | {"kind": labels}, q | {"kind": np.where(labels == "a", "a", "b")})
    assert_at_least(result, "outside")


@pytest.mark.parametrize("nats", [10, 40])
@pytest.mark.parametrize("power", [1, 3])
def test_mutual_information(nats, power):
    x, noise = np.random.default_rng(nats).normal(size=(2, ROWS, 10))
    spread = np.exp(-nats / 10)
    y = np.sqrt(1 - spread**2) * x + spread * noise
    assert_modelled(fdiv.mutual_information(x, y**power), nats)


@pytest.mark.parametrize(
    "function",
    [
        lambda x, z: x @ rotation(4),
        lambda x, z: with_first(x + z / 10, x[:, 0] ** 3),
        lambda x, z: (x @ rotation(4)).clip(0),
    ],
)
def test_a_function_of_x_has_no_finite_information(function):
    x, z = np.random.default_rng(6).normal(size=(2, ROWS, 4))
    assert_at_least(fdiv.mutual_information(x, function(x, z)))
