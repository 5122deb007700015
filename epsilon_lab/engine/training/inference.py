"""A trained network's outputs, in NumPy, so that a stored model scores rows without TensorFlow."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.training.architecture import Convolution

_VALUES_AT_ONCE = 1 << 18


def logits(convolutions: Sequence[Convolution], weights: Sequence[Floats], inputs: Floats) -> NDArray[np.float32]:
    """`weights` holds for each layer a matrix [outputs, inputs], then a bias."""
    parts = np.array_split(inputs.astype(np.float32, copy=False), inputs.size // _VALUES_AT_ONCE + 1)
    return np.concatenate([_forward(convolutions, weights, part) for part in parts])


def _forward(convolutions: Sequence[Convolution], weights: Sequence[Floats], x: Floats) -> Floats:
    *inner, (last_matrix, last_bias) = zip(weights[::2], weights[1::2], strict=True)
    for convolution, (matrix, bias) in zip(convolutions, inner, strict=False):
        x = _max_pool(np.tanh(_convolve(x, convolution, matrix) + bias))
    x = x.reshape(len(x), math.prod(x.shape[1:]))
    for matrix, bias in inner[len(convolutions) :]:
        x = np.tanh(x @ matrix.T + bias)
    return x @ last_matrix.T + last_bias


def _convolve(images: Floats, convolution: Convolution, matrix: Floats) -> Floats:
    filters, size, stride, padding = convolution
    images = np.pad(images, [(0, 0), (padding, padding), (padding, padding), (0, 0)])
    windows = sliding_window_view(images, (size, size, images.shape[3]), axis=(1, 2, 3))[:, ::stride, ::stride]
    return (windows.reshape(-1, matrix.shape[1]) @ matrix.T).reshape(*windows.shape[:3], filters)


def _max_pool(x: Floats) -> Floats:
    return sliding_window_view(x, (2, 2), axis=(1, 2)).max(axis=(4, 5))
