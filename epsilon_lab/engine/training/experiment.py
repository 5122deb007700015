"""An experiment is data plus settings. Training one model for it, target or shadow, is one task."""

from collections.abc import Sequence
from typing import Any, Generic, Self

from pydantic import SerializerFunctionWrapHandler, model_serializer, model_validator

from epsilon_lab.engine.data.dataset import DataCard
from epsilon_lab.engine.jobs.task import R, Results, Task
from epsilon_lab.engine.privacy.calibration import Calibrate
from epsilon_lab.engine.privacy.plan import Budget, Schedule
from epsilon_lab.engine.records import Record, for_key
from epsilon_lab.engine.training.architecture import Architecture
from epsilon_lab.engine.training.family import Family, training_rows
from epsilon_lab.engine.training.objective import output_count
from epsilon_lab.engine.training.outputs import Outputs
from epsilon_lab.engine.training.pipeline import statistics_releases, train_and_predict
from epsilon_lab.engine.training.recipes import SHARES_OF_DATA, Recipe, fewest_held_out
from epsilon_lab.engine.training.settings import Settings


class Experiment(Record):
    """Creating one with settings that do not fit the data raises `InputError`."""

    data: DataCard
    settings: Settings = Settings()

    @property
    def family(self) -> Family:
        """The one that is trained. `settings.family` may leave that open."""
        return self.settings.family.picked(self.data)

    @property
    def recipe(self) -> Recipe:
        return self.family.recipe(self._picked_settings, self.data)

    @property
    def architecture(self) -> Architecture:
        return self.family.architecture(self.recipe, self.data)

    @property
    def schedule(self) -> Schedule:
        return self.family.mechanism(self.recipe)

    @property
    def calibration(self) -> Calibrate | None:
        """The task that yields the noise, the epsilon spent and the ceiling. None without DP."""
        recipe = self.recipe
        return recipe.privacy and Calibrate(
            schedule=self.family.mechanism(recipe),
            epsilon=recipe.privacy.epsilon,
            delta=recipe.privacy.delta,
            with_statistics=statistics_releases(recipe, self.data, self.data.scaled_columns) > 0,
            statistics_share=self.family.statistics_share(recipe, self.data),
        )

    @property
    def calibrations(self) -> list[Calibrate]:
        """The calibration as a task's needs, which are none without DP."""
        return [self.calibration] if self.calibration else []

    def budget(self, results: Results) -> Budget | None:
        return self.calibration and results[self.calibration]

    def ceiling(self, results: Results) -> float | None:
        """On the advantage of any attack. None without DP."""
        budget = self.budget(results)
        return budget and budget.advantage_ceiling

    @property
    def baseline(self) -> "Experiment":
        """The same model on the same rows, trained well and without DP: what "kept" is measured against."""
        same = self.settings.model_dump(include={"model", "hidden", "train_size", "balance", "design", "seed"})
        return Experiment(data=self.data, settings=Settings(epsilon=None, **same))

    @property
    def measured(self) -> "Experiment":
        """What stands in for it when accuracy is measured: itself, unless it leaves too few people to hold out."""
        return self._on_at_most(self.data.units - fewest_held_out(self.data))

    @property
    def attacked(self) -> "Experiment":
        """The same for attacks, which need as many non-members as members, and people for the shadow models."""
        return self._on_at_most(self.data.units // SHARES_OF_DATA[self.settings.design])

    def _on_at_most(self, people: int) -> "Experiment":
        return self.vary(train_size=people) if (self.settings.train_size or 0) > people else self

    def vary(self, **changes: Any) -> "Experiment":
        return Experiment(data=self.data, settings=self.settings.replace(**changes))

    @property
    def _picked_settings(self) -> Settings:
        return self.settings.model_copy(update={"model": self.family.name})

    @model_validator(mode="after")
    def _fits_data(self) -> Self:
        _ = self.schedule
        return self

    @model_serializer(mode="wrap")
    def _serialise(self, as_usual: SerializerFunctionWrapHandler) -> Any:
        # A default and the same value typed out are one experiment.
        if for_key():
            return [self.data.fingerprint, self.family.key_fields(self._picked_settings, self.data)]
        return as_usual(self)


class ExperimentTask(Task[R], Generic[R]):
    experiment: Experiment

    @property
    def subject(self) -> str:
        return self.experiment.data.origin


class TrainModel(ExperimentTask[Outputs]):
    shadow: int | None = None  # None is the target.

    cold_seconds = 5.0

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return [self.experiment.data.source, *self.experiment.calibrations]

    def run(self, results: Results) -> Outputs:
        experiment, data = self.experiment, results[self.experiment.data.source]
        return train_and_predict(experiment.recipe, data, experiment.budget(results), self.shadow)

    def seconds(self) -> float:
        return self.experiment.family.seconds(self.experiment.recipe, self.experiment.data)

    def memory(self) -> int:
        """Roughly the bytes that a new worker needs, beyond the stored data."""
        recipe, data = self.experiment.recipe, self.experiment.data
        # The logits of twice as many rows as it trains on, which are copied once when they are stored.
        return 16 * training_rows(recipe, data) * output_count(data) + self.experiment.family.memory(recipe, data)
