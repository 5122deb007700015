"""What shows that two tables have no row and no person in common. Whatever it cannot show counts as overlap."""

import base64
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.data.description import ColumnType
from epsilon_lab.engine.ledger.entries import Footprint
from epsilon_lab.engine.tables import cells, roles
from epsilon_lab.engine.tables.columns import Column
from epsilon_lab.engine.tables.table import Table

MOST_HASHES = 500_000  # About 5 MB in the ledger.
_FEWEST_PEOPLE = 20

Hashes = NDArray[np.uint64]


def footprint_of(table: Table, label: str, types: Mapping[str, ColumnType], person: Column | None) -> Footprint | None:
    """`types` names the inputs. None for a table too large to keep one."""
    inputs = {f"{kind}: {cells.key(name)}": (table.column(name), kind) for name, kind in types.items()}
    used = [table.column(name) for name in (label, *types)]
    naming = [each for each in table.columns if each is person or (each not in used and _may_name_people(each))]
    if len(table) * (2 + len(naming)) > MOST_HASHES:
        return None
    by_input = [_as_declared(*inputs[name]) for name in sorted(inputs)]
    # Either half gives a row away, so that a corrected cell or an updated column does not make it a new one.
    halves = [
        pd.util.hash_pandas_object(pd.DataFrame(dict(enumerate([np.full(len(table), at), *by_input[at::2]]))), False)
        for at in (0, 1)
    ]
    # A spreadsheet drops leading zeros.
    people = [_hash([key.lstrip("0") for key in column.groups.keys]) for column in naming]
    hashes = np.unique(np.concatenate([*halves, *people])).astype("<u8")
    columns = sorted([*inputs, *(f"people: {cells.key(column.name)}" for column in naming)])
    return Footprint(columns=tuple(columns), hashes=base64.b64encode(hashes.tobytes()).decode())


def _may_name_people(column: Column) -> bool:
    """A customer number is no person column where each has one row, yet next month's table has the same people."""
    if column.type == "date" or (column.type == "number" and (np.modf(column.read("number").values)[0] > 0).any()):
        return False
    return roles.distinct_cells(column) >= min(_FEWEST_PEOPLE, len(column.raw))


def _as_declared(column: Column, kind: ColumnType) -> Hashes:
    """The type is given: a few rows of a table may suggest another than all of them do."""
    if kind != "category":
        return number_hashes(column.read(kind).values)
    return _hash([*(cells.BOOLEANS.get(key, key) for key in column.groups.keys), ""])[column.groups.codes]


def number_hashes(values: Floats) -> Hashes:
    """Users' ledgers hold these. Numbers too large to round all hash alike, which errs towards overlap."""
    with np.errstate(over="ignore"):
        return pd.util.hash_array(np.nan_to_num(values).astype(float).round(6) + 0.0)


def _hash(values: list[Any]) -> Hashes:
    return pd.util.hash_array(np.array(list(map(str, values)), object))
