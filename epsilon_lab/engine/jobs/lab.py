"""The front door: read results and ask for missing ones. Pages, commands and scripts all come through here."""

import copy
import hashlib
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Protocol, Self

from epsilon_lab.engine.errors import InputError, LabError
from epsilon_lab.engine.jobs.disk import DATA_VARIABLE, default_home
from epsilon_lab.engine.jobs.executor import LOG_NAME
from epsilon_lab.engine.jobs.graph import survey
from epsilon_lab.engine.jobs.local import default_workers
from epsilon_lab.engine.jobs.pace import Pace, cold_start
from epsilon_lab.engine.jobs.queue import Job, Priority, Queue, job_id
from epsilon_lab.engine.jobs.scheduler import Scheduler
from epsilon_lab.engine.jobs.store import Store
from epsilon_lab.engine.jobs.task import DELETED, R, Results, Task
from epsilon_lab.engine.records import records_in

Tasks = Sequence[Task[Any]]

CLUSTER_VARIABLE = "EPSILON_LAB_CLUSTER"

_POLL_SECONDS = 0.03
_user_store = lru_cache(maxsize=256)(Store)


class Fallback(Protocol):
    """Results to show where the store has none. Workers never see them."""

    def get(self, store: Store, task: Task[R]) -> R | None: ...

    def has(self, store: Store, task: Task[Any]) -> bool: ...

    def to_queue(self, store: Store, missing: Tasks) -> Tasks:
        """The job for tasks that may have been planned on such results."""


