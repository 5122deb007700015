"""What a study keeps of one experiment. It is small, so that a page can read dozens while they arrive."""

from collections.abc import Sequence
from typing import Any, cast

from epsilon_lab.engine.attacks.results import AttackResult
from epsilon_lab.engine.attacks.shadows import models
from epsilon_lab.engine.attacks.tasks import FullAttack, QuickAttack
from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.records import Record
from epsilon_lab.engine.training.experiment import ExperimentTask
from epsilon_lab.engine.training.utility import ClassUtility, MeasureUtility


class Searches(Record):
    """How the synthesis of records went."""

    attempts: int
    records: int
    queries: int
    confidences: tuple[int, ...]  # Records in each of equal bins from 0 to 1.
    median_confidence: float | None


class Measurement(Record):
    utility: ClassUtility
    ceiling: float | None  # On the advantage of any attack. None without DP.
    attack: AttackResult | None  # The strongest that was run. None if it could not be mounted.
    leak_detected: bool
    kmeans: AttackResult | None = None
    shokri: AttackResult | None = None
    seconds: tuple[float, ...] = ()  # That each model took to train: the target, then any shadows.
    searches: Searches | None = None


def brief(attack: AttackResult | None) -> AttackResult | None:
    return attack and attack.without_curves().replace(per_class=())


class Measure(ExperimentTask[Measurement]):
    shadows: int  # With none, the k-means estimate is the only attack.
    per_class: bool = False

    method_version = 4
    shareable = True

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return [
            *self.experiment.calibrations,
            MeasureUtility(experiment=self.experiment),
            self._attack(),
            *self._models(),
        ]

    def run(self, results: Results) -> Measurement:
        leakage = results[self._attack()]
        return Measurement(
            utility=cast(ClassUtility, results[MeasureUtility(experiment=self.experiment)]),
            ceiling=self.experiment.ceiling(results),
            # The worst of all attacks in each class would favour small classes, where luck is greater.
            attack=leakage.attacks[leakage.headline.name].without_curves()
            if self.per_class
            else brief(leakage.headline),
            leak_detected=leakage.leak_detected,
            kmeans=brief(leakage.attacks["kmeans"]),
            shokri=brief(leakage.attacks.get("shokri")),
            seconds=tuple(results[model].seconds for model in self._models()),
        )

    def seconds(self) -> float:
        return 0.01 * (1 + self.shadows)

    def _attack(self) -> QuickAttack | FullAttack:
        if self.shadows:
            return FullAttack(experiment=self.experiment, shadows=self.shadows)
        return QuickAttack(experiment=self.experiment)

    def _models(self) -> Sequence[Task[Any]]:
        return models(self.experiment, self.shadows and self.shadows + 1)
