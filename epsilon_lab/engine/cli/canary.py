"""The command that audits the trainer with canaries."""

import typer

from epsilon_lab.engine.cli.common import EXIT_OVER_LIMIT, AsJson, Workers, compute, emit, grouped, open_lab
from epsilon_lab.engine.cli.options import ExperimentOptions

commands = typer.Typer()


@commands.command()
@grouped
def canary(options: ExperimentOptions, workers: Workers = None, as_json: AsJson = False) -> None:
    """Check the trainer: plant records, and see how far they stand out. Exits with status 3 if too far."""
    from epsilon_lab.engine.canary.audit import CanaryAudit

    with open_lab(workers) as lab:
        found = compute(lab, CanaryAudit(experiment=options.experiment(lab)), "Auditing the trainer")
    emit(as_json, dict(found), [found.verdict, found.evidence])
    if found.exceeds_claim:
        raise typer.Exit(EXIT_OVER_LIMIT)
