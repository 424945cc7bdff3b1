"""A density ratio as a file or a pickle, and what it says of its weights."""

import os
import pickle
import struct
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fdiv

DATA = Path(__file__).parents[1] / "data"


@pytest.fixture
def rng():
    return np.random.default_rng(17)


def shapes(rng, rows, is_current):
    """For networks."""
    angle = rng.uniform(0, 2 * np.pi, rows)
    x = np.exp(rng.normal(0, 0.4, (rows, 2)) + is_current * np.c_[np.cos(angle), np.sin(angle)])
    return pd.DataFrame({"x": x[:, 0], "y": x[:, 1] * (rng.random(rows) < 0.8)})


def blobs(rng, rows, is_current):
    """For mixtures."""
    blob = rng.integers(0, 4, rows)
    slope = np.where(blob % 2 == is_current, 0.7, -0.7)
    x, noise = rng.standard_t(4, (2, rows))
    y = slope * x + noise / 2 + 9 * (blob == 3)
    return pd.DataFrame({"x": x + 8 * (blob % 2), "y": y})


def labels(rng, rows, is_current):
    shop = rng.integers(0, 120, rows)
    x = rng.normal(is_current * (shop < 9), 1, rows)
    return pd.DataFrame(
        {
            "shop": pd.Categorical(shop & ~(is_current * (rng.random(rows) < 0.8))),
            "kind": pd.Categorical(rng.integers(0, 3, rows)),
            "x": np.where(rng.random(rows) < 0.1 + 0.1 * is_current, np.nan, x),
        }
    )


def wide(rng, rows, is_current):
    """For principal components."""
    return rng.normal(size=(rows, 18)) + rng.normal(0.3 * is_current, 1 + is_current, (rows, 1))


def derived(rng, rows, is_current):
    """For derived features, curves and decision tables."""
    start = rng.uniform(0, 100, rows)
    start += is_current * 0.4 * np.sin(2 * start)
    kind = rng.choice(["a", "b", "c", "d"], rows)
    flag = rng.random(rows) < 0.5 + 0.45 * is_current * (kind == "b") * (start > 40)
    end = start + rng.exponential(0.1 + 0.1 * is_current, rows)
    return pd.DataFrame({"start": start, "end": end, "kind": kind, "flag": flag * 1.0})


def relations(rng, rows, is_current):
    """For surfaces, sources, a mixture of the columns with modes, and a product's residual."""
    a, b = rng.normal(size=(2, rows))
    b *= np.exp(1.2 * is_current * np.cos(3 * a))
    peaked = rng.laplace(0, 0.5**0.5, (rows, 3)) if is_current else rng.normal(size=(rows, 3))
    mixed = peaked @ np.array([[2, -1, 2], [2, 2, -1], [-1, 2, 2]]) / 3
    factors = rng.lognormal(0, 0.3, (rows, 2))
    product = factors.prod(1) * np.where(rng.random(rows) < 0.1 * is_current, 1.05, 1)
    return np.c_[a, b, mixed, blobs(rng, rows, is_current), factors, product]


def dependency(rng, rows, is_current):
    city = rng.integers(0, 40, rows)
    country = (city + (rng.random(rows) < 0.15 * is_current)) % 6
    return pd.DataFrame({"city": [f"c{k}" for k in city], "country": [f"k{k}" for k in country]})


TABLES = [shapes, blobs, labels, wide, derived, relations, dependency]
FILES = ["shapes-1", "blobs-1", "labels-1", "wide-1", "derived-2", "sources-2"]
FILES += ["relations-3", "dependency-3"]


