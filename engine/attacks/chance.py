"""What an attack scores by luck: its advantage if membership were shuffled among the same rows."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from epsilon_lab.engine.arrays import Codes, Flags, Floats
from epsilon_lab.engine.measures.intervals import design_effect
from epsilon_lab.engine.measures.ranking import ranks

_ROUNDING = 1e-9


class Luck(NamedTuple):
    """The hypergeometric law of the advantage. With people, the rows count for fewer by their design effect."""

    advantages: Floats  # Ascending.
    at_least: Floats  # The chance of that advantage or more, then a last 0.

    @classmethod
    def of(cls, flagged: Flags, member: Flags, people: Codes | None) -> "Luck":
        effect = design_effect(flagged, people)
        members, others = (max(round(np.count_nonzero(side) / effect), 1) for side in (member, ~member))
        picks = round(np.count_nonzero(flagged) / len(flagged) * (members + others))
        hits = np.arange(max(picks - others, 0), min(picks, members) + 1.0)
        k = hits[:-1]
        steps = np.log((members - k) * (picks - k) / ((k + 1) * (others - picks + k + 1)))
        log_weights = np.concatenate([[0], np.cumsum(steps)])
        weights = np.exp(log_weights - log_weights.max())
        at_least = np.cumsum(weights[::-1])[::-1]
        return cls(hits / members - (picks - hits) / others, np.append(at_least / at_least[0], 0))

    def p_value(self, advantage: float) -> float:
        return float(self.at_least[max(int(np.searchsorted(self.advantages, advantage + _ROUNDING)) - 1, 0)])

    def band(self) -> float:
        """The 95th percentile."""
        return float(self.advantages[np.argmax(self.at_least[1:] <= 0.05)])


def band_of_largest(classes: Sequence[Luck]) -> float:
    """The 95th percentile of the largest advantage among independent classes."""
    floor = max(luck.band() for luck in classes)
    candidates = np.unique(np.concatenate([luck.advantages[luck.at_least[:-1] > 1e-9] for luck in classes]))
    candidates = candidates[candidates >= floor]
    none_above = np.ones(len(candidates))
    for luck in classes:
        none_above *= 1 - luck.at_least[np.searchsorted(luck.advantages, candidates + _ROUNDING)]
    return float(candidates[np.argmax(none_above >= 0.95)])


def rank_p_value(scores: Floats, member: Flags, people: Codes | None) -> float:
    """Mann and Whitney's test that members score higher. It needs no threshold, so a badly placed one hides nothing."""
    centred = ranks(scores) - 0.5
    share, rows = member.mean(), len(member)
    variance = share * (1 - share) * (centred @ centred) * rows / (rows - 1) * design_effect(centred, people)
    if variance < _ROUNDING:
        return 1.0
    # Heavy ties leave a few rows to decide, where the normal law is too generous: discount the largest single step.
    excess = centred[member].sum() - np.diff(np.unique(centred)).max()
    return math.erfc(excess / math.sqrt(2 * variance)) / 2
