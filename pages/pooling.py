"""Pooling: if our clients share only DP models, who gains? Then the exchange itself, in three steps."""

import streamlit as st

from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.ui import choices
from epsilon_lab.ui.page import run_page
from epsilon_lab.ui.pooling.description import description_view
from epsilon_lab.ui.pooling.get import get_view
from epsilon_lab.ui.pooling.give import give_view
from epsilon_lab.ui.pooling.rehearsal import rehearsal_view
from epsilon_lab.ui.text import answer

VIEWS = {
    "rehearse": "Rehearse",
    "agree": "1. Agree on a description",
    "give": "2. Share your model",
    "get": "3. Use the others' models",
}


def draw(lab: Lab) -> None:
    top = st.container()
    with choices.resettable():
        view = choices.view("pool_view", "What do you want to do?", VIEWS)
    sentences = {"rehearse": rehearsal_view, "agree": description_view, "give": give_view, "get": get_view}[view](lab)
    with top:
        answer(*sentences)


run_page("Pooling", draw)
