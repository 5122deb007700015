"""Files that a command names. What the system refuses becomes a message with the cause."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TextIO

from epsilon_lab.engine.errors import InputError


@contextmanager
def trying_to(verb: Literal["read", "write"], path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot {verb} {path}: {(error.strerror or 'unknown cause').lower()}.") from None


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """A file that takes the place of `path` only once it is complete."""
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot write {path}: it is not an ordinary file.")
    draft = path.parent / f".{path.name}.{os.getpid()}"
    with trying_to("write", path):
        try:
            with draft.open("w", encoding="utf-8", newline="") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def check_destination(out: Path, data: Path) -> None:
    """For before the work, not after it."""
    with trying_to("write", out):
        if out.is_dir() or not out.parent.is_dir():
            raise InputError(f"Cannot write {out}: name a file in a folder that exists.")
        if out.exists() and data.exists() and out.samefile(data):
            raise InputError(f"Cannot write {out}: that would overwrite the data.")
