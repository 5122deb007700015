"""What the Data page shows of a file before it becomes a data set."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from epsilon_lab.engine.jobs.progress import report_progress
from epsilon_lab.engine.jobs.task import DerivedTask, Results, Task
from epsilon_lab.engine.records import Record
from epsilon_lab.engine.tables.options import ColumnType, ReadOptions
from epsilon_lab.engine.tables.uploads import ReadUpload
from epsilon_lab.engine.tables.user_tables import ImportTable

_PREVIEW_ROWS, _PREVIEW_LETTERS = 20, 80


class ColumnPreview(Record):
    name: str
    type: ColumnType
    cells: tuple[str, ...]
    missing: int
    identifier: str  # Why it looks like one, if it does.


class Preview(Record):
    rows: int
    options: ReadOptions  # What the reader chose.
    sheets: tuple[str, ...]
    notes: tuple[str, ...]
    columns: tuple[ColumnPreview, ...]
    label: str | None  # Proposals.
    person: str | None


class PreviewTable(ReadUpload[Preview]):
    def run(self, results: Results) -> Preview:
        from epsilon_lab.engine.tables import roles

        table = self.upload.read(results, self.options)
        columns: list[ColumnPreview] = []
        for column in table.columns:
            report_progress(0.3 + 0.7 * len(columns) / len(table.columns))
            columns.append(
                ColumnPreview(
                    name=column.name,
                    type=column.type,
                    cells=tuple(text[:_PREVIEW_LETTERS] for text in column.texts(_PREVIEW_ROWS)),
                    missing=column.count_missing(),
                    identifier=roles.why_identifier(column),
                )
            )
        label, person = roles.propose_label(table), roles.propose_person(table)
        orders = (column.read("date").day_first for column in table.columns if column.type == "date")
        day_first = next((order for order in orders if order is not None), self.options.day_first)
        return Preview(
            rows=len(table),
            options=table.options.replace(day_first=day_first),
            sheets=table.sheets,
            notes=table.notes,
            columns=tuple(columns),
            label=label.name if label else None,
            person=person.name if person and person is not label else None,
        )


class Profile(Record):
    rows: int
    people: int | None
    rows_per_person: tuple[tuple[int, int], ...]  # Pairs of a number of rows and how many people have that many.
    classes: tuple[str, ...]
    class_counts: tuple[int, ...]
    columns: int  # That the model sees.
    duplicates: int
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    encoding: str


class ProfileTable(DerivedTask[Profile]):
    """Imports the table without keeping it, so trying out answers does not fill the disk."""

    source: ImportTable

    local = True

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return self.source.needs(results)

    def run(self, results: Results) -> Profile:
        data, columns, duplicates, warnings = self.source.examine(results)
        rows_each = np.bincount(data.people) if data.people is not None else np.zeros(0, int)
        sizes, people = np.unique(rows_each, return_counts=True)
        return Profile(
            rows=len(data.labels),
            people=len(rows_each) or None,
            rows_per_person=tuple(zip(sizes.tolist(), people.tolist(), strict=True)),
            classes=data.classes,
            class_counts=tuple(np.bincount(data.labels).tolist()),
            columns=columns,
            duplicates=duplicates,
            warnings=warnings,
            notes=tuple(note for note in data.about.notes if note not in warnings),
            encoding=data.about.encoding,
        )

    def seconds(self) -> float:
        return 1.0
