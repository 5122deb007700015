"""How large a user's table may be."""

from epsilon_lab.engine.errors import InputError

FEWEST_TRAINING_ROWS = 10
MOST_BYTES = 2 * 10**9  # Of the file, and again of what it unpacks to.
MOST_ROWS = 5_000_000
MOST_ROW_BYTES = 4 * 10**6
MOST_COLUMNS = 4_000
MOST_CELLS = 100_000_000
MOST_CLASSES = 2_000
LARGEST_AMOUNT = 1e30  # Of a label, either side of zero.
MOST_CATEGORY_SLOTS = 2_048


def check_bytes(size: int, *, unpacked: bool = False) -> None:
    if size > MOST_BYTES:
        verb = "unpacks to" if unpacked else "holds"
        raise InputError(f"The file {verb} more than {MOST_BYTES / 1e9:g} GB, the limit. Use a sample of its rows.")


def check_shape(rows: int, columns: int) -> None:
    for count, most, unit, remedy in (
        (columns, MOST_COLUMNS, "columns", "Remove those that the model does not need"),
        (rows, MOST_ROWS, "rows", "Use a sample of them"),
        (rows * columns, MOST_CELLS, "cells", "Use fewer rows or columns"),
    ):
        if count > most:
            raise InputError(f"The table has more than {most:,} {unit}, the limit. {remedy}.")
