"""The commands that a client runs on its own rows: write a schema, release a model, and score with releases."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from epsilon_lab.engine.cli.common import AsJson, emit, grouped, table
from epsilon_lab.engine.cli.pooling_options import (
    DeltaOption,
    DropOption,
    EpsilonOption,
    LabelOption,
    MechanismOption,
    Seed,
)
from epsilon_lab.engine.cli.pooling_scores import gain_text, score_fields, score_table
from epsilon_lab.engine.cli.reading import PersonOption, ReadingOptions, person_fields
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.files import check_destination, save
from epsilon_lab.engine.phrases import counted, epsilon_bound

if TYPE_CHECKING:
    from epsilon_lab.engine.tables.table import Table

commands = typer.Typer()

OwnFile = Annotated[Path, Argument(help="This client's table.")]


@commands.command("schema")
@grouped
def write_schema(
    data: Annotated[Path, Argument(help="A table that anyone may see.")],
    out: Annotated[Path, Option(help="The JSON file to write.")],
    reading: ReadingOptions,
    public: Annotated[bool, Option("--public", help="Declare that the table is public. Required.")] = False,
    label: LabelOption = None,
    positive: Annotated[str | None, Option(metavar="VALUE", help="The label's value that counts as yes.")] = None,
    drop: DropOption = None,
    as_json: AsJson = False,
) -> None:
    """Write the schema that clients share for pooling, from a public table."""
    from epsilon_lab.engine.aggregation.drafting import PUBLIC, draft_schema
    from epsilon_lab.engine.aggregation.files import check_schema_destination, schema_file
    from epsilon_lab.engine.aggregation.verdict import schema_sentence

    if not public:
        raise InputError(f"{PUBLIC} If it is, add --public.")
    check_schema_destination(out)
    notes: list[str] = []
    schema = draft_schema(_read(data, reading), data.stem, label, positive, drop or (), notes)
    save(out, schema_file(schema))
    wrote = f"Wrote {out}. {schema_sentence(schema)}"
    emit(as_json, {"file": str(out), "schema": schema, "notes": notes}, [wrote, *notes])


@commands.command()
@grouped
def release(
    data: OwnFile,
    schema: Annotated[Path, Option(help="The public schema that all clients use, as JSON.")],
    epsilon: EpsilonOption,
    out: Annotated[Path, Option(help="The JSON file to write.")],
    reading: ReadingOptions,
    mechanism: MechanismOption = "gaussian",
    delta: DeltaOption = None,
    person: PersonOption = None,
    as_json: AsJson = False,
) -> None:
    """Turn one client's table into a DP model that may be shared, and add up the epsilon spent on that data."""
    from epsilon_lab.engine.aggregation.exchange import Offer, OwnTable
    from epsilon_lab.engine.aggregation.files import as_file, check_release_destination, read_schema
    from epsilon_lab.engine.aggregation.release import Privacy
    from epsilon_lab.engine.aggregation.verdict import guarantee
    from epsilon_lab.engine.jobs.disk import default_home
    from epsilon_lab.engine.ledger import words
    from epsilon_lab.engine.ledger.book import Book
    from epsilon_lab.engine.tables.uploads import printable_name

    privacy, public = Privacy.from_user(epsilon=epsilon, mechanism=mechanism, delta=delta), read_schema(schema)
    check_release_destination(out)
    own, book = OwnTable(_read(data, reading), public, **person_fields(person)), Book(default_home())
    offer, rows = Offer.of(own, printable_name(data), privacy), len(own.rows.labels)
    standing = book.charge_and_write(offer.entry, out, as_file(offer.release))
    total, everywhere, count = standing.total, book.standing(None).total.epsilon, len(standing.entries)
    promise = guarantee(privacy.mechanism, privacy.epsilon, offer.release.delta, own.unit)
    lines = [
        f"Wrote {out}: {counted(rows, 'row')} at ε = {privacy.epsilon:g} per {own.unit}.",
        promise,
        *(words.spent(standing), words.remaining(standing), *words.caveats(standing)),
    ]
    if everywhere > total.epsilon:
        lines.append(f"For a person who is also in the other tables released here: up to {epsilon_bound(everywhere)}.")
    fields = {"file": str(out), "mechanism": privacy.mechanism, "rows": rows, "guarantee": promise, "releases": count}
    fields |= offer.entry.model_dump(include={"epsilon", "delta", "unit"})
    totals = {"epsilon_total": total.epsilon, "delta_total": total.delta, "epsilon_all_tables": everywhere}
    emit(as_json, {**fields, **totals, "notes": own.notes}, [*lines, *own.notes])


