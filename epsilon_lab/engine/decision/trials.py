"""The search's view of the store. It reads as if everything were there, and stops at the first thing that is not."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from statistics import mean, stdev
from typing import Any

from epsilon_lab.engine.attacks.details import attack_tasks, with_groups
from epsilon_lab.engine.attacks.results import Leakage
from epsilon_lab.engine.decision.results import Confirmation, Limits, Stage, Trial
from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.privacy.calibration import Calibrate
from epsilon_lab.engine.privacy.composition import Compose, Total, compose
from epsilon_lab.engine.privacy.plan import Budget
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.utility import MeasureUtility

EPSILONS = (0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 7, 10, 20, 30, 50, 100, 1000)
# Each group is trained side by side. Most are on the Explore page too, so they are often stored already.
_COARSE = ((0.01, 0.03, 0.1, 0.3), (1, 3), (10, 30), (100, 1000))
# Added to the user's seed. A failure in one group spares the next.
# Four runs would often miss noise that spoils one in four.
_FRESH_SEEDS = ((1000, 1001), (1002, 1003), (1004, 1005, 1006, 1007))
# Student's t at 95% for those eight runs, times sqrt(1 + 1/8): how many deviations a further run can fall short.
_DEVIATIONS = 2.010


def first_epsilon(holds: Callable[[Sequence[float]], Sequence[bool]]) -> float | None:
    """Go up in long strides until `holds`, then back down until it has failed twice in a row.

    Bisection would be sent the wrong way for good by one unlucky model, or by accuracy that falls again at large
    epsilons.
    """

    def smallest(epsilons: Sequence[float]) -> float | None:
        return next((each for each, held in zip(epsilons, holds(epsilons), strict=True) if held), None)

    found = next(filter(None, map(smallest, _COARSE)), None)
    while found and (lower := smallest(EPSILONS[: EPSILONS.index(found)][-2:])):
        found = lower
    return found


def fresh_runs(experiment: Experiment, offsets: Sequence[int] = _FRESH_SEEDS[0]) -> list[Experiment]:
    return [experiment.vary(seed=(experiment.settings.seed + offset) % 2**32) for offset in offsets]


class Trials:
    """Remembers every task it was asked for and every model it saw. Raises `MissingResultError` to wait."""

    def __init__(self, results: Results, limits: Limits, shadows: int, groups: Sequence[str]) -> None:
        self._results, self._limits, self._shadows, self._groups = results, limits, shadows, groups
        self.asked: list[Task[Any]] = []
        self.seen: dict[Experiment, Trial] = {}

    def train(self, experiments: Sequence[Experiment], stage: Stage = "search") -> list[Trial]:
        new = [each for each in experiments if each not in self.seen]
        found = self._read([task for each in new for task in (_calibration(each), MeasureUtility(experiment=each))])
        totals = self._together(found[::2], self._limits.models) if self._limits.models > 1 else [None] * len(new)
        for each, budget, utility, total in zip(new, found[::2], found[1::2], totals, strict=True):
            measured = {"budget": budget, "utility": utility, "figure": self._limits.figure(utility), "together": total}
            self.seen[each] = Trial(stage=stage, settings=each.settings, **measured)
        return [self.seen[each] for each in experiments]

    def confirm(self, experiment: Experiment, limits: Limits, stage: Stage = "confirmation") -> Confirmation:
        """One run's interval knows nothing of the training noise, which at small epsilons matters far more."""
        runs: list[Trial] = []
        for offsets in _FRESH_SEEDS:
            runs += self.train(fresh_runs(experiment, offsets), stage)
            least = min(run.least_kept for run in runs)
            if not limits.enough(least):
                break
        else:
            shares = [run.figure.value for run in runs if run.figure]
            least = max(min(least, mean(shares) - _DEVIATIONS * stdev(shares)), 0)
        return Confirmation(epsilon=runs[0].epsilon, runs=len(runs), least_kept=least, passed=limits.enough(least))

    def attack(self, experiment: Experiment) -> Leakage:
        leakage = with_groups(*self._read(attack_tasks(experiment, self._shadows, self._groups)))
        self.seen[experiment] = self.seen[experiment].replace(advantage=leakage.headline.advantage)
        return leakage

    def largest_proven(self, experiment: Experiment) -> Experiment | None:
        """The experiment at the largest epsilon that proves the leakage limit. Trains nothing."""

        def unproven(epsilons: Sequence[float]) -> list[bool]:
            budgets = self._read([_calibration(experiment.vary(epsilon=each)) for each in epsilons])
            return [not self._limits.proven(total.ceiling) for total in self._together(budgets, self._limits.models)]

        too_large = first_epsilon(unproven)
        within = [each for each in EPSILONS if too_large is None or each < too_large]
        return experiment.vary(epsilon=within[-1]) if within else None

    def most_models(self, budget: Budget) -> int:
        """How many of the planned models the leakage limit is proven for."""

        def unproven(models: int) -> bool:
            return not self._limits.proven(self._together([budget], models)[0].ceiling)

        return bisect_left(range(1, self._limits.models), True, key=unproven)

    def _together(self, budgets: Sequence[Budget], models: int) -> list[Total]:
        if models == 1:
            return [compose([budget]) for budget in budgets]
        return self._read([Compose(budget=budget, times=models) for budget in budgets])

    def _read(self, tasks: Sequence[Task[Any]]) -> list[Any]:
        self.asked += tasks
        return [self._results[task] for task in tasks]


def _calibration(experiment: Experiment) -> Calibrate:
    assert experiment.calibration is not None
    return experiment.calibration
