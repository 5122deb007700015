"""A model family is everything that differs from one kind of model to the next."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.arrays import Codes, Floats
from epsilon_lab.engine.data.dataset import DataCard, Dataset
from epsilon_lab.engine.data.encoding import Encoder, RowNumbers, learn_encoder
from epsilon_lab.engine.data.features import original
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.task import Task
from epsilon_lab.engine.privacy.plan import Plan, Schedule
from epsilon_lab.engine.privacy.stream import SecureStream
from epsilon_lab.engine.training.architecture import Architecture
from epsilon_lab.engine.training.binning import Binning
from epsilon_lab.engine.training.objective import Labels, Objective, output_count
from epsilon_lab.engine.training.recipes import Recipe, common_recipe, rounded
from epsilon_lab.engine.training.setting_fields import SettingFields

Parameters = Mapping[str, NDArray[Any]]
Predictor = Callable[[Any], NDArray[np.float32]]  # From encoded rows to the objective's outputs.

_ALWAYS_USED = frozenset({"model", "train_size", "design", "seed", "replicate"})


class TrainingSet(NamedTuple):
    inputs: Any  # As `Family.inputs` gives them.
    labels: Labels  # As `Objective.targets` gives them.
    objective: Objective
    people: Codes  # Whose each row is.
    class_weights: Floats | None  # Already paid for.


class Randomness(NamedTuple):
    public: np.random.Generator  # Fixed by the seed: for initial weights and the like.
    secret: SecureStream  # For every draw that the guarantee rests on.


@dataclass(frozen=True, kw_only=True)
class Family(ABC):
    """Pages import every family, so slow libraries are imported inside `fit` and `predictor`."""

    name: str  # As typed and as stored.
    title: str
    uses: frozenset[str] = frozenset()  # The settings that it reads, beyond the split's.
    held_to_the_best: bool = False  # "Kept" is a share of the best model without DP, whatever its kind.
    images: bool = False  # Pages offer it for images instead of tables.
    statistics: str = "Scaling, centring and the label's statistics, where used,"  # What it reads beside its steps.

    trainer: ClassVar[Literal["network", "table"] | None] = None  # Which of our loops fits it, if any.
    # Raise it when the same recipe gives another model. Only this family's results then count as earlier ones.
    method_version: ClassVar[int] = 1

    @property
    def private(self) -> bool:
        return "epsilon" in self.uses

    def takes(self, setting: str) -> bool:
        return setting in self.uses or setting in _ALWAYS_USED

    def refuse_unused(self, settings: Iterable[str]) -> None:
        unused = [name for name in settings if not self.takes(name)]
        if "epsilon" in unused:
            raise InputError(f"The {self.name} model is a baseline without DP: set --epsilon to none.")
        if unused:
            options = " or ".join(f"--{name.replace('_', '-')}" for name in unused)
            them = "it" if len(unused) == 1 else "them"
            raise InputError(
                f"The {self.name} model does not use {options}. Leave {them} out, or choose another model."
            )

    def picked(self, data: DataCard) -> "Family":
        """The family that is really trained on this data."""
        return self

    def source(self, data: Task[Dataset]) -> Task[Dataset]:
        """The data in the form that this family takes."""
        return original(data)

    def recipe(self, settings: SettingFields, data: DataCard) -> Recipe:
        """Fill in what the settings leave open, from public sizes alone. Raises `InputError` if they do not fit."""
        # Other unused settings must pass here, since version 1 stored them. `Settings` refuses them from users.
        self.refuse_unused(name for name in ("epsilon", "hidden") if getattr(settings, name))
        if settings.balance and not data.classes:
            raise InputError("--balance evens out classes, and this label is an amount. Leave it out.")
        return common_recipe(settings, data, balance=settings.balance and self.takes("balance"))

    def key_fields(self, settings: SettingFields, data: DataCard) -> dict[str, Any]:
        """What stands for the settings in the keys of results."""
        recipe = self.recipe(settings, data).model_dump(mode="json", exclude={"name"})
        return recipe | {"method": self.method_version} if self.method_version > 1 else recipe

    def mechanism(self, recipe: Recipe) -> Schedule:
        """The Gaussian releases that `fit` makes, for the accountant. By default one, of a sum over everyone."""
        return Schedule(people=recipe.train_size, batch_size=recipe.train_size, steps=1)

    def statistics_share(self, recipe: Recipe, data: DataCard) -> float | None:
        """Of the squared budget, if not the accountant's usual one. With it, full batches are priced exactly.

        An amount takes more of a small budget, since nothing can be learnt without its scale.
        """
        return None if data.classes else rounded(min(max(0.13 * recipe.signal**-0.5, 0.03), 0.5))

    def learn_encoder(
        self, recipe: Recipe, data: Dataset, rows: RowNumbers, noise_multiplier: float, stream: SecureStream
    ) -> Encoder | Binning:
        """From one row of each person, by one Gaussian release of that multiplier (0 for no DP)."""
        return learn_encoder(data, rows, centre=recipe.centre, noise_multiplier=noise_multiplier, stream=stream)

    def inputs(self, encoder: Encoder | Binning, data: Dataset, rows: RowNumbers) -> Any:
        """The training rows in the form that `fit` takes."""
        return encoder.encode(data, rows)

    def method(self, recipe: Recipe, classes: int) -> str:
        """For the report, where the recipe has an optimiser."""
        optimiser = "Adam" if recipe.optimiser and recipe.optimiser.name == "adam" else "SGD with momentum"
        return f"{recipe.epochs} epochs, batches of {recipe.batch_size:,}, {optimiser}"

    def architecture(self, recipe: Recipe, data: DataCard) -> Architecture:
        """The layers between inputs and outputs, if there are any."""
        return Architecture(data.input_shape, recipe.hidden, output_count(data))

    @abstractmethod
    def seconds(self, recipe: Recipe, data: DataCard) -> float:
        """A first guess at the time that `fit` takes. The scheduler corrects it by what it observes."""

    @abstractmethod
    def memory(self, recipe: Recipe, data: DataCard) -> int:
        """Roughly the bytes that `fit` needs, with the encoded rows that it is given."""

    @abstractmethod
    def fit(self, recipe: Recipe, rows: TrainingSet, plan: Plan | None, random: Randomness) -> Parameters:
        """With a plan, read the rows only through its releases: each person's part clipped, and its noise added."""

    @abstractmethod
    def predictor(self, parameters: Parameters, objective: Objective) -> Predictor: ...


def training_rows(recipe: Recipe, data: DataCard) -> int:
    """About how many rows the training people have. For estimates only: the exact number is not public."""
    return recipe.train_size * data.rows // data.units


def values_per_row(data: DataCard) -> int:
    """A number has two inputs, and a category one that is not empty."""
    return len(data.description.inputs) + data.scaled_columns if data.description else math.prod(data.input_shape)
