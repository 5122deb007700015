"""The record of every release made on this machine, from which epsilon is added up.

It is a file of its own beside the result store, because clearing results must not reset what has been spent.
"""

import hashlib
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from filelock import FileLock
from numpy.typing import NDArray

from epsilon_lab.engine.aggregation.footprint import Footprint, footprint_of, number_hashes
from epsilon_lab.engine.aggregation.release import Release
from epsilon_lab.engine.aggregation.schema import Schema
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.files import replacing, trying_to
from epsilon_lab.engine.jobs.disk import make_private_folder
from epsilon_lab.engine.records import Record
from epsilon_lab.engine.tables import cells
from epsilon_lab.engine.tables.columns import Column
from epsilon_lab.engine.tables.json_files import parse_json
from epsilon_lab.engine.tables.table import Table

FILE_NAME = "release-ledger.json"
SKETCH_SIZE = 64
NEARLY_ALL = 0.8  # Of the smaller table.

Sketch = tuple[str, ...]  # The smallest hashes of a set, ascending: a sample that is the same wherever it is drawn.


class Marks(Record):
    """How a table is recognised once it has been re-saved, sorted, grown or cut down."""

    whole: str
    rows: tuple[Sketch, ...]  # In all columns, which outlasts a new schema, and in the schema's, which outlasts others.
    people: Sketch = ()  # Only in entries of version 1.
    footprint: Footprint | None = None  # Never in those.

    def apart_from(self, other: "Marks") -> bool:
        return bool(self.footprint and other.footprint and self.footprint.apart_from(other.footprint))

    def shared_rows(self, other: "Marks") -> float:
        shares = (_overlap(mine, theirs) for mine in self.rows for theirs in other.rows)
        return 1.0 if self.whole == other.whole else max(shares, default=0.0)


class Entry(Record):
    made: datetime
    table: str  # The file's name.
    epsilon: float
    release: str  # Its hash.
    marks: Marks


class Ledger(Record):
    version: Literal[1, 2] = 2
    entries: tuple[Entry, ...] = ()

    def touching(self, marks: Marks) -> list[Entry]:
        """The releases from tables that may have a row or a person in common with this one."""
        return [entry for entry in self.entries if not entry.marks.apart_from(marks)]

    def made_from(self, marks: Marks) -> set[str]:
        """The hashes of this table's own releases."""
        return {entry.release for entry in self.entries if entry.marks.shared_rows(marks) >= NEARLY_ALL}


def marks_of(table: Table, schema: Schema, person: Column | None) -> Marks:
    hashes = {column: _hashes(column) for column in table.columns}
    declared = [table.column(name) for name in (schema.label, *(column.name for column in schema.columns))]
    sketches = []
    for columns in (table.columns, declared):
        ordered = sorted(columns, key=lambda column: cells.key(column.name))
        rows = pd.util.hash_pandas_object(pd.DataFrame(dict(enumerate(map(hashes.get, ordered)))), index=False)
        # A row that repeats is a common pattern, which unrelated tables have too.
        sketches.append(_sketch(rows.drop_duplicates(keep=False).to_numpy()))
    footprint = footprint_of(table, schema, person)
    return Marks(whole=f"{rows.to_numpy().sum():016x}", rows=tuple(sketches), footprint=footprint)


def digest(release: Release) -> str:
    return hashlib.sha256(np.array(release.weights, "<f8").tobytes()).hexdigest()[:32]


def read_ledger(home: Path) -> Ledger:
    path = home / FILE_NAME
    if not path.exists():
        return Ledger()
    try:
        with trying_to("read", path):
            return parse_json(Ledger, path.read_bytes(), str(path))
    except InputError as error:
        raise InputError(f"{error} Restore it, or move it away to count epsilon from zero.") from None


def record(home: Path, release: Release, table: str, marks: Marks) -> Ledger:
    entry = Entry(made=datetime.now(UTC), table=table, epsilon=release.epsilon, release=digest(release), marks=marks)
    with trying_to("write", home / FILE_NAME), FileLock(make_private_folder(home) / f"{FILE_NAME}.lock"):
        ledger = Ledger(entries=(*read_ledger(home).entries, entry))
        with replacing(home / FILE_NAME) as file:
            file.write(ledger.model_dump_json())
    return ledger


def _hashes(column: Column) -> NDArray[np.uint64]:
    if column.type == "category":
        return pd.util.hash_array(np.array([*column.groups.keys, ""], object))[column.groups.codes]
    return number_hashes(column.read(column.type).values)


def _sketch(hashes: NDArray[np.uint64]) -> Sketch:
    return tuple(f"{value:016x}" for value in np.unique(hashes)[:SKETCH_SIZE].tolist())


def _overlap(first: Sketch, second: Sketch) -> float:
    """Estimates the share of the smaller set that is in the other, from the range of hashes that both cover."""
    limit = min((sketch[-1] for sketch in (first, second) if len(sketch) == SKETCH_SIZE), default="g")
    mine, theirs = ({value for value in sketch if value <= limit} for sketch in (first, second))
    return len(mine & theirs) / max(min(len(mine), len(theirs)), 1)
