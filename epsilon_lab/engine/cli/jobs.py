"""The `jobs` command."""

from typing import Annotated

import typer

from epsilon_lab.engine.cli.common import AsJson, emit, open_lab, table
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.phrases import time_left

commands = typer.Typer()


@commands.command()
def jobs(
    cancel: Annotated[str | None, typer.Option(metavar="ID|all", help="Cancel a job, or all.")] = None,
    as_json: AsJson = False,
) -> None:
    """List unfinished jobs, the dashboard's too."""
    with open_lab() as lab:
        chosen = [job for job in lab.jobs() if cancel in (job.id, "all")]
        if cancel not in (None, "all") and not chosen:
            raise InputError(f"There is no unfinished job {cancel}.")
        for job in chosen:
            lab.cancel(job)
        listed = lab.jobs()
    shown = ("id", "title", "state", "progress", "seconds_left", "error")
    rows = [
        (job.id, job.title, job.state, f"{job.progress:.0%}", time_left(job.seconds_left) if job.active else job.error)
        for job in listed
    ]
    emit(
        as_json,
        {"jobs": [{name: getattr(job, name) for name in shown} for job in listed]},
        table(("Id", "Job", "State", "Done", ""), rows) if rows else ["No unfinished jobs."],
    )
