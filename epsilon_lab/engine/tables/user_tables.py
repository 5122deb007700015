"""A user's table as a data set: the task that imports it, and the list of those saved."""

import hashlib
import json
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import model_validator

from epsilon_lab.engine.data.dataset import Dataset
from epsilon_lab.engine.data.description import Description
from epsilon_lab.engine.jobs.task import Results
from epsilon_lab.engine.records import AddedLater
from epsilon_lab.engine.tables.answers import Answers
from epsilon_lab.engine.tables.options import ColumnTypes
from epsilon_lab.engine.tables.uploads import ReadUpload, UploadReceipt

if TYPE_CHECKING:
    from epsilon_lab.engine.jobs.lab import Lab
    from epsilon_lab.engine.tables.importing import Imported


class ImportTable(ReadUpload[Dataset], Answers):
    """One that was saved on the page has the description that the user confirmed among its `options`."""

    title: str
    types: ColumnTypes = ()  # Corrections to the proposed types.
    proposed: Annotated[bool, AddedLater] = False  # A command's options lead to the description, with no --spec.
    train_size: Annotated[int | None, AddedLater] = None  # What the user chose to start from.

    method_version = 2

    @model_validator(mode="before")
    @classmethod
    def _with_the_same_rows(cls, fields: Any) -> Any:
        """What version 0.1.0 saved keeps its classes, and so its rows and results."""
        options = fields.get("options") if isinstance(fields, dict) else None
        saved_by_first = isinstance(options, dict) and "day_first" in options and "description" not in options
        return {"keep_lone_classes": True, **fields} if saved_by_first else fields

    @property
    def identity(self) -> str:
        """Tells saved tables apart, whatever else is saved or deleted.

        A new training size leaves it as it is, and so does a command's new try at the same label.
        """
        description = self.options.description
        named = [self.subject, self.title, self.label, description and description.model_dump(exclude_defaults=True)]
        return hashlib.sha256(json.dumps(named).encode()).hexdigest()[:12]

    def run(self, results: Results) -> Dataset:
        return self.examine(results).data

    def examine(self, results: Results) -> "Imported":
        from epsilon_lab.engine.tables.importing import import_table

        return import_table(self.upload.read(results, self.options, self.types), self.title, self)

    def confirmed(self, description: Description) -> "ImportTable":
        """Read by that description from now on, whatever a later version would propose."""
        proposed = not (self.options.description or self.merge or self.rest or self.sensitive)
        start = self if proposed else ImportTable(upload=self.upload, title=self.title)
        return start.replace(
            options=start.options.replace(description=description),
            label=description.label,
            person=description.person,
            find_person=False,
            proposed=proposed,
        )


def save_dataset(lab: "Lab", source: ImportTable) -> None:
    """List it on every page, beside the others from its file."""
    entry = UploadReceipt(digest=source.subject)
    receipt = lab[entry]
    if source not in receipt.datasets:
        others = [
            old for old in receipt.datasets if not (isinstance(old, ImportTable) and old.identity == source.identity)
        ]
        lab.put(entry, receipt.replace(datasets=(*others, source)))
