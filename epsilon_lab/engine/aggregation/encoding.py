"""From a table's cells to features, under a schema. Each row's features depend on that row and the schema alone."""

import hashlib
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.aggregation.schema import CategoryColumn, NumberColumn, Schema
from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.data.description import Description
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.phrases import counted, listed
from epsilon_lab.engine.privacy.logistic import Labels
from epsilon_lab.engine.tables import cells, roles
from epsilon_lab.engine.tables.columns import Column, Groups
from epsilon_lab.engine.tables.labels import label_kind, label_problem
from epsilon_lab.engine.tables.people import rows_with_values
from epsilon_lab.engine.tables.rows import class_codes
from epsilon_lab.engine.tables.table import Table, type_notes

LARGEST = 1e6  # Scales from the centre; keeps sums of squares finite.
MOST_VALUES = 400_000_000  # Rows times features.
_FIXED_SCALING = {"number": (0, 1, True), "boolean": (0.5, 0.5, False), "date": (19_000, 2_000, False)}


def encode(table: Table, schema: Schema, rows: NDArray[np.intp], notes: list[str]) -> Floats:
    if len(rows) * schema.width > MOST_VALUES:
        raise InputError(f"{len(rows):,} rows of {schema.width} features pass the limit of {MOST_VALUES:,} values.")
    features, start = np.empty((schema.width, len(rows)), np.float32), 0
    for declared in schema.columns:
        column = table.column(declared.name)
        if isinstance(declared, NumberColumn):
            features[start] = _numbers(column, declared, notes)[rows]
        else:
            features[start : start + declared.width] = _categories(column, declared, rows, notes).T
        start += declared.width
    return np.ascontiguousarray(features.T)


def encode_labels(table: Table, schema: Schema, notes: list[str]) -> Labels:
    """A table with one class is accepted: its client may simply have no yes rows yet."""
    column = table.column(schema.label)
    groups, (positive,) = _label_groups(table, schema), _meanings([schema.positive])
    meanings = _meanings(groups.keys)
    if len(set(meanings)) > 1 and positive not in meanings:
        has = listed(groups.names)
        raise InputError(f"The label “{column.name}” is never “{schema.positive}”, the value for yes. It has {has}.")
    if (count := len(set(meanings))) > 2:
        notes.append(f"The label “{column.name}” has {count:,} values. All but “{schema.positive}” count as no.")
    return np.array([*(meaning == positive for meaning in meanings), False])[groups.codes]


def usable_rows(
    table: Table,
    schema: Schema,
    notes: list[str],
    *,
    person: Column | None,
    client: Column | None = None,
    shared_people: bool = True,
) -> NDArray[np.intp]:
    """Rows with a label, a client and a person, and of those each person's first.

    Without `shared_people`, the same value at two clients is two people.
    """
    label = table.column(schema.label)
    needed = {label.name: _label_groups(table, schema)} | ({client.name: client.groups} if client else {})
    needed |= {person.name: people_of(person)} if person else {}
    rows = rows_with_values(needed, notes)
    if not len(rows):
        raise InputError(f"No row has a value for {listed(list(needed))}.")
    if person is None:
        return rows
    people = needed[person.name].codes[rows].astype(np.int64)
    if client and not shared_people:
        people = people * len(client.groups.keys) + client.groups.codes[rows]
    first = np.sort(np.unique(people, return_index=True)[1])
    if later := len(rows) - len(first):
        notes.append(f"Kept each person's first row and left out {counted(later, 'later one')}.")
    return rows[first]


def people_of(person: Column) -> Groups:
    return person.groups_as("category", cells.MISSING_UNLESS_CATEGORY)


def fixed_schema(
    table: Table, label: Column, left_out: Sequence[Column], notes: list[str], positive: str | None = None
) -> Schema:
    """For a table with no declared schema. It reads only the columns' names and types, and the label's two classes."""
    _refuse_amount(table, label)
    if not (merged := _merged_classes(table, label)) and (problem := label_problem(label)):
        raise InputError(problem)
    classes = merged or label.classes
    meanings = dict(zip(_meanings(classes.keys), classes.names, strict=True))
    if len(meanings) != 2 and not positive:
        raise InputError(
            f"Pooling predicts yes or no, but the label “{label.name}” has {listed(classes.names)}. "
            "Choose another column, or name the value for yes, as a schema does."
        )
    numbers, categories = [], []
    for column in sorted(table.columns, key=lambda column: cells.key(column.name)):
        if column is label or column in left_out:
            continue
        if table.description and not (column.described and column.described.role == "input"):
            notes.append(f"Left out “{column.name}”, as described.")
        elif why := not table.description and roles.why_identifier(column):
            notes.append(f"Left out “{column.name}” as an identifier: {why}.")
        elif column.type == "category":
            categories.append(CategoryColumn.from_user(name=column.name, values=()))
            notes += type_notes(column)
        else:
            centre, scale, log = _FIXED_SCALING[column.type]
            numbers.append(
                NumberColumn.from_user(name=column.name, centre=centre, scale=scale, log=log, type=column.type)
            )
    positive = positive or meanings.get("1", classes.names[-1])
    return Schema.from_user(
        name="Undeclared", label=label.name, positive=positive, base_rate=None, numbers=numbers, categories=categories
    )