@pytest.mark.parametrize("table", TABLES)
def test_a_loaded_ratio_gives_the_same_log_ratios(table, rng, tmp_path):
    ratio = fdiv.density_ratio(table(rng, 1500, 1), table(rng, 1200, 0), threads=1)
    ratio.save(tmp_path / "ratio")
    new = table(rng, 300, 1)
    assert np.ptp(ratio.log_ratio(new)) > 1
    for copy in fdiv.DensityRatio.load(tmp_path / "ratio"), pickle.loads(pickle.dumps(ratio)):
        assert np.array_equal(copy.log_ratio(new), ratio.log_ratio(new))
        assert np.array_equal(copy.weights(new), ratio.weights(new))
        assert (copy.effective_rows, copy.overlap) == (ratio.effective_rows, ratio.overlap)
        assert copy.to_bytes() == (tmp_path / "ratio").read_bytes()
        assert "effective rows" in repr(copy)
        with pytest.raises(AttributeError, match="nothing of the rows"):
            copy.typical_of_p()
    assert copy.estimate.value == ratio.estimate.value


@pytest.mark.parametrize("name", FILES)
def test_files_of_every_version_score_as_they_did(name):
    """Each CSV holds rows, and the log ratios that the fit gave them before it was saved."""
    rows = pd.read_csv(DATA / f"{name}.csv")
    expected = rows.pop("log_ratio")
    ratio = fdiv.DensityRatio.load(DATA / f"{name}.ratio")
    assert ratio.log_ratio(rows) == pytest.approx(expected.to_numpy(), abs=1e-3)


def test_the_files_cover_every_kind_of_model():
    stored = b"".join((DATA / f"{name}.ratio").read_bytes() for name in FILES)
    names = "gaussian,quadratic,tables,additive,sources,surfaces,network,mixture,raw mixture,trees"
    for name in names.split(","):
        assert struct.pack("<I", len(name)) + name.encode() in stored


