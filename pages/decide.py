"""Decide: which epsilon meets my limits, where is the report to sign, and where is the model?"""

import streamlit as st

from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.ui import choices
from epsilon_lab.ui.controls import experiment_controls
from epsilon_lab.ui.decide.choosing import choosing_step
from epsilon_lab.ui.decide.decided import chosen_brief, decided
from epsilon_lab.ui.decide.finished import reopen_latest
from epsilon_lab.ui.decide.limits import SEARCHED
from epsilon_lab.ui.decide.report import report_step
from epsilon_lab.ui.decide.steps import chosen_step, decision_strip, open_step
from epsilon_lab.ui.decide.training import model_step
from epsilon_lab.ui.jobs import follow
from epsilon_lab.ui.page import run_page
from epsilon_lab.ui.text import answer


def draw(lab: Lab) -> None:
    if (experiment := experiment_controls(lab, hide=SEARCHED, deciding=True)) is None:
        return
    reopen_latest(lab, experiment)
    with choices.resettable():
        step = chosen_step()
        decision = None if step == "limits" else decided(lab, chosen_brief(experiment))
    if decision is None:
        open_step("limits")
        choosing_step(lab, experiment)
        return
    step, top = step if decision.model else "report", st.container()
    if step == "report":
        # The checks run while the user types. Their progress stands below the form, which must not move when it ends.
        form, tasks = st.container(), decision.brief.tasks(lab)
        checked = follow(lab, tasks, "Attacking the model for the report", key="report", start="at once")
        decision = decided(lab, decision.brief) or decision  # The last check may have just withdrawn it.
        with form:
            sentences = report_step(lab, decision, checked=checked), decision.said.headline
    else:
        sentences = model_step(lab, decision)
    with top:
        decision_strip(step, decision.last_step, experiment.data.source.subject)
        answer(*(decision.said.headline, " ".join(decision.said.grounds)) if decision.said.in_doubt else sentences)


run_page("Decide", draw)
