"""Trains one small generator on the rank loss and on sliced Wasserstein, on a 2-D target and on
the digits, and scores each by fdiv.estimate against rows that training never saw.

python examples/train_generator.py [--picture FILE]      (needs torch and scikit-learn)
"""

import argparse
import time

import numpy as np
import torch
from sklearn.datasets import load_digits, make_moons
from torch import nn

import fdiv
from fdiv.torch import RankLoss

SLICES, BATCH, LATENT = 64, 512, 16


def sliced_wasserstein(x, y):
    directions = nn.functional.normalize(torch.randn(SLICES, x.shape[1]))
    return nn.functional.mse_loss(*((directions @ side.T).sort().values for side in (x, y)))


def targets():
    """For each: rows to train on, rows held out, the generator's last layer, and a blur.

    Generated images fill a surface among the 64 pixels, and real ones a lattice, so any two such
    samples are disjoint and score the most there is. Noise on both sides makes the score telling.
    """
    moons = make_moons(20_000, noise=0.06, random_state=0)[0]
    yield "moons", moons[:10_000], moons[10_000:], nn.Identity(), 0
    images = np.random.default_rng(0).permutation(load_digits().data) / 16
    yield "digits", images[:1200], images[1200:], nn.Sigmoid(), 0.1


def train(loss, rows, last_layer, steps, seed):
    torch.manual_seed(seed)
    rows = torch.tensor(rows, dtype=torch.float32)
    generator = nn.Sequential(
        *(nn.Linear(LATENT, 96), nn.ReLU(), nn.Linear(96, 96), nn.ReLU()),
        *(nn.Linear(96, 96), nn.ReLU(), nn.Linear(96, rows.shape[1]), last_layer),
    )
    optimiser = torch.optim.Adam(generator.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-2, total_steps=steps)
    for _ in range(steps):
        made, real = generator(torch.randn(BATCH, LATENT)), rows[torch.randint(len(rows), [BATCH])]
        optimiser.zero_grad()
        loss(made, real).backward()
        optimiser.step()
        schedule.step()
    return lambda count: generator(torch.randn(count, LATENT)).detach().numpy()


def draw(samples, path):
    import matplotlib.pyplot as plt

    figure, grid = plt.subplots(2, 4, figsize=(11, 4.2), layout="constrained")
    for axes, ((target, maker), rows) in zip(grid.flat, samples.items(), strict=True):
        if target == "moons":
            axes.scatter(*rows.T, s=0.7, c="#1f5fbf", linewidths=0)
            axes.set(title=maker, xlim=(-1.4, 2.4), ylim=(-0.9, 1.4))
        else:
            tiles = np.pad(rows[:40].reshape(5, 8, 8, 8), [(0, 0), (0, 0), (1, 1), (1, 1)])
            axes.imshow(tiles.transpose(0, 2, 1, 3).reshape(50, 80), cmap="gray_r", vmin=0, vmax=1)
        axes.axis("off")
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--picture", help="a file to draw the samples in; needs matplotlib")
    arguments = parser.parse_args()
    losses = {
        "rank loss": RankLoss(slices=SLICES),
        "rank loss, order 256": RankLoss(slices=SLICES, order=256),
        "sliced Wasserstein": sliced_wasserstein,
    }
    samples = {}
    for target, rows, held_out, last_layer, blur in targets():
        samples[target, "held-out rows"] = held_out
        for name, loss in losses.items():
            start = time.process_time()
            sample = train(loss, rows, last_layer, arguments.steps, arguments.seed)
            seconds = time.process_time() - start
            made = samples[target, name] = sample(len(held_out))
            noise = np.random.default_rng(1).normal(0, blur, (2, *made.shape))
            score = fdiv.estimate(made + noise[0], held_out + noise[1], "js")
            low, high = score.interval
            print(f"{target:7}{name:21} js {score.value:.3f} ({low:.3f} to {high:.3f})", end="")
            print(f"  {seconds:.0f} s of processor time", flush=True)
    if arguments.picture:
        draw(samples, arguments.picture)


if __name__ == "__main__":
    main()
