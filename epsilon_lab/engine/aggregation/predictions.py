"""A fitted model's file, and scoring a table with it."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from epsilon_lab.engine.aggregation.encoding import encode
from epsilon_lab.engine.aggregation.model import PooledModel
from epsilon_lab.engine.files import refuse_other_kind
from epsilon_lab.engine.privacy.logistic import sigmoid
from epsilon_lab.engine.shipping.model_file import POOLED_FORMAT
from epsilon_lab.engine.shipping.reading import as_saved, emptiness_notes, read_new_table
from epsilon_lab.engine.shipping.scores import predictions_csv
from epsilon_lab.engine.tables.options import ReadOptions
from epsilon_lab.engine.tables.table import Table


def check_model_destination(out: Path) -> None:
    refuse_other_kind(out, "a pooled model", f'{{\n "format": "{POOLED_FORMAT}"'.encode())


def read_new_rows(model: PooledModel, content: bytes, options: ReadOptions, notes: list[str]) -> Table:
    """As for any other model: like the table that it was fitted on, unless this file is plainly saved otherwise."""
    table = read_new_table(content, model.fitted_on, options)
    inputs = as_saved(model.fitted_on, table)
    notes += emptiness_notes(inputs, table)
    return replace(table, columns=tuple(inputs))


def predictions(model: PooledModel, table: Table, notes: list[str]) -> bytes:
    """As CSV: the chance of yes for each data row, in its order. A blank row keeps its number, and gets none."""
    features = encode(table, model.public, np.arange(len(table)), notes)
    return predictions_csv(["probability"], table.row_numbers, sigmoid(model.logits(features))[:, None])
