"""What a user can say about how a file is read."""

from typing import Annotated

from pydantic import Field

from epsilon_lab.engine.data.description import ColumnType, DecimalMark, Description, Layout
from epsilon_lab.engine.records import AddedLater

ColumnTypes = tuple[tuple[str, ColumnType], ...]  # Pairs of a column's name and its type.


class ReadOptions(Layout):
    """What is None is left to the description, and without one to the reader."""

    decimal: DecimalMark | None = Field(default=None, title="Decimal mark")
    day_first: bool | None = None
    description: Annotated[Description | None, AddedLater] = None

    @property
    def layout(self) -> Layout:
        described = self.description.layout if self.description else Layout()
        return described.replace(**self.model_dump(include=set(Layout.model_fields), exclude_none=True))
