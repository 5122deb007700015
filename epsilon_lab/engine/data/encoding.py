"""Turn a data set's rows into a model's input, inside the guarantee."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.data.dataset import Dataset
from epsilon_lab.engine.data.scaling import Scale, apply_scale, fit_scales
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.privacy.stream import SecureStream
from epsilon_lab.engine.records import Array, Record

if TYPE_CHECKING:
    from scipy import sparse

RowNumbers = NDArray[np.intp]
Inputs = NDArray[np.float32]

# Long enough that the gradient of a misclassified row fills the clip norm, so less of the update is noise.
EMBEDDING_LENGTH = 4


class RowShape(Record):
    """The form of a row, which is public."""

    feature_shape: tuple[int, ...]
    embedding: bool
    numbers: int
    category_width: int

    @classmethod
    def of(cls, data: Dataset) -> "RowShape":
        return cls(
            feature_shape=data.features.shape[1:],
            embedding=data.embedding,
            numbers=0 if data.numbers is None else data.numbers.shape[1],
            category_width=data.category_width,
        )

    def require(self, data: Dataset) -> None:
        if RowShape.of(data) != self:
            raise InputError("These rows are not in the form that the model was trained on.")


class CompactRows(NamedTuple):
    """A model's input, with the categories' slots, which come last, not written out."""

    plain: Inputs
    slots: NDArray[np.integer[Any]]  # [rows, columns]: which of them are 1.
    width: int  # How many there are.

    @property
    def input_shape(self) -> tuple[int, ...]:
        return (*self.plain.shape[1:-1], self.plain.shape[-1] + self.width)


class Encoder(Record):
    """All that encoding learnt from the training rows. It is stored with a model: under DP, only noised values."""

    shape: RowShape
    scales: tuple[Scale | None, ...]  # One for each numeric column.
    mean: Array | None  # Of the features, where they are centred.

    def encode(self, data: Dataset, rows: RowNumbers) -> Inputs:
        """The model's input for these rows, of the data that it was fitted on or of new data in the same form."""
        plain, slots, width = self.encode_compactly(data, rows)
        if not width:
            return plain
        inputs = np.pad(plain, [(0, 0), (0, width)])
        np.put_along_axis(inputs[:, -width:], slots, 1.0, axis=1)
        return inputs

    def encode_compactly(self, data: Dataset, rows: RowNumbers) -> CompactRows:
        self.shape.require(data)
        if self.mean is None:
            features = _features(data, rows)
        elif data.embedding:
            features = _stretch(_directions(data, rows) - self.mean, EMBEDDING_LENGTH)
        else:
            features = _features(data, rows)
            features -= self.mean
        if data.numbers is not None:
            start, features = features.shape[1], np.pad(features, [(0, 0), (0, 2 * len(self.scales))])
            for at, (values, scale) in enumerate(zip(data.numbers[rows].T, self.scales, strict=True), start):
                features[:, at], features[:, at + len(self.scales)] = apply_scale(values, scale)
        slots = np.empty((len(rows), 0), np.int16) if data.categories is None else data.categories[rows]
        return CompactRows(features, slots, data.category_width)

    def encode_sparsely(self, data: Dataset, rows: RowNumbers) -> "sparse.csr_array":
        """As `encode`, without the category slots that are 0. Every other 0 is kept."""
        from scipy import sparse

        plain, slots, width = self.encode_compactly(data, rows)
        count, first = plain.shape
        values = np.hstack([plain, np.ones(slots.shape, np.float32)])
        columns = np.hstack([np.broadcast_to(np.arange(first, dtype=np.int32), plain.shape), slots + np.int32(first)])
        starts = np.arange(count + 1, dtype=np.int32) * np.int32(values.shape[1])
        inputs = sparse.csr_array((values.ravel(), columns.ravel(), starts), (count, first + width))
        inputs.sum_duplicates()
        inputs.data[inputs.indices >= first] = 1  # Also where two of a row's categories share a slot.
        return inputs


def learn_encoder(
    data: Dataset, rows: RowNumbers, *, centre: bool, noise_multiplier: float | None, stream: SecureStream
) -> Encoder:
    """Learn scales, and with `centre` the mean of the features, from training rows that hold one row per person.

    All that is read from `rows` is together one Gaussian mechanism of `noise_multiplier` (None for no DP) under adding
    or removing a row, with the number of rows public. Without numbers or centring nothing is read.
    """
    numbers = data.numbers if data.numbers is not None and data.numbers.shape[1] else None
    # Two mechanisms with √2 times the noise compose to one.
    multiplier = (noise_multiplier or 0.0) * math.sqrt(2 if centre and numbers is not None else 1)
    scales = [] if numbers is None else fit_scales(numbers[rows].astype(np.float64), multiplier, stream)
    mean = None
    if centre:
        if data.feature_norm is None:
            raise ValueError("Features without a public bound on their length cannot be centred.")
        features = _directions(data, rows) if data.embedding else _features(data, rows)
        mean = _private_mean(features, data.feature_norm, multiplier, stream)
    return Encoder(shape=RowShape.of(data), scales=tuple(scales), mean=mean)


def noisy_sum(features: Inputs, norm: float, noise_multiplier: float, stream: SecureStream) -> NDArray[np.float64]:
    """The sum of the rows, each cut to length `norm`, plus noise. A row that is not finite adds nothing."""
    lengths = np.sqrt(np.einsum("ij,ij->i", features, features, dtype=np.float64))
    finite = np.isfinite(lengths)
    if not finite.all():
        features, lengths = features[finite], lengths[finite]
    total = np.einsum("i,ij->j", norm / np.maximum(lengths, norm), features)
    return total + noise_multiplier * norm * stream.normal(len(total))


def _private_mean(features: Inputs, norm: float, noise_multiplier: float, stream: SecureStream) -> Inputs:
    count = len(features)
    mean = noisy_sum(features.reshape(count, -1), norm, noise_multiplier, stream) / count
    # At a small epsilon the mean is mostly noise. Its common level survives longest, so it is shrunk separately.
    variance = (noise_multiplier * norm / count) ** 2
    level = np.full_like(mean, mean.mean())
    shrunk = _shrink(level, variance, 1) + _shrink(mean - level, variance, len(mean) - 1)
    return shrunk.reshape(features.shape[1:]).astype(np.float32)


def _shrink(estimate: NDArray[Any], variance: float, dimensions: int) -> NDArray[Any]:
    """Keep the share of the squared length that is beyond what noise alone would plausibly give."""
    noise = variance * (dimensions + 2 * math.sqrt(2 * dimensions))
    squared = float(estimate @ estimate)
    return estimate * (1 - noise / squared if squared > noise else 0.0)


def _features(data: Dataset, rows: RowNumbers) -> Inputs:
    features = data.features[rows].astype(np.float32, copy=False)
    if data.features.ndim > 2 and data.features.dtype == np.uint8:
        features /= 127.5
        features -= 1
    return features


def _directions(data: Dataset, rows: RowNumbers) -> Inputs:
    """Rows of length 1. The square root keeps a network's few large activations from drowning the rest."""
    features = _features(data, rows)
    return _stretch(np.copysign(np.sqrt(np.abs(features)), features, out=features), 1)


def _stretch(features: Inputs, length: float) -> Inputs:
    features *= (length / np.sqrt(np.einsum("ij,ij->i", features, features) + 1e-12))[:, None]
    return features
