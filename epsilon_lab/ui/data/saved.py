"""What “Your data” offers beside an upload: the tables that were saved before, and an example."""

import streamlit as st

from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.tables.stored import saved_datasets
from epsilon_lab.ui import choices
from epsilon_lab.ui.controls import own_data_choice
from epsilon_lab.ui.page import go_to
from epsilon_lab.ui.start import example_button
from epsilon_lab.ui.text import plain

_MOST_LISTED = 10


def saved_section(lab: Lab) -> None:
    saved = list(saved_datasets(lab).items())
    st.subheader("Or go on with a saved table" if saved else "No table at hand?", anchor=False)
    with st.container(gap=None):
        for title, source in saved[::-1][:_MOST_LISTED]:
            label = plain(f"{title}, to predict “{source.label}” →")
            if st.button(label, key=f"saved-{source.identity}", type="tertiary"):
                choices.reset()
                go_to("Decide", data=own_data_choice(source))
        if not saved:
            example_button("choose")
