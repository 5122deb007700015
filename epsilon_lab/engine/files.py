"""Files that a command names. What the system refuses becomes a message with the cause."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TextIO

from epsilon_lab.engine.errors import InputError, LabError

# Causes that lie in the name given. Any other, such as a full or failing disk, is no fault of the input.
_WRONG_NAME = {
    errno.EACCES,
    errno.EEXIST,
    errno.EINVAL,
    errno.EISDIR,
    errno.ELOOP,
    errno.ENAMETOOLONG,
    errno.ENOENT,
    errno.ENOTDIR,
    errno.ENXIO,
    errno.EPERM,
    errno.EROFS,
}


@contextmanager
def trying_to(verb: Literal["read", "write"], path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        kind = InputError if error.errno in _WRONG_NAME else LabError
        raise kind(f"Cannot {verb} {path}: {(error.strerror or 'unknown cause').lower()}.") from None


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """A file that takes the place of `path` only once it is complete."""
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot write {path}: it is not an ordinary file.")
    draft = path.parent / f".{path.name}.{os.getpid()}"
    with trying_to("write", path):
        try:
            with draft.open("w", encoding="utf-8", newline="") as file:
                if path.exists():
                    shutil.copymode(path, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def save(path: Path, content: bytes) -> None:
    """A failure leaves what was there before, not half a file. A link is followed."""
    with trying_to("write", path):
        if path.exists() and not path.is_file():
            path.write_bytes(content)  # A pipe or a device.
            return
        with replacing(path.resolve()) as file:
            file.buffer.write(content)


def refuse_other_kind(out: Path, kind: str, *openings: bytes) -> None:
    """An earlier file of the kind, known by how it opens, may be replaced. A mistyped name must lose nothing else."""
    if out.is_file():
        with trying_to("write", out), out.open("rb") as file:
            if (start := file.read(max(map(len, openings)))) and not start.startswith(openings):
                raise InputError(f"{out} exists and is not {kind}, so it was left alone. Choose another name.")


def check_destination(out: Path, data: Path) -> None:
    """For before the work, not after it."""
    with trying_to("write", out):
        if out.is_dir() or not out.parent.is_dir():
            raise InputError(f"Cannot write {out}: name a file in a folder that exists.")
        if out.exists() and data.exists() and out.samefile(data):
            raise InputError(f"Cannot write {out}: that would overwrite the data.")
