"""The commands that a client runs on its own rows: release a model, and score with others' releases."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from epsilon_lab.engine.cli.common import AsJson, emit, grouped
from epsilon_lab.engine.cli.pooling_options import EpsilonOption, MechanismOption, Seed
from epsilon_lab.engine.cli.pooling_scores import score_fields, score_table
from epsilon_lab.engine.cli.reading import PersonOption, ReadingOptions, person_fields
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.phrases import counted

if TYPE_CHECKING:
    from epsilon_lab.engine.tables.table import Table

commands = typer.Typer()

OwnFile = Annotated[Path, Argument(help="This client's table.")]


@commands.command()
@grouped
def release(
    data: OwnFile,
    schema: Annotated[Path, Option(help="The public schema that all clients use, as JSON.")],
    epsilon: EpsilonOption,
    out: Annotated[Path, Option(help="The JSON file to write.")],
    reading: ReadingOptions,
    mechanism: MechanismOption = None,
    person: PersonOption = None,
    as_json: AsJson = False,
) -> None:
    """Turn one client's table into a DP model that may be shared, and add up the epsilon spent on that data."""
    from epsilon_lab.engine.aggregation.exchange import OwnTable, release_to_file
    from epsilon_lab.engine.aggregation.files import read_schema
    from epsilon_lab.engine.aggregation.release import Privacy
    from epsilon_lab.engine.jobs.disk import default_home
    from epsilon_lab.engine.tables.uploads import printable_name

    privacy, public = Privacy.from_user(epsilon=epsilon, mechanism=mechanism), read_schema(schema)
    own = OwnTable(_read(data, reading), public, **person_fields(person))
    spent = release_to_file(own, printable_name(data), privacy, out, default_home())
    lines = [
        f"Wrote {out}: {counted(spent.rows, 'row')} at ε = {spent.epsilon:g} per {spent.unit}.",
        f"Spent on this data so far: ε = {spent.epsilon_total:g} in {counted(spent.releases, 'release')}.",
    ]
    if spent.releases > 1:
        lines.append("That counts every release whose table may have a row or a person in common with this one.")
    if spent.epsilon_all_tables > spent.epsilon_total:
        lines.append(f"For a person who is also in the other tables released here: up to {spent.epsilon_all_tables:g}.")
    emit(as_json, {"file": str(out), **dict(spent)}, [*lines, *spent.notes])


@commands.command()
@grouped
def score(
    data: OwnFile,
    releases: Annotated[Path, Option(help="A folder of other clients' releases.")],
    reading: ReadingOptions,
    schema: Annotated[Path | None, Option(help="Refuse releases with any other schema.")] = None,
    out: Annotated[Path | None, Option(help="Write each row's chance of yes to this CSV file.")] = None,
    predict: Annotated[Path | None, Option(help="Predict this table's rows instead; it needs no label.")] = None,
    person: PersonOption = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Fit one client's model with the others' releases, measure the gain and write predictions."""
    from epsilon_lab.engine.aggregation.exchange import OwnTable, score_with_releases, write_predictions
    from epsilon_lab.engine.aggregation.files import read_releases, read_schema
    from epsilon_lab.engine.aggregation.verdict import LAST_STEP
    from epsilon_lab.engine.jobs.disk import default_home

    if predict and not out:
        raise InputError("--predict needs --out, the file for the predictions.")
    theirs, rows = read_releases(releases, read_schema(schema) if schema else None), _read(data, reading)
    own = OwnTable(rows, next(iter(theirs.values())).public, **person_fields(person))
    scored, chances = score_with_releases(
        own, theirs, _read(predict, reading) if predict else rows, default_home(), seed
    )
    lines = [f"Fitted on {counted(scored.rows, 'row')} with {counted(len(scored.used), 'release')}."]
    lines += score_table(scored.scores) if scored.scores else ["AUC is undefined: the held-out rows lack a class."]
    if out:
        write_predictions(chances, out)
        lines.append(f"Wrote {counted(len(chances), 'prediction')} to {out}.")
    fields = {"rows": scored.rows, "releases": scored.used, **score_fields(scored.scores), "notes": scored.notes}
    emit(as_json, fields, [*lines, *scored.notes, LAST_STEP])


def _read(path: Path, reading: ReadingOptions) -> "Table":
    """Straight from the file: a release must never come from a cache, and a client's rows need not be copied."""
    from epsilon_lab.engine.tables.table import read_table
    from epsilon_lab.engine.tables.uploads import read_file

    return read_table(read_file(path), reading.options())
