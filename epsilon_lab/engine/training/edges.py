"""Where to cut a numeric column into bins, read off noisy histograms so that no bounds need be known.

The first histogram has fixed bins, one for each order of magnitude. Each later one divides what was found so far into
about equal parts. Only `find_edges` reads values, and only through `Allowance.histogram`.
"""

from typing import NamedTuple

import numpy as np

from epsilon_lab.engine.arrays import Codes, Floats
from epsilon_lab.engine.data.scaling import FIRST_EDGES, Scale
from epsilon_lab.engine.privacy.allowance import Allowance
from epsilon_lab.engine.training.magnitudes import IS_ZERO, believed_counts

_MOST_BINS = 32
_MOST_ROUNDS = 4
# As multiples of the noise on a count: the people that make another round worth its share, and those in each bin.
_PEOPLE_PER_ROUND, _PEOPLE_PER_BIN = 15, 4
_PEOPLE_PER_ROUND_TO_WHITEN = 5  # Whitening needs a column's spread, which one round gives only roughly.

_ZERO = float(FIRST_EDGES[1:][IS_ZERO][0])  # Values nearer to 0 than this count as 0.
_BESIDE_ZERO = np.array([-1, 1e-3, 1, 32, 1e3, 1e5])


class Distribution(NamedTuple):
    """`counts[i]` people, spread evenly from `points[i]` to `points[i + 1]`."""

    points: Floats
    counts: Floats

    def between(self, edges: Floats) -> Floats:
        return np.diff(np.interp(edges, self.points, np.r_[0, np.cumsum(self.counts)]))

    def quantiles(self, levels: Floats) -> Floats:
        return np.interp(levels * self.counts.sum(), np.r_[0, np.cumsum(self.counts)], self.points)

    @property
    def scale(self) -> Scale:
        body = self.quantiles(np.linspace(0.03, 0.97, 40))
        return Scale(float(body.mean()), max(float(body.std()), _ZERO))


def bins_of(values: Floats, edges: Floats) -> Codes:
    """Values beyond the edges fall in the end bins."""
    return np.searchsorted(edges[1:-1], values, side="right")


def find_edges(
    values: Floats, people: int, allowance: Allowance, share: float, *, whiten: bool = False
) -> tuple[Floats, Distribution]:
    """`values` holds one for each person, NaN where missing. `people` is their public or noisy number."""
    present = values[~np.isnan(values)]
    per_round = _PEOPLE_PER_ROUND_TO_WHITEN if whiten else _PEOPLE_PER_ROUND
    rounds = int(np.clip(people / (per_round * allowance.noise(share) + 1e-9), 1, _MOST_ROUNDS))
    noise = allowance.noise(share / rounds)

    def noisy_counts(edges: Floats) -> Floats:
        return allowance.histogram(bins_of(present, edges), len(edges) - 1, share=share / rounds)

    found = Distribution(FIRST_EDGES, believed_counts(noisy_counts(FIRST_EDGES), noise, people))
    for _ in range(rounds - 1):
        edges = _cut(found, int(np.clip(people / (_PEOPLE_PER_BIN * noise + 1e-9), 4, _MOST_BINS)))
        found = _refined(found, edges, noisy_counts(edges), noise)
    return _cut(found, _MOST_BINS), found


def _refined(found: Distribution, edges: Floats, counts: Floats, noise: float) -> Distribution:
    """Move each bin's count towards the new one, as far as the noise allows, and keep its shape inside."""
    points = np.union1d(found.points, edges)
    pieces, bins = found.between(points), bins_of(points[:-1], edges)
    before = np.bincount(bins, pieces, len(counts)) + 1e-9
    after = before + (np.maximum(counts, 1e-3) - before) * before**2 / (before**2 + noise**2)
    return Distribution(points, pieces * (after / before)[bins])


def _cut(found: Distribution, bins: int) -> Floats:
    """Quantiles, but with an order of magnitude weighing as the root of its count, so that a long tail gets bins too.

    Zero has a bin of its own, since it often means "none".
    """
    magnitude = bins_of(found.points[:-1], FIRST_EDGES)
    totals = np.bincount(magnitude, found.counts, len(IS_ZERO))
    weights = found.counts * np.where(IS_ZERO, 0, (totals + 1e-9) ** -0.5)[magnitude]
    levels = np.linspace(1e-9, 1 - 1e-9, bins + 1)
    edges = Distribution(found.points, weights).quantiles(levels) if weights.any() else _BESIDE_ZERO
    return np.unique(np.r_[edges, _ZERO * np.array([-2, -1, 1, 2])] if totals[IS_ZERO].any() else edges)
