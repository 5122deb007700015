"""Decide: which epsilon meets my limits, and where is the report to sign?"""

import streamlit as st

from epsilon_lab.engine.decision.search import Recommend
from epsilon_lab.engine.decision.words import headline
from epsilon_lab.engine.explore.verdict import setting
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.report.brief import Brief
from epsilon_lab.ui.controls import experiment_controls
from epsilon_lab.ui.decide import sections
from epsilon_lab.ui.decide.pins import pins_section
from epsilon_lab.ui.decide.report import report_section, report_without_limits
from epsilon_lab.ui.decide.training import training_section
from epsilon_lab.ui.group_choice import group_choice
from epsilon_lab.ui.jobs import follow
from epsilon_lab.ui.page import run_page
from epsilon_lab.ui.text import answer


def draw(lab: Lab) -> None:
    if (experiment := experiment_controls(lab, hide=sections.SEARCHED, deciding=True)) is None:
        return
    top = st.empty()
    asking, showing = st.columns([5, 7], gap="large")
    with asking:
        limits = sections.limit_controls()
        number, columns = st.columns([2, 3])
        with number:
            limits = limits.replace(models=sections.models_control())
        with columns:
            groups = group_choice("groups", "Groups to check one by one", experiment.data.groupings)
        search = Recommend.of(experiment, limits, groups=groups)
        follow(lab, [search], "Searching", key="search", button="Find my ε", start="on click")
        accept = sections.accepted(search)
        if found := lab.get(search):
            found = found.accepting(accept)
    with top.container():
        answer(headline(found) if found else sections.waiting_sentence(lab, search), setting(search.experiment))
    with showing:
        sections.search_section(lab, search, found)
    if found:
        sections.result_section(lab, search, found)
    else:
        report_without_limits(lab, experiment, groups, limits.models)
    report = found and report_section(lab, Brief(search.experiment, limits, groups=groups, accept=accept))
    if report and report.decision.in_doubt:
        with top.container():
            answer(report.decision.headline, setting(search.experiment))
    elif found and found.settings:
        st.subheader("4\\. Take the model", anchor=False)
        decided = search.experiment.replace(settings=found.settings)
        training_section(lab, decided, found.evidence.budget, limits.models, limits.max_advantage)
    pins_section(lab, search.experiment)


run_page("Decide", draw)
