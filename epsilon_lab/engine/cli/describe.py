"""The `describe` command: how a table will be read, written down for the user to confirm."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from epsilon_lab.engine.cli.common import AsJson, emit, grouped, table
from epsilon_lab.engine.cli.reading import (
    AmountOption,
    PersonOption,
    ReadingOptions,
    TypeOptions,
    column_types,
    person_fields,
)
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.phrases import counted, listed

if TYPE_CHECKING:
    from epsilon_lab.engine.tables.importing import Imported

commands = typer.Typer()


@commands.command()
@grouped
def describe(
    data: Annotated[Path, Argument(help="A table.")],
    reading: ReadingOptions,
    out: Annotated[Path | None, Option(metavar="SPEC.json", help="Write the description to this file.")] = None,
    label: Annotated[str | None, Option(metavar="COL", help="The column to predict.")] = None,
    amount: AmountOption = None,
    person: PersonOption = None,
    drop: Annotated[list[str] | None, Option(metavar="COL", help="Leave a column out. Repeatable.")] = None,
    keep: Annotated[list[str] | None, Option(metavar="COL", help="Use a column that would be left out.")] = None,
    types: TypeOptions = None,
    sensitive: Annotated[list[str] | None, Option(metavar="COL", help="Mark a column. Repeatable.")] = None,
    merge: Annotated[
        list[str] | None, Option(metavar="VALUE=CLASS", help="Put a value of the label in a class. Repeatable.")
    ] = None,
    rest: Annotated[str | None, Option(metavar="CLASS", help="The class of every value that is not merged.")] = None,
    as_json: AsJson = False,
) -> None:
    """Propose how a table is read. Check the result, then give it to other commands with --spec."""
    from epsilon_lab.engine.files import check_destination, replacing
    from epsilon_lab.engine.tables.answers import Answers
    from epsilon_lab.engine.tables.importing import import_table
    from epsilon_lab.engine.tables.table import read_table
    from epsilon_lab.engine.tables.uploads import printable_name, read_file

    if out:
        check_destination(out, data)
    if unpaired := [text for text in merge or () if "=" not in text]:
        raise InputError(f"--merge cannot be {unpaired[0]}: write VALUE=CLASS.")
    answers = Answers(
        label=label,
        amount=amount,
        ask_if_amount=True,
        drop=tuple(drop or ()),
        keep=tuple(keep or ()),
        sensitive=tuple(sensitive) if sensitive else None,
        merge=tuple(text.rpartition("=")[::2] for text in merge or ()),
        rest=rest,
        **person_fields(person),
    )
    rows = read_table(read_file(data), reading.options(), column_types(types))
    found = import_table(rows, printable_name(data), answers)
    described = found.description
    if out:
        with replacing(out) as file:
            file.write(described.as_json())
    fields = {name: getattr(described, name) for name in ("label", "amount", "person", "inputs", "sensitive")}
    fields |= {"classes": described.class_names, "rows": len(found.data.labels), "notes": found.data.about.notes}
    closing = f"Wrote {out}. All that it says is taken as public: check it, then use it with --spec." if out else ""
    emit(as_json, {"file": out and str(out), **fields, "description": described}, [*_summary(found), closing])


def _summary(found: "Imported") -> list[str]:
    described = found.description
    unit = f"each person in “{described.person}”, with all their rows" if described.person else "each row"
    columns = [
        (column.name, column.type, column.role + ", sensitive" * column.sensitive) for column in described.columns
    ]
    predicted = "an amount" if described.amount else listed(described.class_names, 20)
    return [
        f"{counted(len(found.data.labels), 'row')} predict “{described.label}”: {predicted}.",
        f"Epsilon will protect {unit}.",
        "",
        *table(("Column", "Type", "Role"), columns),
        "",
        *found.data.about.notes,
    ]
