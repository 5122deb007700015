"""The store's folder: where it is, who may open it, and what happens when its disk fills up."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

import platformdirs

from epsilon_lab.engine.errors import LabError
from epsilon_lab.engine.locations import CHECKOUT

DATA_VARIABLE = "EPSILON_LAB_DATA"  # A folder of files that tasks read. A job takes its sender's to the workers.
DISK_FULL = "The disk is full, so nothing more can be saved. Free some space or delete stored data, then try again."

_LEFT_FREE, _RESERVE = 16 << 20, 1 << 20


def default_home() -> Path:
    if home := os.environ.get("EPSILON_LAB_HOME"):
        return Path(home).expanduser().resolve()
    return CHECKOUT / "cache" if CHECKOUT else platformdirs.user_data_path("epsilon-lab", appauthor=False)


def make_private_folder(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o700)
    except OSError as error:
        raise LabError(f"Cannot keep results in {folder}: {error.strerror}. Set EPSILON_LAB_HOME elsewhere.") from None
    return folder


def require_room(home: Path, size: int) -> None:
    if shutil.disk_usage(home).free < size + _LEFT_FREE:
        raise LabError(DISK_FULL)


def keep_or_free_reserve(home: Path) -> None:
    """Hold some space, and give it up once the disk is full: even to note that a job failed, SQLite writes."""
    reserve, free = home / "reserve", shutil.disk_usage(home).free
    with suppress(OSError):
        if free < _RESERVE // 2:
            reserve.unlink()
        elif free > _LEFT_FREE and not reserve.exists():
            reserve.write_bytes(os.urandom(_RESERVE))
