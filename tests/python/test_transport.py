"""Transport, from Python and from the command line."""

import csv
import json
import os
import pickle
import resource
import runpy
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.stats import ks_2samp, spearmanr

import fdiv

SHAPES = runpy.run_path(str(Path(__file__).parents[2] / "bench/shapes.py"))
PROGRAM = Path(os.environ.get("FDIV", Path(fdiv.__file__).parents[2] / "fdiv"))


def moons(rows=1500, seed=0):
    return SHAPES["moons"](np.random.default_rng(seed), rows)


def accuracy(points, fresh):
    """Of telling the two apart by the nearest neighbour."""
    pooled = np.vstack([points, fresh])
    is_point = np.arange(len(pooled)) < len(points)
    return np.mean(is_point[KDTree(pooled).query(pooled, 2)[1][:, 1]] == is_point)


@pytest.mark.parametrize("shape", [*SHAPES["PLANAR"], SHAPES["mixture"]])
def test_points_pass_for_fresh_ones_and_are_no_copies(shape):
    random = np.random.default_rng(5)
    target, fresh = shape(random, 8000), shape(random, 6000)
    moved = fdiv.transport(None, target, particles=6000, slices=10)
    assert accuracy(moved.points, fresh) <= 0.55
    ours, honest = (np.median(KDTree(target).query(p[:1000])[0]) for p in (moved.points, fresh))
    assert ours > 0.7 * honest
    assert moved.converged
    assert len(moved.trace) == moved.steps + 1 <= 401
    assert moved.value == moved.trace[-1] < moved.trace[0] / 20


@pytest.mark.parametrize(
    "divergence",
    [
        "reverse_kl",
        "jeffreys",
        "js",
        "hellinger2",
        "chi2",
        "alpha:3",
        "renyi:2",
        lambda t: t * t - 1,
    ],
)
def test_any_smooth_divergence(divergence):
    assert accuracy(fdiv.transport(moons(), None, divergence).points, moons(seed=1)) <= 0.55


def test_the_proximal_step_alone_moves_the_points():
    target = np.random.default_rng(0).uniform(size=2000)
    alone, without = (
        fdiv.transport(target, mixing=0, noise=0, proximal=size).trace for size in (0.5, 0)
    )
    assert alone[-1] < without[-1] / 3


def test_the_trace_starts_at_the_rank_divergence():
    random = np.random.default_rng(0)
    source, target = random.normal(1, 1, 5000), random.normal(size=4000)
    exact = fdiv.estimate(source, target, method="rank", order=64, exact=True).plugin
    assert fdiv.transport(source, target, order=64, steps=1).trace[0] == pytest.approx(exact, 0.01)


@pytest.mark.parametrize("law", ["standard_cauchy", "lognormal", "uniform"])
def test_one_column_keeps_its_order_from_any_distance(law):
    random = np.random.default_rng(0)
    source, target = random.normal(1e6, 1e-3, 1000), getattr(random, law)(size=3000)
    points = fdiv.transport(source, target, noise=0).points
    assert points.shape == source.shape
    assert spearmanr(source, points).statistic > 0.9999
    assert ks_2samp(points, target).statistic < 0.015


def bounded(rows, seed):
    random = np.random.default_rng(seed)
    share, amount = random.uniform(size=rows), random.exponential(1e3, rows)
    return np.column_stack([share, amount * share, amount * (random.uniform(size=rows) < 0.7)])


@pytest.mark.parametrize("steps", [1, 400])
@pytest.mark.parametrize("source", [None, bounded(3000, 1) ** 2])
def test_points_stay_in_the_targets_range(source, steps):
    target = bounded(3000, 0)
    points = fdiv.transport(source, target, steps=steps).points
    assert ((target.min(0) <= points) & (points <= target.max(0))).all()


def test_points_gather_at_an_edge_only_if_the_targets_rows_do():
    target = bounded(3000, 0)
    points = fdiv.transport(target).points
    at_edge = (points == target.min(0)).sum(0)
    assert max(at_edge[:2]) <= 1
    assert at_edge[2] > 300
    assert ks_2samp(points[:, 0], target[:, 0]).statistic < 0.02


def test_units_constants_and_an_outlier():
    scale, offset = np.array([1e-5, 1e3]), np.array([0, 1e9])
    target = moons()
    target[0] = 9999
    points = fdiv.transport(np.insert(target * scale + offset, 1, 0.1, axis=1)).points
    assert (points[:, 1] == 0.1).all()
    assert accuracy((points[:, ::2] - offset) / scale, moons(seed=1)) <= 0.55


def test_a_source_of_one_point_spreads():
    assert accuracy(fdiv.transport(np.ones((1500, 2)), moons()).points, moons(seed=1)) <= 0.55


def test_threads_do_not_change_the_result_and_seeds_do():
    target = SHAPES["mixture"](np.random.default_rng(0), 20_000)
    one, many, other = (
        fdiv.transport(target, steps=3, slices=40, threads=threads, seed=seed).points
        for threads, seed in [(1, 0), (4, 0), (1, 1)]
    )
    assert (one == many).all()
    assert (one != other).any()


