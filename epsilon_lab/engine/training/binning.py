"""The table model's encoder: each cell becomes the number of a bin, so no column is ever expanded.

`learn_binning` reads the rows only through one `Allowance`:

| Release | One person changes |
| --- | --- |
| Up to four histograms for each number, to find its edges | One count of each, by 1 |
| One histogram for each column and for the classes, for the bins' shares | The same |
| With `whiten`, the second moments of the scaled numbers | Their sum, by at most the squared length a row is cut to |
"""

import math
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.arrays import Codes, Floats
from epsilon_lab.engine.data.dataset import Dataset
from epsilon_lab.engine.data.encoding import RowNumbers, RowShape
from epsilon_lab.engine.data.scaling import Scale, apply_scale
from epsilon_lab.engine.privacy.allowance import Allowance
from epsilon_lab.engine.records import Array, Record
from epsilon_lab.engine.training.edges import bins_of, find_edges

# A category is listed if its noisy count is this many times the noise. The rest share bins by their hash: a rare
# category can still say much, and a bin that nobody uses costs no accuracy.
_LISTED_ABOVE, _MOST_LISTED, _SHARED_BINS = 3.9, 256, 64
_FLAG_LEVELS = 3  # No, missing, yes.
_MOST_WHITENED, _LARGEST_SCALED, _WHITENING_FLOOR = 200, 4, 0.02


class NumberBins(Record):
    """The last bin is for a missing value."""

    edges: Array
    scale: Scale
    shares: Array

    def bins(self, values: Floats) -> Codes:
        return _number_bins(values, self.edges)


class CategoryBins(Record):
    bin_by_code: Array
    shares: Array

    def bins(self, codes: Codes) -> Codes:
        return self.bin_by_code[codes]


class Binning(Record):
    """All that the table model learnt before its steps. It is stored with the model: under DP, only noised values."""

    kind: Literal["bins"] = "bins"
    shape: RowShape
    numbers: tuple[NumberBins, ...]
    categories: tuple[CategoryBins, ...]
    class_shares: Array  # Empty for an amount.
    whitening: Array  # [numbers + 1, outputs]: from the scaled numbers and a 1. It may have no outputs.

    @property
    def columns(self) -> tuple[NumberBins | CategoryBins, ...]:
        return (*self.numbers, *self.categories)

    def encode(self, data: Dataset, rows: RowNumbers) -> "BinnedRows":
        self.shape.require(data)
        bins, first = np.empty((len(rows), len(self.columns)), np.int32), 0
        cells: Iterator[Any] = chain(_number_columns(data, rows), (codes for codes, _ in _category_columns(data, rows)))
        for at, (column, values) in enumerate(zip(self.columns, cells, strict=True)):
            bins[:, at] = first + column.bins(values)
            first += len(column.shares)
        whitened = np.empty((len(rows), 0), np.float32)
        if self.whitening.size:
            whitened = _scaled_and_one(data, rows, self.numbers) @ self.whitening
        return BinnedRows(bins, whitened, self)


class BinnedRows(NamedTuple):
    bins: NDArray[np.int32]  # [rows, columns]. Bins are numbered through all columns, so no two share a number.
    whitened: NDArray[np.float32]
    binning: Binning


def learn_binning(data: Dataset, rows: RowNumbers, allowance: Allowance, *, whiten: bool) -> Binning:
    """`rows` holds one row of each person. How the allowance is divided depends only on the number of columns."""
    numbers, categories = list(_number_columns(data, rows)), list(_category_columns(data, rows))
    whiten = whiten and 0 < len(numbers) <= _MOST_WHITENED
    # In parts, of which the counts of one category column take 1.
    for_edges, for_counts, for_label, for_whitening = 1.5, 0.3, 2 * bool(data.classes), 1.5 * len(numbers) * whiten
    part = 1 / ((for_edges + for_counts) * len(numbers) + len(categories) + for_label + for_whitening)

    number_bins = [
        learn_number(values, len(rows), allowance, for_edges * part, for_counts * part, whiten) for values in numbers
    ]
    category_bins = [learn_category(codes, size, len(rows), allowance, part) for codes, size in categories]
    class_shares: Floats = np.empty(0)
    if for_label:
        class_shares = _learn_class_shares(data.labels[rows], len(data.classes), allowance, for_label * part)
    whitening = np.empty((len(numbers) + 1, 0), np.float32)
    if whiten:
        whitening = _learn_whitening(_scaled_and_one(data, rows, number_bins), allowance, for_whitening * part)
    return Binning(
        shape=RowShape.of(data),
        numbers=tuple(number_bins),
        categories=tuple(category_bins),
        class_shares=class_shares,
        whitening=whitening,
    )


def scaled(values: Floats, scale: Scale) -> Floats:
    return np.clip(apply_scale(values, scale)[0], -_LARGEST_SCALED, _LARGEST_SCALED)


