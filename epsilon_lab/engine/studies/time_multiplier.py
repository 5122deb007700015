"""The DP time multiplier as a study. It needs no data."""

from collections.abc import Sequence
from typing import Any

from epsilon_lab.engine.jobs.task import AnyTask, Results, Task
from epsilon_lab.engine.studies.experiments import spread
from epsilon_lab.engine.studies.study import Line, Study, StudyResult
from epsilon_lab.engine.timing.cost import TimeCost
from epsilon_lab.engine.timing.peers import PEER_TITLES
from epsilon_lab.engine.timing.steps import TimeStep


class TimeMultiplier(Study):
    title = "Time cost"
    question = "How much longer does training take with DP?"
    reported = (
        "The multiplier levels off at 80× near 250,000 parameters. The CNN took 100×, and a dense network of "
        "100,000 parameters 16×."
    )

    timings: tuple[AnyTask, ...]  # So that the key names this machine and the libraries it can time.

    local = True

    @classmethod
    def of_size(cls, *, full: bool) -> "TimeMultiplier":
        return cls(full=full, timings=tuple(TimeCost.of_size(full=full).tasks))

    @property
    def cost(self) -> TimeCost:
        return TimeCost.of_size(full=self.full)

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return self.timings

    def so_far(self, results: Results) -> list[Line]:
        cost = self.cost
        lines = [
            _line(step, step.method) | spread("multiplier", found.multiplier)
            for step in (*cost.ours, *cost.plain, *cost.cnn)
            if (found := results.get(step))
        ]
        return lines + [
            _line(task.step, PEER_TITLES[task.peer]) | {"multiplier": peer.fastest_seconds / peer.no_dp_seconds}
            for task in cost.peers
            if (peer := results.get(task))
        ]

    def run(self, results: Results) -> StudyResult:
        note = "One step at batch size 100 is timed against the same code without DP, while nothing else runs here."
        return StudyResult(conclusion=self.cost.conclusion(results), table=tuple(self.so_far(results)), notes=(note,))


def _line(step: TimeStep, method: str) -> Line:
    network = "convolutional" if step.architecture.convolutions else "dense"
    return {"network": network, "parameters": step.architecture.parameters, "method": method}
