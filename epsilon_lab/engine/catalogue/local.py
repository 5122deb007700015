"""Data sets from files on this machine that are not tables. Only the command line may name a path."""

from pathlib import Path

from pydantic import Field

from epsilon_lab.engine.data.dataset import Dataset
from epsilon_lab.engine.data.downloads import stamp
from epsilon_lab.engine.data.images import image_file_dataset
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.task import Results, Task

DEFAULT_CLASSES = 10


class LocalFile(Task[Dataset]):
    path: str
    version: str

    local = True

    @property
    def subject(self) -> str:
        return self.version

    def run(self, results: Results) -> Dataset:
        path = Path(self.path)
        data = self.read(path) if path.is_file() else None
        if data is None or stamp(path) != self.version:
            raise InputError(f"{path.name} was changed or moved before it had been read. Run the command again.")
        return data.replace(origin=self.subject)

    def read(self, path: Path) -> Dataset:
        raise NotImplementedError


class ImageFile(LocalFile):
    method_version = 2

    def read(self, path: Path) -> Dataset:
        return image_file_dataset(path)

    def seconds(self) -> float:
        return 1.0


class PurchaseLog(LocalFile):
    customer: str
    item: str
    classes: int = Field(ge=2, le=1000)
    size: int  # In bytes.

    def read(self, path: Path) -> Dataset:
        from epsilon_lab.engine.catalogue.transactions import purchase_dataset

        return purchase_dataset(path, customer=self.customer, item=self.item, classes=self.classes)

    def seconds(self) -> float:
        return 1.0 + self.size / 1e8


def file_source(
    path: Path, *, customer: str | None = None, item: str | None = None, classes: int | None = None
) -> Task[Dataset] | None:
    """The images in an .npz, or the Purchase recipe on a log. None if neither is asked for, as with a table."""
    is_log = customer is not None or item is not None or classes is not None
    if not is_log and path.suffix.lower() != ".npz":
        return None
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    file = {"path": str(path.absolute()), "version": stamp(path)}
    if not is_log:
        return ImageFile(**file)
    if not customer or not item:
        raise InputError("A transaction log needs both its customer column and its item column.")
    classes = DEFAULT_CLASSES if classes is None else classes
    return PurchaseLog.from_user(**file, customer=customer, item=item, classes=classes, size=path.stat().st_size)
