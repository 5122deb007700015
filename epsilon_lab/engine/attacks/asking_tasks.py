"""The two attacks that ask the model about made-up rows, as tasks."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from epsilon_lab.engine.attacks.attack import Attack
from epsilon_lab.engine.attacks.attribute import MOST_VALUES, ask_about, infer
from epsilon_lab.engine.attacks.choice import threshold_levels
from epsilon_lab.engine.attacks.evidence import Evidence
from epsilon_lab.engine.attacks.label_only import NEIGHBOURS, firmness, label_only_scores
from epsilon_lab.engine.attacks.questions import Questions, questions_for
from epsilon_lab.engine.attacks.results import Inferences, Scores
from epsilon_lab.engine.attacks.shadows import SensitiveTask, models, reading_seconds, sensitive_inputs, shadow_outputs
from epsilon_lab.engine.errors import LabError
from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.training.experiment import Experiment, ExperimentTask, TrainModel
from epsilon_lab.engine.training.outputs import Outputs

NOTHING_SENSITIVE = "No column that the model reads is marked as sensitive."
NO_DECISION = "It needs a decision, and this model predicts an amount."


def target_and_questions(results: Results, experiment: Experiment) -> tuple[Outputs, Questions | None]:
    target = results[TrainModel(experiment=experiment)]
    return target, questions_for(target.fitted, results[experiment.data.source], target.rows)


class LabelOnlyScores(ExperimentTask[Scores]):
    shadows: int

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return [*models(self.experiment, self.shadows), self.experiment.data.source]

    def run(self, results: Results) -> Scores:
        target, questions = target_and_questions(results, self.experiment)
        case = Evidence.gather(target, shadow_outputs(results, self.experiment, self.shadows)).target
        return Scores(target=label_only_scores(firmness(target, questions), case))

    def seconds(self) -> float:
        return reading_seconds(self.experiment, self.shadows + 10 * NEIGHBOURS)


class InferAttributes(SensitiveTask[Inferences]):
    cold_seconds = 1.0

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return [*models(self.experiment, 0), self.experiment.data.source]

    def run(self, results: Results) -> Inferences:
        target, questions = target_and_questions(results, self.experiment)
        if questions is None:
            raise LabError("An earlier Epsilon Lab kept this model's scores alone. Train one with another --replicate.")
        secrets = (ask_about(name, target, questions) for name in sensitive_inputs(self.experiment))
        bands = self.experiment.data.bands
        return Inferences(columns=tuple(each for secret in secrets for each in infer(secret, target, bands)))

    def seconds(self) -> float:
        return len(sensitive_inputs(self.experiment)) * (1 + reading_seconds(self.experiment, 10 * MOST_VALUES))


LABEL_ONLY = Attack(
    "label_only",
    "Label-only",
    "Sees just the model's decisions, and flags a record that it gets right where shadow models without it do not.",
    own_tasks=lambda experiment, shadows: [LabelOnlyScores(experiment=experiment, shadows=shadows)],
    # Flagging every right decision is a rule too.
    levels=lambda target, scores: np.vstack([threshold_levels(scores), target.logits.argmax(axis=1) == target.labels]),
    fewest_shadows=2,
    needs_scores=False,
    obstacle=lambda experiment, _: NO_DECISION if experiment.data.bands else "",
)
ATTRIBUTE = Attack(
    "attribute",
    "Attribute inference",
    "Knows all of a record but one sensitive value, and tries each value on the model. A record counts as flagged if "
    "its value is recovered.",
    own_tasks=lambda experiment, _: [InferAttributes(experiment=experiment)],
    has_curves=False,
    needs_scores=False,
    obstacle=lambda experiment, _: "" if sensitive_inputs(experiment) else NOTHING_SENSITIVE,
)
