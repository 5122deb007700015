"""From a file's bytes to its cells. Libraries find the encoding, the separator and the header."""

import csv
import io
import itertools
from collections import Counter
from typing import Any, NamedTuple

import charset_normalizer
import clevercsv
import pyarrow as pa
import pyarrow.csv

from epsilon_lab.engine.data import limits
from epsilon_lab.engine.data.description import Layout
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.phrases import counted
from epsilon_lab.engine.tables import headers
from epsilon_lab.engine.tables.formats import reader_for
from epsilon_lab.engine.tables.unpacking import is_workbook, sheet_as_csv, unpack

NO_ROWS = "The file has no rows of data. Check that the export finished, and use a table with one row per record."
ROW_NAMES = "row names"
_LIKELY_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE_BYTES, _SAMPLE_ROWS = 1 << 22, 500
_DIALECT_LETTERS = 1 << 14
_LONG_ROW = (
    f"A row is longer than {limits.MOST_ROW_BYTES // 10**6} MB, the limit. Remove the long cell, or close a quotation "
    "mark that was left open."
)

csv.field_size_limit(limits.MOST_ROW_BYTES)


class Cells(NamedTuple):
    table: pa.Table  # Text, or the file's own types. Names may be empty or repeated.
    options: Layout  # What was chosen.
    sheets: tuple[str, ...] = ()


def read_cells(content: bytes, options: Layout) -> Cells:
    content = unpack(content)
    if read := reader_for(content):
        return Cells(read(content), Layout())
    if not is_workbook(content):
        return _read_text(content, options)
    text, sheet, sheets = sheet_as_csv(content, options.sheet)
    cells = _read_text(text, options.replace(encoding="utf_8", delimiter=","))
    return Cells(cells.table, cells.options.replace(sheet=sheet, encoding=None, delimiter=None), sheets)


def _read_text(content: bytes, options: Layout) -> Cells:
    encoding = options.encoding or _encoding(content)
    try:
        sample = content[:_SAMPLE_BYTES].decode(encoding, "ignore")
    except (LookupError, ValueError):
        raise InputError(f"There is no text encoding called “{encoding}”. Try utf-8 or cp1252.") from None
    lines = list(itertools.islice(io.StringIO(sample.lstrip("\ufeff"), newline=None), 1000 + _SAMPLE_ROWS))
    if len(content) > _SAMPLE_BYTES and len(lines) > 1 and len(lines.pop()) > limits.MOST_ROW_BYTES:
        raise InputError(_LONG_ROW)
    try:
        delimiter = options.delimiter or _delimiter(lines[options.skip_rows or 0 :])
        if delimiter == " ":
            cells = _read_text(_with_commas(content, encoding), options.replace(encoding="utf_8", delimiter=","))
            return Cells(cells.table, cells.options.replace(encoding=encoding, delimiter=delimiter))
        top = csv.reader(lines, delimiter=delimiter)
        rows = [(top.line_num, row) for row in top]
        start = _first_row([row for _, row in rows]) if options.skip_rows is None else options.skip_rows
        body = [(line, row) for line, row in rows[start:] if any(map(str.strip, row))]
        if not body:
            raise InputError(NO_ROWS)
        width = Counter(len(row) for _, row in body[1:] or body).most_common(1)[0][0]
        limits.check_shape(0, width)
        chosen = headers.settle(options, [row for _, row in body], width)
        names = [ROW_NAMES] * bool(chosen.row_names) + body[0][1] if chosen.header else []
        if any(map(str.strip, names[width:])):
            raise InputError(
                f"The header has {len(names)} names but most rows have {width} cells. Check the separator."
            )
        heading = body[: 1 + (chosen.subheaders or 0)] if chosen.header else rows[:start]
        # Arrow would say so too, but its reading thread can then outlast the process and abort it.
        if chosen.header and len(heading) == len(body) and len(lines) < _SAMPLE_ROWS and len(content) <= _SAMPLE_BYTES:
            raise InputError(NO_ROWS)
        table = _parse(content, encoding, delimiter, heading[-1][0] if heading else 0, width)
    except (csv.Error, clevercsv.Error, pa.ArrowException, UnicodeError) as error:
        if any(cause in str(error) for cause in ("field limit", "straddl")):
            raise InputError(_LONG_ROW) from None
        raise InputError(
            f"The file cannot be read as a table in the encoding {encoding}. Check the encoding, and that every "
            "quotation mark is closed."
        ) from error
    if "\n" in (table[-1][-1].as_py() or "") and not content[-100:].rstrip(b"\r\n\0 ").endswith(b'"'):
        raise InputError(f"A quotation mark in data row {len(table):,} is never closed. Close or remove it.")
    chosen = chosen.replace(sheet=None, encoding=encoding, delimiter=delimiter, skip_rows=start)
    return Cells(table.rename_columns((names + [""] * width)[:width]), chosen)


