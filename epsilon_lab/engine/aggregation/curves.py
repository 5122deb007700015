"""A model that adds one value for each column: what a Gaussian release holds, and what releases are pooled into.

This file alone says how such a model scores a row, so a release means the same whatever becomes of the table learner.
"""

from collections.abc import Iterator, Sequence
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from epsilon_lab.engine.aggregation.schema import CategoryColumn, Finite, Schema
from epsilon_lab.engine.arrays import Codes, Floats
from epsilon_lab.engine.records import Record

_LARGEST, _DECIMALS = 1000, 6
Effect = Annotated[float, Field(ge=-_LARGEST, le=_LARGEST)]  # On the log-odds of yes.
HASHED_SLOTS = 1024
_BLOCK_ROWS = 8192  # Stays in the processor's cache.


class Curve(Record):
    """Of a number. `edges` bound its bins; values beyond them fall in the end bins. The last effect is for missing."""

    edges: tuple[Annotated[float, Field(ge=-1e30, le=1e30)], ...] = Field(min_length=2, max_length=1000)
    effects: tuple[Effect, ...]

    @model_validator(mode="after")
    def _usable(self) -> Self:
        rising = self.edges[0] < self.edges[-1] and sorted(self.edges) == list(self.edges)
        if len(self.effects) != len(self.edges) or not rising:
            raise ValueError("It needs rising edges, and as many effects.")
        return self


class Curves(Record):
    numbers: tuple[Curve, ...]
    categories: tuple[tuple[Effect, ...], ...]  # By `category_codes`.
    intercept: Finite = 0.0

    def require(self, schema: Schema) -> None:
        sizes = [code_count(column) for column in schema.categories]
        if len(self.numbers) != len(schema.numbers) or [len(effects) for effects in self.categories] != sizes:
            raise ValueError("Its curves do not match the columns of its schema.")

    def logits(self, rows: "Binned") -> Floats:
        logits = np.full(len(rows.features), self.intercept)
        for at, curve in enumerate(self.numbers):
            logits += np.array(curve.effects).take(rows.bins(at, curve.edges))
        for effects, codes in zip(self.categories, rows.codes, strict=True):
            logits += np.array(effects).take(codes)
        return logits


class Binned:
    """Encoded rows that remember their bins, since finding them is most of the work and many curves share edges."""

    def __init__(self, features: Floats, schema: Schema) -> None:
        self.features, self.codes = features, list(category_codes(features, schema))
        self._bins: dict[tuple[int, tuple[float, ...]], Codes] = {}

    def bins(self, column: int, edges: tuple[float, ...]) -> Codes:
        if (column, edges) not in self._bins:
            self._bins[column, edges] = number_bins(self.features[:, column], edges)
        return self._bins[column, edges]


def curves_from(edges: Sequence[Floats], effects: Sequence[Floats], intercept: float = 0.0) -> Curves:
    """`effects` holds those of each number, which has `edges`, and then of each category."""
    kept = [each.astype(np.float64).clip(-_LARGEST, _LARGEST).round(_DECIMALS).tolist() for each in effects]
    numbers = tuple(Curve(edges=cuts.tolist(), effects=own) for cuts, own in zip(edges, kept, strict=False))
    return Curves(numbers=numbers, categories=tuple(kept[len(edges) :]), intercept=round(intercept, _DECIMALS))


def number_bins(values: Floats, edges: Sequence[float] | Floats) -> Codes:
    """Counting the edges that a value has passed is several times quicker than searching them, for so few."""
    values, inner = values.astype(np.float64), np.array(edges[1:-1])[:, None]
    blocks = np.split(values, range(_BLOCK_ROWS, len(values), _BLOCK_ROWS))
    passed = np.concatenate([(block >= inner).view(np.uint8).sum(axis=0, dtype=np.int16) for block in blocks])
    return np.where(np.isnan(values), len(edges) - 1, passed)


def code_count(column: CategoryColumn) -> int:
    return (len(column.values) or HASHED_SLOTS) + 1


def category_codes(features: Floats, schema: Schema) -> Iterator[Codes]:
    """For each category, a value's place in the schema's list, or its slot. The last code is for any other or none."""
    start = len(schema.numbers)
    for column in schema.categories:
        block = features[:, start : start + column.width]
        start += column.width
        codes = block.argmax(axis=1) if column.values else _slots(block)
        yield np.where(block.any(axis=1), codes, code_count(column) - 1)


def _slots(directions: Floats) -> Codes:
    """Ten bits of a value's hash, read off its direction: eight signs and two comparisons of size."""
    sizes = np.abs(directions[:, :4])
    return np.hstack([directions > 0, sizes[:, :2] > sizes[:, 2:]]) @ (1 << np.arange(10))
