"""Training a table's final model in the caller's process. Of the table, only the ledger's hashes reach the disk."""

from typing import Any

from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.jobs.disk import default_home
from epsilon_lab.engine.jobs.task import InMemory
from epsilon_lab.engine.ledger.book import Book
from epsilon_lab.engine.shipping.training import TrainFinal, check_cap
from epsilon_lab.engine.tables.uploads import hold_upload
from epsilon_lab.engine.tables.user_tables import ImportTable
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.settings import Settings


def train_table(content: bytes, settings: Settings, **reading: Any) -> tuple[bytes, tuple[str, ...]]:
    """The model's file, and the notes on its table. `reading` holds the fields of an `ImportTable`."""
    results, book = InMemory(), Book(default_home())
    upload = hold_upload(results, content)
    card = results.compute(Describe(source=settings.family.source(ImportTable.from_user(upload=upload, **reading))))
    task = TrainFinal.of(Experiment(data=card, settings=settings))
    results.compute(task.calibration)
    results.compute(task.people)
    check_cap(book, results, task)
    trained = results.compute(task)
    with book.charging(task.entry(results)):
        return trained.data.tobytes(), card.about.notes
