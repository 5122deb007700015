"""The models that an attack reads."""

from collections.abc import Iterator

from epsilon_lab.engine.jobs.task import Results
from epsilon_lab.engine.training.experiment import Experiment, TrainModel
from epsilon_lab.engine.training.outputs import Outputs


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