@commands.command()
@grouped
def score(
    data: OwnFile,
    releases: Annotated[Path, Option(help="A folder of other clients' releases.")],
    reading: ReadingOptions,
    schema: Annotated[Path | None, Option(help="Refuse releases with any other schema.")] = None,
    out: Annotated[Path | None, Option(help="Write each row's chance of yes to this CSV file.")] = None,
    predict: Annotated[Path | None, Option(help="Predict this table's rows instead; it needs no label.")] = None,
    model: Annotated[Path | None, Option(help="Write the fitted model, for predict. It is not private.")] = None,
    person: PersonOption = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Fit one client's model with the others' releases, measure the gain and write predictions."""
    from epsilon_lab.engine.aggregation.exchange import OwnTable, fit_with_releases, of_others
    from epsilon_lab.engine.aggregation.files import as_file, read_releases, read_schema
    from epsilon_lab.engine.aggregation.predictions import check_model_destination, predictions, read_new_rows
    from epsilon_lab.engine.aggregation.verdict import LAST_STEP, fitted_sentence
    from epsilon_lab.engine.jobs.disk import default_home
    from epsilon_lab.engine.ledger.book import Book
    from epsilon_lab.engine.shipping.scores import check_predictions_destination
    from epsilon_lab.engine.tables.uploads import read_file

    if predict and not out:
        raise InputError("--predict needs --out, the file for the predictions.")
    if out and model and out.resolve() == model.resolve():
        raise InputError("--out and --model name the same file. Give each its own.")
    for path, check in ((out, check_predictions_destination), (model, check_model_destination)):
        if path:
            check(path)
            check_destination(path, data)
    given, rows = read_releases(releases, read_schema(schema) if schema else None), _read(data, reading)
    own = OwnTable(rows, next(iter(given.values())).public, **person_fields(person))
    theirs, notes = of_others(given, Book(default_home()).made_from(own.marks))
    if not theirs:
        raise InputError("Every release in the folder was made from this table. Add other clients' releases.")
    fitted = fit_with_releases(own, theirs, seed)
    lines = [f"Fitted on {counted(fitted.rows, 'row')}. {fitted_sentence(fitted.scores, len(theirs))}"]
    if fitted.scores:
        worth = ([name, gain_text(gain)] for name, gain in fitted.worth.items())
        lines += ["", *score_table(fitted.scores), "", *table(["Release", "Adds to all the others"], worth), ""]
    if out:
        queries = read_new_rows(fitted.model, read_file(predict), reading.options(), notes) if predict else rows
        save(out, predictions(fitted.model, queries, notes))
        lines.append(f"Wrote {counted(len(queries), 'prediction')} to {out}.")
    if model:
        save(model, as_file(fitted.model))
        lines.append(f"Wrote the model to {model}.")
    notes = list(dict.fromkeys([*fitted.notes, *notes]))
    fields = {"rows": fitted.rows, "releases": list(theirs), **score_fields(fitted.scores), "adds": fitted.worth}
    emit(as_json, {**fields, "notes": notes}, [*lines, *notes, LAST_STEP])


def predict_pooled(content: bytes, name: str, rows: Path, out: Path, reading: ReadingOptions, as_json: bool) -> None:
    """`predict`, given the file that `score --model` wrote."""
    from epsilon_lab.engine.aggregation.model import NOT_PRIVATE, PooledModel
    from epsilon_lab.engine.aggregation.predictions import predictions, read_new_rows
    from epsilon_lab.engine.tables.json_files import parse_json
    from epsilon_lab.engine.tables.uploads import read_file

    model, notes = parse_json(PooledModel, content, name), [NOT_PRIVATE]
    queries = read_new_rows(model, read_file(rows), reading.options(), notes)
    save(out, predictions(model, queries, notes))
    wrote = f"Wrote predictions for {counted(len(queries), 'row')} to {out}."
    emit(as_json, {"file": str(out), "rows": len(queries), "private": False, "notes": notes}, [wrote, *notes])


def _read(path: Path, reading: ReadingOptions) -> "Table":
    """Straight from the file: a release must never come from a cache, and a client's rows need not be copied."""
    from epsilon_lab.engine.tables.table import read_table
    from epsilon_lab.engine.tables.uploads import read_file

    return read_table(read_file(path), reading.options())
