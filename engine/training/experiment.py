"""An experiment is data plus settings. Training one model for it, target or shadow, is one task."""

from collections.abc import Sequence
from typing import Any, Generic, Self

from pydantic import SerializationInfo, SerializerFunctionWrapHandler, model_serializer, model_validator

from epsilon_lab.engine.data.dataset import DataCard
from epsilon_lab.engine.jobs.task import R, Results, Task, for_key
from epsilon_lab.engine.privacy.calibration import Calibrate
from epsilon_lab.engine.privacy.plan import Budget, Schedule
from epsilon_lab.engine.records import Record
from epsilon_lab.engine.training.architecture import SMALL_CNN, Architecture
from epsilon_lab.engine.training.outputs import Outputs
from epsilon_lab.engine.training.recipes import Recipe, resolve
from epsilon_lab.engine.training.settings import Settings

# First guesses for time left. The scheduler corrects them by what it observes.
_SECONDS_PER_MULTIPLICATION, _SECONDS_PER_ROW, _SECONDS_PER_PARAMETER = 6e-11, 5e-7, 3e-9


class Experiment(Record):
    """Creating one with settings that do not fit the data raises `InputError`."""

    data: DataCard
    settings: Settings = Settings()

    @property
    def recipe(self) -> Recipe:
        return resolve(self.settings, self.data)

    @property
    def architecture(self) -> Architecture:
        convolutions = SMALL_CNN if self.settings.model == "cnn" else ()
        return Architecture(self.data.input_shape, self.recipe.hidden, len(self.data.classes), convolutions)

    @property
    def schedule(self) -> Schedule:
        recipe = self.recipe
        return Schedule.of_epochs(recipe.train_size, recipe.batch_size, recipe.epochs)

    @property
    def encoder_reads_rows(self) -> bool:
        return self.recipe.centre or self.data.scaled_columns > 0

    @property
    def calibration(self) -> Calibrate | None:
        """The task that yields the noise, the epsilon spent and the ceiling. None without DP."""
        privacy = self.recipe.privacy
        return privacy and Calibrate(
            schedule=self.schedule,
            epsilon=privacy.epsilon,
            delta=privacy.delta,
            with_statistics=self.encoder_reads_rows or self.settings.balance,
        )

    @property
    def pricing(self) -> list[Calibrate]:
        """The calibration as a task's needs, which are none without DP."""
        return [self.calibration] if self.calibration else []

    def budget(self, results: Results) -> Budget | None:
        return self.calibration and results[self.calibration]

    @property
    def baseline(self) -> "Experiment":
        """The same model on the same rows, trained well and without DP: what "kept" is measured against."""
        same = self.settings.model_dump(include={"model", "hidden", "train_size", "balance", "design", "seed"})
        return Experiment(data=self.data, settings=Settings(epsilon=None, **same))

    def vary(self, **changes: Any) -> "Experiment":
        return Experiment(data=self.data, settings=self.settings.replace(**changes))

    @model_validator(mode="after")
    def _fits_data(self) -> Self:
        _ = self.schedule
        return self

    @model_serializer(mode="wrap")
    def _serialise(self, as_usual: SerializerFunctionWrapHandler, info: SerializationInfo) -> Any:
        # A default and the same value typed out are one experiment.
        return [self.data.fingerprint, self.recipe.model_dump(mode="json")] if for_key(info) else as_usual(self)


class ExperimentTask(Task[R], Generic[R]):
    experiment: Experiment

    @property
    def subject(self) -> str:
        return self.experiment.data.origin


class TrainModel(ExperimentTask[Outputs]):
    shadow: int | None = None  # None is the target.

    cold_seconds = 5.0

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return [self.experiment.data.source, *self.experiment.pricing]

    def run(self, results: Results) -> Outputs:
        from epsilon_lab.engine.training.pipeline import train_and_predict

        return train_and_predict(self.experiment, results, self.shadow)

    def seconds(self) -> float:
        network, schedule = self.experiment.architecture, self.experiment.schedule
        per_row = _SECONDS_PER_MULTIPLICATION * network.multiplications + _SECONDS_PER_ROW
        return 0.1 + schedule.steps * (schedule.batch_size * per_row + _SECONDS_PER_PARAMETER * network.parameters)
