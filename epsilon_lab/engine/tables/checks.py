"""Checks of a table that matter before training. They inform the user and never reach a model."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.data.scaling import out_of_reach
from epsilon_lab.engine.tables.columns import Column

_SAMPLE = 20_000
_GIVEAWAY = 0.2  # Of the changes of class that chance gives.
_FEWEST_CHANGES = 10
_NARROW = 0.02
_FEWEST_AMOUNTS = 100


def count_duplicates(columns: list[Column], rows: NDArray[np.intp]) -> int:
    """Rows that equal an earlier one in all these columns."""
    digest = np.zeros(len(rows), np.uint64)
    for column in columns:
        digest = digest * np.uint64(1_000_003) + pd.util.hash_array(_comparable(column)[rows])
    return len(rows) - len(pd.unique(digest))


def giveaways(columns: list[Column], rows: NDArray[np.intp], labels: NDArray[Any]) -> list[Column]:
    """Columns that alone all but settle the label: sorted by one, neighbouring rows hardly ever differ in class."""
    sample = np.random.default_rng(0).permutation(len(rows))[:_SAMPLE]
    rows, labels = rows[sample], labels[sample]
    unavoidable = len(np.unique(labels)) - 1
    by_chance = np.count_nonzero(np.diff(labels)) / len(rows)

    def gives_away(column: Column) -> bool:
        values = _comparable(column)[rows]
        order = np.argsort(values, kind="stable")
        changes, same = np.diff(labels[order]) != 0, values[order][1:] == values[order][:-1]
        # Codes have no order, so where most values repeat, only rows with the same one are compared.
        counts = [(changes.sum() - unavoidable, by_chance * len(rows) - unavoidable)]
        counts += [(changes[same].sum(), by_chance * same.sum())] if same.mean() >= 0.5 else []
        return any(expected >= _FEWEST_CHANGES and found <= _GIVEAWAY * expected for found, expected in counts)

    return list(filter(gives_away, columns))


def one_outweighs_the_rest(amounts: Floats) -> bool:
    squares = np.square(amounts - np.median(amounts)) if len(amounts) >= _FEWEST_AMOUNTS else np.zeros(1)
    return bool(2 * squares.max() > squares.sum())


def hard_to_scale(values: Floats, offset: float) -> bool:
    """Under DP, histograms may not zoom in far enough on such numbers."""
    return out_of_reach(values[:: len(values) // _SAMPLE + 1] - offset, _NARROW)


def _comparable(column: Column) -> NDArray[Any]:
    return column.groups.codes if column.type == "category" else column.read(column.type).values
