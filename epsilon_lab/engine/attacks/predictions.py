"""A table of a user's own model's predictions, as the outputs that attacks read."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.attacks.reversed import refuse_swapped_scores
from epsilon_lab.engine.data import limits
from epsilon_lab.engine.data.dataset import Grouping
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.phrases import listed
from epsilon_lab.engine.tables import cells
from epsilon_lab.engine.tables.columns import Column, natural_order
from epsilon_lab.engine.tables.table import Table
from epsilon_lab.engine.training.outputs import Outputs

_SCORE_COLUMN = re.compile(r"(prob|logit)[_ ]+(.+)", re.IGNORECASE)
_SUM_SLACK, _MOST_SUM_SLACK = 0.01, 0.25
_LOWEST_LOGIT = -1e30


class Predictions(NamedTuple):
    outputs: Outputs
    classes: tuple[str, ...]
    groupings: tuple[Grouping, ...]
    other_columns: tuple[str, ...]
    notes: tuple[str, ...]


def read_predictions(table: Table, groups: Sequence[str] = ()) -> Predictions:
    """`groups` names further columns, whose values divide the rows into groups."""
    member, label = table.column("member"), table.column("label")
    person = next((column for column in table.columns if cells.key(column.name) == "person"), None)
    kind, scored = _score_columns(table)
    _refuse_rows(np.isnan(member.values("boolean")), "“member” must be 1 or 0, true or false, or yes or no")
    _refuse_rows(label.classes.codes < 0, "“label” is empty")
    names = dict(zip(label.classes.keys, label.classes.names, strict=True))
    unscored = [key for key in names if key not in scored]
    if len(scored) == 1 and not unscored:
        raise InputError("The file has only one class. Add rows of the other, or a column for each class.")
    if unscored and not len(scored) == len(unscored) == 1:
        raise InputError(
            f"No column has the scores for the label {listed([names[key] for key in unscored])}. "
            f"Add one named {kind}_{names[unscored[0]]}, or correct the label."
        )
    keys = sorted([*scored, *unscored], key=natural_order)
    scores = np.column_stack([_scores(scored[key][1], kind) for key in keys if key in scored])
    if unscored:
        scores = np.insert(scores, keys.index(unscored[0]), 1 - scores[:, 0] if kind == "prob" else 0, axis=1)
    is_member = member.values("boolean") == 1
    outputs = Outputs(
        rows=np.arange(len(table)),
        labels=np.array([keys.index(key) for key in label.classes.keys])[label.classes.codes],
        member=is_member,
        logits=_from_probabilities(scores) if kind == "prob" else _from_logits(scores, bool(unscored)),
        people=_people(person, is_member) if person else None,
    )
    classes = tuple(names.get(key) or scored[key][0] for key in keys)
    refuse_swapped_scores(outputs, classes, [scored[key][1].name if key in scored else None for key in keys])
    known = {member, label, person, *(column for _, column in scored.values())}
    others, grouped = (
        [column for column in table.columns if column not in known],
        dict.fromkeys(map(table.column, groups)),
    )
    if misused := [column.name for column in grouped if column in known]:
        raise InputError(f"{listed(misused)} cannot be grouped by. Name another column, such as sex or region.")
    unused = [column.name for column in others if column not in grouped]
    said = {"Each group was tested too in": [column.name for column in grouped], "Not used:": unused}
    notes = (*table.notes, *(f"{words} {listed(names)}." for words, names in said.items() if names))
    return Predictions(outputs, classes, tuple(map(_grouping, grouped)), tuple(each.name for each in others), notes)


def _grouping(column: Column) -> Grouping:
    names, codes = column.groups.names, column.groups.codes
    if len(names) > limits.MOST_CLASSES:
        raise InputError(
            f"“{column.name}” has {len(names):,} values, past the limit of {limits.MOST_CLASSES:,} groups."
        )
    return Grouping(name=column.name, values=(*names, "(missing)"), codes=codes % (len(names) + 1))


def _score_columns(table: Table) -> tuple[str, dict[str, tuple[str, Column]]]:
    """Whether they are "prob" or "logit", and by each class's key its name and column."""
    if table.renamed:
        raise InputError(f"Two columns are called “{table.renamed[0]}”, apart from letter case. Rename or remove one.")
    found = [(match, column) for column in table.columns if (match := _SCORE_COLUMN.fullmatch(column.name))]
    kinds = {match[1].lower() for match, _ in found}
    if not kinds:
        raise InputError("The file has no scores. Add one column per class, named prob_<class> or logit_<class>.")
    if len(kinds) > 1:
        raise InputError("The file has both prob_ and logit_ columns. Keep one kind.")
    if len(found) > limits.MOST_CLASSES:
        raise InputError(f"The file has {len(found):,} classes, past the limit of {limits.MOST_CLASSES:,}.")
    scored = {cells.key(match[2]): (cells.tidy(match[2]), column) for match, column in found}
    if len(scored) < len(found):
        raise InputError("Two score columns name the same class, as prob_1 and prob_1.0 would. Remove one.")
    return kinds.pop(), scored


