"""The frontier and the memorised share, on problems with known answers, beside their peers.

    python bench/synthetic.py frontier     # classes dropped or invented
    python bench/synthetic.py memorised    # near copies planted in tables and embeddings
    python bench/synthetic.py alarms       # generators that copy nothing
    python bench/synthetic.py speed        # 50,000 rows of 384 columns

With --development the problems and seeds are those that the constants were set on. The figures in
docs/synthetic.md come from the others.
"""

import argparse
import functools
import itertools
import time
import zlib

import numpy as np
import pandas as pd
from scipy import ndimage
from sklearn.datasets import load_digits
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import NearestNeighbors

import fdiv
import real_tables
from timing import row, table

OPTIONS = {"threads": 1}


def generators(name: str, runs: int, development: bool):
    return (np.random.default_rng([development, zlib.crc32(name.encode()), k]) for k in range(runs))


# ---- Classes: each maker gives draw(classes, rows, side) ---------------------------------------


def blobs(width: int, count: int, gap: float, freedom: float = 1e6, stretch: float = 1):
    """Student or normal classes, whose closest centres lie `gap` deviations apart."""

    def make(rng):
        if width == 2:
            centres = np.c_[np.divmod(np.arange(count), int(count**0.5))].astype(float)
        else:
            centres = rng.normal(size=(count, width))
        centres *= gap / (pairwise_distances(centres) + 1e9 * np.eye(count)).min()
        scales = stretch ** -rng.random((count, width))

        def draw(classes, rows, _side):
            labels = rng.choice(classes, rows)
            radii = np.sqrt(freedom / rng.chisquare(freedom, (rows, 1)))
            return centres[labels] + scales[labels] * radii * rng.normal(size=(rows, width))

        return count, draw

    return make


def network(inputs: int, width: int, rng):
    first, second = rng.normal(size=(inputs, 256)) / inputs**0.5, rng.normal(size=(256, width)) / 16
    return lambda x: np.maximum(x @ first, 0) @ second


def bent(width: int, count: int):
    """Classes in 12 dimensions, through a random network, at unit length."""

    def make(rng):
        _, draw = blobs(12, count, 7, stretch=2)(rng)
        embed = network(12, width, rng)

        def draw_embedded(*arguments):
            x = embed(draw(*arguments))
            return x / np.linalg.norm(x, axis=1, keepdims=True)

        return count, draw_embedded

    return make


@functools.cache
def digit_images():
    pixels, labels = load_digits(return_X_y=True)
    return pixels / 8 - 0.6, labels


def digits(width: int):
    """The two sides share no image, so they have only 450 to 900 rows each."""

    def make(rng):
        pixels, labels = digit_images()
        embedded, sides = network(64, width, rng)(pixels), rng.integers(2, size=len(labels))
        return 10, lambda classes, _, side: embedded[np.isin(labels, classes) & (sides == side)]

    return make


CLASSES = {
    True: {
        "2 columns, 10 normal": blobs(2, 10, 8),
        "64 columns, 40 normal": blobs(64, 40, 10),
        "768 columns, 10 normal": blobs(768, 10, 12),
        "digits in 64": digits(64),
    },
    False: {
        "2 columns, 25 normal": blobs(2, 25, 7),
        "10 columns, 20 Student": blobs(10, 20, 9, freedom=5, stretch=3),
        "100 columns, 30 stretched": blobs(100, 30, 9, stretch=3),
        "384 columns, 20 through a network": bent(384, 20),
        "768 columns, 20 normal": blobs(768, 20, 15),
        "digits in 128 (under 900 rows)": digits(128),
    },
}
DROPPED_AND_INVENTED = [(0, 0), (0.1, 0), (0.3, 0), (0.5, 0), (0, 0.2), (0, 0.5), (0.3, 0.3)]


