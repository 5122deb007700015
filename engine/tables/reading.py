"""From a file's bytes to its cells. Libraries find the encoding, the separator and the header."""

import csv
import io
import itertools
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import charset_normalizer
import clevercsv
import duckdb
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from epsilon_lab.engine.data import limits
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.phrases import counted
from epsilon_lab.engine.tables.options import ReadOptions
from epsilon_lab.engine.tables.unpacking import is_workbook, sheet_as_csv, unpack

NO_ROWS = "The file has no rows of data. Check that the export finished, and use a table with one row per record."
_LIKELY_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE_BYTES, _SAMPLE_ROWS = 1 << 22, 500
_DIALECT_LETTERS = 1 << 14
_HAS_HEADER = """
    SELECT HasHeader
    FROM sniff_csv(?, delim = ',', quote = '"', escape = '"', comment = '', skip = 0, nullstr = ['', '?', 'NA'])
"""

csv.field_size_limit(_SAMPLE_BYTES)


class Cells(NamedTuple):
    table: pa.Table  # Text, or a Parquet file's own types. Names may be empty or repeated.
    options: ReadOptions  # What was chosen.
    sheets: tuple[str, ...] = ()


def read_cells(content: bytes, options: ReadOptions) -> Cells:
    content = unpack(content)
    if content.startswith(b"PAR1"):
        return Cells(_read_parquet(content), ReadOptions())
    if not is_workbook(content):
        return _read_text(content, options)
    text, sheet, sheets = sheet_as_csv(content, options.sheet)
    cells = _read_text(text, options.replace(encoding="utf_8", delimiter=","))
    return Cells(cells.table, cells.options.replace(sheet=sheet, encoding=None, delimiter=None), sheets)


def _read_parquet(content: bytes) -> pa.Table:
    try:
        about = pyarrow.parquet.read_metadata(pa.BufferReader(content))
        limits.check_shape(about.num_rows, about.num_columns)
        groups = map(about.row_group, range(about.num_row_groups))
        limits.check_bytes(sum(group.total_byte_size for group in groups), unpacked=True)
        # Repeated text stays packed, or a small file could fill the memory.
        return pyarrow.parquet.ParquetFile(pa.BufferReader(content), read_dictionary=range(about.num_columns)).read()
    except (pa.ArrowException, OSError) as error:
        raise InputError("The Parquet file is damaged or cut short. Save it again.") from error


def _read_text(content: bytes, options: ReadOptions) -> Cells:
    encoding = options.encoding or _encoding(content)
    try:
        sample = content[:_SAMPLE_BYTES].decode(encoding, "ignore")
    except (LookupError, ValueError):
        raise InputError(f"There is no text encoding called “{encoding}”. Try utf-8 or cp1252.") from None
    lines = list(itertools.islice(io.StringIO(sample.lstrip("\ufeff"), newline=None), 1000 + _SAMPLE_ROWS))
    if len(content) > _SAMPLE_BYTES and len(lines) > 1:
        lines.pop()
    try:
        delimiter = options.delimiter or _delimiter(lines[options.skip_rows or 0 :])
        top = csv.reader(lines, delimiter=delimiter)
        rows = [(top.line_num, row) for row in top]
        start = _first_row([row for _, row in rows]) if options.skip_rows is None else options.skip_rows
        body = [(line, row) for line, row in rows[start:] if _filled(row)]
        if not body:
            raise InputError(NO_ROWS)
        width = Counter(len(row) for _, row in body[1:] or body).most_common(1)[0][0]
        limits.check_shape(0, width)
        header = _has_header([row for _, row in body], width) if options.header is None else options.header
        names = body[0][1] if header else []
        if any(map(str.strip, names[width:])):
            raise InputError(
                f"The header has {len(names)} names but most rows have {width} cells. Check the separator."
            )
        above = body[0][0] if header else rows[start - 1][0] if start else 0
        table = _parse(content, encoding, delimiter, above, width)
    except (csv.Error, clevercsv.Error, duckdb.Error, pa.ArrowException, UnicodeError) as error:
        raise InputError(
            f"The file cannot be read as a table in the encoding {encoding}. Check the encoding, and that every "
            "quotation mark is closed."
        ) from error
    if "\n" in (table[-1][-1].as_py() or "") and not content[-100:].rstrip(b"\r\n\0 ").endswith(b'"'):
        raise InputError(f"A quotation mark in data row {len(table):,} is never closed. Close or remove it.")
    chosen = ReadOptions(encoding=encoding, delimiter=delimiter, skip_rows=start, header=header)
    return Cells(table.rename_columns((names + [""] * width)[:width]), chosen)


def _encoding(content: bytes) -> str:
    # The library's statistics take a lone € in UTF-8 for three Western letters, so they get next to no sample.
    match = charset_normalizer.from_bytes(content, steps=1, chunk_size=1, cp_isolation=_LIKELY_ENCODINGS).best()
    if match is None:
        raise InputError("The file is not CSV, Excel or Parquet, or its text is in a rare encoding. Name the encoding.")
    return match.encoding


def _delimiter(lines: list[str]) -> str:
    sample = "".join(lines[:100])[:_DIALECT_LETTERS].replace("\0", "")
    dialect = clevercsv.Detector().detect(sample, delimiters=list(",;\t|")) if sample.strip() else None
    return (dialect and dialect.delimiter) or ","


def _has_header(rows: list[list[str]], width: int) -> bool:
    # DuckDB's sniffer reads only from a path.
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config={"threads": 1}) as database:
        sample = Path(folder, "sample.csv")
        with sample.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(
                [cell.strip()[:100] for cell in (row + [""] * width)[:width]] for row in rows[:100]
            )
        return database.execute(_HAS_HEADER, [str(sample)]).fetchall()[0][0]


def _filled(row: list[str]) -> int:
    return sum(1 for cell in row if cell.strip())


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
