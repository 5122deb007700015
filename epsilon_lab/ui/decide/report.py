"""The step “Sign the report”: who signs it and why, then the report itself."""

import base64

import streamlit as st

from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.report.building import build_report
from epsilon_lab.engine.report.rendering import to_html, to_json
from epsilon_lab.ui.decide.decided import Decided
from epsilon_lab.ui.decide.steps import next_button
from epsilon_lab.ui.sign_off import ask_sign_off, report_files
from epsilon_lab.ui.text import plain


def report_step(lab: Lab, decision: Decided, *, checked: bool) -> str:
    """Draws the step, and returns the page's first sentence."""
    asking, showing = st.columns([1, 2], gap="medium")
    with asking:
        sign_off = ask_sign_off(decision.brief)
    if sign_off is None:
        return "Say what the model is for, and who gets it."
    if not checked:
        return "The report appears when its checks have run."
    report = build_report(lab, decision.brief, sign_off)
    html = to_html(report)
    with asking:
        for caution in report.decision.cautions:
            st.warning(plain(caution))
        report_files(f"privacy-report-{report.created:%Y-%m-%d}-{report.data.fingerprint[:8]}", html, to_json(report))
        if decision.model and not report.approval.model_hashes:
            next_button("model", primary=False)
    # As an address of its own, the report shares no origin with the dashboard.
    showing.iframe(f"data:text/html;base64,{base64.b64encode(html).decode()}", height=570, alt="The report")
    if not report.approval.approved:
        return "The report is ready. It approves no model."
    return f"The report is ready to sign{', and names your model' * bool(report.approval.model_hashes)}."
