"""Propose a table's description from its cells and a user's answers. Only here may one row bear on the others."""

from typing import NamedTuple

import numpy as np

from epsilon_lab.engine.data.description import Description, LabelClass, Role
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.progress import report_progress
from epsilon_lab.engine.phrases import counted, listed
from epsilon_lab.engine.tables import cells, labels, roles
from epsilon_lab.engine.tables.answers import Answers
from epsilon_lab.engine.tables.columns import Column, natural_order
from epsilon_lab.engine.tables.people import People, people_in
from epsilon_lab.engine.tables.rows import class_codes, described_column, people_per_class
from epsilon_lab.engine.tables.table import Table

_TOO_FEW_LEFT = (
    "Fewer than two classes have more than one person each, and a model needs two. Add rows, or merge the label's "
    "values differently."
)


class Proposal(NamedTuple):
    description: Description
    warnings: list[str]
    notes: list[str]


def describe(table: Table, answers: Answers) -> Proposal:
    """A table that was read by a description keeps it, apart from what the answers change."""
    notes: list[str] = []
    for column in table.description.columns if table.description else ():
        if column.used:
            described_column(table, column.name)
    label = _label(table, answers, notes)
    besides = [label, *map(table.column, answers.keep)]
    people = people_in(table, answers.person, find=answers.find_person, besides=besides)
    if people.column is label:
        raise InputError(f"“{label.name}” cannot be both the label and the person column.")
    warnings = list(people.warnings)
    amount = _is_amount(table, label, answers, notes)
    classes = () if amount else _classes(table, label, people.column, answers, warnings, notes)
    parts = _roles(table, label, people, answers, notes)
    sensitive = [column for column in table.columns if column.described and column.described.sensitive]
    sensitive = sensitive if answers.sensitive is None else list(map(table.column, answers.sensitive))
    columns = [column.describe(parts[column], sensitive=column in sensitive) for column in table.columns]
    description = Description.from_user(layout=table.options.layout, classes=classes, amount=amount, columns=columns)
    return Proposal(description, warnings, notes)


def _label(table: Table, answers: Answers, notes: list[str]) -> Column:
    if answers.label is not None:
        return table.column(answers.label)
    if table.description:
        return table.column(table.description.label)
    if marked := labels.named_label(table):
        notes.append(f"No label was named, so “{marked.name}” is predicted.")
        return marked
    problems = [labels.label_problem(column) for column in labels.marked_labels(table)[:1]]
    names = listed([column.name for column in table.columns], most=20)
    raise InputError(" ".join([*problems, f"Name the column to predict (--label). The table has {names}."]))


def _is_amount(table: Table, label: Column, answers: Answers, notes: list[str]) -> bool:
    amount, described = answers.amount, _as_described(table, label)
    if answers.merge or answers.rest:
        if amount:
            raise InputError("An amount has no classes to merge. Choose one or the other.")
        return False
    if amount is None and described:
        amount = described.amount
    elif amount is None:
        kind = labels.label_kind(label)
        if kind == "either" and answers.ask_if_amount:
            raise InputError(
                f"The label “{label.name}” has {roles.distinct_cells(label):,} different numbers. Are they an amount, "
                "where a near miss is better than a far one (--amount), or codes for classes (--no-amount)?"
            )
        if amount := kind == "amount":
            notes.append(f"“{label.name}” is predicted as an amount.")
    if amount and (problem := labels.amount_problem(label)):
        raise InputError(problem)
    return bool(amount)


def _as_described(table: Table, label: Column) -> Description | None:
    """The table's description, if that is of the same label."""
    return table.description if table.description and table.column(table.description.label) is label else None


