"""Hands the queue's tasks to executors. Each store has one scheduler at a time, so nothing is computed twice."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

import psutil
from filelock import FileLock, Timeout

from epsilon_lab.engine.errors import LabError
from epsilon_lab.engine.jobs.executor import MOST_ATTEMPTS, AttemptOutcome, Executor
from epsilon_lab.engine.jobs.graph import JobProgress, Place
from epsilon_lab.engine.jobs.local import LocalExecutor
from epsilon_lab.engine.jobs.pace import Pace, Running, cold_start
from epsilon_lab.engine.jobs.queue import Job, Priority, Queue
from epsilon_lab.engine.jobs.store import Store
from epsilon_lab.engine.jobs.task import Task

_POLL_SECONDS = 0.05
_REPORT_SECONDS = 0.25
# Seconds that a task has to stop by itself. Killing its worker frees the core, but wastes the warm-up.
_CANCEL_PATIENCE, _PATIENCE = 1.2, 15
_open_store = lru_cache(maxsize=64)(Store)


def _places(jobs: Iterable[JobProgress]) -> set[Place]:
    return {(progress.job.store, key) for progress in jobs for key in progress.survey.missing}


class Scheduler:
    """Waits its turn if another process is scheduling; that one then serves this process's jobs too."""

    def __init__(self, queue: Queue, workers: int | None, warm_up: Task[Any] | None, *, serving: bool) -> None:
        self.pace = Pace()
        self._queue, self._serving = queue, serving
        self._woken, self._closing = threading.Event(), threading.Event()
        self.local = LocalExecutor(queue.home, self.wake, workers, warm_up, serving=serving)
        self._clusters: dict[str, Executor] = {}
        self._under_way: dict[tuple[str, float], JobProgress] = {}
        self._running: dict[Place, Running] = {}
        self._crashes: Counter[Place] = Counter()
        self._last_report = 0.0
        self._thread = threading.Thread(target=self._lead, name="scheduler", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def close(self) -> None:
        self._closing.set()
        self.wake()
        self._thread.join()

    def _lead(self) -> None:
        lock = FileLock(self._queue.home / "scheduler.lock")
        while not self._closing.is_set():
            try:
                if not lock.is_locked:
                    lock.acquire(blocking=False)
                self._tick()
            except Timeout:
                pass
            except Exception as error:
                self._fail_all(error)
            self._woken.wait(_POLL_SECONDS)
            self._woken.clear()
        for executor in (self.local, *self._clusters.values()):
            executor.close()
        lock.release()

    def _tick(self) -> None:
        before = self._under_way
        self._collect()
        self._follow_queue()
        wanted = _places(self._under_way.values())
        self._crashes = Counter({place: count for place, count in self._crashes.items() if place in wanted})
        if unwanted := self._running.keys() - wanted:
            cancelled = _places(progress for progress in before.values() if self._was_cancelled(progress.job))
            for place in unwanted:
                self._running[place].attempt.stop(_CANCEL_PATIENCE if place in cancelled else _PATIENCE)
        self._dispatch()
        if time.monotonic() > self._last_report + _REPORT_SECONDS:
            self._last_report = time.monotonic()
            self._report()

    def _was_cancelled(self, job: Job) -> bool:
        """As opposed to dropped by a page that has moved on, and wants its worker warm for the next."""
        return not job.resumes or bool(self._queue.jobs(id=job.id, state="cancelled"))

    def _collect(self) -> None:
        """Take in the attempts that have ended."""
        ended = {place: outcome for place, run in self._running.items() if (outcome := run.attempt.outcome)}
        for place, outcome in ended.items():
            run = self._running.pop(place)
            if outcome.state == "done":
                self.pace.learn(run)
            self._crashes[place] += outcome.state == "retry"
            failed = outcome.state in ("failed", "bad input") or self._crashes[place] >= MOST_ATTEMPTS
            if failed:
                del self._crashes[place]
            for progress in self._under_way.values():
                if progress.job.store == place[0] and place[1] in progress.survey.missing:
                    progress.note_end(place[1], done=outcome.state == "done")
                    if failed:
                        self._fail(progress.job, outcome)

    def _follow_queue(self) -> None:
        before, self._under_way = self._under_way, {}
        for job in self._queue.jobs(state="active"):
            if not (job.resumes and self._serving) and not psutil.pid_exists(job.process):
                if not job.resumes:
                    self._queue.remove(job)
                continue
            try:
                progress = before.get((job.id, job.submitted)) or JobProgress(job, self._queue.tasks(job))
                progress.refresh(_open_store(Path(job.store)), self._running)
            except Exception as error:
                self._fail(job, AttemptOutcome.of_error(error))
                continue
            if progress.survey.missing:
                self._under_way[job.id, job.submitted] = progress
            else:
                self._queue.remove(job)

    def _dispatch(self) -> None:
        waiting = [(each.job, task) for each in self._under_way.values() for task in each.waiting(self._running)]
        if alone := next((run for run in self._running.values() if run.task.exclusive), None):
            # A timing starts again later rather than keep more urgent work waiting.
            waiting = [(job, task) for job, task in waiting if job.priority < alone.priority and not task.exclusive]
            if not waiting:
                return
            alone.attempt.stop(_PATIENCE)
        full: set[tuple[Executor, bool]] = set()
        for job, task in waiting:
            if task.exclusive and (self._running or full):
                # What is running may belong to a job further ahead, with more to come.
                return
            try:
                executor = self._executor(job, task)
                lane = (executor, job.priority == Priority.QUICK)
                if lane in full or (job.store, task.key) in self._running:
                    continue
                attempt = executor.start(job, _open_store(Path(job.store)), task)
            except LabError as error:
                self._fail(job, AttemptOutcome.of_error(error))
                return
            if attempt:
                self._running[job.store, task.key] = Running(task, attempt, job.priority, time.monotonic())
            else:
                full.add(lane)
            if task.exclusive:
                return
        if not any(executor is self.local for executor, _ in full):
            self.local.idle()

    def _executor(self, job: Job, task: Task[Any]) -> Executor:
        if not job.cluster or job.priority == Priority.QUICK or task.local:
            return self.local
        if job.cluster not in self._clusters:
            from epsilon_lab.engine.jobs.cluster import DaskExecutor

            self._clusters[job.cluster] = DaskExecutor(job.cluster, self.wake)
        return self._clusters[job.cluster]

    def _report(self) -> None:
        ahead: dict[Place, float] = {}
        for progress in self._under_way.values():
            job = progress.job
            left = {(job.store, key): seconds for key, seconds in progress.survey.missing.items()}
            for place in left.keys() & self._running.keys():
                left[place] *= 1 - self.pace.share_done(self._running[place])
            ahead |= left
            executor = self._clusters.get(job.cluster, self.local) if job.priority != Priority.QUICK else self.local
            self._queue.update(
                job,
                progress=1 - sum(left.values()) / (sum(progress.seen.values()) or 1),
                seconds_left=self.pace.seconds(ahead.values(), executor.slots)
                + cold_start(progress.survey.missing, executor.is_warm, self._running.values()),
            )

    def _fail(self, job: Job, outcome: AttemptOutcome) -> None:
        self._queue.update(job, state="bad input" if outcome.state == "bad input" else "failed", error=outcome.message)

    def _fail_all(self, error: Exception) -> None:
        """The scheduler itself is in trouble. Whoever waits must hear of it."""
        try:
            outcome = AttemptOutcome.of_error(error)
            for job in self._queue.jobs(state="active"):
                self._fail(job, outcome)
        except Exception:
            logging.getLogger(__name__).exception("The job list cannot be reached")
        self._closing.wait(1)
