"""Explore: how do accuracy and leakage change with epsilon?"""

import streamlit as st

from epsilon_lab.engine.attacks.tasks import stages
from epsilon_lab.engine.explore.findings import estimate_tasks, findings
from epsilon_lab.engine.explore.verdict import setting, verdict
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Priority
from epsilon_lab.engine.phrases import LEAKAGE
from epsilon_lab.ui import choices, explore
from epsilon_lab.ui.controls import OWN, experiment_controls
from epsilon_lab.ui.details import details_section
from epsilon_lab.ui.jobs import follow, has_failed, is_running
from epsilon_lab.ui.page import run_page
from epsilon_lab.ui.start import start_section
from epsilon_lab.ui.text import answer, plain


def draw(lab: Lab) -> None:
    if not (choices.get("data") or "").startswith(OWN):
        start_section()
    if (experiment := experiment_controls(lab)) is None:
        return
    top, plots = st.container(gap="xsmall"), st.container()
    under_plots = st.container(horizontal=True, vertical_alignment="center")
    attacks = stages(experiment)[1:]
    with under_plots:
        follow(lab, estimate_tasks(experiment), "Training", key="estimate", button="Train", priority=Priority.QUICK)
        follow(lab, attacks, "Attacking", key="attack", button="Run the full attack", start="on click")

    found, failed = findings(lab, experiment), has_failed(lab, *estimate_tasks(experiment))
    with top:
        answer("The model could not be trained." if failed else verdict(found), LEAKAGE, setting(experiment))
        explore.next_steps(experiment)
    with plots:
        explore.tradeoff_section(lab, found, under_plots)
    details_section(found, attacking=is_running(lab, *attacks))

    left, right = st.columns(2, gap="medium")
    with left:
        explore.per_class_section(found)
    with right:
        explore.time_section(lab, found)

    about = experiment.data.about
    st.caption(plain(" ".join((about.credit, *about.notes, about.encoding))))


run_page("Explore", draw)
