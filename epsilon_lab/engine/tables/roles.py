"""Proposals for which column is predicted and which identify a row, and what a column's name says."""

import re
from collections.abc import Collection

import numpy as np

from epsilon_lab.engine.data import limits
from epsilon_lab.engine.tables import cells
from epsilon_lab.engine.tables.columns import Column
from epsilon_lab.engine.tables.table import Table

_LABEL_NAMES = ("label", "target", "class", "y", "outcome", "churn", "churned", "diagnosis", "survived")
_PEOPLE = {"person", "customer", "cust", "user", "patient", "client", "member", "subject", "employee", "student"}
_PEOPLE |= {"account", "visitor", "participant", "respondent", "email"}
_IDENTIFYING = {"id", "uuid", "guid", "key", "no", "nr", "ref", "index", "name", "surname", "email", "phone"}
_IDENTIFYING |= {"address", "ssn", "iban", "passport", "customerid", "userid", "patientid", "username"}
_PEOPLES_NUMBERS = {"pid", "mrn", "ssn", "nhs", "iban", "passport"}
_NUMBER_WORDS = {"number", "code", "nbr", "num", "no", "nr", "id"}
_THINGS = {"order", "invoice", "product", "item", "sku", "store", "shop", "branch", "school", "class", "hospital"}
_THINGS |= {"household", "family", "zip", "postcode", "city", "county", "session", "visit", "encounter", "transaction"}
_EMAIL = r"^\s*[^@\s]+@[^@\s]+\.[^@\s]+\s*$"


def marked_labels(table: Table) -> list[Column]:
    """The columns that the file marks as the label: by their names, or without a header by coming last or first."""
    if table.options.header is False:
        first, last = table.columns[0], table.columns[-1]
        bits_follow = first.type != "boolean" and all(column.type == "boolean" for column in table.columns[1:])
        return [first] if bits_follow else [last, first]
    by_name = {column.name.casefold(): column for column in table.columns}
    return [by_name[name] for name in _LABEL_NAMES if name in by_name]


def named_label(table: Table) -> Column | None:
    return next((column for column in marked_labels(table) if not label_problem(column)), None)


def propose_label(table: Table, besides: Collection[Column] = ()) -> Column | None:
    others = (column for column in reversed(table.columns) if column not in besides)
    describing = (column for column in others if column.type != "date" and not why_identifier(column))
    candidates = (column for column in describing if column.missing.mean() < 0.5 and not label_problem(column))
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
        classes = len(column.classes.names)
    if classes > limits.MOST_CLASSES:
        return (
            f"{subject} has {classes:,} classes, past the limit of {limits.MOST_CLASSES:,}. "
            "Merge some, or choose another column."
        )
    filled = int((column.classes.codes >= 0).sum()) if classes else 0
    if 0 < filled < min(2 * limits.FEWEST_TRAINING_ROWS, len(column.raw) / 2):
        return (
            f"{subject} is empty in all but {filled} of {len(column.raw):,} rows. Fill it in, or choose another column."
        )
    if classes < 2:
        has = "only one class" if classes else "no values"
        return (
            f"{subject} has {has}. A model needs at least two classes: add rows of another, or choose another column."
        )
    if classes > max(10, len(column.raw) / 2):
        return f"{subject} has a class of its own for most rows, like an identifier. Choose another column."
    return ""


def names_people(column: Column, *, bare: bool = True) -> bool:
    """By its name, such as patient_id or, with `bare`, just id; or by holding e-mail addresses."""
    words = cells.words_of(column.name)
    if words == ["id"]:
        return bare
    of_people = _PEOPLE.intersection(words) or words[-1].removesuffix("id") in _PEOPLE
    by_name = (of_people and _named_like_identifier(words)) or _is_peoples_number(words)
    return bool(by_name and not names_things(column)) or (column.type == "category" and _holds_emails(column))


def names_things(column: Column) -> bool:
    return any(word.removesuffix("id") in _THINGS for word in cells.words_of(column.name))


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
    # A store_id with five values is a category. Even a few values of a customer_id are people.
    fewest = 10 if _PEOPLE.intersection(words) or _is_peoples_number(words) else min(500, max(10, rows / 20))
    return "named like an identifier" if _named_like_identifier(words) and distinct_cells(column) >= fewest else ""


def distinct_cells(column: Column) -> int:
    at, texts = column.spellings
    return int(np.count_nonzero(np.bincount(at, minlength=len(texts))[:-1]))


def is_free_text(column: Column) -> bool:
    texts = [text for text in column.texts(200) if text]
    return 2 * sum(len(text.split()) > 3 for text in texts) > len(texts)


def _named_like_identifier(words: list[str]) -> bool:
    if words[-1] in _IDENTIFYING or (words[-1] in _PEOPLE and len(words) == 1) or _is_peoples_number(words):
        return True
    return words[-1] in _NUMBER_WORDS and bool((_PEOPLE | _IDENTIFYING).intersection(words))


def _is_peoples_number(words: list[str]) -> bool:
    return words[0] in _PEOPLES_NUMBERS and _NUMBER_WORDS.issuperset(words[1:])


def _holds_emails(column: Column) -> bool:
    texts = [text for text in column.texts(200) if text]
    return 2 * sum(bool(re.match(_EMAIL, text[:320])) for text in texts) > len(texts)
