"""Choose a threshold or a view on some rows, and apply it to others.

Rows are dealt into nine folds, and each fold is judged by the rule that did best on the next four. Two halves that
choose for each other would share their luck, which makes intervals too narrow. Here no two folds choose for each other.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.arrays import Codes, Flags, Floats
from epsilon_lab.engine.attacks.sides import Sides

FOLDS = 9
_CHOOSERS = np.isin((np.arange(FOLDS) - np.arange(FOLDS)[:, None]) % FOLDS, np.arange(1, FOLDS // 2 + 1))
_THRESHOLD_QUANTILES = np.array([0.01, 0.025, *np.linspace(0.05, 0.95, 37), 0.975, 0.99])


def deal_folds(odds: Floats, people: Codes | None) -> Codes:
    """By person, or else by rank of confidence, so that the order of a file's rows does not matter."""
    if people is not None:
        return np.unique(people, return_inverse=True)[1] % FOLDS
    folds = np.empty(len(odds), np.intp)
    folds[np.argsort(odds, kind="stable")] = np.arange(len(odds)) % FOLDS
    return folds


def threshold_levels(scores: Floats) -> Codes:
    """[1, rows]: how many of the candidate thresholds each score exceeds."""
    return np.searchsorted(np.unique(np.quantile(scores, _THRESHOLD_QUANTILES, method="lower")), scores)[None]


def choose(levels: NDArray[Any], sides: Sides, folds: Codes, cost_of_others: float = 1) -> Flags:
    """`levels` is [views, rows] of small whole numbers. A rule flags the rows above some level in one view."""
    cuts = max(int(levels.max()), 1)
    cell = (folds * 2 + sides.member) * (cuts + 1)
    counts = np.stack([np.bincount(cell + view, sides.weights, FOLDS * 2 * (cuts + 1)) for view in levels])
    counts = np.einsum("fg,vgml->fmvl", _CHOOSERS, counts.reshape(len(levels), FOLDS, 2, cuts + 1))
    at_least = np.cumsum(counts[..., ::-1], axis=-1)[..., ::-1]
    rates = at_least[..., 1:] / np.maximum(at_least[..., :1], 1e-300)
    # Rounded, so that the order in which weights were summed breaks no tie.
    advantages = (rates[:, 1] - cost_of_others * rates[:, 0]).reshape(FOLDS, -1).round(12)
    view, cut = np.divmod(advantages.argmax(axis=1), cuts)
    return levels[view[folds], np.arange(len(folds))] > cut[folds]
