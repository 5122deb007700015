"""The Pooling page's steps: a rehearsal, then the exchange."""

import streamlit as st

from epsilon_lab.ui import choices

STEPS = {"rehearse": "Rehearse", "agree": "Agree on columns", "give": "Share your model", "get": "Use their models"}


def open_step(name: str) -> None:
    choices.choose(pool_view=name)


def next_button(name: str) -> None:
    st.button(f"Next: {STEPS[name].lower()} →", type="primary", on_click=open_step, args=(name,))
