"""The Decide page's report: who signs it and why, then the files."""

import streamlit as st

from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.report.building import Brief, build_report
from epsilon_lab.engine.report.content import LONGEST_PURPOSE, LONGEST_REVIEWER, Report, SignOff
from epsilon_lab.engine.report.rendering import to_html, to_json
from epsilon_lab.ui.jobs import follow
from epsilon_lab.ui.text import plain


def report_section(lab: Lab, brief: Brief) -> Report | None:
    """The form and the downloads never show together, so a file cannot miss what was typed a moment before."""
    st.subheader("3\\. Get the report", anchor=False)
    # Kept out of the address, which gets shared and logged.
    sign_off = st.session_state.get("sign-off", SignOff())
    if st.session_state.get("report-for") != brief:
        _form(brief, sign_off)
        return None
    with st.container(border=True):
        st.text(f"Purpose: {sign_off.purpose or 'not stated'}\nReviewer: {sign_off.reviewer or 'not stated'}")
        ready = follow(lab, brief.tasks(lab), "Running every attack for the report", key="report", start="at once")
        report = build_report(lab, brief, sign_off) if ready else None
        for caution in report.decision.cautions if report else ():
            st.warning(plain(caution))
        with st.container(horizontal=True, vertical_alignment="center"):
            if report:
                _downloads(report)
            st.button(
                "Change purpose or reviewer", type="tertiary", on_click=st.session_state.pop, args=("report-for", None)
            )
        if report:
            st.caption("It opens in any browser, offline. To sign it, print it or save it as a PDF from there.")
    return report


def _form(brief: Brief, sign_off: SignOff) -> None:
    def submit() -> None:
        typed = st.session_state["purpose"][:LONGEST_PURPOSE], st.session_state["reviewer"][:LONGEST_REVIEWER]
        st.session_state.update({"sign-off": SignOff.typed(*typed), "report-for": brief})

    with st.form("report"):
        left, right = st.columns([2, 1])
        left.text_area("What is the model for?", sign_off.purpose, 68, LONGEST_PURPOSE, key="purpose")
        right.text_input("Who reviews it?", sign_off.reviewer, LONGEST_REVIEWER, key="reviewer")
        st.form_submit_button("Create the report", type="primary", on_click=submit)


def _downloads(report: Report) -> None:
    name = f"privacy-report-{report.created:%Y-%m-%d}-{report.data.fingerprint[:8]}"
    html, icon = to_html(report), ":material/download:"
    st.download_button(
        "Download the report", html, f"{name}.html", "text/html", type="primary", icon=icon, on_click="ignore"
    )
    st.download_button("The same as JSON", to_json(report), f"{name}.json", "application/json", on_click="ignore")
