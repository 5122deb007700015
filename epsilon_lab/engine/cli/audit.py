"""The commands for a model that was trained elsewhere: `shadows` hands out the splits, and `audit` attacks it."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from epsilon_lab.engine.cli.common import EXIT_OVER_LIMIT, AsJson, compute, emit, grouped, open_lab, table
from epsilon_lab.engine.cli.findings import leakage_summary, remedies_summary
from epsilon_lab.engine.cli.limit import Groups, MaxAdvantage, enforce
from epsilon_lab.engine.cli.options import DataOptions
from epsilon_lab.engine.cli.reading import AmountOption, ReadingOptions
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.files import check_destination, refuse_other_kind, save
from epsilon_lab.engine.phrases import points, points_range

if TYPE_CHECKING:
    from epsilon_lab.engine.own_model.results import Audit

commands = typer.Typer()

_FILE_HELP = (
    "Columns: member, label, and prob_<class> or logit_<class> for each class, or prediction for an amount or a "
    "decision. With --splits, model and row take the place of member and label. Or an audit that was saved from Python."
)


@commands.command()
@grouped
def shadows(
    rows: DataOptions,
    out: Annotated[Path, Option(metavar="SPLITS", help="The CSV file to write.")],
    count: Annotated[int, Option("--shadows", help="How many shadow models you will train.")] = 8,
    member: Annotated[
        str | None, Option(metavar="COL", help="Marks the rows that your existing model was trained on.")
    ] = None,
    sensitive: Annotated[list[str] | None, Option(metavar="COL", help="Test its values too. Repeatable.")] = None,
    seed: Annotated[int, Option(min=0, help="Fixes the splits.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Write which rows to train your model and its shadow models on, in any language."""
    from epsilon_lab.engine.measures.terms import terms_for
    from epsilon_lab.engine.own_model.tasks import SPLITS_OPENING, HandOutSplits
    from epsilon_lab.engine.own_model.templates import template_for
    from epsilon_lab.engine.own_model.words import splits_steps
    from epsilon_lab.engine.tables.user_tables import ImportTable

    check_destination(out := out.expanduser(), Path(rows.data).expanduser())
    refuse_other_kind(out, "a file of splits", SPLITS_OPENING)
    with open_lab() as lab:
        if not isinstance(source := rows.source(lab), ImportTable):
            raise InputError("Splits are made for a table of your own. Name its file.")
        task = HandOutSplits(table=source, member=member, shadows=count, seed=seed, sensitive=tuple(sensitive or ()))
        found = compute(lab, task, "Splitting the rows", quick=True)
    save(out, found.data.tobytes())
    terms, example = terms_for(amount=found.amount), template_for(with_splits=True, amount=found.amount)
    steps = [f"{number}. {step}" for number, step in enumerate(splits_steps(count, bool(member), terms), 1)]
    then = f"Then run: epsilon-lab audit PREDICTIONS --splits {out}"
    fields = {"file": str(out), "shadows": count, "notes": found.notes, "template": example}
    emit(as_json, fields, [f"Wrote {out}.", "", *steps, *found.notes, "", example, then])


@commands.command()
@grouped
def audit(
    reading: ReadingOptions,
    file: Annotated[Path | None, typer.Argument(help=_FILE_HELP)] = None,
    splits: Annotated[Path | None, Option(help="As the command shadows wrote them.")] = None,
    template: Annotated[bool, Option("--template", help="Print an example of the file instead.")] = False,
    max_advantage: MaxAdvantage = None,
    group: Groups = None,
    amount: AmountOption = None,
    labels_only: Annotated[bool, Option("--labels-only", help="The model gives out just its decision.")] = False,
    claimed_epsilon: Annotated[float | None, Option(help="Exit with status 3 if the attacks refute it.")] = None,
    claimed_delta: Annotated[float | None, Option(help="Default: 1e-5.")] = None,
    remedies: Annotated[
        bool, Option("--remedies", help="Also try giving out less: rounding, and labels only.")
    ] = False,
    report: Annotated[Path | None, Option(metavar="FILE", help="Write a report: as JSON if it ends in .json.")] = None,
    purpose: Annotated[str, Option(help="For the report: what the model is for.")] = "",
    recipients: Annotated[str, Option(help="For the report: who gets the model.")] = "",
    reviewer: Annotated[str, Option(help="For the report: who signs it.")] = "",
    as_json: AsJson = False,
) -> None:
    """Attack your own model, from its predictions on training and held-out rows."""
    from epsilon_lab.engine.attacks.limits import judge
    from epsilon_lab.engine.own_model.results import Claimed
    from epsilon_lab.engine.own_model.tasks import AuditPredictions, mark_as_predictions
    from epsilon_lab.engine.own_model.templates import template_for
    from epsilon_lab.engine.tables.uploads import printable_name, store_file

    if template:
        example = template_for(with_splits=bool(splits), amount=bool(amount))
        emit(as_json, {"template": example}, example.splitlines())
        return
    if file is None:
        raise InputError("Name a file of predictions. --template prints an example.")
    claimed, options = Claimed.given(claimed_epsilon, claimed_delta), reading.options()
    for given in filter(None, (file, splits) if report else ()):
        check_destination(Path(report or "").expanduser(), given.expanduser())
    with open_lab() as lab:
        task = AuditPredictions(
            upload=mark_as_predictions(lab, store_file(lab, file.expanduser())),
            splits=store_file(lab, splits.expanduser()) if splits else None,
            options=options,
            groups=tuple(group or ()),
            labels_only=labels_only,
            remedies=remedies,
            amount=amount,
        )
        found = compute(lab, task, "Attacking the predictions", quick=True).as_given(printable_name(file), claimed)
    if report:
        from epsilon_lab.engine.own_model.report import AuditReport
        from epsilon_lab.engine.report.approval import SignOff

        sign_off = SignOff.typed(purpose=purpose, recipients=recipients, reviewer=reviewer)
        AuditReport.of(found, sign_off, max_advantage).write(report.expanduser())
    emit(
        as_json, found.as_fields(max_advantage), [*_summary(found, max_advantage), *[f"Wrote {report}."] * bool(report)]
    )
    enforce(max_advantage, {"for this model": judge(max_advantage or 0, found.leakage)})
    if found.claim and found.claim.refuted:
        raise typer.Exit(EXIT_OVER_LIMIT)


def _summary(found: "Audit", limit: float | None) -> Iterator[str]:
    from epsilon_lab.engine.attacks.sentences import NEXT_STEP
    from epsilon_lab.engine.own_model import words

    leakage = found.leakage
    yield words.headline(found)
    if leakage.leak_detected and not found.remedies:
        served = "" if found.source.computed_in_python or found.labels_only else "add --remedies, and "
        yield f"{NEXT_STEP}: {served}try a simpler model and DP on your table with “epsilon-lab remedies”."
    yield from words.context(found)
    if found.claim:
        yield words.claim_sentence(found, found.claim)
    yield from ("", *leakage_summary(leakage), "")
    yield from table(
        ("Column", "Group", "Advantage, points", "Chance", ""),
        (
            (column, one.label, points_range(one.advantage), points(one.chance or 0), "exposed" * one.exposed)
            for place, (column, groups, _) in enumerate(words.most_exposed(leakage))
            for one in groups
            if one.advantage and (one.exposed or place == 0)
        ),
    )
    if found.remedies:
        yield from ("", *remedies_summary(found.remedies, limit))
