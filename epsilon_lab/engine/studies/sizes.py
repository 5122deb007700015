"""Studies of how the number of rows in a class bears on accuracy and leakage."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

import numpy as np

from epsilon_lab.engine.attacks.results import ClassResult
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.task import Task
from epsilon_lab.engine.phrases import at, joined, listed
from epsilon_lab.engine.studies.conclusions import in_points
from epsilon_lab.engine.studies.experiments import ExperimentStudy, Row, Run, spread
from epsilon_lab.engine.studies.measurement import Measure, Measurement
from epsilon_lab.engine.studies.study import Line
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.family import Family
from epsilon_lab.engine.training.recipes import SHARES_OF_DATA

USEFUL = 0.8  # The original study calls this share of the accuracy useful. A share of the gain is stricter.
FEWEST_ROWS, MOST_ROWS = 100, 30_000


def most_exposed(classes: Sequence[ClassResult]) -> list[ClassResult]:
    """Up to a tenth of the classes. By the interval's lower end, so that small, noisy ones do not win by luck."""
    flagged = [one for one in classes if one.exposed]
    return sorted(flagged, key=lambda one: -one.advantage.low if one.advantage else 0)[: _tenth(classes)]


class ClassSizes(ExperimentStudy):
    title = "Class sizes"
    question = "Are the smallest classes the most exposed?"
    reported = "The smallest classes were not the most exposed."
    default_data = "purchase100-sim"
    varies = ("epsilon",)

    @classmethod
    def accepts(cls, family: Family) -> bool:
        return True

    def runs(self, bases: Sequence[Experiment]) -> Iterator[Run]:
        yield Run(bases[0].vary(epsilon=None))

    def measure(self, run: Run) -> Task[Measurement]:
        return Measure(experiment=run.experiment, shadows=self.shadows, per_class=True)

    def table(self, rows: Sequence[Row]) -> list[Line]:
        return [
            {
                "data": row.data,
                "simulated": row.simulated,
                "class": one.label,
                "training_rows": one.members,
                **spread("advantage", one.advantage),
                "chance": one.chance,
                "exposed": one.exposed,
                "most_exposed": one in marked,
            }
            for row in rows
            for marked in [most_exposed(row.attack.per_class)]
            for one in row.attack.per_class
        ]

    def conclude(self, rows: Sequence[Row]) -> str:
        classes = [one for one in rows[0].attack.per_class if one.advantage]
        marked = most_exposed(classes)
        if not marked:
            return "No class was shown to leak beyond chance, even without DP, so size has nothing to explain here."
        sizes = [one.members for one in classes]
        correlation, clear = _rank_correlation(sizes, [one.advantage.value for one in classes if one.advantage])
        trend = "Smaller classes leak more" if correlation < 0 else "Larger classes leak more"
        count = _tenth(classes)
        among = sum(one.members <= sorted(sizes)[count - 1] for one in marked)
        return (
            f"{trend if clear else 'Class size does not clearly predict leakage'} without DP. Of the {len(marked)} "
            f"most exposed, {among} {'is' if among == 1 else 'are'} among the {count} smallest.\nMost exposed: "
            f"{listed([one.label for one in marked])}. Across {len(classes)} classes, the rank correlation of size and "
            f"leakage is {correlation:.2f}."
        ).replace(" -0.", " −0.")


class RowsPerClass(ExperimentStudy):
    title = "Rows per class"
    question = "How many training rows per class does each epsilon need?"
    reported = "At ε = 1, 1,000 rows per class were enough and 100 were not. The rest was left open."
    default_recipe = "tuned"
    varies = ("epsilon",)

    def runs(self, bases: Sequence[Experiment]) -> Iterator[Run]:
        [base] = bases
        classes = len(base.data.classes)
        available = base.data.units // SHARES_OF_DATA[base.settings.design]
        most = (
            base.settings.train_size or (min(available, MOST_ROWS) if self.full else base.recipe.train_size)
        ) // classes
        grid = (10, 20, 50, 100, 200, 500, 1000, 2000, 5000) if self.full else (10, 30, 100, 300, 1000)
        sizes = [size for size in grid if size * classes >= FEWEST_ROWS and size <= most / 1.25]
        if not sizes:
            raise InputError(f"This study needs more rows: the model can train on only {most} per class.")
        for size in [*sizes, most]:
            for epsilon in (0.1, 0.3, 1, 3, 10, None) if self.full else (0.1, 1, 10, None):
                yield Run(base.vary(epsilon=epsilon, train_size=size * classes), x=size)

    def line(self, row: Row) -> Line:
        return {"rows_per_class": row.x, **super().line(row)}

    def conclude(self, rows: Sequence[Row]) -> str:
        epsilons = sorted({row.epsilon for row in rows if row.epsilon}, reverse=True)
        fewest = {epsilon: fewest_useful([row for row in rows if row.epsilon == epsilon]) for epsilon in epsilons}
        enough = [f"{size:,.0f} {at(epsilon)}" for epsilon, size in fewest.items() if size]
        never = [f"{epsilon:g}" for epsilon, size in fewest.items() if not size]
        goal = f"{USEFUL:.0%} of what the model learns without DP"
        if enough:
            answer = f"To keep {goal}, it took {joined(enough)}.".replace(" at ε", " rows per class at ε", 1)
            answer += f" At ε = {joined(never)}, even {rows[-1].x:,.0f} were not enough." if never else ""
        else:
            answer = f"At no ε tried did {rows[-1].x:,.0f} rows per class clearly keep {goal}."
        small, *_, large = (row for row in rows if row.epsilon is None)
        return (
            f"{answer}\nWithout DP the leakage is {in_points(small.attack.advantage)} with {small.x:,.0f} "
            f"rows per class and {in_points(large.attack.advantage)} with {large.x:,.0f}."
        )


def fewest_useful(rows: Sequence[Row]) -> float | None:
    """The size from which on every model keeps enough, by the lower end of its interval. Rows are in order of size."""
    useful = list(takewhile(lambda row: (kept := row.found.utility.kept) and kept.low >= USEFUL, reversed(rows)))
    return useful[-1].x if useful else None


def _tenth(classes: Sequence[ClassResult]) -> int:
    return max(1, min(3, len(classes) // 3), len(classes) // 10)


def _rank_correlation(first: Sequence[float], second: Sequence[float]) -> tuple[float, bool]:
    """Spearman's, and whether a permutation test finds it at the 5% level."""
    from scipy import stats

    if len(set(first)) == 1 or len(set(second)) == 1:
        return 0.0, False
    shuffles = stats.PermutationMethod(n_resamples=2000, rng=np.random.default_rng(0))
    found = stats.pearsonr(stats.rankdata(first), stats.rankdata(second), method=shuffles)
    return float(found.statistic), bool(found.pvalue < 0.05)
