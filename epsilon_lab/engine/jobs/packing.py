"""A result as bytes, on disk and between machines: an .npz archive of JSON and plain arrays, never a pickle."""

import io
import json
import time
import zipfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from epsilon_lab.engine.errors import LabError
from epsilon_lab.engine.jobs.task import R, Task
from epsilon_lab.engine.records import as_in_key

FORMAT_VERSION = 2


class DamagedError(LabError):
    def __init__(self) -> None:
        super().__init__("A stored result was damaged and has been removed. It is computed again when needed.")


class Header(NamedTuple):
    """What an entry says about itself, as plain JSON that every later release can read. Format 1 had the first two."""

    saved: float
    fields: dict[str, Any]  # The task's.
    key: str | None = None
    kind: str | None = None
    method: int = 1
    resolved: Any = None  # What the key was made of: an experiment is its data's fingerprint and its full recipe.


def pack(task: Task[R], result: R) -> bytes:
    fields, arrays = task.model_dump(mode="json"), dict[str, Any]()
    header = Header(time.time(), fields, task.key, type(task).__name__, task.method_version, as_in_key(task))
    return pack_json(header, result.model_dump_json(context={"arrays": arrays}), arrays)


def pack_json(header: Header, result: str, arrays: Mapping[str, Any]) -> bytes:
    texts = {"task": json.dumps({"format": FORMAT_VERSION, **header._asdict()}), "result": result}
    packed = io.BytesIO()
    members: dict[str, Any] = {name: np.frombuffer(text.encode(), np.uint8) for name, text in texts.items()}
    np.savez(packed, allow_pickle=False, **members, **arrays)
    return packed.getvalue()


def unpack(task: Task[R], file: IO[bytes]) -> R:
    members = _read(file)
    if _header(members).key not in (None, task.key):
        raise DamagedError
    try:
        return task.result_reader().validate_json(members["result"].tobytes(), context={"arrays": members})
    except KeyError:
        raise DamagedError from None
    except ValidationError as error:
        raise LabError("A stored result does not fit this version of Epsilon Lab. Clear the cache.") from error


def read_header(file: IO[bytes]) -> Header:
    return _header(_read(file, only=["task.npy"]))


def read_json(file: IO[bytes]) -> dict[str, Any]:
    """The result, whatever type it had. An array stands in it as a number in quotes."""
    return json.loads(_read(file, only=["result.npy"])["result"].tobytes())


def check_whole(file: IO[bytes]) -> bool:
    with _archive(file) as archive:
        if archive.testzip():
            raise DamagedError
    return True


def _header(members: dict[str, NDArray[Any]]) -> Header:
    if "task" not in members:
        raise DamagedError
    header = json.loads(members["task"].tobytes())
    if header.pop("format") > FORMAT_VERSION:
        raise LabError("A stored result was saved by a newer Epsilon Lab. Upgrade to open it.")
    return Header(**header)


def _read(file: IO[bytes], only: Collection[str] = ()) -> dict[str, NDArray[Any]]:
    members = {}
    with _archive(file) as archive:
        for name in only or archive.namelist():
            with archive.open(name) as member:
                members[name.removesuffix(".npy")] = np.lib.format.read_array(member, allow_pickle=False)
                # The checksum is tested only at a member's end, which a damaged shape or type stops short of.
                member.read()
    return members


@contextmanager
def _archive(file: IO[bytes]) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(file) as archive:
            yield archive
    except MemoryError:
        raise
    except Exception as error:  # zipfile and NumPy answer damage with a dozen kinds.
        raise DamagedError from error
