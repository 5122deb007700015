"""Runs that a user has pinned, to compare them side by side."""

import hashlib
import time
from typing import Literal

from epsilon_lab.engine.data.dataset import DataCard
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.records import Record
from epsilon_lab.engine.training.experiment import Experiment

MOST_PINS = 8


class Pinned(Record):
    version: Literal[1] = 1
    pinned_at: float


class Pin(Task[Pinned]):
    """Holds settings, not figures: those are read from the store, so that a later attack shows up."""

    experiment: Experiment

    def run(self, results: Results) -> Pinned:
        raise InputError("This run is no longer pinned.")

    @property
    def subject(self) -> str:
        return _owner(self.experiment.data)

    @property
    def key(self) -> str:
        # Free of the method's version and of the recipes: an upgrade may hide results, but never what a user chose.
        # Its ending, like an upload's, keeps it when the cache is cleared.
        described = self.experiment.data.fingerprint + self.experiment.settings.model_dump_json(exclude_defaults=True)
        return f"Pin/{self.subject}/{hashlib.sha256(described.encode()).hexdigest()[:32]}-given"


def pinned(lab: Lab, data: DataCard) -> list[Experiment]:
    """On this data or others from the same file, oldest first."""
    found = [(entry.pinned_at, each) for each in lab.store.tasks(Pin, _owner(data)) if (entry := lab.get(each))]
    return [each.experiment for _, each in sorted(found, key=lambda pair: pair[0])]


def is_pinned(lab: Lab, experiment: Experiment) -> bool:
    return Pin(experiment=experiment) in lab


def pin(lab: Lab, experiment: Experiment) -> None:
    if is_pinned(lab, experiment):
        return
    if len(lab.store.keys(Pin, _owner(experiment.data))) >= MOST_PINS:
        raise InputError(f"At most {MOST_PINS} runs can be pinned for one data set. Unpin one first.")
    lab.put(Pin(experiment=experiment), Pinned(pinned_at=time.time()))


def unpin(lab: Lab, experiment: Experiment) -> None:
    lab.store.delete(Pin(experiment=experiment).key)


def _owner(data: DataCard) -> str:
    """The user's file where there is one, so that deleting it finds the pins even after its results were cleared."""
    return data.source.subject or data.origin
