"""The `audit` command: attack a model of which only the predictions are known."""

from pathlib import Path
from typing import Annotated

import typer

from epsilon_lab.engine.cli.common import AsJson, compute, emit, grouped, open_lab, table
from epsilon_lab.engine.cli.findings import leakage_fields, leakage_summary
from epsilon_lab.engine.cli.limit import Groups, MaxAdvantage, enforce, limit_fields
from epsilon_lab.engine.cli.reading import ReadingOptions
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.phrases import points, points_range

commands = typer.Typer()

_MOST_CLASSES_PRINTED = 20


@commands.command()
@grouped
def audit(
    reading: ReadingOptions,
    file: Annotated[
        Path | None, typer.Argument(help="Columns: member, label, and prob_<class> or logit_<class> for each class.")
    ] = None,
    template: Annotated[bool, typer.Option("--template", help="Print an example of the file instead.")] = False,
    max_advantage: MaxAdvantage = None,
    group: Groups = None,
    as_json: AsJson = False,
) -> None:
    """Attack your own model, from its predictions on training and held-out rows."""
    from epsilon_lab.engine.attacks.audit import TEMPLATE, AuditPredictions
    from epsilon_lab.engine.attacks.limits import judge
    from epsilon_lab.engine.attacks.sentences import leakage_sentence
    from epsilon_lab.engine.tables.uploads import store_file

    if template:
        emit(as_json, {"template": TEMPLATE}, TEMPLATE.splitlines())
        return
    if file is None:
        raise InputError("Name a file of predictions. --template prints an example.")
    options = reading.options()
    with open_lab() as lab:
        task = AuditPredictions(upload=store_file(lab, file.expanduser()), options=options, groups=tuple(group or ()))
        found = compute(lab, task, "Attacking the predictions", quick=True)
    leakage, judged = found.leakage, judge(max_advantage or 0, found.leakage)
    measured = [(one.advantage, one) for one in leakage.headline.per_class if one.advantage]
    by_class = [
        (one.label, points_range(advantage), points(one.chance or 0), "exposed" if one.exposed else "")
        for advantage, one in sorted(measured, key=lambda pair: -pair[0].value)[:_MOST_CLASSES_PRINTED]
    ]
    emit(
        as_json,
        {**found.model_dump(exclude={"leakage"}), **leakage_fields(leakage), **limit_fields(max_advantage, judged)},
        [
            leakage_sentence(leakage),
            found.summary,
            *found.notes,
            "",
            *leakage_summary(leakage),
            *(["", *table(("Class", "Advantage, points", "Chance", ""), by_class)] if by_class else []),
        ],
    )
    enforce(max_advantage, {"for this model": judged})
