"""A data set as the trainer sees it, and the small card that stands for it in experiments and pages."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from pydantic import SerializerFunctionWrapHandler, model_serializer

from epsilon_lab.engine.arrays import Codes
from epsilon_lab.engine.data.description import Description
from epsilon_lab.engine.jobs.task import AnyTask, DerivedTask, Results
from epsilon_lab.engine.measures.bands import Bands
from epsilon_lab.engine.measures.gauges import Measure, measure_for
from epsilon_lab.engine.measures.terms import Terms, terms_for
from epsilon_lab.engine.records import Array, Record, for_key


class About(Record):
    """What a reader must be told about a data set."""

    title: str
    credit: str = ""
    simulated: bool = False
    encoding: str = ""  # One sentence on why preparing the features is inside the guarantee.
    notes: tuple[str, ...] = ()  # Rows and columns left out, and the like.
    person_column: str | None = None
    inputs: tuple[str, ...] = ()  # Of a table: the columns that a model reads.
    sensitive: tuple[str, ...] = ()  # Those that the user marked, whether or not they are inputs.


class Grouping(Record):
    """A column by which accuracy and leakage can be broken down. No model sees it in this form."""

    name: str
    values: tuple[str, ...]
    codes: Array  # Per row, an index into `values`.

    @classmethod
    def of(cls, name: str, values: Sequence[str], codes: Codes) -> Self:
        """A code of -1 is a missing value."""
        values = (*values, "(missing)") if (codes < 0).any() else tuple(values)
        return cls(name=name, values=values, codes=(codes % len(values)).astype(np.min_scalar_type(-len(values))))

    @property
    def counts(self) -> tuple[int, ...]:
        return tuple(np.bincount(self.codes, minlength=len(self.values)).tolist())


class Dataset(Record):
    """Rows in compact form. Only `engine.data.encoding` turns them into a model's input."""

    about: About
    classes: tuple[str, ...]  # Empty if the label is an amount.
    labels: Array  # Per row, an index into `classes`, or the amount.
    # Ready to use, each row computed from that row and public constants alone. Images are [rows, height, width, 3].
    features: Array
    # A public bound on the length of a row of `features`. Only with one can they be centred privately.
    feature_norm: float | None = None
    embedding: bool = False  # The features come from a frozen network, so only their direction matters.
    numbers: Array | None = None  # Raw numeric columns, NaN where missing; scaled at a cost from the budget.
    categories: Array | None = None  # Hashed categories: per row, the positions that are 1 among `category_width`.
    category_width: int = 0
    people: Array | None = None  # Per row, a person's number from 0. Without it each row is a person.
    groupings: tuple[Grouping, ...] = ()
    origin: str = ""  # For derived features, the `DataCard.origin` of the data they come from.
    description: Description | None = None  # Of a table: what turns new rows into these arrays.
    bands: Bands | None = None  # Of an amount.

    @property
    def label_groups(self) -> Grouping:
        """The classes, or the bands that stand for them when a model is measured."""
        if self.bands is None:
            return Grouping(name="", values=self.classes, codes=self.labels)
        return Grouping(name="", values=self.bands.names, codes=self.bands.codes(self.labels))

    def fingerprint(self) -> str:
        digest = hashlib.sha256(
            json.dumps([self.classes, self.feature_norm, self.embedding, self.category_width]).encode()
        )
        for array in (self.labels, self.features, self.numbers, self.categories, self.people):
            digest.update(b"-" if array is None else f"{array.dtype}{array.shape}".encode())
            if array is not None and array.size:
                digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()[:32]


def input_shape(data: Dataset) -> tuple[int, ...]:
    """Features, two inputs for each number, then the category slots. No cell's value affects it."""
    if data.features.ndim > 2:
        return data.features.shape[1:]
    numbers = 0 if data.numbers is None else data.numbers.shape[1]
    return (data.features.shape[1] + 2 * numbers + data.category_width,)


class DataCard(Record):
    """Keys see only its fingerprint, so two files with the same content share their results."""

    source: AnyTask  # The `Task[Dataset]` that yields the rows.
    about: About
    fingerprint: str
    origin: str  # The subject of every result derived from this data.
    rows: int
    people: int | None
    input_shape: tuple[int, ...]  # Of one encoded row.
    scaled_columns: int
    can_centre: bool
    classes: tuple[str, ...]
    class_counts: tuple[int, ...]  # Rows in each of `label_groups`.
    groupings: tuple[str, ...]
    description: Description | None = None
    bands: Bands | None = None

    @model_serializer(mode="wrap")
    def _serialise(self, as_usual: SerializerFunctionWrapHandler) -> Any:
        return self.fingerprint if for_key() else as_usual(self)

    @property
    def label_groups(self) -> tuple[str, ...]:
        return self.bands.names if self.bands else self.classes

    @property
    def terms(self) -> Terms:
        return terms_for(amount=self.bands is not None)

    @property
    def measure(self) -> Measure:
        return measure_for(self.class_counts, amount=self.bands is not None)

    @property
    def units(self) -> int:
        """How many people the data holds, counting each row as one where no column says otherwise."""
        return self.people or self.rows

    @property
    def unit(self) -> str:
        """What epsilon protects."""
        return "person" if self.people else "row"

    @property
    def unit_plural(self) -> str:
        return "people" if self.people else "rows"


class Describe(DerivedTask[DataCard]):
    shareable = True

    def run(self, results: Results) -> DataCard:
        data: Dataset = results[self.source]
        fingerprint = data.fingerprint()
        return DataCard(
            source=self.source,
            about=data.about,
            fingerprint=fingerprint,
            origin=data.origin or fingerprint,
            rows=len(data.labels),
            people=None if data.people is None else int(data.people.max()) + 1,
            input_shape=input_shape(data),
            scaled_columns=0 if data.numbers is None else data.numbers.shape[1],
            can_centre=data.feature_norm is not None,
            classes=data.classes,
            class_counts=data.label_groups.counts,
            groupings=tuple(grouping.name for grouping in data.groupings),
            description=data.description,
            bands=data.bands,
        )
