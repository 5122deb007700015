"""A user's file in the store. Its hash is the subject of everything read from it."""

import hashlib
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal

import numpy as np
from pydantic import Field

from epsilon_lab.engine.data import limits
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.files import trying_to
from epsilon_lab.engine.jobs.task import DELETED, AnyTask, InMemory, R, Results, Task
from epsilon_lab.engine.records import Array, Record
from epsilon_lab.engine.tables.options import ColumnTypes, ReadOptions

if TYPE_CHECKING:
    from epsilon_lab.engine.jobs.lab import Lab
    from epsilon_lab.engine.tables.table import Table


class Content(Record):
    version: Literal[1] = 1
    data: Array  # uint8.

    @classmethod
    def of(cls, content: bytes) -> "Content":
        return cls(data=np.frombuffer(content, np.uint8))


class Receipt(Record):
    """What is listed about a stored file, without loading it."""

    version: Literal[1] = 1
    name: str
    stored_at: float
    datasets: tuple[AnyTask, ...] = ()  # Each an `ImportTable` that the user saved.


class Given(Task[R], Generic[R]):
    """Stands for something that is put in the store and cannot be computed."""

    digest: str = Field(pattern="^[0-9a-f]{32}$")

    local = given = True

    def run(self, results: Results) -> R:
        raise InputError(DELETED)

    @property
    def subject(self) -> str:
        return self.digest

    @property
    def key(self) -> str:
        # Free of the method's version: an upgrade may hide results, but never a user's file.
        # Clearing the cache keeps every key with this ending.
        return f"{type(self).__name__}/{self.digest}/given"


class Upload(Given[Content]):
    def read(self, results: Results, options: ReadOptions | None = None, types: ColumnTypes = ()) -> "Table":
        """For a task's `run`, with this upload among its needs."""
        from epsilon_lab.engine.tables.table import read_table

        return read_table(results[self].data.tobytes(), options, types)


class UploadReceipt(Given[Receipt]):
    pass


class ReadUpload(Task[R], Generic[R]):
    """Work on a user's file. Deleting the file deletes the result."""

    upload: Upload
    options: ReadOptions = ReadOptions()

    local = True  # The raw file holds identifiers and columns that were left out.

    @property
    def subject(self) -> str:
        return self.upload.digest

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return [self.upload]

    def seconds(self) -> float:
        return 1.0


def upload_of(content: bytes) -> Upload:
    limits.check_bytes(len(content))
    if not content:
        raise InputError("The file is empty. Check that the export finished, and save it again.")
    return Upload(digest=hashlib.sha256(content).hexdigest()[:32])


def hold_upload(results: InMemory, content: bytes) -> Upload:
    """For work in the caller's process, where the rows never reach the disk."""
    upload = upload_of(content)
    results.by_key[upload.key] = Content.of(content)
    return upload


def store_upload(lab: "Lab", name: str, content: bytes) -> Upload:
    upload = upload_of(content)
    # The receipt comes first, so that no file is ever stored without being listed.
    if receipt := lab.store.get(entry := UploadReceipt(digest=upload.digest)):
        if receipt.name != name:
            lab.put(entry, receipt.replace(name=name))
    else:
        imported = lab.get(entry)
        lab.put(entry, Receipt(name=name, stored_at=time.time(), datasets=imported.datasets if imported else ()))
    if not lab.store.has_whole(upload.key):
        lab.put(upload, Content.of(content))
    return upload


def store_file(lab: "Lab", path: Path) -> Upload:
    return store_upload(lab, printable_name(path), read_file(path))


def read_file(path: Path) -> bytes:
    """For the command line alone: a page must never pass on a path."""
    with trying_to("read", path), path.open("rb") as file:
        limits.check_bytes(path.stat().st_size)
        return file.read() if path.is_file() else file.read(limits.MOST_BYTES + 1)


def printable_name(path: Path) -> str:
    return path.name.encode(errors="replace").decode()
