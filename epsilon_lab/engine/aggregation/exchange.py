"""What one client does inside its own silo: release a model, and fit its own with the others' releases."""

from collections.abc import Mapping
from typing import Self

from epsilon_lab.engine.aggregation.encoding import encode, encode_labels, usable_rows
from epsilon_lab.engine.aggregation.model import PooledModel
from epsilon_lab.engine.aggregation.release import ClientRows, Privacy, Release, digest, make_release
from epsilon_lab.engine.aggregation.results import Score
from epsilon_lab.engine.aggregation.schema import Schema
from epsilon_lab.engine.aggregation.silos import held_out_size
from epsilon_lab.engine.aggregation.target import Target
from epsilon_lab.engine.data.description import DescribedColumn
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.ledger.entries import Entry
from epsilon_lab.engine.ledger.marks import marks_of
from epsilon_lab.engine.records import Interval, Record
from epsilon_lab.engine.tables.people import people_in
from epsilon_lab.engine.tables.table import Table


class OwnTable:
    """One client's table under a declared schema."""

    def __init__(self, table: Table, schema: Schema, person: str | None = None, *, find_person: bool = False) -> None:
        label, *inputs = (table.column(name) for name in (schema.label, *(each.name for each in schema.columns)))
        who, warnings, _ = people_in(table, person, find=find_person, besides=[label, *inputs])
        self.schema, self.notes, self.unit = schema, [*warnings, *table.notes], "person" if who else "row"
        if who in (label, *inputs):
            raise InputError(f"The schema uses “{who and who.name}”, so it cannot be the person column.")
        usable = usable_rows(table, schema, self.notes, person=who)
        self.rows = ClientRows(
            encode(table, schema, usable, self.notes), encode_labels(table, schema, self.notes)[usable]
        )
        self.marks = marks_of(table, schema.label, schema.types, who)
        self.layout, self._inputs = table.options.layout, inputs

    def columns(self) -> list[DescribedColumn]:
        """How the schema's columns are read in this table."""
        described = []
        for column, (name, kind) in zip(self._inputs, self.schema.types.items(), strict=True):
            missing = column.described.missing if column.described else ()
            typed = column if column.type == kind else column.with_type(kind, missing=missing)
            described.append(typed.describe("input", sensitive=False).replace(name=name))
        return described


class Offer(Record):
    """A release with its entry for the ledger. It may be handed out only once that is charged."""

    release: Release
    entry: Entry

    @classmethod
    def of(cls, own: OwnTable, name: str, privacy: Privacy) -> Self:
        release, budget = make_release(own.rows, own.schema, privacy)
        entry = Entry(
            table=name,
            epsilon=release.epsilon,
            delta=release.delta,
            budget=budget,
            unit=own.unit,
            release=digest(release),
            marks=own.marks,
        )
        return cls(release=release, entry=entry)


class Fitted(Record):
    model: PooledModel  # On all the client's rows.
    rows: int
    # The next two are from a fit on the rows that were not held out. They are empty where the others have one class.
    scores: dict[str, Score]
    worth: dict[str, Interval]  # By name: the AUC that each release adds to all the others.
    notes: tuple[str, ...]


def of_others(releases: Mapping[str, Release], mine: set[str]) -> tuple[dict[str, Release], list[str]]:
    """All but those whose hash is among `mine`, with a note of each that was left out."""
    others = {name: release for name, release in releases.items() if digest(release) not in mine}
    return others, [f"Left out “{name}”: it was made from these rows." for name in releases if name not in others]


def fit_with_releases(own: OwnTable, releases: Mapping[str, Release], seed: int = 0) -> Fitted:
    from epsilon_lab.engine.aggregation.learning import Learning
    from epsilon_lab.engine.aggregation.measuring import measurable, measure, worth

    theirs, rows, scores, added = list(releases.values()), own.rows.shuffled(seed), {}, {}
    cut = held_out_size(len(rows.labels))
    if measurable((held_out := rows.take(slice(cut))).labels):
        trial = Target(rows.take(slice(cut, None)), own.schema)
        learning = Learning(trial, theirs)
        alone, pooled = (each.model.logits(held_out.features) for each in (Learning(trial), learning))
        scores = measure({"own": alone, "recommended": pooled}, alone, held_out.labels)
        added = dict(zip(releases, worth(learning, range(len(theirs)), pooled, alone, held_out), strict=True))
    model = Learning(Target(rows, own.schema), theirs).model.replace(layout=own.layout, columns=own.columns())
    return Fitted(model=model, rows=len(rows.labels), scores=scores, worth=added, notes=tuple(own.notes))
