"""A user's file as typed columns, with a note of every row and cell that was not taken as it stood."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from epsilon_lab.engine.data.description import DecimalMark, Description
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.phrases import counted, listed
from epsilon_lab.engine.tables import cells
from epsilon_lab.engine.tables.cells import find_column
from epsilon_lab.engine.tables.columns import CONVINCING, Column
from epsilon_lab.engine.tables.options import ColumnTypes, ReadOptions
from epsilon_lab.engine.tables.reading import NO_ROWS, ROW_NAMES, read_cells

_TOTALS = {"total", "totals", "total:", "grand total", "sum", "summe", "gesamt"}
_RECENT_SERIALS = (36_526, 49_310)  # A spreadsheet's numbers for the days of 2000 to 2034.
_UNREADABLE = {"number": "a number", "date": "a date", "boolean": "yes or no"}


@dataclass(frozen=True)
class Table:
    columns: tuple[Column, ...]
    options: ReadOptions  # What the reader chose for the file as a whole.
    notes: tuple[str, ...]  # They name columns and count rows but quote no cell, so reports may repeat them.
    sheets: tuple[str, ...]
    renamed: tuple[str, ...]  # Names that an earlier column already had.
    row_numbers: NDArray[np.intp]  # Of each row among the file's data rows, from 1. Rows left out keep theirs.
    description: Description | None  # By which it was read.

    def __len__(self) -> int:
        return len(self.columns[0].raw)

    def column(self, name: str) -> Column:
        """Found whatever its letter case and spacing. In a file without a header, 3 stands for "column 3"."""
        found = self._by_key.get(cells.key(name))
        return found or self.columns[find_column([column.name for column in self.columns], name)]

    @cached_property
    def _by_key(self) -> dict[str, Column]:
        return {cells.key(column.name): column for column in self.columns}


def read_table(content: bytes, options: ReadOptions | None = None, types: ColumnTypes = ()) -> Table:
    """A file of any supported format, compressed or not; the bytes decide which. Raises `InputError`."""
    options = options or ReadOptions()
    table, chosen, sheets = read_cells(content, options.layout)
    notes = []
    if len(sheets) > 1:
        notes.append(f"Of the workbook's {len(sheets)} sheets, “{chosen.sheet}” was read.")
    if chosen.skip_rows:
        notes.append(f"Skipped {counted(chosen.skip_rows, 'row')} above the table.")
    if chosen.subheaders:
        notes.append(f"Skipped {counted(chosen.subheaders, 'further row')} of the header.")
    if chosen.row_names:
        notes.append(f"The header has no cell for the first column, which was read as “{ROW_NAMES}”.")
    if chosen.header is False:
        notes.append("The file has no header, so its columns are numbered.")
    if chosen.delimiter and (multiline := sum(map(_count_multiline, table.columns))):
        spans = counted(multiline, "cell spans", "cells span")
        notes.append(f"{spans} several lines. If none should, a stray quotation mark has joined rows.")
    table, renamed = _with_names(table)
    if renamed:
        notes.append(f"Several columns are called {listed(renamed)}. The later ones now end in their position.")
    totals = _ends_in_totals(table) if options.layout.totals is None else options.layout.totals
    kept = _data_rows(table, totals, notes)
    table = table if kept.all() else table.filter(kept)
    kinds = {find_column(table.column_names, name): kind for name, kind in types}
    described = {cells.key(each.name): each for each in (options.description.columns if options.description else ())}
    columns = tuple(
        Column(name, table[at], options, kinds.get(at), described.get(cells.key(name)))
        for at, name in enumerate(table.column_names)
    )
    decimal = options.decimal or _likely_decimal(columns, chosen.delimiter)
    for column in columns:
        column.likely_decimal = decimal
    settled = ReadOptions(**dict(chosen.replace(totals=totals)), decimal=decimal, day_first=options.day_first)
    return Table(columns, settled, tuple(notes), sheets, renamed, np.flatnonzero(kept) + 1, options.description)


def type_notes(column: Column) -> list[str]:
    """Cells that do not fit the column's type."""
    if column.type == "category":
        if not column.nearly_numbers:
            return []
        row = np.argmax(column.read("number").unreadable) + 1
        return [f"Column “{column.name}” mixes numbers with text, first in data row {row:,}, and counts as categories."]
    rows = np.flatnonzero(column.read(column.type).unreadable)
    if column.type == column.proposed_type == "number" and not len(rows) and column.only_holds(*_RECENT_SERIALS):
        return [f"Column “{column.name}” is read as amounts. If it holds a spreadsheet's dates, set its type to date."]
    if not len(rows):
        return []
    return [
        f"Column “{column.name}”: {counted(len(rows), 'cell')} could not be read as {_UNREADABLE[column.type]} and "
        f"will count as missing, first in data row {rows[0] + 1:,}."
    ]


