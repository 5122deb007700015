"""Checks of a table that matter before training. They inform the user and never reach a model."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from epsilon_lab.engine.tables.columns import Column

_SAMPLE = 20_000
_GIVEAWAY = 0.1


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

    def changes(order: NDArray[np.intp]) -> int:
        return int(np.count_nonzero(np.diff(labels[order]))) - unavoidable

    by_chance = changes(np.arange(len(rows)))
    if by_chance < 1 / _GIVEAWAY:
        return []
    return [
        column
        for column in columns
        if changes(np.argsort(_comparable(column)[rows], kind="stable")) <= _GIVEAWAY * by_chance
    ]


def _comparable(column: Column) -> NDArray[Any]:
    return column.groups.codes if column.type == "category" else column.read(column.type).values
