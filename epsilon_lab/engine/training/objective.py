"""What a model predicts."""

from typing import Literal

from epsilon_lab.engine.records import Record


class Classes(Record):
    """One logit for each class. Stored models carry `kind`, so that other objectives can stand beside this one."""

    kind: Literal["classes"] = "classes"
    names: tuple[str, ...]

    @property
    def outputs(self) -> int:
        return len(self.names)


Objective = Classes
