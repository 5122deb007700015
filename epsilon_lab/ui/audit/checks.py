"""The Audit page's closer looks: the model without DP, the trainer itself, and single records."""

import streamlit as st

from epsilon_lab.engine.attacks.details import ExposedRecords
from epsilon_lab.engine.attacks.registry import ATTACKS
from epsilon_lab.engine.attacks.results import ExposedRecord, Leakage
from epsilon_lab.engine.attacks.tasks import FullAttack
from epsilon_lab.engine.canary.audit import CanaryAudit
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Priority
from epsilon_lab.engine.measures.terms import Terms
from epsilon_lab.engine.phrases import capital
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.ui import figures, tips
from epsilon_lab.ui.jobs import follow
from epsilon_lab.ui.text import plain

_CANARIES = (
    "Canaries are made-up records, built to be as easy to spot as any record can be. A model is trained on them alone, "
    "with the same noise, clipping and sampling as this one. The audit can refute ε, but never prove it."
)
_EMPIRICAL = "What guessing single canaries shows ε to be. It is normally far below the claim."
_TRACE = "About 1 for a sound trainer. Too little noise, no clipping or using a person too often all raise it."
_FAULT = "A smaller fault may pass. Drawing people too often, or clipping too little, counts like missing noise."
_RECORDS = (
    "The training rows that the attack is surest about. A record is exposed when the model does much better on it than "
    "shadow models that were trained without it."
)
_WITH, _WITHOUT = "Confidence in its class", "Confidence if left out"
_ERROR, _ERROR_WITHOUT = "The model's error", "Error if left out"


def no_dp_control(lab: Lab, experiment: Experiment) -> Leakage | None:
    """The full attack on the same model without DP, or a button that runs it."""
    if experiment.recipe.privacy is None:
        return None
    task = FullAttack(experiment=experiment.vary(epsilon=None))
    title, button = "Attacking the model without DP", "Compare with no DP"
    follow(lab, [task], title, key="audit-no-dp", button=button, start="on click", priority=Priority.IDLE)
    return lab.get(task)


def canary_section(lab: Lab, experiment: Experiment) -> None:
    st.caption(_CANARIES)
    task = CanaryAudit(experiment=experiment)
    follow(lab, [task], "Planting canaries", key="canary", button="Run the canary audit")
    if (found := lab.get(task)) is None:
        return
    (st.error if found.exceeds_claim else st.markdown)(plain(found.verdict))
    claimed, shown, trace, fault = st.columns(4)
    claimed.metric("Claimed ε", f"at most {found.claimed_epsilon:g}", help=tips.EPSILON)
    shown.metric("Empirical ε", f"at least {found.empirical_epsilon:.2f}", help=_EMPIRICAL)
    trace.metric("Canaries stand out", f"{found.trace.times} × predicted", help=_TRACE)
    fault.metric("Smallest fault it would catch", f"{found.trace.fault_percent} less noise", help=_FAULT)
    st.caption(plain(found.evidence))


def records_section(lab: Lab, experiment: Experiment, leakage: Leakage) -> None:
    task = ExposedRecords(experiment=experiment)
    follow(lab, [task], "Ranking records", key="records", button="Rank the records")
    if (found := lab.get(task)) is None:
        return
    caution = "" if leakage.leak_detected else "No leak was detected, so these may be at the top by luck. "
    st.caption(
        f"{_RECORDS} {caution}Ranked by the {ATTACKS[found.attack].title} attack. Rows are counted from 1 among those "
        "in use, without the header or any that were left out. This list points at individuals: it is in no report."
    )
    rows = [_record_row(record, leakage.terms) for record in found.records]
    shares = dict.fromkeys((_WITH, _WITHOUT), st.column_config.NumberColumn(format="percent"))
    errors = dict.fromkeys((_ERROR, _ERROR_WITHOUT), st.column_config.NumberColumn(format="localized"))
    st.dataframe(rows, hide_index=True, column_config=shares | errors)
    figures.download(rows, key="exposed-records")


def _record_row(record: ExposedRecord, terms: Terms) -> dict[str, object]:
    confidences = {_WITH: record.confidence, _WITHOUT: record.confidence_without}
    row: dict[str, object] = {
        "Row": record.row + 1,
        capital(terms.group): record.label,
        **(confidences if record.error is None else {_ERROR: record.error, _ERROR_WITHOUT: record.error_without}),
        "Non-members scoring as high": record.non_members_as_high,
    }
    return row | {f"“{column}”": value for column, value in record.groups.items()}
