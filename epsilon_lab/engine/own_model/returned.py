"""The predictions of a model and its shadows, as they come back in one file, checked against the splits."""

from itertools import chain

import numpy as np

from epsilon_lab.engine.arrays import Codes, Flags, Floats
from epsilon_lab.engine.attacks.attribute import Secret, as_logits
from epsilon_lab.engine.attacks.direct import Models
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.measures.bands import Bands
from epsilon_lab.engine.measures.logits import probabilities
from epsilon_lab.engine.measures.sample import among
from epsilon_lab.engine.own_model.misfits import refuse_copies, refuse_other_training_rows
from epsilon_lab.engine.own_model.predictions import amount_answers, bands_of, class_answers, membership, refuse_rows
from epsilon_lab.engine.own_model.splits_file import ReadSplits
from epsilon_lab.engine.own_model.what_ifs import question_name
from epsilon_lab.engine.tables import cells
from epsilon_lab.engine.tables.columns import Column
from epsilon_lab.engine.tables.table import Table
from epsilon_lab.engine.training.outputs import Outputs

_LEAST_AGREEING = 0.25  # Rare categories that count as one are tried as the commonest of them.
_ROUNDING = 1e-3  # Of an amount, by the program that wrote it.
_FROM_ONE = "Rows are numbered as in the splits: from 1, without the header."


def read_returned(table: Table, given: ReadSplits) -> Models:
    splits, attacked, models = given.splits, given.splits.attacked, len(given.splits.trains_on)
    tries = [[question_name(each.column, code) for code in range(each.likely.shape[1])] for each in given.secrets]
    names = [*splits.names, *chain(*tries)]
    model, row = (
        _model_numbers(table.column("model"), names, models),
        _row_positions(table.column("row"), given.numbers),
    )
    line = np.full((len(names), len(given.numbers)), -1)
    line[model, row] = np.arange(len(table))
    refuse_rows(line[model, row] != np.arange(len(table)), "the same model and row come again further down")
    lines = dict(zip(names, line[:, attacked], strict=True))
    # A sensitive column may go untested, but not half tested.
    tested = [
        (each, own)
        for each, own in zip(given.secrets, tries, strict=True)
        if any(lines[name].max() >= 0 for name in own)
    ]
    for name in chain(splits.names, *(own for _, own in tested)):
        if (lacking := given.numbers[attacked[lines[name] < 0]]).size:
            raise InputError(
                f"“{name}” has no prediction for {len(lacking):,} of the rows, first row {lacking[0]:,}. Every model "
                f"must score its held-out rows as well as its training rows. {_FROM_ONE}"
            )
    people = among(given.people, attacked)
    _refuse_disagreement(table, given, row, splits.trains_on[np.where(model < models, model, 0), row])
    if given.amounts is None:
        answers = class_answers(table, Column("label", given.label.raw.take(row), given.label.options))
    else:
        answers = amount_answers(table, given.amounts[row], bands_of(given.amounts[attacked], people))
    target, *shadows = (
        answers.outputs(at, rows=attacked, member=member, people=people)
        for at, member in zip(line[:models, attacked], splits.trains_on[:, attacked], strict=True)
    )
    answered = [
        _with_answers(each, np.array([answers.given[lines[name]] for name in own]), target, answers.bands)
        for each, own in tested
    ]
    answers.refuse_misfit(target)
    named = dict(zip(splits.names, (target, *shadows), strict=True))
    refuse_copies(named)
    refuse_other_training_rows(named, "Train it on the rows that have a 1 in its column of the splits, and no others.")
    return Models(
        target,
        answers.label_groups,
        shadows,
        len(shadows),
        groupings=given.groupings,
        split_by_user=True,
        labels_only=answers.labels_only,
        answered=answered,
        bands=answers.bands,
    )


def _with_answers(secret: Secret, answers: Floats, target: Outputs, bands: Bands | None) -> Secret:
    """With a row's own value tried, the target gives its usual answer. A range is tried at just one of its values."""
    own = probabilities(as_logits(answers[secret.codes, np.arange(len(secret.codes))], target, bands))
    if (
        not secret.banded
        and np.isclose(own, probabilities(target.logits), atol=1e-3).all(axis=1).mean() < _LEAST_AGREEING
    ):
        raise InputError(
            f"The answers about “{secret.column}” differ from the target's even where a row keeps its own value. Put "
            "these questions to the target itself, without training it again."
        )
    return secret._replace(answers=list(enumerate(answers)))


def _model_numbers(column: Column, names: list[str], models: int) -> Codes:
    known = {cells.key(name): number for number, name in enumerate(names)} | {str(each): each for each in range(models)}
    found = column.groups_as("category", cells.MISSING)
    numbers = np.array([*(known.get(cells.key(name), -1) for name in found.names), -1])[found.codes]
    remedy = f"Write {names[0]}, or one of {names[1]} to {names[models - 1]}."
    refuse_rows(numbers < 0, "“model” names no column of the splits", remedy)
    return numbers


def _row_positions(column: Column, numbers: Codes) -> Codes:
    order, asked = np.argsort(numbers), column.values("number")
    positions = order[np.searchsorted(numbers, asked, sorter=order).clip(max=len(order) - 1)]
    refuse_rows(numbers[positions] != asked, "“row” is not a row of the splits", _FROM_ONE)
    return positions


def _refuse_disagreement(table: Table, given: ReadSplits, row: Codes, member: Flags) -> None:
    """These columns are optional. They show at once if the rows were sorted or the splits are of another run."""
    own, remedy = {cells.key(column.name): column for column in table.columns}, "Are they the ones that were used?"
    if "member" in own:
        refuse_rows(membership(own["member"]) != member, "“member” is not as in the splits", remedy)
    if "label" not in own:
        return
    if given.amounts is None:
        theirs, ours = (
            np.array([*cells.meanings(each.classes.keys, given.label.type), ""])[each.classes.codes]
            for each in (own["label"], given.label)
        )
        differs = (theirs != ours[row]) & (ours[row] != "")
    else:
        amounts = given.amounts[row]
        differs = ~np.isclose(own["label"].values("number"), amounts, rtol=_ROUNDING, atol=0) & ~np.isnan(amounts)
    refuse_rows(differs, "“label” is not as in the splits", remedy)
