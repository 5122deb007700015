"""A table in the form that an import gives: a step, a missing value that matters, categories and a flag."""

import numpy as np

from epsilon_lab.engine.data.dataset import About, Dataset
from epsilon_lab.engine.jobs.task import Task


class Loans(Task[Dataset]):
    """The outcome is rare. With three classes, the third is told by the gap between two nearly equal numbers."""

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
        return Dataset(
            about=About(title="Loans", simulated=True),
            classes=("repaid", "lost", "sold")[: self.classes],
            labels=labels,
            features=flag[:, None].astype(np.float16),
            numbers=np.column_stack([np.where(unknown, np.nan, income), year, year + 0.6 * gap]),
            categories=(37 * region[:, None] % 256).astype(np.int16),
            category_width=256,
            people=np.arange(rows) // self.rows_each if self.rows_each > 1 else None,
        )
