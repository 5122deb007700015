"""Turn a user's settings into a complete description of a training run, from public sizes alone."""

import math
from typing import Annotated, Literal

from pydantic import BeforeValidator, PlainSerializer

from epsilon_lab.engine.data.dataset import DataCard
from epsilon_lab.engine.data.limits import FEWEST_TRAINING_ROWS
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.privacy.plan import USUAL_DELTA, Budget, Plan
from epsilon_lab.engine.records import AddedLater, Record
from epsilon_lab.engine.training.setting_fields import Design, Growth, RecipeName, SettingFields

DEFAULT_TRAIN_SIZE = 10_000
_HELD_OUT, _HELD_OUT_OF_RARER_CLASSES, _FEWEST_HELD_OUT = 10_000, 2000, 1000
SHARES_OF_DATA: dict[Design, int] = {"paired": 2, "disjoint": 4}

# Of a family that takes no steps it is 0, and null in JSON.
_OfSteps = Annotated[int, BeforeValidator(lambda count: count or 0), PlainSerializer(lambda count: count or None)]


class Privacy(Record):
    epsilon: float
    delta: float
    clip: float
    microbatches: int | None = None

    def plan(self, budget: Budget) -> Plan:
        return Plan(budget=budget, clip=self.clip, microbatches=self.microbatches)


class Optimiser(Record):
    name: Literal["adam", "momentum", "nesterov"] = "adam"
    learning_rate: float = 1e-3
    decays: bool = False  # In a straight line, to zero.
    l2: float = 0.0
    dropout: float = 0.0


class Recipe(Record):
    """Settings with nothing left open. Those that cannot affect the run are absent, so they cannot split the cache."""

    model: str
    name: RecipeName | None = None  # Reports of version 1 do not say.
    hidden: tuple[int, ...] = ()
    train_size: int
    batch_size: _OfSteps = 0
    epochs: _OfSteps = 0
    optimiser: Optimiser | None = None  # Trees have none.
    centre: bool
    balance: bool
    privacy: Privacy | None
    design: Design
    seed: int
    replicate: int
    growth: Annotated[Growth | None, AddedLater] = None  # Of trees.

    @property
    def signal(self) -> float:
        """People times epsilon, which sets how much the noise matters. It is 1 for 10,000 people at an epsilon of 1."""
        return self.train_size * self.privacy.epsilon / 10_000 if self.privacy else math.inf


def rounded(value: float) -> float:
    return float(f"{value:.3g}")


def descent_steps(recipe: Recipe, classes: int) -> int:
    """Of the table model. With DP and two classes, its last pass goes to the probabilities instead."""
    return recipe.epochs - 1 if recipe.privacy and classes == 2 else recipe.epochs


def checked_delta(delta: float | None, rows: int) -> float:
    if delta and delta * rows >= 1:
        raise InputError(f"Delta cannot be {delta:g}: at 1/{rows:,} or more it would allow publishing whole rows.")
    return delta or min(USUAL_DELTA, 1 / (10 * rows))


def common_recipe(settings: SettingFields, data: DataCard, *, balance: bool) -> Recipe:
    """The part that is the same for every family."""
    size = _train_size(settings, data)
    return Recipe(
        model=settings.model,
        name=settings.recipe,
        train_size=size,
        centre=settings.recipe == "tuned" and data.can_centre,
        balance=balance,
        privacy=_privacy(settings, size),
        design=settings.design,
        seed=settings.seed,
        replicate=settings.replicate,
    )


def _train_size(settings: SettingFields, data: DataCard) -> int:
    shares = SHARES_OF_DATA[settings.design]
    most, unit = data.units // shares, data.unit_plural
    if most < FEWEST_TRAINING_ROWS:
        raise InputError(
            f"The data has only {data.units} {unit}. The {settings.design} design needs at least "
            f"{shares * FEWEST_TRAINING_ROWS}: add more."
        )
    if (settings.train_size or 0) > data.units:
        raise InputError(f"Training size cannot be {settings.train_size:,}: the data has {data.units:,} {unit}.")
    return settings.train_size or min(DEFAULT_TRAIN_SIZE, most)


def fewest_held_out(data: DataCard) -> int:
    """Enough people to measure accuracy, or the ranking of a rare outcome, to about a point, if a fifth is enough."""
    outside_commonest = max(1 - max(data.class_counts) / data.rows, 1 / data.rows)
    wanted = max(_HELD_OUT, round(_HELD_OUT_OF_RARER_CLASSES / outside_commonest))
    return min(max(min(wanted, data.units // 5), _FEWEST_HELD_OUT), data.units - data.units // 2)


def _privacy(settings: SettingFields, size: int) -> Privacy | None:
    if settings.epsilon is None:
        return None
    delta = checked_delta(settings.delta, size)
    return Privacy(epsilon=settings.epsilon, delta=delta, clip=settings.clip, microbatches=settings.microbatches)
