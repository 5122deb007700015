"""The frozen MobileNetV2 0.35, with weights from Keras, a file, a SavedModel folder or a TensorFlow Hub handle."""

import os
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.data.downloads import Published, stamp
from epsilon_lab.engine.errors import InputError, LabError
from epsilon_lab.engine.records import Record

# A SavedModel is a program, so only whoever starts Epsilon Lab may name one. No page offers the choice.
WEIGHTS_VARIABLE = "EPSILON_LAB_MOBILENET"
SIDE = 96
_NAME = "mobilenet_v2_weights_tf_dim_ordering_tf_kernels_0.35_96_no_top.h5"
KERAS_WEIGHTS = Published(
    name=_NAME,
    url=f"https://storage.googleapis.com/tensorflow/keras-applications/mobilenet_v2/{_NAME}",
    sha256=None,
    other_names=("mobilenet_v2_035_96.weights.h5",),
)

Extractor = Callable[[NDArray[np.uint8]], NDArray[np.float32]]


class Weights(Record):
    location: str  # Empty for those that Keras publishes.
    version: str

    @classmethod
    def configured(cls) -> "Weights":
        location = os.environ.get(WEIGHTS_VARIABLE, "")
        if not location:
            return cls(location="", version=KERAS_WEIGHTS.version())
        if "://" in location:
            return cls(location=location, version="")
        path = Path(location).expanduser().absolute()
        if not path.exists():
            raise InputError(f"{WEIGHTS_VARIABLE} names {location}, which does not exist.")
        return cls(location=str(path), version=stamp(path))

    def load(self) -> Extractor:
        return _load(self)


@lru_cache(maxsize=1)
def _load(weights: Weights) -> Extractor:
    import tensorflow as tf

    location = weights.location or str(KERAS_WEIGHTS.fetch())
    try:
        network = _keras_network(location) if Path(location).is_file() else _saved_network(location)

        @tf.function(input_signature=[tf.TensorSpec([None, None, None, 3], tf.uint8)], autograph=False)
        def extract(images: Any) -> Any:
            return tf.ensure_shape(network(tf.image.resize(images, (SIDE, SIDE)) / 255), [None, None])

        extract.get_concrete_function()
    except (OSError, ValueError, TypeError, tf.errors.OpError) as error:
        raise LabError(
            f"No feature extractor could be loaded from {location}. It should be weights of MobileNetV2 0.35 without "
            f"its top, or a SavedModel or Hub model that turns {SIDE} × {SIDE} images into one vector each."
        ) from error
    return lambda images: extract(images).numpy()


def _keras_network(path: str) -> Callable[[Any], Any]:
    import keras

    shape = (SIDE, SIDE, 3)
    model = keras.applications.MobileNetV2(shape, alpha=0.35, include_top=False, pooling="avg", weights=path)
    # Keras takes pixels from -1 to 1, and Hub's convention is 0 to 1.
    return lambda images: model(2 * images - 1, training=False)


def _saved_network(location: str) -> Callable[[Any], Any]:
    import tensorflow as tf

    if "://" in location:
        try:
            import tensorflow_hub
        except ImportError as error:
            raise LabError("A TensorFlow Hub handle needs an extra: pip install '.[hub]' in a checkout.") from error
        location = tensorflow_hub.resolve(location)
    model = tf.saved_model.load(location)
    # Hub models are callable. Those exported by Keras 3 have an endpoint named serve instead.
    return lambda images: getattr(model, "serve", model)(images)
