"""The pooled score: what other clients' Gaussian releases agree on.

Curves are averaged, each weighted by how little noise, chance and its client's own ways should blur it. The average is
then shrunk to the share of it that the releases have in common, so that noise fades, and so does whatever unrelated
clients say. Bends are judged apart from straight lines and categories, since many tables have none.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from epsilon_lab.engine.aggregation.curves import Curves, category_codes, curves_from, number_bins
from epsilon_lab.engine.aggregation.model import FARTHEST
from epsilon_lab.engine.aggregation.release import GaussianRelease, Release
from epsilon_lab.engine.aggregation.target import Target
from epsilon_lab.engine.arrays import Codes, Floats

_BETWEEN_CLIENTS, _CHANCE, _NOISE = 0.15, 300, 3000
# Clipping bends even a straight line. Bends begin to count, and count in full, at these shares of the lines' variance.
_REAL_BENDS = np.array([0.025, 0.06])
_HALF_CLEAR = 0.3  # The total weight of releases whose score is half noise.
_EDGES_FROM = 5  # So many of the heaviest releases lend their edges. Under a declared schema all have the same.
_UNSEEN_ROWS = 5  # Spread over a column's bins, for values that the target has yet to see.


def weight(release: Release) -> float:
    """One over the variance of its model around the one that all clients share. It reads only size and epsilon."""
    return 1 / (_BETWEEN_CLIENTS + _CHANCE / release.rows + (_NOISE / (release.rows * release.epsilon)) ** 2)


class PooledScore(NamedTuple):
    slopes: Floats  # On the target's scaled features.
    edges: list[Floats]
    effects: list[Floats]  # By bin for each number, then by code for each category.
    clarity: float  # From 0 to 1: how far the releases together should rise above their noise.

    def curves(self, factor: float = 1) -> Curves:
        return curves_from(self.edges, [factor * each for each in self.effects])


class _Part(NamedTuple):
    """One column's line, bends or categories, in every release."""

    values: Floats  # [releases, bins], centred on the target's rows.
    shares: Floats  # Of the target's rows, by bin.

    @classmethod
    def of(cls, effects: Sequence[Sequence[float] | Floats], codes: Codes) -> "_Part":
        values = np.array(effects)
        shares = np.bincount(codes, minlength=values.shape[1]) + _UNSEEN_ROWS / values.shape[1]
        shares /= shares.sum()
        return cls(values - (values @ shares)[:, None], shares)


class Consensus:
    """The releases side by side, on the same bins."""

    def __init__(self, target: Target, releases: Sequence[GaussianRelease]) -> None:
        self._weights, self._width = np.array([weight(release) for release in releases]), target.schema.width
        heaviest = np.argsort(-self._weights)[:_EDGES_FROM]
        self._edges, self._lines, self._bends = [], [], []
        for at, curves in enumerate(zip(*(release.curves.numbers for release in releases), strict=True)):
            edges = np.unique([edge for which in heaviest for edge in curves[which].edges])
            middles = np.r_[(edges[1:] + edges[:-1]) / 2, np.nan]
            effects = [np.array(curve.effects)[number_bins(middles, curve.edges)] for curve in curves]
            values, shares = _Part.of(effects, number_bins(target.sample[:, at], edges))
            line = np.nan_to_num((middles - target.scaler.centres[at]) / target.scaler.scales[at])
            line = line.clip(-FARTHEST, FARTHEST) - shares @ line.clip(-FARTHEST, FARTHEST)
            slopes = values @ (shares * line) / (shares @ line**2 + 1e-9)
            self._edges.append(edges)
            self._lines.append(_Part(slopes[:, None], np.ones(1)))
            self._bends.append(_Part(values - np.outer(slopes, line), shares))
        by_column = zip(*(release.curves.categories for release in releases), strict=True)
        self._categories = list(map(_Part.of, by_column, category_codes(target.sample, target.schema)))

    def score(self, used: Sequence[bool]) -> PooledScore:
        """From the releases that are `used`, of which there is at least one."""
        total = float(self._weights @ used)
        weights = self._weights * used / total
        count, (straight, _) = len(self._lines), _agreed([*self._lines, *self._categories], weights)
        slopes = np.zeros(self._width)
        slopes[:count] = [slope for (slope,) in straight[:count]]
        bends, variance = _agreed(self._bends, weights)
        real = np.interp(variance / (slopes @ slopes + 1e-12), _REAL_BENDS, (0, 1))
        return PooledScore(
            slopes, self._edges, [*(real * each for each in bends), *straight[count:]], total / (total + _HALF_CLEAR)
        )


def _agreed(parts: Sequence[_Part], weights: Floats) -> tuple[list[Floats], float]:
    """Weighted means, shrunk, and the variance that two different releases have in common. That is no noise."""
    means = [weights @ part.values for part in parts]
    whole = sum(part.shares @ mean**2 for part, mean in zip(parts, means, strict=True)) + 1e-12
    with_itself = sum(weights**2 @ part.values**2 @ part.shares for part in parts)
    pairs = 1 - weights @ weights
    common = float(np.clip((whole - with_itself) / pairs, 0, whole) if pairs > 1e-6 else whole)
    return [mean * common / whole for mean in means], common
