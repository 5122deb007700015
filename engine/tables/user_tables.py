"""A user's table as a data set: the task that imports it, and the list of those saved."""

from typing import TYPE_CHECKING

from epsilon_lab.engine.data.dataset import Dataset
from epsilon_lab.engine.jobs.task import Results
from epsilon_lab.engine.tables.options import ColumnTypes
from epsilon_lab.engine.tables.uploads import ReadUpload, UploadReceipt

if TYPE_CHECKING:
    from epsilon_lab.engine.jobs.lab import Lab
    from epsilon_lab.engine.tables.importing import Imported


class ImportTable(ReadUpload[Dataset]):
    title: str
    types: ColumnTypes = ()  # Corrections to the proposed types.
    label: str | None = None
    person: str | None = None
    find_person: bool = False  # Without a `person`, use a column that seems to name people.
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()  # Used although they look like identifiers.

    def run(self, results: Results) -> Dataset:
        return self.examine(results).data

    def examine(self, results: Results) -> "Imported":
        from epsilon_lab.engine.tables.importing import import_table

        table = self.upload.read(results, self.options, self.types)
        return import_table(
            table,
            title=self.title,
            label=self.label,
            person=self.person,
            find_person=self.find_person,
            drop=self.drop,
            keep=self.keep,
        )


def save_dataset(lab: "Lab", source: ImportTable) -> None:
    """List it on every page, in place of one from the same file with the same title."""
    entry = UploadReceipt(digest=source.subject)
    receipt = lab[entry]
    if source not in receipt.datasets:
        others = [old for old in receipt.datasets if isinstance(old, ImportTable) and old.title != source.title]
        lab.put(entry, receipt.replace(datasets=(*others, source)))
