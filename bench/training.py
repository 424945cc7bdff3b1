"""Small generators, trained for equal processor time on the rank loss and on its peers.

    python bench/training.py [PROBLEM...] [--seeds 10] [--seconds 2] [--losses NAME...]

Each cell has the mean Jensen-Shannon divergence from held-out rows and, where the problem has
modes, the mean number that were kept. The loss's constants were set on the problems of
--development, with other seeds.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
import torch
from scipy.spatial import KDTree
from sklearn import datasets
from torch import Tensor, nn

import fdiv
import real_tables
import shapes
import timing
from fdiv.torch import RankLoss

BATCH, LATENT, HIDDEN, RATES, SCORED_ROWS = 256, 16, 64, (1e-3, 1e-2), 3000

Loss = Callable[[Tensor, Tensor], Tensor]


def sliced_wasserstein(x: Tensor, y: Tensor, slices: int = 32, power: int = 2) -> Tensor:
    directions = nn.functional.normalize(torch.randn(slices, x.shape[1]))
    ordered = ((directions @ side.T).sort().values for side in (x, y))
    return (nn.functional.l1_loss if power == 1 else nn.functional.mse_loss)(*ordered)


def mmd(x: Tensor, y: Tensor, widest: float = 1, kernels: int = 5, root: bool = True) -> Tensor:
    """With a sum of Gaussian kernels whose widths halve from `widest` times y's spread, or with
    none, the energy distance. The gradient is in closed form, which is quicker than autograd's."""
    with torch.no_grad():
        both = torch.cat([x, y])
        signs = torch.cat([x.new_full([len(x)], 1 / len(x)), y.new_full([len(y)], -1 / len(y))])
        lengths = both.square().sum(1)
        squares = torch.addmm(lengths[: len(x), None] + lengths, x, both.T, alpha=-2)
        if kernels:
            rate = 1 / (2 * widest**2 * y.var(0).sum().item())
            slopes = torch.zeros_like(squares)
            for k in range(kernels):
                slopes.add_((squares * (-rate * 4**k)).clamp_(min=-60).exp_(), alpha=rate * 4**k)
        else:
            slopes = squares.clamp_(min=1e-6).rsqrt_().fill_diagonal_(0)
        slopes *= signs
        gradient = (slopes @ both - slopes.sum(1, keepdim=True) * x) / len(x)
        if root:
            gradient /= gradient.norm()
    return (x * gradient).sum()


@dataclass
class Problem:
    rows: np.ndarray
    held_out: np.ndarray
    centres: np.ndarray | None = None
    deviation: float = 0  # of a mode
    blur: float = 0  # rounded values are disjoint from any generator's, so both sides get noise
    last_layer: type[nn.Module] = nn.Identity


def modes(centres: np.ndarray, deviation: float) -> Problem:
    random = np.random.default_rng(0)
    rows = random.normal(random.choice(centres, 20_000 + SCORED_ROWS), deviation)
    return Problem(rows[SCORED_ROWS:], rows[:SCORED_ROWS], centres, deviation)


def ring(count: int, radius: float) -> np.ndarray:
    return shapes.polar(radius, 2 * np.pi * np.arange(count) / count)


def grid(side: int, step: float) -> np.ndarray:
    return step * (np.array(list(product(range(side), repeat=2))) - (side - 1) / 2)


def drawn(shape: Callable[..., np.ndarray]) -> Problem:
    random = np.random.default_rng(0)
    return Problem(shape(random, 20_000), shape(random, SCORED_ROWS))


