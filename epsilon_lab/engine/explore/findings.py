"""One experiment across epsilon: the trade-off between what a model is worth and what it leaks."""

from typing import Any, NamedTuple

from epsilon_lab.engine.attacks.limits import Judgement, judge
from epsilon_lab.engine.attacks.results import Leakage
from epsilon_lab.engine.attacks.tasks import DEFAULT_SHADOWS, QuickAttack, best_stored
from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.privacy.plan import Budget
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.utility import MeasureUtility, Utility

EPSILON_STOPS = (0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 1.0, 2.0, 3.0, 5.0, 10.0, 30.0, 100.0, 1000.0)
# The middle first: that is where decisions fall, and where the plot should fill in first.
SWEEP_EPSILONS = (1.0, None, 0.1, 10.0, 0.3, 3.0, 0.01, 100.0, 1000.0)


class Findings(NamedTuple):
    """All that is stored about one experiment so far."""

    experiment: Experiment
    budget: Budget | None
    utility: Utility | None
    estimate: Leakage | None  # By k-means.
    attack: Leakage | None  # By shadow models, as many as have arrived.

    @property
    def epsilon(self) -> float | None:
        return self.experiment.settings.epsilon

    @property
    def leakage(self) -> Leakage | None:
        return self.attack or self.estimate

    @property
    def ceiling(self) -> float:
        return self.budget.advantage_ceiling if self.budget else 1.0

    def judged(self, limit: float) -> Judgement:
        return judge(limit, self.leakage, self.ceiling)


def findings(results: Results, experiment: Experiment, shadows: int = DEFAULT_SHADOWS) -> Findings:
    best = best_stored(results, experiment, shadows)
    attack = best if best and best.shadows else None
    return Findings(
        experiment,
        budget=experiment.calibration and results.get(experiment.calibration),
        utility=results.get(MeasureUtility(experiment=experiment)),
        estimate=results.get(QuickAttack(experiment=experiment)) if attack else best,
        attack=attack,
    )


def estimate_tasks(*experiments: Experiment) -> list[Task[Any]]:
    """The ceilings come first, since they need no training."""
    ceilings = [task for experiment in experiments for task in experiment.calibrations]
    return [*ceilings, *(kind(experiment=each) for each in experiments for kind in (QuickAttack, MeasureUtility))]


def across_epsilon(experiment: Experiment, epsilons: tuple[float | None, ...] = SWEEP_EPSILONS) -> list[Experiment]:
    if not experiment.family.private:
        return [experiment]
    return [experiment.vary(epsilon=epsilon) for epsilon in epsilons]
