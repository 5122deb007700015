"""Studies that set a few data sets or settings side by side."""

from collections.abc import Iterator, Sequence

from epsilon_lab.engine.catalogue.entries import CATALOGUE
from epsilon_lab.engine.data.dataset import Dataset
from epsilon_lab.engine.jobs.task import Task
from epsilon_lab.engine.phrases import GAIN, at, at_epsilon, ceiling_points, joined, points
from epsilon_lab.engine.records import Interval
from epsilon_lab.engine.studies.conclusions import any_differ, clearly_above, in_points
from epsilon_lab.engine.studies.experiments import Case, ExperimentStudy, Row, Run, private_epsilon
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.families import offered
from epsilon_lab.engine.training.settings import Settings

_SUMMARY: list[tuple[tuple[str, ...], str]] = [
    (("purchase10", "purchase10-sim"), "mlp"),
    (("purchase100", "purchase100-sim"), "mlp"),
    (("cifar10",), "mobilenet"),
    (("cifar100",), "pca-mlp"),
]


class Summary(ExperimentStudy):
    title = "Summary"
    question = "What does DP cost and what does it buy, on each data set?"
    reported = "At ε = 1, about 1,000 rows per class keep over 80% of the accuracy with almost no leak; 100 do not."
    across_data = True

    @classmethod
    def cases_for(cls, source: Task[Dataset], settings: Settings) -> Sequence[Case]:
        """The chosen data, then those of the original study's four data sets that need no download."""
        cases = [Case.of(source, settings)]
        for names, model in _SUMMARY:
            entry = next((CATALOGUE[name] for name in names if CATALOGUE[name].at_hand), None)
            if entry and entry.source != cases[0].original.source:
                cases.append(Case.of(entry.source, settings.replace(model=model, hidden=None)))
        return cases

    def runs(self, bases: Sequence[Experiment]) -> Iterator[Run]:
        for base in bases:
            for epsilon in (None, private_epsilon(base)):
                yield Run(base.vary(epsilon=epsilon), base.family.title)

    def conclude(self, rows: Sequence[Row]) -> str:
        plain, private = rows[::2], rows[1::2]
        chosen, *others = private
        answer = f"keeps {_kept(chosen)}" if chosen.found.utility.kept else f"has nothing to keep on {chosen.data}"
        elsewhere = [_kept(row) for row in others if row.found.utility.kept]
        beside = f"It keeps {joined(elsewhere)}. " if elsewhere else ""
        leaky = [row.data for row in private if row.found.leak_detected]
        most = [max(row.attack.advantage.value for row in side) for side in (plain, private)]
        return (
            f"{at_epsilon(private[0].epsilon)} the model {answer}.\n"
            f"{beside}"
            f"The largest attack advantage is {points(most[0])} points without DP and {points(most[1])} with it, where "
            f"{'a leak was still detected on ' + joined(leaky) if leaky else 'no leak was detected'}."
        )


class EpochsAndModels(ExperimentStudy):
    title = "Epochs and models"
    question = "Does shorter training, or another model, leak less?"
    reported = "Fewer epochs leak less."
    varies = ("epsilon",)

    @classmethod
    def cases_for(cls, source: Task[Dataset], settings: Settings) -> Sequence[Case]:
        second = next(each for each in offered(images=settings.family.images) if each is not settings.family)
        other = settings.replace(model=second.name, hidden=None)
        return [Case.of(source, settings), Case.of(source, other)]

    def runs(self, bases: Sequence[Experiment]) -> Iterator[Run]:
        for epsilon in (None, 1000, 100, 10, 1, 0.1, 0.01) if self.full else (None, 10, 1, 0.1):
            for base in bases:
                usual = base.recipe.epochs
                for epochs in sorted([usual, 15 if usual == 100 else 100]):
                    name = f"{base.family.title}, {epochs} epochs"
                    yield Run(base.vary(epsilon=epsilon, epochs=epochs), name, epochs)

    def conclude(self, rows: Sequence[Row]) -> str:
        pairs = list(zip(rows[::2], rows[1::2], strict=True))
        less = [(a, b) for a, b in pairs if clearly_above(b.attack.advantage, a.attack.advantage, len(pairs))]
        more = [(a, b) for a, b in pairs if clearly_above(a.attack.advantage, b.attack.advantage, len(pairs))]
        if less:
            short, long = max(less, key=lambda pair: pair[1].attack.advantage.value - pair[0].attack.advantage.value)
            answer = (
                f"Fewer epochs leak clearly less in {len(less)} of {len(pairs)} comparisons, most of all "
                f"{at(short.epsilon)}: an advantage of {in_points(short.attack.advantage)} ({short.series}) against "
                f"{in_points(long.attack.advantage)} after {long.x:g}."
            )
        else:
            answer = f"In none of {len(pairs)} comparisons did fewer epochs leak clearly less."
        answer += f"\nIn {len(more)} they leaked more. " if more else "\n"
        best = max((row for row in rows if row.epsilon == 1), key=lambda row: row.found.utility.accuracy.value)
        return f"{answer}At ε = 1 the best accuracy was {best.found.utility.accuracy.value:.0%} ({best.series})."


class RegulariseAndBalance(ExperimentStudy):
    title = "Regularise and balance"
    question = "Can a penalty on large weights (L2), or balanced classes, do the work of DP?"
    reported = "On Purchase-100, L2 helps more than balancing."
    default_data = "purchase100-sim"
    varies = ("balance",)

    def runs(self, bases: Sequence[Experiment]) -> Iterator[Run]:
        [base] = bases
        strong = base.settings.l2 or 5e-3
        for epsilon in (None, private_epsilon(base)):
            yield Run(base.vary(epsilon=epsilon, l2=None, balance=False), "Standard")
            yield Run(base.vary(epsilon=epsilon, l2=strong, balance=False), "L2")
            yield Run(base.vary(epsilon=epsilon, l2=strong, balance=True), "L2 and balanced")

    def conclude(self, rows: Sequence[Row]) -> str:
        standard, penalised, balanced, private = rows[:4]
        still = "a leak is detected" if balanced.found.leak_detected else "no leak is detected"
        return (
            f"Without DP, L2 {_change(standard.attack.advantage, penalised.attack.advantage)}, and balancing on top of "
            f"it {_change(penalised.attack.advantage, balanced.attack.advantage)}.\n"
            f"With both, {still}, and accuracy is "
            f"{balanced.found.utility.accuracy.value:.0%} against {standard.found.utility.accuracy.value:.0%} with "
            f"neither. Only DP gives a guarantee: {at(private.epsilon)} no attack can pass "
            f"{ceiling_points(private.found.ceiling or 1)} points, and accuracy is "
            f"{private.found.utility.accuracy.value:.0%}."
        )


def _kept(row: Row) -> str:
    utility, size = row.found.utility, row.train_size / row.classes
    assert utility.kept
    return f"{utility.kept.value:.0%} of its {GAIN} on {row.data} with {size:,.0f} rows per class"


def _change(before: Interval, after: Interval) -> str:
    if not any_differ([before, after]):
        return f"makes no clear difference to the attack advantage ({in_points(after)})"
    verb = "lowers" if after.value < before.value else "raises"
    return f"{verb} the attack advantage from {in_points(before)} to {in_points(after)}"