def test_snapshots():
    seen, source = [], moons(100, seed=1) + 3
    moved = fdiv.transport(source, moons(), steps=7, every=3, callback=lambda *a: seen.append(a))
    assert not moved.converged
    assert [(step, value) for step, _, value in seen] == [(s, moved.trace[s]) for s in (0, 3, 6, 7)]
    assert seen[0][1] == pytest.approx(source, rel=1e-6)
    assert (seen[-1][1] == pickle.loads(pickle.dumps(moved)).points).all()
    with pytest.raises(ZeroDivisionError):
        fdiv.transport(moons(), callback=lambda *_: 1 / 0)


@pytest.mark.parametrize("width", [1, 2])
def test_animation(tmp_path, width):
    target = dict(zip(["<script>", "b"][:width], moons().T, strict=False))
    moved = fdiv.transport(target, particles=50, animate=tmp_path / "flow.svg")
    assert [path.read_text() for path in tmp_path.iterdir()] == [moved.to_svg()]
    picture = ElementTree.fromstring(moved.to_svg())
    assert "across: <script>" in "".join(picture.itertext())
    dots = picture.find(".//{*}animate")
    frames = dots.get("values").split(";")
    assert len(frames) == len(dots.get("keyTimes").split(";")) > 5
    assert {frame.count("M") for frame in frames} == {50}
    assert frames[0] != frames[-1]


@pytest.mark.parametrize(
    ("source", "target", "options", "message"),
    [
        (None, {"a": [0.5, 2, 1], "b": ["x", "y", "x"]}, {}, "'b' holds categories"),
        ([0.5, np.nan], [0.5, 3], {}, "source, row 2, column '0': .* a missing value"),
        ([0.5, 1], [0.5, np.inf], {}, "target, row 2, .* an infinite value"),
        (None, [3, 3, 3], {}, "single point"),
        (None, [], {}, "no rows"),
        ([0.5, 1], [0.5, 3], {"particles": 5}, "without a source"),
        (None, [0.5, 3], {"divergence": "tv"}, "smooth"),
        (None, [0.5, 3], {"every": 0}, "`every`"),
    ],
)
def test_bad_input(source, target, options, message):
    with pytest.raises(ValueError, match=message):
        fdiv.transport(source, target, **options)


@pytest.fixture
def command(tmp_path):
    """Runs `fdiv transport` in a folder that holds target.csv."""
    if not PROGRAM.exists():
        pytest.skip("the command line is not built")
    np.savetxt(tmp_path / "target.csv", moons(), delimiter=",", header='"a, b",=1+1', comments="")

    def run(*arguments, **more):
        line = [PROGRAM.absolute(), "transport", *arguments]
        return subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, **more)

    return run


def test_command_writes_what_python_gives(command, tmp_path):
    expected = fdiv.transport(moons(), steps=20)
    done = command("target.csv", "-o", "out.csv", "--steps=20", "--json", "--animate", "flow.html")
    assert json.loads(done.stdout)["trace"] == pytest.approx(expected.trace)
    names, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert names == ["a, b", "'=1+1"]
    assert (np.array(rows, float) == expected.points).all()
    assert (tmp_path / "flow.html").read_text().startswith("<!doctype html>")
    assert command("target.csv", "-o-", "--steps=20").stdout == (tmp_path / "out.csv").read_text()
    np.save(tmp_path / "source.npy", source := moons(70) + 5)
    np.save(tmp_path / "target.npy", moons())
    assert command("source.npy", "target.npy", "-o", "out.npy").returncode == 0
    assert (np.load(tmp_path / "out.npy") == fdiv.transport(source, moons()).points).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "-o FILE"),
        (["-o", "./target.csv"], "is an input"),
        (["-o", "link.csv"], "is an input"),
        (["-o", "out.csv", "--animate", "target.csv"], "is an input"),
        (["-o", "out.csv", "--animate", "./out.csv"], "a file each"),
        (["-o", "nowhere/out.csv"], "No such file"),
        (["-o", "."], "Is a directory"),
        (["-o", "out.csv.gz"], "not as .gz"),
    ],
)
def test_command_refuses_before_it_writes(command, tmp_path, arguments, message):
    (tmp_path / "link.csv").symlink_to("target.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = command("target.csv", *arguments)
    assert (done.returncode, message in done.stderr) == (2, True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_write_that_fails_leaves_the_old_file(command, tmp_path):
    (tmp_path / "out.csv").write_text("old")
    done = command(
        *("target.csv", "-o", "out.csv", "--steps=1"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        restore_signals=False,  # Python ignores SIGXFSZ, so the write fails as on a full disk
    )
    assert (done.returncode, "cannot write out.csv" in done.stderr) == (2, True)
    assert (tmp_path / "out.csv").read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2
