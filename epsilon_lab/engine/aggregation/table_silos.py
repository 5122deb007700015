"""A table with a client column, cut into silos."""

from collections.abc import Sequence

import numpy as np

from epsilon_lab.engine.aggregation.encoding import encode, encode_labels, fixed_schema, people_of, usable_rows
from epsilon_lab.engine.aggregation.schema import Schema
from epsilon_lab.engine.aggregation.silos import Silos
from epsilon_lab.engine.aggregation.simulation import MOST_CLIENTS
from epsilon_lab.engine.data.dataset import About
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.phrases import counted, listed
from epsilon_lab.engine.tables.columns import Column
from epsilon_lab.engine.tables.people import PersonInDoubtError, people_in
from epsilon_lab.engine.tables.table import Table

UNDECLARED = (
    "No schema was declared, so categories are hashed, and each client spends part of its ε on finding what a schema "
    "would say. A real exchange needs one."
)
DECLARED = "Scales, categories and the base rate come from a declared public schema."
_FEW = 0.05  # Of a client's people. So few values that another client has too are taken for the same people.


def cut_into_silos(
    table: Table,
    about: About,
    *,
    label: str | None,
    client: str,
    person: str | None = None,
    find_person: bool = False,
    shared_people: bool | None = None,
    drop: Sequence[str] = (),
    schema: Schema | None = None,
    seed: int = 0,
) -> Silos:
    notes = list(table.notes)
    if not (label := label or (schema and schema.label) or (table.description and table.description.label) or None):
        raise InputError("Name the column to predict (--label), or give a schema that does.")
    target, owner = table.column(label), table.column(client)
    declared = [table.column(column.name) for column in schema.columns] if schema else []
    try:
        who, warnings, identifiers = people_in(table, person, find=find_person, besides=[target, owner, *declared])
    except PersonInDoubtError as doubt:
        also = [_ask_if_shared(each) for each in doubt.columns[:1] if shared_people is None and _clashes(each, owner)]
        raise InputError(" ".join([str(doubt), *also])) from None
    if len({target, owner, who}) < 3:
        raise InputError("The label, the client and the person must be different columns.")
    if who and shared_people is None and _clashes(who, owner):
        raise InputError(_ask_if_shared(who))
    left_out = [owner, *filter(None, [who]), *map(table.column, drop)]
    if schema is None:
        others = [column for column in identifiers if column not in left_out]
        notes += [f"Left out “{column.name}” as an identifier: it may name people." for column in others]
        schema = fixed_schema(table, target, [*left_out, *others], notes)
    elif table.column(schema.label) is not target:
        raise InputError(f"The schema's label is “{schema.label}”, not “{target.name}”.")
    elif clashing := [column.name for column in schema.columns if table.column(column.name) in left_out]:
        raise InputError(f"The schema uses {listed(clashing)}, which is the client, the person or left out.")
    rows = usable_rows(table, schema, notes, person=who, client=owner, shared_people=shared_people is not False)
    codes, sizes = np.unique(owner.groups.codes[rows], return_counts=True)
    if not 2 <= len(codes) <= MOST_CLIENTS:
        raise InputError(
            f"The client column “{owner.name}” names {counted(len(codes), 'client')}; it needs 2 to {MOST_CLIENTS}."
        )
    rows = np.random.default_rng(seed).permutation(rows)
    rows = rows[np.argsort(owner.groups.codes[rows], kind="stable")]
    features, labels = encode(table, schema, rows, notes), encode_labels(table, schema, notes)[rows]
    names = [owner.groups.names[code] for code in codes]
    return Silos(
        about=about.replace(encoding=DECLARED if schema.declared else UNDECLARED, notes=(*warnings, *notes)),
        public=schema,
        unit="person" if who else "row",
        names=tuple(f"{owner.name} {name}" if name.isdigit() else name for name in names),
        sizes=tuple(sizes.tolist()),
        features=features,
        labels=labels,
    )


def _clashes(person: Column, client: Column) -> bool:
    """Whether some client has many values of the person column in common with others."""
    people, clients, count = people_of(person).codes.astype(np.int64), client.groups.codes, len(client.groups.keys)
    people, clients = np.divmod(np.unique((people * count + clients)[(people >= 0) & (clients >= 0)]), max(count, 1))
    elsewhere = np.bincount(people)[people] > 1
    return bool((np.bincount(clients, elsewhere) > _FEW * np.bincount(clients)).any())


def _ask_if_shared(person: Column) -> str:
    return (
        f"The same values of “{person.name}” occur at several clients. Say whether the numbers are shared between "
        "clients and name the same people (--shared-people), or each client numbers its own (--separate-people)."
    )
