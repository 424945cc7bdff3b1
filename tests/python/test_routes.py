"""One answer from rows in memory, a streamed file, a profile and Dask; and what a profile hides."""

import json
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import fdiv
from level import assert_level, slow_rate
from program import flags, run

pd = pytest.importorskip("pandas")
rows = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "bench/rows.py")))

DATA = Path(__file__).parents[1] / "data"
LONG = 210_000  # rows of ten columns that the command line streams


def stored(data, **options):
    return fdiv.Profile.from_bytes(fdiv.profile(data, **options).to_bytes())


def lazy(table):
    dask = pytest.importorskip("dask")
    if isinstance(table, np.ndarray):
        return pytest.importorskip("dask.array").from_array(table, chunks=(len(table) // 3, -1))
    with dask.config.set({"dataframe.convert-string": False}):
        return pytest.importorskip("dask.dataframe").from_pandas(table, npartitions=3)


def reports(p, q, **options):
    """By each route but the file, which is streamed only when it is long."""
    reference, sides = stored(q, slices=8, sample=4000), (lazy(p), lazy(q))
    found = {
        "rows": fdiv.report(p, q, **options),
        "profile": fdiv.report(p, reference, **options),
        "profiles": fdiv.report(stored(p, like=reference), reference, **options),
        "dask": fdiv.dask.report(*sides, **options),
    }
    return {route: result.to_dict() for route, result in found.items()}


def streamed_report(p, q, folder, **options):
    np.save(folder / "p", p)
    np.save(folder / "q", q)
    done = run("report", folder / "p.npy", folder / "q.npy", "--json", *flags(options))
    assert "in batches" in done.stdout + done.stderr
    return json.loads(done.stdout)


# ---- Generated tables ----------------------------------------------------------------------------


def long_tail(rng, count, labels=200):
    chances = 1 / np.arange(1, labels + 1)
    return np.char.add("k", rng.choice(labels, count, p=chances / chances.sum()).astype(str))


def generated(rng, count, dependence, side, labels=True):
    x = rng.normal(size=(count, 3))
    others = {"kind": long_tail(rng, count)} if labels else {}
    if dependence == "series":
        x[:, 0] = rows.series(rng, (count,), 0.6)
    elif dependence == "clusters":
        others["customer_id"] = rng.permutation(count) // 3
        x[:, 0] = 0.6 * rng.normal(size=count)[others["customer_id"]] + 0.8 * x[:, 0]
        others["customer_id"] += side * count
    table = pd.DataFrame(
        {
            "level": x[:, 0],
            "twin": x[:, 0] + 0.3 * x[:, 1],
            "price": np.exp(x[:, 2]).round(1).astype(np.float32 if side else float),
            "gappy": np.where(rng.random(count) < 0.1, np.nan, rng.poisson(3, count)),
            **others,
        }
    )
    return table.sort_values("price") if dependence == "sorted" else table


INCIDENTS = {
    None: lambda rng, t: t,
    "scaled": lambda rng, t: t.assign(price=t["price"] * 100),
    "moved": lambda rng, t: t.assign(level=t["level"] + 2),
    "emptied": lambda rng, t: t.assign(gappy=t["gappy"].mask(rng.random(len(t)) < 0.8)),
    "relabelled": lambda rng, t: t.assign(kind=t["kind"].str.upper()),
    "unlinked": lambda rng, t: t.assign(twin=rng.permutation(t["twin"])),
}
CULPRITS = {"scaled": ["price"], "moved": ["level"], "emptied": ["gappy"], "relabelled": ["kind"]}


@pytest.mark.parametrize("seed", range(10))
def test_every_route_gives_one_status(seed):
    rng = np.random.default_rng([16, seed])
    dependence = [None, "series", "clusters", "sorted"][seed % 4]
    incident = None if seed < 4 else list(INCIDENTS)[1 + seed % 5]
    p, q = (generated(rng, int(rng.integers(3000, 6000)), dependence, side) for side in (0, 1))
    found = reports(INCIDENTS[incident](rng, p), q, fail_above=0.05, level=0.002)
    for route, result in found.items():
        assert result["gate"]["status"] == ("failed" if incident else "passed"), route
        assert result["columns"] == found["rows"]["columns"], route
        assert result["drifted"] == CULPRITS.get(incident, []), route
        assert result["different"] == bool(incident), route


@pytest.mark.no_sanitizer(reason="the small tables take the same paths")
@pytest.mark.parametrize(("dependence", "incident"), [("series", None), ("sorted", "unlinked")])
def test_a_streamed_file_gives_that_status_too(tmp_path, dependence, incident):
    rng = np.random.default_rng(16)
    p, q = (generated(rng, 510_000, dependence, side, labels=False) for side in (0, 1))
    p, q = INCIDENTS[incident](rng, p).to_numpy(float), q.to_numpy(float)
    result = streamed_report(p, q, tmp_path, fail_above=0.05)
    assert result["gate"]["status"] == ("failed" if incident else "passed")


def test_a_profile_without_a_sample_says_what_it_cannot_see():
    rng = np.random.default_rng(0)
    p, q = (generated(rng, 4000, None, side) for side in (0, 1))
    result = fdiv.report(INCIDENTS["unlinked"](rng, p), stored(q), fail_above=0.05)
    assert any("cannot see" in note for note in result.notes)


def test_two_samples_of_one_period_pass_without_a_row_sample():
    rng = np.random.default_rng(9)
    whole = rows.series(rng, (12_000, 2), 0.999) + 0.3 * rng.normal(size=(12_000, 2))
    is_current = rng.random(len(whole)) < 0.4
    p, reference = whole[is_current], stored(whole[~is_current], slices=0)
    assert fdiv.report(p, reference, fail_above=0.05).gate["status"] == "passed"


# ---- Long tables ---------------------------------------------------------------------------------


def with_hours(rng, side):
    x = rng.normal(size=(LONG, 10))
    x[:, 0] = np.arange(LONG) // 100 % 24
    x[:, 3] += 0.5 * (1 - side)
    return x


def with_far_rows(rng, side):
    x = rng.normal(size=(LONG, 10))
    x[rng.choice(LONG, 60 * (1 - side)), 3] += 50
    return x


def with_a_late_series(rng, _):
    x = rng.normal(size=(LONG, 10))
    x[:, 0] = np.where(np.arange(LONG) < LONG // 2, np.nan, rows.series(rng, (LONG,), 0.999))
    return x


def as_float32(rng, side):
    return rng.normal(size=(LONG, 10)).round(1).astype(np.float32 if side else float)


@pytest.mark.no_sanitizer(reason="the small tables take the same paths")
@pytest.mark.parametrize(
    ("draw", "drifted"),
    [(with_hours, ["3"]), (with_far_rows, ["3"]), (with_a_late_series, []), (as_float32, [])],
)
def test_long_tables_agree_by_every_route(tmp_path, draw, drifted):
    rng = np.random.default_rng(1)
    p, q, options = draw(rng, 0), draw(rng, 1), {"joint": False, "level": 0.01}
    found = reports(p, q, **options) | {"file": streamed_report(p, q, tmp_path, **options)}
    assert {route: result["drifted"] for route, result in found.items()} == dict.fromkeys(
        found, drifted
    )


def test_a_stream_of_float32_has_the_rows_of_its_source():
    rng = np.random.default_rng(2)
    p, q = (rng.normal(size=(20_000, 2)).round(1) for _ in range(2))
    sides = lazy(p.astype(np.float32)), lazy(q)
    result = fdiv.dask.report(*sides, level=0.01)
    assert (result.different, result.duplicates) == (False, (0, 0))
    assert result.joint.interval[1] < 0.01


def test_discrete_rows_are_no_duplicates_however_each_side_looks_alone():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        p, q = (rng.choice([0.1, 0.2, 0.3, 0.7], (2000, 3)) for _ in range(2))
        frame = fdiv.profile(like=fdiv.profile(rng.normal(size=(100, 3)), beside=q, slices=0))
        sides = fdiv.profile(p + 0.2 - 0.2, like=frame), fdiv.profile(q, like=frame)
        assert fdiv.test(*sides).duplicates == fdiv.test(*sides[::-1]).duplicates == (0, 0)


@slow_rate
def test_a_series_that_comes_20_rows_at_a_time_keeps_the_level():
    def rejects(seed):
        p, q = (rows.series(np.random.default_rng([seed, side]), (4000,), 0.99) for side in (0, 1))
        profile = fdiv.profile(q[:20], beside=p[::10], slices=0)
        for batch in np.split(q[20:], 199):
            profile.update(batch)
        return fdiv.test(p, profile).different

    assert sum(map(rejects, range(60))) <= 8


# ---- The level -----------------------------------------------------------------------------------


@slow_rate
@pytest.mark.parametrize("sample", [0, 500])
def test_a_long_tail_of_labels_keeps_the_level(sample):
    def rejects(seed):
        rng = np.random.default_rng(seed)
        p, q = ({"kind": long_tail(rng, 500), "up": rng.integers(2, size=500)} for _ in range(2))
        reference = fdiv.profile(q, slices=4, sample=sample, threads=1)
        return fdiv.test(p, reference, permutations=199, threads=1, seed=seed).different

    assert_level(rejects)


def test_more_unseen_labels_than_a_profile_keeps_are_no_difference():
    rng = np.random.default_rng(3)
    reference = fdiv.profile(long_tail(rng, 1000, 5000), slices=0, categorical=0)
    current = stored(long_tail(rng, 30_000, 5000), like=reference)
    result = fdiv.test(current, reference)
    assert result.pvalue > 0.01
    assert "resolution was lost" in result.notes[0]


@slow_rate
@pytest.mark.parametrize(("count", "coefficient"), [(60, 0.9), (600, 0.999)])
def test_short_series_keep_the_level(count, coefficient):
    def rejects(seed):
        p, q = rows.series(np.random.default_rng(seed), (count, 2), coefficient).T
        reference = fdiv.profile(q, slices=0)
        return fdiv.test(fdiv.profile(p, like=reference) if seed % 2 else p, reference).different

    assert_level(rejects)


@slow_rate
def test_a_row_sample_keeps_a_few_series_in_turn_apart():
    def rejects(seed):
        p, q, _ = rows.CASES["24 short series in turn"](np.random.default_rng(seed), 0)
        reference = fdiv.profile(q, slices=0, sample=500, threads=1)
        return fdiv.test(p, reference, permutations=199, threads=1, seed=seed).different

    assert_level(rejects)


def test_a_short_series_is_named_and_a_leap_is_still_found():
    p, q = rows.series(np.random.default_rng(4), (600, 2), 0.999).T
    result = fdiv.report(p, stored(q), fail_above=0.05)
    assert result.gate["status"] == "undecided"
    assert any("short stretch" in note for note in result.notes)
    assert fdiv.report(p + 100, stored(q), fail_above=0.05).gate["status"] == "failed"


@slow_rate
@pytest.mark.parametrize("change", [lambda x: x + 0.33, lambda x: x * 1.3])
def test_a_profile_has_the_power_of_rows(change):
    found = np.zeros(2)
    for seed in range(200):
        p, q = np.random.default_rng(seed).normal(size=(2, 150))
        found += [fdiv.test(change(p), it, threads=1).different for it in (q, stored(q, slices=0))]
    assert found[1] >= 0.9 * found[0] > 80


# ---- Privacy -------------------------------------------------------------------------------------


def addresses(rng, count, first=0):
    who = np.char.mod("user%d@example.com", first + rng.integers(count // 4, size=count))
    return {"email": np.where(rng.random(count) < 0.2, "guest", who), "x": rng.normal(size=count)}


def test_a_profile_stores_many_labels_as_hashes_and_no_row():
    rng = np.random.default_rng(5)
    table, later = addresses(rng, 2001), addresses(rng, 2000, 300)
    table["order_id"] = 7_000_000.0 + rng.permutation(2001)
    profile = fdiv.profile(table, categorical="email").update(later | {"order_id": np.arange(2000)})
    kept = profile.to_bytes()
    assert b"example.com" not in kept
    assert b"guest" not in kept
    assert sum(x.tobytes() in kept for x in table["x"]) <= 1  # the median
    assert not any(x.tobytes() in kept for x in table["order_id"])
    assert fdiv.Profile.from_bytes(kept).to_bytes() == kept


def test_hashes_are_keyed_by_the_frame():
    table = addresses(np.random.default_rng(6), 2000)
    one, other = (
        set(fdiv.profile(table | {"x": table["x"] * scale}).to_bytes().split(b"\0\0\0 #")[1:-1])
        for scale in (1, 2)
    )
    assert len(one) > 300
    assert not one & other


def test_labels_that_become_many_are_hashed_in_any_order():
    frame = fdiv.profile({"email": ["guest", "staff"] * 50}, slices=0)
    a, b = (
        stored({"email": [f"user{k}@example.com" for k in range(first, first + 60)]}, like=frame)
        for first in (0, 50)
    )
    assert b"example.com" in a.to_bytes()
    assert b"example.com" not in (a + b).to_bytes()
    assert a + b + frame == stored(b + frame) + a


def test_rows_give_common_hashed_labels_their_text():
    rng = np.random.default_rng(7)
    reference, current = stored(addresses(rng, 4000)), addresses(rng, 4000)
    current["email"][:1500] = "guest"
    for side in (current, fdiv.profile(current, like=reference)):
        text = repr(fdiv.report(side, reference).to_dict())
        assert "'guest'" in text
        assert "example.com" not in text
    assert "guest" not in repr(fdiv.report(stored(current, like=reference), reference).to_dict())


# ---- Version 1 -----------------------------------------------------------------------------------


def test_a_version_1_file_with_a_long_tail_gets_the_fixes():
    """It holds 500 rows of 200 labels with chances 1/k and of a coin, all of them as its sample."""
    old = fdiv.Profile.load(DATA / "version-1-labels.fdiv")
    assert old.to_bytes() == (DATA / "version-1-labels.fdiv").read_bytes()
    rng = np.random.default_rng(8)
    batches = [{"kind": long_tail(rng, 500), "up": rng.integers(2, size=500)} for _ in range(40)]
    assert sum(fdiv.test(batch, old).different for batch in batches) <= 6
    assert fdiv.report(batches[0], old, fail_above=0.1).gate["status"] != "failed"
    both = stored(old + fdiv.profile(batches[0], like=old, first_row=500))
    assert both == old.update(batches[0])
    assert fdiv.test(batches[1], both).pvalue > 0.01


def test_chance_ties_in_one_batch_do_not_make_a_stream_duplicated():
    """Each batch is searched alone, and a few of many hold more ties than usual."""

    def counted(rng, like=None):
        parts = [
            np.column_stack([rng.normal(size=4000).round(3), rng.integers(20, size=(4000, 2))])
            for _ in range(40)
        ]
        profile = fdiv.profile(like=like or fdiv.profile(parts[0], slices=0))
        for part in parts:
            profile.update(part)
        return profile

    for rng in map(np.random.default_rng, range(6)):
        q = counted(rng)
        assert fdiv.report(counted(rng, q), q, joint=False).duplicates == (0, 0)


def test_a_new_value_is_found_from_a_profile():
    random, found = np.random.default_rng(7), 0
    for _ in range(200):
        p, q = random.normal(size=(2, 800, 4)).round(4)
        p[random.random(800) < 0.02, 0] = 0.3
        found += fdiv.test(p, fdiv.profile(q, slices=4), threads=1).different
    assert found >= 170  # 97 % from rows


def test_a_rare_value_that_the_frame_missed_is_no_change():
    def is_alarm(seed):
        random = np.random.default_rng(seed)
        p, q = np.where(random.random((2, 800)) < 0.005, 0.3, random.normal(size=(2, 800)))
        return fdiv.test(p, fdiv.profile(q, slices=0), threads=1).different

    assert_level(is_alarm)
