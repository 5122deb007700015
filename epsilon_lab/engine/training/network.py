"""A network's weights and forward pass."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.training.architecture import Architecture, Convolution
from epsilon_lab.engine.training.backend import tf
from epsilon_lab.engine.training.inference import logits

# Per layer a matrix [outputs, inputs], then a bias. That way round, narrow layers multiply three times as fast.
Weights = list[tf.Tensor]


class Trace(NamedTuple):
    """Each layer's input and its output before the activation, a line per row and position. Logits come last."""

    inputs: list[tf.Tensor]
    outputs: list[tf.Tensor]


def forward(architecture: Architecture, weights: Weights, x: tf.Tensor, keep: tf.Tensor | None = None) -> Trace:
    """`keep` is the dropout mask, already scaled."""
    trace, rows = Trace([], []), x.shape[0]
    for number, (matrix, bias) in enumerate(zip(weights[::2], weights[1::2], strict=True)):
        convolves = number < len(architecture.convolutions)
        x = _patches(x, architecture.convolutions[number]) if convolves else tf.reshape(x, [rows, -1])
        if keep is not None and number == len(architecture.layers) - 1:
            x *= keep
        trace.inputs.append(tf.reshape(x, [-1, x.shape[-1]]))
        trace.outputs.append(tf.matmul(trace.inputs[-1], matrix, transpose_b=True) + bias)
        x = tf.reshape(tf.tanh(trace.outputs[-1]), [*x.shape[:-1], -1])
        if convolves:
            x = _max_pool(x)
    return trace


def _patches(images: tf.Tensor, convolution: Convolution) -> tf.Tensor:
    """The window at each position, so that a convolution is a matrix product. XLA's own is far slower on a CPU."""
    _, size, stride, padding = convolution
    down, across = (stride * (convolution.positions(side) - 1) + 1 for side in images.shape[1:3])
    images = tf.pad(images, [[0, 0], [padding, padding], [padding, padding], [0, 0]])
    strips = tf.concat([images[:, :, left : left + across : stride] for left in range(size)], -1)
    return tf.concat([strips[:, top : top + down : stride] for top in range(size)], -1)


def _max_pool(x: tf.Tensor) -> tf.Tensor:
    # The gradient of XLA's own pooling is several times slower on a CPU.
    x = tf.maximum(x[:, :-1], x[:, 1:])
    return tf.maximum(x[:, :, :-1], x[:, :, 1:])


@dataclass(frozen=True)
class Network:
    architecture: Architecture
    weights: Weights

    @classmethod
    def untrained(cls, architecture: Architecture, rng: np.random.Generator) -> "Network":
        """Glorot-uniform matrices and zero biases, as in Keras."""
        weights = []
        for inputs, outputs, _ in architecture.layers:
            limit = np.sqrt(6 / (inputs + outputs))
            weights += [rng.uniform(-limit, limit, (outputs, inputs)), np.zeros(outputs)]
        return cls(architecture, [tf.constant(array, tf.float32) for array in weights])

    @property
    def arrays(self) -> list[NDArray[np.float32]]:
        return [tensor.numpy() for tensor in self.weights]

    def __call__(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        return logits(self.architecture.convolutions, self.arrays, features)
