"""Proposals for which columns identify a row, and what a column's name says."""

import re

import numpy as np

from epsilon_lab.engine.tables import cells
from epsilon_lab.engine.tables.columns import Column

_PEOPLE = {"person", "customer", "cust", "user", "patient", "client", "member", "subject", "employee", "student"}
_PEOPLE |= {"account", "visitor", "participant", "respondent", "email"}
_IDENTIFYING = {"id", "uuid", "guid", "key", "no", "nr", "ref", "index", "name", "surname", "email", "phone"}
_IDENTIFYING |= {"address", "ssn", "iban", "passport", "customerid", "userid", "patientid", "username"}
_PEOPLES_NUMBERS = {"pid", "mrn", "ssn", "nhs", "iban", "passport"}
_NUMBER_WORDS = {"number", "code", "nbr", "num", "no", "nr", "id"}
_THINGS = {"order", "invoice", "product", "item", "sku", "store", "shop", "branch", "school", "class", "hospital"}
_THINGS |= {"household", "family", "zip", "postcode", "city", "county", "session", "visit", "encounter", "transaction"}
_EMAIL = r"^\s*[^@\s]+@[^@\s]+\.[^@\s]+\s*$"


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
