"""One client's training rows, in the forms that its own fits read. Nothing here is private, or leaves the client."""

import math
from functools import cached_property

import numpy as np

from epsilon_lab.engine.aggregation.curves import Binned, Curves, code_count, curves_from
from epsilon_lab.engine.aggregation.model import Scaler
from epsilon_lab.engine.aggregation.release import ClientRows
from epsilon_lab.engine.aggregation.schema import Schema
from epsilon_lab.engine.arrays import Codes, Floats

SAMPLE_ROWS = 20_000  # Enough to know means and covariances.
# More of a class than three times the other adds time and little else.
_ENOUGH_OF_A_CLASS, _MOST_OF_A_CLASS = 20_000, 200_000
_BINS, _MOST_WAVES, _ALL_WAVES, _ALL_MARKS = 32, 4, 160, 120


class Target:
    def __init__(self, training: ClientRows, schema: Schema) -> None:
        """`training` is in random order."""
        self.training, self.schema, labels = training, schema, training.labels
        counts = np.bincount(labels, minlength=2)
        most = np.clip(3 * counts.min(), _ENOUGH_OF_A_CLASS, _MOST_OF_A_CLASS)
        self.rows = training.take(np.where(labels, labels.cumsum(), (~labels).cumsum()) <= most)  # What fits read.
        no, yes = np.maximum(counts / most, 1)
        self.thinning = math.log(yes / no)  # What log-odds fitted on those rows lack.
        self.sample = training.features[:SAMPLE_ROWS]
        self.scaler = Scaler.of(self.sample, schema)
        self.features, self.binned = self.scaler.apply(self.rows.features), Binned(self.rows.features, schema)

    @cached_property
    def _bends(self) -> list[tuple[Floats, Floats]]:
        numbers = self.sample.T[: len(self.schema.numbers)]
        return [_bends_of(values, min(_ALL_WAVES // len(numbers), _MOST_WAVES)) for values in numbers]

    @cached_property
    def _marks(self) -> list[Floats]:
        """For each category, by code. Hashed values share their features, so the commonest get one more each."""
        hashed = sum(not column.values for column in self.schema.categories)
        most = _ALL_MARKS // max(hashed, 1)
        by_column = zip(self.schema.categories, self.binned.codes, strict=True)
        return [_marks_of(codes, code_count(column), 0 if column.values else most) for column, codes in by_column]

    @cached_property
    def bent(self) -> Floats:
        """For each of `rows`, the ways in which its columns' effects may differ from straight lines."""
        bins = [self.binned.bins(at, tuple(edges)) for at, (edges, _) in enumerate(self._bends)]
        by_column = zip(self._shapes, [*bins, *self.binned.codes], strict=True)
        return np.hstack([shapes.take(places, axis=0) for shapes, places in by_column])

    @property
    def _shapes(self) -> list[Floats]:
        return [*(shapes for _, shapes in self._bends), *self._marks]

    @cached_property
    def variances(self) -> list[float]:
        """Summed over the columns of `features`, and of `bent`."""
        return [float(each[:SAMPLE_ROWS].var(axis=0).sum()) for each in (self.features, self.bent)]

    def curves(self, weights: Floats, intercept: float) -> Curves:
        """From weights on the columns of `bent`."""
        parts = np.split(weights, np.cumsum([shapes.shape[1] for shapes in self._shapes])[:-1])
        effects = [shapes @ part for shapes, part in zip(self._shapes, parts, strict=True)]
        return curves_from([edges for edges, _ in self._bends], effects, intercept)


def _bends_of(values: Floats, waves: int) -> tuple[Floats, Floats]:
    """A number's edges, and by bin the ways in which it may bend: ever fainter waves in the rank, and missing."""
    present = np.sort(values[~np.isnan(values)]).astype(np.float64)
    cuts = np.unique(present[np.linspace(0, len(present) - 1, _BINS + 1).astype(int)]) if len(present) else [0.0]
    # A value that many rows have, such as zero, gets a bin to itself.
    edges = np.r_[cuts[0] - 1, np.convolve(cuts, [0.5, 0.5])[1:-1], cuts[-1] + 1]
    shares = np.diff([0, *np.searchsorted(present, edges[1:-1]), len(present), len(values)]) / len(values)
    ranks = (np.cumsum(shares[:-1]) - shares[:-1] / 2) / max(shares[:-1].sum(), 1e-9)
    order = np.arange(1, 1 + (min(waves, len(cuts) - 1) if len(cuts) > 2 else 0))
    shapes = np.pad(np.cos(np.pi * np.outer(ranks, order)) / order, ((0, 1), (0, int(shares[-1] > 0))))
    shapes[-1, len(order) :] = 1
    return edges, (shapes - shares @ shapes).astype(np.float32)


def _marks_of(codes: Codes, size: int, most: int) -> Floats:
    counts = np.bincount(codes, minlength=size)
    commonest = np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts > 2))]
    return (np.arange(size)[:, None] == commonest).astype(np.float32)
