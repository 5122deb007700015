"""Members and non-members, weighted so that only membership sets them apart."""

from functools import cached_property

import numpy as np

from epsilon_lab.engine.arrays import Codes, Flags, Floats
from epsilon_lab.engine.measures.intervals import Rate
from epsilon_lab.engine.measures.sample import Sample, among

FEWEST_PER_SIDE = 5  # A class with fewer members or non-members has "too few rows".


class Sides:
    def __init__(self, member: Flags, people: Codes | None = None, classes: Codes | None = None) -> None:
        """Give each row's class where the split may not be random: non-members then get the members' mix of classes."""
        self.member, self.people, self.classes = member, people, classes
        self.members, self.others = (Sample(int(side.sum()), among(people, side)) for side in (member, ~member))
        self.uncompared = 0.0  # The share of members left out, since no non-member is of their class.
        if classes is not None and self.measurable and classes.min() < classes.max():
            self._match_classes(classes[member], classes[~member])

    def of(self, rows: Codes) -> "Sides":
        return Sides(self.member[rows], among(self.people, rows), among(self.classes, rows))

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
