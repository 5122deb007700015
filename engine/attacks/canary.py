"""The canary audit: does the trainer, run with this experiment's noise and clipping, keep its promise?"""

from collections.abc import Sequence
from typing import Any

from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.privacy.stream import SecureStream
from epsilon_lab.engine.records import Record
from epsilon_lab.engine.training.experiment import ExperimentTask

CANARIES = 1000
# Above the claim the trainer is called broken, so the usual 95% would cry wolf too often.
CONFIDENCE = 0.99
_ROWS_PER_CANARY_PERSON = 3


class CanaryResult(Record):
    claimed_epsilon: float
    empirical_epsilon: float  # A lower bound on the true epsilon, at `confidence`.
    exceeds_claim: bool
    reach: float  # The bound had every guess been right. A larger claim cannot be refuted.
    delta: float
    confidence: float = CONFIDENCE
    canaries: int = CANARIES
    guesses: int
    correct: int

    @property
    def evidence(self) -> str:
        return (
            f"Each of {self.canaries:,} made-up records was trained on or not by a coin toss. Of {self.guesses:,} "
            f"guesses at those tosses, {self.correct:,} were right. The bound has {self.confidence:.0%} confidence."
        )

    @property
    def verdict(self) -> str:
        found = f"The audit shows that ε is at least {self.empirical_epsilon:.2f}"
        claimed = f"the claimed {self.claimed_epsilon:g}"
        if self.exceeds_claim:
            return f"{found}, above {claimed}. Treat the trainer as broken, and do not rely on its ε."
        if self.claimed_epsilon >= self.reach:
            return f"{found}. It can show at most {self.reach:.2f}, so it cannot test {claimed}."
        if self.empirical_epsilon == 0:
            return f"The audit could not tell planted records from absent ones, so it found no fault with {claimed}."
        return f"{found}, under {claimed}, so it found no fault in the trainer."


class CanaryAudit(ExperimentTask[CanaryResult]):
    shareable = True
    cold_seconds = 5.0

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return self.experiment.pricing

    def run(self, results: Results) -> CanaryResult:
        from epsilon_lab.engine.attacks.canary_run import best_bound, reach, train_on_canaries

        recipe, budget = self.experiment.recipe, self.experiment.budget(results)
        if recipe.privacy is None or budget is None:
            raise InputError("Without DP there is no epsilon to audit: choose one.")
        plan = recipe.privacy.plan(budget)
        rows_each = _ROWS_PER_CANARY_PERSON if self.experiment.data.people else 1
        bound = best_bound(*train_on_canaries(plan, recipe.hidden, SecureStream(), rows_each), budget.delta)
        return CanaryResult(
            claimed_epsilon=recipe.privacy.epsilon,
            empirical_epsilon=bound.epsilon,
            exceeds_claim=bound.epsilon > recipe.privacy.epsilon,
            reach=reach(budget.delta),
            delta=budget.delta,
            guesses=bound.guesses,
            correct=bound.correct,
        )

    def seconds(self) -> float:
        schedule, first_layer = self.experiment.schedule, (*self.experiment.recipe.hidden, 2)[0]
        return 1.5 + schedule.steps * CANARIES * first_layer * (4e-9 + 6e-11 * schedule.batch_size)
