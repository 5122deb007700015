"""The rehearsal: with every client's rows on this machine, who would gain?"""

import streamlit as st

from epsilon_lab.engine.aggregation.verdict import LAST_STEP, headline, remarks
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.ui.jobs import follow
from epsilon_lab.ui.pooling import sections
from epsilon_lab.ui.pooling.controls import pooling_controls
from epsilon_lab.ui.text import plain


def rehearsal_view(lab: Lab) -> tuple[str, str]:
    """Draws the view, and returns the page's first sentence with its aside."""
    if isinstance(task := pooling_controls(lab), str):
        return "Would your own clients gain from sharing DP models?", f"{task} The answer then appears here."
    follow(lab, [task], "Comparing models", key="pooling", button="Compare")
    if (found := lab.get(task)) is None:
        return sections.QUESTION, sections.HOW_IT_WORKS
    left, right = st.columns([3, 2], gap="medium")
    with left:
        sections.clients_section(found)
    with right:
        sections.methods_section(found)
    st.info(plain(LAST_STEP), icon=":material/lock_open:")
    left, right = st.columns(2, gap="medium")
    with left:
        sections.trade_section(found)
    with right:
        sections.epsilon_section(lab, task, found)
    left, right = st.columns(2, gap="medium")
    with left:
        sections.size_section(found)
    with right:
        sections.roc_section(found)
    sections.guarantee_section(found)
    return headline(found), " ".join([*remarks(found), sections.AUC_IN_BRIEF])
