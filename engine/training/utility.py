"""How useful a model is on held-out rows, and how much of the no-DP model's gain over guessing it keeps.

People weigh equally in every figure.
"""

import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from epsilon_lab.engine.arrays import Codes, Flags, Floats, rows_by_code
from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.measures.intervals import Z, allowing_for_choice
from epsilon_lab.engine.measures.logits import log_odds
from epsilon_lab.engine.measures.ranking import placements
from epsilon_lab.engine.measures.sample import Sample, among
from epsilon_lab.engine.records import Interval, Record
from epsilon_lab.engine.training.experiment import ExperimentTask, TrainModel
from epsilon_lab.engine.training.outputs import Outputs

Measure = Literal["accuracy", "auc"]
_FEWEST_PEOPLE = 5


class Utility(Record):
    accuracy: Interval
    train_accuracy: float
    majority_accuracy: float  # Of always naming the commonest class.
    balanced_accuracy: float
    auc: Interval | None  # Each class against the rest, averaged. Measured where the label is lopsided.
    no_dp_accuracy: Interval
    measure: Measure
    # The share of the no-DP model's gain over guessing, by `measure`. It is 0 for a model no better than guessing, and
    # None if the no-DP model is not clearly better than that either.
    kept: Interval | None


class Cost(Record):
    """A model beside its baseline, on the held-out rows of one class or group."""

    score: Interval
    no_dp_score: Interval
    loss: Interval  # Their difference, row by row. Its lower end allows for the number of groups.


class MeasureUtility(ExperimentTask[Utility]):
    method_version = 2
    shareable = True

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return [TrainModel(experiment=self.experiment), TrainModel(experiment=self.experiment.baseline)]

    def run(self, results: Results) -> Utility:
        model, baseline = (results[task] for task in self.needs(results))
        return measure_utility(model, baseline, measure_for(self.experiment.data.class_counts))

    def seconds(self) -> float:
        return 0.02


def measure_for(class_counts: Sequence[int]) -> Measure:
    """With most rows in one class, always naming it scores well, and accuracy can show neither gain nor harm."""
    return "auc" if max(class_counts) >= 0.6 * sum(class_counts) else "accuracy"


class _Rows(NamedTuple):
    """Some of a model's rows. A score is one value per row: their mean is the figure, and varies as it does."""

    logits: Floats
    labels: Codes
    sample: Sample

    @classmethod
    def of(cls, model: Outputs, rows: Flags | Codes) -> "_Rows":
        labels = model.labels[rows]
        return cls(model.logits[rows], labels, Sample(len(labels), among(model.people, rows)))

    def right(self) -> Flags:
        return self.logits.argmax(axis=1) == self.labels

    def ranking(self, classes: Sequence[int]) -> Floats:
        """The AUC of each of these classes against the rest, averaged, by DeLong's placements."""
        values = np.zeros(len(self.labels))
        for label in classes:
            scores, inside = log_odds(self.logits, np.full(len(self.labels), label)), self.labels == label
            above_others, above_class = placements(scores, inside, self.sample.weights)
            share, area = self.sample.mean(inside), np.average(above_others, weights=self.sample.weights[inside])
            values[inside] += area + (above_others - area) / share
            values[~inside] += area + (1 - above_class - area) / (1 - share)
        return values / len(classes)

    def interval(self, values: Floats, least: float = 0) -> Interval:
        value, half = self.sample.mean(values), Z * math.sqrt(self.sample.variance_of_mean(values))
        return Interval(value=value, low=max(value - half, least), high=min(value + half, 1))


def measure_utility(model: Outputs, baseline: Outputs, measure: Measure) -> Utility:
    own, reference = (_Rows.of(outputs, ~model.member) for outputs in (model, baseline))
    sample, trained = own.sample, _Rows.of(model, model.member)
    sizes = np.bincount(own.labels, sample.weights)
    present, guessed = np.flatnonzero(sizes).tolist(), own.labels == sizes.argmax()
    by_auc = measure == "auc" and len(present) > 1
    gain, full_gain = (
        rows.ranking(present) - 0.5 if by_auc else rows.right() - 1.0 * guessed for rows in (own, reference)
    )
    return Utility(
        accuracy=sample.rate(own.right()).interval(),
        train_accuracy=trained.sample.mean(trained.right()),
        majority_accuracy=sample.mean(guessed),
        balanced_accuracy=(np.bincount(own.labels, sample.weights * own.right())[present] / sizes[present]).mean(),
        auc=own.interval(gain + 0.5) if by_auc else None,
        no_dp_accuracy=sample.rate(reference.right()).interval(),
        measure="auc" if by_auc else "accuracy",
        kept=_share(gain, full_gain, sample),
    )


def _share(part: Floats, whole: Floats, sample: Sample) -> Interval | None:
    """Fieller's interval: every r for which the mean of part − r · whole, on the same rows, could be 0."""
    own, full = sample.mean(part), sample.mean(whole)
    of_part, of_whole, of_gap = (Z**2 * sample.variance_of_mean(values) for values in (part, whole, part - whole))
    square, middle = full**2 - of_whole, own * full - (of_part + of_whole - of_gap) / 2
    if full <= 1e-9 or square <= 0:
        return None
    reach, value = math.sqrt(max(middle**2 - square * (own**2 - of_part), 0)), own / full
    ends = {"value": value, "low": min((middle - reach) / square, value), "high": max((middle + reach) / square, value)}
    return Interval(**{end: max(round(share, 9), 0.0) for end, share in ends.items()})


def cost_of_dp(
    model: Outputs, baseline: Outputs, measure: Measure, groups: Sequence[Codes] | None = None
) -> list[Cost | None]:
    """For each group of rows or, with none, for each class. By AUC a class is ranked against all the other rows."""
    count, held_out = model.logits.shape[1], np.flatnonzero(~model.member)
    parts = [rows[~model.member[rows]] for rows in groups or rows_by_code(model.labels, count)]
    if measure == "auc" and groups is None:
        return [_cost(model, baseline, held_out, [label], count) for label in range(count)]
    return [_cost(model, baseline, rows, range(count) if measure == "auc" else None, len(parts)) for rows in parts]


def _cost(model: Outputs, baseline: Outputs, rows: Codes, ranked: Sequence[int] | None, groups: int) -> Cost | None:
    """By the AUC of the `ranked` classes, or else by accuracy."""
    own, reference = (_Rows.of(outputs, rows) for outputs in (model, baseline))
    if own.sample.people < _FEWEST_PEOPLE:
        return None
    if ranked is None:
        values = [1.0 * each.right() for each in (own, reference)]
        scores = [own.sample.rate(right > 0).interval() for right in values]
    else:
        sizes = np.bincount(own.labels, minlength=model.logits.shape[1])
        if not (ranked := [label for label in ranked if _FEWEST_PEOPLE <= sizes[label] <= len(rows) - _FEWEST_PEOPLE]):
            return None
        values = [each.ranking(ranked) for each in (own, reference)]
        scores = [own.interval(each) for each in values]
    loss = allowing_for_choice(own.interval(values[1] - values[0], least=-1), groups, floor=-1)
    return Cost(score=scores[0], no_dp_score=scores[1], loss=loss)
