"""Whose rows a table holds. It is never guessed in silence: a clear answer is stated, and doubt is put to the user."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.data.limits import FEWEST_TRAINING_ROWS
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.phrases import counted, listed
from epsilon_lab.engine.tables import roles
from epsilon_lab.engine.tables.columns import Column, Groups
from epsilon_lab.engine.tables.repeats import Repeats
from epsilon_lab.engine.tables.table import Table

_FEWEST_NAMED, _FEWEST_UNNAMED = 10, 15
_FEWEST_BARE_NUMBERS = 60  # With no other sign, fewer are as likely the levels of a designed study.
_MOST_ROWS_EACH = 20  # With more, a value is as likely a school or a shop.
_MOSTLY_FILLED = 0.9


class Candidates(NamedTuple):
    columns: tuple[Column, ...]  # Each may name people, and groups the rows in another way. The likeliest is first.
    clear: bool  # There is one, beyond doubt.
    identifiers: tuple[Column, ...]  # Never inputs, whichever of them is chosen.


class People(NamedTuple):
    column: Column | None  # Without one, each row is a person.
    warnings: list[str]
    identifiers: tuple[Column, ...]


class PersonInDoubtError(InputError):
    def __init__(self, columns: tuple[Column, ...]) -> None:
        self.columns = columns
        super().__init__(
            f"{listed([column.name for column in columns], most=20)} may name people who have several rows. Epsilon "
            "holds for a person only if their rows are known. Say which column identifies a person (--person COL), or "
            "that each row is another person (--person none)."
        )


def people_in(table: Table, named: str | None, *, find: bool, besides: Collection[Column]) -> People:
    """With `find` and no name, the table's description answers, or else the values. Raises `PersonInDoubtError`."""
    if table.description:
        named = table.description.person if find and named is None else named
        return People(None if named is None else table.column(named), [], ())
    found = find_candidates(table, besides)
    if named is not None or not found.columns:
        return People(None if named is None else table.column(named), [], found.identifiers)
    if not find:
        names = listed([column.name for column in found.columns])
        warning = f"{names} may name people who have several rows, yet each row is protected separately, as was asked."
        return People(None, [warning], found.identifiers)
    if not found.clear:
        raise PersonInDoubtError(found.columns)
    return People(found.columns[0], [taken_as_person(found.columns[0].name)], found.identifiers)


def taken_as_person(name: str) -> str:
    return f"“{name}” seems to name people who have several rows, so it was taken as the person column."


def find_candidates(table: Table, besides: Collection[Column] = ()) -> Candidates:
    """Columns with many values that repeat as people's do. A name such as patient_id counts too, but none is needed."""
    possible = [column for column in table.columns if column not in besides and _holds_names_or_whole_numbers(column)]
    named = {column for column in possible if roles.names_people(column)}
    repeating = [
        Repeats(column, table.columns) for column in possible if roles.distinct_cells(column) < _filled(column)
    ]
    likely = [
        each
        for each in repeating
        if each.rows > each.values
        and (each.values >= _FEWEST_NAMED if each.column in named else each.values >= _FEWEST_UNNAMED and _likely(each))
    ]
    # A customer_id that never repeats shows that the rows are people. A bare id may number visits.
    if any(roles.distinct_cells(column) == len(table) and roles.names_people(column, bare=False) for column in named):
        likely = [each for each in likely if each.column in named]
    likely.sort(key=lambda each: (each.column not in named, not each.like_identifier, -each.rows))
    rivals: list[Repeats] = []
    for each in likely:
        if not any(_stands_for(better, each, named) for better in rivals):
            rivals.append(each)
    clear = len(rivals) == 1 and _beyond_doubt(rivals[0], rivals[0].column in named, len(table))
    identifiers = [each.column for each in likely if each.column in named or _identifies(each, rivals)]
    return Candidates(tuple(each.column for each in rivals), clear, tuple(identifiers))


def rows_with_values(columns: Mapping[str, Groups | Floats], notes: list[str]) -> NDArray[np.intp]:
    usable: Any = True
    for name, values in columns.items():
        filled = values.codes >= 0 if isinstance(values, Groups) else ~np.isnan(values)
        if missing := int((usable & ~filled).sum()):
            notes.append(f"Left out {counted(missing, 'row')} with no value for “{name}”.")
        usable = usable & filled
    return np.flatnonzero(usable)


def _holds_names_or_whole_numbers(column: Column) -> bool:
    if column.type in ("number", "category") and column.proposed_type == "number":
        values = column.read("number").values[:1000]
        return not (values[np.isfinite(values)] % 1).any()
    return column.type == column.proposed_type == "category"


def _filled(column: Column) -> int:
    return len(column.raw) - column.raw.null_count


def _likely(found: Repeats) -> bool:
    if not found.many or found.like_ages:
        return found.together and found.steady
    even = found.even and (found.is_text or found.together or found.values >= _FEWEST_BARE_NUMBERS)
    if even or (found.often and (found.coded or (found.flat and found.together))):
        return True
    return (found.is_text and found.often and found.rows_each <= _MOST_ROWS_EACH / 2) or found.steady


def _stands_for(better: Repeats, other: Repeats, named: Collection[Column]) -> bool:
    """Whether `other` offers no further answer: it names the same people, or describes them, or their visits."""
    finer, coarser = other.settles(better.column), better.settles(other.column)
    if finer and coarser:
        return True
    if other.column in named:
        return False
    return (finer or coarser) if better.column in named else (coarser and not other.like_identifier)


def _identifies(found: Repeats, rivals: list[Repeats]) -> bool:
    """As against an amount that only raised a doubt, or that describes the people."""
    if found in rivals:
        return found.like_identifier or found.together or found.even
    return found.like_identifier and any(found.settles(rival.column) for rival in rivals)


def _beyond_doubt(found: Repeats, named: bool, rows: int) -> bool:
    if found.values < 2 * FEWEST_TRAINING_ROWS or found.rows < _MOSTLY_FILLED * rows:
        return False
    if named or found.rows_each > _MOST_ROWS_EACH or roles.names_things(found.column):
        return named
    signs = (found.steady, found.even, found.together, found.coded)
    return (found.steady and found.together) or (found.like_identifier and sum(signs) >= 2)
