"""Finished results on disk, one file each, named after its task's key. Nothing is pickled, and nothing is evicted."""

import errno
import logging
import secrets
import shutil
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar

from epsilon_lab.engine.errors import LabError
from epsilon_lab.engine.jobs.disk import DISK_FULL, make_private_folder, require_room
from epsilon_lab.engine.jobs.layout import folder_of, keys_in, names_in, path_of, subjects_in
from epsilon_lab.engine.jobs.migration import rename_old_entries
from epsilon_lab.engine.jobs.packing import DamagedError, Header, check_whole, pack, read_header, read_json, unpack
from epsilon_lab.engine.jobs.task import KINDS, UNFIT, MissingResultError, R, Results, Task, is_given

T = TypeVar("T", bound=Task[Any])
V = TypeVar("V")


class Usage(NamedTuple):
    results: int
    size: int  # Bytes.


class _Listed(NamedTuple):
    saved: float
    task: Any  # None if no task of today has this entry's key.


class Store(Results):
    def __init__(self, home: Path) -> None:
        self.home = make_private_folder(home)
        self.notices: deque[str] = deque(maxlen=1)
        self._root = home / "results"
        # Pages list tasks on every redraw, and opening a thousand files would take a second.
        self._listed: dict[tuple[type, str | None], dict[str, _Listed]] = {}
        with self._explaining_errors():
            rename_old_entries(self._root)

    def __contains__(self, task: Task[Any]) -> bool:
        return self.has(task.key)

    def has(self, key: str) -> bool:
        return self.path(key) is not None

    def has_whole(self, key: str) -> bool:
        """Reads the entry through, without holding it in memory."""
        return self._read(key, check_whole) is not None

    def get(self, task: Task[R], key: str | None = None) -> R | None:
        return self._read(key or task.key, lambda file: unpack(task, file))

    def get_packed(self, key: str) -> bytes | None:
        return self._read(key, lambda file: file.read())

    def get_header(self, key: str) -> Header | None:
        return self._read(key, read_header)

    def get_json(self, key: str) -> dict[str, Any] | None:
        """A result of any method, without its arrays."""
        return self._read(key, read_json)

    def put(self, task: Task[R], result: R) -> None:
        self.put_packed(task.key, pack(task, result))

    def put_packed(self, key: str, packed: bytes) -> None:
        require_room(self.home, len(packed))
        path = path_of(self._root, key)
        # In the subject's folder, so that what a killed worker leaves goes with the rest.
        draft = path.with_name(f"{secrets.token_hex(8)}.part")
        with self._explaining_errors():
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(packed)
                draft.replace(path)
            except FileNotFoundError:
                raise MissingResultError from None  # The subject has just been deleted.
            finally:
                draft.unlink(missing_ok=True)

    def path(self, key: str) -> Path | None:
        path = path_of(self._root, key)
        return path if path.exists() else None

    def stamp(self, key: str) -> tuple[int, int] | None:
        """Changes when the entry is written again or deleted."""
        with suppress(FileNotFoundError):
            state = path_of(self._root, key).stat()
            return state.st_ino, state.st_mtime_ns
        return None

    def subjects(self) -> list[str]:
        return [subject for subject in subjects_in(self._root) if names_in(folder_of(self._root, subject))]

    def keys(self, kind: type[Task[Any]] | None = None, subject: str | None = None) -> list[str]:
        """Of every method, in no order."""
        subjects = subjects_in(self._root) if subject is None else [subject]
        return [key for each in subjects for key in keys_in(self._root, each, kind.__name__ if kind else "")]

    def tasks(self, kind: type[T], subject: str | None = None) -> list[T]:
        """The current tasks of one kind, oldest first."""
        listed = sorted(self._list(kind, subject).values(), key=lambda each: each.saved)
        return [each.task for each in listed if each.task]

    def earlier_keys(self, kind: str, subject: str) -> list[str]:
        """Those that no task has today, since its kind is gone or has another method, recipe or fields."""
        if kind not in KINDS:
            return keys_in(self._root, subject, kind)
        return [key for key, each in self._list(KINDS[kind], subject).items() if not each.task]

    def usage(self, subject: str | None = None) -> Usage:
        sizes = []
        for each in subjects_in(self._root) if subject is None else [subject]:
            folder = folder_of(self._root, each)
            for name in names_in(folder):
                with suppress(FileNotFoundError):
                    sizes.append((folder / name).stat().st_size)
        return Usage(len(sizes), sum(sizes))

    def delete(self, *keys: str) -> None:
        """Nothing is written, so it works on a full disk."""
        self._listed.clear()
        with self._explaining_errors():
            for key in keys:
                path_of(self._root, key).unlink(missing_ok=True)

    def delete_subjects(self, *subjects: str) -> None:
        """In this order and what was given last, with what is saved meanwhile or was left half written."""
        while keys := [key for subject in subjects for key in sorted(self.keys(subject=subject), key=is_given)]:
            self.delete(*keys)
        for subject in subjects:
            shutil.rmtree(folder_of(self._root, subject), ignore_errors=True)

    def _list(self, kind: type[Task[Any]], subject: str | None) -> dict[str, _Listed]:
        known, found = self._listed.get((kind, subject), {}), {}
        for key in self.keys(kind, subject):
            if key in known:
                found[key] = known[key]
            elif header := self.get_header(key):
                found[key] = _Listed(header.saved, _current_task(kind, key, header))
        self._listed[kind, subject] = found
        return found

    def _read(self, key: str, read: Callable[[IO[bytes]], V]) -> V | None:
        """An entry that proves damaged is dropped, so that its task can run again."""
        try:
            with path_of(self._root, key).open("rb") as file:
                return read(file)
        except FileNotFoundError:
            pass
        except DamagedError as error:
            self.delete(key)
            self.notices.append(str(error))
            logging.getLogger(__name__).warning(error)
        except OSError as error:
            raise LabError(f"A stored result cannot be read: {error.strerror}.") from error
        return None

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            other = f"The store in {self.home} cannot be used: {error.strerror}."
            raise LabError(DISK_FULL if error.errno == errno.ENOSPC else other) from error


def _current_task(kind: type[T], key: str, header: Header) -> T | None:
    with suppress(*UNFIT):
        task = kind.model_validate(header.fields)
        # An imported entry's key has an ending added.
        if key.startswith(task.key):
            return task
    return None
