"""The Decide page's report: who signs it and why, then the files."""

import streamlit as st

from epsilon_lab.engine.explore.findings import EPSILON_STOPS
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.phrases import epsilon_label
from epsilon_lab.engine.report.approval import LONGEST, REVIEW_AFTER, SignOff, today
from epsilon_lab.engine.report.brief import Brief
from epsilon_lab.engine.report.building import build_report
from epsilon_lab.engine.report.content import Report
from epsilon_lab.engine.report.rendering import to_html, to_json
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.ui import choices
from epsilon_lab.ui.decide.training import training_section
from epsilon_lab.ui.jobs import follow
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
    """They never show together, so a file cannot miss what was typed a moment before."""
    # Kept out of the address, which gets shared and logged.
    sign_off = st.session_state.get("sign-off", SignOff())
    if st.session_state.get("report-for") != brief:
        _form(brief, sign_off)
        return None
    with st.container(border=True):
        typed = {"Purpose": sign_off.purpose, "Goes to": sign_off.recipients, "Reviewer": sign_off.reviewer}
        st.text("\n".join(f"{title}: {text or 'not stated'}" for title, text in typed.items()))
        ready = follow(lab, brief.tasks(lab), "Running every attack for the report", key="report", start="at once")
        report = build_report(lab, brief, sign_off) if ready else None
        for caution in report.decision.cautions if report else ():
            st.warning(plain(caution))
        with st.container(horizontal=True, vertical_alignment="center"):
            if report:
                _downloads(report)
            st.button("Change these", type="tertiary", on_click=st.session_state.pop, args=("report-for", None))
        if report:
            st.caption("It opens in any browser, offline. To sign it, print it or save it as a PDF from there.")
    return report


def _form(brief: Brief, sign_off: SignOff) -> None:
    def submit() -> None:
        texts = {name: st.session_state[name][:most] for name, most in LONGEST.items()}
        typed = SignOff.typed(max(st.session_state["review-by"], today()), **texts)
        st.session_state.update({"sign-off": typed, "report-for": brief})

    with st.form("report"):
        st.text_area("What is the model for?", sign_off.purpose, 68, LONGEST["purpose"], key="purpose")
        with st.container(horizontal=True):
            st.text_input("Who gets the model?", sign_off.recipients, LONGEST["recipients"], key="recipients")
            st.text_input("Who reviews it?", sign_off.reviewer, LONGEST["reviewer"], key="reviewer")
            st.date_input(
                "Review it again by",
                sign_off.review_by or today() + REVIEW_AFTER,
                today(),
                key="review-by",
                format="YYYY-MM-DD",
            )
        st.form_submit_button("Create the report", type="primary", on_click=submit)


def _downloads(report: Report) -> None:
    name = f"privacy-report-{report.created:%Y-%m-%d}-{report.data.fingerprint[:8]}"
    html, icon = to_html(report), ":material/download:"
    st.download_button(
        "Download the report", html, f"{name}.html", "text/html", type="primary", icon=icon, on_click="ignore"
    )
    st.download_button("The same as JSON", to_json(report), f"{name}.json", "application/json", on_click="ignore")
