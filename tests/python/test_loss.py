"""fdiv.loss: its gradient, its minimum, its pull from afar, and bad input."""

import subprocess
import sys

import numpy as np
import pytest

import fdiv

SMOOTH = ["kl", "reverse_kl", "jeffreys", "js", "hellinger2", "chi2", "alpha:1.5", "renyi:0.5"]


def samples(rows=(200, 300), width=3, shift=0.5):
    random = np.random.default_rng(0)
    return random.normal(shift, 1.2, (rows[0], width)), random.normal(size=(rows[1], width))


@pytest.mark.parametrize("shift", [0.5, 30])
@pytest.mark.parametrize("divergence", SMOOTH)
def test_gradients_match_finite_differences(divergence, shift):
    x, y = samples(shift=shift)
    y[0] = 40  # so that the weights of the robust fit matter
    result, step = fdiv.loss(x, y, divergence), 1e-6
    random = np.random.default_rng(1)
    for dx, dy in (random.normal(size=x.shape), 0), (0, random.normal(size=y.shape)):
        up, down = (fdiv.loss(x + h * dx, y + h * dy, divergence).value for h in (step, -step))
        exact = (result.grad_x * dx).sum() + (result.grad_y * dy).sum()
        assert exact == pytest.approx((up - down) / (2 * step), rel=1e-4)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("divergence", SMOOTH)
def test_equal_samples_are_the_minimum(divergence, dtype):
    y = samples()[1].astype(dtype)
    result = fdiv.loss(y[::-1], y, divergence)
    assert 0 <= result.value < 1e-10
    assert result.grad_x.dtype == dtype
    assert max(abs(result.grad_x).max(), abs(result.grad_y).max()) < 1e-7
    assert all(fdiv.loss(y * scale, y, divergence).value > 1e-6 for scale in (0.98, 1.02))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("gap", [3, 10, 1e3, 1e5])
@pytest.mark.parametrize("divergence", ["kl", "js", "reverse_kl"])
def test_pulls_straight_from_afar(divergence, gap, dtype):
    x, y = (side.astype(dtype) for side in samples(width=10, shift=gap))
    pull = fdiv.loss(x, y, divergence, slices=60).grad_x.sum(0)
    assert pull.sum() / np.sqrt(10) > 0.6 * np.linalg.norm(pull) > 1e-3


@pytest.mark.parametrize("scale", [0.01, 1, 3])
@pytest.mark.parametrize("divergence", SMOOTH)
def test_no_gap_is_a_trap(divergence, scale):
    y = np.random.default_rng(0).normal(size=500)
    gaps = np.geomspace(1.5, 1e4, 60)  # within the bulk, a wrong width may pull either way
    pulls = [fdiv.loss(scale * y + gap, y, divergence).grad_x.sum() for gap in gaps]
    assert min(pulls) > 0, gaps[np.less_equal(pulls, 0)]


@pytest.mark.parametrize("order", [64, 256])
@pytest.mark.parametrize("share", [0.5, 0.2])
def test_rows_are_drawn_to_a_missing_mode(share, order):
    """The loss falls all along the way, where the bare divergence first rises."""
    x = np.random.default_rng(0).normal(-1, 0.05, 1000)
    moving = np.arange(len(x)) < share * len(x)
    path = [x + step * moving for step in np.linspace(0, 2, 9)]
    ours, bare = (
        np.diff([fdiv.loss(at, path[-1], order=order, reach=reach).value for at in path])
        for reach in (None, 1e9)
    )
    assert ours.max() < 0 < bare.max()


def test_reach_switches_the_gap_penalty_off():
    x, y = samples(shift=100)
    assert fdiv.loss(x, y, "js", reach=1e9).value <= np.log(2) * 1.001 < fdiv.loss(x, y, "js").value


@pytest.mark.parametrize("start", [(0.0, 1.0), (-60.0, 0.1)])
def test_fitting_a_gaussian_recovers_mean_and_scale(start):
    random = np.random.default_rng(2)
    mean, log_scale = start[0], np.log(start[1])
    for rate in np.geomspace(0.5, 0.002, 1500):
        noise = np.exp(log_scale) * random.normal(size=1000)
        gradient = fdiv.loss(mean + noise, random.normal(3, 2, 1000)).grad_x
        mean -= 8 * rate * gradient.sum()
        log_scale -= rate * np.clip(gradient @ noise, -0.2, 0.2)
    assert (mean, np.exp(log_scale)) == pytest.approx((3, 2), rel=0.02)


