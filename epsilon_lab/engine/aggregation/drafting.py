"""A schema from a table that its owner declares public. Its figures and category lists are read off the rows."""

from collections.abc import Sequence

import numpy as np

from epsilon_lab.engine.aggregation.encoding import encode_labels, fixed_schema, usable_rows
from epsilon_lab.engine.aggregation.schema import MOST_FEATURES, CategoryColumn, NumberColumn, Schema
from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.tables import cells
from epsilon_lab.engine.tables.columns import Column
from epsilon_lab.engine.tables.labels import named_label
from epsilon_lab.engine.tables.people import find_candidates
from epsilon_lab.engine.tables.table import Table

PUBLIC = "A schema holds the table's typical values and category names without noise, so the table must be public."
_MOST_VALUES, _LONGEST_VALUE = 60, 200


def draft_schema(
    table: Table, name: str, label: str | None, positive: str | None, drop: Sequence[str], notes: list[str]
) -> Schema:
    described = table.description
    target = table.column(label) if label else table.column(described.label) if described else named_label(table)
    if target is None:
        raise InputError("Name the column to predict (--label).")
    dropped = [*map(table.column, drop)]
    naming = [] if described else find_candidates(table, [target, *dropped]).identifiers
    notes += [*table.notes, *(f"Left out “{column.name}” as an identifier: it may name people." for column in naming)]
    bare = fixed_schema(table, target, [*dropped, *naming], notes, positive)
    labels = encode_labels(table, bare, notes)[usable_rows(table, bare, notes, person=None)]
    most = min((MOST_FEATURES - len(bare.numbers)) // max(len(bare.categories), 1), _MOST_VALUES)
    return bare.replace(
        name=name,
        base_rate=min(max(_round(labels.mean()), 0.001), 0.99),
        numbers=[_number(table.column(each.name), each) for each in bare.numbers],
        categories=[_category(table.column(each.name), most) for each in bare.categories],
    )


def _number(column: Column, bare: NumberColumn) -> NumberColumn:
    values = column.values(bare.type)
    if bare.type == "boolean" or not len(values := values[np.isfinite(values)]):
        return bare
    log = bare.type == "number" and _lopsided(values) > max(2 * _lopsided(np.arcsinh(values)), 1.5)
    values = np.arcsinh(values) if log else values
    values = values.clip(*np.quantile(values, [0.002, 0.998]))
    scale = _round(values.std()) or 1.0
    return bare.replace(centre=round(values.mean(), 1 - int(np.floor(np.log10(scale)))), scale=scale, log=log)


def _lopsided(values: Floats) -> float:
    """The size of their skewness."""
    centred = (values - values.mean()) / (values.std() or 1)
    return abs(float(np.mean(centred**3)))


def _category(column: Column, most: int) -> CategoryColumn:
    """The commonest values, in their natural order."""
    groups = column.groups_as("category", cells.MISSING)
    names = (groups.names[at] for at in np.sort(np.argsort(-groups.counts, kind="stable")[:most]))
    fitting = tuple(name for name in names if len(name) <= _LONGEST_VALUE and name.isprintable())
    return CategoryColumn(name=column.name, values=fitting)


def _round(value: float) -> float:
    return float(f"{value:.2g}")
