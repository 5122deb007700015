"""Scoring a file with a shipped model, and the CSV of its predictions."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from epsilon_lab.engine.arrays import Codes, Floats
from epsilon_lab.engine.data.limits import MOST_CELLS
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.files import refuse_other_kind, save
from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.measures.logits import probabilities
from epsilon_lab.engine.records import Array, Record
from epsilon_lab.engine.shipping.model_file import ModelFile, parse_model
from epsilon_lab.engine.tables.options import ReadOptions
from epsilon_lab.engine.tables.uploads import ReadUpload, Upload

PREDICTION = "prediction"
_OPENING = b"row,pr"  # Whether probabilities follow, or a prediction.


class Scores(Record):
    classes: tuple[str, ...]  # Empty for an amount.
    numbers: Array  # Of each scored row in its file, from 1.
    chances: Array  # float32 [rows, classes].
    unseen: dict[str, int] | None  # See `count_unseen`.
    notes: tuple[str, ...]
    amounts: Array | None = None  # float64 [rows, 1], in place of any chances.

    @property
    def values(self) -> Floats:
        return self.chances if self.amounts is None else self.amounts

    @property
    def columns(self) -> list[str]:
        return [f"prob_{name}" for name in self.classes] or [PREDICTION]

    def as_csv(self) -> bytes:
        return predictions_csv(self.columns, self.numbers, self.values)


class ScoreFile(ReadUpload[Scores]):
    model: Upload

    cold_seconds = 1.0

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return [self.upload, self.model]

    def run(self, results: Results) -> Scores:
        model = parse_model(results[self.model].data.tobytes(), "The model")
        return score(model, results[self.upload].data.tobytes(), self.options)


def score(model: ModelFile, content: bytes, options: ReadOptions) -> Scores:
    from epsilon_lab.engine.shipping.unseen import unseen_note

    rows = model.form.read(model.fitted, content, options)
    if len(rows.numbers) * len(model.classes) > MOST_CELLS:
        raise InputError(f"That makes more than {MOST_CELLS:,} probabilities, the limit. Score the file in parts.")
    try:
        answers = model.fitted.predict(rows.data)
    except (ValueError, TypeError, LookupError):
        raise InputError("The parts of the model's file do not fit together. Use an unedited copy.") from None
    simulated = ["The model was trained on simulated data."] * model.simulated
    return Scores(
        classes=model.classes,
        numbers=rows.numbers,
        chances=probabilities(answers) if model.classes else answers[:, :0],
        amounts=None if model.classes else answers,
        unseen=rows.unseen,
        notes=(*simulated, *unseen_note(rows.unseen), *rows.notes),
    )


def predictions_csv(columns: Sequence[str], numbers: Codes, values: Floats) -> bytes:
    """One line for each data row of the file, in its order. One that was not scored keeps its number, and is empty."""
    import pyarrow as pa
    import pyarrow.csv

    lines = np.full((values.shape[1], numbers[-1]), np.nan, values.dtype)
    lines[:, numbers - 1] = values.T
    cells = [pa.array(each, from_pandas=True) for each in (np.arange(1, numbers[-1] + 1), *lines)]
    header, body = io.StringIO(), io.BytesIO()
    csv.writer(header, lineterminator="\n").writerow(["row", *columns])
    body.write(header.getvalue().encode())
    table = pa.table(cells, names=list(map(str, range(len(cells)))))
    pyarrow.csv.write_csv(table, body, pyarrow.csv.WriteOptions(include_header=False))
    return body.getvalue()


def check_predictions_destination(out: Path) -> None:
    refuse_other_kind(out, "a file of predictions", _OPENING)


def write_predictions(content: bytes, out: Path) -> None:
    check_predictions_destination(out)
    save(out, content)
