"""What one client does inside its own silo: release a model, and score its rows with the others' releases."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from epsilon_lab.engine.aggregation.encoding import encode, encode_labels, usable_rows
from epsilon_lab.engine.aggregation.files import read_release
from epsilon_lab.engine.aggregation.prior import fit_with_releases
from epsilon_lab.engine.aggregation.release import Mechanism, Privacy, Release, Rows, make_release, usual_mechanism
from epsilon_lab.engine.aggregation.results import Score
from epsilon_lab.engine.aggregation.schema import Schema
from epsilon_lab.engine.aggregation.silos import held_out_size
from epsilon_lab.engine.aggregation.target import Target
from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.files import replacing
from epsilon_lab.engine.ledger.book import Book
from epsilon_lab.engine.ledger.entries import Entry
from epsilon_lab.engine.ledger.marks import marks_of
from epsilon_lab.engine.privacy.logistic import sigmoid
from epsilon_lab.engine.records import Record
from epsilon_lab.engine.tables.people import people_in
from epsilon_lab.engine.tables.table import Table

PREDICTIONS_HEADER = "row,probability"


class Spending(Record):
    mechanism: Mechanism
    rows: int
    epsilon: float
    unit: str  # What epsilon protects.
    releases: int  # From this data, this one included.
    epsilon_total: float  # Over those releases.
    epsilon_all_tables: float  # Over every release in the ledger: the bound for a person who is in all of them.
    notes: tuple[str, ...]


class Scored(Record):
    rows: int
    used: tuple[str, ...]  # The releases, by file name.
    scores: dict[str, Score]  # On held-out rows; empty where they have one class.
    notes: tuple[str, ...]


class OwnTable:
    """One client's table under a declared schema."""

    def __init__(self, table: Table, schema: Schema, person: str | None = None, *, find_person: bool = False) -> None:
        label, *inputs = (table.column(name) for name in (schema.label, *(each.name for each in schema.columns)))
        who, warnings, _ = people_in(table, person, find=find_person, besides=[label, *inputs])
        self.schema, self.notes, self.unit = schema, [*warnings, *table.notes], "person" if who else "row"
        if who in (label, *inputs):
            raise InputError(f"The schema uses “{who and who.name}”, so it cannot be the person column.")
        usable = usable_rows(table, schema, self.notes, person=who)
        self.rows = Rows(encode(table, schema, usable, self.notes), encode_labels(table, schema, self.notes)[usable])
        types: dict[str, Any] = {each.name: getattr(each, "type", "category") for each in schema.columns}
        self.marks = marks_of(table, schema.label, types, who)


def digest(release: Release) -> str:
    return hashlib.sha256(np.array(release.weights, "<f8").tobytes()).hexdigest()[:32]


def release_to_file(own: OwnTable, name: str, privacy: Privacy, out: Path, home: Path) -> Spending:
    if out.is_file() and out.stat().st_size:
        try:
            read_release(out)
        except InputError:
            raise InputError(f"{out} exists and is not a release, so it was left alone. Choose another name.") from None
    release = make_release(own.rows, own.schema, privacy.epsilon, privacy.mechanism or usual_mechanism(own.schema))
    entry = Entry(table=name, epsilon=release.epsilon, unit=own.unit, release=digest(release), marks=own.marks)
    book = Book(home)
    standing = book.charge_and_write(entry, out, f"{release.model_dump_json(indent=1)}\n".encode())
    return Spending(
        mechanism=release.mechanism,
        rows=release.rows,
        epsilon=release.epsilon,
        unit=own.unit,
        releases=len(standing.entries),
        epsilon_total=standing.total.epsilon,
        epsilon_all_tables=book.standing(None).total.epsilon,
        notes=tuple(own.notes),
    )


def score_with_releases(
    own: OwnTable, releases: dict[str, Release], queries: Table, home: Path, seed: int = 0
) -> tuple[Scored, Floats]:
    """How much the releases help, and the chance of yes for each row of `queries` from a fit on all own rows.

    A blank row keeps its place, with NaN.
    """
    from epsilon_lab.engine.aggregation.measuring import measurable, measure

    mine = Book(home).made_from(own.marks)
    others = {name: release for name, release in releases.items() if digest(release) not in mine}
    if not others:
        raise InputError("Every release in the folder was made from this table. Add other clients' releases.")
    notes = own.notes + [f"Left out “{name}”: it was made from these rows." for name in releases if name not in others]
    theirs, scores = list(others.values()), {}
    order = np.random.default_rng(seed).permutation(len(own.rows.labels))
    held_out, training = (
        Rows(own.rows.features[part], own.rows.labels[part]) for part in np.split(order, [held_out_size(len(order))])
    )
    if measurable(held_out.labels):
        trial = Target(training, own.schema)
        models = {"own": trial.own, "recommended": fit_with_releases(trial, theirs)}
        logits = {method: trial.logits(model, held_out.features) for method, model in models.items()}
        scores = measure(logits, logits["own"], held_out.labels)
    target = Target(own.rows, own.schema)
    features = encode(queries, own.schema, np.arange(len(queries)), notes)
    chances = np.full(queries.row_numbers[-1], np.nan)
    chances[queries.row_numbers - 1] = sigmoid(target.logits(fit_with_releases(target, theirs), features).astype(float))
    return Scored(rows=len(order), used=tuple(others), scores=scores, notes=tuple(dict.fromkeys(notes))), chances


def write_predictions(chances: Floats, out: Path) -> None:
    """One line per data row of the table, in its order."""
    if out.is_file():
        with suppress(OSError), out.open("rb") as file:
            if file.readline(100).strip() not in (b"", PREDICTIONS_HEADER.encode()):
                raise InputError(f"{out} exists and holds something else, so it was left alone. Choose another name.")
    with replacing(out) as draft:
        draft.write(f"{PREDICTIONS_HEADER}\n")
        draft.writelines(
            f"{row},{chance:.9g}\n".replace("nan", "") for row, chance in enumerate(chances.tolist(), start=1)
        )
