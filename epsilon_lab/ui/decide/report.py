"""The Decide page's report: who signs it and why, then the files."""

import streamlit as st

from epsilon_lab.engine.explore.findings import EPSILON_STOPS
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.phrases import epsilon_label
from epsilon_lab.engine.report.brief import Brief
from epsilon_lab.engine.report.building import build_report
from epsilon_lab.engine.report.content import Report
from epsilon_lab.engine.report.rendering import to_html, to_json
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.ui import choices
from epsilon_lab.ui.decide.training import training_section
from epsilon_lab.ui.jobs import follow
from epsilon_lab.ui.sign_off import ask_sign_off, report_files
from epsilon_lab.ui.text import TERMS, plain


def report_section(lab: Lab, brief: Brief) -> Report | None:
    st.subheader("3\\. Get the report", anchor=False)
    return _form_or_files(lab, brief)


def report_without_limits(lab: Lab, start: Experiment, groups: tuple[str, ...], models: int) -> None:
    with st.expander("Already have an ε? Get a report on it, without limits"):
        stops = (*EPSILON_STOPS, None)
        chosen = choices.one_of("report_epsilon", stops, 1.0, title="The report's epsilon", text=epsilon_label)
        shown = choices.showing("report_epsilon", chosen, lambda new: choices.choose(report_epsilon=epsilon_label(new)))
        st.select_slider("Epsilon (ε)", stops, format_func=epsilon_label, help=TERMS["epsilon"], **shown)
        brief = Brief(start.vary(epsilon=chosen), groups=groups, models_without_limits=models)
        if (report := _form_or_files(lab, brief)) and report.guarantee and report.approval.approved:
            training_section(lab, brief.examined(lab), report.guarantee.budget, models, None)


def _form_or_files(lab: Lab, brief: Brief) -> Report | None:
    with st.container(border=True):
        if (sign_off := ask_sign_off(brief)) is None:
            return None
        if not follow(lab, brief.tasks(lab), "Running every attack for the report", key="report", start="at once"):
            return None
        report = build_report(lab, brief, sign_off)
        for caution in report.decision.cautions:
            st.warning(plain(caution))
        name = f"privacy-report-{report.created:%Y-%m-%d}-{report.data.fingerprint[:8]}"
        report_files(name, to_html(report), to_json(report))
    return report
