"""fdiv.torch.RankLoss, on the processor and, where there is one, on a GPU."""

import copy
import pickle
import runpy
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import fdiv

torch = pytest.importorskip("torch", reason="PyTorch is not installed")
slice_loss = runpy.run_path(str(Path(__file__).parents[2] / "bench/dense_loss.py"))["slice_loss"]
RankLoss = fdiv.torch.RankLoss
checkpoint = pytest.importorskip("torch.utils.checkpoint").checkpoint
make_fx = pytest.importorskip("torch.fx.experimental.proxy_tensor").make_fx

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=needs_gpu)])
def device(request):
    return request.param


def batches(device="cpu", rows=(150, 200), width=3, shift=0.5, dtype=torch.float64):
    random = np.random.default_rng(0)
    x, y = random.normal(shift, 1.2, (rows[0], width)), random.standard_t(3, (rows[1], width))
    return [torch.tensor(a, dtype=dtype, device=device, requires_grad=True) for a in (x, y)]


def with_gradients(value, sides):
    return value, *torch.autograd.grad(3 * value, sides)


def assert_near(actual, expected, tolerance):
    for ours, theirs in zip(actual, expected, strict=True):
        assert (ours.cpu() - theirs.cpu()).norm() <= tolerance * theirs.norm().item()


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize(
    ("options", "dense_options", "shift"),
    [
        ({}, {}, 0),
        ({}, {}, 20),
        ({"order": 1}, {}, 1),
        ({"order": 1024, "temperature": 0.1}, {}, 1),
        ({"temperature": 2, "reach": 1}, {}, 3),
        ({}, {"name": "chi2", "f": lambda t: (t - 1) ** 2, "curvature": 2}, 1),
        ({}, {"name": "hellinger2", "f": lambda t: (t.sqrt() - 1) ** 2, "curvature": 0.5}, 9),
    ],
)
def test_agrees_with_the_dense_formula(device, dtype, options, dense_options, shift):
    dense_options = {**options, **dense_options}
    directions = torch.tensor([[1, 0, 0], [0.5, -2, 1]], dtype=torch.float64)
    loss = RankLoss(dense_options.pop("name", "kl"), directions=directions, **options)
    ours, (x, y) = batches(device, shift=shift, dtype=dtype), batches(shift=shift)
    dense = sum(slice_loss(x @ s, y @ s, **dense_options) for s in directions) / 2
    assert_near(with_gradients(loss(*ours), ours), with_gradients(dense, (x, y)), 1e-3)


def test_gradcheck(device):
    sides = batches(device, rows=(7, 9), width=2)
    assert torch.autograd.gradcheck(lambda x, y: RankLoss(slices=3, seed=0)(x, y), sides)


def test_directions_are_fresh_and_repeatable(device):
    x, y = batches(device)
    loss, seeded = RankLoss(), RankLoss(seed=5)
    torch.manual_seed(0)
    first, second = loss(x, y), loss(x, y)
    torch.manual_seed(0)
    assert loss(x, y) == first != second
    arrays = (side.detach().cpu().numpy() for side in (x, y))
    assert seeded(x, y).item() == pytest.approx(fdiv.loss(*arrays, seed=5).value, rel=1e-9)
    copies = copy.deepcopy(seeded), pickle.loads(pickle.dumps(seeded))
    assert copies[0](x, y) == copies[1](x, y) == seeded(x, y) != RankLoss(seed=5)(x, y)


@pytest.mark.parametrize("seed", [None, 3])
@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpointing_repeats_the_directions(device, reentrant, seed):
    def steps(run):
        torch.manual_seed(0)
        (x, y), loss = batches(device), RankLoss(slices=2, seed=seed)

        def block(x, y):
            return loss(x, y) * loss(x, y).sqrt()

        for _ in range(2):
            (run(block, x, y) + 2 * run(block, x, y)).backward()
        return x.grad, y.grad, loss(x, y)

    plain = steps(lambda block, *sides: block(*sides))
    assert_near(steps(partial(checkpoint, use_reentrant=reentrant)), plain, 1e-12)


