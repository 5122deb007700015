"""TensorFlow, as the caller has set it up. Workers get their settings from `jobs.process`."""

import math
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import DTypeLike, NDArray
from tensorflow.compiler.tf2xla.python import xla

__all__ = ["shared_buffer", "tf", "xla"]

_ALIGNMENT = 64


def shared_buffer(shape: tuple[int, ...], dtype: DTypeLike) -> tuple[NDArray[Any], tf.Tensor]:
    """An array and a tensor over the same memory, so that random bits reach the compiled step without a copy."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + _ALIGNMENT, np.uint8)
    start = -memory.ctypes.data % _ALIGNMENT
    array = memory[start : start + size].view(dtype).reshape(shape)
    return array, tf.experimental.dlpack.from_dlpack(array.__dlpack__())
