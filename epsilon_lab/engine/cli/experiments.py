"""The commands that measure one experiment, or one across epsilon."""

from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from epsilon_lab.engine.cli.common import AsJson, Workers, compute, emit, grouped, open_lab, wait
from epsilon_lab.engine.cli.findings import findings_fields, findings_summary, sweep_summary
from epsilon_lab.engine.cli.limit import Groups, MaxAdvantage, enforce
from epsilon_lab.engine.cli.options import ExperimentOptions
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.phrases import at

if TYPE_CHECKING:
    from epsilon_lab.engine.explore.findings import Findings
    from epsilon_lab.engine.jobs.lab import Lab
    from epsilon_lab.engine.training.experiment import Experiment

commands = typer.Typer()


@commands.command()
@grouped
def estimate(
    options: ExperimentOptions,
    max_advantage: MaxAdvantage = None,
    group: Groups = None,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Train one model; give its accuracy and the quick k-means estimate of its leakage."""
    _report_one(options, None, max_advantage, group or [], workers, as_json)


@commands.command()
@grouped
def attack(
    options: ExperimentOptions,
    shadows: Annotated[int, Option(help="Shadow models, besides the validation shadow.")] = 20,
    max_advantage: MaxAdvantage = None,
    group: Groups = None,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Train shadow models too, and run every membership attack."""
    _report_one(options, shadows, max_advantage, group or [], workers, as_json)


@commands.command()
@grouped
def sweep(
    options: ExperimentOptions,
    epsilons: Annotated[str, Option(help="Separated by commas.")] = "0.01,0.1,0.3,1,3,10,100,1000,none",
    shadows: Annotated[int | None, Option(help="Run the full attack with this many shadows.")] = None,
    max_advantage: MaxAdvantage = None,
    group: Groups = None,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Accuracy and leakage at several epsilons."""
    if options.training.epsilon:
        raise InputError("A sweep takes its values from --epsilons, not --epsilon.")
    with open_lab(workers, options.warm_up()) as lab:
        experiment = options.experiment(lab)
        experiments = [experiment.vary(epsilon=text.strip()) for text in epsilons.split(",")]
        found = _settled(lab, experiments, shadows, max_advantage, group or [])
    emit(as_json, {"runs": [_fields(each, max_advantage) for each in found]}, sweep_summary(found))
    enforce(max_advantage, {at(each.epsilon): each.judged(max_advantage or 0) for each in found})


def _report_one(
    options: ExperimentOptions,
    shadows: int | None,
    limit: float | None,
    groups: list[str],
    workers: int | None,
    as_json: bool,
) -> None:
    with open_lab(workers, options.warm_up()) as lab:
        (found,) = _settled(lab, [options.experiment(lab)], shadows, limit, groups)
    emit(as_json, _fields(found, limit), findings_summary(found))
    enforce(limit, {at(found.epsilon): found.judged(limit or 0)})


def _fields(found: "Findings", limit: float | None) -> dict[str, Any]:
    return findings_fields(found) | found.judged(limit or 0).as_fields(limit)


def _settled(
    lab: "Lab", experiments: list["Experiment"], shadows: int | None, limit: float | None, groups: list[str]
) -> list["Findings"]:
    """The quick estimate can fail a limit but not pass one, so a run that would pass on it alone is attacked."""
    from epsilon_lab.engine.attacks.tasks import DEFAULT_SHADOWS

    found = _measure(lab, experiments, DEFAULT_SHADOWS if groups and shadows is None else shadows, groups)
    if limit is None:
        return found
    unsettled = [each.experiment for each in found if not each.attack and each.judged(limit).status == "partial"]
    attacked = {each.experiment: each for each in _measure(lab, unsettled, DEFAULT_SHADOWS, groups)}
    return [attacked.get(each.experiment, each) for each in found]


def _measure(lab: "Lab", experiments: list["Experiment"], shadows: int | None, groups: list[str]) -> list["Findings"]:
    from epsilon_lab.engine.attacks.details import attack_tasks, with_groups
    from epsilon_lab.engine.attacks.tasks import QuickAttack
    from epsilon_lab.engine.explore.findings import Findings, estimate_tasks
    from epsilon_lab.engine.training.utility import MeasureUtility

    attacks = {} if shadows is None else {each: attack_tasks(each, shadows, groups) for each in experiments}
    tasks = [*estimate_tasks(*experiments), *(task for part in attacks.values() for task in part)]
    title = "Attacking" if attacks else "Training"
    wait(lab, tasks, title, quick=len(experiments) == 1 and not attacks)
    return [
        Findings(
            each,
            budget=each.calibration and compute(lab, each.calibration, title),
            utility=compute(lab, MeasureUtility(experiment=each), title),
            estimate=compute(lab, QuickAttack(experiment=each), title),
            attack=with_groups(*(compute(lab, task, title) for task in attacks[each])) if attacks else None,
        )
        for each in experiments
    ]
