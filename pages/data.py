"""Your data: is my table ready to train on, and what is stored?"""

import streamlit as st

from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.ui import choices
from epsilon_lab.ui.data.saved import saved_section
from epsilon_lab.ui.data.stored import stored_view
from epsilon_lab.ui.data.table import table_view
from epsilon_lab.ui.decide.steps import decision_strip
from epsilon_lab.ui.page import run_page
from epsilon_lab.ui.text import answer

VIEWS = {"table": "A table", "stored": "Stored data"}


def draw(lab: Lab) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        steps = st.container(width="content")
        st.space("stretch")
        view = choices.view("bring", "What do you have?", VIEWS)
    deciding = view == "table" and not choices.get("for_audit")
    if deciding:
        with steps:
            decision_strip("table", last="table")
    top = st.container()
    sentences = {"table": table_view, "stored": stored_view}[view](lab)
    with top:
        answer(*sentences)
    if deciding and not choices.get("table"):
        saved_section(lab)


run_page("Your data", draw)
