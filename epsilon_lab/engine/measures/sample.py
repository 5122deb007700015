"""Rows as a sample of people. Everyone weighs the same however many rows they have, and is one draw."""

import numpy as np

from epsilon_lab.engine.arrays import Codes, Flags, Floats
from epsilon_lab.engine.measures.intervals import Rate


def among(people: Codes | None, rows: Flags | Codes) -> Codes | None:
    return None if people is None else people[rows]


class Sample:
    def __init__(self, rows: int, people: Codes | None = None) -> None:
        """Without `people`, each row is a person."""
        self.person = None if people is None else np.unique(people, return_inverse=True)[1]
        self.people = rows if self.person is None else int(self.person.max(initial=-1)) + 1
        self.weights: Floats = np.ones(rows) if self.person is None else 1 / np.bincount(self.person)[self.person]
        self._plain = self.people == rows

    def reweigh(self, factors: Flags | Floats) -> None:
        self.weights, self._plain = self.weights * factors, False

    def of(self, rows: Flags | Codes) -> "Sample":
        """People weigh equally again, among those who have such rows."""
        return Sample(len(self.weights[rows]), among(self.person, rows))

    def mean(self, values: Flags | Floats) -> float:
        return float((self.weights * values).sum() / self.weights.sum())

    def per_person(self, values: Floats) -> Floats:
        """Each person's sum."""
        return values if self.person is None else np.bincount(self.person, values).astype(np.float64)

    def size(self, residuals: Floats | None = None) -> float:
        """How many independent rows of equal weight would give a mean as steady, for values with these residuals.

        With none, or where nothing shows how alike a person's rows are, the rows are taken for copies.
        """
        if self._plain:
            return self.people
        if residuals is None or not residuals.any():
            residuals = np.ones(len(self.weights))
        total, weighted = self.weights.sum(), self.weights * residuals
        if_independent = total**2 / (self.weights @ self.weights)
        between_people = np.square(self.per_person(weighted)).sum()
        if between_people == 0:
            return float(if_independent)
        return float(min((weighted * residuals).sum() * total / between_people, if_independent))

    def variance_of_mean(self, values: Floats) -> float:
        residuals = values - self.mean(values)
        return self.mean(residuals**2) / self.size(residuals)

    def rate(self, flags: Flags | Floats) -> Rate:
        share = self.mean(flags)
        return Rate(share, self.size(flags - share))
