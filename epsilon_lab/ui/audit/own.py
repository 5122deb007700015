"""Checking a user's own model, step by step: from its predictions, as audited in Python, or the example."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from epsilon_lab.engine.attacks.limits import judge
from epsilon_lab.engine.attacks.worst import caveat
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.own_model import words
from epsilon_lab.engine.own_model.report import AuditReport
from epsilon_lab.engine.own_model.results import Audit
from epsilon_lab.engine.remedies import words as remedy_words
from epsilon_lab.ui import choices, steps
from epsilon_lab.ui.audit.beyond import ATTRIBUTES, attributes_section
from epsilon_lab.ui.audit.leakage import ATTACKS_IN_DETAIL, attacks_section, exposure_section
from epsilon_lab.ui.audit.opened import Opened, open_audit, tested_controls
from epsilon_lab.ui.audit.plots import Line
from epsilon_lab.ui.audit.remedies import COMPARE_REMEDIES, limit_control, show_remedies
from epsilon_lab.ui.audit.summary import detail, leaks_picture
from epsilon_lab.ui.audit.ways_in import model_like_yours
from epsilon_lab.ui.jobs import follow
from epsilon_lab.ui.sign_off import ask_sign_off, report_files
from epsilon_lab.ui.text import answer, plain

_BRING = "Bring the model"
_STEPS = {"leak": "See the leak", "remedies": COMPARE_REMEDIES, "report": "Get the report"}
_NOT_CHECKED = "This audit was computed in Python, and not checked here."


def own_model_view(lab: Lab, strip: DeltaGenerator) -> None:
    top = st.container()
    step, opened = choices.one_of("step", list(_STEPS), "leak", title="The step"), open_audit(lab)
    ready, draw = isinstance(opened, Opened), {"leak": _leak, "remedies": _remedies, "report": _report}[step]
    sentences = draw(lab, opened) if isinstance(opened, Opened) else opened
    with top:
        answer(*sentences)
    later = {title: partial(choices.choose, step=name) if ready else None for name, title in _STEPS.items()}
    at = _STEPS[step] if choices.get("predictions") else _BRING
    with strip:
        steps.strip({_BRING: partial(choices.choose, predictions=None), **later}, at)


def _leak(lab: Lab, opened: Opened) -> tuple[str, str]:
    picture = st.container()
    audit = _with_remedies(lab, opened) if opened.audit.leakage.leak_detected else opened.audit
    leakage, claimed, claim = audit.leakage, audit.claimed, audit.claim
    advice = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        next_step, limit = st.container(width="content"), limit_control()
    judged, ceilings = judge(limit, leakage), [Line.claimed(claimed.ceiling, claimed.curve)] if claimed else []
    with picture:
        if not leakage.shadows:
            st.warning(words.WITHOUT_SHADOWS)
        leaks_picture(leakage, [*ceilings, Line.limit(limit)])
    if claim:
        (advice.error if claim.refuted else advice.markdown)(plain(words.claim_sentence(audit, claim)))
    if remedy := words.cheapest_remedy(audit, limit):
        advice.success(plain(remedy))
    with next_step:
        _next("report" if judged.passed else "remedies")
    detail("groups", "Who is exposed?", lambda: exposure_section(leakage))
    detail("attributes", ATTRIBUTES, lambda: attributes_section(leakage))
    detail("attacks", ATTACKS_IN_DETAIL, lambda: attacks_section(leakage, ceilings))

    def tested() -> None:
        unchecked = [_NOT_CHECKED] * bool(opened.file and audit.source.computed_in_python)
        st.markdown("\n".join(f"- {plain(line)}" for line in (*words.context(audit), judged.reason, *unchecked)))
        tested_controls(lab, opened)

    detail("tested", "What was tested? Add groups, or a claimed ε", tested)
    verdict = f"{audit.source.title}: {words.limit_verdict(limit, judged).lower()}."
    aside = " ".join(filter(None, [verdict, caveat(leakage), words.protected(audit)]))
    return words.plain_headline(audit), aside


def _remedies(lab: Lab, opened: Opened) -> tuple[str, str]:
    audit = _with_remedies(lab, opened)
    sentences = (
        show_remedies(audit.remedies, dp_page="Your data")
        if audit.remedies
        else (remedy_words.QUESTION, remedy_words.DP_IS)
    )
    if opened.file and not any(each.kind == "dp" for each in audit.remedies):
        st.markdown("A simpler model and DP need training. Call `remedies()` on an audit in Python, or try them here:")
        model_like_yours(lab, view="remedies")
    _next("report")
    return sentences


def _report(lab: Lab, opened: Opened) -> tuple[str, str]:
    audit, limit = _with_remedies(lab, opened), limit_control()
    if opened.settled and (sign_off := ask_sign_off(audit.source)):
        report = AuditReport.of(audit, sign_off, limit)
        name = f"privacy-audit-{report.created:%Y-%m-%d}-{audit.source.fingerprint[:8]}"
        report_files(name, report.as_bytes(as_json=False), report.as_bytes(as_json=True))
    verdict = words.limit_verdict(limit, judge(limit, audit.leakage)).lower()
    refuted = ", and that its claimed ε is refuted" if audit.claim and audit.claim.refuted else ""
    return f"The report will say that this model is {verdict}{refuted}.", "It holds no rows of the data."


def _with_remedies(lab: Lab, opened: Opened) -> Audit:
    if opened.compared is None:
        return opened.audit
    follow(lab, [opened.compared], "Comparing remedies", key="remedies", button="Compare the remedies")
    found = lab.get(opened.compared)
    return opened.audit.replace(remedies=found.remedies) if found else opened.audit


def _next(step: str) -> None:
    steps.next_step(_STEPS[step], partial(choices.choose, step=step))
