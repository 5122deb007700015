"""What is epsilon? A personal risk and a coin-toss survey, to play with. Nothing is trained."""

import streamlit as st

from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.ui.explain.risk import risk_section
from epsilon_lab.ui.explain.survey import survey_section
from epsilon_lab.ui.page import link, run_page
from epsilon_lab.ui.text import answer


def draw(lab: Lab) -> None:
    top = st.container()
    sentence = risk_section()
    with top:
        answer(sentence, "Epsilon (ε) caps how much your own data can change anything that happens to you.")
    survey_section()
    st.markdown(
        "Training a model with differential privacy works like the coins: noise hides each person, and the pattern "
        "shows through. A smaller ε means more noise, so it takes more people to see the pattern."
    )
    link("Your data", "Choose an ε for your own table →")


run_page("What is epsilon?", draw)
