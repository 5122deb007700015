"""Rows from Python, as the bytes of a file. So they are read by the very code that reads users' files."""

import io
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.tables.uploads import read_file

_ROW_NUMBER = "\0row"


def is_path(rows: Any) -> bool:
    return isinstance(rows, str | PathLike)


def as_frame(rows: Any, names: Sequence[str] = ()) -> pd.DataFrame:
    """Columns without names take `names`, or are numbered from 1."""
    try:
        frame = pd.DataFrame(rows)
    except ValueError:
        raise InputError(
            "The rows should be a table: a data frame, a two-dimensional array or a file's name."
        ) from None
    if not frame.columns.equals(pd.RangeIndex(frame.shape[1])):
        return frame
    if names and len(names) != frame.shape[1]:
        raise InputError(f"The model reads {len(names):,} columns, and the array has {frame.shape[1]:,}.")
    return frame.set_axis(names or [f"column {number + 1}" for number in frame.columns], axis=1)


def as_file(rows: Any, names: Sequence[str] = (), *, keep_blank: bool = False) -> bytes:
    """With `keep_blank` a further column fills every row, so that none is left out."""
    if is_path(rows):
        return read_file(Path(rows).expanduser())
    file = io.BytesIO()
    if getattr(rows, "ndim", 2) > 2:
        np.savez(file, images=rows)
        return file.getvalue()
    frame = as_frame(rows, names)
    frame = frame.assign(**{_ROW_NUMBER: np.arange(len(frame))}) if keep_blank else frame
    columns = [_cells(values) for _, values in frame.items()]
    pyarrow.parquet.write_table(pa.table(columns, names=list(map(str, frame.columns))), file, compression=None)
    return file.getvalue()


def _cells(values: pd.Series) -> pa.Array:
    """Anything but numbers, flags and dates is text, whatever mix of objects it holds."""
    if values.dtype.kind in "biufM":
        return pa.array(values, from_pandas=True)
    return pa.array(values.astype(str).where(values.notna()), pa.string(), from_pandas=True)