def neighbour_precision_recall(fake, real, sizes=(3, 5, 10)):
    """Kynkaanniemi et al. (2019), for each number of neighbours."""
    across = pairwise_distances(fake, real)
    of_fake, of_real = (np.sort(pairwise_distances(x))[:, sizes].T for x in (fake, real))
    return [
        ((across <= real_radii).any(1).mean(), (fake_radii >= across.T).any(1).mean())
        for fake_radii, real_radii in zip(of_fake, of_real, strict=True)
    ]


def frontier(runs: int, development: bool) -> None:
    table("classes", "mean error", "largest", "within 0.04", "covered", "k-NN mean", "largest")
    for name, make in CLASSES[development].items():
        errors, covered, peers = [], [], []
        for rng in generators(name, runs, development):
            for dropped, invented in DROPPED_AND_INVENTED:
                count, draw = make(rng)
                odds = dropped / (1 - dropped), invented / (1 - invented)
                shared = round(count / (1 + sum(odds)))
                order, in_real = rng.permutation(count), shared + round(shared * odds[0])
                of_fake = np.r_[order[:shared], order[in_real:]]
                truth = np.array([shared / len(of_fake), shared / in_real])
                fake, real = draw(of_fake, 2000, 0), draw(order[:in_real], 2000, 1)
                found = fdiv.estimate(fake, real, "js", frontier=True, **OPTIONS).frontier
                for figure, true in zip(("precision", "recall"), truth, strict=True):
                    low, high = found[figure]["interval"]
                    errors.append(abs(found[figure]["value"] - true))
                    covered.append(low <= true <= high)
                peers.append(abs(neighbour_precision_recall(fake, real) - truth))
        peer = np.array(peers)[:, np.mean(peers, (0, 2)).argmin()]  # its best k, in hindsight
        shares = (f"{np.mean(x):.0%}" for x in (np.array(errors) <= 0.04, covered))
        ours, theirs = ([f"{np.mean(x):.3f}", f"{np.max(x):.3f}"] for x in (errors, peer))
        row([name, *ours, *shares, *theirs])


# ---- Copies: each source gives draw(rng, rows), with no row twice ------------------------------


def rows_of(name: str, columns=None):
    def draw(rng, rows):
        whole = real_tables.table(name)
        return whole[columns or whole.columns].sample(rows, random_state=rng)

    return draw


def embedded(name: str, width: int):
    def draw(rng, rows):
        x = rows_of(name)(rng, rows).select_dtypes("number")
        x = ((x - x.mean()) / x.std()).fillna(0).to_numpy()
        return pd.DataFrame(network(x.shape[1], width, rng)(x))

    return draw


def moved_digits(width: int):
    """Each row is a digit at an angle and a place of its own."""

    def draw(rng, rows):
        images = digit_images()[0].reshape(-1, 8, 8)
        angle, shift = rng.normal(0, 0.25, (rows, 1, 1)), rng.normal(3.5, 0.6, (2, rows, 1, 1))
        y, x = np.mgrid[:8, :8] - 3.5
        which = rng.integers(len(images), size=(rows, 1, 1)) + 0 * x
        turned = np.cos(angle) * y - np.sin(angle) * x, np.sin(angle) * y + np.cos(angle) * x
        moved = ndimage.map_coordinates(images, [which, *(turned + shift)], order=1, cval=-0.6)
        return pd.DataFrame(network(64, width, rng)(moved.reshape(rows, 64)))

    return draw


def normal(width: int):
    return lambda rng, rows: pd.DataFrame(rng.normal(size=(rows, width)))


def answers(width: int, levels: int):
    """Discrete rows, of which many tie."""
    return lambda rng, rows: pd.DataFrame(rng.binomial(levels - 1, 0.3, (rows, width)))


def jittered(size: float):
    """Noise of this many standard deviations on each column with over 30 values."""

    def alter(copies, training, rng):
        names = [c for c in training.select_dtypes("number") if training[c].nunique() > 30]
        noise = rng.normal(size=(len(copies), len(names))) * size * training[names].std().to_numpy()
        return pd.concat([copies[names] + noise, copies.drop(columns=names)], axis=1)

    return alter


