"""Proposals for which column is predicted, and whether it holds classes or an amount."""

from collections.abc import Collection
from itertools import chain, filterfalse

import numpy as np

from epsilon_lab.engine.arrays import Codes, Floats
from epsilon_lab.engine.data import limits
from epsilon_lab.engine.data.description import LabelKind
from epsilon_lab.engine.tables import cells
from epsilon_lab.engine.tables.columns import Column
from epsilon_lab.engine.tables.roles import distinct_cells, why_identifier
from epsilon_lab.engine.tables.table import Table

_LABEL_NAMES = ("label", "target", "class", "y", "outcome", "churn", "churned", "diagnosis", "survived")
_CLASS_WORDS = {"label", "class", "category", "type", "kind", "code", "digit", "cluster", "segment", "group", "id"}
_CLASS_WORDS |= {"diagnosis", "status"}
_AMOUNT_WORDS = {"amount", "cost", "costs", "price", "charges", "spend", "revenue", "income", "salary", "wage", "total"}
_AMOUNT_WORDS |= {"count", "n", "num", "quantity", "visits", "children", "score", "rating", "age", "length", "los"}
_AMOUNT_WORDS |= {"stay", "duration", "time", "minutes", "hours", "days", "nights", "weeks", "months", "years"}


def marked_labels(table: Table) -> list[Column]:
    """The columns that the file marks as the label: by their names, or without a header by coming last or first."""
    if table.options.header is False:
        first, last = table.columns[0], table.columns[-1]
        bits_follow = first.type != "boolean" and all(column.type == "boolean" for column in table.columns[1:])
        return [first] if bits_follow else [last, first]
    by_name = {column.name.casefold(): column for column in table.columns}
    return [by_name[name] for name in _LABEL_NAMES if name in by_name]


def named_label(table: Table) -> Column | None:
    marked = marked_labels(table)
    # Without a header, an amount in the last column is more likely one more input.
    amounts = [] if table.options.header is False else (each for each in marked if label_kind(each) == "amount")
    return next((column for column in marked if not label_problem(column)), None) or next(iter(amounts), None)


def propose_label(table: Table, besides: Collection[Column] = ()) -> Column | None:
    if named := named_label(table):
        return named
    others = (column for column in reversed(table.columns) if column not in besides)
    describing = (column for column in others if column.type != "date" and not why_identifier(column))
    filled = [column for column in describing if column.missing.mean() < 0.5]
    amounts = [column for column in filled[:1] if column.type == "number" and _named(column, _AMOUNT_WORDS)]
    return next(chain(amounts, filterfalse(label_problem, filled)), None)


def label_kind(column: Column) -> LabelKind:
    """Codes for classes are few, or run from 0 or 1 without the one hump that counts have."""
    if column.type != "number":
        return "classes"
    values, counts = _numbers(column)
    fractional = len(values) > 20 and (values % 1).any()
    if fractional or (len(values) > 100 and np.ptp(values) > 2 * len(values) > counts.sum() / 5):
        return "amount"
    if len(values) <= 2 or _named(column, _CLASS_WORDS):
        return "classes"
    running = values[0] in (0, 1) and values[-1] - values[0] == len(values) - 1
    one_hump = counts.max() >= 3 * counts.min() and abs(np.diff(counts, prepend=0, append=0)).sum() < 3 * counts.max()
    like_codes = len(values) == 3 or (running and not one_hump)
    return "classes" if like_codes and not _named(column, _AMOUNT_WORDS) else "either"


def amount_problem(column: Column) -> str:
    """Why a model cannot be trained to predict this column as an amount, if it cannot."""
    if column.type != "number":
        holds = {"boolean": "only yes or no", "date": "dates", "category": "text"}[column.type]
        return (
            f"The label “{column.name}” is read as {holds}, so it is no amount. Predict it as classes, or change its "
            "type to number."
        )
    return ""


def _numbers(column: Column) -> tuple[Floats, Codes]:
    """The distinct ones, ascending, and how many rows have each."""
    values = column.read("number").values
    return np.unique(values[np.isfinite(values)], return_counts=True)


def _named(column: Column, words: set[str]) -> bool:
    return not words.isdisjoint(cells.words_of(column.name))


def label_problem(column: Column) -> str:
    """Why a model cannot be trained to predict this column as classes, if it cannot."""
    subject = f"The label “{column.name}”"
    if label_kind(column) == "amount":
        return (
            f"{subject} is an amount, with {len(_numbers(column)[0]):,} different numbers. To have classes, group it "
            "into bands such as low and high, or choose another column."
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
