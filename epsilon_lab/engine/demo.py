"""All that the pages show with their default settings, so that a demo never waits."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

from epsilon_lab.engine.aggregation.silos import Silos, SimulateSilos
from epsilon_lab.engine.aggregation.simulation import EXAMPLE_CLIENTS, Simulation
from epsilon_lab.engine.aggregation.sources import SHOPPERS, ShopperSilos
from epsilon_lab.engine.aggregation.tasks import POOLING_EPSILONS, USUAL_COLD_ROWS, ComparePooling
from epsilon_lab.engine.attacks.details import ExposedRecords, GroupBreakdown
from epsilon_lab.engine.attacks.tasks import stages
from epsilon_lab.engine.canary.audit import CanaryAudit
from epsilon_lab.engine.catalogue.entries import CATALOGUE, DEFAULT
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.data.mobilenet import KERAS_WEIGHTS, Weights
from epsilon_lab.engine.decision.results import EXAMPLE_LIMITS
from epsilon_lab.engine.decision.search import Recommend
from epsilon_lab.engine.explore.findings import EPSILON_STOPS, across_epsilon, estimate_tasks
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.task import Task
from epsilon_lab.engine.own_model.example import AuditExample
from epsilon_lab.engine.remedies.tasks import remedy_tasks
from epsilon_lab.engine.report.brief import Brief
from epsilon_lab.engine.studies.experiments import Case, ExperimentStudy
from epsilon_lab.engine.studies.registry import STUDIES
from epsilon_lab.engine.studies.time_multiplier import TimeMultiplier
from epsilon_lab.engine.timing.steps import steps_around
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.families import default_family, offered
from epsilon_lab.engine.training.settings import Settings

Page = Literal["explore", "audit", "decide", "pooling", "studies", "time"]


class Part(NamedTuple):
    title: str
    tasks: Callable[[], Sequence[Task[Any]]]  # To be called once the parts before it are stored.
    foreseen: Callable[[], Sequence[Task[Any]]]  # Tasks that take about as long, known once the groundwork is stored.


def at_hand() -> list[str]:
    """The catalogue's data sets that need no download."""
    weights = bool(Weights.configured().location) or KERAS_WEIGHTS.at_hand()
    return [name for name, entry in CATALOGUE.items() if entry.at_hand and (weights or not entry.images)]


class Demo:
    def __init__(self, lab: Lab, names: Sequence[str], pages: Collection[Page]) -> None:
        self._lab, self._pages = lab, pages
        self._cases = {CATALOGUE[name].title: _default_case(name) for name in names}
        # The Studies page opens on the default data.
        studied = _default_case(DEFAULT if DEFAULT in names else names[0])
        self._studies = [
            kind.on(studied.original.source, studied.settings.replace(recipe=kind.default_recipe))
            for kind in STUDIES.values()
            if issubclass(kind, ExperimentStudy) and "studies" in pages
        ]

    def groundwork(self) -> list[Task[Any]]:
        """Reading the data, without which the time cannot be estimated."""
        studies = (task for study in self._studies for task in study.groundwork())
        return [*(case.original for case in self._cases.values()), *studies]

    def parts(self) -> Iterator[Part]:
        for title, case in self._cases.items():
            yield _fixed(f"{title}: preparing", [Describe(source=case.source)])
            for page, step, tasks in (
                ("explore", "Explore", _explore),
                ("audit", "Audit", _audit),
                ("decide", "Decide", lambda experiment: [Recommend.of(experiment, EXAMPLE_LIMITS)]),
                ("decide", "the report", self._report),
                ("time", "timing", steps_around),
            ):
                if page in self._pages:
                    yield self._on(f"{title}: {step}", _as_on_decide(case) if page == "decide" else case, tasks)
        if "audit" in self._pages:
            yield _fixed("The example of one's own model", [AuditExample(), AuditExample(remedies=True)])
        if "pooling" in self._pages:
            yield _fixed("Pooling", _pooling())
        for study in self._studies:
            yield _fixed(f"Study: {study.title}", [study])._replace(foreseen=partial(study.foreseen, self._lab))
        if "time" in self._pages:
            yield _fixed("Time cost", [TimeMultiplier.of_size(full=False)])

    def estimate(self) -> dict[str, float]:
        """Seconds by part. Parts share models, which count towards the first."""
        foreseen: list[Task[Any]] = []
        seconds: dict[str, float] = {}
        for part in self.parts():
            foreseen += part.foreseen()
            seconds[part.title] = max(self._lab.seconds_for(foreseen) - sum(seconds.values()), 0)
        return seconds

    def _on(self, title: str, case: Case, tasks: Callable[[Experiment], Sequence[Task[Any]]]) -> Part:
        def now() -> Sequence[Task[Any]]:
            card = case.foreseen_card(self._lab)
            return tasks(Experiment(data=card, settings=case.settings)) if card else []

        return Part(title, now, now)

    def _report(self, experiment: Experiment) -> Sequence[Task[Any]]:
        if Recommend.of(experiment, EXAMPLE_LIMITS) in self._lab:
            return Brief(experiment, EXAMPLE_LIMITS).tasks(self._lab)
        # Until the search names the run to attack, another one stands in for the estimate.
        return Brief(experiment.vary(replicate=1)).tasks(self._lab)


def _fixed(title: str, tasks: Sequence[Task[Any]]) -> Part:
    return Part(title, lambda: tasks, lambda: tasks)


def _default_case(name: str) -> Case:
    entry = CATALOGUE[name]
    return Case.of(entry.source, Settings(model=offered(images=entry.images)[0].name))


def _as_on_decide(case: Case) -> Case:
    family = default_family(images=case.settings.family.images, best=True, chosen=())
    return Case.of(case.source, case.settings.replace(model=family.name))


def _explore(experiment: Experiment) -> list[Task[Any]]:
    """Every stop of the slider, and the full attack with DP and without."""
    sweep = across_epsilon(experiment, (*EPSILON_STOPS, None))
    return [*estimate_tasks(*sweep), *stages(experiment), *stages(experiment.vary(epsilon=None))]


def _audit(experiment: Experiment) -> list[Task[Any]]:
    tasks: list[Task[Any]] = [*estimate_tasks(experiment), CanaryAudit(experiment=experiment)]
    for each in (experiment, experiment.vary(epsilon=None)):
        groups = (GroupBreakdown(experiment=each, column=column) for column in (None, *each.data.groupings))
        tasks += [*stages(each), *groups, ExposedRecords(experiment=each), *remedy_tasks(each)]
    return tasks


def _pooling() -> list[Task[Any]]:
    simulations = (Simulation(clients=EXAMPLE_CLIENTS), Simulation())
    sources: list[tuple[str, Task[Silos]]] = [("simulated", SimulateSilos(simulation=each)) for each in simulations]
    if SHOPPERS.at_hand():
        sources.append(("shoppers", ShopperSilos()))
    return [
        ComparePooling(source=source, epsilon=epsilon, cold_start=USUAL_COLD_ROWS[name])
        for name, source in sources
        for epsilon in POOLING_EPSILONS
    ]
