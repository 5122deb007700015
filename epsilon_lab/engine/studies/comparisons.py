"""Studies that set a few data sets or settings side by side."""

from collections.abc import Iterator, Sequence

from epsilon_lab.engine.catalogue.entries import CATALOGUE
from epsilon_lab.engine.data.dataset import Dataset
from epsilon_lab.engine.jobs.task import Task
from epsilon_lab.engine.phrases import GAIN, at, at_epsilon, ceiling_points, joined, points
from epsilon_lab.engine.studies.conclusions import any_differ, clearly_above, in_points
from epsilon_lab.engine.studies.experiments import Case, ExperimentStudy, Row, Run, private_epsilon, spread
from epsilon_lab.engine.studies.study import Line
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

    def line(self, row: Row) -> Line:
        gauge, own, without_dp, guessing = row.found.utility.judged
        judged: Line = {"judged_by": gauge.title, **spread("judged", own), "judged_guessing": guessing}
        return super().line(row) | judged | spread("judged_well_trained", without_dp)

    def conclude(self, rows: Sequence[Row]) -> str:
        plain, private = rows[::2], rows[1::2]
        chosen = private[0]
        gauge, own, without_dp, _ = chosen.found.utility.judged
        kept = [_kept(row) for row in private if row.found.utility.kept]
        shares = f"Of that model's {GAIN}, it keeps {joined(kept)}. " if kept else ""
        leaky = [row.data for row in private if row.found.leak_detected]
        most = [max(row.attack.advantage.value for row in side) for side in (plain, private)]
        return (
            f"{at_epsilon(chosen.epsilon)} the model {gauge.clause(own.value, 0)} on {chosen.data}, against "
            f"{gauge.text(without_dp.value, 0)} for a well-trained model without DP.\n{shares}"
            f"The largest leakage is {points(most[0])} points without DP and {points(most[1])} with it, where "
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
                f"Shorter training leaks clearly less in {len(less)} of {len(pairs)} comparisons, most of all "
                f"{at(short.epsilon)}: {in_points(short.attack.advantage)} against "
                f"{points(long.attack.advantage.value)}.\nThat is {short.series} against {long.x:g}. "
            )
        else:
            answer = f"In none of {len(pairs)} comparisons did shorter training leak clearly less.\n"
        answer += f"In {len(more)} it leaked more. " * bool(more) + "An epoch is one pass over the data. "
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
            f"Without DP, a penalty on large weights {_change(standard, penalised)}.\n"
            f"That penalty is known as L2. Balancing the classes on top of it {_change(penalised, balanced)}. "
            f"With both, {still}, and accuracy is "
            f"{balanced.found.utility.accuracy.value:.0%} against {standard.found.utility.accuracy.value:.0%} with "
            f"neither. Only DP gives a guarantee: {at(private.epsilon)} the model leaks at most "
            f"{ceiling_points(private.found.ceiling or 1)} points, and accuracy is "
            f"{private.found.utility.accuracy.value:.0%}."
        )


def _kept(row: Row) -> str:
    utility, size = row.found.utility, row.train_size / row.classes
    assert utility.kept
    return f"{utility.kept.value:.0%} on {row.data} with {size:,.0f} rows per class"


def _change(first: Row, second: Row) -> str:
    before, after = first.attack.advantage, second.attack.advantage
    span = f"from {points(before.value)} to {in_points(after)}"
    if not any_differ([before, after]):
        return f"moves leakage {span}, which is no clear change"
    return f"{'lowers' if after.value < before.value else 'raises'} leakage {span}"