@pytest.mark.parametrize(("scale", "offset"), [(1e-5, 0), (1e9, 0), (1, 1e9)])
def test_units_do_not_matter(scale, offset):
    x, y = samples()
    moved = fdiv.loss(x * scale + offset, y * scale + offset)
    assert moved.value == pytest.approx(fdiv.loss(x, y).value, rel=1e-5)


def test_an_outlier_does_not_hide_a_shift():
    x, y = samples((1000, 1000), width=1, shift=3)
    clean = fdiv.loss(x, y).value
    x[0] = y[0] = 9999
    assert fdiv.loss(x, y).value == pytest.approx(clean, rel=0.1)


def test_constants():
    assert fdiv.loss(np.full((50, 2), 7), np.full((10, 2), 7)).value < 1e-20
    apart = fdiv.loss(np.full(5, 2), [1])
    assert apart.value > 1
    assert (apart.grad_x > 0).all()


def test_threads_do_not_change_the_result_and_seeds_do():
    x, y = samples((3000, 2000), width=20)
    one, many = (fdiv.loss(x, y, slices=70, threads=threads) for threads in (1, 4))
    assert one.value == many.value != fdiv.loss(x, y, slices=70, seed=1).value
    assert (one.grad_x == many.grad_x).all()
    assert (one.grad_y == many.grad_y).all()


def test_rows_may_be_images_in_any_layout():
    x, y = samples(width=6)
    images = fdiv.loss(np.asfortranarray(x).reshape(-1, 2, 3), y.reshape(-1, 2, 3))
    assert (images.grad_x == fdiv.loss(x, y).grad_x.reshape(-1, 2, 3)).all()


def test_own_function():
    x, y = samples()
    own, built_in = fdiv.loss(x, y, lambda t: t * np.log(t), threads=4), fdiv.loss(x, y)
    assert own.value == pytest.approx(built_in.value, rel=1e-5)
    assert own.grad_y == pytest.approx(built_in.grad_y, rel=1e-3, abs=1e-9)


@pytest.mark.parametrize(
    ("x", "y", "options", "message"),
    [
        ([[0, 1], [2, np.nan]], [[0, 1]], {}, r"x\[1, 1\] is NaN"),
        ([0, 1], [0, 1, np.inf], {}, r"y\[2, 0\] is infinite"),
        ([0, 1], [0, 1e200], {}, "overflows float64"),
        (np.ma.masked_equal([0, 1], 1), [0], {}, "x has masked values"),
        ([], [1], {}, "x has no rows"),
        ([[], []], [[]], {}, "no columns"),
        (1, 2, {}, "not scalars"),
        ([[0, 1]], [[0, 1, 2]], {}, r"shape \(2,\), but those of y \(3,\)"),
        (["a"], [1], {}, "x must hold real numbers"),
        ([0], [1], {"divergence": "tv"}, "smooth"),
        ([0], [1], {"divergence": "kl,js"}, "one `divergence`"),
        ([0], [1], {"order": 2000}, "up to 1024"),
        ([0], [1], {"exact": True}, "does not apply"),
        ([0], [1], {"columns": ["a"]}, "whole matrices"),
        ([0], [1], {"directions": [[1, 0]]}, "rows of 1 numbers"),
        ([0], [1], {"directions": [[0]]}, "finite and not zero"),
    ],
)
def test_bad_input(x, y, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fdiv.loss(x, y, **options)


def test_frames_must_agree_on_their_columns():
    frame = pytest.importorskip("pandas").DataFrame(samples()[0], columns=list("abc"))
    assert fdiv.loss(frame, frame).value == 0
    with pytest.raises(ValueError, match="by position"):
        fdiv.loss(frame, frame[list("bac")])


def test_torch_is_not_imported():
    code = "import sys, fdiv; fdiv.loss([0], [1]); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
