"""The way in: what this is, and the three things that one can do with it."""

from typing import NamedTuple

import streamlit as st

from epsilon_lab.engine.aggregation.simulation import EXAMPLE_CLIENTS
from epsilon_lab.ui import choices
from epsilon_lab.ui.page import go_to

_WHAT_THIS_IS = (
    "Epsilon Lab measures what a model gives away about people, and limits it with differential privacy (DP): noise "
    "that grows as epsilon (ε) shrinks."
)


class Way(NamedTuple):
    title: str
    begin: str
    own: tuple[str, dict[str, object]]  # A page, and the choices that it opens with.
    example: tuple[str, dict[str, object]]


WAYS = {
    "choose": Way(
        "Choose an ε for my table",
        "Upload a table",
        own=("Your data", {}),
        example=("Decide", {"data": "patients-sim", "find": "now"}),
    ),
    "check": Way(
        "Check a model that I have",
        "Bring a model",
        own=("Audit", {"view": "own"}),
        example=("Audit", {"view": "own", "predictions": "example"}),
    ),
    "pool": Way(
        "See what pooling gains my clients",
        "Use my clients",
        own=("Pooling", {"pool_data": "table"}),
        example=("Pooling", {"pool_clients": EXAMPLE_CLIENTS}),
    ),
}


def start_section() -> None:
    with st.container(gap="xsmall", key="start"):
        st.markdown(_WHAT_THIS_IS)
        with st.container(horizontal=True, gap="xsmall"):
            for name in WAYS:
                with st.container(gap=None, key=f"way-{name}"):
                    st.markdown(f"**{WAYS[name].title}**")
                    with st.container(horizontal=True):
                        _button(WAYS[name].begin, WAYS[name].own, f"begin-{name}")
                        example_button(name)


def example_button(name: str) -> None:
    _button("See an example", WAYS[name].example, f"example-{name}")


def _button(label: str, target: tuple[str, dict[str, object]], key: str) -> None:
    if st.button(f"{label} →", key=key, type="tertiary"):
        choices.reset()  # What was set for other data would change the answer.
        go_to(target[0], **target[1])
