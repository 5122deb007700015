"""CSV that a spreadsheet opens without running anything."""

import csv
import io
import re
from collections.abc import Iterable, Mapping

_FORMULA = re.compile(r"\s*(?![+-]?\d+(\.\d+)?$)[=+\-@]")


def as_cell(value: object) -> object:
    """A leading apostrophe keeps text that looks like a formula as text."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def to_csv(rows: Iterable[Mapping[str, object]]) -> bytes:
    rows = list(rows)
    columns = list(dict.fromkeys(column for row in rows for column in row))
    text = io.StringIO()
    lines: list[Iterable[object]] = [columns, *([row.get(column) for column in columns] for row in rows)]
    csv.writer(text).writerows(map(as_cell, line) for line in lines)
    return text.getvalue().encode("utf-8-sig")
