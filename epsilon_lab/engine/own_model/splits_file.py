"""The splits as a CSV file, for models that are trained in any language: writing it, and reading it back."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from epsilon_lab.engine.arrays import Codes, Floats
from epsilon_lab.engine.attacks.attribute import Secret
from epsilon_lab.engine.data import limits
from epsilon_lab.engine.data.dataset import Grouping
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.own_model.predictions import membership, read_amounts, refuse_rows
from epsilon_lab.engine.own_model.splits import TARGET, Splits, deal
from epsilon_lab.engine.own_model.what_ifs import question_columns, read_secrets
from epsilon_lab.engine.phrases import listed
from epsilon_lab.engine.spreadsheet import as_cell
from epsilon_lab.engine.tables import cells
from epsilon_lab.engine.tables.answers import Answers
from epsilon_lab.engine.tables.columns import Column
from epsilon_lab.engine.tables.describing import describe
from epsilon_lab.engine.tables.importing import grouping_of, likely_groupings
from epsilon_lab.engine.tables.rows import class_codes
from epsilon_lab.engine.tables.table import Table

_VERSION, _GROUP = "splits_version", "group_"
_IS_AMOUNT = "label_is_amount"  # Since version 2, which is written only with it.
_NOT_OURS = "The splits are not as the command shadows, or the Audit page, wrote them"


class ReadSplits(NamedTuple):
    splits: Splits
    numbers: Codes  # Of each row in the user's table, from 1.
    label: Column
    amounts: Floats | None  # If the label is one.
    people: Codes | None
    groupings: tuple[Grouping, ...]
    secrets: tuple[Secret, ...]


def write_splits(
    table: Table, answers: Answers, member: str | None, shadows: int, seed: int, sensitive: Sequence[str] = ()
) -> tuple[bytes, list[str], bool]:
    """The file, with a line for each of the table's rows, what the user should know, and whether it holds amounts."""
    description, notes, _ = describe(table, answers)
    label, trained = table.column(description.label), table.column(member) if member else None
    person = table.column(description.person) if description.person else None
    whose = person.groups.codes if person else np.arange(len(table))
    labels: NDArray[Any] = label.values() if description.amount else class_codes(label, description.classes)
    labelled = abs(labels) <= limits.LARGEST_AMOUNT if description.amount else labels >= 0
    used = np.flatnonzero(labelled & (whose >= 0))
    if len(used) < len(table):
        lacking = f"no {'amount' if description.amount else 'class'} or no person"
        notes.append(f"No model trains on the {len(table) - len(used):,} of the rows that have {lacking}.")
    people = np.unique(whose[used], return_inverse=True)[1]
    splits = deal(people, membership(trained)[used] if trained else None, shadows, seed)

    def texts(names: tuple[str, ...], codes: Codes) -> object:
        return np.array([*map(as_cell, names), ""], object)[codes]

    def on_every_row(values: NDArray[Any]) -> NDArray[Any]:
        filled = np.zeros(len(table), values.dtype)
        filled[used] = values
        return filled

    others = [column for column in table.columns if column not in (label, person, trained)]
    columns = {
        "row": table.row_numbers,
        **dict(zip(splits.names, map(on_every_row, splits.trains_on.astype(np.int8)), strict=True)),
        "label": np.where(labelled, labels, np.nan) if description.amount else texts(description.class_names, labels),
        **({"person": whose + 1} if person else {}),
        **{
            _GROUP + each.name: texts(each.values, each.codes)
            for each in likely_groupings(others, np.arange(len(table)))
        },
    }
    inputs = [column for column in map(table.column, description.inputs) if column is not trained]
    for column in dict.fromkeys(map(table.column, (*description.sensitive, *sensitive))):
        if column not in inputs:
            notes.append(f"“{column.name}” is no input, so its values cannot be tried on the model.")
            continue
        tried, of_rows = question_columns(column, inputs, used, labels[used], people)
        columns |= tried | {name: on_every_row(values) for name, values in of_rows.items()}
        notes.append(
            f"To test “{column.name}”, let the target score every row again with that column replaced by each of "
            f"{listed(list(tried), most=3)} from the splits, and write that name as the model."
        )
    columns |= {_IS_AMOUNT: 1, _VERSION: 2} if description.amount else {_VERSION: 1}
    unit = f"People are named by “{person.name}”." if person else "Each row counts as a person."
    notes.insert(0, f"The label is “{label.name}”. {unit}")
    return pd.DataFrame(columns).to_csv(index=False).encode(), notes, description.amount


def read_splits(table: Table) -> ReadSplits:
    names = [cells.key(column.name) for column in table.columns]
    if cells.key(_VERSION) not in names:
        raise InputError(f"{_NOT_OURS}: they have no column “{_VERSION}”.")
    if (table.column(_VERSION).values("number") > 2).any():
        raise InputError("These splits come from a newer Epsilon Lab. Upgrade to use them.")
    shadows = sum(bool(re.fullmatch(r"shadow.\d+", name)) for name in names)
    models = [TARGET, *(f"shadow_{number + 1}" for number in range(max(shadows + shadows % 2, 2)))]
    splits = Splits(np.array([membership(table.column(name)) for name in models]))
    numbers, attacked = table.column("row").values("number"), splits.trains_on[1] != splits.trains_on[2]
    people = table.column("person").groups.codes if "person" in names else None
    paired = splits.trains_on[1::2] != splits.trains_on[2::2]
    refuse_rows((paired != attacked).any(axis=0), "a pair of shadows does not match the others", f"{_NOT_OURS}.")
    refuse_rows(
        np.isnan(numbers) | pd.Series(numbers).duplicated().to_numpy(), "“row” is empty or repeated", f"{_NOT_OURS}."
    )
    label = _as_written(table.column("label"))
    amounts = read_amounts(table.column("label"), attacked) if cells.key(_IS_AMOUNT) in names else None
    if amounts is None:
        refuse_rows(attacked & (label.classes.codes < 0), "“label” is empty", f"{_NOT_OURS}.")
    rows, grouped = splits.attacked, (each for each in table.columns if each.name.lower().startswith(_GROUP))
    groupings = (grouping_of(_as_written(each), rows).replace(name=each.name[len(_GROUP) :]) for each in grouped)
    return ReadSplits(
        splits, numbers.astype(np.intp), label, amounts, people, tuple(groupings), tuple(read_secrets(table, rows))
    )


def _as_written(column: Column) -> Column:
    """Without the apostrophe that keeps a spreadsheet from running a cell."""
    return Column(
        column.name, pc.replace_substring_regex(column.raw.cast("string"), r"^'([=+@-])", r"\1"), column.options
    )
