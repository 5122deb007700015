"""The k-means estimate: split the outputs in two without knowing who is a member, and flag the confident cluster.

How well that works depends on the view of the outputs, so several are offered and `choice` picks among them.
"""

import numpy as np

from epsilon_lab.engine.arrays import Codes, Flags, Floats, rows_by_code
from epsilon_lab.engine.attacks.attack import Attack
from epsilon_lab.engine.measures.logits import confidence, log_loss, log_odds, probabilities

_MOST_ITERATIONS = 10
_SHARPNESS, _HUGE = 2, 1e30


def kmeans_views(logits: Floats, labels: Codes) -> Flags:
    """[views, rows]: whether the row falls in the more confident cluster."""
    # Training pushes a member's closest rival class down, so sharpening the outputs to weigh that rival most helps.
    odds = log_odds(logits.clip(-_HUGE, _HUGE) * _SHARPNESS, labels) / _SHARPNESS
    order = np.argsort(odds)
    scales = _scales(odds[order])
    pooled = _upper_cluster(scales)
    per_class, vectors = np.zeros_like(pooled), np.zeros(len(odds), bool)
    for rows in rows_by_code(labels[order], logits.shape[1]):
        if len(rows) > 1:
            per_class[:, rows] = _upper_cluster(scales[:, rows])
            vectors[rows] = _refine(probabilities(logits[order[rows]]), per_class[0, rows], scales[0, rows])
    views = np.empty((2 * len(scales) + 1, len(odds)), bool)
    views[:, order] = np.vstack([per_class[::-1], vectors, pooled])
    return views


def _scales(odds: Floats) -> Floats:
    """Powers of the probability, then of the loss from 1/4 through its logarithm to -1/8. All rise with confidence.

    The more a model has memorised, the nearer to certainty members part from the rest, and the later the scale that
    finds them.
    """
    probability, logs = confidence(odds), log_loss(odds)
    of_loss = [-np.exp(logs / 4), -np.exp(logs / 8), -logs, np.exp((logs.min() - logs) / 8)]
    return np.stack([probability, probability**2, probability**4, probability**8, *of_loss])


def _upper_cluster(ascending: Floats) -> Flags:
    """Exact 2-means of each sorted line: the cut with the most variance between its two sides."""
    count = ascending.shape[1]
    below = np.arange(1.0, count)
    sums = np.cumsum(ascending - ascending.mean(axis=1, keepdims=True), axis=1)[:, :-1]
    cut = np.argmax(sums**2 / (below * (count - below)), axis=1)
    # Comparing values, not positions, keeps equal rows together whatever order they came in.
    return ascending > np.take_along_axis(ascending, cut[:, None], axis=1)


def _refine(points: Floats, upper: Flags, sureness: Floats) -> Flags:
    """Lloyd's iterations on whole probability vectors, from the split by confidence."""
    total = points.sum(axis=0)
    for _ in range(_MOST_ITERATIONS):
        size = np.count_nonzero(upper)
        if size in (0, len(upper)):
            return upper
        inside = upper.astype(points.dtype) @ points
        high, low = inside / size, (total - inside) / (len(upper) - size)
        previous, upper = upper, points @ (high - low) > (high @ high - low @ low) / 2
        if np.array_equal(previous, upper):
            break
    return upper if (sureness - sureness.mean()) @ upper >= 0 else ~upper


KMEANS = Attack(
    "kmeans",
    "k-means",
    "Sees the model's outputs and each record's label, and takes the more confident cluster for members.",
    levels=lambda target, _: kmeans_views(target.logits, target.labels),
    has_curves=False,
)
