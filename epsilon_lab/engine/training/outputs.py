"""A model's outputs on rows that it did and did not train on, which serve every attack."""

from typing import Any, Self

from numpy.typing import NDArray

from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.measures.bands import Bands
from epsilon_lab.engine.records import Array, Record
from epsilon_lab.engine.training.fitted import FittedModel


class Outputs(Record):
    rows: Array  # Indices into the data set, ascending: the model's training rows and as many held-out ones.
    labels: Array  # The class, or the band of an amount.
    member: Array  # Whether the model trained on the row.
    logits: Array  # float32 [rows, classes]. For an amount, they stand for the residual: see `Bands.logits`.
    amounts: Array | None = None
    predictions: Array | None = None  # Of the amounts.
    people: Array | None = None
    # A disjoint shadow's log-odds of the true class on the target's rows, none of which it trained on.
    # A paired shadow has the target's rows as its own.
    target_log_odds: Array | None = None
    seconds: float = 0.0
    # In one entry with its outputs, so that the two are never of different runs. Shadows and version 1 kept none.
    fitted: FittedModel | None = None

    @property
    def truth(self) -> NDArray[Any]:
        """What the model should have said: the classes' codes, or the amounts as floats."""
        return self.labels if self.amounts is None else self.amounts

    @classmethod
    def of(cls, answers: Floats, labels: NDArray[Any], bands: Bands | None, **fields: Any) -> Self:
        """From what a model returns for rows with these labels: logits, or with `bands` one column of amounts."""
        if bands is None:
            return cls(labels=labels, logits=answers, **fields)
        logits = bands.logits(labels, answers[:, 0])
        return cls(labels=bands.codes(labels), logits=logits, amounts=labels, predictions=answers[:, 0], **fields)
