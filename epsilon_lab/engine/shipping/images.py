"""How a shipped model turns new images into the features that it was trained on."""

import io
from typing import ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.data import features
from epsilon_lab.engine.data.dataset import Dataset
from epsilon_lab.engine.data.images import pixels_in
from epsilon_lab.engine.data.mobilenet import SIDE, WEIGHTS_VARIABLE, Weights
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.records import Array, Record
from epsilon_lab.engine.shipping.forms import NewRows, unlabelled
from epsilon_lab.engine.tables.options import ReadOptions
from epsilon_lab.engine.training.fitted import FittedModel

Pixels = NDArray[np.uint8]


class Cosines(Record):
    kind: Literal["cosines"] = "cosines"

    def of(self, images: Pixels) -> Floats:
        return features.cosines(images)


class Components(Record):
    """Of public images only: they are fitted without noise."""

    kind: Literal["components"] = "components"
    mean: Array
    axes: Array

    def of(self, images: Pixels) -> Floats:
        return features.projected(images, self.mean, self.axes)


class MobileNet(Record):
    """The file never says where the network's weights are, since a SavedModel is a program. It recognises them."""

    kind: Literal["mobilenet"] = "mobilenet"
    two_views: bool
    of_test_card: Array

    def of(self, images: Pixels) -> Floats:
        weights = Weights.configured()
        found = _of_test_card(weights)
        if found.shape != self.of_test_card.shape or not np.allclose(found, self.of_test_card, atol=0.02, rtol=0.02):
            raise InputError(f"The model was trained on other MobileNet weights. Name those in {WEIGHTS_VARIABLE}.")
        return np.mean([features.extracted(weights, images, framed) for framed in {False, self.two_views}], axis=0)


class Images(Record):
    """An .npz file with the array `images`."""

    kind: Literal["images"] = "images"
    size: tuple[int, int]
    features: Cosines | Components | MobileNet | None = Field(discriminator="kind")

    is_table: ClassVar = False

    @classmethod
    def of(cls, source: Task[Dataset], results: Results) -> Self:
        """`results` must hold the images that `source` is made from."""
        images = results[features.original(source)].features
        made: Cosines | Components | MobileNet | None = None
        if isinstance(source, features.MobileNetFeatures):
            made = MobileNet(two_views=source.two_views, of_test_card=_of_test_card(source.weights))
        elif isinstance(source, features.CosineComponents):
            made = Cosines()
        elif isinstance(source, features.PrincipalComponents):
            if features.shippable(source) is not source:
                raise InputError("These components were fitted on your images without noise, so they cannot leave.")
            mean, axes, _ = features.principal_axes(images)
            made = Components(mean=mean, axes=axes)
        return cls(size=images.shape[1:3], features=made)

    def wanted(self, model: FittedModel) -> str:
        return f"An .npz file whose array “images” holds pictures of {self.size[0]} × {self.size[1]} pixels"

    def read(self, model: FittedModel, content: bytes, options: ReadOptions) -> NewRows:
        images = pixels_in(io.BytesIO(content))
        if images.shape[1:3] != self.size:
            has = " × ".join(map(str, images.shape[1:3]))
            raise InputError(f"The model reads images of {self.size[0]} × {self.size[1]} pixels, and these have {has}.")
        made = self.features.of(images) if self.features else images
        return NewRows(unlabelled(model, made), np.arange(len(images)) + 1, (), {})


def _of_test_card(weights: Weights) -> Floats:
    card = np.arange(SIDE * SIDE * 3).reshape(1, SIDE, SIDE, 3) ** 2 // 997 % 256
    return features.extracted(weights, card.astype(np.uint8), framed=False)[0]
