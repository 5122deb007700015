"""Clipping cuts the errors on a rare outcome most, which bends the probabilities. One more release straightens them.

The correction is a slope and a shift of the log-odds, so it changes no ranking.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.privacy.allowance import Allowance
from epsilon_lab.engine.training.descent import Part
from epsilon_lab.engine.training.table_model import Weights, forward

_GRID = np.arange(-10, 10.1, 1.0)
_NO_CHANGE, _LIKELY_CHANGE = np.array([1.0, 0.0]), np.array([0.3, 0.7])  # Slope and shift.
_LEAST, _MOST = np.array([0.25, -4]), np.array([4, 4])


def score_counts(weights: Weights, parts: Sequence[Part]) -> Floats:
    """[class, grid point]: how many people have about those log-odds.

    A row is divided between its two nearest points, and a person's rows add up to 1. So one person moves the counts by
    at most 1.
    """
    counts = np.zeros((2, len(_GRID)))
    for part in parts:
        place = np.interp(forward(weights, part.inputs).logits[:, 0], _GRID, np.arange(len(_GRID)))
        below = np.minimum(place.astype(np.intp), len(_GRID) - 2)
        for point, share in ((below, below + 1 - place), (below + 1, place - below)):
            np.add.at(counts, (part.labels, point), share * part.portions)
    return counts


def recalibrated(weights: Weights, parts: Sequence[Part], class_weights: Floats, allowance: Allowance) -> Weights:
    """For two classes. It spends the whole allowance."""
    counts = allowance.release(score_counts(weights, parts), sensitivity=1, share=1)
    slope, shift = _fit(counts, allowance.noise(1)).tolist()
    table = weights.table.copy()
    table[:, 0] *= slope
    table[-1, 0] += shift + np.log(class_weights[1] / class_weights[0])
    return Weights(table, weights.mixing * slope)


def _fit(counts: Floats, noise: float) -> Floats:
    """Damped Gauss-Newton steps. Each point weighs by how little chance and noise blur it."""
    clear = counts.sum(axis=0) > 3 * noise
    (no, yes), design = counts[:, clear], np.column_stack([_GRID, np.ones(len(_GRID))])[clear]
    fitted, prior = _NO_CHANGE, _LIKELY_CHANGE**-2
    for _ in range(30):
        chance = expit(design @ fitted)
        spread = (no + yes) * chance * (1 - chance)
        weight = spread / (spread + noise**2 * (chance**2 + (1 - chance) ** 2))
        pull = design.T @ (weight * (yes - (no + yes) * chance)) + prior * (_NO_CHANGE - fitted)
        move = np.linalg.solve((design.T * weight * spread) @ design + np.diag(prior), pull)
        fitted = np.clip(fitted + move / 2, _LEAST, _MOST)
    return fitted
