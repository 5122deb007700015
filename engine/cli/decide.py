"""The commands that recommend an epsilon and write the report."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

from epsilon_lab.engine.cli.common import (
    EXIT_OVER_LIMIT,
    AsJson,
    Workers,
    compute,
    emit,
    grouped,
    open_lab,
    table,
    wait,
)
from epsilon_lab.engine.cli.limit import Groups
from epsilon_lab.engine.cli.options import ExperimentOptions
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.files import check_destination, save
from epsilon_lab.engine.phrases import ceiling_points, percent_range, points_range

if TYPE_CHECKING:
    from epsilon_lab.engine.decision.results import Limits, Recommendation
    from epsilon_lab.engine.decision.search import Recommend

commands = typer.Typer()

_MAX_ADVANTAGE = Option(help="The most leakage you accept: an advantage, such as 0.05 for 5 points.")
_MIN_UTILITY = Option(help="The least share of the no-DP model's gain over guessing to keep, such as 0.9.")
Shadows = Annotated[int, Option(help="Shadow models for the full attack.")]
Accept = Annotated[
    Literal["proven", "observed"], Option(help="With observed, a leakage limit may be met by our attacks alone.")
]


@commands.command()
@grouped
def recommend(
    options: ExperimentOptions,
    max_advantage: Annotated[float, _MAX_ADVANTAGE],
    min_utility: Annotated[float, _MIN_UTILITY],
    accept: Accept = "proven",
    group: Groups = None,
    shadows: Shadows = 20,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Find the smallest epsilon that meets a limit on leakage and one on accuracy."""
    from epsilon_lab.engine.decision.search import Recommend
    from epsilon_lab.engine.decision.words import reason

    limits = _limits(options, max_advantage, min_utility)
    with open_lab(workers, trains=True) as lab:
        search = Recommend.of(options.experiment(lab), limits, shadows, group or ())
        found = compute(lab, search, "Searching").accepting(accept)
    fields = {"epsilon": found.epsilon, "reason": reason(found, search.experiment), **dict(found)}
    emit(as_json, {**fields, "data": search.experiment.data.about}, _summary(search, found))


@commands.command()
@grouped
def report(
    options: ExperimentOptions,
    out: Annotated[Path, Option(metavar="FILE", help="Where to write it: as JSON if it ends in .json, else HTML.")],
    max_advantage: Annotated[float | None, _MAX_ADVANTAGE] = None,
    min_utility: Annotated[float | None, _MIN_UTILITY] = None,
    purpose: Annotated[str, Option(help="What the model is for.")] = "",
    reviewer: Annotated[str, Option(help="Who signs the report.")] = "",
    accept: Accept = "proven",
    group: Groups = None,
    shadows: Shadows = 20,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Write a report to sign: on the recommended epsilon if limits are given, and otherwise on --epsilon."""
    from epsilon_lab.engine.report.building import Brief, build_report
    from epsilon_lab.engine.report.content import SignOff
    from epsilon_lab.engine.report.rendering import to_html, to_json

    limits = None if max_advantage is None and min_utility is None else _limits(options, max_advantage, min_utility)
    sign_off, out = SignOff.typed(purpose, reviewer), out.expanduser()
    check_destination(out, Path(options.rows.data).expanduser())
    with open_lab(workers, trains=True) as lab:
        brief = Brief(options.experiment(lab), limits, shadows, tuple(group or ()), accept)
        if brief.search:
            wait(lab, [brief.search], "Searching")
        wait(lab, brief.tasks(lab), "Attacking")
        made = build_report(lab, brief, sign_off)
    save(out, to_json(made) if out.suffix.lower() == ".json" else to_html(made))
    decision = made.decision
    said = [decision.headline, *decision.grounds, *decision.cautions, *_how_to_accept(decision.outcome)]
    emit(as_json, dict(made), [*said, f"Wrote {out}."])
    if decision.in_doubt:
        raise typer.Exit(EXIT_OVER_LIMIT)


def _how_to_accept(outcome: str | None) -> list[str]:
    return ["To take it without proof, add --accept observed."] if outcome == "unproven" else []


def _limits(options: ExperimentOptions, max_advantage: float | None, min_utility: float | None) -> "Limits":
    from epsilon_lab.engine.decision.results import Limits

    if options.training.epsilon:
        raise InputError("With limits the search chooses epsilon: leave out --epsilon.")
    for option, value in (("--max-advantage", max_advantage), ("--min-utility", min_utility)):
        if value is None:
            raise InputError(f"{option} is missing: give both limits, or neither.")
        if not 0 <= value <= 1:
            raise InputError(f"{option} cannot be {value:g}: it is a fraction from 0 to 1, so 5% is 0.05.")
    return Limits.from_user(max_advantage=max_advantage, min_utility=min_utility)


def _summary(search: "Recommend", found: "Recommendation") -> Iterator[str]:
    from epsilon_lab.engine.decision import words
    from epsilon_lab.engine.decision.runs import differences
    from epsilon_lab.engine.explore.verdict import setting

    start = search.experiment
    yield from (words.headline(found), *words.grounds(found), *words.changes(found, start))
    yield from (f"- {remedy}" for remedy in words.remedies(found, start))
    yield from _how_to_accept(found.outcome)
    yield from ("", setting(start), *start.data.about.notes, "")
    yield from table(
        ("Epsilon", "Role", "Kept", "Ceiling", "Advantage, points", "Other changes"),
        (
            (
                f"{trial.epsilon:g}",
                words.STAGE_TITLES[trial.stage],
                percent_range(trial.utility.kept),
                ceiling_points(trial.budget.advantage_ceiling),
                points_range(trial.advantage) if trial.advantage else "-",
                ", ".join(differences(search.experiment_of(trial), start)),
            )
            for trial in sorted(found.trials, key=lambda trial: trial.epsilon)
        ),
    )
