"""What a user can say about the parts that a table's columns play."""

from typing import Annotated, Any

from epsilon_lab.engine.records import AddedLater, Record


class Answers(Record):
    """What is not said here is left to the table's description, and without one it is proposed from the file."""

    label: str | None = None
    person: str | None = None
    find_person: bool = False  # Without a `person`: look for one, rather than take each row as a person.
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()  # Used although they look like identifiers.
    sensitive: Annotated[tuple[str, ...] | None, AddedLater] = None
    merge: Annotated[tuple[tuple[str, str], ...], AddedLater] = ()  # Pairs of a value of the label and its class.
    rest: Annotated[str | None, AddedLater] = None  # The class of all values that `merge` does not name.
    keep_lone_classes: Annotated[bool, AddedLater] = False  # Those with one person, which are otherwise left out.
    amount: Annotated[bool | None, AddedLater] = None  # The label is a number to predict, rather than classes.
    ask_if_amount: Annotated[bool, AddedLater] = False  # Where it could be either, rather than take it as classes.


def person_fields(given: str | None) -> dict[str, Any]:
    """As a user names the person column: not at all, to have it looked for, or as "none"."""
    return {"person": None if given is None or given.lower() == "none" else given, "find_person": given is None}
