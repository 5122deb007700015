"""Rows of bins as a product of two smaller matrices, which halves the work of a training step.

A few columns together take far fewer values than there are rows. So each row names one combination for every group of
columns, and each combination names its bins.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from epsilon_lab.engine.arrays import Codes


class Product(NamedTuple):
    """Stands for `left @ right`."""

    left: Any
    right: Any

    @property
    def shape(self) -> tuple[int, int]:
        return self.left.shape[0], self.right.shape[1]

    @property
    def T(self) -> "Product":
        return Product(self.right.T, self.left.T)

    def __matmul__(self, values: NDArray[Any]) -> NDArray[Any]:
        return self.left @ (self.right @ values)


class _Group(NamedTuple):
    codes: Codes  # Each row's combination.
    bins: Codes  # [combinations, columns].

    @classmethod
    def of(cls, column: Codes) -> "_Group":
        codes, used = _renumbered(column)
        return cls(codes, used[:, None])

    def joined(self, other: "_Group") -> "_Group":
        codes, used = _renumbered(self.codes * len(other.bins) + other.codes)
        own, others = np.divmod(used, len(other.bins))
        return _Group(codes, np.hstack([self.bins[own], other.bins[others]]))

    @property
    def work_per_column(self) -> float:
        return (len(self.codes) + self.bins.size) / self.bins.shape[1]


def one_hot(bins: Codes, count: int) -> sparse.csr_array:
    """A 1 for each of a row's bins."""
    starts = np.arange(len(bins) + 1, dtype=np.int32) * np.int32(bins.shape[1])
    return sparse.csr_array((np.ones(bins.size, np.float32), bins.ravel(), starts), (len(bins), count))


def factored(bins: Codes, count: int) -> Product:
    """Equal to `one_hot`. Only speed depends on which columns go together."""
    columns = sorted(map(_Group.of, bins.T), key=lambda column: len(column.bins))
    groups = columns[:1]
    for column in columns[1:]:
        joined = groups[-1].joined(column)
        groups[-1:] = [joined] if joined.work_per_column < groups[-1].work_per_column else [groups[-1], column]
    firsts = np.cumsum([0, *(len(group.bins) for group in groups)])
    by_row = np.stack([group.codes + first for group, first in zip(groups, firsts, strict=False)], 1, dtype=np.int32)
    return Product(one_hot(by_row, firsts[-1]), sparse.vstack([one_hot(group.bins, count) for group in groups], "csr"))


def _renumbered(values: Codes) -> tuple[Codes, Codes]:
    """As `np.unique` would give them, without sorting: each value's number, and the values that occur."""
    occurs = np.bincount(values) > 0
    return (np.cumsum(occurs) - 1)[values], np.flatnonzero(occurs)