def _scores(column: Column, kind: str) -> Floats:
    values = column.values("number")
    _refuse_rows(np.isnan(values) | (values == np.inf), f"“{column.name}” is empty or not a finite number")
    if kind == "prob":
        _refuse_rows(
            (values < 0) | (values > 1 + 1e-6),
            f"“{column.name}” is not a probability from 0 to 1",
            "If these are logits, name the columns logit_<class>; if percentages, divide them by 100.",
        )
    return values


def _from_probabilities(probabilities: Floats) -> Floats:
    places = next((places for places in range(1, 6) if np.allclose(probabilities.round(places), probabilities)), 6)
    slack = min(_SUM_SLACK + probabilities.shape[1] * 0.5 * 10.0**-places, _MOST_SUM_SLACK)
    _refuse_rows(
        np.abs(probabilities.sum(axis=1) - 1) > slack,
        "the probabilities do not sum to one",
        "If these are logits, name the columns logit_<class>; otherwise check that every class has a column.",
    )
    # A zero stands for something below the smallest probability that the file can express.
    smallest = probabilities.min(where=probabilities > 0, initial=1e-6)
    return _relative(np.log(np.maximum(probabilities, max(smallest / 2, np.finfo(float).tiny))))


def _from_logits(logits: Floats, from_one_column: bool) -> Floats:
    if not from_one_column and (logits > 0).all() and np.allclose(logits.sum(axis=1), 1, atol=1e-3):
        raise InputError("The logit_ columns hold probabilities: every row sums to one. Name them prob_<class>.")
    finite = np.isfinite(logits)
    _refuse_rows(finite.sum(axis=1) == 0, "no logit is finite")
    return _relative(np.where(finite, logits, logits.min(where=finite, initial=0) - 1))


def _relative(logits: Floats) -> Floats:
    """Only differences matter, and sums of very large logits would overflow."""
    with np.errstate(over="ignore"):
        return np.maximum(logits - logits.max(axis=1, keepdims=True), _LOWEST_LOGIT)


def _people(person: Column, member: NDArray[np.bool_]) -> NDArray[np.int32]:
    codes = person.groups.codes
    _refuse_rows(codes < 0, "“person” is empty")
    _refuse_rows(
        np.isin(codes, codes[member]) & ~member,
        "a held-out row belongs to a person who is also in training",
        "Hold out whole people, or remove the person column to audit rows.",
    )
    return codes


def _refuse_rows(wrong: NDArray[Any], problem: str, remedy: str = "") -> None:
    if count := int(wrong.sum()):
        more = f" and {count - 1:,} more" if count > 1 else ""
        raise InputError(f"In data row {np.argmax(wrong) + 1:,}{more}, {problem}. {remedy}".strip())
