"""Small data sets. They are tasks, so other processes import their module: it must stay light."""

import numpy as np

from epsilon_lab.engine.data.dataset import About, Dataset, Describe, Grouping
from epsilon_lab.engine.jobs.task import Task
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.settings import Settings


class HardToLearn(Task[Dataset]):
    """Rows in the group "easy" give their label away; those in "hard" have a random one. The last class has one row."""

    rows_per_person: int = 1
    group_names: tuple[str, str] = ("easy", "hard")

    def run(self, results):
        random, person = np.random.default_rng(0), np.arange(600 * self.rows_per_person) // self.rows_per_person
        labels, hard = random.integers(2, size=600), np.arange(600) % 2
        features = random.standard_normal((600, 200), np.float32) * hard[:, None]
        features[:, 0] = np.where(hard, 0, 20 * labels - 10)
        labels[0] = 2
        return Dataset(
            about=About(title="Made-up rows", simulated=True),
            classes=("no", "<b>yes</b>", "rare"),
            labels=labels[person],
            features=features[person].astype(np.float32),
            people=person if self.rows_per_person > 1 else None,
            groupings=(Grouping(name="kind", values=self.group_names, codes=hard[person]),),
        )


def experiment_on(lab, rows_per_person=1, **settings):
    card = lab.compute(Describe(source=HardToLearn(rows_per_person=rows_per_person)))
    return Experiment(data=card, settings=Settings(**settings))


class Planted(Task[Dataset]):
    """Easy classes show in their features. The others are noise, which a model can only learn by heart."""

    sizes: tuple[int, ...] = (100,) * 10
    easy: int = 0
    signal: float = 3

    def run(self, results):
        labels = np.repeat(np.arange(len(self.sizes)), self.sizes)
        features = np.random.default_rng(0).standard_normal((len(labels), 200), np.float32)
        features[labels < self.easy] = self.signal * np.eye(200)[labels[labels < self.easy]]
        about = About(title=f"Planted {self.easy}", simulated=True)
        return Dataset(about=about, classes=tuple("abcdefghij"), labels=labels, features=features)


class Blobs(Task[Dataset]):
    """Three classes that a linear model can tell apart."""

    title: str = "Blobs"
    first_cell: float = 0.0
    rows_each: int = 1

    def run(self, results):
        labels = np.arange(600) % 3
        features = (np.eye(3, 6)[labels] + np.random.default_rng(0).normal(0, 0.3, (600, 6))).astype(np.float32)
        features[0, 0] = self.first_cell
        people = np.arange(600) // self.rows_each if self.rows_each > 1 else None
        about = About(title=self.title)
        return Dataset(
            about=about, classes=tuple("abc"), labels=labels, features=features, feature_norm=3, people=people
        )
