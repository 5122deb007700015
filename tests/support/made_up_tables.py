"""A table in the form that an import gives: a step, a missing value that matters, categories and a flag."""

import numpy as np

from epsilon_lab.engine.data.dataset import About, Dataset
from epsilon_lab.engine.data.description import Description
from epsilon_lab.engine.jobs.task import Task
from epsilon_lab.engine.measures.bands import Bands
from epsilon_lab.engine.tables.rows import encode_rows, input_columns

FEW_ROWS = 200


class Loans(Task[Dataset]):
    """The outcome is rare. With three classes, the third is told by the gap between two nearly equal numbers.

    With none, the label is the amount lost, which has a long tail and is often 0.
    """

    people: int = 4000
    rows_each: int = 1
    classes: int = 2

    def run(self, results):
        random, rows = np.random.default_rng(0), self.people * self.rows_each
        income, year, gap = random.lognormal(10, 1, rows), random.normal(2020, 3, rows), random.normal(0, 1, rows)
        region, flag = random.integers(8, size=rows), random.random(rows) < 0.3
        unknown = random.random(rows) < 0.1
        odds = -4.5 + 3 * (np.abs(year - 2020) > 4) + 2 * (region == 5) + 1.5 * flag + 2.5 * unknown
        labels = (random.logistic(size=rows) < odds).astype(np.int32)
        labels[(gap > 0.5) & (self.classes > 2)] = 2
        if not self.classes:
            labels = 100 * np.maximum(odds + 4.5, 0) * random.lognormal(0, 0.4, rows)
        return Dataset(
            about=About(title="Loans", simulated=True),
            bands=None if self.classes else Bands.of(labels),
            classes=("repaid", "lost", "sold")[: self.classes],
            labels=labels,
            features=flag[:, None].astype(np.float16),
            numbers=np.column_stack([np.where(unknown, np.nan, income), year, year + 0.6 * gap]),
            categories=(37 * region[:, None] % 256).astype(np.int16),
            category_width=256,
            people=np.arange(rows) // self.rows_each if self.rows_each > 1 else None,
        )


def described(name):
    columns = [{"name": name, "type": "number"}, {"name": "y", "type": "category", "role": "label"}]
    return Description(classes=[{"name": each} for each in "abc"], columns=columns)


class EveryKindOfColumn(Task[Dataset]):
    seed: int = 0
    images: bool = False

    def run(self, results):
        random = np.random.default_rng(self.seed)
        labels = random.integers(3, size=FEW_ROWS)
        data = Dataset(about=About(title=f"Draw {self.seed}"), classes=tuple("abc"), labels=labels, features=labels)
        if self.images:
            return data.replace(features=random.integers(256, size=(FEW_ROWS, 14, 14, 3), dtype=np.uint8))
        numbers = np.column_stack([random.normal(500 + 40 * labels, 30), np.full(FEW_ROWS, np.nan)])
        return data.replace(
            features=random.normal(labels[:, None], 1, (FEW_ROWS, 2)).astype(np.float32),
            feature_norm=4,
            numbers=numbers,
            categories=random.integers(8, size=(FEW_ROWS, 1)),
            category_width=8,
            description=described("x"),
        )


def encoded(description, table):
    return encode_rows(description, input_columns(description, table), np.arange(len(table)))
