"""Models: what does a trained model predict, and what has been spent on whom?"""

import streamlit as st

from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.ui import choices
from epsilon_lab.ui.page import run_page
from epsilon_lab.ui.shipping.ledger import ledger_view
from epsilon_lab.ui.shipping.predict import predict_view
from epsilon_lab.ui.text import answer

VIEWS = {"predict": "Predict for new rows", "ledger": "Ledger of privacy spent"}


def draw(lab: Lab) -> None:
    top = st.container()
    view = choices.view("models_view", "What do you want to see?", VIEWS)
    sentences = {"predict": predict_view, "ledger": ledger_view}[view](lab)
    with top:
        answer(*sentences)


run_page("Models", draw)
