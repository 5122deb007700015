"""How a table is read. It is all that is taken as public: given it, each row is encoded from its own cells alone.

It travels with models and reports, so it holds nothing that was counted in the rows.
"""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from epsilon_lab.engine.data import limits
from epsilon_lab.engine.records import AddedLater, Record

ColumnType = Literal["number", "category", "boolean", "date"]
DecimalMark = Literal[".", ","]
LabelKind = Literal["classes", "amount", "either"]  # What a column would hold as the label.
Role = Literal["input", "label", "person", "identifier", "left out"]
# People write 1 or true as readily as "1".
Text = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, int | float) else value)]

SERIAL = "spreadsheet serial"  # Among date forms: five digits that count days, such as 45306.


class Layout(Record):
    """Where the cells are in a file. None leaves a choice to the reader, or means that it did not arise."""

    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = Field(default=None, title="Separator")
    skip_rows: int | None = Field(default=None, title="Rows above the table", ge=0, le=1000)
    header: bool | None = None
    # Further rows of the header, with units or a survey's questions.
    subheaders: Annotated[int | None, AddedLater] = Field(default=None, title="Rows below the header", ge=0, le=10)
    row_names: Annotated[bool | None, AddedLater] = None  # The header has no cell for the first column, as R writes it.
    totals: Annotated[bool | None, AddedLater] = None  # Rows that open with "Total" or the like are left out.

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, delimiter: str | None) -> str | None:
        if delimiter is not None and (len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0'):
            raise ValueError("it should be one character, such as a comma or a semicolon")
        return delimiter


class DescribedColumn(Record):
    name: Text
    type: ColumnType
    role: Role = "input"
    sensitive: bool = False
    decimal: DecimalMark | None = None  # Of a number. In a column that is used, None is the point.
    # As for strptime, "ISO8601" or SERIAL, in the order in which they are tried. 2024-01-31 is always understood.
    date_forms: tuple[str, ...] = Field(default=(), max_length=100)
    missing: tuple[Text, ...] = ()  # Marks besides the usual ones, such as -999.
    offset: float = Field(default=0.0, allow_inf_nan=False)  # Subtracted from a number.

    @field_validator("date_forms")
    @classmethod
    def _known_forms(cls, forms: tuple[str, ...]) -> tuple[str, ...]:
        if not all("%" in form or form in ("ISO8601", SERIAL) for form in forms):
            raise ValueError(f"each should be a form such as %d/%m/%Y, ISO8601 or {SERIAL}")
        return forms

    @property
    def used(self) -> bool:
        return self.role in ("input", "label", "person")


class LabelClass(Record):
    name: Text
    values: tuple[Text, ...] = ()  # The label's values that it merges. Without any, it is the value `name`.
    rest: bool = False  # It takes every value that no other class does.

    @property
    def members(self) -> tuple[str, ...]:
        return self.values or (() if self.rest else (self.name,))


class Description(Record):
    version: Literal[1] = 1
    layout: Layout = Layout()
    classes: tuple[LabelClass, ...] = Field(default=(), max_length=limits.MOST_CLASSES)
    amount: Annotated[bool, AddedLater] = False  # The label is a number to predict, and has no classes.
    columns: tuple[DescribedColumn, ...] = Field(max_length=limits.MOST_COLUMNS)

    def having(self, role: Role) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns if column.role == role)

    @property
    def label(self) -> str:
        return self.having("label")[0]

    @property
    def person(self) -> str | None:
        """Without one, each row is a person."""
        return next(iter(self.having("person")), None)

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.having("input")

    @property
    def sensitive(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns if column.sensitive)

    @property
    def class_names(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.classes)

    def as_json(self) -> str:
        """For people to read and edit: a line for each class and column, with the roles spelt out."""

        def lines(records: Iterable[Record], *always: str) -> str:
            fields = (
                {**each.model_dump(include=set(always)), **each.model_dump(exclude_defaults=True)} for each in records
            )
            return ",\n".join(f"    {json.dumps(each, ensure_ascii=False)}" for each in fields)

        layout = json.dumps(self.layout.model_dump(exclude_none=True), ensure_ascii=False)
        label = '"amount": true' if self.amount else f'"classes": [\n{lines(self.classes)}\n  ]'
        return (
            f'{{\n  "version": {self.version},\n  "layout": {layout},\n  {label},\n'
            f'  "columns": [\n{lines(self.columns, "name", "type", "role")}\n  ]\n}}\n'
        )

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if len(self.having("label")) != 1:
            raise ValueError("Exactly one column must have the role “label”.")
        if len(self.having("person")) > 1:
            raise ValueError("At most one column may have the role “person”.")
        if not self.inputs:
            raise ValueError("At least one column must have the role “input”.")
        label = next(column for column in self.columns if column.role == "label")
        if self.amount and (self.classes or label.type != "number" or label.offset):
            raise ValueError("An amount has no classes, and its label is of the type “number”, without an offset.")
        if not self.amount and len(self.classes) < 2:
            raise ValueError("It must list at least two “classes”, or say “amount”: true.")
        if sum(each.rest for each in self.classes) > 1:
            raise ValueError("Only one class can take the rest.")
        for what, names in (("column", [column.name for column in self.columns]), ("class", self.class_names)):
            folded = Counter(unicodedata.normalize("NFKC", name).strip().casefold() for name in names)
            if twice := [name for name, count in folded.items() if count > 1]:
                raise ValueError(f"The {what} “{twice[0]}” is listed twice.")
        return self
