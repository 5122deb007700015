"""The combined attack: boosted trees learn, from shadows playing the target, how to weigh every sign of membership."""

from collections.abc import Callable

import numpy as np

from epsilon_lab.engine.arrays import Codes, Floats
from epsilon_lab.engine.attacks.attack import Attack
from epsilon_lab.engine.attacks.evidence import Case, Evidence
from epsilon_lab.engine.attacks.reference import rmia_log_ratio
from epsilon_lab.engine.jobs.progress import report_progress
from epsilon_lab.engine.training.experiment import Experiment

_MOST_ROWS = 200_000
_FEWEST_SHARED_ROWS = 50
_TREES = 45
_BINS = {"max_bin": 128, "nthread": 1}
_BOOSTING = {"objective": "binary:logistic", "max_depth": 4, "eta": 0.25, "min_child_weight": 10, **_BINS}


def combined_scores(evidence: Evidence) -> Floats:
    return rehearse(evidence)(evidence.target)


def rehearse(evidence: Evidence) -> Callable[[Case], Floats]:
    """Learn from the shadows alone. The result scores any target that they are shadows of."""
    import xgboost

    rehearsals = [(_signs(case), member) for case, member in evidence.rehearsals(_MOST_ROWS)]
    signs, member = (np.concatenate(parts) for parts in zip(*rehearsals, strict=True))
    report_progress(0.4)
    trees = xgboost.train(_BOOSTING, xgboost.QuantileDMatrix(signs, member, **_BINS), _TREES)
    return lambda case: trees.inplace_predict(_signs(case), predict_type="margin").astype(np.float64)


def _signs(case: Case) -> Floats:
    inside, outside = case.sides()
    gap = inside.mean - outside.mean if case.online else np.zeros(len(case.odds))
    middle = outside.mean + gap / 2
    # Rows that membership moves far say least about the model's own drift.
    drift = _drift(case.odds - middle, middle, 1 / (outside.pooled_variance + gap**2 / 4), case.labels)
    odds = case.odds - drift
    columns = [case.odds, drift, odds, outside.mean, odds - outside.mean, rmia_log_ratio(case._replace(odds=odds))]
    if case.online:
        columns += [inside.mean, case.odds - inside.mean, odds - inside.mean, gap, odds - middle, gap * (odds - middle)]
        columns += [inside.variance, outside.variance]
    return np.column_stack(columns).astype(np.float32)


def _drift(excess: Floats, usual: Floats, weights: Floats, labels: Codes) -> Floats:
    """How much more confident this model happens to be on a whole class: a weighted line of `excess` on `usual`."""

    def class_mean(values: Floats) -> Floats:
        return np.bincount(labels, weights * values)[labels] / np.bincount(labels, weights)[labels]

    centred = usual - class_mean(usual)
    return class_mean(excess) + centred * class_mean(centred * excess) / (class_mean(centred**2) + 1e-9)


def _obstacle(experiment: Experiment, shadows: int) -> str:
    if experiment.recipe.design == "disjoint":
        size = experiment.recipe.train_size
        held_out_elsewhere = 1 - (1 - size / (experiment.data.units - 2 * size)) ** (shadows - 1)
        if 2 * size * shadows * held_out_elsewhere < _FEWEST_SHARED_ROWS:
            return "The shadow models have too few rows in common to learn from. Choose the paired design."
    return ""


COMBINED = Attack(
    "combined",
    "Combined",
    "Lets each shadow model play the target, and learns to weigh all the signs that LiRA and RMIA use.",
    from_evidence=combined_scores,
    fewest_shadows=4,
    obstacle=_obstacle,
    seconds=2.0,
)
