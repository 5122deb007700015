"""A fitted model's file, and scoring a table with it."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from epsilon_lab.engine.aggregation.encoding import encode
from epsilon_lab.engine.aggregation.model import FORMAT, PooledModel
from epsilon_lab.engine.files import refuse_other_kind
from epsilon_lab.engine.privacy.logistic import sigmoid
from epsilon_lab.engine.shipping.scores import predictions_csv
from epsilon_lab.engine.tables.table import Table


def is_pooled_model(content: bytes) -> bool:
    return FORMAT.encode() in content[:200].replace(b"\0", b"")


def check_model_destination(out: Path) -> None:
    refuse_other_kind(out, "a pooled model", f'{{\n "format": "{FORMAT}"'.encode())


def predictions(model: PooledModel, table: Table, notes: list[str]) -> bytes:
    """As CSV: the chance of yes for each data row, in its order. A blank row keeps its number, and gets none."""
    marked = {table.column(name): marks for name, marks in model.missing.items()}
    types = {table.column(each.name): each.type for each in model.public.numbers}
    columns = (
        each.with_type(types.get(each, "category"), missing=marked[each])
        if each in marked and not each.described
        else each
        for each in table.columns
    )
    features = encode(replace(table, columns=tuple(columns)), model.public, np.arange(len(table)), notes)
    return predictions_csv(["probability"], table.row_numbers, sigmoid(model.logits(features))[:, None])
