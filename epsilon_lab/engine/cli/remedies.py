"""The `remedies` command: do we need DP?"""

from typing import Annotated

import typer

from epsilon_lab.engine.cli.common import AsJson, Workers, compute, emit, grouped, open_lab, wait
from epsilon_lab.engine.cli.findings import data_fields, remedies_summary
from epsilon_lab.engine.cli.limit import Groups, a_number
from epsilon_lab.engine.cli.options import ExperimentOptions

commands = typer.Typer()


@commands.command()
@grouped
def remedies(
    options: ExperimentOptions,
    max_advantage: Annotated[
        float, typer.Option(min=0, max=1, callback=a_number, help="The limit that each option is held against.")
    ] = 0.1,
    epsilons: Annotated[str, typer.Option(help="For the options with DP, separated by commas.")] = "0.5,1,3",
    shadows: Annotated[int, typer.Option(help="Shadow models for each option.")] = 20,
    group: Groups = None,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Do we need DP? Compare a model with a stricter one, rounded scores, labels only and DP, on the same people."""
    from epsilon_lab.engine.explore.verdict import setting
    from epsilon_lab.engine.remedies.tasks import remedy_tasks
    from epsilon_lab.engine.remedies.words import answer

    with open_lab(workers, options.warm_up()) as lab:
        tasks = remedy_tasks(
            options.experiment(lab), shadows, group or (), [each.strip() for each in epsilons.split(",")]
        )
        wait(lab, tasks, "Comparing remedies")
        found = [compute(lab, task, "Comparing remedies") for task in tasks]
    current, listed = tasks[0].experiment, [each.as_fields(max_advantage) for each in found]
    fields = {**data_fields(current), "answer": answer(found, max_advantage), "remedies": listed}
    emit(as_json, fields, [*remedies_summary(found, max_advantage), setting(current)])
