"""The steps from a table to a model. The first is the page “Your data”, and the others are parts of Decide."""

from collections.abc import Callable
from functools import partial

from epsilon_lab.ui import choices
from epsilon_lab.ui.page import go_to
from epsilon_lab.ui.steps import next_step, strip

TITLES = {"table": "Your table", "limits": "Choose ε", "report": "Sign the report", "model": "Take the model"}


def chosen_step() -> str:
    return choices.one_of("decide_step", list(TITLES)[1:], "limits", title="The step")


def open_step(step: str) -> None:
    """An ε that the user gave lasts until they return to the limits."""
    if step == "limits":
        choices.choose(decide_step=None, report_epsilon=None)
    else:
        choices.choose(decide_step=step)


def decision_strip(at: str, last: str, table: str = "") -> None:
    """`last` is the furthest step that can be opened, and `table` the hash of the user's file."""
    steps = list(TITLES)
    go: dict[str, Callable[[], None]] = {step: partial(open_step, step) for step in steps[: steps.index(last) + 1]}
    go["table"] = partial(go_to, "Your data", bring=None, table=table)
    strip({title: go.get(step) for step, title in TITLES.items()}, TITLES[at])


def next_button(step: str, *, primary: bool = True) -> None:
    next_step(TITLES[step], partial(open_step, step), primary=primary)
