"""How well scores put one side of the rows above the other."""

import numpy as np

from epsilon_lab.engine.arrays import Codes, Flags, Floats
from epsilon_lab.engine.measures.intervals import among, design_effect, units, wilson
from epsilon_lab.engine.records import Interval


def ranks(scores: Floats) -> Floats:
    """From 0 to 1; equal scores share their middle rank."""
    _, position, counts = np.unique(scores, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[position] / len(scores)


def placements(scores: Floats, positive: Flags) -> list[Floats]:
    """DeLong's: for the positive rows and then the others, the share of the other side that each outscores."""
    overall = ranks(scores) * len(scores)
    return [(overall[side] - ranks(scores[side]) * side.sum()) / (~side).sum() for side in (positive, ~positive)]


def auc(scores: Floats, positive: Flags, people: Codes | None) -> Interval:
    """With DeLong's variance, put on Wilson's scale so that it stays between 0 and 1."""
    sides, beaten = (positive, ~positive), placements(scores, positive)
    value = float(np.clip(beaten[0].mean(), 0, 1))
    variance = sum(
        shares.var() / len(shares) * design_effect(shares, among(people, side))
        for shares, side in zip(beaten, sides, strict=True)
    )
    if variance < 1e-18:  # All scores are equal, or the two sides do not overlap.
        return wilson(value, min(units(int(side.sum()), among(people, side)) for side in sides))
    return wilson(value, value * (1 - value) / float(variance))
