"""Shokri's attack as tasks that share the classes between them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from epsilon_lab.engine.attacks.attack import Attack
from epsilon_lab.engine.attacks.results import Scores
from epsilon_lab.engine.attacks.shadows import models, reading_seconds, rows_attacked, shadow_outputs
from epsilon_lab.engine.attacks.shokri import shokri_scores, training_seconds
from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.training.experiment import Experiment, ExperimentTask


class ShokriScores(ExperimentTask[Scores]):
    """The attack models of every `parts`-th class. Rows of other classes score 0, so the parts add up."""

    shadows: int
    published: bool  # The published training settings, or faster ones.
    part: int = 0
    parts: int = 1

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return models(self.experiment, self.shadows + 1)

    def run(self, results: Results) -> Scores:
        target, *_, validation = models(self.experiment, self.shadows + 1)
        on_target, on_validation = shokri_scores(
            shadow_outputs(results, self.experiment, self.shadows),
            [results[target], results[validation]],
            shadow_count=self.shadows,
            published=self.published,
            classes=np.arange(self.part, len(self.experiment.data.label_groups), self.parts),
        )
        return Scores(target=on_target, validation=on_validation)

    def seconds(self) -> float:
        classes = len(self.experiment.data.label_groups)
        training = training_seconds(self.shadows * rows_attacked(self.experiment), classes, self.published)
        return 0.5 + reading_seconds(self.experiment, self.shadows + 2) + training / self.parts


def _parts(experiment: Experiment, shadows: int) -> list[ShokriScores]:
    whole = ShokriScores(experiment=experiment, shadows=shadows, published=experiment.recipe.name == "classic")
    parts = min(int(whole.seconds() / 4) + 1, len(experiment.data.label_groups), 4)
    return [whole.model_copy(update={"part": part, "parts": parts}) for part in range(parts)]


SHOKRI = Attack(
    "shokri",
    "Shokri",
    "Has similar data, trains shadow models on it, and learns from them what a member's output looks like.",
    own_tasks=_parts,
    validated=True,
    levels=lambda _, scores: scores[None] > 0,  # Its networks come with their own threshold.
    fewest_shadows=1,
)
