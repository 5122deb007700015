"""A user's own model: from its predictions, with or without shadows, or as audited in Python."""

import streamlit as st

from epsilon_lab.engine.attacks.limits import judge
from epsilon_lab.engine.attacks.sentences import NEXT_STEP
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Priority
from epsilon_lab.engine.own_model import words
from epsilon_lab.engine.own_model.report import AuditReport
from epsilon_lab.engine.own_model.results import Audit, Claimed
from epsilon_lab.engine.own_model.tasks import AuditPredictions, is_of_several_models
from epsilon_lab.engine.remedies import words as remedy_words
from epsilon_lab.ui import choices, typed
from epsilon_lab.ui.audit.beyond import attributes_heading, attributes_section
from epsilon_lab.ui.audit.leakage import attacks_section, exposure_section, scores_section
from epsilon_lab.ui.audit.plots import Limit
from epsilon_lab.ui.audit.remedies import limit_control, show_remedies
from epsilon_lab.ui.audit.ways_in import opened_audit, splits_control, template_button, ways_in
from epsilon_lab.ui.group_choice import group_choice
from epsilon_lab.ui.jobs import follow, has_failed
from epsilon_lab.ui.sign_off import ask_sign_off, report_files
from epsilon_lab.ui.text import TERMS, plain
from epsilon_lab.ui.upload import file_control, preview_section, unread_sentence

_CLAIM = "If the model is said to be trained with DP, its ε per person. An audit can refute it, but never prove it."
_NOT_CHECKED = "This audit was computed in Python, and not checked here."
_ON_YOUR_TABLE = (
    "A stricter model and DP need training. Add your table on the page “Your data”, set up a model like yours, and "
    "open “Do we need DP?” on the Audit page. Or audit the model in Python, and call remedies()."
)


def own_model_view(lab: Lab, way: str | None = None) -> tuple[str, str]:
    """Draws the view, and returns the page's first sentence with its aside. `way` is the tab that opens."""
    file = file_control(lab, "predictions", "Your model's predictions, or an audit that was saved from Python")
    if file is None:
        ways_in(lab, way)
        return "Does the model that you already run reveal who it was trained on?", "Choose how to bring it in."
    task = opened_audit(lab, file)
    audit, failed = lab.get(task), has_failed(lab, task)
    if not (failed or (audit and not audit.source.computed_in_python)):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(plain(file.receipt.name), width="stretch")
            st.button("Use another file", on_click=choices.choose, kwargs={file.choice: None})
    elif (preview := preview_section(lab, file, show_rows=failed)) is None:
        return unread_sentence(lab, file), ""
    elif not task.splits and is_of_several_models(column.name for column in preview.columns):
        splits_control(lab, file, task)
        return "These are the predictions of several models.", "Add the splits that they were trained on."
    if audit is None:
        if follow(lab, [task], "Attacking", key="predictions", start="at once", priority=Priority.QUICK):
            st.rerun()
        if not failed:
            return "Attacking the predictions.", ""
        if task.splits:
            splits_control(lab, file, task)
        template_button(with_splits=bool(task.splits))
        return "These predictions cannot be attacked as they stand.", ""
    with choices.resettable(), st.container(horizontal=True, vertical_alignment="bottom"):
        limit, claimed = limit_control(), _claim_control(audit.claimed)
        task = _what_is_tested(task, audit)
    follow(lab, [task], "Attacking", key="tested", start="at once", priority=Priority.QUICK)
    audit = (lab.get(task) or audit).as_given(file.receipt.name, claimed)
    st.markdown(plain(words.limit_sentence(limit, judge(limit, audit.leakage))))
    _attacks(audit)
    audit = _remedies(lab, task, audit, limit)
    _details(audit)
    if task in lab:
        _report(audit, limit)
    next_step = f" {NEXT_STEP} below." * audit.leakage.leak_detected
    return words.headline(audit) + next_step, " ".join(
        [*words.context(audit), *[_NOT_CHECKED] * bool(audit.source.computed_in_python)]
    )


def _claim_control(saved: Claimed | None) -> Claimed | None:
    def box(name: str, title: str, usual: str, help: str) -> float | None:
        text = choices.get(f"claimed_{name}") or (choices.as_text(getattr(saved, name)) if saved else "")
        st.text_input(title, placeholder=usual, help=help, width=130, **choices.bound(f"claimed_{name}", text))
        return typed.optional(text, title)

    epsilon = box("epsilon", "Claimed ε", "None", _CLAIM)
    return Claimed.given(epsilon, epsilon and box("delta", "Claimed delta", "0.00001", TERMS["delta"]))


def _what_is_tested(task: AuditPredictions, audit: Audit) -> AuditPredictions:
    if audit.source.computed_in_python:
        return task
    groups = group_choice("tested", "Also test each group of", audit.other_columns)
    labels_only = not audit.labels_only and choices.get("labels_only") == "True"
    if not audit.labels_only:
        help = "Attack it as if nobody but you could see the scores."
        st.toggle("It gives out only its decision", help=help, **choices.bound("labels_only", labels_only))
    return task.replace(groups=groups, labels_only=labels_only)


def _attacks(audit: Audit) -> None:
    claimed, claim = audit.claimed, audit.claim
    if claim:
        (st.error if claim.refuted else st.markdown)(plain(words.claim_sentence(audit, claim)))
    attacks_section(audit.leakage, claimed and Limit(claimed.ceiling, claimed.curve, claimed=True))


def _details(audit: Audit) -> None:
    attributes_heading()
    attributes_section(audit.leakage)
    left, right = st.columns(2, gap="medium")
    with left:
        scores_section(audit.leakage)
    with right:
        exposure_section(audit.leakage)


def _remedies(lab: Lab, task: AuditPredictions, audit: Audit, limit: float) -> Audit:
    st.subheader(remedy_words.QUESTION, anchor=False)
    if not (audit.source.computed_in_python or audit.labels_only):
        compared = task.replace(remedies=True)
        follow(lab, [compared], "Comparing remedies", key="remedies", button="Try rounded scores and labels only")
        audit = audit.replace(remedies=found.remedies) if (found := lab.get(compared)) else audit
    if audit.remedies:
        st.markdown(f"**{plain(remedy_words.answer(audit.remedies, limit))}**")
        show_remedies(audit.remedies, limit)
    if not any(each.kind == "dp" for each in audit.remedies):
        st.caption(_ON_YOUR_TABLE)
    return audit


def _report(audit: Audit, limit: float) -> None:
    st.subheader("Get the report", anchor=False)
    if sign_off := ask_sign_off(audit.source):
        report = AuditReport.of(audit, sign_off, limit)
        name = f"privacy-audit-{report.created:%Y-%m-%d}-{audit.source.fingerprint[:8]}"
        report_files(name, report.as_bytes(as_json=False), report.as_bytes(as_json=True))
