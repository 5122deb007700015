"""From a table and a user's answers to a data set.

Taken as public: the names and types of the columns in use, the names of the classes and the number of rows or people.
Given those, each row is encoded from its own cells alone. Categories are hashed, so no list of them is needed, and
numbers stay raw until `encoding` scales them at a cost from the budget.
"""

import hashlib
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.data import limits
from epsilon_lab.engine.data.dataset import About, Dataset, Grouping
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.progress import report_progress
from epsilon_lab.engine.phrases import counted, listed
from epsilon_lab.engine.tables import cells, checks, roles
from epsilon_lab.engine.tables.columns import Column
from epsilon_lab.engine.tables.people import people_in, rows_with_values
from epsilon_lab.engine.tables.table import Table, type_notes
from epsilon_lab.engine.training.recipes import FEWEST_TRAINING_ROWS

_SLOTS_PER_COLUMN, _FEWEST_SLOTS = 64, 256
_MOST_GROUPS, _MOST_GROUPINGS = 20, 30


class Imported(NamedTuple):
    data: Dataset
    columns: int  # That the model sees.
    duplicates: int
    warnings: tuple[str, ...]  # The notes that call for a decision.


def import_table(
    table: Table,
    *,
    title: str,
    label: str | None,
    person: str | None = None,
    find_person: bool = False,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
) -> Imported:
    """Identifiers are left out unless `keep` names them. Without a `label` the file must mark one itself."""
    notes = list(table.notes)
    target = _label(table, label, notes)
    who, warnings = people_in(table, person, find=find_person, besides=[target, *map(table.column, keep)])
    if who is target:
        raise InputError(f"“{target.name}” cannot be both the label and the person column.")
    used = _input_columns(table, target, who, drop, keep, notes)
    rows = rows_with_values(target, who, notes=warnings)
    present, labels = np.unique(target.groups.codes[rows], return_inverse=True)
    people = None if who is None else np.unique(who.groups.codes[rows], return_inverse=True)[1].astype(np.int32)
    _check_enough(len(present), len(rows) if people is None else len(np.unique(people)), who is not None)
    if duplicates := checks.count_duplicates([*used, target], rows):
        notes.append(
            f"{counted(duplicates, 'row repeats', 'rows repeat')} another in every column used. Copies are kept; "
            "they can make leakage look smaller."
            + ("" if who else " If they are one person's, choose a person column to protect them together.")
        )
    if revealing := checks.giveaways(used, rows, labels):
        warnings.append(
            f"The label is given away by {listed([column.name for column in revealing])}. Leave out any column that "
            "is known only afterwards, or accuracy will look better than it can be in use."
        )
    warnings += [note for column in used for note in type_notes(column)]
    booleans = [column for column in used if column.type == "boolean"]
    numeric = [column for column in used if column.type in ("number", "date")]
    categories, width = _hashed(used, rows)
    data = Dataset(
        about=About(
            title=title,
            encoding=_why_inside(bool(numeric), bool(width)),
            notes=(*warnings, *notes),
            person_column=who.name if who else None,
        ),
        classes=tuple(target.groups.names[code] for code in present),
        labels=labels.astype(np.int32),
        features=np.nan_to_num(_stacked(booleans, rows, np.float16), nan=0.5, copy=False),
        # Centring takes budget from scaling, so it is offered only where the table is mostly yes-or-no columns.
        feature_norm=math.sqrt(len(booleans)) if len(booleans) > 2 * len(numeric) else None,
        numbers=_stacked(numeric, rows, np.float64) if numeric else None,
        categories=categories,
        category_width=width,
        people=people,
        groupings=_groupings([column for column in table.columns if column not in (target, who)], rows),
    )
    return Imported(data, len(used), duplicates, tuple(warnings))


def _input_columns(
    table: Table, target: Column, who: Column | None, drop: Sequence[str], keep: Sequence[str], notes: list[str]
) -> list[Column]:
    """The columns that the model sees, in an order that the file's own does not affect."""
    dropped, kept = [table.column(name) for name in drop], [table.column(name) for name in keep]
    if target in dropped:
        raise InputError(f"“{target.name}” is the label, so it cannot be left out.")
    used = []
    for number, column in enumerate(table.columns):
        report_progress(0.3 + 0.5 * number / len(table.columns))
        if column in (target, who, *dropped):
            continue
        if column not in kept and (why := roles.why_identifier(column)):
            notes.append(f"Left out “{column.name}” as an identifier: {why}.")
        else:
            used.append(column)
    if dropped:
        notes.append(f"Left out as asked: {listed([column.name for column in dropped], most=20)}.")
    if not used:
        raise InputError("No column is left to predict from. Check the separator, or leave fewer columns out.")
    return sorted(used, key=lambda column: cells.key(column.name))


