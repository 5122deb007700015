"""Every model that is compared, as scores for rows whose labels it is never given."""

from collections.abc import Sequence

import numpy as np

from epsilon_lab.engine.aggregation.prior import fit_with_releases
from epsilon_lab.engine.aggregation.release import Mechanism, Release, in_box
from epsilon_lab.engine.aggregation.stacks import boosted_trees, logistic_stack, tree_rows
from epsilon_lab.engine.aggregation.target import Target
from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.privacy.stream import SecureStream


def controls(target: Target, clients: int, mechanism: Mechanism, queries: Floats) -> dict[str, Floats]:
    """What the target can do without any release."""
    seen = tree_rows(target.training.labels)
    random_models = SecureStream().normal(clients * (target.schema.width + 1)).reshape(clients, -1)
    return {
        "own": target.logits(target.own, queries),
        "xgboost_raw": boosted_trees(target.training.features[seen], target.training.labels[seen], queries),
        "noise_stack": _tree_stack(target, random_models, in_box(mechanism), queries),
    }


def aggregators(target: Target, own: Release, others: Sequence[Release], queries: Floats) -> dict[str, Floats]:
    """`own` is the target's release from its training rows; of the other clients, only `others` is known."""
    box = in_box(own.mechanism)
    models = np.array([release.weights for release in (own, *others)])
    training, asked = (target.schema.bounded(rows, box=box) for rows in (target.training.features, queries))
    return {
        "own_dp": asked @ models[0],
        "xgboost_stack": _tree_stack(target, models, box, queries),
        "logistic_stack": logistic_stack(training, target.training.labels, models, asked),
        "recommended": target.logits(fit_with_releases(target, others), queries),
    }


def _tree_stack(target: Target, models: Floats, box: bool, queries: Floats) -> Floats:
    seen = tree_rows(target.training.labels)
    # Trees ignore a column's scale, and unit length keeps a faint model from vanishing in single precision.
    directions = (models / np.linalg.norm(models, axis=1, keepdims=True)).T
    training, asked = (
        target.schema.bounded(rows, box=box) @ directions for rows in (target.training.features[seen], queries)
    )
    return boosted_trees(training, target.training.labels[seen], asked)
