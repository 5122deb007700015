"""The Pooling page's steps: a rehearsal, then the exchange."""

from functools import partial

from epsilon_lab.ui import choices
from epsilon_lab.ui.steps import next_step

STEPS = {"rehearse": "Rehearse", "agree": "Agree on columns", "give": "Share your model", "get": "Use their models"}


def open_step(name: str) -> None:
    choices.choose(pool_view=name)


def next_button(name: str) -> None:
    next_step(STEPS[name], partial(open_step, name))
