"""Published files: the user's own copy from EPSILON_LAB_DATA, or else a download checked against its hash."""

import hashlib
import os
from pathlib import Path

from platformdirs import user_cache_path

from epsilon_lab.engine.errors import LabError
from epsilon_lab.engine.jobs.disk import DATA_VARIABLE
from epsilon_lab.engine.records import Record

PATIENCE_SECONDS = 20


def download_folder() -> Path:
    return user_cache_path("epsilon-lab") / "downloads"


def find_copy(*names: str) -> Path | None:
    """The first of these files that the user's data folder holds."""
    folder = os.environ.get(DATA_VARIABLE)
    paths = [Path(folder).expanduser().absolute() / name for name in names] if folder else []
    return next((path for path in paths if path.is_file()), None)


def stamp(path: Path) -> str:
    """Changes whenever the file, or any file in the folder, does. Unlike a hash of the content it costs no time."""
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    # The change time also catches an edit that puts the modification time back.
    states = [(state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns) for state in map(Path.stat, files)]
    return hashlib.sha256(repr(states).encode()).hexdigest()[:16]


class Published(Record):
    name: str
    url: str
    sha256: str | None  # None where the publisher's hash is not known: the reader must then check the content.
    other_names: tuple[str, ...] = ()  # Other forms that the reader takes from the data folder.

    def own_copy(self) -> Path | None:
        return find_copy(*self.other_names, self.name, f"{self.name}.gz")

    def at_hand(self) -> bool:
        return self.own_copy() is not None or (download_folder() / self.name).is_file()

    def version(self) -> str:
        """For a field of the task that reads the file, so that another file gives another key."""
        copy = self.own_copy()
        return stamp(copy) if copy else self.sha256 or self.url

    def fetch(self) -> Path:
        """The file's path, downloading it if need be. A user's copy may be gzipped: its name then ends in .gz."""
        if copy := self.own_copy():
            return copy
        import pooch

        pooch.get_logger().setLevel("WARNING")
        downloader = pooch.HTTPDownloader(timeout=PATIENCE_SECONDS, chunk_size=1 << 16)
        try:
            return Path(pooch.retrieve(self.url, self.sha256, self.name, download_folder(), downloader=downloader))
        except (OSError, ValueError) as error:
            cause = "did not match its checksum" if type(error) is ValueError else "failed"
            folder = os.environ.get(DATA_VARIABLE) or download_folder()
            raise LabError(
                f"The download of {self.name} {cause}. Get it from {self.url}, put it in {folder} and try again."
            ) from error
