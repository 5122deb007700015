"""Members and non-members, weighted so that only membership sets them apart."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.arrays import Codes, Flags, Floats
from epsilon_lab.engine.measures.intervals import Rate
from epsilon_lab.engine.measures.sample import Sample, among

FEWEST_PER_SIDE = 5  # A class with fewer members or non-members has "too few rows".


class Sides:
    def __init__(self, member: Flags, people: Codes | None = None, labels: NDArray[Any] | None = None) -> None:
        """Give each row's label where the split may not be random: non-members then get the members' mix of them.

        Floats are amounts. A model's error changes with the amount even inside a band, so they are matched finely.
        """
        classes = _slices(labels, member) if labels is not None and labels.dtype.kind == "f" else labels
        self.member, self.people, self.classes, self._labels = member, people, classes, labels
        self.members, self.others = (Sample(int(side.sum()), among(people, side)) for side in (member, ~member))
        self.uncompared = 0.0  # The share of members left out, since no non-member is of their class.
        if classes is not None and self.measurable and classes.min() < classes.max():
            self._match_classes(classes[member], classes[~member])

    def of(self, rows: Codes) -> "Sides":
        return Sides(self.member[rows], among(self.people, rows), among(self._labels, rows))

    @property
    def measurable(self) -> bool:
        return min(self.members.people, self.others.people) >= FEWEST_PER_SIDE and self.uncompared < 1

    @cached_property
    def weights(self) -> Floats:
        """Per row."""
        weights = np.empty(len(self.member))
        weights[self.member], weights[~self.member] = self.members.weights, self.others.weights
        return weights

    def rates(self, flagged: Flags) -> tuple[Rate, Rate]:
        """The true and the false positive rate."""
        return self.members.rate(flagged[self.member]), self.others.rate(flagged[~self.member])

    def quantiles(self, scores: Floats, shares: Floats) -> Floats:
        return np.quantile(scores, shares, weights=self.weights, method="inverted_cdf")

    def _match_classes(self, of_members: Codes, of_others: Codes) -> None:
        count = int(max(of_members.max(), of_others.max())) + 1
        # Classes with a handful of non-members are compared as one, or those few rows would carry great weight.
        rare = np.bincount(of_others, minlength=count) < FEWEST_PER_SIDE
        of_members, of_others = (np.where(rare[side], count, side) for side in (of_members, of_others))
        wanted = np.bincount(of_members, self.members.weights, count + 1)
        present = np.bincount(of_others, self.others.weights, count + 1)
        self.uncompared = float(wanted[present == 0].sum() / wanted.sum())
        self.members.reweigh(present[of_members] > 0)
        self.others.reweigh(wanted[of_others] / present[of_others])


def _slices(amounts: Floats, member: Flags) -> Codes:
    """Each with enough non-members. More rows show a smaller difference between the sides, so they get more slices."""
    others = np.sort(amounts[~member])
    step = max(2 * FEWEST_PER_SIDE, math.isqrt(len(others)) // 3)
    edges = np.unique(others[step - 1 : len(others) - step : step])
    # An amount that many share, such as 0, is a slice of its own.
    shared = edges[np.searchsorted(others, edges, "right") - np.searchsorted(others, edges) >= step]
    return np.searchsorted(np.union1d(edges, np.nextafter(shared, -np.inf)), amounts)
