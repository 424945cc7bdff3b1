"""Other estimators of KL(P || Q), as a careful user would set them up, on one thread."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.neighbors import NearestNeighbors
from sklearn.neural_network import MLPClassifier

from zoo import Array


def standardised(p: Array, q: Array) -> tuple[Array, Array]:
    both = np.concatenate([p, q])
    return (p - both.mean(0)) / both.std(0), (q - both.mean(0)) / both.std(0)


def neighbours(p: Array, q: Array, seed: int, k: int = 5) -> float:
    """The ratio of distances to the k-th neighbour, with a little noise to break ties."""
    rng = np.random.default_rng(seed)
    p, q = (x + rng.normal(0, 1e-9, x.shape) for x in standardised(p, q))
    search = NearestNeighbors(algorithm="kd_tree" if p.shape[1] < 8 else "brute")
    within = search.fit(p).kneighbors(p, k + 1)[0][:, -1]
    across = search.fit(q).kneighbors(p, k)[0][:, -1]
    return float(p.shape[1] * np.log(across / within).mean() + np.log(len(q) / (len(p) - 1)))


def by_classifier(classifier: Any, p: Array, q: Array, seed: int) -> float:
    """The mean over P of the out-of-fold log odds, from five folds."""
    in_p = np.arange(len(p) + len(q)) < len(p)
    folds = StratifiedKFold(5, shuffle=True, random_state=seed)
    odds = cross_val_predict(
        classifier, np.concatenate([p, q]), in_p, cv=folds, method="predict_proba"
    )[in_p].clip(1e-9)
    return float(np.log(odds[:, 1] / odds[:, 0]).mean() - np.log(len(p) / len(q)))


def trees(p: Array, q: Array, seed: int) -> float:
    """Early stopping is on at every size: without it, small samples are badly overfitted."""
    boosted = HistGradientBoostingClassifier(early_stopping=True, random_state=seed)
    return by_classifier(boosted, p, q, seed)


def network(p: Array, q: Array, seed: int) -> float:
    perceptron = MLPClassifier((64, 64), early_stopping=True, random_state=seed)
    return by_classifier(perceptron, *standardised(p, q), seed)


def mine(p: Array, q: Array, seed: int, steps: int = 3000, batch: int = 256) -> float:
    """The Donsker-Varadhan objective, at its best on a held-out fifth of the rows."""
    import torch

    torch.set_num_threads(1)
    torch.manual_seed(seed)
    x, y = (torch.tensor(side, dtype=torch.float32) for side in standardised(p, q))
    (x_held, x), (y_held, y) = ((side[: len(side) // 5], side[len(side) // 5 :]) for side in (x, y))
    linear, relu = torch.nn.Linear, torch.nn.ReLU
    critic = torch.nn.Sequential(
        linear(x.shape[1], 64), relu(), linear(64, 64), relu(), linear(64, 1)
    )
    adam = torch.optim.Adam(critic.parameters(), 1e-3)
    best, best_step, partition = 0.0, 0, 1.0
    for step in range(1, steps + 1):
        on_p, on_q = (critic(side[torch.randint(len(side), (batch,))]) for side in (x, y))
        weight = on_q.clamp(max=40).exp().mean()
        partition = 0.9 * partition + 0.1 * weight.item()  # the moving average of the paper
        adam.zero_grad()
        (weight / partition - on_p.mean()).backward()
        adam.step()
        if step % 50 == 0:
            with torch.no_grad():
                held = critic(x_held).mean() - critic(y_held).logsumexp(0) + np.log(len(y_held))
            if held.item() > best:
                best, best_step = held.item(), step
            if step >= best_step + 500:
                break
    return best


PEERS: dict[str, Callable[[Array, Array, int], float]] = {
    "neighbours": neighbours,
    "trees": trees,
    "network": network,
    "MINE": mine,
}
