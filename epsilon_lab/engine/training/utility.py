"""How useful a model is on held-out rows, and how much of the no-DP model's gain over guessing it keeps.

People weigh equally in every figure.
"""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, NamedTuple

import numpy as np
from pydantic import field_validator

from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.jobs.task import R, Results, Task
from epsilon_lab.engine.measures.gauges import GAUGES, Gauge, GaugeName, Measure
from epsilon_lab.engine.measures.intervals import Z
from epsilon_lab.engine.measures.sample import Sample
from epsilon_lab.engine.measures.terms import AMOUNT_TERMS, CLASS_TERMS, Terms
from epsilon_lab.engine.records import Interval, Record
from epsilon_lab.engine.training.baselines import Baseline, baseline_tasks, baselines
from epsilon_lab.engine.training.experiment import Experiment, ExperimentTask, TrainModel
from epsilon_lab.engine.training.held_out import ScoredRows, mean_interval
from epsilon_lab.engine.training.outputs import Outputs


class Caught(Record):
    """A rare outcome's cases among the rows that a model ranks highest, taking as many rows as there are cases."""

    outcome: str
    highest: float  # The share of rows taken, and so of the cases that guessing would catch.
    share: Interval
    no_dp_share: Interval


class Figure(NamedTuple):
    gauge: Gauge
    own: Interval
    without_dp: Interval
    guessing: float


class _Utility(Record):
    """Each of its gauges is a field, and so is the same without DP."""

    terms: ClassVar[Terms]

    no_dp_model: str  # What the figures without DP, `kept` and `caught` are of.
    measure: Measure
    # The share of the no-DP model's gain over guessing, by `measure`. It is 0 for a model no better than guessing, and
    # None if the no-DP model is not clearly better than that either.
    kept: Interval | None
    caught: Caught | None  # Where one of two classes is rare.

    @property
    def figures(self) -> dict[GaugeName, Figure]:
        return {
            name: Figure(GAUGES[name], own, getattr(self, f"no_dp_{name}"), guessing)
            for name, guessing in zip(self.terms.gauges, self._guessing, strict=True)
            if (own := getattr(self, name))
        }

    @property
    def plainest(self) -> Figure:
        return self.figures[self.terms.gauges[0]]

    @property
    def judged(self) -> Figure:
        """The figure that `kept` rests on."""
        return self.figures[self.measure]

    @property
    @abstractmethod
    def _guessing(self) -> tuple[float, float]: ...


class BestAtClasses(Record):
    model: str
    accuracy: Interval
    auc: Interval | None


class ClassUtility(_Utility):
    terms = CLASS_TERMS

    accuracy: Interval
    train_accuracy: float
    majority_accuracy: float  # Of always naming the commonest class.
    balanced_accuracy: float
    auc: Interval | None  # Each class against the rest, averaged. See `has_auc`.
    no_dp_accuracy: Interval
    no_dp_auc: Interval | None
    best_no_dp: BestAtClasses  # The model without DP, or another kind that did better.

    @property
    def _guessing(self) -> tuple[float, float]:
        return self.majority_accuracy, 0.5


class BestAtAmounts(Record):
    model: str
    mean_absolute_error: Interval
    r2: Interval


class AmountUtility(_Utility):
    terms = AMOUNT_TERMS

    mean_absolute_error: Interval
    train_error: float
    guessing_error: float  # Of always predicting the mean.
    r2: Interval
    no_dp_mean_absolute_error: Interval
    no_dp_r2: Interval
    best_no_dp: BestAtAmounts

    @property
    def _guessing(self) -> tuple[float, float]:
        return self.guessing_error, 0.0


Utility = ClassUtility | AmountUtility


class AccuracyTask(ExperimentTask[R], Generic[R]):
    """Asked about a model that leaves too few people to hold out, it measures the largest that does not."""

    @field_validator("experiment")
    @classmethod
    def _measurable(cls, experiment: Experiment) -> Experiment:
        return experiment.measured


class MeasureUtility(AccuracyTask[Utility]):
    method_version = 2
    shareable = True

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return [TrainModel(experiment=self.experiment), *reversed(baseline_tasks(self.experiment))]  # Slowest first.

    def run(self, results: Results) -> Utility:
        return utility_of(results[TrainModel(experiment=self.experiment)], self.experiment, results)

    def seconds(self) -> float:
        return 0.02


def has_auc(measure: Measure, classes: Sequence[str]) -> bool:
    return measure == "auc" or len(classes) == 2


def utility_of(model: Outputs, experiment: Experiment, results: Results) -> Utility:
    """Of a model trained on the experiment's split. `results` must hold its `baseline_tasks`."""
    measure = experiment.data.measure
    return measure_utility(model, *baselines(results, experiment, measure), measure, experiment.data.classes)


def measure_utility(
    model: Outputs, baseline: Baseline, best: Baseline, measure: Measure, classes: Sequence[str]
) -> Utility:
    own, trained = ScoredRows.held_out(model), ScoredRows.of(model, model.member)
    kept = _share(own.gain(measure), baseline.held_out.gain(measure), own.sample)
    if measure == "r2":
        return _of_amounts(own, trained, baseline, best, kept)
    return _of_classes(own, trained, baseline, best, kept, measure, classes)


def _of_amounts(
    own: ScoredRows, trained: ScoredRows, baseline: Baseline, best: Baseline, kept: Interval | None
) -> AmountUtility:
    def figures(rows: ScoredRows, prefix: str = "") -> dict[str, Any]:
        return {
            f"{prefix}mean_absolute_error": mean_interval(rows.errors()[0], own.sample, most=math.inf),
            f"{prefix}r2": rows.r2(),
        }

    return AmountUtility(
        **figures(own),
        **figures(baseline.held_out, "no_dp_"),
        train_error=trained.sample.mean(trained.errors()[0]),
        guessing_error=own.sample.mean(own.errors()[1]),
        no_dp_model=baseline.title,
        measure="r2",
        caught=None,
        kept=kept,
        best_no_dp=BestAtAmounts(model=best.title, **figures(best.held_out)),
    )


def _of_classes(
    own: ScoredRows,
    trained: ScoredRows,
    baseline: Baseline,
    best: Baseline,
    kept: Interval | None,
    measure: Measure,
    classes: Sequence[str],
) -> ClassUtility:
    sample, present, reference = own.sample, own.present, baseline.held_out
    ranked = len(present) > 1 and has_auc(measure, classes)

    def figures(rows: ScoredRows) -> dict[str, Any]:
        auc = mean_interval(rows.auc, sample) if ranked else None
        return {"accuracy": sample.rate(rows.right()).interval(), "auc": auc}

    without_dp, by_auc = figures(reference), ranked and measure == "auc"
    right_by_class, by_class = (np.bincount(own.labels, sample.weights * each)[present] for each in (own.right(), 1))
    return ClassUtility(
        **figures(own),
        train_accuracy=trained.sample.mean(trained.right()),
        majority_accuracy=sample.mean(own.guessed()),
        balanced_accuracy=(right_by_class / by_class).mean(),
        no_dp_model=baseline.title,
        no_dp_accuracy=without_dp["accuracy"],
        no_dp_auc=without_dp["auc"],
        measure="auc" if by_auc else "accuracy",
        kept=kept,
        caught=_caught(own, reference, classes) if by_auc and len(classes) == 2 else None,
        best_no_dp=BestAtClasses(model=best.title, **(without_dp if best is baseline else figures(best.held_out))),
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
