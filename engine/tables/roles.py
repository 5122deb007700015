"""Proposals for which column is predicted, which names a person and which identify a row."""

import re
from collections.abc import Collection

import numpy as np
import pyarrow.compute as pc

from epsilon_lab.engine.data import limits
from epsilon_lab.engine.tables import cells
from epsilon_lab.engine.tables.columns import Column
from epsilon_lab.engine.tables.table import Table

_LABEL_NAMES = ("label", "target", "class", "y", "outcome", "churn", "churned", "diagnosis", "survived")
_PEOPLE = {"person", "customer", "cust", "user", "patient", "client", "member", "subject", "employee", "student"}
_PEOPLE |= {"account", "visitor", "participant", "respondent", "email"}
_IDENTIFYING = {"id", "uuid", "guid", "key", "no", "nr", "ref", "index", "name", "surname", "email", "phone"}
_IDENTIFYING |= {"address", "ssn", "iban", "passport", "customerid", "userid", "patientid", "username"}
_EMAIL = r"^\s*[^@\s]+@[^@\s]+\.[^@\s]+\s*$"


def named_label(table: Table) -> Column | None:
    """The column that the file marks as the label: by its name, or without a header by coming last or first."""
    by_name = {column.name.casefold(): column for column in table.columns}
    marked = [by_name[name] for name in _LABEL_NAMES if name in by_name]
    if table.options.header is False:
        first, last = table.columns[0], table.columns[-1]
        bits_follow = first.type != "boolean" and all(column.type == "boolean" for column in table.columns[1:])
        marked = [first] if bits_follow else [last, first]
    return next((column for column in marked if not label_problem(column)), None)


def propose_label(table: Table) -> Column | None:
    describing = (column for column in reversed(table.columns) if column.type != "date" and not why_identifier(column))
    candidates = (column for column in describing if not label_problem(column))
    return named_label(table) or next(candidates, None)


def label_problem(column: Column) -> str:
    """Why a model cannot be trained to predict this column, if it cannot."""
    subject = f"The label “{column.name}”"
    if column.type == "number":
        values = column.read("number").values
        distinct = np.unique(values[np.isfinite(values)])
        fractional = len(distinct) > 20 and (distinct % 1).any()
        scattered = len(distinct) > 100 and np.ptp(distinct) > 2 * len(distinct) and len(values) < 10 * len(distinct)
        if fractional or scattered:
            return (
                f"{subject} is continuous, with {len(distinct):,} different numbers, and models here predict classes. "
                "Group it into bands such as low and high, or choose another column."
            )
    # Spellings are merged only where that could bring the count within the limit.
    classes = distinct_cells(column)
    if classes <= 10 * limits.MOST_CLASSES:
        classes = len(column.groups.names)
    if classes > limits.MOST_CLASSES:
        return (
            f"{subject} has {classes:,} classes, past the limit of {limits.MOST_CLASSES:,}. "
            "Merge some, or choose another column."
        )
    if classes < 2:
        has = "only one class" if classes else "no values"
        return (
            f"{subject} has {has}. A model needs at least two classes: add rows of another, or choose another column."
        )
    if classes > max(10, len(column.raw) / 2):
        return f"{subject} has a class of its own for most rows, like an identifier. Choose another column."
    return ""


def propose_person(table: Table, besides: Collection[Column] = ()) -> Column | None:
    """An identifier of people that repeats. Where none repeats, each row is a person already."""
    for column in table.columns:
        words = cells.words_of(column.name)
        of_people = _PEOPLE.intersection(words) or words[-1].removesuffix("id") in _PEOPLE or words == ["id"]
        looks_personal = column not in besides and (of_people or _holds_emails(column))
        if looks_personal and why_identifier(column) and _repeats(column):
            return column
    return None


def why_identifier(column: Column) -> str:
    """Why the column looks like it identifies rows or people rather than describes them, if it does."""
    if column.type in ("boolean", "date"):
        return ""
    rows, words = len(column.raw) - column.raw.null_count, cells.words_of(column.name)
    if column.type == "number":
        values = column.read("number").values
        values = values[np.isfinite(values)]
        if len(values) < 10 or (values[:1000] % 1).any():
            return ""
        if np.ptp(values) < 2 * len(values) and len(values) - 1 <= np.ptp(values) and distinct_cells(column) == rows:
            return "a running number"
    elif _holds_emails(column):
        return "e-mail addresses"
    elif rows >= 10 and distinct_cells(column) > 0.9 * rows:
        return "different in nearly every row"
    named = words[-1] in _IDENTIFYING or (words[-1] in _PEOPLE and len(words) == 1)
    named |= words[-1] in ("number", "code") and bool((_PEOPLE | _IDENTIFYING).intersection(words))
    # A store_id with five values is a category. Even a few values of a customer_id are people.
    fewest = 10 if _PEOPLE.intersection(words) else min(500, max(10, rows / 20))
    return "named like an identifier" if named and distinct_cells(column) >= fewest else ""


def distinct_cells(column: Column) -> int:
    return len(pc.unique(column.raw).drop_null())


def _repeats(column: Column) -> bool:
    return distinct_cells(column) < len(column.raw) - column.raw.null_count


def _holds_emails(column: Column) -> bool:
    texts = [text for text in column.texts(200) if text]
    return 2 * sum(bool(re.match(_EMAIL, text[:320])) for text in texts) > len(texts)
