"""What a model predicts, with all that differs between classes and an amount when it is trained and used.

A family fits `outputs` to `targets`. `answers` turns outputs into logits, or into one column in the label's own unit.
"""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from epsilon_lab.engine.arrays import Codes, Floats
from epsilon_lab.engine.data.dataset import DataCard, Dataset
from epsilon_lab.engine.privacy.allowance import Allowance
from epsilon_lab.engine.records import Record
from epsilon_lab.engine.training.label_scale import FARTHEST, correction, learn_scale

Labels = NDArray[Any]  # A class's number, or an amount.
Residuals = Callable[[Any, Any], Any]  # From outputs and targets to the loss's gradient at those outputs.

# A forest gives exact zeros, and a class missing from training has no probability at all.
LEAST_PROBABILITY = 1e-6


class Classes(Record):
    """One logit for each class, trained by cross-entropy."""

    kind: Literal["classes"] = "classes"
    names: tuple[str, ...]

    releases: ClassVar = 0  # How many of `learn` and `corrected` read the rows.

    @classmethod
    def learn(cls, classes: tuple[str, ...], labels: Labels, allowance: Allowance) -> Self:
        return cls(names=classes)

    def corrected(self, outputs: Floats, labels: Labels, allowance: Allowance) -> Self:
        return self

    @property
    def outputs(self) -> int:
        return len(self.names)

    def targets(self, labels: Labels) -> Labels:
        return labels

    def answers(self, outputs: Floats) -> Floats:
        return outputs

    def first_outputs(self, class_shares: Floats, class_weights: Floats) -> Floats:
        """Of a model that knows nothing else. Two classes need one output, the log-odds of the second."""
        odds = np.log(class_shares * class_weights)
        return np.diff(odds) if self.outputs == 2 else odds - odds.mean()

    @staticmethod
    def residuals(outputs: Floats, targets: Labels) -> Floats:
        """The gradient of the loss: each class's probability, less 1 for the true class."""
        if outputs.shape[1] == 1:
            return np.tanh(outputs / 2) / 2 + (0.5 - targets[:, None]).astype(np.float32)
        # Reducing over the long axis is several times faster than over a few classes.
        chances = np.ascontiguousarray(outputs.T)
        chances = np.exp(np.maximum(chances - chances.max(axis=0), -30))
        chances /= chances.sum(axis=0)
        chances[targets, np.arange(len(targets))] -= 1
        return chances.T

    @staticmethod
    def tensor_residuals(outputs: Any, targets: Any) -> Any:
        from epsilon_lab.engine.training.backend import tf

        return tf.nn.softmax(outputs) - tf.one_hot(targets, outputs.shape[-1])

    def among_seen(self, targets: Labels) -> tuple[Codes, Labels, Floats]:
        """For trees: the outputs that occur, the targets numbered among them, and a leaf that holds all the rows."""
        seen, codes, counts = np.unique(targets, return_inverse=True, return_counts=True)
        return seen, codes, counts / len(codes)

    def from_leaves(self, means: Floats) -> Floats:
        return np.log(np.maximum(means, LEAST_PROBABILITY))

    def boosting_settings(self) -> dict[str, Any]:
        many = {"objective": "multi:softprob", "num_class": self.outputs}
        return many if self.outputs > 2 else {"objective": "binary:logistic"}


class Amount(Record):
    """One output, trained by squared error: the amount's distance from `centre`, in multiples of `spread`.

    With DP every field is a noised one. See `LabelScale`.
    """

    kind: Literal["amount"] = "amount"
    centre: float = Field(allow_inf_nan=False)
    spread: float = Field(ge=0, allow_inf_nan=False)
    reach: float = Field(gt=0, allow_inf_nan=False)
    sign: Literal[-1, 0, 1]

    names: ClassVar[tuple[str, ...]] = ()
    outputs: ClassVar = 1
    releases: ClassVar = 2

    @classmethod
    def learn(cls, classes: tuple[str, ...], labels: Labels, allowance: Allowance) -> Self:
        """From one label of each person."""
        return cls(**learn_scale(labels, allowance)._asdict())

    def corrected(self, outputs: Floats, labels: Labels, allowance: Allowance) -> Self:
        """So that the answers estimate the mean. From a trained model's outputs on one row of each person."""
        slope, shift = correction(outputs[:, 0], self.targets(labels), self.reach / self.spread, allowance)
        return self.replace(centre=self.centre + shift * self.spread, spread=slope * self.spread)

    @property
    def bounds(self) -> tuple[float, float]:
        """A cost is never predicted to be negative."""
        return 0.0 if self.sign > 0 else -np.inf, 0.0 if self.sign < 0 else np.inf

    def targets(self, labels: Labels) -> Labels:
        """They are cut far out, so that even without DP one huge value cannot take over a model."""
        farthest = FARTHEST * self.reach
        return (np.clip(labels - self.centre, -farthest, farthest) / self.spread).astype(np.float32)

    def answers(self, outputs: Floats) -> Floats:
        return np.clip(self.centre + self.spread * outputs.astype(np.float64), *self.bounds)

    def first_outputs(self, class_shares: Floats, class_weights: Floats) -> Floats:
        return np.zeros(1)

    @staticmethod
    def residuals(outputs: Any, targets: Any) -> Any:
        """A third of the error, so that the table model's usual clip norm cuts those beyond about 1.4 spreads."""
        return (outputs - targets[:, None]) / 3

    tensor_residuals = residuals

    def among_seen(self, targets: Labels) -> tuple[Codes, Labels, Floats]:
        return np.zeros(1, np.intp), targets, targets.mean(keepdims=True)

    def from_leaves(self, means: Floats) -> Floats:
        return means

    def boosting_settings(self) -> dict[str, Any]:
        return {"objective": "reg:squarederror"}


Objective = Annotated[Classes | Amount, Field(discriminator="kind")]


def objective_for(data: Dataset | DataCard) -> type[Classes] | type[Amount]:
    return Classes if data.classes else Amount


def output_count(data: DataCard) -> int:
    return len(data.classes) or Amount.outputs


def padded(scores: Floats, outputs: int) -> Floats:
    """[rows, outputs], from a model that gives two classes only the log-odds of the second."""
    scores = np.column_stack([scores])
    return np.pad(scores, [(0, 0), (outputs - scores.shape[1], 0)])


def row_weights(labels: Labels, class_weights: Floats | None) -> Floats:
    return np.ones(len(labels)) if class_weights is None else class_weights[labels]
