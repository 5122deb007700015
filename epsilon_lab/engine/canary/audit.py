"""The canary audit: does the trainer, run with this experiment's noise and clipping, keep its promise?"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from epsilon_lab.engine.canary.results import CANARIES, CanaryResult
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.privacy.stream import SecureStream
from epsilon_lab.engine.training.experiment import ExperimentTask
from epsilon_lab.engine.training.family import Family

if TYPE_CHECKING:
    from epsilon_lab.engine.canary.run import CanaryRuns

_ROWS_PER_CANARY_PERSON = 3


class CanaryAudit(ExperimentTask[CanaryResult]):
    method_version = 2
    shareable = True
    cold_seconds = 5.0

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return self.experiment.calibrations

    def run(self, results: Results) -> CanaryResult:
        from epsilon_lab.engine.canary.guesses import best_bound, reach

        recipe, budget = self.experiment.recipe, self.experiment.budget(results)
        if recipe.privacy is None or budget is None:
            raise InputError("Without DP there is no epsilon to audit: choose one.")
        plan = recipe.privacy.plan(budget)
        data = self.experiment.data
        rows_each = _ROWS_PER_CANARY_PERSON if data.people else 1
        runs = _runs_for(self.experiment.family)(recipe, plan, SecureStream(), rows_each, amount=not data.classes)
        bound, trace = best_bound(runs.apart(), runs.included, budget.delta), runs.in_a_crowd()
        return CanaryResult(
            claimed_epsilon=recipe.privacy.epsilon,
            empirical_epsilon=bound.epsilon,
            exceeds_claim=trace.too_plain or bound.epsilon > recipe.privacy.epsilon,
            reach=reach(budget.delta),
            delta=budget.delta,
            guesses=bound.guesses,
            correct=bound.correct,
            trace=trace,
        )

    def seconds(self) -> float:
        if self.experiment.family.trainer == "table":
            return 0.5
        schedule, first_layer = self.experiment.schedule, (*self.experiment.recipe.hidden, 2)[0]
        return 1.5 + 2 * schedule.steps * CANARIES * first_layer * (4e-9 + 6e-11 * schedule.batch_size)


def _runs_for(family: Family) -> type["CanaryRuns"]:
    """Only a network's audit imports TensorFlow."""
    if family.trainer == "table":
        from epsilon_lab.engine.canary.table import TableRuns

        return TableRuns
    if family.trainer == "network":
        from epsilon_lab.engine.canary.network import NetworkRuns

        return NetworkRuns
    raise InputError("There is no canary audit for this model's trainer.")
