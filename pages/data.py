"""Your data: is my table ready to train on, or does my own model leak?"""

import streamlit as st

from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.ui import choices
from epsilon_lab.ui.data.predictions import predictions_view
from epsilon_lab.ui.data.stored import stored_view
from epsilon_lab.ui.data.table import table_view
from epsilon_lab.ui.page import run_page
from epsilon_lab.ui.text import answer

VIEWS = {"table": "A table", "predictions": "Only predictions", "stored": "Stored data"}


def draw(lab: Lab) -> None:
    top = st.container()
    view = choices.view("bring", "What do you have?", VIEWS)
    sentences = {"table": table_view, "predictions": predictions_view, "stored": stored_view}[view](lab)
    with top:
        answer(*sentences)


run_page("Your data", draw)
