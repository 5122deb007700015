"""How useful a model is on held-out rows, and how much of the no-DP model's gain over guessing it keeps.

People weigh equally in every figure.
"""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from pydantic import field_validator

from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.measures.intervals import Z
from epsilon_lab.engine.measures.sample import Sample
from epsilon_lab.engine.records import Interval, Record
from epsilon_lab.engine.training.experiment import Experiment, ExperimentTask, TrainModel
from epsilon_lab.engine.training.held_out import ScoredRows, mean_interval
from epsilon_lab.engine.training.outputs import Outputs

Measure = Literal["accuracy", "auc"]


class Caught(Record):
    """A rare outcome's cases among the rows that a model ranks highest, taking as many rows as there are cases."""

    outcome: str
    highest: float  # The share of rows taken, and so of the cases that guessing would catch.
    share: Interval
    no_dp_share: Interval


class Utility(Record):
    accuracy: Interval
    train_accuracy: float
    majority_accuracy: float  # Of always naming the commonest class.
    balanced_accuracy: float
    auc: Interval | None  # Each class against the rest, averaged. See `has_auc`.
    no_dp_accuracy: Interval
    no_dp_auc: Interval | None
    measure: Measure
    # The share of the no-DP model's gain over guessing, by `measure`. It is 0 for a model no better than guessing, and
    # None if the no-DP model is not clearly better than that either.
    kept: Interval | None
    caught: Caught | None  # Where one of two classes is rare.


class MeasureUtility(ExperimentTask[Utility]):
    method_version = 2
    shareable = True

    @field_validator("experiment")
    @classmethod
    def _measurable(cls, experiment: Experiment) -> Experiment:
        return experiment.measured

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return [TrainModel(experiment=self.experiment), TrainModel(experiment=self.experiment.baseline)]

    def run(self, results: Results) -> Utility:
        model, baseline = (results[task] for task in self.needs(results))
        data = self.experiment.data
        return measure_utility(model, baseline, measure_for(data.class_counts), data.classes)

    def seconds(self) -> float:
        return 0.02


def measure_for(class_counts: Sequence[int]) -> Measure:
    """With most rows in one class, always naming it scores well, and accuracy can show neither gain nor harm."""
    return "auc" if max(class_counts) >= 0.6 * sum(class_counts) else "accuracy"


def has_auc(measure: Measure, classes: Sequence[str]) -> bool:
    return measure == "auc" or len(classes) == 2


def measure_utility(model: Outputs, baseline: Outputs, measure: Measure, classes: Sequence[str]) -> Utility:
    own, reference = (ScoredRows.of(outputs, ~model.member) for outputs in (model, baseline))
    sample, trained = own.sample, ScoredRows.of(model, model.member)
    sizes = np.bincount(own.labels, sample.weights)
    present, guessed = np.flatnonzero(sizes).tolist(), own.labels == sizes.argmax()
    ranked = len(present) > 1 and has_auc(measure, classes)
    by_auc = ranked and measure == "auc"
    area, full_area = (rows.ranking(present) if ranked else None for rows in (own, reference))
    if by_auc and area is not None and full_area is not None:
        gain, full_gain = area - 0.5, full_area - 0.5
    else:
        gain, full_gain = (rows.right() - 1.0 * guessed for rows in (own, reference))
    return Utility(
        accuracy=sample.rate(own.right()).interval(),
        train_accuracy=trained.sample.mean(trained.right()),
        majority_accuracy=sample.mean(guessed),
        balanced_accuracy=(np.bincount(own.labels, sample.weights * own.right())[present] / sizes[present]).mean(),
        auc=None if area is None else mean_interval(area, sample),
        no_dp_accuracy=sample.rate(reference.right()).interval(),
        no_dp_auc=None if full_area is None else mean_interval(full_area, sample),
        measure="auc" if by_auc else "accuracy",
        kept=_share(gain, full_gain, sample),
        caught=_caught(own, reference, classes) if by_auc and len(classes) == 2 else None,
    )


def _caught(own: ScoredRows, reference: ScoredRows, classes: Sequence[str]) -> Caught:
    cases = own.labels == own.rarer_class
    sample = own.sample.of(cases)
    found, without = (sample.rate(rows.ranked_highest(own.rarer_class)[cases]).interval() for rows in (own, reference))
    return Caught(outcome=classes[own.rarer_class], highest=own.sample.mean(cases), share=found, no_dp_share=without)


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