def _with_names(table: pa.Table) -> tuple[pa.Table, tuple[str, ...]]:
    """Every column gets a name of its own. One with neither a name nor cells is a stray separator."""
    kept: dict[int, str] = {}
    taken, renamed = set(), []
    for at, given in enumerate(table.column_names):
        name = cells.tidy(given) or f"column {at + 1}"
        if not given.strip() and pc.all(_is_blank(table[at])).as_py():
            continue
        while cells.key(name) in taken:
            renamed.append(name)
            name = f"{name} ({at + 1})"
        taken.add(cells.key(name))
        kept[at] = name
    if not kept or not len(table):
        raise InputError(NO_ROWS)
    return table.select(list(kept)).rename_columns(list(kept.values())), tuple(dict.fromkeys(renamed))


def _count_multiline(raw: pa.ChunkedArray) -> int:
    return pc.sum(pc.match_substring(raw, "\n"), min_count=0).as_py()


def _is_blank(raw: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_is_space(raw).fill_null(True) if pa.types.is_string(raw.type) else raw.is_null()


def _ends_in_totals(table: pa.Table) -> bool:
    """Whether the last row opens with a word such as Total, and no other does."""
    if not all(map(pa.types.is_string, table.schema.types)):
        return False
    filled, opening = np.flatnonzero(~_is_blank(table[0]).to_numpy()), table[0]
    if not len(filled) or cells.key(opening[filled[-1]].as_py()) not in _TOTALS:
        return False
    return bool(_opens_totals(table).sum() == 1)


def _opens_totals(table: pa.Table) -> NDArray[np.bool_]:
    words = [text for text in pc.unique(table[0]).drop_null().to_pylist() if cells.key(text) in _TOTALS]
    return pc.is_in(table[0], pa.array(words, pa.string())).to_numpy()


def _data_rows(table: pa.Table, totals: bool, notes: list[str]) -> NDArray[np.bool_]:
    """All but blank rows, repeats of the header and rows of totals. Each is judged by its own cells."""
    other = {"blank row": reduce(pc.and_, map(_is_blank, table.columns)).to_numpy()}
    if all(map(pa.types.is_string, table.schema.types)):
        named = list(zip(table.columns, table.column_names, strict=True))[:5]
        matches = (pc.equal(pc.utf8_trim_whitespace(raw), name).fill_null(False) for raw, name in named)
        other["repeated header"] = reduce(pc.and_, matches).to_numpy()
        if totals:
            other["totals row"] = _opens_totals(table)
    notes.extend(f"Left out {counted(int(rows.sum()), what)}." for what, rows in other.items() if rows.any())
    unwanted = reduce(np.logical_or, other.values())
    if unwanted.all():
        raise InputError(NO_ROWS)
    return ~unwanted


def _likely_decimal(columns: tuple[Column, ...], delimiter: str | None) -> DecimalMark | None:
    """The mark that explains more of the first rows, or else the point, unless the separator hints at a comma."""
    count = max(20, 20_000 // len(columns))
    texts = pa.array([text for column in columns for text in column.texts(count)], pa.string())
    point, comma = (~np.isnan(cells.parse_numbers(texts, mark)).reshape(len(columns), -1) for mark in ".,")
    lead = int(np.sign(point.sum(axis=0) - comma.sum(axis=0)).sum())
    if lead >= (0 if delimiter in (None, ",") else CONVINCING):
        return "."
    return "," if lead <= -CONVINCING else None
