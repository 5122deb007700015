"""How useful a model is on held-out rows, and how much of the no-DP model's usefulness it keeps."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.measures.intervals import Z, among, design_effect, rate
from epsilon_lab.engine.measures.logits import log_odds
from epsilon_lab.engine.measures.ranking import placements
from epsilon_lab.engine.records import Interval, Record
from epsilon_lab.engine.training.experiment import ExperimentTask, TrainModel
from epsilon_lab.engine.training.outputs import Outputs


class Utility(Record):
    accuracy: Interval
    train_accuracy: float
    majority_accuracy: float  # Of always naming the commonest class.
    balanced_accuracy: float
    auc: Interval | None  # Each class against the rest, averaged. Measured where the label is lopsided.
    no_dp_accuracy: Interval
    measure: Literal["accuracy", "auc"]
    # The share of the no-DP model's accuracy, or of its AUC above one half. It is 0 for a model no better than
    # guessing, and None if the no-DP model is not clearly better than that either.
    kept: Interval | None

    @property
    def skill(self) -> str:
        """What `kept` is a share of."""
        return "accuracy" if self.measure == "accuracy" else "skill at ranking cases"


class MeasureUtility(ExperimentTask[Utility]):
    shareable = True

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return [TrainModel(experiment=self.experiment), TrainModel(experiment=self.experiment.baseline)]

    def run(self, results: Results) -> Utility:
        model, baseline = (results[task] for task in self.needs(results))
        return measure_utility(model, baseline, lopsided=is_lopsided(self.experiment.data.class_counts))

    def seconds(self) -> float:
        return 0.02


def is_lopsided(class_counts: Sequence[int]) -> bool:
    """With so many rows in one class, always naming it scores well, and accuracy says little."""
    return max(class_counts) >= 0.6 * sum(class_counts)


class _Score(NamedTuple):
    value: float
    influence: NDArray[np.float64]  # Per row. Their mean varies between samples as the value does.


def measure_utility(model: Outputs, baseline: Outputs, *, lopsided: bool) -> Utility:
    held_out = ~model.member
    labels, people = model.labels[held_out], among(model.people, held_out)
    counts = np.bincount(labels)
    majority = counts.max() / len(labels)
    right, baseline_right = (outputs.logits.argmax(1) == outputs.labels for outputs in (model, baseline))
    by_auc = lopsided and np.count_nonzero(counts) > 1
    if by_auc:
        own, reference = (_auc_above_half(outputs.logits[held_out], labels) for outputs in (model, baseline))
    else:
        own, reference = (_Score(flags[held_out].mean(), flags[held_out] * 1.0) for flags in (right, baseline_right))
    return Utility(
        accuracy=rate(right[held_out], people),
        train_accuracy=right[model.member].mean(),
        majority_accuracy=majority,
        balanced_accuracy=(np.bincount(labels, right[held_out])[counts > 0] / counts[counts > 0]).mean(),
        auc=_interval(own._replace(value=own.value + 0.5), people, most=1) if by_auc else None,
        no_dp_accuracy=rate(baseline_right[held_out], people),
        measure="auc" if by_auc else "accuracy",
        kept=_kept(own, reference, 0.0 if by_auc else majority, people),
    )


def _kept(own: _Score, reference: _Score, guessing: float, people: NDArray[Any] | None) -> Interval | None:
    """Both models are scored on the same rows, so the ratio's interval comes from the paired differences."""
    if _interval(reference, people).low <= guessing:
        return None
    share = own.value / reference.value
    ratio = _interval(_Score(share, (own.influence - share * reference.influence) / reference.value), people)
    alone = _interval(own, people)
    return Interval(**{end: value if getattr(alone, end) > guessing else 0.0 for end, value in ratio})


def _interval(score: _Score, people: NDArray[Any] | None, most: float = np.inf) -> Interval:
    half = Z * np.sqrt(score.influence.var() * design_effect(score.influence, people) / len(score.influence))
    return Interval(value=score.value, low=max(score.value - half, 0), high=min(score.value + half, most))


def _auc_above_half(logits: NDArray[Any], labels: NDArray[Any]) -> _Score:
    """With DeLong's placements as each row's influence."""
    present = np.unique(labels)
    value, influence = 0.0, np.zeros(len(labels))
    for label in present:
        scores, inside = log_odds(logits, np.full(len(labels), label)), labels == label
        above_others, above_class = placements(scores, inside)
        value += above_others.mean()
        influence[inside] += (above_others - above_others.mean()) / inside.mean()
        influence[~inside] -= (above_class - above_class.mean()) / (~inside).mean()
    return _Score(value / len(present) - 0.5, influence / len(present))
