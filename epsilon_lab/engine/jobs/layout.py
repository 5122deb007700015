"""Where an entry lies: `Kind/subject/rest` is the file `of-subject/Kind.rest.npz`. There is no index to lose."""

import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

_PREFIX, SUFFIX = "of-", ".npz"


def folder_of(root: Path, subject: str) -> Path:
    return root / f"{_PREFIX}{quote(subject, safe='')}"


def path_of(root: Path, key: str) -> Path:
    kind, subject, rest = key.split("/")
    return folder_of(root, subject) / f"{kind}.{rest}{SUFFIX}"


def subjects_in(root: Path) -> list[str]:
    return [unquote(name.removeprefix(_PREFIX)) for name in names_in(root) if name.startswith(_PREFIX)]


def keys_in(root: Path, subject: str, kind: str = "") -> list[str]:
    names = names_in(folder_of(root, subject))
    parts = (name.split(".") for name in names if name.startswith(kind and f"{kind}.") and name.endswith(SUFFIX))
    return [f"{part[0]}/{subject}/{part[1]}" for part in parts if len(part) == 3]


def names_in(folder: Path) -> list[str]:
    # Another process may be deleting it.
    with suppress(FileNotFoundError):
        return os.listdir(folder)  # noqa: PTH208  Ten times as quick, and pages list on every redraw.
    return []
