"""How well scores put one side of the rows above the other."""

import math
from collections.abc import Sequence

import numpy as np

from epsilon_lab.engine.arrays import Codes, Flags, Floats
from epsilon_lab.engine.measures.intervals import wilson
from epsilon_lab.engine.measures.sample import Sample
from epsilon_lab.engine.records import Interval


def ranks(scores: Floats | Codes, weights: Floats | Flags | None = None) -> Floats:
    """The share of the weight that lies below each score. Equal scores count half."""
    position = np.unique(scores, return_inverse=True)[1]
    weight_at = np.bincount(position, weights)
    return (np.cumsum(weight_at) - weight_at / 2)[position] / weight_at.sum()


def placements(scores: Floats, positive: Flags, weights: Floats | None = None) -> list[Floats]:
    """DeLong's: for the positive rows and then the others, the share of the other side that each outscores."""
    weights = np.ones(len(scores)) if weights is None else weights
    return [ranks(scores, weights * ~side)[side] for side in (positive, ~positive)]


def auc_difference(first: Sequence[Floats], second: Sequence[Floats]) -> tuple[float, float]:
    """From two scores' placements on the same rows, with DeLong's standard error."""
    yes, no = (mine - theirs for mine, theirs in zip(first, second, strict=True))
    return float(yes.mean()), math.sqrt(sum(side.var() / max(len(side) - 1, 1) for side in (yes, no)))


def auc(scores: Floats, positive: Flags, samples: tuple[Sample, Sample] | None) -> Interval:
    """With DeLong's variance, put on Wilson's scale so that it stays between 0 and 1.

    `samples` weigh the positive rows and the others. Without them each row is a person.
    """
    samples = samples or (Sample(int(positive.sum())), Sample(int((~positive).sum())))
    weights = np.empty(len(scores))
    weights[positive], weights[~positive] = (sample.weights for sample in samples)
    beaten = placements(scores, positive, weights)
    value = min(max(samples[0].mean(beaten[0]), 0), 1)
    variance = sum(sample.variance_of_mean(shares) for sample, shares in zip(samples, beaten, strict=True))
    if variance < 1e-18:  # All scores are equal, or the two sides do not overlap.
        return wilson(value, min(sample.size() for sample in samples))
    return wilson(value, value * (1 - value) / variance)
