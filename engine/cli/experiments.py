"""The commands that price a budget and measure one experiment, or one across epsilon."""

from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from epsilon_lab.engine.cli.common import AsJson, Workers, compute, emit, grouped, open_lab, wait
from epsilon_lab.engine.cli.findings import findings_fields, findings_summary, sweep_summary
from epsilon_lab.engine.cli.limit import MaxAdvantage, enforce, limit_fields
from epsilon_lab.engine.cli.options import ExperimentOptions
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.phrases import at, ceiling_points

if TYPE_CHECKING:
    from epsilon_lab.engine.explore.findings import Findings
    from epsilon_lab.engine.jobs.lab import Lab
    from epsilon_lab.engine.jobs.task import Task
    from epsilon_lab.engine.training.experiment import Experiment

commands = typer.Typer()


@commands.command()
def budget(
    epsilon: Annotated[float, Option(help="From 0.01 to 1000.")],
    rows: Annotated[int, Option(min=1, help="Training rows.")],
    batch_size: Annotated[int, Option(min=1, help="Rows in a step, on average.")],
    epochs: Annotated[int, Option(min=1, help="Passes over the training rows.")],
    delta: Annotated[float | None, Option(help="Default: 1e-5, or 1/(10 rows) if that is less.")] = None,
    as_json: AsJson = False,
) -> None:
    """The noise that an epsilon needs, and the ceiling it puts on any attack. Trains nothing."""
    from epsilon_lab.engine.privacy.accounting import calibrate
    from epsilon_lab.engine.privacy.plan import Schedule
    from epsilon_lab.engine.training.recipes import checked_delta
    from epsilon_lab.engine.training.settings import Settings

    Settings.from_user(epsilon=epsilon, delta=delta)
    schedule = Schedule.of_epochs(rows, batch_size, epochs)
    found = calibrate(schedule, epsilon, checked_delta(delta, rows))
    emit(
        as_json,
        {**found.model_dump(exclude={"schedule", "statistics_noise"}), "steps": schedule.steps, "rate": schedule.rate},
        [
            f"Noise multiplier {found.noise_multiplier:.4g} for {schedule.steps:,} steps at rate {schedule.rate:.3g}.",
            f"It spends epsilon {found.epsilon_spent:.4g} at delta {found.delta:g}.",
            f"No attack's advantage can pass {ceiling_points(found.advantage_ceiling)} points.",
        ],
    )


@commands.command()
@grouped
def estimate(
    options: ExperimentOptions, max_advantage: MaxAdvantage = None, workers: Workers = None, as_json: AsJson = False
) -> None:
    """Train one model; give its accuracy and the quick k-means estimate of its leakage."""
    _report_one(options, None, max_advantage, workers, as_json)


@commands.command()
@grouped
def attack(
    options: ExperimentOptions,
    shadows: Annotated[int, Option(help="Shadow models, besides the validation shadow.")] = 20,
    max_advantage: MaxAdvantage = None,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Train shadow models too, and run every membership attack."""
    _report_one(options, shadows, max_advantage, workers, as_json)


@commands.command()
@grouped
def sweep(
    options: ExperimentOptions,
    epsilons: Annotated[str, Option(help="Separated by commas.")] = "0.01,0.1,0.3,1,3,10,100,1000,none",
    shadows: Annotated[int | None, Option(help="Run the full attack with this many shadows.")] = None,
    max_advantage: MaxAdvantage = None,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Accuracy and leakage at several epsilons."""
    if options.training.epsilon:
        raise InputError("A sweep takes its values from --epsilons, not --epsilon.")
    with open_lab(workers, trains=True) as lab:
        experiment = options.experiment(lab)
        experiments = [experiment.vary(epsilon=text.strip()) for text in epsilons.split(",")]
        found = _judged(lab, experiments, shadows, max_advantage)
    emit(as_json, {"runs": [_fields(each, max_advantage) for each in found]}, sweep_summary(found))
    enforce(max_advantage, {at(each.epsilon): each.highest_advantage for each in found})


def _report_one(
    options: ExperimentOptions, shadows: int | None, max_advantage: float | None, workers: int | None, as_json: bool
) -> None:
    with open_lab(workers, trains=True) as lab:
        (found,) = _judged(lab, [options.experiment(lab)], shadows, max_advantage)
    emit(as_json, _fields(found, max_advantage), findings_summary(found))
    enforce(max_advantage, {at(found.epsilon): found.highest_advantage})


def _fields(found: "Findings", limit: float | None) -> dict[str, Any]:
    return findings_fields(found) | limit_fields(limit, found.highest_advantage)


def _judged(lab: "Lab", experiments: list["Experiment"], shadows: int | None, limit: float | None) -> list["Findings"]:
    """The quick estimate can fail a limit but not pass one, so a run that would pass on it alone is attacked."""
    from epsilon_lab.engine.attacks.tasks import DEFAULT_SHADOWS

    found = _measure(lab, experiments, shadows)
    if shadows is not None or limit is None:
        return found
    unproven = [each.experiment for each in found if each.highest_advantage <= limit < each.ceiling]
    attacked = {each.experiment: each for each in _measure(lab, unproven, DEFAULT_SHADOWS)}
    return [attacked.get(each.experiment, each) for each in found]


def _measure(lab: "Lab", experiments: list["Experiment"], shadows: int | None) -> list["Findings"]:
    from epsilon_lab.engine.attacks.tasks import FullAttack, QuickAttack
    from epsilon_lab.engine.explore.findings import Findings, estimate_tasks
    from epsilon_lab.engine.training.utility import MeasureUtility

    attacks = (
        {}
        if shadows is None
        else {each: FullAttack.from_user(experiment=each, shadows=shadows) for each in experiments}
    )
    tasks: list[Task[Any]] = [*estimate_tasks(*experiments), *attacks.values()]
    title = "Attacking" if attacks else "Training"
    wait(lab, tasks, title, quick=len(experiments) == 1 and not attacks)
    return [
        Findings(
            each,
            budget=each.calibration and compute(lab, each.calibration, title),
            utility=compute(lab, MeasureUtility(experiment=each), title),
            estimate=compute(lab, QuickAttack(experiment=each), title),
            attack=compute(lab, attacks[each], title) if attacks else None,
        )
        for each in experiments
    ]