def _meanings(texts: Sequence[str]) -> list[str]:
    """Equal for TRUE, yes, 1 and 1.000, and for 1,5 and 1.5."""
    numbers = cells.meanings([re.sub(r"^(-?\d+),(\d\d?)$", r"\1.\2", text) for text in texts], "number")
    return cells.meanings(numbers, "boolean")


def _described_for(table: Table, label: Column) -> Description | None:
    described = table.description
    return described if described and cells.key(described.label) == cells.key(label.name) else None


def _refuse_amount(table: Table, label: Column) -> None:
    described = _described_for(table, label)
    if described.amount if described else label_kind(label) == "amount":
        raise InputError(
            f"The label “{label.name}” is an amount, and pooling predicts only yes or no: a release holds the odds of "
            "an outcome. Choose another column, or add one such as “over 1,000”."
        )


def _merged_classes(table: Table, label: Column) -> Groups | None:
    """Where the table's description merges the label's values into classes."""
    if not (described := _described_for(table, label)):
        return None
    if not any(each.values or each.rest for each in described.classes):
        return None
    names = described.class_names
    return Groups(class_codes(label, described.classes), names, tuple(map(cells.key, names)))


def _label_groups(table: Table, schema: Schema) -> Groups:
    """Whether NA or a dash is missing follows from the schema, and not from what the other rows hold."""
    _refuse_amount(table, label := table.column(schema.label))
    if merged := _merged_classes(table, label):
        if _meanings([schema.positive])[0] not in _meanings(merged.keys):
            raise InputError(
                f"The table's description merges the label into {listed(merged.names)}, but the schema's value for yes "
                f"is “{schema.positive}”. Give the class and the value for yes the same name."
            )
        return merged
    coded = re.fullmatch(r"[-+]?[\d.]+", _meanings([schema.positive])[0])
    return label.groups_as("category", cells.MISSING_AMONG_CLASSES if coded else cells.MISSING)


def _numbers(column: Column, declared: NumberColumn, notes: list[str]) -> Floats:
    values = column.values(declared.type)
    if len(unreadable := np.flatnonzero(column.read(declared.type).unreadable)):
        problem = (
            f"Column “{column.name}”: {counted(len(unreadable), 'cell')} could not be read as a {declared.type}, "
            f"first in data row {unreadable[0] + 1:,}."
        )
        if len(unreadable) > len(values) / 2:
            raise InputError(f"{problem} Correct the file, or the column's type in the schema.")
        notes.append(f"{problem} They count as missing.")
    values = np.where(np.isfinite(values), values, np.nan)
    with np.errstate(over="ignore"):
        scaled = ((np.arcsinh(values) if declared.log else values) - declared.centre) / declared.scale
    return scaled.clip(-LARGEST, LARGEST)


def _categories(column: Column, declared: CategoryColumn, rows: NDArray[np.intp], notes: list[str]) -> Floats:
    """Zeros where a value is missing or not listed."""
    groups = column.groups_as("category", cells.MISSING)
    features = np.zeros((len(groups.keys) + 1, declared.width), np.float32)
    spelt = {cells.key(value): at for at, value in enumerate(declared.values)}
    meant = {meaning: at for at, meaning in enumerate(_meanings(declared.values))}
    for code, (key, meaning) in enumerate(zip(groups.keys, _meanings(groups.keys), strict=True)):
        if not declared.values:
            digest = hashlib.blake2b(f"{cells.key(declared.name)}\0{key}".encode(), digest_size=declared.width).digest()
            direction = np.frombuffer(digest, np.uint8) - 127.5
            features[code] = direction / np.linalg.norm(direction)
        elif (position := spelt.get(key, meant.get(meaning))) is not None:
            features[code, position] = 1
    if unlisted := int(groups.counts[~features[:-1].any(axis=1)].sum()):
        notes.append(f"Column “{column.name}”: the schema does not list the value in {counted(unlisted, 'row')}.")
    return features[groups.codes[rows]]