def learn_number(
    values: Floats, people: int, allowance: Allowance, for_edges: float, for_counts: float, whiten: bool
) -> NumberBins:
    """`people` is their public number, or a noisy one. The length of `values` is never read."""
    edges, found = find_edges(values, people, allowance, for_edges, whiten=whiten)
    counts = allowance.histogram(_number_bins(values, edges), len(edges), share=for_counts)
    noise = allowance.noise(for_counts)
    missing = counts[-1] if counts[-1] > 2 * noise else 0.0
    expected = as_shares(found.between(edges)) * max(people - missing, 0)
    present = shrunk(counts[:-1], expected, noise)
    return NumberBins(edges=edges, scale=found.scale, shares=as_shares(np.r_[present, missing]))


def learn_category(codes: Codes, size: int, people: int, allowance: Allowance, share: float) -> CategoryBins:
    counts = allowance.histogram(codes, size, share=share)
    if size <= _FLAG_LEVELS:
        return CategoryBins(bin_by_code=np.arange(size, dtype=np.int16), shares=as_shares(counts))
    commonest = np.argsort(-counts, kind="stable")[:_MOST_LISTED]
    listed = commonest[counts[commonest] > _LISTED_ABOVE * allowance.noise(share)]
    bin_by_code = len(listed) + np.arange(size, dtype=np.int16) % _SHARED_BINS
    bin_by_code[listed] = np.arange(len(listed))
    unlisted = np.full(_SHARED_BINS, (people - counts[listed].sum()) / _SHARED_BINS)
    return CategoryBins(bin_by_code=bin_by_code, shares=as_shares(np.r_[counts[listed], unlisted]))


def _learn_class_shares(labels: Codes, classes: int, allowance: Allowance, share: float) -> Floats:
    counts, noise = allowance.histogram(labels, classes, share=share), allowance.noise(share)
    believed = shrunk(counts, np.full(classes, len(labels) / classes), noise)
    return as_shares(np.maximum(believed, max(noise, 0.5)))


def _learn_whitening(rows: Floats, allowance: Allowance, share: float) -> NDArray[np.float32]:
    """Undo the numbers' correlations, as far as the noise lets them be known, and give a row a length of about 1."""
    people, width = rows.shape
    longest = math.sqrt(1.3 * width)
    rows = rows * (longest / np.maximum(np.linalg.norm(rows.astype(np.float64), axis=1, keepdims=True), longest))
    # A row r adds the matrix r rᵀ, whose Euclidean length is |r|².
    moments = allowance.release(rows.T @ rows, sensitivity=longest**2, share=share) / people

    moments = (moments + moments.T) / 2
    mean = moments[-1, :-1] / max(moments[-1, -1], 0.5)
    variances, directions = np.linalg.eigh(moments[:-1, :-1] - np.outer(mean, mean))
    variances = np.maximum(variances, 1e-6)
    floor = _WHITENING_FLOOR + allowance.noise(share) * longest**2 / people * math.sqrt(width)
    matrix = directions / np.sqrt((variances + floor) * max(np.sum(variances / (variances + floor)), 0.5))
    return np.vstack([matrix, -mean @ matrix]).astype(np.float32)


def _number_bins(values: Floats, edges: Floats) -> Codes:
    return np.where(np.isnan(values), len(edges) - 1, bins_of(values, edges))


def shrunk(counts: Floats, expected: Floats, noise: float) -> Floats:
    """Noisy counts are believed as far as they differ from what was expected by more than noise."""
    surprise = max(float(np.mean((counts - expected) ** 2)) - noise**2, 0)
    return expected + (counts - expected) * surprise / (surprise + noise**2 + 1e-9)


def as_shares(counts: Floats) -> Floats:
    counts = np.maximum(counts, 1e-9)
    return counts / counts.sum()


def _scaled_and_one(data: Dataset, rows: RowNumbers, numbers: Sequence[NumberBins]) -> NDArray[np.float32]:
    table = np.ones((len(rows), len(numbers) + 1), np.float32)
    for at, (values, column) in enumerate(zip(_number_columns(data, rows), numbers, strict=True)):
        table[:, at] = scaled(values, column.scale)
    return table


def _has_flags(data: Dataset) -> bool:
    """Yes-or-no features are stored in one or two bytes. Any others are numbers."""
    return data.features.dtype.itemsize <= 2


def _number_columns(data: Dataset, rows: RowNumbers) -> Iterator[Floats]:
    for table in (None if _has_flags(data) else data.features, data.numbers):
        yield from () if table is None else (values[rows].astype(np.float64) for values in table.T)


def _category_columns(data: Dataset, rows: RowNumbers) -> Iterator[tuple[Codes, int]]:
    """Each with the number of codes that it can hold, which is public."""
    for values in data.features.T if _has_flags(data) else ():
        yield (2 * values[rows]).astype(np.int16).clip(0, _FLAG_LEVELS - 1), _FLAG_LEVELS
    for codes in () if data.categories is None else data.categories.T:
        yield codes[rows], data.category_width
