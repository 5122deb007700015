"""Turn a user's settings into a complete description of a training run, from public sizes alone."""

from typing import Literal

from epsilon_lab.engine.data.dataset import DataCard
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.privacy.plan import Budget, Plan, Schedule
from epsilon_lab.engine.records import Record
from epsilon_lab.engine.training.settings import TREE_MODELS, Design, Model, Settings

DEFAULT_TRAIN_SIZE = 10_000
FEWEST_TRAINING_ROWS = 10
SMALLEST_CNN_IMAGE = 14
_FEWEST_STEPS_WITHOUT_DP = 1000
SHARES_OF_DATA: dict[Design, int] = {"paired": 2, "disjoint": 4}


class Privacy(Record):
    epsilon: float
    delta: float
    clip: float
    microbatches: int | None = None

    def plan(self, budget: Budget) -> Plan:
        return Plan(budget=budget, clip=self.clip, microbatches=self.microbatches)


class Optimiser(Record):
    name: Literal["adam", "momentum"] = "adam"
    learning_rate: float = 1e-3
    decays: bool = False  # In a straight line, to zero.
    l2: float = 0.0
    dropout: float = 0.0


class Recipe(Record):
    """Settings with nothing left open. Those that cannot affect the run are absent, so they cannot split the cache."""

    model: Model
    hidden: tuple[int, ...]
    train_size: int
    batch_size: int
    epochs: int
    optimiser: Optimiser
    centre: bool
    balance: bool
    privacy: Privacy | None
    design: Design
    seed: int
    replicate: int


class _Classic(Record):
    hidden: tuple[int, ...] = ()
    l2: float = 1e-8
    dropout: float = 0.0
    epochs: int = 15


_CLASSIC: dict[Model, _Classic] = {
    "mlp": _Classic(hidden=(128,)),
    "pca-mlp": _Classic(hidden=(512,), l2=1e-3, epochs=40),
    "mobilenet": _Classic(dropout=0.5, epochs=10),
    "cnn": _Classic(hidden=(32,), epochs=10),
}


def checked_delta(delta: float | None, rows: int) -> float:
    if delta and delta * rows >= 1:
        raise InputError(f"Delta cannot be {delta:g}: at 1/{rows:,} or more it would allow publishing whole rows.")
    return delta or min(1e-5, 1 / (10 * rows))


def resolve(settings: Settings, data: DataCard) -> Recipe:
    _check_model(settings, data)
    size = _train_size(settings, data)
    classic = _CLASSIC.get(settings.model, _Classic())
    privacy = _privacy(settings, size)
    if settings.recipe == "classic":
        batch_size, epochs = settings.batch_size or min(100, size), settings.epochs or classic.epochs
        optimiser = Optimiser(l2=classic.l2, dropout=classic.dropout)
    elif privacy:
        batch_size, epochs = settings.batch_size or size // 8, settings.epochs or 15
        optimiser = _tuned_with_dp(settings.model, privacy, Schedule.of_epochs(size, batch_size, epochs))
    else:
        batch_size = settings.batch_size or min(max(100, size // 100), 1000, size)
        epochs = settings.epochs or max(20, _FEWEST_STEPS_WITHOUT_DP * batch_size // size)
        optimiser = _tuned_without_dp(settings.model, size)
    if privacy and (privacy.microbatches or 0) > batch_size:
        raise InputError(f"Microbatches cannot be {privacy.microbatches:,}: a batch has only {batch_size:,} rows.")
    return Recipe(
        model=settings.model,
        hidden=(settings.hidden or classic.hidden) if classic.hidden else (),
        train_size=size,
        batch_size=batch_size,
        epochs=epochs,
        optimiser=optimiser.model_copy(update=settings.model_dump(include={"l2", "dropout"}, exclude_none=True)),
        centre=settings.recipe == "tuned" and data.can_centre,
        balance=settings.balance,
        privacy=privacy,
        design=settings.design,
        seed=settings.seed,
        replicate=settings.replicate,
    )


def _tuned_with_dp(model: Model, privacy: Privacy, schedule: Schedule) -> Optimiser:
    """The noise left in the weights grows with the distance travelled, over rows times epsilon.

    So that product sets the distance, and the steps only divide it up. The constants come from a grid over seven data
    sets. Dividing by the clip norm keeps that control from acting as a learning rate.
    """
    signal = schedule.people * privacy.epsilon / 10_000
    if privacy.microbatches:
        signal *= privacy.microbatches / (2 * schedule.batch_size)
    distance = 1 / (1 / (54 * signal**0.85) + 1 / 320) * (2 if model == "mobilenet" else 1)
    rate = float(f"{min(distance / schedule.steps, 6) / privacy.clip:.3g}")
    return Optimiser(name="momentum", learning_rate=rate, decays=True)


def _tuned_without_dp(model: Model, size: int) -> Optimiser:
    l2 = min(10 / size, 1e-3) / (10 if model == "mobilenet" else 1)
    return Optimiser(learning_rate=0.003 if model == "cnn" else 0.01, decays=True, l2=l2)


def _check_model(settings: Settings, data: DataCard) -> None:
    if settings.model in TREE_MODELS and settings.epsilon is not None:
        raise InputError(f"The {settings.model} model is a baseline without DP: set epsilon to none.")
    if settings.model == "cnn" and len(data.input_shape) != 3:
        raise InputError("The cnn model needs images: choose linear or mlp for this data.")
    if settings.model == "cnn" and min(data.input_shape[:2]) < SMALLEST_CNN_IMAGE:
        raise InputError(f"The cnn model needs images at least {SMALLEST_CNN_IMAGE} pixels high and wide.")
    if settings.hidden and settings.model not in ("mlp", "pca-mlp", "cnn"):
        raise InputError("Hidden units cannot be set for this model. Leave them out, or choose the neural network.")


def _train_size(settings: Settings, data: DataCard) -> int:
    shares = SHARES_OF_DATA[settings.design]
    most, unit = data.units // shares, data.unit_plural
    if most < FEWEST_TRAINING_ROWS:
        raise InputError(
            f"The data has only {data.units} {unit}. The {settings.design} design needs at least "
            f"{shares * FEWEST_TRAINING_ROWS}: add more."
        )
    if (settings.train_size or 0) > most:
        raise InputError(
            f"Training size cannot be {settings.train_size:,}: the {settings.design} design needs {shares} times as "
            f"many {unit}, and the data has {data.units:,}. Use at most {most:,}."
        )
    return settings.train_size or min(DEFAULT_TRAIN_SIZE, most)


def _privacy(settings: Settings, size: int) -> Privacy | None:
    if settings.epsilon is None:
        return None
    delta = checked_delta(settings.delta, size)
    return Privacy(epsilon=settings.epsilon, delta=delta, clip=settings.clip, microbatches=settings.microbatches)
