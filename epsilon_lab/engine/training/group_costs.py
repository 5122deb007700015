"""What DP costs each class or group, by a measure that can show harm."""

import math
from collections.abc import Sequence

import numpy as np

from epsilon_lab.engine.arrays import Codes, Floats, rows_by_code
from epsilon_lab.engine.measures.gauges import GaugeName, Measure
from epsilon_lab.engine.measures.intervals import allowing_for_choice
from epsilon_lab.engine.measures.sample import Sample
from epsilon_lab.engine.records import Interval, Record
from epsilon_lab.engine.training.held_out import ScoredRows, mean_interval

_FEWEST_PEOPLE = 5


class Cost(Record):
    """A model beside its baseline, on the held-out rows of one class or group."""

    score: Interval
    no_dp_score: Interval
    loss: Interval  # How much worse it is, row by row. Its lower end allows for the number of groups.


Costs = tuple[GaugeName, list[Cost | None]]


def cost_by_class(model: ScoredRows, baseline: ScoredRows, measure: Measure) -> Costs:
    """By AUC a class is ranked against all the other rows."""
    count = model.logits.shape[1]
    if measure != "auc":
        return cost_by_group(model, baseline, measure, rows_by_code(model.labels, count))
    return "auc", [_by_auc(model, baseline, [label], count) for label in range(count)]


def cost_by_group(model: ScoredRows, baseline: ScoredRows, measure: Measure, groups: Sequence[Codes]) -> Costs:
    if measure == "r2":
        errors = np.array([model.errors()[0], baseline.errors()[0]])
        return "mean_absolute_error", [
            _by_error(errors[:, rows], model.sample.of(rows), len(groups)) for rows in groups
        ]
    if measure == "auc" and (count := model.logits.shape[1]) > 2:
        return "auc", [_by_auc(model.part(rows), baseline.part(rows), range(count), len(groups)) for rows in groups]
    if measure == "accuracy":
        hits = np.array([model.right(), baseline.right()], float)
    else:
        outcome = model.rarer_class
        hits = np.array([model.ranked_highest(outcome), baseline.ranked_highest(outcome)])
        groups = [rows[model.labels[rows] == outcome] for rows in groups]
    costs = [_by_rate(hits[:, rows], model.sample.of(rows), len(groups)) for rows in groups]
    return "accuracy" if measure == "accuracy" else "caught", costs


def _by_rate(hits: Floats, sample: Sample, groups: int) -> Cost | None:
    if sample.people < _FEWEST_PEOPLE:
        return None
    score, no_dp_score = (sample.rate(each).interval() for each in hits)
    return Cost(score=score, no_dp_score=no_dp_score, loss=_loss(hits[1] - hits[0], sample, groups))


def _by_error(errors: Floats, sample: Sample, groups: int) -> Cost | None:
    if sample.people < _FEWEST_PEOPLE:
        return None
    score, no_dp_score = (mean_interval(each, sample, most=math.inf) for each in errors)
    return Cost(score=score, no_dp_score=no_dp_score, loss=_loss(errors[0] - errors[1], sample, groups, math.inf))


def _by_auc(model: ScoredRows, baseline: ScoredRows, classes: Sequence[int], groups: int) -> Cost | None:
    sizes = np.bincount(model.labels, minlength=model.logits.shape[1])
    if not (classes := [label for label in classes if _FEWEST_PEOPLE <= sizes[label] <= sizes.sum() - _FEWEST_PEOPLE]):
        return None
    own, reference, sample = model.ranking(classes), baseline.ranking(classes), model.sample
    score, no_dp_score = (mean_interval(each, sample) for each in (own, reference))
    return Cost(score=score, no_dp_score=no_dp_score, loss=_loss(reference - own, sample, groups))


def _loss(differences: Floats, sample: Sample, groups: int, most: float = 1) -> Interval:
    return allowing_for_choice(mean_interval(differences, sample, -most, most), groups, floor=-most)
