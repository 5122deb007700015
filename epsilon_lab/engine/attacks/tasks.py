"""Attacks as tasks. Each reads stored model outputs, so more attacks or more shadows retrain nothing."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, Field

from epsilon_lab.engine.attacks.evidence import Evidence
from epsilon_lab.engine.attacks.leakage import NOT_ASKED_FOR, assess
from epsilon_lab.engine.attacks.registry import ATTACKS
from epsilon_lab.engine.attacks.results import FEWEST_SHADOWS, Inferences, Leakage, Scores
from epsilon_lab.engine.attacks.shadows import AttackTask, SensitiveTask, models, reading_seconds, shadow_outputs
from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.privacy.trade_off import BoundRisks
from epsilon_lab.engine.training.experiment import Experiment, ExperimentTask, TrainModel

DEFAULT_SHADOWS, MOST_SHADOWS = 20, 256
_EARLY_SHADOWS = (4, 10)


def _known(name: str) -> str:
    if name not in ATTACKS:
        raise ValueError("there is no such attack")
    return name


AttackName = Annotated[str, AfterValidator(_known)]


class QuickAttack(AttackTask[Leakage]):
    """The k-means estimate, which needs no shadows."""

    method_version = 3
    shareable = True

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return [*models(self.experiment, 0), *self.experiment.calibrations]

    def run(self, results: Results) -> Leakage:
        target = results[TrainModel(experiment=self.experiment)]
        ceiling = self.experiment.ceiling(results)
        return assess(target, self.experiment.data.label_groups, ["kmeans"], extent="quick", ceiling=ceiling)

    def seconds(self) -> float:
        return reading_seconds(self.experiment, 8)


class ReferenceScores(ExperimentTask[Scores]):
    """An attack that compares the target's confidence in each row with the shadows' confidence in the same row."""

    shadows: int
    attack: AttackName

    cold_seconds = 1.0

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return models(self.experiment, self.shadows)

    def run(self, results: Results) -> Scores:
        target, scores = results[TrainModel(experiment=self.experiment)], ATTACKS[self.attack].from_evidence
        assert scores
        return Scores(target=scores(Evidence.gather(target, shadow_outputs(results, self.experiment, self.shadows))))

    def seconds(self) -> float:
        return reading_seconds(self.experiment, self.shadows + 1) + ATTACKS[self.attack].seconds


class FullAttack(SensitiveTask[Leakage], AttackTask[Leakage]):
    """`shadows` does not count the validation shadow."""

    shadows: int = Field(default=DEFAULT_SHADOWS, ge=1, le=MOST_SHADOWS)
    attacks: tuple[AttackName, ...] = Field(default_factory=lambda: tuple(ATTACKS), min_length=1)

    method_version = 3
    shareable = True

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        scoring = [task for name in self.runnable for task in self._scoring(name)]
        trained = models(self.experiment, self.shadows + 1 if self._validated else 0)
        return [*self.experiment.calibrations, *self._bounds, *trained, *scoring]

    def run(self, results: Results) -> Leakage:
        target, *_, validation = models(self.experiment, self.shadows + 1)
        return assess(
            results[target],
            self.experiment.data.label_groups,
            self.runnable,
            self.scores(results),
            extent="full" if self.shadows >= FEWEST_SHADOWS and set(self.attacks) == set(ATTACKS) else "partial",
            ceiling=self.experiment.ceiling(results),
            shadows=self.shadows,
            validation=results[validation] if self._validated else None,
            not_run={name: why for name in ATTACKS if (why := self._why_not(name))},
        ).model_copy(update={"proven": next((results[task] for task in self._bounds), None)})

    def seconds(self) -> float:
        return reading_seconds(self.experiment, 8 * len(self.attacks))

    @property
    def runnable(self) -> list[str]:
        return [name for name in ATTACKS if not self._why_not(name)]

    def scores(self, results: Results) -> dict[str, Scores | Inferences]:
        """Per-record scores of the attacks that use more than the outputs."""
        parts = {name: [results[task] for task in self._scoring(name)] for name in self.runnable}
        return {name: _add(found) if found[1:] else found[0] for name, found in parts.items() if found}

    def _also_in_key(self) -> dict[str, Any]:
        return super()._also_in_key() if "attribute" in self.attacks else {}

    @property
    def _bounds(self) -> list[BoundRisks]:
        return [BoundRisks(calibration=each) for each in self.experiment.calibrations]

    @property
    def _validated(self) -> bool:
        return any(ATTACKS[name].validated for name in self.runnable)

    def _why_not(self, name: str) -> str:
        attack = ATTACKS[name]
        if name not in self.attacks:
            return NOT_ASKED_FOR
        if self.shadows < attack.fewest_shadows:
            return attack.too_few_shadows
        return attack.obstacle(self.experiment, self.shadows)

    def _scoring(self, name: str) -> Sequence[Task[Any]]:
        attack = ATTACKS[name]
        if attack.from_evidence:
            return [ReferenceScores(experiment=self.experiment, shadows=self.shadows, attack=name)]
        return attack.own_tasks(self.experiment, self.shadows) if attack.own_tasks else []


def _add(parts: Sequence[Scores]) -> Scores:
    checks = [part.validation for part in parts if part.validation is not None]
    return Scores(
        target=np.sum([part.target for part in parts], axis=0), validation=np.sum(checks, axis=0) if checks else None
    )


def stages(experiment: Experiment, shadows: int = DEFAULT_SHADOWS) -> list[QuickAttack | FullAttack]:
    """What a page submits so that results improve as shadows arrive. The last stage is the full attack."""
    quick = tuple(name for name, attack in ATTACKS.items() if attack.is_quick)
    early = [FullAttack(experiment=experiment, shadows=n, attacks=quick) for n in _EARLY_SHADOWS if n < shadows]
    return [QuickAttack(experiment=experiment), *early, FullAttack.from_user(experiment=experiment, shadows=shadows)]


def best_stored(results: Results, experiment: Experiment, shadows: int = DEFAULT_SHADOWS) -> Leakage | None:
    """The result of the latest stage that has finished."""
    return next((found for stage in reversed(stages(experiment, shadows)) if (found := results.get(stage))), None)
