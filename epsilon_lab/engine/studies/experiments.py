"""A study that is a list of experiments, each measured by the usual tasks."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple, Self

from pydantic import Field

from epsilon_lab.engine.attacks.results import AttackResult
from epsilon_lab.engine.attacks.sentences import attack_title
from epsilon_lab.engine.attacks.tasks import DEFAULT_SHADOWS, MOST_SHADOWS
from epsilon_lab.engine.catalogue.entries import DEFAULT
from epsilon_lab.engine.data.dataset import DataCard, Dataset, Describe
from epsilon_lab.engine.data.features import FromImages, original
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.explore.verdict import setting
from epsilon_lab.engine.jobs.task import AnyTask, Results, Task
from epsilon_lab.engine.records import Interval, Record
from epsilon_lab.engine.studies.measurement import Measure, Measurement
from epsilon_lab.engine.studies.study import Line, Study, StudyResult
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.family import Family
from epsilon_lab.engine.training.settings import RecipeName, Settings


class Case(Record):
    """Data and the settings that a study starts from."""

    source: AnyTask
    settings: Settings

    @classmethod
    def of(cls, source: Task[Dataset], settings: Settings) -> "Case":
        return cls(source=settings.family.source(source), settings=settings)

    @property
    def original(self) -> Describe:
        """Of the data before any features are extracted, which is quick."""
        return Describe(source=original(self.source))

    def foreseen_card(self, results: Results) -> DataCard | None:
        """Good enough to estimate run times while the features are still to be extracted."""
        if card := results.get(Describe(source=self.source)):
            return card
        card = results.get(self.original)
        return card and self.source.foreseen(card) if isinstance(self.source, FromImages) else None


class Run(NamedTuple):
    experiment: Experiment
    series: str = ""
    x: float | None = None  # The value of what the study varies, where that is a number other than epsilon.


class Row(Record):
    data: str
    simulated: bool
    series: str
    x: float | None
    epsilon: float | None
    train_size: int
    classes: int
    found: Measurement

    @property
    def attack(self) -> AttackResult:
        """Only the real-world attack can be without one."""
        assert self.found.attack
        return self.found.attack


class ExperimentStudy(Study):
    default_data: ClassVar[str] = DEFAULT
    default_recipe: ClassVar[RecipeName] = "classic"
    quick_shadows: ClassVar[int] = 0
    across_data: ClassVar[bool] = False
    varies: ClassVar[tuple[str, ...]] = ()  # Settings that the study chooses itself.
    needs_model: ClassVar[str] = "It needs one that can be trained with DP."  # What `accepts` asks for.

    cases: tuple[Case, ...]
    shadows: int = Field(default=0, ge=0, le=MOST_SHADOWS)

    method_version = 4
    shareable = True

    @classmethod
    def on(cls, source: Task[Dataset], settings: Settings, *, full: bool = False, shadows: int | None = None) -> Self:
        if not cls.accepts(settings.family):
            raise InputError(f"The study “{cls.title}” cannot use this model. {cls.needs_model}")
        for name in filter(settings.family.takes, settings.model_dump(include=set(cls.varies), exclude_defaults=True)):
            raise InputError(f"{name.capitalize()} cannot be set: the study “{cls.title}” chooses it itself.")
        usual = DEFAULT_SHADOWS if full else cls.quick_shadows
        return cls.from_user(cases=tuple(cls.cases_for(source, settings)), full=full, shadows=shadows or usual)

    @classmethod
    def accepts(cls, family: Family) -> bool:
        return family.private

    @classmethod
    def cases_for(cls, source: Task[Dataset], settings: Settings) -> Sequence[Case]:
        return [Case.of(source, settings)]

    @abstractmethod
    def runs(self, bases: Sequence[Experiment]) -> Iterator[Run]:
        """The experiments to measure, from one for each case."""

    @abstractmethod
    def conclude(self, rows: Sequence[Row]) -> str:
        """From every row of a finished study. The first sentence answers the question."""

    def measure(self, run: Run) -> Task[Measurement]:
        return Measure(experiment=run.experiment, shadows=self.shadows)

    def table(self, rows: Sequence[Row]) -> list[Line]:
        return [self.line(row) for row in rows]

    def line(self, row: Row) -> Line:
        utility, attack = row.found.utility, row.found.attack
        return {
            "data": row.data,
            "simulated": row.simulated,
            "variant": row.series,
            "epsilon": row.epsilon,
            "train_size": row.train_size,
            **spread("accuracy", utility.accuracy),
            "majority_accuracy": utility.majority_accuracy,
            **spread("kept", utility.kept),
            "kept_measure": "accuracy" if utility.measure == "accuracy" else "skill at ranking cases",
            "attack": attack_title(attack) if attack else None,
            **spread("advantage", attack.advantage if attack else None),
            **spread("precision", attack.precision if attack else None),
            "chance": attack.chance if attack else None,
            "max_class_advantage": attack.max_class_advantage if attack else None,
            "max_class_chance": attack.max_class_chance if attack else None,
            "advantage_ceiling": row.found.ceiling,
            "leak_detected": row.found.leak_detected,
        }

    @property
    def subject(self) -> str:
        return next((case.source.subject for case in self.cases if case.source.subject), "")

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return [*(Describe(source=case.source) for case in self.cases), *map(self.measure, self._runs(results))]

    def run(self, results: Results) -> StudyResult:
        runs = self._runs(results)
        rows = [self._row(run, results[self.measure(run)]) for run in runs]
        chosen = results[Describe(source=self.cases[0].source)].about.title
        data = "" if self.across_data else f"Data: {chosen}."
        return StudyResult(
            conclusion=self.conclude(rows), data=data, table=tuple(self.table(rows)), notes=self._notes(runs)
        )

    def so_far(self, results: Results) -> list[Line]:
        arrived = ((run, results.get(self.measure(run))) for run in self._runs(results))
        return self.table([self._row(run, found) for run, found in arrived if found])

    def groundwork(self) -> list[Task[Any]]:
        return [case.original for case in self.cases]

    def foreseen(self, results: Results) -> list[Task[Any]]:
        return list(map(self.measure, self._runs_on([case.foreseen_card(results) for case in self.cases])))

    def method(self) -> str:
        """How leakage was measured."""
        if self.shadows:
            return f"Leakage is that of the strongest attack, with {self.shadows} shadow models."
        return "Leakage is the quick k-means estimate. The full size runs stronger attacks, which may find more."

    def _notes(self, runs: Sequence[Run]) -> tuple[str, ...]:
        # The last run on some data is its largest.
        described = {run.experiment.data.fingerprint: run.experiment for run in runs}.values()
        about = (" ".join([setting(each), *each.data.about.notes, each.data.about.encoding]) for each in described)
        limits = "Intervals are 95% and cover the choice of rows, not the luck of one training run."
        return (*about, f"The {self.cases[0].settings.recipe} recipe. {self.method()} {limits}")

    def _runs(self, results: Results) -> list[Run]:
        return self._runs_on([results.get(Describe(source=case.source)) for case in self.cases])

    def _runs_on(self, cards: Sequence[DataCard | None]) -> list[Run]:
        if amounts := [card.about.title for card in cards if card and not card.classes]:
            raise InputError(
                f"“{amounts[0]}” predicts an amount, and the studies repeat experiments on classes: they vary or "
                "compare a class's rows, accuracy and leakage. Choose other data, or use Explore, Audit and Decide."
            )
        pairs = zip(cards, self.cases, strict=True)
        bases = [Experiment(data=card, settings=case.settings).attacked for card, case in pairs if card]
        return list(self.runs(bases)) if len(bases) == len(cards) else []

    @staticmethod
    def _row(run: Run, found: Measurement) -> Row:
        card = run.experiment.data
        return Row(
            data=card.about.title,
            simulated=card.about.simulated,
            series=run.series,
            x=run.x,
            epsilon=run.experiment.settings.epsilon,
            train_size=run.experiment.recipe.train_size,
            classes=len(card.classes),
            found=found,
        )


def private_epsilon(base: Experiment) -> float:
    """The one epsilon of a study that needs DP."""
    if base.settings.epsilon is None:
        raise InputError("Epsilon must be a number here, since this study is about a model with DP.")
    return base.settings.epsilon


def spread(name: str, interval: Interval | None) -> Line:
    return {f"{name}{suffix}": getattr(interval, end, None) for suffix, end in _ENDS.items()}


_ENDS = {"": "value", "_low": "low", "_high": "high"}
