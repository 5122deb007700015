"""How the ledger recognises a table once it has been re-saved, sorted, grown or cut down."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from epsilon_lab.engine.data.description import ColumnType
from epsilon_lab.engine.ledger.entries import SKETCH_SIZE, Marks, Sketch
from epsilon_lab.engine.ledger.footprint import footprint_of, number_hashes
from epsilon_lab.engine.tables import cells
from epsilon_lab.engine.tables.columns import Column
from epsilon_lab.engine.tables.table import Table


def marks_of(table: Table, label: str, types: Mapping[str, ColumnType], person: Column | None) -> Marks:
    """`types` names the inputs."""
    hashes = {column: _hashes(column) for column in table.columns}
    declared = [table.column(name) for name in (label, *types)]
    sketches = []
    for columns in (table.columns, declared):
        ordered = sorted(columns, key=lambda column: cells.key(column.name))
        rows = pd.util.hash_pandas_object(pd.DataFrame(dict(enumerate(map(hashes.get, ordered)))), index=False)
        # A row that repeats is a common pattern, which unrelated tables have too.
        sketches.append(_sketch(rows.drop_duplicates(keep=False).to_numpy()))
    footprint = footprint_of(table, label, types, person)
    return Marks(whole=f"{rows.to_numpy().sum():016x}", rows=tuple(sketches), footprint=footprint)


def _hashes(column: Column) -> NDArray[np.uint64]:
    if column.type == "category":
        return pd.util.hash_array(np.array([*column.groups.keys, ""], object))[column.groups.codes]
    return number_hashes(column.read(column.type).values)


def _sketch(hashes: NDArray[np.uint64]) -> Sketch:
    return tuple(f"{value:016x}" for value in np.unique(hashes)[:SKETCH_SIZE].tolist())
