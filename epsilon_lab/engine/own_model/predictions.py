"""A table of a user's own model's predictions, as the outputs that attacks read."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.arrays import Codes, Flags, Floats
from epsilon_lab.engine.attacks.direct import Models
from epsilon_lab.engine.data import limits
from epsilon_lab.engine.data.dataset import Grouping
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.measures.bands import Bands
from epsilon_lab.engine.measures.logits import decisions, from_probabilities
from epsilon_lab.engine.own_model.misfits import refuse_other_unit, refuse_swapped_scores
from epsilon_lab.engine.own_model.words import EITHER
from epsilon_lab.engine.phrases import listed
from epsilon_lab.engine.tables import cells
from epsilon_lab.engine.tables.columns import Column, natural_order
from epsilon_lab.engine.tables.importing import grouping_of, likely_groupings
from epsilon_lab.engine.tables.labels import label_kind
from epsilon_lab.engine.tables.table import Table
from epsilon_lab.engine.training.outputs import Outputs

_SCORE_COLUMN = re.compile(r"(prob|logit)[_ ]+(.+)", re.IGNORECASE)
_SUM_SLACK, _MOST_SUM_SLACK = 0.01, 0.25
_LOWEST_LOGIT = -1e30
_PREDICTION = "prediction"


class Answers(NamedTuple):
    """A model's, one for each line of the file."""

    label_groups: tuple[str, ...]
    labels: NDArray[Any]  # The classes' codes, with -1 where there is none, or the amounts.
    given: Floats  # Logits, or one column of amounts.
    columns: list[str | None]  # The name of each class's scores, or of the amounts.
    labels_only: bool = False
    bands: Bands | None = None

    def outputs(self, lines: Codes, **fields: Any) -> Outputs:
        return Outputs.of(self.given[lines], self.labels[lines], self.bands, **fields)

    def refuse_misfit(self, target: Outputs) -> None:
        if self.bands:
            refuse_other_unit(target)
        else:
            refuse_swapped_scores(target, self.label_groups, self.columns)


def read_predictions(
    table: Table, groups: Sequence[str] = (), amount: bool | None = None
) -> tuple[Models, tuple[str, ...], tuple[str, ...]]:
    """One model's, then the further columns that were not tested as groups, and notes. `groups` always are."""
    by_key = {cells.key(column.name): column for column in table.columns}
    member, label, person = table.column("member"), table.column("label"), by_key.get("person")
    is_member, rows = membership(member), np.arange(len(table))
    people = _people(person, is_member) if person else None
    if _holds_amounts(table, label) if amount is None else amount:
        amounts = read_amounts(label)
        answers = amount_answers(table, amounts, bands_of(amounts, people))
    else:
        refuse_rows(label.classes.codes < 0, "“label” is empty")
        answers = class_answers(table, label)
    answers.refuse_misfit(outputs := answers.outputs(rows, rows=rows, member=is_member, people=people))
    known = {member, label, person, by_key.get(_PREDICTION), *map(table.column, filter(None, answers.columns))}
    others, asked = [column for column in table.columns if column not in known], list(map(table.column, groups))
    if misused := [column.name for column in asked if column in known]:
        raise InputError(f"{listed(misused)} cannot be grouped by. Name another column, such as sex or region.")
    likely = {each.name: each for each in likely_groupings(others, rows)}
    grouped = likely | {column.name: _asked_for(column, rows) for column in asked}
    said = {
        "Each group was tested too in": list(grouped),
        "Not used:": [each.name for each in others if each.name not in grouped],
    }
    notes = (*table.notes, *(f"{words} {listed(names)}." for words, names in said.items() if names))
    models = Models(
        outputs,
        answers.label_groups,
        groupings=tuple(grouped.values()),
        split_by_user=True,
        labels_only=answers.labels_only,
        bands=answers.bands,
    )
    return models, tuple(each.name for each in others if each.name not in likely), notes


def membership(column: Column) -> Flags:
    refuse_rows(np.isnan(column.values("boolean")), f"“{column.name}” must be 1 or 0, true or false, or yes or no")
    return column.values("boolean") == 1


def read_amounts(column: Column, needed: Flags | bool = True) -> Floats:
    amounts = column.values("number")
    refuse_rows(needed & ~(abs(amounts) <= limits.LARGEST_AMOUNT), f"“{column.name}” is empty or not a finite number")
    return amounts


def bands_of(amounts: Floats, people: Codes | None) -> Bands:
    if amounts.min() == amounts.max():
        raise InputError("The label has only one amount, so there is nothing to predict.")
    return Bands.of(amounts, people)


def amount_answers(table: Table, amounts: Floats, bands: Bands) -> Answers:
    return Answers(bands.names, amounts, read_amounts(table.column(_PREDICTION))[:, None], [_PREDICTION], bands=bands)


def class_answers(table: Table, label: Column) -> Answers:
    kind, scored = _score_columns(table)
    if not scored:
        return _decisions(table, label)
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
    return Answers(
        label_groups=tuple(names.get(key) or scored[key][0] for key in keys),
        labels=np.array([*map(keys.index, label.classes.keys), -1])[label.classes.codes],
        given=_from_probabilities(scores) if kind == "prob" else _from_logits(scores, bool(unscored)),
        columns=[scored[key][1].name if key in scored else None for key in keys],
    )


