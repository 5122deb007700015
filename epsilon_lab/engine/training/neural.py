"""The families that gradient descent trains: with DP by DP-SGD. A linear model is a network without hidden layers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from epsilon_lab.engine.data.dataset import DataCard, Dataset
from epsilon_lab.engine.data.encoding import CompactRows, Encoder, RowNumbers
from epsilon_lab.engine.data.features import MobileNetFeatures, PrincipalComponents
from epsilon_lab.engine.data.mobilenet import Weights
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.task import Task
from epsilon_lab.engine.privacy.plan import Plan, Schedule
from epsilon_lab.engine.training.architecture import SMALL_CNN, Architecture, Convolution
from epsilon_lab.engine.training.binning import Binning
from epsilon_lab.engine.training.family import (
    Family,
    Parameters,
    Predictor,
    Randomness,
    TrainingSet,
    training_rows,
    values_per_row,
)
from epsilon_lab.engine.training.inference import logits
from epsilon_lab.engine.training.objective import Objective
from epsilon_lab.engine.training.recipes import Optimiser, Privacy, Recipe, rounded
from epsilon_lab.engine.training.setting_fields import SettingFields

SMALLEST_CNN_IMAGE = 14
_FEWEST_STEPS_WITHOUT_DP = 1000
_SECONDS_PER_MULTIPLICATION, _SECONDS_PER_ROW, _SECONDS_PER_PARAMETER = 6e-11, 5e-7, 3e-9
_BYTES_FOR_TENSORFLOW, _BYTES_PER_PARAMETER = 900_000_000, 50

_DP_SETTINGS = frozenset({"epsilon", "delta", "clip", "microbatches"})
_WITHOUT_HIDDEN = _DP_SETTINGS | {"recipe", "epochs", "batch_size", "l2", "dropout", "balance"}
_WITH_HIDDEN = _WITHOUT_HIDDEN | {"hidden"}


@dataclass(frozen=True, kw_only=True)
class Neural(Family):
    hidden: tuple[int, ...] = ()
    convolutions: tuple[Convolution, ...] = ()
    features: Callable[[Task[Dataset]], Task[Dataset]] | None = None  # Extracted once, before any training.
    classic: Optimiser = Optimiser(l2=1e-8)  # noqa: RUF009  It is frozen.
    classic_epochs: int = 15
    # Of the tuned recipe.
    distance_factor: float = 1
    l2_times_distance: float = 0  # With DP. The penalty lets early noise fade.
    rate_without_dp: float = 0.01
    l2_divisor: float = 1

    trainer = "network"

    def source(self, data: Task[Dataset]) -> Task[Dataset]:
        data = super().source(data)
        return self.features(data) if self.features else data

    def recipe(self, settings: SettingFields, data: DataCard) -> Recipe:
        if self.convolutions:
            self._require_images(data)
        common = super().recipe(settings, data)
        size, privacy = common.train_size, common.privacy
        if settings.recipe == "classic":
            batch_size, epochs = settings.batch_size or min(100, size), settings.epochs or self.classic_epochs
            optimiser = self.classic
        elif privacy:
            batch_size, epochs = settings.batch_size or size // 8, settings.epochs or 15
            optimiser = self._tuned_with_dp(privacy, Schedule.of_epochs(size, batch_size, epochs))
        else:
            batch_size = settings.batch_size or min(max(100, size // 100), 1000, size)
            epochs = settings.epochs or max(20, _FEWEST_STEPS_WITHOUT_DP * batch_size // size)
            l2 = min(10 / size, 1e-3) / self.l2_divisor
            optimiser = Optimiser(learning_rate=self.rate_without_dp, decays=True, l2=l2)
        if privacy and (privacy.microbatches or 0) > batch_size:
            raise InputError(f"Microbatches cannot be {privacy.microbatches:,}: a batch has only {batch_size:,} rows.")
        optimiser = optimiser.model_copy(update=settings.model_dump(include={"l2", "dropout"}, exclude_none=True))
        hidden = settings.hidden or self.hidden
        return common.replace(hidden=hidden, batch_size=batch_size, epochs=epochs, optimiser=optimiser)

    def mechanism(self, recipe: Recipe) -> Schedule:
        return Schedule.of_epochs(recipe.train_size, recipe.batch_size, recipe.epochs)

    def architecture(self, recipe: Recipe, data: DataCard) -> Architecture:
        return super().architecture(recipe, data)._replace(convolutions=self.convolutions)

    def inputs(self, encoder: Encoder | Binning, data: Dataset, rows: RowNumbers) -> CompactRows:
        assert isinstance(encoder, Encoder)
        return encoder.encode_compactly(data, rows)

    def seconds(self, recipe: Recipe, data: DataCard) -> float:
        network, schedule = self.architecture(recipe, data), self.mechanism(recipe)
        per_row = _SECONDS_PER_MULTIPLICATION * network.multiplications + _SECONDS_PER_ROW
        return 0.1 + schedule.steps * (schedule.batch_size * per_row + _SECONDS_PER_PARAMETER * network.parameters)

    def memory(self, recipe: Recipe, data: DataCard) -> int:
        """The trainer keeps a padded copy of the encoded rows."""
        rows = int(8.5 * training_rows(recipe, data) * values_per_row(data))
        return _BYTES_FOR_TENSORFLOW + rows + _BYTES_PER_PARAMETER * self.architecture(recipe, data).parameters

    def fit(self, recipe: Recipe, rows: TrainingSet, plan: Plan | None, random: Randomness) -> Parameters:
        from epsilon_lab.engine.training.network import Network
        from epsilon_lab.engine.training.trainer import Trainer

        assert recipe.optimiser
        architecture = Architecture(rows.inputs.input_shape, recipe.hidden, rows.objective.outputs, self.convolutions)
        trained = Trainer(
            Network.untrained(architecture, random.public),
            rows.inputs.plain,
            rows.labels,
            plan or self.mechanism(recipe),
            recipe.optimiser,
            slots=rows.inputs.slots,
            people=rows.people,
            class_weights=rows.class_weights,
            stream=random.secret,
            residuals=rows.objective.tensor_residuals,
        ).fit()
        return dict(zip(_names(len(architecture.layers)), trained.arrays, strict=True))

    def predictor(self, parameters: Parameters, objective: Objective) -> Predictor:
        return partial(logits, self.convolutions, [parameters[name] for name in _names(len(parameters) // 2)])

    def _tuned_with_dp(self, privacy: Privacy, schedule: Schedule) -> Optimiser:
        """The noise left in the weights grows with the distance travelled, over rows times epsilon.

        So that product sets the distance, and the steps only divide it up. The constants come from a grid over seven
        data sets. Dividing by the clip norm keeps that control from acting as a learning rate.
        """
        signal = schedule.people * privacy.epsilon / 10_000
        if privacy.microbatches:
            signal *= privacy.microbatches / (2 * schedule.batch_size)
        distance = 1 / (1 / (54 * signal**0.85) + 1 / 320) * self.distance_factor
        rate = rounded(min(distance / schedule.steps, 6) / privacy.clip)
        l2 = rounded(self.l2_times_distance / (rate * schedule.steps))
        return Optimiser(name="momentum", learning_rate=rate, decays=True, l2=l2)

    def _require_images(self, data: DataCard) -> None:
        if len(data.input_shape) != 3:
            raise InputError(f"The {self.name} model needs images: choose linear or mlp for this data.")
        if min(data.input_shape[:2]) < SMALLEST_CNN_IMAGE:
            raise InputError(f"The {self.name} model needs images at least {SMALLEST_CNN_IMAGE} pixels high and wide.")


def _names(layers: int) -> list[str]:
    return [f"{part}_{layer}" for layer in range(layers) for part in ("matrix", "bias")]


MLP = Neural(name="mlp", title="Neural network", uses=_WITH_HIDDEN, hidden=(128,))
LINEAR = Neural(name="linear", title="Linear model", uses=_WITHOUT_HIDDEN)
MOBILENET = Neural(
    name="mobilenet",
    title="MobileNet features",
    uses=_WITHOUT_HIDDEN,
    images=True,
    features=lambda images: MobileNetFeatures(source=images, weights=Weights.configured()),
    classic=Optimiser(l2=1e-8, dropout=0.5),
    classic_epochs=10,
    distance_factor=2,
    l2_divisor=10,
)
TWO_VIEWS = replace(
    MOBILENET,
    name="two-views",
    title="MobileNet features of two views",
    features=lambda images: MobileNetFeatures(source=images, weights=Weights.configured(), two_views=True),
    distance_factor=3,
    l2_times_distance=0.05,
)
PCA_MLP = Neural(
    name="pca-mlp",
    title="PCA and neural network",
    uses=_WITH_HIDDEN,
    images=True,
    features=lambda images: PrincipalComponents(source=images),
    hidden=(512,),
    classic=Optimiser(l2=1e-3),
    classic_epochs=40,
)
CNN = Neural(
    name="cnn",
    title="Small convolutional network",
    uses=_WITH_HIDDEN,
    images=True,
    convolutions=SMALL_CNN,
    hidden=(32,),
    classic_epochs=10,
    rate_without_dp=0.003,
)
