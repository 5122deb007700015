"""What the Data page shows of a file before it becomes a data set."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from epsilon_lab.engine.data.description import ColumnType, Description, LabelKind
from epsilon_lab.engine.jobs.progress import report_progress
from epsilon_lab.engine.jobs.task import DerivedTask, Results, Task
from epsilon_lab.engine.records import Record
from epsilon_lab.engine.tables.options import ReadOptions
from epsilon_lab.engine.tables.uploads import ReadUpload
from epsilon_lab.engine.tables.user_tables import ImportTable

if TYPE_CHECKING:
    from epsilon_lab.engine.tables.columns import Column

_PREVIEW_ROWS, _PREVIEW_LETTERS = 20, 80
_MOST_VALUES = 50


class ColumnPreview(Record):
    name: str
    type: ColumnType
    cells: tuple[str, ...]
    missing: int
    identifier: str  # Why it looks like one, if it does.
    values: tuple[str, ...]  # As a label, if there are few enough to merge by hand.
    label_kind: LabelKind = "classes"


class Preview(Record):
    rows: int
    options: ReadOptions  # What the reader chose.
    sheets: tuple[str, ...]
    notes: tuple[str, ...]
    columns: tuple[ColumnPreview, ...]
    label: str | None  # Proposals.
    person: str | None
    people_in_doubt: tuple[str, ...]  # With any, the user must say who is a person.


class PreviewTable(ReadUpload[Preview]):
    method_version = 3

    def run(self, results: Results) -> Preview:
        from epsilon_lab.engine.tables import labels, roles
        from epsilon_lab.engine.tables.people import find_candidates

        table = self.upload.read(results, self.options)
        people = find_candidates(table, besides=list(filter(None, [labels.named_label(table)])))
        label = labels.propose_label(table, besides=people.identifiers)
        columns: list[ColumnPreview] = []
        for column in table.columns:
            report_progress(0.3 + 0.7 * len(columns) / len(table.columns))
            columns.append(
                ColumnPreview(
                    name=column.name,
                    type=column.type,
                    cells=tuple(text[:_PREVIEW_LETTERS] for text in column.texts(_PREVIEW_ROWS)),
                    missing=int(column.missing.sum()),
                    identifier=roles.why_identifier(column) or "it may name people" * (column in people.identifiers),
                    values=column.classes.names if _has_few_values(column) else (),
                    label_kind=labels.label_kind(column),
                )
            )
        orders = (column.read("date").day_first for column in table.columns if column.type == "date")
        day_first = next((order for order in orders if order is not None), self.options.day_first)
        return Preview(
            rows=len(table),
            options=table.options.replace(day_first=day_first),
            sheets=table.sheets,
            notes=table.notes,
            columns=tuple(columns),
            label=label.name if label else None,
            person=people.columns[0].name if people.clear else None,
            people_in_doubt=() if people.clear else tuple(column.name for column in people.columns),
        )


def _has_few_values(column: "Column") -> bool:
    from epsilon_lab.engine.tables import roles

    # The first cells rule out most columns without counting all.
    return len(set(column.texts(4 * _MOST_VALUES))) <= _MOST_VALUES and roles.distinct_cells(column) <= _MOST_VALUES


class Profile(Record):
    rows: int
    people: int | None
    rows_per_person: tuple[tuple[int, int], ...]  # Pairs of a number of rows and how many people have that many.
    classes: tuple[str, ...]  # Or the bands of an amount.
    class_counts: tuple[int, ...]
    description: Description
    duplicates: int
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    encoding: str


class ProfileTable(DerivedTask[Profile]):
    """Imports the table without keeping it, so trying out answers does not fill the disk."""

    source: ImportTable

    local = True
    method_version = 3

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return self.source.needs(results)

    def run(self, results: Results) -> Profile:
        data, description, duplicates, warnings = self.source.examine(results)
        rows_each = np.bincount(data.people) if data.people is not None else np.zeros(0, int)
        sizes, people = np.unique(rows_each, return_counts=True)
        groups = data.label_groups
        return Profile(
            rows=len(data.labels),
            people=len(rows_each) or None,
            rows_per_person=tuple(zip(sizes.tolist(), people.tolist(), strict=True)),
            classes=groups.values,
            class_counts=groups.counts,
            description=description,
            duplicates=duplicates,
            warnings=warnings,
            notes=tuple(note for note in data.about.notes if note not in warnings),
            encoding=data.about.encoding,
        )

    def seconds(self) -> float:
        return 1.0
