"""A new file for a trained model. It may be saved quite unlike the one that the model learnt from."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from epsilon_lab.engine.data.description import DescribedColumn, Description
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.phrases import counted, listed
from epsilon_lab.engine.tables.columns import Column
from epsilon_lab.engine.tables.options import ReadOptions
from epsilon_lab.engine.tables.rows import ordered_inputs
from epsilon_lab.engine.tables.table import Table, read_table

_FEW_ROWS = 10


def read_new_table(content: bytes, description: Description, options: ReadOptions) -> Table:
    """Its layout is found afresh. Whether it has a header is known, since its columns must go by the same names."""
    header = description.layout.header is not False if options.header is None else options.header
    return read_table(content, options.replace(header=header, description=None))


def as_saved(description: Description, table: Table) -> list[Column]:
    """As `input_columns`, with this file's decimal marks and date forms. `table` was read without a description."""
    _require(table, description.inputs)
    # Text that another separator divides was saved in another locale, or may have been.
    same_locale = table.options.delimiter in (None, description.layout.delimiter)
    return [_as_saved(each, table.column(each.name), same_locale) for each in ordered_inputs(description)]


def emptiness_notes(inputs: list[Column], table: Table) -> list[str]:
    """A model scores such cells without complaint, though an export has probably gone wrong."""
    missing = {column.name: column.missing for column in inputs}
    notes = []
    if len(table) > _FEW_ROWS and (columns := [name for name, cells in missing.items() if cells.all()]):
        notes.append(f"No row has a value in {listed(columns)}, so the predictions are made without.")
    if len(rows := table.row_numbers[reduce(np.logical_and, missing.values())]):
        have = counted(len(rows), "row has", "rows have")
        notes.append(f"{have} no value in any input column, first data row {rows[0]:,}.")
    return notes


def _require(table: Table, names: Sequence[str]) -> None:
    lacking = {}
    for name in names:
        try:
            table.column(name)
        except InputError as error:
            lacking[name] = error
    if len(lacking) == 1:
        raise InputError(f"The model needs one more column. {lacking.popitem()[1]}")
    if lacking:
        has = listed([column.name for column in table.columns], most=20)
        needs = counted(len(lacking), "column")
        raise InputError(
            f"The file lacks {needs} that the model needs: {listed(list(lacking), most=20)}. It has {has}."
        )


def _as_saved(trained: DescribedColumn, column: Column, same_locale: bool) -> Column:
    as_trained = column.described_as(trained)
    if trained.type == "category":
        return as_trained
    chosen = {"number": column.options.decimal, "date": column.options.day_first}.get(trained.type)
    trusted = chosen is None and (same_locale or trained.type != "number")
    unreadable = as_trained.read(trained.type).unreadable
    if trusted and not unreadable.any():
        return as_trained
    free = column.with_type(trained.type, missing=trained.missing)
    reading = free.read(trained.type)
    if np.isnan(reading.values).all() and reading.unreadable.sum() > 2:
        row = np.argmax(reading.unreadable) + 1
        raise InputError(
            f"The model reads “{trained.name}” as a {trained.type}, but no cell in it is one. See data row {row:,}."
        )
    if trusted and unreadable.sum() <= reading.unreadable.sum():
        return as_trained
    found = free.describe("input", sensitive=trained.sensitive)
    return column.described_as(found.replace(name=trained.name, offset=trained.offset))
