"""Calibration as a task, so that a target and its shadows share one budget and pages can show it before training."""

from typing import Annotated

from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.privacy.plan import Budget, Schedule
from epsilon_lab.engine.records import AddedLater


class Calibrate(Task[Budget]):
    schedule: Schedule
    epsilon: float
    delta: float
    with_statistics: bool = False
    # Of the squared budget, for a family that takes full batches. Those compose exactly, and need no accountant.
    statistics_share: Annotated[float | None, AddedLater] = None

    shareable = True
    cold_seconds = 1.5

    def run(self, results: Results) -> Budget:
        if self.statistics_share:
            from epsilon_lab.engine.privacy.gaussian import calibrate_exactly

            return calibrate_exactly(self.schedule, self.epsilon, self.delta, self.statistics_share)

        from epsilon_lab.engine.privacy.accounting import calibrate

        return calibrate(self.schedule, self.epsilon, self.delta, with_statistics=self.with_statistics)
