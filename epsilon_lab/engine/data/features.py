"""Features of images, extracted once: principal or cosine components, or the output of a frozen MobileNet."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.arrays import Codes, Floats
from epsilon_lab.engine.data.dataset import DataCard, Dataset, Describe
from epsilon_lab.engine.data.images import Cifar
from epsilon_lab.engine.data.mobilenet import Weights
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.progress import report_progress
from epsilon_lab.engine.jobs.task import DerivedTask, Results, Task
from epsilon_lab.engine.records import AddedLater, Array, Record

COMPONENTS = 100
MOST_REFERENCE_IMAGES = 10_000
PART_ROWS = 2500
BATCH_ROWS = 32  # Larger batches fall out of the processor's cache and are slower.
_FRAME = 0.1  # Of an image's side.
_COLOUR_PENALTY = np.array([1, 6, 12])  # Brightness, red against blue, and green against both.


class FromImages(DerivedTask[Dataset]):
    width: ClassVar[int]

    def foreseen(self, images: DataCard) -> DataCard:
        """A stand-in for the card of the features, to estimate run times by. No result has its fingerprint."""
        return images.replace(source=self, input_shape=(self.width,), fingerprint=self.key)


def _images(results: Results, source: Task[Dataset], model: str) -> Dataset:
    data = results[source]
    if data.features.ndim != 4:
        raise InputError(f"The {model} model needs images: choose linear or mlp for this data.")
    return data


class PrincipalComponents(FromImages):
    """A sixth of the images is set aside to fit the components, and stands in for public data."""

    width = COMPONENTS

    def run(self, results: Results) -> Dataset:
        data = _images(results, self.source, "pca-mlp")
        mean, axes, kept = principal_axes(data.features)
        encoding = (
            f"The first {COMPONENTS} principal components were fitted on {len(data.labels) - len(kept):,} images that "
            "no model trains on. They stand in for public data, and epsilon does not cover them."
        )
        return data.replace(
            about=data.about.replace(encoding=encoding),
            labels=data.labels[kept],
            features=projected(data.features, mean, axes)[kept],
            origin=data.origin or data.fingerprint(),
        )

    def seconds(self) -> float:
        return 5.0


def principal_axes(images: NDArray[np.uint8]) -> tuple[Floats, Floats, Codes]:
    """The mean and the axes of the images that are set aside, and the numbers of the others."""
    from sklearn.decomposition import PCA

    order = np.random.default_rng(0).permutation(len(images))
    aside, kept = np.split(order, [min(len(images) // 6, MOST_REFERENCE_IMAGES)])
    if len(aside) <= COMPONENTS:
        raise InputError(
            f"The pca-mlp model needs at least {6 * (COMPONENTS + 1)} images, since a sixth of them are set aside "
            f"to fit {COMPONENTS} components. Choose mobilenet or cnn for these {len(images)}."
        )
    pixels = images[aside].reshape(len(aside), -1) / np.float32(255)
    pca = PCA(COMPONENTS, svd_solver="randomized", random_state=0, copy=False).fit(pixels)
    return pca.mean_, pca.components_, np.sort(kept)


def projected(images: NDArray[np.uint8], mean: Floats, axes: Floats) -> Floats:
    return _in_parts(images, PART_ROWS, lambda part: (part.reshape(len(part), -1) / np.float32(255) - mean) @ axes.T)


class CosineComponents(FromImages):
    """Stands in for principal components where a model is to leave. Those of photographs are much like these."""

    width = COMPONENTS

    def run(self, results: Results) -> Dataset:
        data = _images(results, self.source, "pca-mlp")
        encoding = f"Each image becomes {COMPONENTS} fixed cosine components, so nothing is fitted on the images."
        about, origin = data.about.replace(encoding=encoding), data.origin or data.fingerprint()
        return data.replace(about=about, features=cosines(data.features), origin=origin)


def cosines(images: NDArray[np.uint8]) -> Floats:
    """The slowest waves of brightness, and fewer of colour."""
    from scipy.fft import dctn

    down, across, colour = np.indices(images.shape[1:]).reshape(3, -1)
    slowest = np.argsort((1 + down**2 + across**2) * _COLOUR_PENALTY[colour], kind="stable")[:COMPONENTS]

    def transformed(part: NDArray[np.uint8]) -> Floats:
        return dctn(part / np.float32(255) - 0.5, axes=(1, 2, 3), norm="ortho").reshape(len(part), -1)[:, slowest]

    return _in_parts(images, BATCH_ROWS, transformed)


def shippable(source: Task[Dataset]) -> Task[Dataset]:
    """For a model that may leave: principal components would take a sixth of a user's images along, without noise."""
    is_fitted_on_own = isinstance(source, PrincipalComponents) and not isinstance(source.source, Cifar)
    return CosineComponents(source=original(source)) if is_fitted_on_own else source


