"""Signs, in a column's values alone, that it says whose a row is. `benchmarks/person_columns.py` measures them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from epsilon_lab.engine.tables import cells
from epsilon_lab.engine.tables.columns import Column

_NEARLY_ALWAYS = 0.97
_MOST_COMPARED, _MOST_PAIRS, _GLANCE = 60, 5000, 24
_FEWEST_DIFFERENCES = 12  # Among strangers. A column that differs less often is steady by chance.
_LONG_NUMBER = 10**6


class Repeats:
    """The values of a column of text or whole numbers, in ascending order for numbers, and the rows that hold each."""

    def __init__(self, column: Column, others: Sequence[Column]) -> None:
        self.column, self._others = column, [other for other in others[:_MOST_COMPARED] if other is not column]
        at, texts = column.spellings
        counts, first, last = np.bincount(at, minlength=len(texts)), *np.zeros((2, len(texts)), np.intp)
        last[at] = np.arange(len(at))
        first[at[::-1]] = np.arange(len(at))[::-1]
        present = np.flatnonzero((counts > 0) & ~cells.is_missing(texts, cells.MISSING_UNLESS_CATEGORY))
        self._numbers = None
        if column.proposed_type == "number":
            numbers = column.read("number").values[first]
            present = present[np.isfinite(numbers[present])]
            present = present[np.argsort(numbers[present], kind="stable")]
            self._numbers = numbers[present]
        self._texts = texts.take(present)
        self._counts, self._first, self._last = counts[present], first[present], last[present]
        self.values, self.rows = len(present), int(self._counts.sum())
        self._repeated = np.flatnonzero(self._counts > 1)

    @property
    def is_text(self) -> bool:
        return self._numbers is None

    @property
    def rows_each(self) -> float:
        return self.rows / self.values

    @property
    def many(self) -> bool:
        """People outnumber the rows of one person. The values of a category do not, or one holds many rows."""
        return self.values >= 2 * self.rows_each and (self.values >= 100 or self._counts.max() < self.rows / 5)

    @property
    def like_ages(self) -> bool:
        """Numbers below 100 that are not counted from one."""
        return self._numbers is not None and bool(self._numbers[0] > 1 and self._numbers[-1] < 100)

    @property
    def often(self) -> bool:
        """More than a few namesakes or copied rows."""
        return len(self._repeated) >= max(5, self.values / 20)

    @property
    def even(self) -> bool:
        """The values have more nearly the same number of rows than chance allows, as in a panel."""
        return self.rows_each >= 1.5 and bool(self._counts.var() < 0.4 * (self.rows_each - 1))

    @property
    def together(self) -> bool:
        """The rows of a value follow each other."""
        unbroken = (self._last - self._first + 1 == self._counts)[self._repeated]
        return self.often and bool(unbroken.mean() >= _NEARLY_ALWAYS)

    @cached_property
    def flat(self) -> bool:
        """Numbers spread over their whole range, where amounts crowd somewhere."""
        if self._numbers is None or self._numbers[0] < 0 or self._numbers[0] == self._numbers[-1]:
            return False
        weights = np.minimum(self._counts, 3 * np.median(self._counts))
        place = (self._numbers - self._numbers[0]) / np.ptp(self._numbers)
        gap = np.abs((weights.cumsum() - weights / 2) / weights.sum() - place).max()
        return bool(gap < 0.08 + (0 if self._dense else 1.4 / np.sqrt(self.values)))

    @cached_property
    def coded(self) -> bool:
        """Text with digits, or numbers that are far too scattered to repeat by chance and are not round."""
        if self._numbers is None:
            return pc.mean(pc.match_substring_regex(self._texts, r"[\d@]").cast("int8")).as_py() > 0.9
        by_chance = self.rows**2 / (2 * self._places)
        is_round = pc.mean(pc.match_substring_regex(self._texts.cast("string"), r"[05]\s*$").cast("int8")).as_py() > 0.6
        long = np.median(self._numbers) >= _LONG_NUMBER
        return bool((self.flat or long) and by_chance < (self.rows - self.values) / 3 and not is_round)

    @property
    def like_identifier(self) -> bool:
        """As against an amount that is the same in all of a person's rows, such as their age at entry."""
        if self._numbers is None:
            return True
        fixed_width = len(str(int(self._numbers[0]))) == len(str(int(self._numbers[-1])))
        return (self.flat and self._dense) or (self.coded and (fixed_width or self._numbers[-1] >= _LONG_NUMBER))

    @cached_property
    def steady(self) -> bool:
        """Some other column is the same in a value's first and last row, and differs between neighbouring values."""
        if not self._others:
            return False
        # A glance at a few pairs rules out nearly every column, and all at once.
        rows = np.array([self._first[self._repeated[:_GLANCE]], self._last[self._repeated[:_GLANCE]]])
        pairs = np.array([_comparable(other)[rows] for other in self._others])
        known = ~np.array([other.missing[rows] for other in self._others]).any(axis=1)
        differing = ((pairs[:, 0] != pairs[:, 1]) & known).sum(axis=1)
        return any(self._holds_steady(self._others[at]) for at in np.flatnonzero(differing <= _GLANCE / 4))

    def settles(self, other: Column) -> bool:
        """Rows with the same value agree in that column."""
        first, last = self._pairs(other)
        return len(first) > 0 and bool((first == last).mean() >= _NEARLY_ALWAYS)

    @cached_property
    def _places(self) -> float:
        """How many values would fit in the numbers' range, at the step that they have in common."""
        steps = np.diff(self._numbers if self._numbers is not None else [])
        return float(steps.sum() / max(np.gcd.reduce(np.minimum(steps, 2**62).astype(np.int64)), 1)) + 1

    @property
    def _dense(self) -> bool:
        return self._numbers is not None and 2 * self.values > self._places

    def _holds_steady(self, other: Column) -> bool:
        first, last = self._pairs(other)
        within, between = np.count_nonzero(first != last), np.count_nonzero(first[1:] != last[:-1])
        if between < _FEWEST_DIFFERENCES or within > (1 - _NEARLY_ALWAYS) * between:
            return False
        # An amount's logarithm, or the like, only ever rises or falls with it.
        rises, falls = (first[1:] > first[:-1]).sum(), (first[1:] < first[:-1]).sum()
        return self.is_text or other.type != "number" or min(rises, falls) > between / 20

    def _pairs(self, other: Column) -> tuple[NDArray[Any], NDArray[Any]]:
        """That column's cells in the first and the last row of each value that repeats, where it has both."""
        chosen = self._repeated[:: len(self._repeated) // _MOST_PAIRS + 1]
        rows = np.array([self._first[chosen], self._last[chosen]])
        first, last = _comparable(other)[rows[:, ~other.missing[rows].any(axis=0)]]
        return first, last


def _comparable(column: Column) -> NDArray[Any]:
    return column.read("number").values if column.type == "number" else column.spellings[0]
