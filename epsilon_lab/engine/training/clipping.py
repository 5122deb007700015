"""The sum of a batch's gradients, each unit's clipped to a norm. A unit is one row, or one microbatch's mean."""

from epsilon_lab.engine.training.architecture import Architecture
from epsilon_lab.engine.training.backend import tf, xla
from epsilon_lab.engine.training.network import Weights, forward
from epsilon_lab.engine.training.objective import Classes, Residuals

_WIDE_LAYER = 256


def gradient_sum(
    architecture: Architecture,
    weights: Weights,
    x: tf.Tensor,
    labels: tf.Tensor,
    loss_weights: tf.Tensor,
    keep: tf.Tensor | None = None,
    *,
    clip: tf.Tensor | None,
    plain: bool = False,
    residuals: Residuals = Classes.tensor_residuals,
) -> Weights:
    """Sum the gradients of the weighted loss. With `clip`, no unit adds more than that norm.

    `loss_weights` is [units, rows per unit], zero for padding; `x` and `labels` hold those rows in order.
    A dense layer's gradient for one row is the outer product of its input and its output's gradient, so its norm is
    the product of their norms and it is never formed. Convolutions and microbatches sum several such products,
    and there each unit's gradient is formed. `plain` forms it everywhere, to show what that costs.
    """
    with tf.GradientTape() as tape:
        tape.watch(weights)
        inputs, outputs = forward(architecture, weights, x, keep)
    errors = residuals(outputs[-1], labels) * tf.reshape(loss_weights, [-1, 1])
    slopes = tape.gradient(outputs[-1], outputs, output_gradients=errors)
    layers = list(zip(inputs, slopes, strict=True))
    if clip is None:
        return [part for a, slope in layers for part in _products(a, slope)]

    units = loss_weights.shape[0]
    formed = {
        number: _products(_by_unit(a, units), _by_unit(slope, units))
        for number, (a, slope) in enumerate(layers)
        if plain or a.shape[0] > units
    }
    squared_norm = tf.add_n(
        [
            sum(_squares(part) for part in formed[number]) if number in formed else (_squares(a) + 1) * _squares(slope)
            for number, (a, slope) in enumerate(layers)
        ]
    )
    scale = clip / tf.maximum(tf.sqrt(squared_norm), clip)
    total: Weights = []
    for number, (a, slope) in enumerate(layers):
        if number in formed:
            total += [tf.tensordot(scale, part, 1) for part in formed[number]]
        else:
            total += _products(a, slope * scale[:, None])
    return total


def _products(a: tf.Tensor, slope: tf.Tensor) -> Weights:
    turned = tf.linalg.matrix_transpose(slope)
    if slope.shape[-1] >= _WIDE_LAYER and not tf.executing_eagerly():
        # XLA would fold the transpose into the product, whose kernel for that is slow on wide layers.
        (turned,) = xla.optimization_barrier(turned)
    return [tf.matmul(turned, a), tf.reduce_sum(slope, -2)]


def _by_unit(values: tf.Tensor, units: int) -> tf.Tensor:
    return tf.reshape(values, [units, -1, values.shape[-1]])


def _squares(values: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(tf.square(tf.reshape(values, [values.shape[0], -1])), 1)
