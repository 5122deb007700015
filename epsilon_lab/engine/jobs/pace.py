"""Time left: the tasks' own guesses, corrected by how long finished tasks really took."""

import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from epsilon_lab.engine.jobs.executor import Attempt
from epsilon_lab.engine.jobs.task import KINDS, Task

LONG_SECONDS = 3600  # Longer work never starts unasked.
_FORGETTING = 0.95
_PRIOR_SECONDS = 3.0
# A small task that takes many times its guess was compiling, which the next one will not.
_MOST_SLOWNESS = 5


class Running(NamedTuple):
    task: Task[Any]
    attempt: Attempt
    priority: int
    started: float

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started


class Pace:
    def __init__(self) -> None:
        self._guessed = self._taken = 0.0

    @property
    def slowness(self) -> float:
        return (self._taken + _PRIOR_SECONDS) / (self._guessed + _PRIOR_SECONDS)

    def learn(self, run: Running) -> None:
        # A cold worker's imports say nothing about the next task.
        if not run.attempt.cold:
            self._guessed = _FORGETTING * self._guessed + run.task.seconds()
            self._taken = _FORGETTING * self._taken + min(run.elapsed, _MOST_SLOWNESS * run.task.seconds())

    def share_done(self, run: Running) -> float:
        """A task that reports nothing is judged by the clock."""
        working = run.elapsed - (run.task.cold_seconds if run.attempt.cold else 0)
        return run.attempt.fraction or min(max(working / (self.slowness * run.task.seconds() or 1), 0), 0.9)

    def seconds(self, guesses: Iterable[float], slots: int) -> float:
        parts = list(guesses)
        return self.slowness * max(sum(parts) / slots, max(parts, default=0.0))


def cold_start(keys: Iterable[str], is_warm: Callable[[str], bool], running: Iterable[Running] = ()) -> float:
    """Seconds of imports still ahead of these tasks. Kinds share most of their imports, so the slowest counts."""
    needed = max((KINDS[key.partition("/")[0]].cold_seconds for key in keys), default=0)
    done = [kind.cold_seconds for name, kind in list(KINDS.items()) if kind.cold_seconds and is_warm(name)]
    for run in running:
        done.append(run.task.cold_seconds if run.attempt.fraction else min(run.elapsed, run.task.cold_seconds))
    return max(needed - max(done, default=0), 0)
