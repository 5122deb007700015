"""What can be chosen about training, whatever the model. `Settings` holds these against the model's family."""

from typing import Annotated, Literal

from pydantic import Field

from epsilon_lab.engine.records import AddedLater, Record

RecipeName = Literal["tuned", "classic"]
Design = Literal["paired", "disjoint"]

SMALLEST_EPSILON, LARGEST_EPSILON = 0.01, 1000
Epsilon = Annotated[float, Field(ge=SMALLEST_EPSILON, le=LARGEST_EPSILON, allow_inf_nan=False)]
Delta = Annotated[float, Field(ge=1e-10, le=0.01, allow_inf_nan=False)]
Units = Annotated[int, Field(ge=1, le=4096)]


class Growth(Record):
    """How trees are grown, where that differs from their library's defaults."""

    trees: int | None = None
    max_depth: int | None = None
    min_leaf: int | None = None
    min_child_weight: float | None = None
    learning_rate: float | None = None


class SettingFields(Record):
    """None leaves the choice to the recipe. Pins are keyed by these fields in this order."""

    model: str = "mlp"
    hidden: tuple[Units, ...] | None = Field(default=None, title="Hidden units", min_length=1, max_length=4)
    recipe: RecipeName = "tuned"
    epsilon: Epsilon | None = 1.0  # None trains without DP.
    delta: Delta | None = None
    clip: float = Field(default=1.0, title="Clip norm", ge=1e-6, le=1e4, allow_inf_nan=False)
    epochs: int | None = Field(default=None, ge=1, le=1000)
    batch_size: int | None = Field(default=None, ge=1)
    train_size: int | None = Field(default=None, title="Training size", ge=10)  # People, where a column names them.
    l2: float | None = Field(default=None, title="L2", ge=0, le=1, allow_inf_nan=False)
    dropout: float | None = Field(default=None, ge=0, le=0.9, allow_inf_nan=False)
    balance: bool = False
    microbatches: int | None = Field(default=None, ge=1)  # None clips each row by itself.
    design: Design = "paired"
    seed: int = Field(default=0, ge=0, lt=2**32)  # Fixes splits and initial weights, never the noise.
    replicate: int = Field(default=0, ge=0)  # Another number asks for a fresh run.
    trees: Annotated[int | None, AddedLater] = Field(default=None, ge=1, le=5000)
    max_depth: Annotated[int | None, AddedLater] = Field(default=None, title="Greatest depth", ge=1, le=100)
    min_leaf: Annotated[int | None, AddedLater] = Field(default=None, title="Fewest rows in a leaf", ge=1, le=10**6)
    min_child_weight: Annotated[float | None, AddedLater] = Field(
        default=None, title="Least weight in a leaf", ge=0, le=10**6, allow_inf_nan=False
    )
    learning_rate: Annotated[float | None, AddedLater] = Field(
        default=None, title="Learning rate", ge=0.001, le=1, allow_inf_nan=False
    )