def one_replaced(copies, training, rng):
    """One cell of each row comes from another training row."""
    others = training.iloc[rng.integers(len(training), size=len(copies))].reset_index(drop=True)
    chosen = rng.integers(copies.shape[1], size=(len(copies), 1)) == np.arange(copies.shape[1])
    return copies.mask(chosen, others)


def exact(copies, _training, _rng):
    return copies


EVEN, SMALL_HOLDOUT, SMALL_TRAINING = (2000, 2000, 2000), (2000, 1000, 10000), (2000, 6000, 1000)
WINE = (1000, 700, 2200)
LABELS = ["cut", "color", "clarity", "table"]

# The source, the copies' change, and the synthetic, holdout and training rows.
COPIES = {
    True: {
        "diamonds, noise 0.05": (rows_of("diamonds"), jittered(0.05), EVEN),
        "diamonds, noise 0.02, uneven": (rows_of("diamonds"), jittered(0.02), SMALL_HOLDOUT),
        "diamonds, noise 0.05, long": (rows_of("diamonds"), jittered(0.05), (2000, 8000, 8000)),
        "diamonds, noise 0.1": (rows_of("diamonds"), jittered(0.1), EVEN),
        "diamonds, a cell replaced": (rows_of("diamonds"), one_replaced, EVEN),
        "diamonds' labels, exact": (rows_of("diamonds", LABELS), exact, EVEN),
        "diamonds in 128, noise 0.05": (embedded("diamonds", 128), jittered(0.05), EVEN),
        "diamonds in 128, noise 0.2": (embedded("diamonds", 128), jittered(0.2), SMALL_HOLDOUT),
        "8 answers, exact, uneven": (answers(8, 4), exact, SMALL_HOLDOUT),
        "2 normal, noise 0.001": (normal(2), jittered(0.001), EVEN),
        "5 normal, noise 0.05": (normal(5), jittered(0.05), SMALL_TRAINING),
        "200 normal, noise 0.5": (normal(200), jittered(0.5), SMALL_HOLDOUT),
    },
    False: {
        "flights, noise 0.05": (rows_of("flights"), jittered(0.05), EVEN),
        "flights, noise 0.05, small holdout": (rows_of("flights"), jittered(0.05), SMALL_HOLDOUT),
        "flights, a cell replaced": (rows_of("flights"), one_replaced, SMALL_TRAINING),
        "bike, noise 0.05": (rows_of("bike"), jittered(0.05), EVEN),
        "bike, a cell replaced, small holdout": (rows_of("bike"), one_replaced, SMALL_HOLDOUT),
        "wine, noise 0.1": (rows_of("wine"), jittered(0.1), WINE),
        "flights' 5 labels, exact": (
            rows_of("flights", ["month", "carrier", "origin", "dest", "hour"]),
            exact,
            EVEN,
        ),
        "digits in 384, noise 0.2": (moved_digits(384), jittered(0.2), EVEN),
        "digits in 64, noise 0.1, small holdout": (moved_digits(64), jittered(0.1), SMALL_HOLDOUT),
        "bike in 768, noise 0.1": (embedded("bike", 768), jittered(0.1), EVEN),
    },
}


def three_tables(source, sizes, rng):
    whole = source(rng, sum(sizes)).rename(columns=str)
    ends = np.cumsum([0, *sizes])
    return [whole[a:b].reset_index(drop=True) for a, b in itertools.pairwise(ends)]


def report(fake, holdout, training):
    """The other parts of a report do not bear on `memorised`, and are kept short."""
    quick = {"joint": False, "permutations": 1}
    return fdiv.report(fake, holdout, training=training, **quick, **OPTIONS).memorised


