"""What remains to be done for a set of tasks."""

import time
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from epsilon_lab.engine.jobs.queue import Job
from epsilon_lab.engine.jobs.task import Results, Task

Place = tuple[str, str]  # A store's folder and a task's key.


@dataclass
class Survey:
    ready: dict[str, Task[Any]] = field(default_factory=dict)  # Missing, with everything they need stored.
    missing: dict[str, float] = field(default_factory=dict)  # Estimated seconds, by key.
    stored: dict[str, float] = field(default_factory=dict)


def survey(tasks: Iterable[Task[Any]], results: Results) -> Survey:
    """Depth first, so that the first task's result arrives first."""
    found = Survey()

    def is_stored(task: Task[Any]) -> bool:
        key = task.key
        if key not in found.missing and key not in found.stored:
            if task in results:
                found.stored[key] = task.seconds()
            else:
                found.missing[key] = task.seconds() + task.seconds_unforeseen(results)
                if sum(not is_stored(need) for need in task.needs(results)) == 0:
                    found.ready[key] = task
        return key in found.stored

    for task in tasks:
        is_stored(task)
    return found


class JobProgress:
    """A job on its way. A survey is slow for a large one, so it is put off while there is enough to hand out."""

    def __init__(self, job: Job, tasks: Sequence[Task[Any]]) -> None:
        self.job, self.survey = job, Survey()
        self.seen: dict[str, float] = {}  # Every task met so far, with its seconds.
        self._tasks, self._stale, self._due = tasks, True, 0.0

    def waiting(self, running: Container[Place]) -> list[Task[Any]]:
        return [task for key, task in self.survey.ready.items() if (self.job.store, key) not in running]

    def note_end(self, key: str, *, done: bool) -> None:
        self._stale = True
        self.survey.ready.pop(key, None)
        if done:
            del self.survey.missing[key]

    def refresh(self, results: Results, running: Container[Place]) -> None:
        started = time.monotonic()
        if self._stale and (started > self._due or not self.waiting(running)):
            self.survey, self._stale = survey(self._tasks, results), False
            self.seen |= self.survey.stored | self.survey.missing
            self._due = started + 20 * (time.monotonic() - started)
