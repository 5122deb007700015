"""Choose a threshold, a view or an attack on some rows, and apply it to others.

Rows are dealt into nine folds, and each fold is judged by the rule that did best on the next four. Two halves that
choose for each other would share their luck, which makes intervals too narrow. Here no two folds choose for each other.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.arrays import Codes, Flags, Floats

FOLDS = 9
_CHOOSERS = np.isin((np.arange(FOLDS) - np.arange(FOLDS)[:, None]) % FOLDS, np.arange(1, FOLDS // 2 + 1))
_THRESHOLD_QUANTILES = np.array([0.01, 0.025, *np.linspace(0.05, 0.95, 37), 0.975, 0.99])


class Choice(NamedTuple):
    flagged: Flags
    promise: Floats  # Per fold, the advantage of its rule on the folds that chose it.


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


def choose(levels: NDArray[Any], member: Flags, folds: Codes) -> Choice:
    """`levels` is [views, rows] of small whole numbers. A rule flags the rows above some level in one view."""
    cuts = max(int(levels.max()), 1)
    cell = (folds * 2 + member) * (cuts + 1)
    counts = np.stack([np.bincount(cell + view, minlength=FOLDS * 2 * (cuts + 1)) for view in levels])
    counts = np.einsum("fg,vgml->fmvl", _CHOOSERS, counts.reshape(len(levels), FOLDS, 2, cuts + 1))
    at_least = np.cumsum(counts[..., ::-1], axis=-1)[..., ::-1]
    rates = at_least[..., 1:] / np.maximum(at_least[..., :1], 1)
    advantages = (rates[:, 1] - rates[:, 0]).reshape(FOLDS, -1)
    view, cut = np.divmod(advantages.argmax(axis=1), cuts)
    return Choice(levels[view[folds], np.arange(len(folds))] > cut[folds], advantages.max(axis=1))


def strongest(choices: list[Choice], folds: Codes) -> tuple[int, Flags]:
    """Judge each fold by the attack that promised most. Returns the attack chosen most often, and the flags."""
    winners = np.argmax([choice.promise for choice in choices], axis=0)
    flagged = np.stack([choice.flagged for choice in choices])[winners[folds], np.arange(len(folds))]
    return int(np.bincount(winners).argmax()), flagged
