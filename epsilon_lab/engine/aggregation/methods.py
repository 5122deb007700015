"""The models that the recommended one is compared with, as scores for rows whose labels they are never given."""

from collections.abc import Sequence

import numpy as np

from epsilon_lab.engine.aggregation.consensus import weight
from epsilon_lab.engine.aggregation.curves import Binned
from epsilon_lab.engine.aggregation.release import Mechanism, PureRelease, Release, in_box
from epsilon_lab.engine.aggregation.stacks import boosted_trees, logistic_stack, ridge
from epsilon_lab.engine.aggregation.target import Target
from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.privacy.stream import SecureStream

# Of the other clients' releases, the weightiest. A column for each would make the cost grow with clients squared.
MOST_STACKED = 9


def controls(target: Target, clients: int, mechanism: Mechanism, queries: Floats) -> dict[str, Floats]:
    """What the target can do without any release."""
    features, labels = target.rows
    count = 1 + _stacked(clients - 1, mechanism)
    random_models = SecureStream().normal(count * (target.schema.width + 1)).reshape(count, -1)
    noise, asked = (_linear(target, random_models, in_box(mechanism), rows) for rows in (features, queries))
    return {
        "own_linear": ridge(target.features, labels, target.scaler.apply(queries)),
        "xgboost_raw": boosted_trees(features, labels, queries),
        "noise_stack": boosted_trees(noise, labels, asked),
    }


def stacks(target: Target, own: Release, others: Sequence[Release], queries: Floats) -> dict[str, Floats]:
    """`own` is the target's release from its training rows; of the other clients, only `others` is known."""
    releases = [own, *sorted(others, key=weight, reverse=True)[: _stacked(len(others), own.mechanism)]]
    training, asked = (_predictions(target, releases, rows) for rows in (target.rows.features, queries))
    return {
        "own_dp": asked[:, 0],
        "xgboost_stack": boosted_trees(training, target.rows.labels, asked),
        "logistic_stack": logistic_stack(training, target.rows.labels, asked),
    }


def _stacked(others: int, mechanism: Mechanism) -> int:
    """The published method stacks them all."""
    return others if mechanism == "bolt-on" else min(others, MOST_STACKED)


def _predictions(target: Target, releases: Sequence[Release], features: Floats) -> Floats:
    """A column for each release. In a rehearsal all have one mechanism."""
    if pure := [release.weights for release in releases if isinstance(release, PureRelease)]:
        return _linear(target, np.array(pure), in_box(releases[0].mechanism), features)
    curves = (release.curves for release in releases if not isinstance(release, PureRelease))
    rows = Binned(features, target.schema)
    return np.column_stack([each.logits(rows) for each in curves])


def _linear(target: Target, models: Floats, box: bool, features: Floats) -> Floats:
    # A column's scale is ignored, and unit length keeps a faint model from vanishing in single precision.
    return target.schema.bounded(features, box=box) @ (models / np.linalg.norm(models, axis=1, keepdims=True)).T