def test_a_seed_needs_torchs_generator_only_for_checkpointing():
    (x, y), loss, state = batches(), RankLoss(seed=0), torch.get_rng_state()
    loss(x, y).backward()
    assert torch.equal(torch.get_rng_state(), state)
    with pytest.raises(RuntimeError, match="preserve_rng_state"):
        checkpoint(loss, x, y, use_reentrant=False, preserve_rng_state=False).backward()


@pytest.mark.parametrize("seed", [None, 0])
@pytest.mark.parametrize("how", [{}, {"tracing_mode": "fake"}, {"pre_dispatch": True}])
def test_make_fx_is_refused(how, seed):
    with pytest.raises(RuntimeError, match="make_fx cannot trace"):
        make_fx(RankLoss(seed=seed), **how)(*batches())


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("order", [64, 256])
def test_a_generator_keeps_two_modes(order, seed):
    torch.manual_seed(seed)
    layers = torch.nn.Linear(8, 64), torch.nn.ReLU(), torch.nn.Linear(64, 2)
    generator, loss = torch.nn.Sequential(*layers), RankLoss(order=order, slices=8)
    optimiser = torch.optim.Adam(generator.parameters(), 1e-3)
    for _ in range(250):
        real = 2 * torch.randint(2, (256, 1)) - 1 + 0.05 * torch.randn(256, 2)
        optimiser.zero_grad()
        loss(generator(torch.randn(256, 8)), real).backward()
        optimiser.step()
    along = generator(torch.randn(2000, 8)).mean(1)
    assert min((along > 0.5).sum(), (along < -0.5).sum()) > 600


@pytest.mark.parametrize("side", [0, 1])
def test_one_side_alone_needs_a_gradient(device, side):
    sides = batches(device)
    both = torch.autograd.grad(RankLoss(seed=0)(*sides), sides)
    sides[1 - side] = sides[1 - side].detach()
    value = RankLoss(seed=0)(*sides)
    for _ in range(2):
        assert torch.equal(
            torch.autograd.grad(value, sides[side], retain_graph=True)[0], both[side]
        )
    with torch.no_grad():
        assert RankLoss(seed=0)(*sides) == value


def test_half_precision_images_and_views(device):
    x, y = batches(device, width=12, dtype=torch.bfloat16)
    value = RankLoss(seed=0)(x.view(-1, 3, 4).mT, y.view(-1, 3, 4).mT)
    plain = RankLoss(seed=0)(*(a.view(-1, 3, 4).mT.float().reshape(-1, 12) for a in (x, y)))
    assert (value.dtype, value.device) == (torch.float32, x.device)
    assert_near(with_gradients(value, (x, y)), with_gradients(plain, (x, y)), 0)


def test_own_function_and_its_failure(device):
    x, y = batches(device)
    failures = [ZeroDivisionError()]

    def f(t):
        if failures:
            raise failures.pop()
        return (t - 1) ** 2

    loss = RankLoss(f, directions=np.eye(3))
    with pytest.raises(ZeroDivisionError):
        loss(x, y)
    built_in = RankLoss("chi2", directions=np.eye(3))(x, y)
    assert_near(with_gradients(loss(x, y), (x, y)), with_gradients(built_in, (x, y)), 1e-6)


def test_bad_use(device):
    x, y = batches(device)
    with pytest.raises(TypeError, match="no option named 'slice'"):
        RankLoss(slice=3)
    with pytest.raises(TypeError, match="must be tensors"):
        RankLoss()(x, [1.0])
    with pytest.raises(ValueError, match="y has no rows"):
        RankLoss()(x, y[:0])
    with pytest.raises(ValueError, match="y is on meta"):
        RankLoss()(x, y.to("meta"))
    with pytest.raises(RuntimeError, match=r"not with torch\.func"):
        torch.vmap(RankLoss())(x[None], y[None])
    with pytest.raises(RuntimeError, match="no second derivative"):
        torch.autograd.grad(RankLoss()(x, y), x, create_graph=True)
