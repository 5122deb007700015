"""Explore: how do accuracy and leakage change with epsilon?"""

import streamlit as st

from epsilon_lab.engine.attacks.tasks import stages
from epsilon_lab.engine.explore.findings import estimate_tasks, findings
from epsilon_lab.engine.explore.verdict import setting, verdict
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Priority
from epsilon_lab.ui import explore
from epsilon_lab.ui.controls import experiment_controls
from epsilon_lab.ui.jobs import follow, has_failed, is_running
from epsilon_lab.ui.page import run_page
from epsilon_lab.ui.start import start_section
from epsilon_lab.ui.text import answer, plain


def draw(lab: Lab) -> None:
    start_section()
    if (experiment := experiment_controls(lab)) is None:
        return
    top, plots = st.container(gap="xsmall"), st.container()
    sentence = top.container(gap=None)
    with top:
        follow(lab, estimate_tasks(experiment), "Training", key="estimate", button="Train", priority=Priority.QUICK)
    attacks = stages(experiment)[1:]
    with st.container():
        follow(lab, attacks, "Attacking", key="attack", button="Attack it in full", start="on click")

    found, failed = findings(lab, experiment), has_failed(lab, *estimate_tasks(experiment))
    with sentence:
        answer("The model could not be trained." if failed else verdict(found), setting(experiment))
        explore.full_size_button(experiment)
    with plots:
        explore.tradeoff_section(lab, found)
    with st.expander("The figures in detail"):
        tiles = [column.container(gap=None) for column in st.columns(4)]
    with tiles[0]:
        explore.ceiling_tile(found)
    with tiles[1]:
        explore.accuracy_tile(found)
    with tiles[2]:
        explore.leakage_tile("Quick estimate of leakage", "estimate", found.estimate)
    with tiles[3]:
        explore.leakage_tile("Full attack", "attack", found.attack, coming=is_running(lab, *attacks))

    left, right = st.columns(2, gap="medium")
    with left:
        explore.per_class_section(found)
    with right:
        explore.time_section(lab, found)

    about = experiment.data.about
    st.caption(plain(" ".join((about.credit, *about.notes, about.encoding))))


run_page("Explore", draw)
