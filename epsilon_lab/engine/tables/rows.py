"""From a table's cells to a data set's arrays, by its description.

Each row is encoded from its own cells and the description alone. Categories are hashed, so no list of them is needed,
and numbers stay raw until `engine.data.encoding` scales them at a cost from the budget.
"""

import hashlib
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.arrays import Codes
from epsilon_lab.engine.data import limits
from epsilon_lab.engine.data.dataset import About, Dataset
from epsilon_lab.engine.data.description import DescribedColumn, Description, LabelClass
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.tables import cells
from epsilon_lab.engine.tables.columns import Column
from epsilon_lab.engine.tables.table import Table

_SLOTS_PER_COLUMN, _FEWEST_SLOTS = 64, 256
MONTHS, _WEEKDAYS = range(12), range(7)


class HashedPart(NamedTuple):
    """One of a row's slots: a category, or a date's month or day of the week."""

    column: DescribedColumn
    name: str  # Hashed with the value.
    values: range = range(0)  # Of a date.


def encode_rows(description: Description, used: list[Column], rows: NDArray[np.intp]) -> Dataset:
    """These rows of the `input_columns`, as a model's input. Every label is -1."""
    booleans = [column for column in used if column.type == "boolean"]
    numeric = [column for column in used if column.type in ("number", "date")]
    numbers = _stacked(numeric, rows, np.float64)
    if any(offsets := [column.described.offset if column.described else 0.0 for column in numeric]):
        numbers -= offsets
    categories, width = _hashed(hashed_parts(description), used, rows)
    return Dataset(
        about=About(
            title="",
            encoding=_why_inside(bool(numeric) or description.amount, bool(width), description.amount),
            person_column=description.person,
            inputs=description.inputs,
            sensitive=description.sensitive,
        ),
        description=description,
        classes=description.class_names,
        labels=np.full(len(rows), -1, np.int32),
        features=np.nan_to_num(_stacked(booleans, rows, np.float16), nan=0.5, copy=False),
        # Centring takes budget from scaling, so it is offered only where the table is mostly yes-or-no columns.
        feature_norm=math.sqrt(len(booleans)) if len(booleans) > 2 * len(numeric) else None,
        numbers=numbers if numeric else None,
        categories=categories,
        category_width=width,
    )


def input_columns(description: Description, table: Table) -> list[Column]:
    return [described_column(table, each.name).described_as(each) for each in ordered_inputs(description)]


def ordered_inputs(description: Description) -> list[DescribedColumn]:
    """In an order that the file's own does not affect."""
    return sorted((each for each in description.columns if each.role == "input"), key=lambda c: cells.key(c.name))


def hashed_parts(description: Description) -> list[HashedPart]:
    parts = []
    for column in ordered_inputs(description):
        name = cells.key(column.name)
        if column.type == "category":
            parts.append(HashedPart(column, name))
        elif column.type == "date":
            parts += [HashedPart(column, f"{name}\0month", MONTHS), HashedPart(column, f"{name}\0weekday", _WEEKDAYS)]
    return parts


def described_column(table: Table, name: str) -> Column:
    try:
        return table.column(name)
    except InputError as error:
        raise InputError(f"The file does not fit the description, or is laid out differently. {error}") from None


def class_codes(label: Column, classes: Sequence[LabelClass]) -> NDArray[np.int32]:
    """Per row an index into `classes`; -1 where the label is missing or in none of them."""
    members = [(value, code) for code, each in enumerate(classes) for value in each.members]
    known: dict[str, int] = {}
    for meaning, (value, code) in zip(
        cells.meanings([value for value, _ in members], label.type), members, strict=True
    ):
        if known.setdefault(meaning, code) != code:
            raise InputError(f"The description puts the value “{value}” in two classes. Keep it in one.")
    rest = next((code for code, each in enumerate(classes) if each.rest), -1)
    codes = [known.get(meaning, rest) for meaning in cells.meanings(label.classes.keys, label.type)]
    return np.array([*codes, -1], np.int32)[label.classes.codes]


def people_per_class(labels: NDArray[np.int32], person: Column | None, classes: int) -> NDArray[np.intp]:
    if person is None:
        return np.bincount(labels[labels >= 0], minlength=classes)
    pairs = (person.groups.codes.astype(np.int64) * classes + labels)[(labels >= 0) & (person.groups.codes >= 0)]
    return np.bincount(np.unique(pairs) % classes, minlength=classes)


def _stacked(columns: list[Column], rows: NDArray[np.intp], dtype: type[np.floating]) -> NDArray[Any]:
    stacked = np.empty((len(rows), len(columns)), dtype)
    values = [column.values() for column in columns]
    # Whole columns written into a row-major array would miss the processor's cache at every cell.
    for start in range(0, len(rows) if columns else 0, 8192):
        part = rows[start : start + 8192]
        stacked[start : start + 8192] = np.array([column[part] for column in values]).T
    return stacked


def _hashed(parts: list[HashedPart], columns: list[Column], rows: NDArray[np.intp]) -> tuple[Codes | None, int]:
    """Each row's slots, and how many slots there are."""
    if not parts:
        return None, 0
    width = min(max(_SLOTS_PER_COLUMN * len(parts), _FEWEST_SLOTS), limits.MOST_CATEGORY_SLOTS)
    by_key, slots = {cells.key(column.name): column for column in columns}, []
    for part in parts:
        column = by_key[cells.key(part.column.name)]
        if part.values:
            known = ~np.isnan(days := column.values()[rows])
            whole = np.floor(np.nan_to_num(days)).astype(np.int64)
            codes = np.where(known, months_of(whole) if part.values == MONTHS else whole % 7, -1)
        else:
            codes = column.groups.codes[rows]
        values = (*(part.values or column.groups.keys), "")
        slots.append(np.array([slot_of(part.name, value, width) for value in values], np.int16)[codes])
    return np.column_stack(slots), width


def months_of(days: Codes) -> Codes:
    return days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64) % 12


def slot_of(name: str, value: object, width: int) -> int:
    """Shipped models rest on this, and `shipping/onnx_cells.py` mirrors it. A missing value is the empty one."""
    return int.from_bytes(cell_digest(name, value)) % width


def cell_digest(name: str, value: object) -> bytes:
    return hashlib.blake2b(hashed_text(name, value), digest_size=8).digest()


def hashed_text(name: str, value: object) -> bytes:
    return f"{name}\0{value}".encode()


def _why_inside(has_numbers: bool, has_categories: bool, amount: bool) -> str:
    steps = ["numbers are scaled from noisy histograms paid for from the budget"] * has_numbers
    steps += ["categories are hashed, which needs no list of them"] * has_categories
    how = " and ".join(steps).capitalize() or "Yes-or-no columns are used as they are"
    label = "which is the label" if amount else "the classes"
    public = f"the table's description (its columns, their types and forms, and {label}) and the number of rows"
    return f"{how}; {public} are taken as public."
