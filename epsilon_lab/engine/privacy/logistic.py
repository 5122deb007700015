"""The logistic loss on bounded rows, which both release mechanisms minimise."""

import numpy as np

from epsilon_lab.engine.arrays import Flags, Floats

Labels = Flags

# The loss's second derivative in the logit is at most this.
CURVATURE = 0.25


def sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def logit(rate: float) -> float:
    return float(np.log(rate / (1 - rate)))


def require_bounded(rows: Floats, labels: Labels, planned: int) -> None:
    """Every guarantee assumes rows no longer than 1 and yes-or-no labels."""
    if len(rows) != planned:
        raise ValueError(f"the noise was planned for {planned} rows, not {len(rows)}")
    if labels.dtype != np.bool_ or not np.all(np.einsum("ij,ij->i", rows, rows) <= 1 + 1e-12):
        raise ValueError("rows must be finite and no longer than 1, and labels boolean")
