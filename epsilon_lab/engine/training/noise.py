"""Standard normal noise from cryptographic bits, by the Box-Muller transform inside the compiled step."""

import math

import numpy as np

from epsilon_lab.engine.training.backend import tf

# XLA's sine and logarithm are slow on a CPU, and noise is the main cost of DP.
# These Taylor series, of sin(pi x) and 2 atanh(x), are exact to float32 on the ranges used.
_SINE = [(-1) ** k * math.pi ** (2 * k + 1) / math.factorial(2 * k + 1) for k in range(6)]
_ATANH = [2 / (2 * k + 1) for k in range(5)]
_ROOT_HALF_BITS = int(np.float32(math.sqrt(0.5)).view(np.int32))
_QUARTER_TURNS = np.array([[0], [1 << 30]], np.int32)


def pairs_for(tensor: tf.Tensor) -> int:
    return (tensor.shape.num_elements() + 1) // 2


def standard_normal(first: tf.Tensor, second: tf.Tensor, shape: tf.TensorShape) -> tf.Tensor:
    """Turn two int32 tensors [1, pairs] into two values a pair. Slices of one tensor would not be vectorised.

    39 bits set the radius, so the tails reach 7.4 standard deviations, and 24 others set the angle.
    """
    high, low = tf.bitwise.bitwise_and(first, 0x7FFFFFFF), tf.bitwise.bitwise_and(second, 0xFF)
    uniform = tf.cast(high, tf.float32) * 2.0**-31 + (tf.cast(low, tf.float32) + 0.5) * 2.0**-39
    radius = tf.sqrt(tf.abs(2 * _log(uniform)))
    # Integers wrap round as angles do, so a quarter turn gives the pair's other coordinate.
    angle = tf.bitwise.bitwise_and(second, ~0xFF) + _QUARTER_TURNS
    x = 0.5 - tf.abs(tf.cast(angle, tf.float32)) * 2.0**-31
    cosine = _odd_series(_SINE, x)
    return tf.reshape(tf.reshape(radius * cosine, [-1])[: shape.num_elements()], shape)


def _log(x: tf.Tensor) -> tf.Tensor:
    """Split off the power of two that leaves a factor near 1, where the series is short."""
    bits = tf.bitcast(x, tf.int32)
    power = tf.bitwise.bitwise_and(bits - _ROOT_HALF_BITS, -(1 << 23))
    factor = tf.bitcast(bits - power, tf.float32)
    return tf.cast(power, tf.float32) * (math.log(2) / (1 << 23)) + _odd_series(_ATANH, (factor - 1) / (factor + 1))


def _odd_series(coefficients: list[float], x: tf.Tensor) -> tf.Tensor:
    return x * tf.math.polyval(coefficients[::-1], x * x)