def _encoding(content: bytes) -> str:
    # The library's statistics take a lone € in UTF-8 for three Western letters, so they get next to no sample.
    match = charset_normalizer.from_bytes(content, steps=1, chunk_size=1, cp_isolation=_LIKELY_ENCODINGS).best()
    if match is None:
        raise InputError(
            "The file is not CSV, Excel or Parquet, nor another format that is read here, or its text is in a rare "
            "encoding. Name the encoding."
        )
    return match.encoding


def _delimiter(lines: list[str]) -> str:
    sample = "".join(lines[:100])[:_DIALECT_LETTERS].replace("\0", "")
    filled = [line.strip() for line in sample.splitlines() if line.strip()]
    # Spaces are also within cells and between a title's words, so they are the last resort.
    for delimiters in (",;\t|", " " * (" " in filled[0])) if filled else ():
        dialect = delimiters and clevercsv.Detector().detect(sample, delimiters=list(delimiters))
        if dialect and dialect.delimiter and 2 * sum(dialect.delimiter in line for line in filled) >= len(filled):
            return dialect.delimiter
    return ","


def _with_commas(content: bytes, encoding: str) -> bytes:
    """Arrow cannot take a run of spaces as one separator."""
    text, lines = io.StringIO(), io.StringIO(content.decode(encoding).lstrip("\ufeff"), newline=None)
    csv.writer(text).writerows(csv.reader(map(str.strip, lines), delimiter=" ", skipinitialspace=True))
    return text.getvalue().encode()


def _filled(row: list[str]) -> int:
    return sum(map(bool, map(str.strip, row)))


def _first_row(rows: list[list[str]]) -> int:
    """A title fills at most half of its row. Spreadsheets pad it to the table's width, so no sniffer skips it."""
    counts = [_filled(row) for row in rows[:_SAMPLE_ROWS]]
    return next((number for number, count in enumerate(counts) if 2 * count > max(counts)), 0)


def _parse(content: bytes, encoding: str, delimiter: str, above: int, width: int) -> pa.Table:
    ragged = []

    def skip_if_blank(row: Any) -> str:
        if not row.text.replace(delimiter, "").strip():
            return "skip"
        ragged.append(row)
        return "error"

    names = [str(number) for number in range(width)]
    batches, rows = [], 0
    try:
        for batch in pyarrow.csv.open_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(
                column_names=names, skip_rows=above, encoding=encoding, block_size=1 << 23, use_threads=False
            ),
            pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True, invalid_row_handler=skip_if_blank),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
            ),
        ):
            batches.append(batch)
            rows += batch.num_rows
            limits.check_shape(rows, width)
    except pa.ArrowInvalid as error:
        if ragged:
            raise InputError(
                f"Row {ragged[0].number:,} of the file has {counted(ragged[0].actual_columns, 'cell')} where others "
                f"have {width}. Correct it, and quote any text that holds the separator."
            ) from None
        if not any(cause in str(error) for cause in ("Empty CSV", "Could not skip")):
            raise
    if not rows:
        raise InputError(NO_ROWS)
    return pa.Table.from_batches(batches)
