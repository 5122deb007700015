"""What DP costs each class or group, by a measure that can show harm."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from epsilon_lab.engine.arrays import Codes, Floats, rows_by_code
from epsilon_lab.engine.measures.intervals import allowing_for_choice
from epsilon_lab.engine.measures.sample import Sample, among
from epsilon_lab.engine.records import Interval, Record
from epsilon_lab.engine.training.held_out import ScoredRows, mean_interval
from epsilon_lab.engine.training.outputs import Outputs
from epsilon_lab.engine.training.utility import Measure

# "Caught" is the share of a group's cases of a rare outcome that are among the highest ranked of everyone.
GroupMeasure = Measure | Literal["caught"]
_FEWEST_PEOPLE = 5


class Cost(Record):
    """A model beside its baseline, on the held-out rows of one class or group."""

    score: Interval
    no_dp_score: Interval
    loss: Interval  # Their difference, row by row. Its lower end allows for the number of groups.


Costs = tuple[GroupMeasure, list[Cost | None]]


def cost_by_class(model: Outputs, baseline: Outputs, measure: Measure) -> Costs:
    """By AUC a class is ranked against all the other rows."""
    count = model.logits.shape[1]
    if measure == "accuracy":
        return cost_by_group(model, baseline, measure, rows_by_code(model.labels, count))
    return "auc", [_by_auc(model, baseline, np.flatnonzero(~model.member), [label], count) for label in range(count)]


def cost_by_group(model: Outputs, baseline: Outputs, measure: Measure, groups: Sequence[Codes]) -> Costs:
    count, counted = model.logits.shape[1], ~model.member
    if measure == "auc" and count > 2:
        return "auc", [_by_auc(model, baseline, rows[counted[rows]], range(count), len(groups)) for rows in groups]
    both, hits = [ScoredRows.of(outputs, counted) for outputs in (model, baseline)], np.zeros((2, len(counted)))
    if measure == "accuracy":
        hits[:, counted] = [each.right() for each in both]
    else:
        hits[:, counted] = [each.ranked_highest(both[0].rarer_class) for each in both]
        counted = counted & (model.labels == both[0].rarer_class)
    parts = (rows[counted[rows]] for rows in groups)
    costs = [_by_rate(hits[:, rows], Sample(len(rows), among(model.people, rows)), len(groups)) for rows in parts]
    return "accuracy" if measure == "accuracy" else "caught", costs


def _by_rate(hits: Floats, sample: Sample, groups: int) -> Cost | None:
    if sample.people < _FEWEST_PEOPLE:
        return None
    score, no_dp_score = (sample.rate(each).interval() for each in hits)
    return Cost(score=score, no_dp_score=no_dp_score, loss=_loss(hits[1] - hits[0], sample, groups))


def _by_auc(model: Outputs, baseline: Outputs, rows: Codes, classes: Sequence[int], groups: int) -> Cost | None:
    sizes = np.bincount(model.labels[rows], minlength=model.logits.shape[1])
    if not (classes := [label for label in classes if _FEWEST_PEOPLE <= sizes[label] <= len(rows) - _FEWEST_PEOPLE]):
        return None
    both = [ScoredRows.of(outputs, rows) for outputs in (model, baseline)]
    (own, reference), sample = (each.ranking(classes) for each in both), both[0].sample
    score, no_dp_score = (mean_interval(each, sample) for each in (own, reference))
    return Cost(score=score, no_dp_score=no_dp_score, loss=_loss(reference - own, sample, groups))


def _loss(differences: Floats, sample: Sample, groups: int) -> Interval:
    return allowing_for_choice(mean_interval(differences, sample, least=-1), groups, floor=-1)
