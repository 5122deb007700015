"""Audit: can an attacker tell who was in the training data?"""

import streamlit as st

from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.remedies.words import QUESTION
from epsilon_lab.ui import choices
from epsilon_lab.ui.audit.own import own_model_view
from epsilon_lab.ui.audit.remedies import remedies_view
from epsilon_lab.ui.audit.trained_here import attacks_view
from epsilon_lab.ui.controls import experiment_controls
from epsilon_lab.ui.page import run_page

VIEWS = {"here": "Trained here", "remedies": QUESTION, "own": "Your own model"}


def draw(lab: Lab) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        strip = st.container(width="content")
        st.space("stretch")
        view = choices.view("view", "What to audit", VIEWS)
    if view == "own":
        own_model_view(lab, strip)
    elif experiment := experiment_controls(lab):
        (remedies_view if view == "remedies" else attacks_view)(lab, experiment)


run_page("Audit", draw)
