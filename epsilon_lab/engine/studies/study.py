"""A study composes the usual tasks into a table, and draws a conclusion from it."""

from abc import abstractmethod
from typing import Any, ClassVar

from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.records import Record

ORIGINAL = "Setting Epsilon Considering Utility-Privacy Trade-off"  # The report whose experiments these repeat.

Line = dict[str, bool | int | float | str | None]


class StudyResult(Record):
    conclusion: str  # Its first line answers the study's question.
    data: str = ""  # Names the data, where the conclusion does not.
    table: tuple[Line, ...]  # All that the plot shows.
    notes: tuple[str, ...]  # What was run, and on what.


class Study(Task[StudyResult]):
    title: ClassVar[str]
    question: ClassVar[str]
    reported: ClassVar[str]  # What the original study found.

    full: bool = False

    @abstractmethod
    def so_far(self, results: Results) -> list[Line]:
        """The lines of the table whose results have arrived."""

    def groundwork(self) -> list[Task[Any]]:
        """Quick tasks without which the run time cannot be estimated."""
        return []

    def foreseen(self, results: Results) -> list[Task[Any]]:
        """Tasks that take as long as the study will, once the groundwork is stored. They are not for running."""
        return [self]
