"""The forms in which a shipped model takes its rows. Each turns a file's bytes into what the model was trained on."""

from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

import numpy as np

from epsilon_lab.engine.arrays import Codes
from epsilon_lab.engine.data.dataset import About, Dataset
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.phrases import counted, listed
from epsilon_lab.engine.records import Record
from epsilon_lab.engine.tables.options import ReadOptions
from epsilon_lab.engine.training.fitted import FittedModel

if TYPE_CHECKING:
    from epsilon_lab.engine.shipping.unseen import Unseen


class NewRows(NamedTuple):
    data: Dataset
    numbers: Codes  # Of each row in its file, from 1. A blank row has a number too, but is not among them.
    notes: tuple[str, ...]
    unseen: "Unseen"


class Columns(Record):
    """A table with the inputs of the model's description, in any order and among any others."""

    kind: Literal["table"] = "table"

    is_table: ClassVar = True

    def wanted(self, model: FittedModel) -> str:
        assert model.description
        return f"A table with the columns {listed(model.description.inputs, most=12)}"

    def read(self, model: FittedModel, content: bytes, options: ReadOptions) -> NewRows:
        from epsilon_lab.engine.shipping.reading import as_saved, emptiness_notes, read_new_table
        from epsilon_lab.engine.shipping.unseen import count_unseen
        from epsilon_lab.engine.tables.rows import encode_rows
        from epsilon_lab.engine.tables.table import type_notes

        assert model.description
        table = read_new_table(content, model.description, options)
        inputs = as_saved(model.description, table)
        data = encode_rows(model.description, inputs, np.arange(len(table)))
        misread = (note for column in inputs for note in type_notes(column))
        notes = (*table.notes, *misread, *emptiness_notes(inputs, table))
        return NewRows(data, table.row_numbers, notes, count_unseen(model, data))


class Features(Record):
    """The catalogue's data without named columns: a table of just its features, in their order."""

    kind: Literal["features"] = "features"
    type: Literal["bool", "uint8", "float16", "float32"]

    is_table: ClassVar = True

    def wanted(self, model: FittedModel) -> str:
        return f"A table of {model.encoder.shape.feature_shape[0]:,} columns of numbers, in the order of its data set"

    def read(self, model: FittedModel, content: bytes, options: ReadOptions) -> NewRows:
        from epsilon_lab.engine.tables.table import read_table

        table, width = read_table(content, options), model.encoder.shape.feature_shape[0]
        if len(table.columns) != width:
            has = counted(len(table.columns), "column")
            raise InputError(f"The model reads {width:,} columns of numbers in their order, and the file has {has}.")
        cells = np.column_stack([column.values("number") for column in table.columns])
        with np.errstate(invalid="ignore", over="ignore"):
            features = cells.astype(self.type)
        if len(unfit := np.argwhere(~np.isclose(features, cells, rtol=0.01) | ~np.isfinite(cells))):
            row, column = table.row_numbers[unfit[0, 0]], table.columns[unfit[0, 1]].name
            raise InputError(f"Data row {row:,} of “{column}” is empty, or not a value that this model was trained on.")
        return NewRows(unlabelled(model, features), table.row_numbers, table.notes, {})


def unlabelled(model: FittedModel, features: np.ndarray) -> Dataset:
    return Dataset(
        about=About(title=""),
        classes=model.objective.names,
        labels=np.full(len(features), -1, np.int32),
        features=features,
        embedding=model.encoder.shape.embedding,
    )
