"""What the dashboard does before anyone asks, so that the first page has something to show."""

import threading
from collections.abc import Sequence
from typing import Any

from epsilon_lab.engine.catalogue.entries import CATALOGUE, DEFAULT
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.explore.findings import estimate_tasks
from epsilon_lab.engine.imported import with_imports
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.task import InMemory, Results, Task
from epsilon_lab.engine.records import Nothing
from epsilon_lab.engine.training.experiment import Experiment, TrainModel
from epsilon_lab.engine.training.settings import Settings
from epsilon_lab.engine.training.warm_up import ImportLibraries

_DEFAULT_DATA = Describe(source=CATALOGUE[DEFAULT].source)
_starting = threading.Lock()
_lab: Lab | None = None


class CompileDefault(ImportLibraries):
    """So that a worker's first real task does not wait for the compiler either."""

    def run(self, results: Results) -> Nothing:
        card, rows = results.get(_DEFAULT_DATA), results.get(_DEFAULT_DATA.source)
        if card and rows:
            scratch = InMemory()
            scratch.by_key[card.source.key] = rows
            scratch.compute(TrainModel(experiment=Experiment(data=card, settings=Settings(epochs=1))))
        return super().run(results)


class DefaultEstimate(Task[Nothing]):
    def needs(self, results: Results) -> Sequence[Task[Any]]:
        card = results.get(_DEFAULT_DATA)
        return estimate_tasks(Experiment(data=card)) if card else [_DEFAULT_DATA]

    def run(self, results: Results) -> Nothing:
        return Nothing()


def dashboard_lab(workers: int | None = None) -> Lab:
    """The one lab of this server process. The first call starts it."""
    global _lab
    with _starting:
        if _lab is None:
            _lab = Lab(workers=workers, warm_up=CompileDefault()).serve()
            if _DEFAULT_DATA not in with_imports(_lab):
                _lab.submit([DefaultEstimate()], "Preparing the first result")
        return _lab
