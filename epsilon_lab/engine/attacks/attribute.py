"""Attribute inference: knowing the rest of a row and its label, recover the value in one column.

The attacker learns from other people's rows which values are likely. That needs no model. They then try each value in
the row, and favour those with which the model is surest of the row's label, or comes closest to its amount. Nothing
here reads who is a member.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.arrays import Codes, Flags, Floats
from epsilon_lab.engine.attacks.questions import Questions
from epsilon_lab.engine.attacks.results import Inference, Unit
from epsilon_lab.engine.jobs.progress import report_progress
from epsilon_lab.engine.measures.bands import Bands
from epsilon_lab.engine.measures.logits import log_odds, loss
from epsilon_lab.engine.measures.ranking import ranks
from epsilon_lab.engine.measures.sample import Sample
from epsilon_lab.engine.training.outputs import Outputs

MOST_VALUES, BANDS, _TRIED_PER_BAND = 20, 5, 4
# How far the model's answers may outweigh what is likely anyway. The choice among these is made on other rows.
_TRUST = np.array([0, 0.25, 0.5, 1, 2, 4, 8, 32])
_LEAST_LOG_CHANCE = -30.0
_FOLDS, _MOST_ROWS_TO_LEARN_FROM, _ROUNDS = 3, 30_000, 25
_BOOSTING = {"objective": "multi:softprob", "max_depth": 4, "eta": 0.25, "min_child_weight": 5, "max_bin": 64}


class Secret(NamedTuple):
    """One hidden column of the rows under attack."""

    column: str
    codes: Codes  # Each row's value, from 0.
    banded: bool
    likely: Floats  # [rows, values]: the logarithm of each value's chance, with no model.
    answers: Iterable[tuple[int, Floats]] = ()  # For each try, its value and the answers with that in every row.


def hide(
    column: str, cells: Floats, is_category: Flags, places: list[int], labels: NDArray[Any], people: Codes | None
) -> tuple[Secret, Codes]:
    """The secret without answers, and the rows whose cells are to be tried: at least one for each value.

    `labels` are the classes' codes, or the amounts as floats.
    """
    codes, donors, banded = _values(cells[:, places], is_number=not is_category[places[0]])
    likely = _without_model(np.delete(cells, places, axis=1), np.delete(is_category, places), labels, people, codes)
    return Secret(column, codes, banded, likely), donors


def ask_about(column: str, target: Outputs, questions: Questions) -> Secret:
    places, rows = questions.places[column], len(target.labels)
    secret, donors = hide(column, questions.cells, questions.is_category, places, target.truth, target.people)
    hidden = np.isin(np.arange(len(questions.is_category)), places)
    tries = ((secret.codes[donor], questions.with_cells_of(np.full(rows, donor), hidden)) for donor in donors)
    return secret._replace(answers=tries)


def infer(secret: Secret, target: Outputs, bands: Bands | None = None) -> Iterator[Inference]:
    """Row by row and, where all of a person's rows hide the same value, from those together."""
    likely, (rows, values) = secret.likely, secret.likely.shape
    surest = np.full((rows, values), _LEAST_LOG_CHANCE)
    for code, answers in secret.answers:
        report_progress(0)
        odds = log_odds(as_logits(answers, target, bands), target.labels)
        np.maximum(surest[:, code], -loss(odds), out=surest[:, code])

    def inference(unit: Unit, likely: Floats, surest: Floats) -> Inference:
        lead = surest - surest.mean(axis=1, keepdims=True)
        lead /= max(lead.std(), 1e-6)
        recovered = np.stack([(likely + trust * lead).argmax(axis=1) == secret.codes for trust in _TRUST])
        return Inference(column=secret.column, values=values, banded=secret.banded, unit=unit, recovered=recovered)

    yield inference("row", likely, surest)
    everyone = Sample(rows, target.people)
    if (
        everyone.person is not None
        and len(np.unique(everyone.person * values + secret.codes)) == everyone.people < rows
    ):
        means = ([everyone.per_person(everyone.weights * each) for each in part.T] for part in (likely, surest))
        yield inference("person", *(np.array(part).T[everyone.person] for part in means))


def as_logits(answers: Floats, target: Outputs, bands: Bands | None) -> Floats:
    """Other answers for the target's rows, as attacks read them."""
    return answers if bands is None or target.amounts is None else bands.logits(target.amounts, answers[:, 0])


def _values(cells: Floats, is_number: bool) -> tuple[Codes, Codes, bool]:
    """A number with many values is cut into bands of equal size. Of many categories, the rarer ones count as one."""
    _, first, codes, counts = np.unique(
        np.nan_to_num(cells, nan=np.inf), axis=0, return_index=True, return_inverse=True, return_counts=True
    )
    if len(first) <= MOST_VALUES:
        return codes, first, False
    if not is_number:
        commonest = np.argsort(-counts, kind="stable")
        return np.argsort(commonest).clip(max=MOST_VALUES - 1)[codes], first[commonest[:MOST_VALUES]], False
    known = ~np.isnan(cells[:, 0])
    slices = np.where(known, ranks(codes, known) * BANDS * _TRIED_PER_BAND, -1).astype(np.intp)
    bands = np.unique(slices // _TRIED_PER_BAND, return_inverse=True)[1]
    return bands, np.unique(slices, return_index=True)[1], True


def _without_model(
    cells: Floats, is_category: Flags, labels: NDArray[Any], people: Codes | None, codes: Codes
) -> Floats:
    """By trees that never saw that person."""
    import xgboost

    random, values = np.random.default_rng(0), max(int(codes.max()) + 1, 2)
    # Ranks number the categories, and keep apart the numbers that XGBoost's 32 bits would merge.
    known = np.column_stack([np.unique(each, return_inverse=True)[1] for each in (*cells.T, labels)])
    kinds = ["c" if flag else "q" for flag in (*is_category, labels.dtype.kind != "f")]
    person = np.arange(len(codes)) if people is None else np.unique(people, return_inverse=True)[1]
    folds, likely = random.permutation(person.max() + 1)[person] % _FOLDS, np.zeros((len(codes), values))
    for fold in range(_FOLDS):
        report_progress(0)
        rows = random.permutation(np.flatnonzero(folds != fold))[:_MOST_ROWS_TO_LEARN_FROM]
        learning = xgboost.DMatrix(known[rows], codes[rows], feature_types=kinds, enable_categorical=True, nthread=1)
        trees = xgboost.train({**_BOOSTING, "num_class": values, "nthread": 1}, learning, _ROUNDS)
        likely[folds == fold] = trees.inplace_predict(known[folds == fold], predict_type="margin")
    return likely[:, : int(codes.max()) + 1]