def _holds_amounts(table: Table, label: Column) -> bool:
    """Predictions that are whole numbers, or all among the labels, may also be decisions between numbered classes."""
    if _score_columns(table)[1] or not _has_predictions(table):
        return False
    # Under its own name, the column would always be taken for classes.
    kind = label_kind(Column("", label.raw, label.options, label.type))
    if label.type != "number" or len(known := np.unique(label.values())) <= 2:
        return False
    predicted = table.column(_PREDICTION).values("number")
    if kind == "amount" or (np.isfinite(predicted) & ~np.isin(predicted, known) & (predicted % 1 > 0)).any():
        return True
    if kind == "either":
        raise InputError(f"{EITHER} Say so with --amount or --no-amount.")
    return False


def _has_predictions(table: Table) -> bool:
    return any(cells.key(column.name) == _PREDICTION for column in table.columns)


def _decisions(table: Table, label: Column) -> Answers:
    if not _has_predictions(table):
        raise InputError(
            "The file has no scores. Add one column per class, named prob_<class> or logit_<class>. For a model that "
            f"predicts an amount, or returns only its decision, add a column named {_PREDICTION}."
        )
    classes, decided = label.classes.names, table.column(_PREDICTION).classes
    if len(classes) < 2 or len(classes) > limits.MOST_CLASSES:
        raise InputError(f"“label” has {len(classes):,} values, where it needs from 2 to {limits.MOST_CLASSES:,}.")
    known = {meaning: code for code, meaning in enumerate(cells.meanings(label.classes.keys, label.type))}
    codes = np.array([*(known.get(each, -1) for each in cells.meanings(decided.keys, label.type)), -1])[decided.codes]
    refuse_rows(codes < 0, f"“{_PREDICTION}” is none of the labels", "If it is a score, name the column prob_<class>.")
    return Answers(classes, label.classes.codes, decisions(codes, len(classes)), [_PREDICTION] * len(classes), True)


def _asked_for(column: Column, rows: Codes) -> Grouping:
    if (count := len(column.groups.names)) > limits.MOST_CLASSES:
        raise InputError(f"“{column.name}” has {count:,} values, past the limit of {limits.MOST_CLASSES:,} groups.")
    return grouping_of(column, rows)


def _score_columns(table: Table) -> tuple[str, dict[str, tuple[str, Column]]]:
    """Whether they are "prob" or "logit", and by each class's key its name and column."""
    if table.renamed:
        raise InputError(f"Two columns are called “{table.renamed[0]}”, apart from letter case. Rename or remove one.")
    found = [(match, column) for column in table.columns if (match := _SCORE_COLUMN.fullmatch(column.name))]
    kinds = {match[1].lower() for match, _ in found}
    if len(kinds) > 1:
        raise InputError("The file has both prob_ and logit_ columns. Keep one kind.")
    if len(found) > limits.MOST_CLASSES:
        raise InputError(f"The file has {len(found):,} classes, past the limit of {limits.MOST_CLASSES:,}.")
    scored = {cells.key(match[2]): (cells.tidy(match[2]), column) for match, column in found}
    if len(scored) < len(found):
        raise InputError("Two score columns name the same class, as prob_1 and prob_1.0 would. Remove one.")
    return "".join(kinds), scored


def _scores(column: Column, kind: str) -> Floats:
    values = column.values("number")
    refuse_rows(np.isnan(values) | (values == np.inf), f"“{column.name}” is empty or not a finite number")
    if kind == "prob":
        refuse_rows(
            (values < 0) | (values > 1 + 1e-6),
            f"“{column.name}” is not a probability from 0 to 1",
            "If these are logits, name the columns logit_<class>; if percentages, divide them by 100.",
        )
    return values


def _from_probabilities(probabilities: Floats) -> Floats:
    places = next((places for places in range(1, 6) if np.allclose(probabilities.round(places), probabilities)), 6)
    slack = min(_SUM_SLACK + probabilities.shape[1] * 0.5 * 10.0**-places, _MOST_SUM_SLACK)
    refuse_rows(
        np.abs(probabilities.sum(axis=1) - 1) > slack,
        "the probabilities do not sum to one",
        "If these are logits, name the columns logit_<class>; otherwise check that every class has a column.",
    )
    return _relative(from_probabilities(probabilities))


def _from_logits(logits: Floats, from_one_column: bool) -> Floats:
    if not from_one_column and (logits > 0).all() and np.allclose(logits.sum(axis=1), 1, atol=1e-3):
        raise InputError("The logit_ columns hold probabilities: every row sums to one. Name them prob_<class>.")
    finite = np.isfinite(logits)
    refuse_rows(finite.sum(axis=1) == 0, "no logit is finite")
    return _relative(np.where(finite, logits, logits.min(where=finite, initial=0) - 1))


def _relative(logits: Floats) -> Floats:
    """Only differences matter, and sums of very large logits would overflow."""
    with np.errstate(over="ignore"):
        return np.maximum(logits - logits.max(axis=1, keepdims=True), _LOWEST_LOGIT)


def _people(person: Column, member: NDArray[np.bool_]) -> NDArray[np.int32]:
    codes = person.groups.codes
    refuse_rows(codes < 0, "“person” is empty")
    refuse_rows(
        np.isin(codes, codes[member]) & ~member,
        "a held-out row belongs to a person who is also in training",
        "Hold out whole people, or remove the person column to audit rows.",
    )
    return codes


def refuse_rows(wrong: NDArray[Any], problem: str, remedy: str = "") -> None:
    if count := int(wrong.sum()):
        more = f" and {count - 1:,} more" if count > 1 else ""
        raise InputError(f"In data row {np.argmax(wrong) + 1:,}{more}, {problem}. {remedy}".strip())