def _classes(
    table: Table, label: Column, person: Column | None, answers: Answers, warnings: list[str], notes: list[str]
) -> tuple[LabelClass, ...]:
    merges = bool(answers.merge or answers.rest)
    if (described := _as_described(table, label)) and described.classes and not merges:
        return described.classes
    if not answers.rest and (problem := labels.label_problem(label)):
        raise InputError(problem)
    if label.type != "number" and len(np.unique(label.spellings[0][label.classes.codes >= 0])) > len(
        label.classes.names
    ):
        notes.append("Labels that differ only in spelling, such as “Yes”, “yes.” and “TRUE”, count as one class.")
    classes = _merged(label, answers) if merges else tuple(LabelClass(name=name) for name in label.classes.names)
    if answers.keep_lone_classes:
        return classes
    people = people_per_class(class_codes(label, classes), person, len(classes))
    if lone := int((people == 1).sum()):
        warnings.append(
            f"Left out {counted(lone, 'class', 'classes')} with only one person, whom the name of the class would give "
            "away. To keep their rows, merge it with another."
        )
    if (people > 1).sum() < 2:
        raise InputError(_TOO_FEW_LEFT)
    return tuple(each for each, count in zip(classes, people, strict=True) if count > 1)


def _merged(label: Column, answers: Answers) -> tuple[LabelClass, ...]:
    known = dict(zip(cells.meanings(label.classes.keys, label.type), label.classes.names, strict=True))
    asked = cells.meanings([value for value, _ in answers.merge], label.type)
    targets = dict(zip(asked, (name for _, name in answers.merge), strict=True))
    for meaning, (value, name) in zip(asked, answers.merge, strict=True):
        if meaning not in known:
            raise InputError(f"The label “{label.name}” is never “{value}”. It has {listed(label.classes.names, 20)}.")
        if not cells.key(name) or targets[meaning] != name:
            raise InputError(f"Give “{value}” one class, with a name.")
    names = {cells.key(answers.rest): answers.rest} if answers.rest else {}
    members: dict[str, list[str]] = {key: [] for key in names}
    for meaning, value in known.items():
        if name := targets.get(meaning, "" if answers.rest else value):
            names.setdefault(cells.key(name), name)
            members.setdefault(cells.key(name), []).append(value)
    return tuple(
        LabelClass(name=name, values=() if members[key] == [name] else tuple(members[key]), rest=name == answers.rest)
        for key, name in sorted(names.items(), key=lambda pair: natural_order(pair[0]))
    )


def _roles(table: Table, label: Column, people: People, answers: Answers, notes: list[str]) -> dict[Column, Role]:
    dropped, kept = [table.column(name) for name in answers.drop], [table.column(name) for name in answers.keep]
    if label in dropped:
        raise InputError(f"“{label.name}” is the label, so it cannot be left out.")
    parts: dict[Column, Role] = {}
    for number, column in enumerate(table.columns):
        report_progress(0.3 + 0.5 * number / len(table.columns))
        if column in (label, people.column):
            parts[column] = "label" if column is label else "person"
        elif column in dropped or column in kept:
            parts[column] = "left out" if column in dropped else "input"
        elif table.description:
            before = column.described.role if column.described else "left out"
            parts[column] = "identifier" if before == "person" else "left out" if before == "label" else before
        elif why := roles.why_identifier(column) or ("it may name people" if column in people.identifiers else ""):
            notes.append(f"Left out “{column.name}” as an identifier: {why}.")
            parts[column] = "identifier"
        else:
            parts[column] = "input"
    unused = [column for column, role in parts.items() if role in ("left out", "identifier")]
    if asked := [column.name for column in (unused if table.description else dropped) if column is not people.column]:
        notes.append(f"Left out as asked: {listed(asked, most=20)}.")
    if "input" not in parts.values():
        raise InputError(_why_no_input([column for column in unused if column not in dropped], len(table.columns)))
    return parts


def _why_no_input(identifiers: list[Column], columns: int) -> str:
    if texts := [column.name for column in identifiers if roles.is_free_text(column)]:
        return (
            f"No column is left to predict from. Free text, as in {listed(texts)}, is not used: add columns of "
            "numbers, dates or categories."
        )
    remedy = "Check the separator" if columns == 1 else "Leave fewer columns out, or keep one that is no identifier"
    return f"No column is left to predict from. {remedy}."
