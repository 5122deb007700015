"""The options that overrule how a table is read."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

from typer import Option

from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.tables.answers import person_fields as person_fields

if TYPE_CHECKING:
    from epsilon_lab.engine.tables.options import ColumnTypes, ReadOptions

PersonOption = Annotated[
    str | None,
    Option(metavar="COL|none", help="Says whose row it is. Default: the one column that clearly names people, if any."),
]
AmountOption = Annotated[
    bool | None, Option(help="Whether the label is a number to predict, or classes. Default: asked if in doubt.")
]
TypeOptions = Annotated[
    list[str] | None,
    Option("--type", metavar="COL=TYPE", help="Read a column as number, category, boolean or date. Repeatable."),
]


@dataclass(frozen=True, kw_only=True)
class ReadingOptions:
    spec: Annotated[
        Path | None, Option(metavar="SPEC.json", help="The table's description, as the command describe writes it.")
    ] = None
    sheet: Annotated[str | None, Option(help="The workbook's sheet. Default: the largest.")] = None
    encoding: Annotated[str | None, Option(help="Such as utf-8 or cp1252. Default: detected.")] = None
    separator: Annotated[str | None, Option(help="One character, tab or space. Default: detected.")] = None
    skip_rows: Annotated[int | None, Option(help="Rows above the table. Default: detected.")] = None
    header: Annotated[bool | None, Option(help="Whether the first row names the columns. Default: detected.")] = None
    subheaders: Annotated[int | None, Option(help="Further rows of the header. Default: detected.")] = None
    row_names: Annotated[
        bool | None, Option(help="Whether the header has no cell for the first column. Default: detected.")
    ] = None
    decimal: Annotated[str | None, Option(metavar=".|,", help="The decimal mark. Default: detected.")] = None
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first", help="The date order in 01/02/2024. Default: detected.")
    ] = None

    @property
    def given(self) -> bool:
        return self != ReadingOptions()

    def options(self) -> "ReadOptions":
        from epsilon_lab.engine.tables.json_files import read_description
        from epsilon_lab.engine.tables.options import ReadOptions

        fields = dict(vars(self))
        separator, spec = fields.pop("separator"), fields.pop("spec")
        fields["description"] = spec and read_description(spec)
        delimiter = {"tab": "\t", r"\t": "\t", "space": " "}.get(separator, separator)
        return ReadOptions.from_user(delimiter=delimiter, **fields)


def column_types(given: list[str] | None) -> "ColumnTypes":
    from epsilon_lab.engine.data.description import ColumnType

    pairs: list[Any] = [text.rpartition("=")[::2] for text in given or ()]
    for text, (name, kind) in zip(given or (), pairs, strict=True):
        if not name or kind not in get_args(ColumnType):
            raise InputError(
                f"--type cannot be {text}: write COL=TYPE, with {', '.join(get_args(ColumnType))} as types."
            )
    return tuple(pairs)
