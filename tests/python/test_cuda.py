"""The CUDA build of the loss, against the processor's. tests/sanitize_gpu.sh runs these too."""

import subprocess
import sys

import numpy as np
import pytest

import fdiv
from fdiv import _cuda

torch = pytest.importorskip("torch", reason="PyTorch is not installed")
RankLoss = fdiv.torch.RankLoss

pytestmark = [
    pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device"),
    pytest.mark.skipif(not _cuda.IS_BUILT, reason="fdiv was built without FDIV_CUDA"),
]


@pytest.fixture(autouse=True, params=["kept", "exact"])
def workspace(request, monkeypatch):
    """In a workspace of the exact size, a sanitizer sees what a kept one would hide."""
    if request.param == "exact":
        monkeypatch.setattr(fdiv.torch, "_KEPT_BYTES", 0)


def batches(rows=(500, 700), width=5, shift=0.4, dtype=torch.float32):
    random = torch.Generator().manual_seed(0)
    x, y = (torch.randn(count, width, generator=random).to(dtype) for count in rows)
    return 1.2 * x + shift, y * y.abs().sqrt()


def step(loss, x, y):
    sides = x.detach().requires_grad_(), y.detach().requires_grad_()
    value = loss(*sides)
    return value.detach(), *torch.autograd.grad(-2 * value, sides)


def assert_matches(x, y, **options):
    """In float32 the GPU may be a few times as far from the float64 result as the processor is."""
    on_gpu, on_host, exact = (
        step(RankLoss(seed=1, **options), *sides)
        for sides in [(x.cuda(), y.cuda()), (x, y), (x.double(), y.double())]
    )
    least = 2e-5 if x.dtype == torch.float32 else 1e-9
    for ours, theirs, truth in zip(on_gpu, on_host, exact, strict=True):
        assert ours.is_cuda
        allowed = least * truth.norm() + 4 * (theirs - truth).norm() + 1e-12
        assert (ours.cpu() - truth).norm() <= allowed


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize(
    ("rows", "width", "options"),
    [
        ((1, 3), 1, {}),
        ((33, 31), 2, {"slices": 3, "order": 1}),
        ((1000, 2305), 32, {"slices": 40}),
        ((4096, 4096), 33, {"slices": 300, "directions": "random"}),
        ((140_001, 35_002), 3, {"slices": 2}),
        ((9000, 300), 4, {"slices": 2, "order": 1024, "temperature": 0.1}),
        ((300, 300), 2, {"directions": [[1, 0], [3, -4]]}),
    ],
)
def test_shapes_and_options(rows, width, options, dtype):
    assert_matches(*batches(rows, width, dtype=dtype), **options)


@pytest.mark.parametrize("shift", [0.4, 30])
@pytest.mark.parametrize(
    "divergence", ["reverse_kl", "jeffreys", "js", "hellinger2", "chi2", "alpha:1.5", "renyi:2"]
)
def test_divergences(divergence, shift):
    assert_matches(*batches(shift=shift, dtype=torch.float64), divergence=divergence, slices=4)


def test_every_row_in_one_knot_span():
    assert_matches(torch.full((300_000, 1), 1.5).double(), torch.ones(300_000, 1).double())


def test_results_repeat_to_the_bit():
    x, y = (side.cuda() for side in batches((50_000, 50_000)))
    first, second = (step(RankLoss(seed=0, slices=8), x, y) for _ in range(2))
    assert all(map(torch.equal, first, second))


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("bad", [torch.nan, torch.inf])
def test_a_number_that_is_not_finite_gives_nan(side, bad):
    sides = batches()
    sides[side][7, 2] = bad
    assert step(RankLoss(slices=2), *(each.cuda() for each in sides))[0].isnan()


def test_a_step_never_waits_and_keeps_to_its_stream():
    x, y = (side.cuda() for side in batches())
    expected = step(RankLoss(seed=0), x + 1, y)
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        step(RankLoss(seed=0), x + 2, y)  # fills the stream's memory pool
        torch.cuda.synchronize()
        torch.cuda._sleep(500_000_000)
        found = step(RankLoss(seed=0), x + 1, y)
        assert not stream.query()
    stream.synchronize()
    assert all(map(torch.equal, found, expected))


def test_a_graph_draws_fresh_directions_at_each_replay():
    x, y = (side.cuda() for side in batches())
    loss, graph = RankLoss(), torch.cuda.CUDAGraph()
    plain = step(loss, x, y)[0].item()
    with torch.cuda.graph(graph):
        value = step(loss, x, y)[0]
    values = {graph.replay() or value.item() for _ in range(3)}
    assert len(values) == 3
    assert all(0.5 * plain < each < 2 * plain for each in values)


def test_given_directions_outlive_their_loss_in_a_graph():
    x, y = (side.cuda() for side in batches())
    directions, graph = np.eye(5), torch.cuda.CUDAGraph()
    loss = RankLoss(directions=directions)
    plain = step(loss, x, y)[0].item()
    with torch.cuda.graph(graph):
        value = step(loss, x, y)[0]
    directions[:] = np.nan
    del loss, directions
    graph.replay()
    assert value.item() == plain


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="there is no second card")
def test_no_context_is_left_on_another_card():
    code = """if True:
        import sys, torch, fdiv.torch
        fdiv.torch.RankLoss()(*torch.randn(2, 99, 3, device="cuda:1")).item()
        sys.exit(torch._C._cuda_hasPrimaryContext(0))
    """
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_repeated_steps_see_new_data_directions_and_options():
    """On the same addresses, which is where launches are replayed."""
    x, y = batches(dtype=torch.float64)
    on_gpu = x.cuda(), y.cuda()
    for turn in range(24):
        options = {"seed": turn, "slices": 2 + turn // 16, "order": 8 + turn}
        options["divergence"] = "js" if turn % 2 else "kl"
        on_gpu[0].copy_(x.add_(0.1))
        found = [each.cpu() for each in step(RankLoss(**options), *on_gpu)]
        torch.testing.assert_close(found, list(step(RankLoss(**options), x, y)))
