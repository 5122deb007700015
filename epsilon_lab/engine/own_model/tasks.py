"""A user's own model as tasks: handing out the splits, and auditing the file that comes back."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import ValidationError

from epsilon_lab.engine.attacks.direct import Models
from epsilon_lab.engine.attacks.registry import ATTACKS
from epsilon_lab.engine.data.dataset import About
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.own_model.results import Audit, Source, giving_out_less
from epsilon_lab.engine.own_model.splits import DEFAULT_SHADOWS
from epsilon_lab.engine.records import AddedLater, Array, Nothing, Record
from epsilon_lab.engine.tables.uploads import Content, ReadUpload, Upload
from epsilon_lab.engine.tables.user_tables import ImportTable

SAVED_OPENING = b'{"format":"epsilon-lab-audit"'
_UNREADABLE = "This saved audit is damaged, or comes from a newer Epsilon Lab. Save it again."
SPLITS_OPENING = b"row,target,shadow_1,"


class SplitsFile(Record):
    data: Array  # uint8.
    notes: tuple[str, ...]
    amount: bool = False


class HandOutSplits(Task[SplitsFile]):
    table: ImportTable
    member: str | None = None  # The column that marks the rows which an existing model was trained on.
    shadows: int = DEFAULT_SHADOWS
    seed: int = 0
    sensitive: tuple[str, ...] = ()  # Besides those that the description marks.

    local = True

    @property
    def subject(self) -> str:
        return self.table.subject

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return [self.table.upload]

    def run(self, results: Results) -> SplitsFile:
        from epsilon_lab.engine.own_model.splits_file import write_splits

        table = self.table.upload.read(results, self.table.options, self.table.types)
        content, notes, amount = write_splits(table, self.table, self.member, self.shadows, self.seed, self.sensitive)
        return SplitsFile(data=Content.of(content).data, notes=tuple(notes), amount=amount)


class BroughtAsPredictions(ReadUpload[Nothing]):
    """Marks a file, so that it is opened as predictions again even if they were refused."""

    def run(self, results: Results) -> Nothing:
        return Nothing()


class AuditPredictions(ReadUpload[Audit]):
    """Of one model's predictions, of those of its shadows too, or of an audit that was saved from Python."""

    splits: Upload | None = None
    groups: tuple[str, ...] = ()  # Tested besides the columns that look like groups.
    labels_only: bool = False  # The model gives out just its decision, although the file has scores.
    remedies: bool = False
    amount: Annotated[bool | None, AddedLater] = None  # Needed where the predictions could be amounts or classes.

    method_version = 3
    shareable = True

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        # The plain audit first: the remedies stand beside its very figures.
        return [self.upload, *filter(None, [self.splits]), *[self.replace(remedies=False)] * self.remedies]

    def run(self, results: Results) -> Audit:
        from epsilon_lab.engine.own_model.misfits import refuse_reversed_membership

        if (content := results[self.upload]).data[: len(SAVED_OPENING)].tobytes() == SAVED_OPENING:
            return self._saved(content)
        models, fields = self._models(results)
        models = models.serving("labels") if self.labels_only else models
        if self.remedies:
            audit = results[self.replace(remedies=False)]
            return audit.replace(remedies=(audit.as_remedy(), *giving_out_less(models)))
        audit = Audit.of(models, **fields)
        refuse_reversed_membership(models.target, models.label_groups, audit.leakage)
        return audit

    def seconds(self) -> float:
        return 3.0 if self.splits else 1.0

    def _models(self, results: Results) -> tuple[Models, dict[str, Any]]:
        from epsilon_lab.engine.own_model.predictions import read_predictions
        from epsilon_lab.engine.own_model.returned import read_returned
        from epsilon_lab.engine.own_model.splits_file import read_splits

        table = self.upload.read(results, self.options)
        if self.splits is None and is_of_several_models(column.name for column in table.columns):
            raise InputError("These are the predictions of several models. Give their splits too, with --splits.")
        if self.splits is None:
            models, others, notes = read_predictions(table, self.groups, self.amount)
            people, trained = models.target.people, models.target.member
        elif self.groups:
            raise InputError("With splits, every column of the table that has up to 20 values is tested as a group.")
        else:
            given = read_splits(self.splits.read(results))
            if self.amount not in (None, given.amounts is not None):
                raise InputError("The splits say whether the label is an amount. To change that, make them again.")
            models, others, notes = read_returned(table, given), (), table.notes
            people, trained = given.people, given.splits.trains_on[0]
        source = Source(
            data=About(title="A file of predictions", person_column=None if people is None else "person"),
            fingerprint=self.upload.digest,
            rows=len(trained),
            people=None if people is None else len(np.unique(people)),
            train_size=trained.sum() if people is None else len(np.unique(people[trained])),
        )
        return models, {"source": source, "notes": notes, "other_columns": others}

    def _saved(self, content: Content) -> Audit:
        if self.splits or self.groups or self.labels_only:
            raise InputError("This audit is finished. To change what is tested, run epsilon_lab.audit again.")
        try:
            audit = Audit.model_validate_json(content.data.tobytes())
        except ValidationError:
            raise InputError(_UNREADABLE) from None
        if not (audit.source.computed_in_python and {*audit.leakage.attacks, *audit.leakage.not_run} <= ATTACKS.keys()):
            raise InputError(_UNREADABLE)
        return audit


def mark_as_predictions(lab: Lab, upload: Upload) -> Upload:
    if (mark := BroughtAsPredictions(upload=upload)) not in lab:
        lab.put(mark, Nothing())
    return upload


def predictions_in(lab: Lab) -> set[str]:
    """The digests of the files that hold some. Those that an earlier version stored have no mark."""
    return {key.split("/")[1] for kind in (BroughtAsPredictions, AuditPredictions) for key in lab.store.keys(kind)}


def is_of_several_models(columns: Iterable[str]) -> bool:
    names = {name.strip().casefold() for name in columns}
    return {"model", "row"} <= names and not {"member", "label"} <= names
