"""The limit on leakage that lets a script fail a build."""

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated

import typer

from epsilon_lab.engine.cli.common import EXIT_OVER_LIMIT, printable

if TYPE_CHECKING:
    from epsilon_lab.engine.attacks.limits import Judgement


def a_number(limit: float | None) -> float | None:
    if limit != limit:
        raise typer.BadParameter("it must be a number from 0 to 1.")
    return limit


MaxAdvantage = Annotated[
    float | None,
    typer.Option(
        min=0,
        max=1,
        callback=a_number,
        help=f"Exit with status {EXIT_OVER_LIMIT} unless leakage is shown to be within this advantage.",
    ),
]
Groups = Annotated[
    list[str] | None,
    typer.Option("--group", metavar="COLUMN", help="Hold each of its groups to the leakage limit too. Repeatable."),
]


def enforce(limit: float | None, by_model: Mapping[str, "Judgement"]) -> None:
    failed = {model: judged for model, judged in by_model.items() if limit is not None and not judged.passed}
    sys.stdout.flush()
    for model, judged in failed.items():
        verdict = "Over" if judged.status == "over" else "Not shown to be within"
        print(printable(f"{verdict} the limit of {limit:g} {model}. {judged.reason}"), file=sys.stderr)
    if failed:
        raise typer.Exit(EXIT_OVER_LIMIT)
