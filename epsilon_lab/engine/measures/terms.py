"""The words that differ between a model that predicts classes and one that predicts an amount."""

from typing import NamedTuple


class Terms(NamedTuple):
    group: str  # Of rows that have the same label, or a near one.
    groups: str
    worth: str  # What DP costs, and a limit protects.
    good: str
    answers: str  # What the model returns.


CLASS_TERMS = Terms("class", "classes", "accuracy", "accurate", "probabilities")
AMOUNT_TERMS = Terms("range", "ranges", "usefulness", "useful", "amounts")


def terms_for(*, amount: bool) -> Terms:
    return AMOUNT_TERMS if amount else CLASS_TERMS