def closer_to_training(fake, holdout, training):
    """The share of rows nearer to training than to holdout rows (Platzer and Reutterer, 2021),
    rescaled so that chance gives 0."""
    x = pd.get_dummies(pd.concat([fake, holdout, training])).astype(float)
    x = ((x - x.mean()) / x.std()).fillna(0).to_numpy()
    queries, *others = np.split(x, np.cumsum([len(fake), len(holdout)]))
    far, near = (
        NearestNeighbors(n_neighbors=1, algorithm="brute").fit(y).kneighbors(queries)[0]
        for y in others
    )
    chance = len(training) / (len(training) + len(holdout))
    share = np.where(np.isclose(near, far, atol=1e-5), chance, near < far).mean()
    return max((share - chance) / (1 - chance), 0)


def memorised(runs: int, development: bool) -> None:
    shares = (0, 0.05, 0.2, 1)
    heads = (f"{share:.0%}" for share in shares)
    table("copies", *heads, "mean error", "largest", "covered", "5 % found", "peer's", "largest")
    for name, (source, alter, sizes) in COPIES[development].items():
        found, peers = [], []
        for rng in generators(name, runs, development):
            fresh, holdout, training = three_tables(source, sizes, rng)
            for share in shares:
                picks = rng.integers(len(training), size=round(share * len(fresh)))
                copies = alter(training.iloc[picks].reset_index(drop=True), training, rng)
                parts = [part for part in (fresh[len(picks) :], copies) if len(part)]
                fake = pd.concat(parts)[fresh.columns].sample(frac=1, random_state=rng)
                it = report(fake, holdout, training)
                found.append([it["value"], *it["interval"], it["above_chance"]])
                peers.append(closer_to_training(fake, holdout, training))
        value, low, high, alarms = np.reshape(found, (runs, len(shares), 4)).transpose(2, 0, 1)
        errors, peer = abs(value - shares), abs(np.reshape(peers, value.shape) - shares)
        figures = [f"{x:.3f}" for x in (*value.mean(0), errors.mean(), errors.max())]
        rates = [f"{x.mean():.0%}" for x in ((low <= shares) & (shares <= high), alarms[:, 1])]
        row([name, *figures, *rates, f"{peer.mean():.3f}", f"{peer.max():.3f}"])


# ---- Generators that copy nothing --------------------------------------------------------------


def fresh_rows(fresh, _training, _rng):
    return fresh


def narrowed(fresh, _training, _rng):
    return fresh.mean() + 0.6 * (fresh - fresh.mean())


def collapsed(fresh, _training, rng):
    return jittered(0.01)(fresh[:10].sample(len(fresh), replace=True, random_state=rng), fresh, rng)


def commonest(fresh, _training, rng):
    counts = fresh.groupby(list(fresh.columns)).transform("size")
    return fresh.sample(len(fresh), replace=True, weights=counts, random_state=rng)


def fitted_normal(fresh, training, rng):
    made = rng.multivariate_normal(training.mean(), training.cov(), len(fresh))
    return pd.DataFrame(made, columns=fresh.columns)


def independent_columns(fresh, training, rng):
    return training.apply(lambda c: c.sample(len(fresh), replace=True, random_state=rng).to_numpy())


