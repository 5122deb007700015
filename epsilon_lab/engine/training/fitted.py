"""A trained model as a value: it is stored as JSON and plain arrays, and scores new rows."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.data.dataset import Dataset
from epsilon_lab.engine.data.description import Description
from epsilon_lab.engine.data.encoding import Encoder
from epsilon_lab.engine.errors import LabError
from epsilon_lab.engine.records import Array, Record
from epsilon_lab.engine.training.binning import Binning
from epsilon_lab.engine.training.families import FAMILIES
from epsilon_lab.engine.training.family import Predictor
from epsilon_lab.engine.training.objective import Objective

_ROWS_AT_ONCE = 4096


class PrivacySpent(Record):
    epsilon: float
    delta: float


class FittedModel(Record):
    """With DP, every field is public or came out of the accounted mechanisms.

    So nothing measured belongs here: no accuracy, no counts, no notes on the rows and no hash of them.
    """

    version: Literal[1] = 1
    family: str
    objective: Objective
    privacy: PrivacySpent | None  # Without DP, the model is as sensitive as its rows.
    description: Description | None  # Of a table. Other data is known only by the shape that the encoder holds.
    encoder: Encoder | Binning
    parameters: dict[str, Array]  # Only the family knows what they mean.

    def predictor(self) -> Predictor:
        """The objective's outputs, for rows that are already encoded."""
        if self.family not in FAMILIES:
            raise LabError(f"This Epsilon Lab does not know the {self.family} model. Upgrade to use it.")
        return FAMILIES[self.family].predictor(self.parameters, self.objective)

    def predict(self, data: Dataset, rows: NDArray[np.intp] | None = None) -> Floats:
        """Logits, or one column of amounts, for these rows or for all. Labels are not read."""
        return self.objective.answers(self.outputs(data, rows))

    def outputs(self, data: Dataset, rows: NDArray[np.intp] | None = None) -> NDArray[np.float32]:
        rows = np.arange(len(data.features)) if rows is None else rows
        predictor, outputs = self.predictor(), np.empty((len(rows), self.objective.outputs), np.float32)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            outputs[part] = predictor(self.encoder.encode(data, rows[part]))
        return outputs
