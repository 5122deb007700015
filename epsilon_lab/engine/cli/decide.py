"""The commands that recommend an epsilon and write the report."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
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
from epsilon_lab.engine.cli.findings import data_fields
from epsilon_lab.engine.cli.limit import Groups
from epsilon_lab.engine.cli.options import ExperimentOptions
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.files import check_destination, save
from epsilon_lab.engine.phrases import ceiling_points, percent_range, points_range

if TYPE_CHECKING:
    from epsilon_lab.engine.decision.results import Limits, Recommendation
    from epsilon_lab.engine.decision.search import Recommend

commands = typer.Typer()

Shadows = Annotated[int, Option(help="Shadow models for the full attack.")]
Accept = Annotated[
    Literal["proven", "observed"], Option(help="With observed, a leakage limit may be met by our attacks alone.")
]


@dataclass
class LimitOptions:
    max_advantage: Annotated[
        float | None, Option(help="The most leakage you accept: an advantage, such as 0.05 for 5 points.")
    ] = None
    min_utility: Annotated[
        float | None, Option(help="The least share of the no-DP model's gain over guessing to keep, such as 0.9.")
    ] = None
    min_auc: Annotated[float | None, Option(help="In its place, the least AUC, such as 0.85.")] = None
    min_accuracy: Annotated[float | None, Option(help="In its place, the least accuracy.")] = None
    min_r2: Annotated[float | None, Option(help="In its place, for an amount, the least R², such as 0.3.")] = None
    models: Annotated[
        int, Option(min=1, max=1000, help="How many models will be trained on these people. The limit is for all.")
    ] = 1

    def limits(self, options: ExperimentOptions) -> "Limits":
        from epsilon_lab.engine.decision.results import Limits

        if options.training.epsilon:
            raise InputError("With limits the search chooses epsilon: leave out --epsilon.")
        for name, value in vars(self).items():
            if name != "models" and value is not None and not 0 <= value <= 1:
                option = f"--{name.replace('_', '-')}"
                raise InputError(f"{option} cannot be {value:g}: it is a fraction from 0 to 1, so 5% is 0.05.")
        least = {"kept": self.min_utility, "auc": self.min_auc, "accuracy": self.min_accuracy, "r2": self.min_r2}
        given = [on for on, value in least.items() if value is not None]
        if self.max_advantage is None or not given:
            missing = "--min-utility" if self.max_advantage is not None else "--max-advantage"
            raise InputError(f"{missing} is missing: a search needs a limit on leakage and one on usefulness.")
        if len(given) > 1:
            raise InputError("Give only one of --min-utility, --min-auc, --min-accuracy and --min-r2.")
        return Limits.from_user(
            max_advantage=self.max_advantage, min_utility=least[given[0]], on=given[0], models=self.models
        )


@commands.command()
@grouped
def recommend(
    options: ExperimentOptions,
    wanted: LimitOptions,
    accept: Accept = "proven",
    group: Groups = None,
    shadows: Shadows = 20,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Find the smallest epsilon that meets a limit on leakage and one on usefulness."""
    from epsilon_lab.engine.decision.search import Recommend
    from epsilon_lab.engine.decision.words import reason
    from epsilon_lab.engine.report.command import train_command
    from epsilon_lab.engine.shipping.account import Account, account_tasks

    limits = wanted.limits(options)
    with open_lab(workers, options.warm_up()) as lab:
        search = Recommend.of(options.experiment(lab, deciding=True), limits, shadows, group or ())
        found = compute(lab, search, "Searching").accepting(accept)
        cautions, next_step = [], None
        if found.settings:
            chosen = search.experiment.replace(settings=found.settings)
            wait(lab, account_tasks(lab, chosen), "Checking the ledger", quick=True)
            cautions = Account.of(lab, chosen, found.evidence.budget).cautions(limits.models, limits.max_advantage)
            next_step = train_command(lab, chosen)
    said = " ".join([reason(found, search.experiment), *cautions])
    fields = {"epsilon": found.epsilon, "reason": said, **dict(found), "cautions": cautions, "train_command": next_step}
    next_steps = [*cautions, f"To train it: {next_step}"] if next_step else []
    emit(as_json, fields | data_fields(search.experiment), _summary(search, found, next_steps))


@commands.command()
@grouped
def report(
    options: ExperimentOptions,
    wanted: LimitOptions,
    out: Annotated[Path, Option(metavar="FILE", help="Where to write it: as JSON if it ends in .json, else HTML.")],
    purpose: Annotated[str, Option(help="What the model is for.")] = "",
    reviewer: Annotated[str, Option(help="Who signs the report.")] = "",
    recipients: Annotated[str, Option(help="Who gets the model.")] = "",
    review_by: Annotated[datetime | None, Option(formats=["%Y-%m-%d"], help="Default: in a year.")] = None,
    accept: Accept = "proven",
    group: Groups = None,
    shadows: Shadows = 20,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Write a report to sign: on the recommended epsilon if limits are given, and otherwise on --epsilon."""
    from epsilon_lab.engine.report.approval import SignOff
    from epsilon_lab.engine.report.brief import Brief
    from epsilon_lab.engine.report.building import build_report
    from epsilon_lab.engine.report.rendering import to_html, to_json

    limits = wanted.limits(options) if wanted != LimitOptions(models=wanted.models) else None
    sign_off = SignOff.typed(
        review_by.date() if review_by else None, purpose=purpose, reviewer=reviewer, recipients=recipients
    )
    out = out.expanduser()
    check_destination(out, Path(options.rows.data).expanduser())
    with open_lab(workers, options.warm_up()) as lab:
        brief = Brief(
            options.experiment(lab, deciding=True), limits, shadows, tuple(group or ()), accept, wanted.models
        )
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


def _summary(search: "Recommend", found: "Recommendation", next_steps: list[str]) -> Iterator[str]:
    from epsilon_lab.engine.decision import words
    from epsilon_lab.engine.decision.runs import differences
    from epsilon_lab.engine.explore.verdict import setting

    start = search.experiment
    yield from (words.headline(found), *words.grounds(found), *words.changes(found, start))
    yield from (f"- {remedy}" for remedy in words.remedies(found, start))
    yield from (*_how_to_accept(found.outcome), *next_steps)
    yield from ("", setting(start), *start.data.about.notes, "")
    yield from table(
        ("Epsilon", "Role", words.FIGURE_TITLES[found.limits.on], "Ceiling", "Advantage, points", "Other changes"),
        (
            (
                f"{trial.epsilon:g}",
                words.STAGE_TITLES[trial.stage],
                percent_range(trial.figure),
                ceiling_points(trial.ceiling),
                points_range(trial.advantage) if trial.advantage else "-",
                ", ".join(differences(search.experiment_of(trial), start)),
            )
            for trial in sorted(found.trials, key=lambda trial: trial.epsilon)
        ),
    )