def test_a_loaded_ratio_reads_rows_as_the_fit_did(rng):
    def table(shift):
        amounts = [f"{x:.2f}".replace(".", ",") for x in rng.normal(shift, 1, 600)]
        return {"who": np.arange(600) // 3, "w": rng.random(600), "amount": ["?!", *amounts[1:]]}

    options = {"cluster": "who", "weights": "w", "missing": "?!", "decimal": "comma"}
    ratio = fdiv.density_ratio(table(1), table(0), **options)
    copy = fdiv.DensityRatio.from_bytes(ratio.to_bytes())
    for new in table(0), {"AMOUNT": ["1,234", "?!"]}:
        assert np.array_equal(copy.log_ratio(new), ratio.log_ratio(new))


@pytest.mark.parametrize("table", [[7] * 20, ["a"] * 20, [1, 2], [None, 1, np.inf, -np.inf, 1e308]])
def test_a_ratio_of_next_to_nothing_can_be_stored(table):
    ratio = fdiv.density_ratio(table, table)
    assert np.array_equal(pickle.loads(pickle.dumps(ratio)).weights(table), ratio.weights(table))


def test_the_file_does_not_grow_with_the_rows(rng):
    ratio = fdiv.density_ratio(rng.normal(1, 1, 50_000), rng.normal(0, 1, 50_000))
    assert len(pickle.dumps(ratio)) < 30_000


def test_many_labels_are_stored_as_hashes(rng):
    def table(skew):
        mail = [f"user{i}@example.org" for i in (150 * rng.random(4000) ** skew).astype(int)]
        return {"mail": mail, "kind": rng.choice(["north", "south"], 4000)}

    ratio, new = fdiv.density_ratio(table(2), table(1), columns=["mail", "kind"]), table(1)
    stored = ratio.to_bytes()
    assert b"north" in stored
    assert b"example.org" not in stored
    assert b"user99" not in pickle.dumps(ratio)
    assert np.ptp(ratio.log_ratio(new)) > 1
    assert np.array_equal(fdiv.DensityRatio.from_bytes(stored).log_ratio(new), ratio.log_ratio(new))


def test_damage_is_refused(rng, tmp_path):
    stored = fdiv.density_ratio(rng.normal(1, 1, 300), rng.normal(0, 1, 300)).to_bytes()

    def signed(body):
        return body + struct.pack("<I", zlib.crc32(body))

    assert stored == signed(b"\x89FDVR\r\n\x1a\3\0\0\0" + stored[12:-4])
    for data, message in [
        (b"", "not a density ratio"),
        (fdiv.profile([1, 2, 3]).to_bytes(), "not a density ratio"),
        (stored[:-1], "checksum"),
        (stored[:99] + bytes([stored[99] ^ 1]) + stored[100:], "checksum"),
        (signed(stored[:8] + b"\4" + stored[9:-4]), "version 4.*upgrade"),
        (signed(stored[:-5]), "ends too soon"),
        (signed(stored), "to spare"),
        (signed(stored[:12] + b"\xff" * 4 + stored[16:-4]), "number of columns"),
    ]:
        (tmp_path / "bad").write_bytes(data)
        with pytest.raises(ValueError, match=f"bad: .*{message}"):
            fdiv.DensityRatio.load(tmp_path / "bad")
    with pytest.raises(ValueError, match="not a profile"):
        fdiv.Profile.from_bytes(stored)
    with pytest.raises(FileNotFoundError):
        fdiv.DensityRatio.from_bytes(stored).save(tmp_path / "absent" / "ratio")
    assert os.listdir(tmp_path) == ["bad"]


@pytest.mark.parametrize("shift", [0, 0.5, 1])
def test_effective_rows_are_near_their_closed_form(shift, rng):
    """For a shift of d standard deviations, they are M exp(-d^2)."""
    ratio = fdiv.density_ratio(rng.normal(shift, 1, 5000), rng.normal(0, 1, 8000))
    weights = np.exp(ratio.held_out[1])
    assert ratio.effective_rows == pytest.approx(weights.sum() ** 2 / (weights @ weights))
    assert ratio.effective_rows == pytest.approx(8000 * np.exp(-(shift**2)), rel=0.2)
    assert ratio.overlap == 1


def test_effective_rows_count_the_references_own_weights_and_clusters(rng):
    p, q = rng.normal(size=(2, 2000))
    weighted = fdiv.density_ratio(p, q, weights=(None, rng.exponential(size=2000)))
    assert weighted.effective_rows == pytest.approx(1000, rel=0.15)
    levels = np.repeat(rng.normal(size=(2, 400)), 5, 1) + rng.normal(0, 0.01, (2, 2000))
    assert fdiv.density_ratio(*levels, block=5).effective_rows == pytest.approx(400, rel=0.15)


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: (rng.normal(30, 1, 500), rng.normal(0, 1, 500)),
        lambda rng: (rng.normal(9, 1, 500), [9, *rng.normal(0, 1, 500)]),
        lambda rng: (rng.normal(2, 1, (500, 20)), rng.normal(0, 1, (80, 20))),
        lambda rng: (rng.choice(["a", "b"], 200), rng.choice(["c", "d"], 200)),
        lambda rng: ([1] * 5, [2] * 5),
    ],
)
def test_samples_that_do_not_overlap_get_no_weights(make, rng):
    p, q = make(rng)
    ratio = fdiv.density_ratio(p, q)
    for each in ratio, fdiv.DensityRatio.from_bytes(ratio.to_bytes()):
        assert each.effective_rows == 0
        assert "do not overlap" in repr(each)
        assert np.isfinite(each.log_ratio(q)).all()
        with pytest.raises(ValueError, match="do not overlap"):
            each.weights(q)


def test_a_part_of_the_current_rows_out_of_reach_is_counted(rng):
    q = rng.normal(size=3000)
    ratio = fdiv.density_ratio(rng.normal(size=3000) + 20 * (rng.random(3000) < 0.3), q)
    assert ratio.overlap == pytest.approx(0.7, abs=0.03)
    assert ratio.weights(q).mean() == pytest.approx(0.7, abs=0.05)
    assert fdiv.density_ratio(q[q > 1], rng.normal(size=3000)).overlap == 1


@pytest.mark.parametrize(
    "option",
    [{"curve": True}, {"half_width": 0.1}, {"sample": 10}, {"slices": 4}, {"fail_above": 1}],
)
def test_an_option_that_would_be_ignored_is_an_error(option):
    with pytest.raises(ValueError, match=f"`{next(iter(option))}` does not apply to density_ratio"):
        fdiv.density_ratio([1, 2, 4], [2, 3, 7], **option)
