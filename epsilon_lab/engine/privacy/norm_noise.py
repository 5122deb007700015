"""Noise with density proportional to exp(-norm / scale), for pure epsilon-DP.

Shifting such noise by a vector of norm s changes its density by at most exp(s / scale): scale = sensitivity / epsilon.
"""

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.privacy.stream import SecureStream


def ball_noise(dimension: int, scale: float, stream: SecureStream) -> NDArray[np.float64]:
    """The norm is the Euclidean length: a uniform direction times a Gamma(dimension, scale) length."""
    direction = stream.normal(dimension)
    return direction * (_gamma(dimension, scale, stream) / np.linalg.norm(direction))


def box_noise(dimension: int, scale: float, stream: SecureStream) -> NDArray[np.float64]:
    """The norm is the largest entry: a uniform point in a cube whose half-width is Gamma(dimension + 1, scale)."""
    return (2 * stream.uniform(dimension) - 1) * _gamma(dimension + 1, scale, stream)


def coordinate_variance(dimension: int, scale: float, *, box: bool) -> float:
    return (dimension + 1) * ((dimension + 2) / 3 if box else 1) * scale**2


def _gamma(shape: int, scale: float, stream: SecureStream) -> float:
    return float(-scale * np.log(stream.uniform(shape)).sum())
