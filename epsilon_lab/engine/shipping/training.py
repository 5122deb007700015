"""Training the model that leaves, and entering it in the ledger before anyone can have it."""

import hashlib
import json
import secrets
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from epsilon_lab.engine.catalogue.local import PurchaseLog
from epsilon_lab.engine.data.dataset import Dataset
from epsilon_lab.engine.data.features import original
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.ledger.book import Book
from epsilon_lab.engine.ledger.entries import Entry
from epsilon_lab.engine.ledger.standing import Standing
from epsilon_lab.engine.phrases import rounded_up
from epsilon_lab.engine.privacy.calibration import Calibrate
from epsilon_lab.engine.records import as_in_key
from epsilon_lab.engine.shipping.forms import Columns, Features
from epsilon_lab.engine.shipping.images import Images
from epsilon_lab.engine.shipping.model_file import SUFFIX, Form, ModelFile, sha256_of
from epsilon_lab.engine.shipping.people import MarkPeople
from epsilon_lab.engine.tables.uploads import Content, store_upload
from epsilon_lab.engine.training.experiment import Experiment, ExperimentTask, TrainModel
from epsilon_lab.engine.training.fitted import PrivacySpent
from epsilon_lab.engine.training.pipeline import fit, split_for

_NOT_PRIVATE = (
    "A model without DP is as sensitive as its rows, so it cannot be taken away. Give an epsilon, and a model that "
    "takes one."
)
_FROM_A_LOG = (
    "The items and classes of a transaction log come from customers whom epsilon does not cover. To ship a model, make "
    "a table with one column for each item and a label of your own."
)


class TrainFinal(ExperimentTask[Content]):
    """The model's file. It is no model that was measured or attacked: those saw fewer people, and other noise."""

    draw: str  # Random, so that no stored result stands in for a new model.

    local = True  # It may need this machine's MobileNet.
    cold_seconds = TrainModel.cold_seconds

    @classmethod
    def of(cls, experiment: Experiment, draw: str | None = None) -> Self:
        """On all the people, unless the settings give a size."""
        if experiment.calibration is None:
            raise InputError(_NOT_PRIVATE)
        if isinstance(experiment.data.source, PurchaseLog):
            raise InputError(_FROM_A_LOG)
        size = experiment.settings.train_size or experiment.data.units
        return cls(experiment=experiment.vary(train_size=size), draw=draw or secrets.token_hex(16))

    @property
    def calibration(self) -> Calibrate:
        assert self.experiment.calibration
        return self.experiment.calibration

    @property
    def people(self) -> MarkPeople:
        return MarkPeople.of(self.experiment.data)

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return [self.experiment.data.source, original(self.experiment.data.source), self.calibration]

    def run(self, results: Results) -> Content:
        recipe, card, budget = self.experiment.recipe, self.experiment.data, results[self.calibration]
        data = results[card.source]
        rows, member = split_for(recipe, data)
        # The exact delta, and the epsilon that the accountant found, would give away the number of people.
        stated = PrivacySpent(epsilon=self.calibration.epsilon, delta=rounded_up(budget.delta, 1))
        model = ModelFile(
            format="epsilon-lab-model",
            unit=card.unit,
            simulated=card.about.simulated,
            form=self._form(data, results),
            fitted=fit(recipe, data, rows[member], budget).replace(privacy=stated),
        )
        return Content.of(model.as_bytes())

    def seconds(self) -> float:
        return TrainModel(experiment=self.experiment).seconds()

    def memory(self) -> int:
        return TrainModel(experiment=self.experiment).memory()

    def entry(self, results: Results) -> Entry:
        """`results` must hold this task and `people`."""
        budget, card = results[self.calibration], self.experiment.data
        return Entry(
            kind="model",
            table=card.about.title,
            epsilon=self.calibration.epsilon,
            delta=budget.delta,
            budget=budget,
            unit=card.unit,
            release=sha256_of(results[self].data.tobytes()),
            trained=training_hash(self.experiment),
            marks=results[self.people],
        )

    def _form(self, data: Dataset, results: Results) -> Form:
        if data.description:
            return Columns()
        if results[original(source := self.experiment.data.source)].features.ndim > 2:
            return Images.of(source, results)
        return Features.from_user(type=data.features.dtype.name)


class Shipped(NamedTuple):
    entry: Entry
    content: bytes
    standing: Standing  # With this model.


def training_hash(experiment: Experiment) -> str:
    """Equal for models of the same rows, columns and settings. A report finds by it the models that it describes."""
    plain = [as_in_key(experiment.vary(seed=0, replicate=0, design="paired")), sorted(experiment.data.about.inputs)]
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:32]


def check_cap(book: Book, results: Results, task: TrainFinal) -> None:
    """Before training. `results` must hold the task's `calibration` and `people`."""
    book.check(results[task.people], results[task.calibration])


def ship(lab: Lab, task: TrainFinal) -> Shipped:
    """Charge for the finished model, and keep it among the user's files, so that having it again costs nothing."""
    entry, content = task.entry(lab), lab[task].data.tobytes()
    with Book.of(lab).charging(entry) as standing:
        store_upload(lab, entry.release[:12] + SUFFIX, content)
    lab.store.delete(task.key)
    return Shipped(entry, content, standing)
