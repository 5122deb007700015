"""Pooling: if our clients share only DP models, who gains? Then the exchange itself."""

from functools import partial

import streamlit as st

from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.ui import choices
from epsilon_lab.ui.page import run_page
from epsilon_lab.ui.pooling.description import description_view
from epsilon_lab.ui.pooling.get import get_view
from epsilon_lab.ui.pooling.give import give_view
from epsilon_lab.ui.pooling.rehearsal import rehearsal_view
from epsilon_lab.ui.pooling.steps import STEPS, open_step
from epsilon_lab.ui.steps import strip
from epsilon_lab.ui.text import answer

VIEWS = {"rehearse": rehearsal_view, "agree": description_view, "give": give_view, "get": get_view}


def draw(lab: Lab) -> None:
    step = choices.one_of("pool_view", list(STEPS), "rehearse", title="The step")
    strip({title: partial(open_step, name) for name, title in STEPS.items()}, at=STEPS[step])
    top = st.container()
    sentences = VIEWS[step](lab)
    with top:
        answer(*sentences)


run_page("Pooling", draw)
