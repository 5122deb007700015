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
    # Of the squared budget, in place of the accountant's usual share.
    statistics_share: Annotated[float | None, AddedLater] = None

    shareable = True
    cold_seconds = 1.5

    @property
    def exact(self) -> bool:
        """Full batches compose exactly, and need no accountant."""
        return self.statistics_share is not None and self.schedule.rate == 1

    def run(self, results: Results) -> Budget:
        if self.statistics_share and self.exact:
            from epsilon_lab.engine.privacy.gaussian import calibrate_exactly

            return calibrate_exactly(self.schedule, self.epsilon, self.delta, self.statistics_share)

        from epsilon_lab.engine.privacy.accounting import STATISTICS_SHARE, calibrate

        share = self.statistics_share or STATISTICS_SHARE
        return calibrate(self.schedule, self.epsilon, self.delta, with_statistics=self.with_statistics, share=share)
