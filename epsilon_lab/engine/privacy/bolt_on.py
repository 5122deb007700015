"""Bolt-On: permutation SGD, then noise on the final weights (after Wu et al. 2017).

Epsilon-DP where neighbours differ by replacing one row and the number of rows is public. docs/pooling.md has the
argument.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.privacy.logistic import CURVATURE, Labels, require_bounded, sigmoid
from epsilon_lab.engine.privacy.norm_noise import ball_noise
from epsilon_lab.engine.privacy.stream import SecureStream

BATCH_SIZE = 50
ENOUGH_STEPS = 2000


@dataclass(frozen=True, kw_only=True)
class BoltOn:
    """Every field must be chosen without looking at the rows."""

    rows: int
    epsilon: float
    l2: float
    epochs: int
    batch_size: int = BATCH_SIZE
    class_weights: tuple[float, float] = (1.0, 1.0)  # For no and yes.

    @classmethod
    def plan(cls, rows: int, dimension: int, epsilon: float) -> "BoltOn":
        epochs = min(10, math.ceil(ENOUGH_STEPS * BATCH_SIZE / rows))
        return cls(rows=rows, epsilon=epsilon, l2=max(1e-4, 2 * dimension / (rows * epsilon)), epochs=epochs)

    def step_size(self, step: int) -> float:
        return min(1 / (CURVATURE * max(self.class_weights) + self.l2), 1 / (self.l2 * step))

    @property
    def sensitivity(self) -> float:
        steps = self.epochs * math.ceil(self.rows / self.batch_size)
        return 2 * max(self.class_weights) * self.epochs * self.step_size(steps) / self.batch_size

    @property
    def noise_scale(self) -> float:
        return self.sensitivity / self.epsilon

    def descend(self, rows: Floats, labels: Labels, offset: float, order: NDArray[np.intp]) -> Floats:
        """The weights before noise. Not private."""
        rows, targets = rows[order], labels[order].astype(float)
        # The short last batch has the same divisor, or one of its rows would weigh more than the sensitivity allows.
        shares = np.where(targets, self.class_weights[1], self.class_weights[0]) / self.batch_size
        batches = [slice(start, start + self.batch_size) for start in range(0, self.rows, self.batch_size)]
        weights = np.zeros(rows.shape[1])
        for step, batch in enumerate(batches * self.epochs, start=1):
            errors = (sigmoid(rows[batch] @ weights + offset) - targets[batch]) * shares[batch]
            weights -= self.step_size(step) * (errors @ rows[batch] + self.l2 * weights)
        return weights

    def train(self, rows: Floats, labels: Labels, offset: float, stream: SecureStream) -> Floats:
        require_bounded(rows, labels, self.rows)
        weights = self.descend(rows, labels, offset, stream.permutation(self.rows))
        return weights + ball_noise(len(weights), self.noise_scale, stream)