def split(rows: np.ndarray, **fields) -> Problem:
    rows, held = np.random.default_rng(0).permutation(rows), min(len(rows) // 3, SCORED_ROWS)
    return Problem(rows[held:], rows[:held], blur=0.1, **fields)


def table(name: str) -> Problem:
    rows = real_tables.table(name).select_dtypes("number").dropna().to_numpy(float)
    return split((rows - rows.mean(0)) / rows.std(0))


def patches() -> Problem:
    """Squares of 6 x 6 pixels from a photograph."""
    grey = datasets.load_sample_image("china.jpg")[:426, :636].mean(2) / 255
    squares = grey.reshape(71, 6, 106, 6).swapaxes(1, 2).reshape(-1, 36)
    return split(squares, last_layer=nn.Sigmoid)


REPORTED = {
    "two modes": lambda: modes(np.array([[1.0, 1], [-1, -1]]), 0.05),
    "ring of 8": lambda: modes(ring(8, 2), 0.05),
    "grid of 25": lambda: modes(grid(5, 2), 0.1),
    "moons": lambda: drawn(shapes.moons),
    "digits": lambda: split(datasets.load_digits().data / 16, last_layer=nn.Sigmoid),
    "diamonds": lambda: table("diamonds"),
}
DEVELOPMENT = {
    "pair": lambda: modes(np.array([[3.0, 0, 1], [0, 1, 1]]), 0.08),
    "ring of 5": lambda: modes(ring(5, 1), 0.03),
    "grid of 16": lambda: modes(grid(4, 1.5), 0.07),
    "pinwheel": lambda: drawn(shapes.pinwheel),
    "patches": patches,
    "flights": lambda: table("flights"),
}


def train(loss: Loss, problem: Problem, rate: float, seed: int, seconds: float) -> np.ndarray:
    """Gives as many generated rows as are held out."""
    torch.manual_seed(seed)
    rows = torch.tensor(problem.rows, dtype=torch.float32)
    generator = nn.Sequential(
        *(nn.Linear(LATENT, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, HIDDEN), nn.ReLU()),
        *(nn.Linear(HIDDEN, rows.shape[1]), problem.last_layer()),
    )
    optimiser = torch.optim.Adam(generator.parameters(), rate, fused=True)
    end = time.process_time() + seconds
    while time.process_time() < end:
        made, real = generator(torch.randn(BATCH, LATENT)), rows[torch.randint(len(rows), [BATCH])]
        optimiser.zero_grad()
        loss(made, real).backward()
        optimiser.step()
    return generator(torch.randn(len(problem.held_out), LATENT)).detach().double().numpy()


def modes_kept(made: np.ndarray, problem: Problem) -> int:
    """Those with a tenth of their due share of the rows within three deviations."""
    distances, nearest = KDTree(problem.centres).query(made)
    counts = np.bincount(nearest[distances < 3 * problem.deviation])
    return int(np.sum(counts >= len(made) / len(problem.centres) / 10))


def js(made: np.ndarray, problem: Problem) -> float:
    noise = np.random.default_rng(1).normal(0, problem.blur, (2, *made.shape))
    return fdiv.estimate(made + noise[0], problem.held_out + noise[1], "js", threads=1).value


LOSSES: dict[str, Callable[[], Loss]] = {
    "rank": RankLoss,
    "rank, order 256": partial(RankLoss, order=256),
    "sliced W2": lambda: sliced_wasserstein,
    "sliced W1": lambda: partial(sliced_wasserstein, power=1),
    "MMD": lambda: mmd,
    "energy": lambda: partial(mmd, kernels=0),
}


def score(loss: str, problem: Problem, rate: float, seeds: range, seconds: float) -> str:
    made = [train(LOSSES[loss](), problem, rate, seed, seconds) for seed in seeds]
    cell = f"{np.mean([js(rows, problem) for rows in made]):.3f}"
    if problem.centres is None:
        return cell
    return f"{cell}, {np.mean([modes_kept(rows, problem) for rows in made]):.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="*")
    parser.add_argument("--losses", nargs="+", default=list(LOSSES), choices=LOSSES)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--seconds", type=float, default=2)
    parser.add_argument("--development", action="store_true")
    asked = parser.parse_args()
    problems, first = (DEVELOPMENT, 0) if asked.development else (REPORTED, 100)
    seeds = range(first, first + asked.seeds)
    torch.set_num_threads(1)
    train(
        sliced_wasserstein, DEVELOPMENT["pair"](), RATES[0], 0, 0.1
    )  # PyTorch's first calls are slow
    timing.table("problem", "rate", *asked.losses)
    for name in asked.problems or problems:
        problem = problems[name]()
        for rate in RATES:
            cells = (score(loss, problem, rate, seeds, asked.seconds) for loss in asked.losses)
            timing.row([name, f"{rate:g}", *cells])


if __name__ == "__main__":
    main()
