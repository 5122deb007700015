"""What can be read from an attack's scores without choosing a threshold."""

import math
from collections.abc import Iterator, Sequence
from statistics import NormalDist

import numpy as np

from epsilon_lab.engine.arrays import Flags, Floats
from epsilon_lab.engine.attacks.guessing import Guess
from epsilon_lab.engine.attacks.results import Histogram, Roc
from epsilon_lab.engine.attacks.sides import Sides
from epsilon_lab.engine.measures.intervals import Rate, Z, exact_bounds
from epsilon_lab.engine.measures.logits import LARGEST_LOGIT
from epsilon_lab.engine.records import Interval

_ROC_POINTS, _BINS = 120, 40
_ROUNDING = 1e-9
_SHARES_UNFLAGGED = np.array([0.01, 0.03, 0.1, 0.3, 0.7, 0.9, 0.97, 0.99, 0.997])


class Curve:
    """The share of members found, for each share of non-members that may be flagged."""

    def __init__(self, scores: Floats, sides: Sides) -> None:
        self._sides, self._of_members, self._of_others = sides, scores[sides.member], scores[~sides.member]
        order = np.argsort(-self._of_others)
        self._descending = self._of_others[order]
        self._share_down_to = np.cumsum(sides.others.weights[order]) / sides.others.weights.sum()

    def found_at(self, fpr: float) -> Interval | None:
        """None if that rate is under one non-member. The interval allows for a threshold that rests on a handful."""
        if self._sides.others.size() * fpr < 1 - _ROUNDING:
            return None
        tpr, size = self._sides.members.rate(self._flags(fpr)).interval(), self._size_at(fpr)
        spread = Z * math.sqrt(fpr / size)
        strict = self._sides.members.mean(self._flags(fpr - spread)) if fpr >= spread else 0.0
        lenient = self._sides.members.mean(self._flags(fpr + spread + 1 / size))
        return Interval(
            value=tpr.value,
            low=max(tpr.value - math.hypot(tpr.value - tpr.low, tpr.value - strict), 0),
            high=min(tpr.value + math.hypot(tpr.high - tpr.value, lenient - tpr.value), 1),
        )

    def gaussian_advantage(self, fpr: float, risk: float) -> float:
        """The least advantage of a Gaussian trade-off curve that finds as many members there, but for that risk.

        Such a curve has tpr = Φ(Φ⁻¹(fpr) + μ), and its advantage is 2Φ(μ/2) − 1.
        """
        tpr, size = self._sides.members.rate(self._flags(fpr)), self._size_at(fpr)
        if tpr.share <= fpr:
            return 0.0
        # A threshold that k of n non-members pass is passed by (k + 1) / n of all others.
        (tpr_low, _), (_, fpr_high) = exact_bounds(tpr, risk), exact_bounds(Rate(fpr, size), risk)
        found, found_low, wrong, wrong_high = (
            NormalDist().inv_cdf(min(max(rate, _ROUNDING), 1 - _ROUNDING))
            for rate in (min(tpr.share, 1 - 0.5 / tpr.size), tpr_low, fpr + 1 / size, fpr_high)
        )
        shift = found - wrong - math.hypot(found - found_low, wrong_high - wrong)
        return max(2 * NormalDist().cdf(shift / 2) - 1, 0.0)

    def corners(self) -> Roc:
        places = np.geomspace(1, len(self._descending), _ROC_POINTS).round().astype(int)
        ascending = np.unique(self._descending[places - 1])
        rates = []
        for scores, sample in ((self._of_others, self._sides.others), (self._of_members, self._sides.members)):
            passed = np.bincount(np.searchsorted(ascending, scores), sample.weights, len(ascending) + 1)
            rates.append((*(np.cumsum(passed[:0:-1]) / passed.sum()).round(9).tolist(), 1.0))
        return Roc(fpr=rates[0], tpr=rates[1])

    def _threshold(self, fpr: float) -> float:
        above = np.searchsorted(self._share_down_to, fpr + _ROUNDING, side="right")
        return self._descending[min(int(above), len(self._descending) - 1)]

    def _flags(self, fpr: float) -> Flags:
        return self._of_members > self._threshold(fpr)

    def _size_at(self, fpr: float) -> float:
        return self._sides.others.rate(self._of_others >= self._threshold(fpr)).size


def surely_reached(guesses: Sequence[Guess], sides: Sides, risk: float) -> Roc:
    """The best pairs of an upper bound on a false positive rate and a lower bound on its true positive rate."""
    rates = [sides.rates(flagged) for each in guesses for flagged in _bold_to_careful(each, sides)]
    share = risk / (2 * len(rates))
    pairs = [(exact_bounds(fpr, share)[1], exact_bounds(tpr, share)[0]) for tpr, fpr in rates]
    fprs, tprs = [], [0.0]
    for fpr, tpr in sorted(pairs, key=lambda pair: (pair[0], -pair[1])):
        if tpr > max(fpr, tprs[-1]):
            fprs.append(fpr)
            tprs.append(tpr)
    return Roc(fpr=tuple(fprs), tpr=tuple(tprs[1:]))


def _bold_to_careful(guess: Guess, sides: Sides) -> Iterator[Flags]:
    """These thresholds are set by both sides' scores together, so membership has no say in them."""
    yield guess.flagged
    if guess.scores is not None:
        yield from (guess.scores > cut for cut in np.unique(sides.quantiles(guess.scores, _SHARES_UNFLAGGED)))


def histogram(scores: Floats, member: Flags) -> Histogram:
    # A probability of exactly 0 or 1 has no place on the axis, and would squeeze all others into one bin.
    ordinary = scores[np.abs(scores) < LARGEST_LOGIT / 2]
    low, high = np.quantile(ordinary, [0.005, 0.995]) if len(ordinary) else (0.0, 0.0)
    pad = 0.0 if high - low > 1e-9 * max(abs(high), 1) else max(abs(high), 1) / 2
    edges = np.linspace(low - pad, high + pad, _BINS + 1)
    members, others = (np.histogram(scores[side].clip(edges[0], edges[-1]), edges)[0] for side in (member, ~member))
    return Histogram(edges=edges.tolist(), members=members.tolist(), non_members=others.tolist())
