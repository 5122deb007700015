"""The ledger's file. Each version only adds fields, whose defaults are right for the entries before it."""

import base64
from datetime import UTC, datetime
from typing import Literal

import numpy as np
from pydantic import Field

from epsilon_lab.engine.privacy.composition import Total
from epsilon_lab.engine.privacy.plan import Budget, Claim, Cost
from epsilon_lab.engine.records import Record

SKETCH_SIZE = 64

Sketch = tuple[str, ...]  # The smallest hashes of a set, ascending: a sample that is the same wherever it is drawn.
Kind = Literal["model", "release", "elsewhere"]


class Footprint(Record):
    """Of every row, since no sample can rule out that one is shared."""

    columns: tuple[str, ...]  # Hashes of other columns say nothing about these.
    hashes: str  # Base 64, of ascending little-endian 64-bit numbers.

    def apart_from(self, other: "Footprint") -> bool:
        if self.columns != other.columns or self.hashes == other.hashes:
            return False
        mine, theirs = (np.frombuffer(base64.b64decode(each.hashes), "<u8") for each in (self, other))
        return not (mine.take(np.searchsorted(mine, theirs), mode="clip") == theirs).any()


class Marks(Record):
    """What is known of the people behind an entry."""

    whole: str
    rows: tuple[Sketch, ...] = ()  # In all columns, to outlast new inputs, and in those used, to outlast others.
    people: Sketch = ()  # Only in entries of version 1.
    footprint: Footprint | None = None  # Never in those.
    catalogued: bool = False  # Public or simulated data, so nobody's own.

    def apart_from(self, other: "Marks") -> bool:
        if self.catalogued or other.catalogued:
            return self.whole != other.whole
        return bool(self.footprint and other.footprint and self.footprint.apart_from(other.footprint))

    def shared_rows(self, other: "Marks") -> float:
        shares = (_overlap(mine, theirs) for mine in self.rows for theirs in other.rows)
        return 1.0 if self.whole == other.whole else max(shares, default=0.0)


class Entry(Record):
    made: datetime = Field(default_factory=lambda: datetime.now(UTC))
    kind: Kind = "release"
    table: str  # The file's name.
    name: str = ""  # Of a model trained elsewhere.
    epsilon: float
    delta: float = 0.0
    budget: Budget | None = None  # Its Gaussian releases. Without them, only epsilon and delta are known.
    unit: str = ""  # What epsilon protects: a person or a row.
    release: str  # The hash of what was handed out.
    trained: str = ""  # Of a model: the hash of its data and settings, by which a report finds it.
    marks: Marks | None  # None may be anyone.
    user: str = ""  # With login, the hash of whose it is.

    @property
    def cost(self) -> Cost:
        return self.budget or Claim(epsilon_spent=self.epsilon, delta=self.delta)


class Cap(Record):
    """For each set of people."""

    epsilon: float | None = Field(default=None, title="The cap on epsilon", gt=0, le=1000)
    advantage: float | None = Field(default=None, title="The cap on the ceiling", gt=0, le=1)

    @property
    def is_set(self) -> bool:
        return bool(self.epsilon or self.advantage)

    def allows(self, total: Total) -> bool:
        return total.epsilon <= (self.epsilon or np.inf) and total.ceiling <= (self.advantage or 1)


class Ledger(Record):
    version: Literal[1, 2, 3] = 3
    cap: Cap = Cap()
    entries: tuple[Entry, ...] = ()


def _overlap(first: Sketch, second: Sketch) -> float:
    """Estimates the share of the smaller set that is in the other, from the range of hashes that both cover."""
    limit = min((sketch[-1] for sketch in (first, second) if len(sketch) == SKETCH_SIZE), default="g")
    mine, theirs = ({value for value in sketch if value <= limit} for sketch in (first, second))
    return len(mine & theirs) / max(min(len(mine), len(theirs)), 1)
