"""The limit on leakage that lets a script fail a build."""

import sys
from collections.abc import Mapping
from typing import Annotated

import typer

from epsilon_lab.engine.cli.common import EXIT_OVER_LIMIT

MaxAdvantage = Annotated[
    float | None,
    typer.Option(
        min=0, max=1, help=f"Exit with status {EXIT_OVER_LIMIT} unless the advantage is shown to be within this."
    ),
]


def limit_fields(limit: float | None, most: float) -> dict[str, object]:
    return {"highest_advantage": most, "within_limit": None if limit is None else most <= limit}


def enforce(limit: float | None, most_by_model: Mapping[str, float]) -> None:
    over = {model: most for model, most in most_by_model.items() if limit is not None and not most <= limit}
    sys.stdout.flush()
    for model, most in over.items():
        print(f"Over the limit: {model} the advantage may be as high as {most:.3f}, above {limit:g}.", file=sys.stderr)
    if over:
        raise typer.Exit(EXIT_OVER_LIMIT)
