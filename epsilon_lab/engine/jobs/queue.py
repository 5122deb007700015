"""Jobs, in a database that every process using a store shares and that outlasts them all."""

import hashlib
import importlib
import json
import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from enum import IntEnum
from pathlib import Path
from typing import Any, Literal, NamedTuple

from epsilon_lab.engine.errors import LabError
from epsilon_lab.engine.jobs.disk import DISK_FULL, keep_or_free_reserve
from epsilon_lab.engine.jobs.task import KINDS, AnyTask, Task
from epsilon_lab.engine.records import Record


class Priority(IntEnum):
    QUICK = 0  # Someone is waiting for it. One worker is kept for these alone.
    NORMAL = 1
    IDLE = 2  # Nobody asked for it yet.
    LAST = 3  # Nor is it likely to be missed, and it would hold up other work.


class Order(Record):
    """Tasks on their way to another process, which must import the modules that define them."""

    tasks: tuple[AnyTask, ...]

    @staticmethod
    def write(tasks: Sequence[Task[Any]]) -> str:
        modules = sorted({kind.__module__ for kind in list(KINDS.values())} - {"__main__"})
        return json.dumps({"modules": modules, "order": Order(tasks=tuple(tasks)).model_dump(mode="json")})

    @staticmethod
    def read(text: str) -> tuple[Task[Any], ...]:
        message = json.loads(text)
        for module in message["modules"]:
            # The sender may know more kinds than these tasks need.
            with suppress(ModuleNotFoundError):
                importlib.import_module(module)
        return Order.model_validate(message["order"]).tasks


class Job(NamedTuple):
    """Finished jobs leave the queue: their results are in the store."""

    id: str
    store: str
    title: str
    subjects: str
    priority: int
    submitted: float
    process: int  # The job runs only while this process lives.
    resumes: bool  # The dashboard's jobs go on when it is next started. A command's end with it.
    # Whichever process schedules the job, these are its sender's.
    cluster: str  # A Dask scheduler's address, or empty.
    data_folder: str
    state: Literal["active", "failed", "bad input", "cancelled"] = "active"
    progress: float = 0.0
    seconds_left: float | None = None
    error: str = ""

    @property
    def active(self) -> bool:
        return self.state == "active"


_COLUMNS = ", ".join(Job._fields)


def job_id(store: Path, tasks: Sequence[Task[Any]], resumes: bool) -> str:
    parts = [str(store), 0 if resumes else os.getpid(), sorted({task.key for task in tasks})]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]


class Queue:
    def __init__(self, home: Path) -> None:
        self.home = home
        self._path = home / "queue-1.sqlite"
        self._execute(f"CREATE TABLE IF NOT EXISTS jobs ({_COLUMNS}, tasks, PRIMARY KEY (id))")

    def add(self, job: Job, tasks: Sequence[Task[Any]]) -> None:
        self._execute(f"REPLACE INTO jobs VALUES ({'?, ' * len(job)}?)", *job, Order.write(tasks))

    def jobs(self, **equal: object) -> list[Job]:
        """In the order they are served: by priority, then the newest, since that is the one on someone's screen."""
        where = "".join(f" AND {column} = ?" for column in equal)
        query = f"SELECT {_COLUMNS} FROM jobs WHERE 1{where} ORDER BY priority, submitted DESC"
        return [Job(*row) for row in self._execute(query, *equal.values())]

    def tasks(self, job: Job) -> tuple[Task[Any], ...]:
        found = self._execute("SELECT tasks FROM jobs WHERE id = ?", job.id)
        return Order.read(found[0][0]) if found else ()

    def update(self, job: Job, **changes: object) -> None:
        """Only while it is active, so that late progress never undoes a cancellation."""
        assignments = ", ".join(f"{column} = ?" for column in changes)
        self._execute(f"UPDATE jobs SET {assignments} WHERE id = ? AND state = 'active'", *changes.values(), job.id)

    def remove(self, job: Job) -> None:
        self._execute("DELETE FROM jobs WHERE id = ? AND submitted = ?", job.id, job.submitted)

    def erase(self, store: Path, subjects: Sequence[str]) -> None:
        """Remove the jobs on these subjects, and those whose tasks so much as name one."""
        for subject in subjects:
            about = "instr(' ' || subjects || ' ', ?) OR instr(tasks, ?)"
            values = str(store), f" {subject} ", json.dumps(subject) if subject else None
            self._execute(f"DELETE FROM jobs WHERE store = ? AND ({about})", *values, in_place=True)
        # Secure deletion misses the copies that rows leave behind when they move between pages.
        self._execute("VACUUM", in_place=True)

    def resume(self, cluster: str) -> None:
        # Such a job is refused again at once if it is still wanted, and the first release left some on deleted files.
        self._execute("DELETE FROM jobs WHERE resumes AND state = 'bad input'")
        self._execute("UPDATE jobs SET process = ?, cluster = ? WHERE resumes", os.getpid(), cluster)

    def _execute(self, query: str, *values: object, in_place: bool = False) -> list[Any]:
        """With `in_place` no other file is written, so that a full disk does not matter."""
        keep_or_free_reserve(self.home)
        try:
            with closing(sqlite3.connect(self._path, timeout=30, isolation_level=None)) as database:
                # Titles name users' files. Waiting for the disk is not worth it: the results are what must last.
                database.executescript("PRAGMA secure_delete = ON; PRAGMA synchronous = OFF")
                if in_place:
                    database.executescript("PRAGMA journal_mode = MEMORY; PRAGMA temp_store = MEMORY")
                return database.execute(query, values).fetchall()
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_FULL:
                if in_place:
                    raise LabError(DISK_FULL) from error
                # Another program took the reserve's space too. A job that cannot be marked as failed never ends.
                return self._execute(query, *values, in_place=True)
            raise LabError(f"The job list cannot be used ({error}). Deleting {self._path} loses no result.") from error
