"""Who is in a data set, in the form that the ledger compares."""

from collections.abc import Sequence
from typing import Any, Self

from epsilon_lab.engine.catalogue.entries import is_catalogued
from epsilon_lab.engine.data.dataset import DataCard
from epsilon_lab.engine.jobs.task import DerivedTask, Results, Task
from epsilon_lab.engine.ledger.entries import Marks
from epsilon_lab.engine.tables.user_tables import ImportTable


class MarkPeople(DerivedTask[Marks]):
    data: DataCard

    local = True  # It reads the raw file, with its identifiers.

    @classmethod
    def of(cls, data: DataCard) -> Self:
        """Two files with the same fingerprint may name other people, so the key has the source too."""
        return cls(source=data.source, data=data)

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return [self.source.upload] if isinstance(self.source, ImportTable) else []

    def run(self, results: Results) -> Marks:
        from epsilon_lab.engine.ledger.marks import marks_of

        source, description = self.source, self.data.description
        if not (isinstance(source, ImportTable) and description):
            return Marks(whole=self.data.origin, catalogued=is_catalogued(source))
        table = source.upload.read(results, source.options.replace(description=description))
        types = {each.name: each.type for each in description.columns if each.role == "input"}
        person = table.column(description.person) if description.person else None
        return marks_of(table, description.label, types, person)

    def seconds(self) -> float:
        return 0.1 + self.data.rows * len(self.data.about.inputs) * 3e-7
