"""Pooling: if our clients share only DP models, who gains, by how much, and at what epsilon?"""

import streamlit as st

from epsilon_lab.engine.aggregation.verdict import LAST_STEP, headline, remarks
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.ui.jobs import follow
from epsilon_lab.ui.page import run_page
from epsilon_lab.ui.pooling import sections
from epsilon_lab.ui.pooling.controls import pooling_controls
from epsilon_lab.ui.text import answer, plain


def draw(lab: Lab) -> None:
    top, work = st.container(), st.container()
    if (task := pooling_controls(lab, top)) is None:
        return
    with work:
        follow(lab, [task], "Comparing models", key="pooling", button="Compare")
    if (found := lab.get(task)) is None:
        with top:
            answer(sections.QUESTION, sections.HOW_IT_WORKS)
        return
    with top:
        answer(headline(found), " ".join([*remarks(found), sections.AUC_IN_BRIEF]))
    left, right = st.columns([3, 2], gap="medium")
    with left:
        sections.clients_section(found)
    with right:
        sections.methods_section(found)
    st.info(plain(LAST_STEP), icon=":material/lock_open:")
    left, right = st.columns(2, gap="medium")
    with left:
        sections.epsilon_section(lab, task, found)
    with right:
        sections.size_section(found)
    left, right = st.columns(2, gap="medium")
    with left:
        sections.roc_section(found)
    with right:
        sections.guarantee_section(found)


run_page("Pooling", draw)
