"""What the dashboard does before anyone asks, so that the first page has something to show."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from epsilon_lab.engine.catalogue.entries import CATALOGUE, DEFAULT
from epsilon_lab.engine.data.dataset import About, Describe
from epsilon_lab.engine.data.purchase import ITEMS, bits_dataset
from epsilon_lab.engine.explore.findings import estimate_tasks
from epsilon_lab.engine.imported import with_imports
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Priority
from epsilon_lab.engine.jobs.task import InMemory, Results, Task
from epsilon_lab.engine.records import Nothing
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.pipeline import fit, unpriced
from epsilon_lab.engine.training.recipes import DEFAULT_TRAIN_SIZE
from epsilon_lab.engine.training.settings import Settings
from epsilon_lab.engine.training.warm_up import ImportLibraries

_DEFAULT_DATA, _DEFAULT_CLASSES = Describe(source=CATALOGUE[DEFAULT].source), 10
_starting = threading.Lock()
_lab: Lab | None = None


class CompileDefault(ImportLibraries):
    """So that a worker's first real task does not wait for the compiler either."""

    def run(self, results: Results) -> Nothing:
        # Only shapes are compiled, so blank rows will do. The real ones may still be on their way.
        rows, scratch = np.arange(2 * DEFAULT_TRAIN_SIZE), InMemory()
        blank = bits_dataset(About(title=""), np.zeros((len(rows), ITEMS), np.uint8), rows % _DEFAULT_CLASSES)
        scratch.by_key[_DEFAULT_DATA.source.key] = blank
        run = Experiment(data=scratch.compute(_DEFAULT_DATA), settings=Settings(epochs=1))
        is_awaited = _DEFAULT_DATA not in results
        fit(run.recipe, blank, rows[:DEFAULT_TRAIN_SIZE], unpriced(run.schedule))
        return Nothing() if is_awaited else super().run(results)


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
                _lab.submit([DefaultEstimate()], "Preparing the first result", Priority.QUICK)
        return _lab