def _in_parts(images: NDArray[np.uint8], rows: int, features_of: Callable[[NDArray[np.uint8]], Floats]) -> Floats:
    parts = []
    for start in range(0, len(images), rows):
        report_progress(start / len(images))
        parts.append(features_of(images[start : start + rows]))
    return np.concatenate(parts)


class Extracted(Record):
    features: Array


class MobileNetPart(DerivedTask[Extracted]):
    """Parts run side by side, and a cancelled extraction resumes with those that are missing."""

    weights: Weights
    start: int
    stop: int
    framed: Annotated[bool, AddedLater] = False

    local = True

    def run(self, results: Results) -> Extracted:
        images = _images(results, self.source, "mobilenet").features[self.start : self.stop]
        return Extracted(features=extracted(self.weights, images, self.framed))

    def seconds(self) -> float:
        return 0.3 + 0.002 * (self.stop - self.start)


def extracted(weights: Weights, images: NDArray[np.uint8], framed: bool) -> Floats:
    """Half precision halves what every later model must load, and costs no accuracy."""
    extract = weights.load()
    return _in_parts(images, BATCH_ROWS, lambda batch: extract(_framed(batch) if framed else batch).astype(np.float16))


def _framed(images: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """As if from further away. A mirror image would serve as well, but it changes what digits and letters mean."""
    down, across = (round(_FRAME * side) for side in images.shape[1:3])
    return np.pad(images, [(0, 0), (down, down), (across, across), (0, 0)], "edge")


class MobileNetFeatures(FromImages):
    width = 1280

    weights: Weights
    two_views: Annotated[bool, AddedLater] = False  # The mean of an image's features as it is and in a frame.

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        describe = Describe(source=self.source)
        card = results.get(describe)
        return [self.source, describe, *(chain(*self._parts(card)) if card else [])]

    def run(self, results: Results) -> Dataset:
        data, card = results[self.source], results[Describe(source=self.source)]
        encoding = "Each image passes through a frozen network trained on public pictures, so nothing is fitted here."
        return data.replace(
            about=data.about.replace(encoding=encoding),
            features=np.concatenate(
                [np.mean([results[view].features for view in views], axis=0) for views in self._parts(card)]
            ),
            embedding=True,
            feature_norm=1.0,  # The encoder takes the mean of an embedding's directions.
            origin=card.origin,
        )

    def seconds(self) -> float:
        return 1.0

    def _parts(self, card: DataCard) -> list[list[MobileNetPart]]:
        """For each run of images, a part for each view."""
        rows = card.rows if len(card.input_shape) == 3 else 1  # One part is enough to say that these are no images.
        plain = (
            MobileNetPart(source=self.source, weights=self.weights, start=start, stop=min(start + PART_ROWS, rows))
            for start in range(0, rows, PART_ROWS)
        )
        return [[part, part.replace(framed=True)] if self.two_views else [part] for part in plain]


def original(source: Task[Dataset]) -> Task[Dataset]:
    """The data before any features were extracted."""
    return source.source if isinstance(source, FromImages) else source