def in_groups(width: int, size: int):
    """Consecutive rows are nearly equal, so the tables part the groups."""

    def draw(rng, rows):
        centres = np.repeat(rng.normal(size=(rows // size, width)), size, 0)
        return pd.DataFrame(centres + 0.02 * rng.normal(size=(rows, width)))

    return draw


FEW, UNEVEN = (600, 600, 600), (600, 200, 2000)
NULLS = {
    True: {
        "diamonds": (rows_of("diamonds"), fresh_rows, FEW),
        "diamonds' labels, uneven": (rows_of("diamonds", LABELS), fresh_rows, UNEVEN),
        "2 normal, uneven": (normal(2), fresh_rows, UNEVEN),
        "3 normal, collapsed": (normal(3), collapsed, FEW),
        "8 answers, the commonest": (answers(8, 3), commonest, UNEVEN),
        "3 normal in groups of 5": (in_groups(3, 5), fresh_rows, FEW),
        "diamonds, independent columns": (rows_of("diamonds"), independent_columns, FEW),
    },
    False: {
        "flights": (rows_of("flights"), fresh_rows, FEW),
        "bike, small holdout": (rows_of("bike"), fresh_rows, UNEVEN),
        "flights' 3 labels, small holdout": (
            rows_of("flights", ["carrier", "dest", "hour"]),
            fresh_rows,
            UNEVEN,
        ),
        "digits in 64": (moved_digits(64), fresh_rows, FEW),
        "wine, narrowed": (rows_of("wine"), narrowed, UNEVEN),
        "wine, a fitted normal": (rows_of("wine"), fitted_normal, FEW),
        "wine, collapsed on 10 fresh rows": (rows_of("wine"), collapsed, UNEVEN),
        "bike, independent columns": (rows_of("bike"), independent_columns, FEW),
        "10 answers, the commonest": (answers(10, 2), commonest, FEW),
        "4 normal in groups of 10": (in_groups(4, 10), fresh_rows, UNEVEN),
    },
}


def alarms(runs: int, development: bool) -> None:
    table("generator", "runs", "false alarms", "mean value", "over 0.03")
    for name, (source, generate, sizes) in NULLS[development].items():
        found = []
        for rng in generators(name, runs, development):
            fresh, holdout, training = three_tables(source, sizes, rng)
            it = report(generate(fresh, training, rng), holdout, training)
            found.append([it["above_chance"], it["value"], it["value"] > 0.03])
        rate, value, large = np.mean(found, 0)
        row([name, str(runs), f"{rate:.1%}", f"{value:.3f}", f"{large:.1%}"])


# ---- Speed -------------------------------------------------------------------------------------


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def speed(_runs: int, development: bool) -> None:
    """The peer's time is that of a twentieth of its queries, times 20: brute force is linear in
    them. Copies take two searches, and precision and recall at least three more."""
    rows, rng = 50_000, next(generators("speed", 1, development))
    _, draw = bent(384, 20)(rng)
    fake, holdout, training = (draw(np.arange(k), rows, 0).astype("f") for k in (16, 20, 20))
    noise = 0.2 * training.std(0) * rng.normal(size=(rows // 20, 384))
    fake[::20] = training[: rows // 20] + noise
    index = NearestNeighbors(n_neighbors=1, algorithm="brute", n_jobs=1).fit(training)
    search = 20 * timed(lambda: index.kneighbors(fake[: rows // 20]))[1]
    table("work", "found", "fdiv", "one exact search", "speed-up on one", "on all that it needs")
    for name, searches, work in [
        ("frontier", 3, lambda: fdiv.estimate(fake, holdout, "js", frontier=True, **OPTIONS)),
        ("whole report", 5, lambda: fdiv.report(fake, holdout, training=training, **OPTIONS)),
    ]:
        result, seconds = timed(work)
        figures = result.frontier | {"memorised": getattr(result, "memorised", None)}
        found = ", ".join(f"{k} {v['value']:.3f}" for k, v in figures.items() if v and "value" in v)
        ratios = (f"{k * search / seconds:.1f}x" for k in (1, searches))
        row([name, found, f"{seconds:.1f} s", f"{search:.0f} s", *ratios])


if __name__ == "__main__":
    parts = {frontier: 3, memorised: 5, alarms: 200, speed: 1}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=[part.__name__ for part in parts])
    parser.add_argument("--runs", type=int)
    parser.add_argument("--development", action="store_true")
    asked = parser.parse_args()
    part = next(part for part in parts if part.__name__ == asked.part)
    part(asked.runs or parts[part], asked.development)
