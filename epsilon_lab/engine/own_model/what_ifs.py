"""Attribute inference on a model that cannot be asked here: the splits carry the questions, and the user puts them.

For a sensitive column such as sex, and each of its values k:

| Column of the splits | Holds |
| --- | --- |
| `if_sex_k` | The value to try. The model's answers come back under this name |
| `likely_sex_k` | How likely that value is without the model, as a logarithm |
| `hidden_sex`, or `banded_sex` for the ranges of a number | The row's own k |
"""

import re
from collections.abc import Iterator, Sequence
from itertools import count, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.arrays import Codes
from epsilon_lab.engine.attacks.attribute import Secret, hide
from epsilon_lab.engine.own_model.predictions import refuse_rows
from epsilon_lab.engine.spreadsheet import as_cell
from epsilon_lab.engine.tables import cells
from epsilon_lab.engine.tables.columns import Column
from epsilon_lab.engine.tables.table import Table


def question_name(column: str, code: int) -> str:
    return f"if_{column}_{code + 1}"


def question_columns(
    column: Column, inputs: Sequence[Column], rows: Codes, labels: NDArray[Any], people: Codes
) -> tuple[dict[str, object], dict[str, NDArray[Any]]]:
    """The values to try, of which a range gives its middle one, and the columns for these rows of the table."""
    is_category = np.array([each.type == "category" for each in inputs])
    known = [(each.groups.codes.astype(float) if each.type == "category" else each.values())[rows] for each in inputs]
    secret, donors = hide(column.name, np.column_stack(known), is_category, [inputs.index(column)], labels, people)
    at, texts = column.spellings
    tried: dict[str, object] = {}
    of_rows: dict[str, NDArray[Any]] = {f"{'banded' if secret.banded else 'hidden'}_{column.name}": secret.codes + 1}
    for code, likely in enumerate(secret.likely.T):
        own = donors[secret.codes[donors] == code]
        tried[question_name(column.name, code)] = as_cell(texts[at[rows[own[len(own) // 2]]]].as_py())
        of_rows[f"likely_{column.name}_{code + 1}"] = likely.round(3)
    return tried, of_rows


def read_secrets(splits: Table, rows: Codes) -> Iterator[Secret]:
    """Without answers."""
    names = {cells.key(each.name) for each in splits.columns}
    for column in splits.columns:
        if match := re.fullmatch(r"(hidden|banded)[_ ](.+)", column.name, re.IGNORECASE):
            values = takewhile(lambda name: cells.key(name) in names, (f"likely_{match[2]}_{k}" for k in count(1)))
            likely = np.array([splits.column(name).values("number")[rows] for name in values]).reshape(-1, len(rows)).T
            codes, damaged = column.values("number")[rows] - 1, np.zeros(len(splits), bool)
            damaged[rows] = ~np.isin(codes, range(likely.shape[1])) | np.isnan(likely).any(axis=1)
            refuse_rows(damaged, f"the splits' columns on “{match[2]}” are incomplete", "Leave them as they were.")
            yield Secret(match[2], codes.astype(np.intp), match[1].lower() == "banded", likely)
