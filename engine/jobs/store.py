"""Finished results on disk, keyed by their task. Nothing is pickled, and nothing is evicted."""

import logging
import secrets
import shutil
import sqlite3
import zipfile
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar
from urllib.parse import quote

import diskcache
from pydantic import ValidationError

from epsilon_lab.engine.errors import LabError
from epsilon_lab.engine.jobs.disk import make_private_folder, mind_reserve, require_room
from epsilon_lab.engine.jobs.packing import DamagedError, pack, task_fields, unpack
from epsilon_lab.engine.jobs.task import R, Results, Task

T = TypeVar("T", bound=Task[Any])


def _folder_name(subject: str) -> str:
    return f"of-{quote(subject, safe='')}"


class _FilesOnly(diskcache.Disk):
    """Text keys and plain files, in a folder per subject. The default unpickles what a changed database points at."""

    def get(self, key: Any, raw: bool) -> str:
        return str(key)

    def store(self, value: bytes, read: bool, key: str = "") -> tuple[int, int, str, None]:
        name = f"{_folder_name(key.split('/')[1])}/{secrets.token_hex(16)}.npz"
        path = Path(self._directory, name)
        try:
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(value)
        except OSError:
            path.unlink(missing_ok=True)
            raise
        return len(value), diskcache.core.MODE_BINARY, name, None

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> Path:
        return Path(self._directory, str(filename))

    def remove(self, file_path: str) -> None:
        Path(self._directory, file_path).unlink(missing_ok=True)


class Usage(NamedTuple):
    results: int
    size: int  # Bytes.


class Store(Results):
    def __init__(self, home: Path) -> None:
        self.home = make_private_folder(home)
        self.notices: deque[str] = deque(maxlen=1)
        # Pages list tasks on every redraw, and opening a thousand files would take a second.
        self._listed: dict[tuple[type, str | None], dict[str, Any]] = {}
        mind_reserve(home)
        try:
            self._cache = diskcache.Cache(
                home / "results", disk=_FilesOnly, eviction_policy="none", sqlite_secure_delete=1
            )
        except (sqlite3.DatabaseError, OSError) as error:
            raise LabError(f"The store in {home} cannot be opened: {error}.") from error

    def __contains__(self, task: Task[Any]) -> bool:
        return self.has(task.key)

    def has(self, key: str) -> bool:
        return key in self._cache

    def get(self, task: Task[R], key: str | None = None) -> R | None:
        with self.open(key or task.key) as file:
            return None if file is None else unpack(task, file)
        return None

    def put(self, task: Task[R], result: R) -> None:
        self.put_packed(task.key, pack(task, result))

    def put_packed(self, key: str, packed: bytes) -> None:
        require_room(self.home, len(packed))
        self._cache.set(key, packed)

    def path(self, key: str) -> Path | None:
        """A file never changes: an entry that is written again gets another."""
        return self._cache.get(key)

    @contextmanager
    def open(self, key: str) -> Iterator[IO[bytes] | None]:
        """An entry's file. If it proves damaged it is dropped, so that its task can run again."""
        try:
            with self._file(key) or nullcontext() as file:
                yield file
        except (DamagedError, zipfile.BadZipFile):
            self._drop_damaged(key)

    def keys(self, kind: type[Task[Any]] | None = None, subject: str | None = None) -> list[str]:
        prefix = f"{kind.__name__}/" if kind else ""
        return [key for key in self._cache if key.startswith(prefix) and subject in (None, key.split("/")[1])]

    def tasks(self, kind: type[T], subject: str | None = None) -> list[T]:
        """The stored tasks of one kind, oldest first. Those in an earlier version's form are left out."""
        known, found = self._listed.get((kind, subject), {}), {}
        for key in self.keys(kind, subject):
            if key in known:
                found[key] = known[key]
                continue
            with self.open(key) as file, suppress(ValidationError):
                if file:
                    found[key] = kind.model_validate(task_fields(file))
        self._listed[kind, subject] = found
        return list(found.values())

    def usage(self, subject: str | None = None) -> Usage:
        pattern = "of-*/*" if subject is None else f"{_folder_name(subject)}/*"
        sizes = []
        for path in (self.home / "results").glob(pattern):
            with suppress(FileNotFoundError):
                sizes.append(path.stat().st_size)
        return Usage(len(sizes), sum(sizes))

    def delete(self, *keys: str) -> None:
        mind_reserve(self.home)
        self._listed.clear()
        for key in keys:
            self._cache.delete(key, retry=True)

    def delete_subjects(self, *subjects: str) -> None:
        """In this order, with what is saved meanwhile and what a killed worker left half written."""
        while keys := [key for subject in subjects for key in self.keys(subject=subject)]:
            self.delete(*keys)
        for subject in subjects:
            shutil.rmtree(self.home / "results" / _folder_name(subject), ignore_errors=True)

    def close(self) -> None:
        self._cache.close()

    def _drop_damaged(self, key: str) -> None:
        self.delete(key)
        self.notices.append(str(DamagedError()))
        logging.getLogger(__name__).warning(DamagedError())

    def _file(self, key: str) -> IO[bytes] | None:
        while path := self.path(key):
            try:
                return path.open("rb")
            except FileNotFoundError:
                # Unless another process has just replaced it, the file is lost.
                if self.path(key) == path:
                    self._drop_damaged(key)
            except OSError as error:
                raise LabError(f"A stored result cannot be read: {error.strerror}.") from error
        return None
