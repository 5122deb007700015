"""The command that prices DP-SGD without training, from an epsilon to its noise or back."""

import sys
from dataclasses import dataclass
from typing import Annotated

import typer
from typer import Option

from epsilon_lab.engine.cli.common import AsJson, emit, grouped
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.phrases import ceiling_points, rounded_up

commands = typer.Typer()


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """What another team says about its training."""

    epsilon: Annotated[float | None, Option(help="From 0.01 to 1000.")] = None
    noise_multiplier: Annotated[float | None, Option(help="In its place, the noise over the clip norm.")] = None
    rows: Annotated[int | None, Option(help="Training rows.")] = None
    batch_size: Annotated[int | None, Option(help="Rows in a step, on average.")] = None
    epochs: Annotated[int | None, Option(help="Passes over the training rows.")] = None
    delta: Annotated[float | None, Option(help="Default: 1e-5, or 1/(10 rows) if that is less.")] = None
    rows_per_person: Annotated[
        int | None, Option(help="The most rows that one person has. A terminal asks; a script assumes 1.")
    ] = None

    def asked(self) -> dict[str, float | None]:
        if (self.epsilon is None) == (self.noise_multiplier is None):
            raise InputError("Give either --epsilon or --noise-multiplier.")
        if self.rows_per_person is None and self.noise_multiplier and sys.stdin.isatty() and sys.stdout.isatty():
            most = typer.prompt("How many rows can one person have, at most?", default=1, type=int, err=True)
            return {**vars(self), "rows_per_person": most}
        return vars(self)


@commands.command()
@grouped
def budget(run: RunOptions, as_json: AsJson = False) -> None:
    """The noise that an epsilon needs, or the epsilon that a noise gives, and the ceiling. Trains nothing."""
    from epsilon_lab.engine.ledger.elsewhere import ASSUMED, OtherRun

    stated = OtherRun.stated(**run.asked())
    found = stated.budget()
    schedule, each = found.schedule, stated.rows_per_person
    unit = f"per person of up to {each:,} rows" if each > 1 else "per row"
    emit(
        as_json,
        {
            **found.model_dump(exclude={"schedule", "statistics_noise"}),
            **{"steps": schedule.steps, "rate": schedule.rate, "rows_per_person": each},
        },
        [
            f"Noise multiplier {found.noise_multiplier:.4g} for {schedule.steps:,} steps at rate {schedule.rate:.3g}.",
            f"It spends epsilon {rounded_up(found.epsilon_spent, 4):g} at delta {found.delta:g}, {unit}.",
            f"No attack's advantage can pass {ceiling_points(found.advantage_ceiling)} points.",
            *["Can one person have several rows? Then add --rows-per-person: they are protected less."] * (each == 1),
            ASSUMED,
        ],
    )
