"""Objective perturbation (after Chaudhuri et al. 2011) for a solver that stops at a tolerance (Iyengar et al. 2019).

Epsilon-DP where neighbours differ by replacing one row and the number of rows is public. docs/pooling.md has the
argument.
"""

import math
from dataclasses import dataclass

import numpy as np

from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.errors import LabError
from epsilon_lab.engine.privacy.logistic import CURVATURE, Labels, require_bounded, sigmoid
from epsilon_lab.engine.privacy.norm_noise import ball_noise, box_noise
from epsilon_lab.engine.privacy.stream import SecureStream

OUTPUT_SHARE = 0.01  # Of epsilon, spent on hiding where the solver stopped.
HESSIAN_ROWS = 20_000
MOST_STEPS = 500


@dataclass(frozen=True, kw_only=True)
class ObjectivePerturbation:
    """Every field must be chosen without looking at the rows."""

    rows: int
    epsilon: float
    l2: float
    # With a dimension here, no entry of a row may pass 1/√dimension, and the random term is drawn from a cube. For
    # rows that fill that cube this needs much less noise (the K-norm form of Awan and Slavković).
    box_dimension: int | None = None
    tolerance: float = 1e-11  # On the length of the gradient.

    def __post_init__(self) -> None:
        if self.tilt_epsilon <= 0:
            raise ValueError("the L2 penalty is too small for this epsilon and number of rows")

    @classmethod
    def plan(cls, rows: int, dimension: int, epsilon: float, *, box: bool = False) -> "ObjectivePerturbation":
        l2 = max(1e-5, dimension / (rows * epsilon))
        return cls(rows=rows, epsilon=epsilon, l2=l2, box_dimension=dimension if box else None)

    @property
    def tilt_epsilon(self) -> float:
        """What is left for the random term, after the output noise and one row's effect on the curvature."""
        return (1 - OUTPUT_SHARE) * self.epsilon - 2 * math.log1p(CURVATURE / (self.rows * self.l2))

    @property
    def noise_scale(self) -> float:
        """Of the random vector that is added to the mean gradient."""
        return 2 / (math.sqrt(self.box_dimension or 1) * self.rows * self.tilt_epsilon)

    @property
    def output_noise_scale(self) -> float:
        return 2 * self.tolerance / self.l2 / (OUTPUT_SHARE * self.epsilon)

    def minimise(self, rows: Floats, labels: Labels, offset: float, tilt: Floats) -> Floats:
        """Damped Newton steps until the gradient is within the tolerance. Not private without the output noise."""

        def gradient_at(weights: Floats) -> Floats:
            return (sigmoid(rows @ weights + offset) - labels) @ rows / self.rows + self.l2 * weights + tilt

        # Only the final gradient matters to the guarantee, so a sample may stand in for the curvature.
        sample = rows[:: max(1, self.rows // HESSIAN_ROWS)]
        weights: Floats = np.zeros(rows.shape[1])
        gradient = gradient_at(weights)
        for attempt in range(MOST_STEPS):
            length = np.linalg.norm(gradient)
            if length <= self.tolerance:
                return weights
            chances = sigmoid(sample @ weights + offset)
            hessian = (sample.T * (chances * (1 - chances))) @ sample / len(sample) + self.l2 * np.eye(len(weights))
            step = np.linalg.solve(hessian, gradient)
            for _ in range(30):
                gradient = gradient_at(trial := weights - step)
                if np.linalg.norm(gradient) < length:
                    break
                step, sample = step / 2, rows
            weights = trial
            if attempt == 12:  # The sample misses something, such as a rare category.
                sample = rows
        raise LabError("The model did not converge, so nothing was released. Try the Bolt-On mechanism.")

    def train(self, rows: Floats, labels: Labels, offset: float, stream: SecureStream) -> Floats:
        require_bounded(rows, labels, self.rows)
        dimension = rows.shape[1]
        if self.box_dimension and max(rows.max(), -rows.min()) * math.sqrt(self.box_dimension) > 1 + 1e-12:
            raise ValueError("rows must lie inside the cube")
        tilt = (box_noise if self.box_dimension else ball_noise)(dimension, self.noise_scale, stream)
        weights = self.minimise(rows, labels, offset, tilt)
        return weights + ball_noise(dimension, self.output_noise_scale, stream)
