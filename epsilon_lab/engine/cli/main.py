"""The entry point. With no command it opens the dashboard."""

import importlib
import io
import os
import pkgutil
import runpy
import sys
from pathlib import Path
from typing import Annotated

import typer

from epsilon_lab.engine.cli.common import EXIT_BAD_INPUT, EXIT_FAILED, EXIT_OVER_LIMIT, Workers
from epsilon_lab.engine.errors import InputError, LabError, OverBudgetError
from epsilon_lab.engine.locations import APP

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
    if commands := getattr(importlib.import_module(f"{__package__}.{module.name}"), "commands", None):
        app.add_typer(commands)


@app.callback(invoke_without_command=True)
def dashboard(
    context: typer.Context,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="Default: the first free from 8501.")] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open a browser.")] = False,
    workers: Workers = None,
    cluster: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Train on this Dask scheduler's workers. Goes before any command."),
    ] = None,
) -> None:
    """Choose epsilon by measuring accuracy and leakage. With no command, opens the dashboard."""
    if cluster is not None:
        from epsilon_lab.engine.jobs.lab import CLUSTER_VARIABLE

        os.environ[CLUSTER_VARIABLE] = cluster
    if context.invoked_subcommand:
        return
    from epsilon_lab.engine.first_launch import dashboard_lab

    dashboard_lab(workers)
    # The engine never imports Streamlit: it hands this process, with its workers started, to Streamlit's own command.
    arguments = [str(APP), f"--server.headless={no_browser}"]
    sys.argv = ["streamlit", "run", *arguments, *([f"--server.port={port}"] if port else [])]
    runpy.run_module("epsilon_lab.ui.launch", run_name="__main__")


def main() -> None:
    # Summaries hold ε and users' text, which not every terminal can encode.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        app(prog_name="epsilon-lab")
    except LabError as error:
        print(f"Error: {error}", file=sys.stderr)
        statuses = {InputError: EXIT_BAD_INPUT, OverBudgetError: EXIT_OVER_LIMIT}
        sys.exit(next((status for kind, status in statuses.items() if isinstance(error, kind)), EXIT_FAILED))
