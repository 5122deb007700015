"""A model's scores on some of its rows.

A figure is given as one value per row: their mean is the figure, and varies between samples as it does.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from epsilon_lab.engine.arrays import Codes, Flags, Floats
from epsilon_lab.engine.measures.gauges import Measure
from epsilon_lab.engine.measures.intervals import Z
from epsilon_lab.engine.measures.logits import log_odds
from epsilon_lab.engine.measures.ranking import placements
from epsilon_lab.engine.measures.sample import Sample, among
from epsilon_lab.engine.records import Interval
from epsilon_lab.engine.training.outputs import Outputs


@dataclass(frozen=True)
class ScoredRows:
    logits: Floats
    labels: Codes
    sample: Sample
    amounts: Floats | None = None  # With them, the labels are bands and the logits are of no use here.
    predictions: Floats | None = None

    @classmethod
    def of(cls, model: Outputs, rows: Flags | Codes) -> "ScoredRows":
        labels = model.labels[rows]
        raw = (None if each is None else each[rows] for each in (model.amounts, model.predictions))
        return cls(model.logits[rows], labels, Sample(len(labels), among(model.people, rows)), *raw)

    @classmethod
    def held_out(cls, model: Outputs) -> "ScoredRows":
        return cls.of(model, ~model.member)

    def part(self, rows: Flags | Codes) -> "ScoredRows":
        """Of classes."""
        return ScoredRows(self.logits[rows], self.labels[rows], self.sample.of(rows))

    @property
    def present(self) -> list[int]:
        return np.unique(self.labels).tolist()

    @property
    def rarer_class(self) -> int:
        """Of two."""
        return int(self.sample.mean(self.labels == 1) <= 0.5)

    def right(self) -> Flags:
        return self.logits.argmax(axis=1) == self.labels

    def guessed(self) -> Flags:
        """Whether always naming the commonest class is right."""
        return self.labels == np.bincount(self.labels, self.sample.weights).argmax()

    def errors(self) -> tuple[Floats, Floats]:
        """Of the model, and of always predicting these rows' mean."""
        assert self.amounts is not None and self.predictions is not None
        return abs(self.amounts - self.predictions), abs(self.amounts - self.sample.mean(self.amounts))

    def r2(self) -> Interval:
        """One less a ratio of two mean squares. The interval is from its logarithm, which is less skewed."""
        own, guessed = np.square(self.errors())
        of_own, of_guessed = self.sample.mean(own), self.sample.mean(guessed)
        if not (of_own and of_guessed):
            return Interval(**dict.fromkeys(("value", "low", "high"), float(of_guessed > 0)))
        ratio = of_own / of_guessed
        factor = math.exp(Z * math.sqrt(self.sample.variance_of_mean(own / of_own - guessed / of_guessed)))
        return Interval(value=1 - ratio, low=1 - ratio * factor, high=1 - ratio / factor)

    def gain(self, measure: Measure) -> Floats:
        """Over guessing. One class alone cannot be ranked, and one amount alone leaves nothing to explain."""
        if measure == "r2":
            own, guessed = np.square(self.errors())
            return (guessed - own) / (self.sample.mean(guessed) or math.inf)
        if measure == "auc" and len(self.present) > 1:
            return self.auc - 0.5
        return self.right() - 1.0 * self.guessed()

    @cached_property
    def auc(self) -> Floats:
        return self.ranking(self.present)

    def ranking(self, classes: Sequence[int]) -> Floats:
        """The AUC of each of these classes against the rest, averaged, by DeLong's placements."""
        values = np.zeros(len(self.labels))
        for label in classes:
            inside = self.labels == label
            above_others, above_class = placements(self._odds(label), inside, self.sample.weights)
            share, area = self.sample.mean(inside), np.average(above_others, weights=self.sample.weights[inside])
            values[inside] += area + (above_others - area) / share
            values[~inside] += area + (1 - above_class - area) / (1 - share)
        return values / len(classes)

    def ranked_highest(self, label: int) -> Floats:
        """1 for the rows that look most like that class, as many as it has. Ties at the edge share what is left."""
        position = np.unique(-self._odds(label), return_inverse=True)[1]
        weight_at = np.bincount(position, self.sample.weights)
        left = self.sample.weights[self.labels == label].sum() - (np.cumsum(weight_at) - weight_at)
        return (left / weight_at).clip(0, 1)[position]

    def _odds(self, label: int) -> Floats:
        return log_odds(self.logits, np.full(len(self.labels), label))


def mean_interval(values: Floats, sample: Sample, least: float = 0, most: float = 1) -> Interval:
    value, half = sample.mean(values), Z * math.sqrt(sample.variance_of_mean(values))
    return Interval(value=value, low=max(value - half, least), high=min(value + half, most))
