"""The rehearsal: with every client's rows on this machine, who would gain?"""

import streamlit as st

from epsilon_lab.engine.aggregation.verdict import LAST_STEP, PAIR_TEST, headline, remarks, setting
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.ui.jobs import follow
from epsilon_lab.ui.pooling import sections
from epsilon_lab.ui.pooling.controls import pooling_controls
from epsilon_lab.ui.pooling.steps import next_button
from epsilon_lab.ui.text import plain

_HOW_IT_WORKS = (
    "In a rehearsal each client trains one model with noise in it, and shares only that. Each in turn then combines "
    "the others' models with its own rows, and is tested on rows that no model has seen."
)


def rehearsal_view(lab: Lab) -> tuple[str, str]:
    """Draws the view, and returns the page's first sentence with its aside."""
    if isinstance(task := pooling_controls(lab), str):
        return "Would your own clients gain from pooling their models?", f"{task} The answer then appears here."
    follow(lab, [task], "Rehearsing", key="pooling", button="Rehearse")
    if (found := lab.get(task)) is None:
        return "If clients pool their models and keep their rows, who gains?", _HOW_IT_WORKS
    sections.clients_section(found)
    next_button("agree")
    st.info(plain(LAST_STEP), icon=":material/lock_open:")
    sections.epsilon_section(lab, task, found)
    # Four more plots would treble the time that the page takes, so they are drawn only once it is open.
    with st.expander("The figures in detail", key="pool-details", on_change="rerun") as details:
        if details.open:
            sections.details(found)
    sections.credit(found)
    return headline(found), " ".join([PAIR_TEST, setting(found), *remarks(found)])
