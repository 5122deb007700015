"""Run tasks in worker processes on this machine, one thread each."""

import math
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from epsilon_lab.engine.jobs.executor import LOG_NAME, MOST_ATTEMPTS, Attempt
from epsilon_lab.engine.jobs.process import MEMORY_PER_WORKER, WARM_UP, LocalAttempt, Worker
from epsilon_lab.engine.jobs.queue import Job, Order, Priority
from epsilon_lab.engine.jobs.store import Store
from epsilon_lab.engine.jobs.task import Task

_CONTAINER_MEMORY = Path("/sys/fs/cgroup/memory.max")
# Whoever cancelled wants the cores back, not a replacement worker busy with its imports.
_SECONDS_BEFORE_REPLACING = 10


def default_workers() -> int:
    from joblib import cpu_count

    memory = psutil.virtual_memory().total
    with suppress(OSError, ValueError):
        memory = min(memory, int(_CONTAINER_MEMORY.read_text()))
    return max(1, min(cpu_count(), memory // MEMORY_PER_WORKER - 1))


class LocalExecutor:
    """One worker per core, at low priority, and one more that takes quick tasks alone and so never has a queue."""

    def __init__(
        self, home: Path, wake: Callable[[], None], workers: int | None, warm_up: Task[Any] | None, *, serving: bool
    ) -> None:
        self.slots = workers or default_workers()
        self._home, self._wake, self._warm_up = home, wake, warm_up
        self._workers: dict[int, Worker] = {}  # Number 0 is for quick tasks.
        # A command has nobody to keep a worker free for. Its second warms up while its first reads the data.
        self._kept_warm = range(self.slots + 1) if serving else range(2, min(self.slots, 2) + 1)
        self._quick: list[LocalAttempt] = []
        self._unfinished_warm_ups: Counter[int] = Counter()

    def start(self, job: Job, store: Store, task: Task[Any]) -> Attempt | None:
        quick = job.priority == Priority.QUICK
        self._quick = [run for run in self._quick if run.outcome is None]
        busy = {number for number, worker in self._workers.items() if worker.busy}
        free = [number for number in range(0 if quick else 1, self.slots + 1) if number not in busy]
        if not free or (quick and len(self._quick) >= self.slots):
            return None
        memory = task.memory()
        if busy and (task.exclusive or not self._has_room(memory, busy, quick=quick)):
            return None
        # A worker that has done its imports saves seconds, and one that is running saves some.
        kind = type(task).__name__
        warm = {number for number, worker in self._workers.items() if worker.is_warm(kind)}
        alive = {number for number, worker in self._workers.items() if worker.alive}
        number = min(free, key=lambda number: (number not in warm, number not in alive, number == 0))
        if quick and number not in warm and self._warm_up_ends_sooner(task, busy):
            return None
        run = self._worker(number, quick=quick).start(store.home, Order.write([task]), kind, job.data_folder)
        run.memory = memory
        if quick:
            self._quick.append(run)
        return run

    def is_warm(self, kind: str) -> bool:
        return any(worker.is_warm(kind) for worker in list(self._workers.values()))

    def idle(self) -> None:
        """Nothing is waiting, so spare workers may warm up: one at a time, which has the first ready soonest."""
        for number in self._kept_warm:
            if self._warm_up is None or any(worker.warming_up for worker in self._workers.values()):
                return
            known = self._workers.get(number)
            if known and known.is_warm(WARM_UP):
                self._unfinished_warm_ups[number] = 0
            elif known and (known.busy or time.monotonic() < (known.died_at or -math.inf) + _SECONDS_BEFORE_REPLACING):
                continue
            elif self._unfinished_warm_ups[number] < MOST_ATTEMPTS:
                self._unfinished_warm_ups[number] += 1
                self._worker(number).start(self._home, Order.write([self._warm_up]), WARM_UP)

    def close(self) -> None:
        for worker in self._workers.values():
            worker.close()

    def _has_room(self, memory: int, busy: set[int], *, quick: bool) -> bool:
        """A quick task of the usual size never waits."""
        if quick and memory <= MEMORY_PER_WORKER:
            return True
        promised = sum(self._workers[number].memory_to_come for number in busy)
        return psutil.virtual_memory().available - promised >= max(memory, MEMORY_PER_WORKER)

    def _warm_up_ends_sooner(self, task: Task[Any], busy: set[int]) -> bool:
        """Than a cold worker would be ready: because it would find no core, or repeat the quick worker's imports."""
        warming = {number for number in busy if self._workers[number].warming_up}
        if not (warming and self._warm_up):
            return False
        return len(busy) >= max(self.slots, 2) or (0 in warming and task.cold_seconds >= self._warm_up.cold_seconds)

    def _worker(self, number: int, *, quick: bool = False) -> Worker:
        """A new one keeps its priority for as long as someone is waiting for all that it does."""
        if number not in self._workers or not self._workers[number].alive:
            self._workers[number] = Worker(self._home / LOG_NAME, self._wake)
        if number > 0 and not quick:
            self._workers[number].give_way()
        return self._workers[number]
