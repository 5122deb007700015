"""The models that an attack reads."""

from collections.abc import Iterator
from typing import Any, Generic

from pydantic import SerializerFunctionWrapHandler, field_validator, model_serializer

from epsilon_lab.engine.jobs.task import R, Results
from epsilon_lab.engine.records import for_key
from epsilon_lab.engine.training.experiment import Experiment, ExperimentTask, TrainModel
from epsilon_lab.engine.training.family import training_rows
from epsilon_lab.engine.training.outputs import Outputs


class SensitiveTask(ExperimentTask[R], Generic[R]):
    """Work that depends on which columns are sensitive. The data's fingerprint covers only what a model sees."""

    @model_serializer(mode="wrap")
    def _serialise(self, as_usual: SerializerFunctionWrapHandler) -> Any:
        return as_usual(self) | (self._also_in_key() if for_key() else {})

    def _also_in_key(self) -> dict[str, Any]:
        about = self.experiment.data.about
        return {"sensitive": about.sensitive, "inputs": about.inputs} if sensitive_inputs(self.experiment) else {}


def sensitive_inputs(experiment: Experiment) -> list[str]:
    about = experiment.data.about
    return [name for name in about.sensitive if name in about.inputs]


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


def rows_attacked(experiment: Experiment) -> int:
    return 2 * training_rows(experiment.recipe, experiment.data)


def reading_seconds(experiment: Experiment, models_read: int) -> float:
    return models_read * rows_attacked(experiment) * (len(experiment.data.label_groups) + 20) * 1e-8
