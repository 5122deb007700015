"""Which of a text file's first rows are its header."""

import csv
import re
import tempfile
from pathlib import Path

import duckdb
import numpy as np

from epsilon_lab.engine.data.description import Layout
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.tables import cells

_HAS_HEADER = """
    SELECT HasHeader FROM sniff_csv(?, delim = ',', quote = '"', escape = '"', comment = '', skip = 0)
"""
_SAMPLE = 100
_MOST_SUBHEADERS, _FEWEST_ROWS, _COLUMNS_COMPARED = 2, 20, 50
_FIGURE = re.compile(r"\W*\d")  # A number, a date or the like.

Lines = list[list[str]]


def settle(layout: Layout, rows: Lines, width: int) -> Layout:
    """With the choices about the header that were left open. `rows` are the first that are not blank."""
    row_names = _has_row_names(rows, width) if layout.row_names is None else layout.row_names
    rows = [[cell.strip()[:100] for cell in (row + [""] * width)[:width]] for row in rows[:_SAMPLE]]
    header = (row_names or _has_header(rows)) if layout.header is None else layout.header
    subheaders = layout.subheaders
    if subheaders is None:
        subheaders = _count_subheaders(rows[1:]) if header else 0
    return layout.replace(header=header, subheaders=subheaders, row_names=header and row_names)


def _has_row_names(rows: Lines, width: int) -> bool:
    """The header is one cell short, though not for a separator that closes each row, and first cells all differ."""
    header, *body = rows
    return len(header) == width - 1 and any(row[-1].strip() for row in body) and len({r[0] for r in body}) == len(body)


def _has_header(rows: Lines) -> bool:
    # DuckDB's sniffer reads only from a path.
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config={"threads": 1}) as database:
        sample = Path(folder, "sample.csv")
        with sample.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(["" if _is_missing(cell) else cell for cell in row] for row in rows)
        try:
            return database.execute(_HAS_HEADER, [str(sample)]).fetchall()[0][0]
        except duckdb.Error as error:
            raise InputError("The first rows do not show whether the table has a header. Say if it has.") from error


def _count_subheaders(rows: Lines) -> int:
    """Leading rows with words that fit no column: neither one of numbers, nor one of a few values that repeat."""
    candidates, body = rows[:_MOST_SUBHEADERS], rows[_MOST_SUBHEADERS:]
    if len(body) < _FEWEST_ROWS:
        return 0
    fitting, strange = np.zeros((2, len(candidates)), int)
    for at in range(min(len(rows[0]), _COLUMNS_COMPARED)):
        below = [row[at].casefold() for row in body if not _is_missing(row[at])]
        values = set(below)
        of_digits = all(map(_FIGURE.match, values))
        if not below or not (of_digits or len(values) <= len(below) / 5):
            continue
        for number, row in enumerate(candidates):
            if not _is_missing(row[at]):
                fits = _FIGURE.match(row[at]) if of_digits else row[at].casefold() in values
                (fitting if fits else strange)[number] += 1
    return int(np.cumprod((strange >= 2) & (fitting == 0)).sum())


def _is_missing(cell: str) -> bool:
    return cell.lower() in cells.MISSING_UNLESS_CATEGORY
