"""What a report is about, and the work that it needs."""

from typing import Any, NamedTuple

from epsilon_lab.engine.attacks.details import attack_tasks, chosen_groups
from epsilon_lab.engine.attacks.tasks import DEFAULT_SHADOWS, FullAttack
from epsilon_lab.engine.canary.audit import CanaryAudit
from epsilon_lab.engine.decision.results import Accept, Limits
from epsilon_lab.engine.decision.search import Recommend, at_full_size
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.report.groups import AccuracyByGroup
from epsilon_lab.engine.shipping.account import account_tasks
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.utility import MeasureUtility


class Brief(NamedTuple):
    """A search if there are limits, and otherwise the experiment at its own epsilon."""

    start: Experiment
    limits: Limits | None = None
    shadows: int = DEFAULT_SHADOWS
    groups: tuple[str, ...] = ()
    accept: Accept = "proven"
    models_without_limits: int = 1

    @property
    def search(self) -> Recommend | None:
        return Recommend.of(self.start, self.limits, self.shadows, self.groups) if self.limits else None

    @property
    def models(self) -> int:
        return self.limits.models if self.limits else self.models_without_limits

    def examined(self, results: Results) -> Experiment:
        """The search must have finished."""
        search = self.search
        return search.experiment_of(results[search].evidence) if search else at_full_size(self.start)

    def by_group(self, run: Experiment) -> AccuracyByGroup:
        return AccuracyByGroup(experiment=run, columns=chosen_groups(run.data, self.groups))

    def attack_without_dp(self, run: Experiment) -> FullAttack:
        return FullAttack(experiment=run.attacked.baseline, shadows=self.shadows)

    def tasks(self, lab: Lab) -> list[Task[Any]]:
        """The search must have finished."""
        run = self.examined(lab)
        tasks: list[Task[Any]] = [MeasureUtility(experiment=run), self.by_group(run)]
        tasks += attack_tasks(run, self.shadows, self.groups)
        if run.calibration:
            tasks += [run.calibration, CanaryAudit(experiment=run), self.attack_without_dp(run)]
        return [*tasks, *account_tasks(lab, run)]
