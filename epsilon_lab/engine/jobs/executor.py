"""What the scheduler needs from whatever runs tasks, and how a task's end is described."""

import errno
import logging
import sqlite3
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Protocol

from epsilon_lab.engine.errors import InputError, LabError
from epsilon_lab.engine.jobs.disk import DISK_FULL
from epsilon_lab.engine.jobs.progress import Cancelled
from epsilon_lab.engine.jobs.queue import Job
from epsilon_lab.engine.jobs.store import Store
from epsilon_lab.engine.jobs.task import MissingResultError, Task

MOST_ATTEMPTS = 3
LOG_NAME = "workers.log"
OUT_OF_MEMORY = "The machine ran out of memory. Train on fewer rows or close other programs, then try again."


class AttemptOutcome(NamedTuple):
    state: Literal["done", "stopped", "retry", "failed", "bad input"]
    message: str = ""

    @classmethod
    def of_error(cls, error: BaseException) -> "AttemptOutcome":
        if isinstance(error, Cancelled):
            return cls("stopped")
        if isinstance(error, MissingResultError):
            return cls("retry", str(error))
        if isinstance(error, LabError):
            return cls("bad input" if isinstance(error, InputError) else "failed", str(error))
        if isinstance(error, MemoryError) or type(error).__name__ == "ResourceExhaustedError":
            return cls("failed", OUT_OF_MEMORY)
        if getattr(error, "errno", 0) == errno.ENOSPC or getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_FULL:
            return cls("failed", DISK_FULL)
        logging.getLogger(__name__).error("A task failed", exc_info=error)
        return cls("failed", f"The work stopped on an unexpected error. The details are in {LOG_NAME}, in the store.")


class Attempt(Protocol):
    """One run of one task. When it is done, the result is in the store."""

    fraction: float
    outcome: AttemptOutcome | None
    cold: bool  # Its worker has yet to import what it needs.

    def stop(self, patience: float) -> None:
        """Ask it to stop, and force it after `patience` seconds. Called again and again until there is an outcome."""


class Executor(Protocol):
    @property
    def slots(self) -> int:
        """How many ordinary tasks run at once."""

    def start(self, job: Job, store: Store, task: Task[Any]) -> Attempt | None:
        """None while there is no room for this task."""

    def is_warm(self, kind: str) -> bool: ...

    def close(self) -> None: ...


def save(store: Store, task: Task[Any], packed: bytes, needs: Sequence[Task[Any]]) -> None:
    """Store a result, unless what it was computed from has been deleted."""
    # Looking first keeps deleted data off the disk. Looking again closes the race with a deletion under way.
    if all(need in store for need in needs):
        store.put_packed(task.key, packed)
    if not all(need in store for need in needs):
        store.delete(task.key)
        raise MissingResultError
