"""Whose rows a table holds, and which of them can be used."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.phrases import counted
from epsilon_lab.engine.tables import roles
from epsilon_lab.engine.tables.columns import Column
from epsilon_lab.engine.tables.table import Table
from epsilon_lab.engine.training.recipes import FEWEST_TRAINING_ROWS


class People(NamedTuple):
    column: Column | None  # Without one, each row is a person.
    warnings: list[str]


def people_in(table: Table, named: str | None, *, find: bool, besides: Collection[Column]) -> People:
    """With `find` and no name, a column that seems to name people is used: a row's epsilon protects them less."""
    if named is not None:
        return People(table.column(named), [])
    if (likely := roles.propose_person(table, besides)) is None:
        return People(None, [])
    seems = f"“{likely.name}” seems to name people who have several rows"
    # A handful of values is more likely a kind of person, and too few to train on.
    if find and roles.distinct_cells(likely) >= 2 * FEWEST_TRAINING_ROWS:
        return People(likely, [f"{seems}, so it was taken as the person column."])
    remedy = "Choose it as the person column for an epsilon that holds per person."
    return People(None, [f"{seems}, yet each row is protected separately. {remedy}"])


def rows_with_values(label: Column, *others: Column | None, notes: list[str]) -> NDArray[np.intp]:
    usable = np.ones(len(label.raw), bool)
    for column in filter(None, (label, *others)):
        if missing := int((usable & (column.groups.codes < 0)).sum()):
            notes.append(f"Left out {counted(missing, 'row')} with no value for “{column.name}”.")
        usable &= column.groups.codes >= 0
    return np.flatnonzero(usable)
