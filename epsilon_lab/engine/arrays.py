"""The kinds of array that hold one value per row."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]
Codes = NDArray[np.integer[Any]]  # The numbers of classes, groups, people or rows.


def rows_by_code(codes: Codes, count: int) -> list[Codes]:
    """For each class or group, the positions of its rows."""
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes, minlength=count))[:-1])
