"""What clients agree on in public before anyone releases a model: the columns, their scales and the base rate."""

import math
import unicodedata
from collections import Counter
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.data.description import ColumnType
from epsilon_lab.engine.records import Record

MOST_FEATURES = 300
HASHED_WIDTH = 8
BOX_EDGE = 0.5  # Scales from the centre. A tight box keeps little more than the sign, but drowns less in noise.
Finite = Annotated[float, Field(allow_inf_nan=False)]


def _as_name(value: object) -> object:
    """People write 1 or true as readily as "1". Control characters from another party must not reach a terminal."""
    if isinstance(value, str) and any(unicodedata.category(character) == "Cc" for character in value):
        raise ValueError("It should have no line breaks, tabs or other control characters.")
    return str(value) if isinstance(value, int) else value


Name = Annotated[str, Field(min_length=1, max_length=200), BeforeValidator(_as_name)]


class NumberColumn(Record):
    """Becomes (value - centre) / scale, where `log` first replaces the value by its inverse hyperbolic sine."""

    name: Name
    centre: Finite
    scale: Finite = Field(gt=0)
    log: bool = False
    type: Literal["number", "boolean", "date"] = "number"  # Yes is 1; a date is days since 1970.

    @property
    def width(self) -> int:
        return 1


class CategoryColumn(Record):
    """One feature per declared value. With none declared, each value is hashed to a fixed direction."""

    name: Name
    values: tuple[Name, ...]

    @property
    def width(self) -> int:
        return len(self.values) or HASHED_WIDTH


class Schema(Record):
    version: Literal[1] = 1
    name: Name
    label: Name
    positive: Name  # The label's value that counts as yes.
    base_rate: float | None = Field(gt=0, lt=1)  # With None, each client pays for an estimate of its own.
    numbers: tuple[NumberColumn, ...] = ()
    categories: tuple[CategoryColumn, ...] = ()

    @property
    def declared(self) -> bool:
        """As against the stand-in that a rehearsal makes from the columns' names and types."""
        return self.base_rate is not None

    @property
    def columns(self) -> tuple[NumberColumn | CategoryColumn, ...]:
        return (*self.numbers, *self.categories)

    @property
    def types(self) -> dict[str, ColumnType]:
        types: dict[str, ColumnType] = {column.name: column.type for column in self.numbers}
        return types | {column.name: "category" for column in self.categories}

    @property
    def width(self) -> int:
        return sum(column.width for column in self.columns)

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if not 1 <= self.width <= MOST_FEATURES:
            raise ValueError(f"The columns make {self.width} features; pooling takes 1 to {MOST_FEATURES}.")
        names = [self.label, *(column.name for column in self.columns)]
        name, count = Counter(name.strip().casefold() for name in names).most_common(1)[0]
        if count > 1:
            raise ValueError(f"The column “{name}” is listed twice, as the label or a feature.")
        return self

    def bounded(self, features: Floats, *, box: bool) -> Floats:
        """Rows no longer than 1, with the intercept last. Each depends on its own row and this schema alone.

        With `box` each entry is clipped by itself; without, a long row is shortened as a whole.
        """
        rows = np.zeros((len(features), self.width + 1))
        np.copyto(rows[:, :-1], features, where=np.isfinite(features))
        if box:
            rows[:, -1] = BOX_EDGE
            rows.clip(-BOX_EDGE, BOX_EDGE, out=rows)
            rows /= BOX_EDGE * math.sqrt(self.width + 1)
            return rows
        radius = 1.1 * math.sqrt(len(self.columns))
        lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
        rows *= (radius / np.maximum(lengths, radius) / math.hypot(radius, 1))[:, None]
        rows[:, -1] = 1 / math.hypot(radius, 1)
        return rows
