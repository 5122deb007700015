"""From a table and a user's answers to a data set: describe it, encode it, and report what a user should know."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.arrays import Codes
from epsilon_lab.engine.data.dataset import Dataset, Grouping
from epsilon_lab.engine.data.description import DescribedColumn, Description
from epsilon_lab.engine.data.limits import FEWEST_TRAINING_ROWS, LARGEST_AMOUNT
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.measures.bands import Bands
from epsilon_lab.engine.phrases import counted, listed
from epsilon_lab.engine.tables import checks, roles
from epsilon_lab.engine.tables.answers import Answers
from epsilon_lab.engine.tables.columns import Column
from epsilon_lab.engine.tables.describing import describe
from epsilon_lab.engine.tables.people import rows_with_values
from epsilon_lab.engine.tables.rows import class_codes, encode_rows, input_columns, people_per_class
from epsilon_lab.engine.tables.table import Table, type_notes

_MOST_GROUPS, _MOST_GROUPINGS = 20, 30
_Labelled = tuple[NDArray[np.intp], NDArray[Any]]  # The usable rows, and their labels.


class Imported(NamedTuple):
    data: Dataset
    description: Description
    duplicates: int
    warnings: tuple[str, ...]  # The notes that call for a decision.


def import_table(table: Table, title: str, answers: Answers) -> Imported:
    description, warnings, notes = describe(table, answers)
    target = table.column(description.label)
    who = None if description.person is None else table.column(description.person)
    rows, labels = (_rows_with_amounts if description.amount else _rows_in_classes)(description, target, who, warnings)
    people = None if who is None else np.unique(who.groups.codes[rows], return_inverse=True)[1].astype(np.int32)
    _check_enough(labels, len(rows) if people is None else len(np.unique(people)), description)
    used, bands = input_columns(description, table), Bands.of(labels, people) if description.amount else None
    data = encode_rows(description, used, rows).replace(labels=labels, people=people, bands=bands)
    if duplicates := checks.count_duplicates([*used, target], rows):
        notes.append(
            f"{counted(duplicates, 'row repeats', 'rows repeat')} another in every column used. Copies are kept; "
            "they can make leakage look smaller."
            + ("" if who else " If they are one person's, choose a person column to protect them together.")
        )
    if revealing := [column.name for column in checks.giveaways(used, rows, data.label_groups.codes)]:
        warnings.append(
            f"The label is given away by {listed(revealing, most=50)}. Leave out any column that is known only "
            "afterwards, or the model will look better than it can be in use."
        )
    if narrow := [each.name for each in description.columns if _is_narrow(each, table)]:
        warnings.append(
            f"The numbers in {listed(narrow, most=50)} differ very little for their size, or are huge, so a private "
            "model may not see them. Subtract a round number, in the file or as the column's “offset” in the "
            "description."
        )
    for column in used:  # Codes that mix numbers and letters lose nothing.
        (notes if column.type == "category" else warnings).extend(type_notes(column))
    data = data.replace(
        about=data.about.replace(title=title, notes=(*warnings, *table.notes, *notes)),
        groupings=likely_groupings([column for column in table.columns if column not in (target, who)], rows),
    )
    return Imported(data, description, duplicates, tuple(warnings))


def _rows_with_amounts(
    description: Description, label: Column, person: Column | None, warnings: list[str]
) -> _Labelled:
    amounts = label.values()
    warnings += type_notes(label)
    filled = rows_with_values({label.name: amounts, **({person.name: person.groups} if person else {})}, warnings)
    rows = filled[abs(amounts[filled]) <= LARGEST_AMOUNT]
    if beyond := len(filled) - len(rows):
        warnings.append(f"Left out {counted(beyond, 'row')} whose “{label.name}” is beyond ±{LARGEST_AMOUNT:g}.")
    if checks.one_outweighs_the_rest(amounts[rows]):
        warnings.append(
            f"One value of “{label.name}” lies so far from the rest that it outweighs them all in a model's measured "
            "error. If it is a slip, or a mark for missing, correct it in the file."
        )
    return rows, amounts[rows]


def _rows_in_classes(description: Description, label: Column, person: Column | None, warnings: list[str]) -> _Labelled:
    needed = {label.name: label.classes} | ({person.name: person.groups} if person else {})
    codes, filled = class_codes(label, description.classes), rows_with_values(needed, warnings)
    rows = filled[codes[filled] >= 0]
    if len(rows) < len(filled):
        warnings.append(f"Left out {counted(len(filled) - len(rows), 'row')} whose “{label.name}” is in no class.")
    # A class that the user confirmed stays, or removing one person would remove another.
    if lone := int((people_per_class(codes, person, len(description.classes)) == 1).sum()):
        warnings.append(
            f"The description names {counted(lone, 'class', 'classes')} with only one person. Its name is public, so "
            "merge it with another unless it would be listed whoever were in the table."
        )
    return rows, codes[rows]


def _is_narrow(described: DescribedColumn, table: Table) -> bool:
    is_number = described.role == "input" and described.type == "number"
    return is_number and checks.hard_to_scale(table.column(described.name).values(), described.offset)


def _check_enough(labels: NDArray[Any], units: int, description: Description) -> None:
    if units < 2 * FEWEST_TRAINING_ROWS:
        has = counted(units, "person", "people") if description.person else counted(units, "usable row")
        raise InputError(
            f"The table has too few rows: {has}, where training and testing need at least {2 * FEWEST_TRAINING_ROWS}. "
            "Add more; a private model usually needs thousands."
        )
    if labels.min() == labels.max():
        one = "amount" if description.amount else "class"
        raise InputError(f"The usable rows have only one {one}. Check the label and any person column.")


def likely_groupings(columns: list[Column], rows: NDArray[np.intp]) -> tuple[Grouping, ...]:
    groupings: list[Grouping] = []
    for column in columns:
        if len(groupings) == _MOST_GROUPINGS:
            break
        if column.type not in ("category", "boolean") or roles.distinct_cells(column) > 5 * _MOST_GROUPS:
            continue
        if 2 <= len(column.groups.names) <= _MOST_GROUPS and not roles.why_identifier(column):
            groupings.append(grouping_of(column, rows))
    return tuple(groupings)


def grouping_of(column: Column, rows: Codes) -> Grouping:
    return Grouping.of(column.name, column.groups.names, column.groups.codes[rows])