def _label(table: Table, name: str | None, notes: list[str]) -> Column:
    if name is not None:
        column = table.column(name)
    elif marked := roles.named_label(table):
        column = marked
        notes.append(f"No label was named, so “{column.name}” is predicted.")
    else:
        names = listed([column.name for column in table.columns], most=20)
        raise InputError(f"Name the column to predict (--label). The table has {names}.")
    if problem := roles.label_problem(column):
        raise InputError(problem)
    if column.type == "category" and roles.distinct_cells(column) > len(column.groups.names) + (
        -1 in column.groups.codes
    ):
        notes.append("Labels that differ only in letter case, spaces or a closing full stop count as one class.")
    return column


def _check_enough(classes: int, units: int, by_person: bool) -> None:
    if units < 2 * FEWEST_TRAINING_ROWS:
        has = counted(units, "person", "people") if by_person else counted(units, "usable row")
        raise InputError(
            f"The table has too few rows: {has}, where training and testing need at least {2 * FEWEST_TRAINING_ROWS}. "
            "Add more; a private model usually needs thousands."
        )
    if classes < 2:
        raise InputError("The rows that name a person have only one class. Fill in the person column for the others.")


def _stacked(columns: list[Column], rows: NDArray[np.intp], dtype: type[np.floating]) -> NDArray[Any]:
    stacked = np.empty((len(rows), len(columns)), dtype)
    values = [column.values() for column in columns]
    # Whole columns written into a row-major array would miss the processor's cache at every cell.
    for start in range(0, len(rows) if columns else 0, 8192):
        part = rows[start : start + 8192]
        stacked[start : start + 8192] = np.array([column[part] for column in values]).T
    return stacked


def _hashed(columns: list[Column], rows: NDArray[np.intp]) -> tuple[NDArray[np.int16] | None, int]:
    """Each row's slots, and how many slots there are. A date counts by its month and its day of the week."""
    parts: list[tuple[str, Sequence[object], NDArray[Any]]] = []
    for column in columns:
        name = cells.key(column.name)
        if column.type == "category":
            parts.append((name, column.groups.keys, column.groups.codes[rows]))
        elif column.type == "date":
            known = ~np.isnan(days := column.values()[rows])
            days = np.floor(np.nan_to_num(days)).astype(np.int64)
            months = days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
            parts.append((f"{name}\0month", range(12), np.where(known, months % 12, -1)))
            parts.append((f"{name}\0weekday", range(7), np.where(known, days % 7, -1)))
    if not parts:
        return None, 0
    width = min(max(_SLOTS_PER_COLUMN * len(parts), _FEWEST_SLOTS), limits.MOST_CATEGORY_SLOTS)
    slots = [
        np.array([_slot(f"{name}\0{value}", width) for value in (*values, "")], np.int16)[codes]
        for name, values, codes in parts
    ]
    return np.column_stack(slots), width


def _slot(text: str, width: int) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) % width


def _groupings(columns: list[Column], rows: NDArray[np.intp]) -> tuple[Grouping, ...]:
    groupings: list[Grouping] = []
    for column in columns:
        if len(groupings) == _MOST_GROUPINGS:
            break
        if column.type not in ("category", "boolean") or roles.distinct_cells(column) > 5 * _MOST_GROUPS:
            continue
        names, codes = column.groups.names, column.groups.codes[rows]
        if 2 <= len(names) <= _MOST_GROUPS and not roles.why_identifier(column):
            values = (*names, "(missing)") if (codes < 0).any() else names
            groupings.append(Grouping(name=column.name, values=values, codes=(codes % len(values)).astype(np.int8)))
    return tuple(groupings)


def _why_inside(has_numbers: bool, has_categories: bool) -> str:
    steps = ["numbers are scaled from noisy histograms paid for from the budget"] * has_numbers
    steps += ["categories are hashed, which needs no list of them"] * has_categories
    how = " and ".join(steps).capitalize() or "Yes-or-no columns are used as they are"
    return f"{how}; the columns' names and types, the class names and the number of rows are taken as public."
