"""What an attack scores by luck: its advantage if membership were shuffled among the same people."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from epsilon_lab.engine.arrays import Flags, Floats
from epsilon_lab.engine.attacks.sides import Sides
from epsilon_lab.engine.measures.ranking import ranks

_ROUNDING = 1e-9


class ChanceLaw(NamedTuple):
    """The hypergeometric law of the advantage, on as many independent rows as each side is worth."""

    advantages: Floats  # Ascending.
    at_least: Floats  # The chance of that advantage or more, then a last 0.

    @classmethod
    def of(cls, flagged: Flags, sides: Sides) -> "ChanceLaw":
        share = np.average(flagged, weights=sides.weights)
        members, others = (max(round(size), 1) for size in _sizes(flagged - share, sides))
        tpr, fpr = sides.members.mean(flagged[sides.member]), sides.others.mean(flagged[~sides.member])
        picks = round(tpr * members + fpr * others)
        hits = np.arange(max(picks - others, 0), min(picks, members) + 1.0)
        k = hits[:-1]
        steps = np.log((members - k) * (picks - k) / ((k + 1) * (others - picks + k + 1)))
        log_weights = np.concatenate([[0], np.cumsum(steps)])
        weights = np.exp(log_weights - log_weights.max())
        at_least = np.cumsum(weights[::-1])[::-1]
        return cls(hits / members - (picks - hits) / others, np.append(at_least / at_least[0], 0))

    def p_value(self, advantage: float) -> float:
        return float(self.at_least[max(int(np.searchsorted(self.advantages, advantage + _ROUNDING)) - 1, 0)])


def chance_band(laws: Sequence[ChanceLaw]) -> float:
    """The 95th percentile of the largest of these advantages, if independent. Attacks that agree stay lower."""
    advantages = np.concatenate([law.advantages for law in laws])
    # Lowering the band past one possible advantage multiplies the chance that none is above it by one factor.
    factors = np.concatenate([np.diff(-np.log1p(-law.at_least.clip(max=1 - _ROUNDING))) for law in laws])
    descending = np.argsort(-advantages)
    return float(advantages[descending[np.argmax(np.cumsum(factors[descending]) < math.log(0.95))]])


def rank_p_value(scores: Floats, sides: Sides) -> float:
    """Mann and Whitney's test that members score higher. It needs no threshold, so a badly placed one hides nothing."""
    centred, rows = ranks(scores, sides.weights) - 0.5, len(scores)
    per_row = sum(1 / size for size in _sizes(centred, sides))
    spread = np.average(centred**2, weights=sides.weights) * rows / (rows - 1)
    if spread < _ROUNDING:
        return 1.0
    lead = sides.members.mean(centred[sides.member]) - sides.others.mean(centred[~sides.member])
    # Heavy ties leave a few rows to decide, where the normal law is too generous: discount the largest single step.
    lead -= np.diff(np.unique(centred)).max() * per_row
    return math.erfc(lead / math.sqrt(2 * spread * per_row)) / 2


def _sizes(residuals: Floats, sides: Sides) -> tuple[float, float]:
    return sides.members.size(residuals[sides.member]), sides.others.size(residuals[~sides.member])