class Lab(Results):
    """Workers start when something is missing, and stop on leaving the `with` block or with the process.

    Spare workers run `warm_up` once, and its result is not stored.
    """

    def __init__(
        self,
        home: Path | None = None,
        *,
        workers: int | None = None,
        cluster: str | None = None,
        warm_up: Task[Any] | None = None,
    ) -> None:
        self._store = Store((home or default_home()).resolve())
        self._queue = Queue(self._store.home)
        self._workers, self._warm_up = workers, warm_up
        self._cluster = os.environ.get(CLUSTER_VARIABLE, "") if cluster is None else cluster
        self._guard: Callable[[], None] = lambda: None
        self._fallback: Fallback | None = None
        self.gave_imported = False  # Whether `get` has handed out one of the fallback's results.
        self.home, self.user = self._store.home, ""  # With login, all users share the first, and the second is a hash.
        self._root = self
        self._scheduler: Scheduler | None = None
        self._serving = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._root is self and self._scheduler:
            self._scheduler.close()
            self._scheduler = None

    @property
    def store(self) -> Store:
        self._guard()
        return self._store

    def serve(self) -> Self:
        """For the dashboard: keep workers warm, resume unfinished jobs, and let new ones outlast this process."""
        self._serving = True
        self._queue.resume(self._cluster)
        self._schedule()
        return self

    def for_user(self, user: str, guard: Callable[[], None] = lambda: None) -> "Lab":
        """A store and jobs that nobody else sees, served by the same workers. `guard` is called before each use."""
        lab = copy.copy(self)
        lab.user = hashlib.sha256(user.strip().lower().encode()).hexdigest()[:32]
        lab._store, lab._guard = _user_store(self.home / "users" / lab.user), guard
        return lab

    def with_fallback(self, fallback: Fallback) -> "Lab":
        lab = copy.copy(self)
        lab._fallback = fallback
        return lab

    def get(self, task: Task[R]) -> R | None:
        result = self.store.get(task)
        if result is None and self._fallback and (result := self._fallback.get(self.store, task)):
            self.gave_imported = True
        return result

    def __contains__(self, task: Task[Any]) -> bool:
        return task in self.store or self._falls_back(task)

    def put(self, task: Task[R], result: R) -> None:
        """Store what cannot be computed, such as an upload."""
        if not self._write_unless_deleted(dict(task), lambda: self.store.put(task, result)):
            self.store.delete(task.key)
            raise InputError(DELETED)

    def submit(self, tasks: Tasks, title: str, priority: Priority = Priority.NORMAL) -> Job:
        """Start a job, or try a failed or cancelled one again. An active one is left as it is.

        A job on a deleted file fails at once, and is not listed.
        """
        job = self.job(tasks)
        if not (job and job.active):
            folder = os.environ.get(DATA_VARIABLE, "")
            job = Job(
                id=job_id(self.store.home, tasks, self._serving),
                store=str(self.store.home),
                title=title,
                subjects=" ".join({task.subject for task in tasks}),
                priority=priority,
                submitted=time.time(),
                process=os.getpid(),
                resumes=self._serving,
                cluster=self._cluster,
                data_folder=folder and str(Path(folder).expanduser().absolute()),
            )
            work = self._fallback.to_queue(self.store, self._to_compute(tasks)) if self._fallback else tasks
            if not self._write_unless_deleted(list(tasks), partial(self._queue.add, job, work)):
                self._queue.erase(self.store.home, self._deleted_subjects(list(tasks)))
                return job._replace(state="bad input", error=DELETED)
        self._schedule().wake()
        return job

    def job(self, tasks: Tasks) -> Job | None:
        """None if these tasks were never submitted together, or have finished."""
        return next(iter(self._queue.jobs(id=job_id(self.store.home, tasks, self._serving))), None)

    def jobs(self) -> list[Job]:
        return self._queue.jobs(store=str(self.store.home))

    def cancel(self, job: Job) -> None:
        """Finished parts stay stored, and parts that another job needs go on."""
        self._queue.update(job, state="cancelled")

    def forget(self, job: Job) -> None:
        """Stop a job and leave no trace of it, so that a page which still wants it starts it anew."""
        self._queue.remove(job)

    def seconds_for(self, tasks: Tasks) -> float:
        """A rough time to compute what is missing, as far as the tasks can be foreseen."""
        missing, scheduler = survey(self._to_compute(tasks), self.store).missing, self._root._scheduler
        if scheduler is None:
            imports = cold_start(missing, is_warm=lambda kind: False)
            return Pace().seconds(missing.values(), self._workers or default_workers()) + imports
        imports = cold_start(missing, scheduler.local.is_warm)
        return scheduler.pace.seconds(missing.values(), scheduler.local.slots) + imports

    def run(self, task: Task[R], title: str = "Working", watch: Callable[[Job], None] | None = None) -> R:
        while (result := self.get(task)) is None:
            self.wait([task], title, watch=watch)
        return result

    def wait(
        self, tasks: Tasks, title: str, priority: Priority = Priority.NORMAL, watch: Callable[[Job], None] | None = None
    ) -> None:
        """Block until all are stored, or raise what went wrong."""
        while not all(task in self for task in tasks):
            submitted = self.submit(tasks, title, priority)
            try:
                while (job := self.job(tasks)) and job.active:
                    if watch:
                        watch(job)
                    time.sleep(_POLL_SECONDS)
            finally:
                self.forget(submitted)
            if job := job if submitted.active else submitted:
                raise (InputError if job.state == "bad input" else LabError)(job.error or "The job was cancelled.")

    def delete(self, *subjects: str) -> None:
        """Remove these data sets' results and jobs from the disk."""
        # Where even that needs room, deleting the results makes some.
        with suppress(LabError):
            self._queue.erase(self.store.home, subjects)
        self.store.delete_subjects(*subjects)
        # A page that shows this data starts its jobs anew for as long as the file is there.
        self._queue.erase(self.store.home, subjects)
        # An error's details may quote the data.
        with suppress(FileNotFoundError):
            os.truncate(self._queue.home / LOG_NAME, 0)

    def _write_unless_deleted(self, value: object, write: Callable[[], None]) -> bool:
        """A tab may still show a file that another has deleted, and its tasks hold that file's name and columns.

        Looking first keeps them off the disk. Looking again closes the race with a deletion: the caller then undoes.
        """
        if not self._deleted_subjects(value):
            write()
        return not self._deleted_subjects(value)

    def _deleted_subjects(self, value: object) -> list[str]:
        files = {each.subject for each in records_in(value) if isinstance(each, Task) and each.given}
        return [file for file in files if not any("/given" in key for key in self.store.keys(subject=file))]

    def _falls_back(self, task: Task[Any]) -> bool:
        return bool(self._fallback and self._fallback.has(self.store, task))

    def _to_compute(self, tasks: Tasks) -> Tasks:
        return [task for task in tasks if not self._falls_back(task)]

    def _schedule(self) -> Scheduler:
        root = self._root
        root._scheduler = root._scheduler or Scheduler(self._queue, self._workers, self._warm_up, serving=self._serving)
        return root._scheduler
