"""The models that an attack reads."""

from collections.abc import Iterator
from typing import Generic

from pydantic import field_validator

from epsilon_lab.engine.jobs.task import R, Results
from epsilon_lab.engine.training.experiment import Experiment, ExperimentTask, TrainModel
from epsilon_lab.engine.training.outputs import Outputs


class AttackTask(ExperimentTask[R], Generic[R]):
    """Asked about a model that trains on too many of the people, it attacks the largest that can be."""

    @field_validator("experiment")
    @classmethod
    def _attackable(cls, experiment: Experiment) -> Experiment:
        return experiment.attacked


def models(experiment: Experiment, shadows: int) -> list[TrainModel]:
    """The target, then that many shadows."""
    return [TrainModel(experiment=experiment, shadow=shadow) for shadow in (None, *range(shadows))]


def shadow_outputs(results: Results, experiment: Experiment, shadows: int) -> Iterator[Outputs]:
    """One at a time: together they may not fit in memory."""
    return (results[model] for model in models(experiment, shadows)[1:])


def rows_attacked(experiment: Experiment) -> float:
    return 2 * experiment.recipe.train_size * experiment.data.rows / experiment.data.units


def reading_seconds(experiment: Experiment, models_read: int) -> float:
    return models_read * rows_attacked(experiment) * (len(experiment.data.classes) + 20) * 1e-8
