"""Ranges of an amount, which take the place of classes wherever a model is measured.

They are read from all the rows without noise, so nothing that trains or ships may use them.
"""

import math
from itertools import pairwise
from typing import Self

import numpy as np

from epsilon_lab.engine.arrays import Codes, Floats
from epsilon_lab.engine.measures.sample import Sample
from epsilon_lab.engine.phrases import in_full
from epsilon_lab.engine.records import Record

# Each cut is the roundest number between two quantiles. The outer ones set the extremes apart, which leak first.
_CUTS = ((0.035, 0.065), (0.2, 0.3), (0.45, 0.55), (0.7, 0.8), (0.935, 0.965))
_TAILS = (0.01, 0.99)
# In spreads. Smaller errors count in proportion, as LiRA's one variance needs, and larger ones by their logarithm.
_CLOSE = 0.1


class Bands(Record):
    edges: tuple[float, ...]  # The highest amount in each band but the last.
    spread: float  # How far amounts usually lie from their median.
    whole: bool  # They are all whole numbers.

    @classmethod
    def of(cls, amounts: Floats, people: Codes | None = None) -> Self:
        """Of finite amounts that are not all the same."""
        shares = [*np.ravel(_CUTS), *_TAILS, 0.5]
        sample = Sample(len(amounts), people)
        *ends, low, high, median = np.quantile(amounts, shares, method="inverted_cdf", weights=sample.weights).tolist()
        # A cut may move up to just below the next amount, so that on few rows it need not be anyone's own.
        distinct, whole = np.unique(amounts), not (amounts % 1).any()
        below_next = np.minimum(np.nextafter(distinct[1:], -np.inf), distinct[1:] - whole)
        places = np.searchsorted(distinct, ends).clip(max=len(distinct) - 2).reshape(-1, 2)
        edges = {_roundest(distinct[first], below_next[last]) for first, last in places}
        spread = sample.mean(abs(amounts.clip(low, high) - median)) or sample.mean(abs(amounts - median))
        return cls(edges=tuple(sorted(edges)), spread=spread, whole=whole)

    @property
    def names(self) -> tuple[str, ...]:
        ends = (dict.fromkeys([low + self.whole, high]) for low, high in pairwise(self.edges))
        between = (" to ".join(map(in_full, each)) for each in ends)
        return f"up to {in_full(self.edges[0])}", *between, f"over {in_full(self.edges[-1])}"

    def codes(self, amounts: Floats) -> Codes:
        return np.searchsorted(self.edges, amounts).astype(np.int32)

    def closeness(self, amounts: Floats, predictions: Floats) -> Floats:
        """What log-odds of the true class are to a classifier. It falls as the residual grows, and is 0 at a spread."""
        return np.log1p(_CLOSE) - np.log(_CLOSE + abs(amounts - predictions) / self.spread)

    def error(self, closeness: Floats) -> Floats:
        """The size of the residual that has this closeness."""
        return self.spread * np.maximum((1 + _CLOSE) * np.exp(-closeness) - _CLOSE, 0)

    def logits(self, amounts: Floats, predictions: Floats) -> Floats:
        """For attacks: those whose log-odds of each row's own band are its closeness."""
        others = len(self.edges)
        logits = np.full((len(amounts), others + 1), -math.log(others), np.float32)
        logits[np.arange(len(amounts)), self.codes(amounts)] = self.closeness(amounts, predictions)
        return logits


def _roundest(low: float, high: float) -> float:
    """Of the numbers from `low` to `high`, one with the fewest digits."""
    if low <= 0 <= high:
        return 0.0
    middle = float(low + high) / 2
    return next(rounded for digits in range(17) if low <= (rounded := float(f"{middle:.{digits}e}")) <= high)
