"""The audit that the address names: getting its file in, attacking it, and changing what is tested."""

from typing import NamedTuple

import streamlit as st

from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Priority
from epsilon_lab.engine.jobs.task import Task
from epsilon_lab.engine.own_model.example import AuditExample
from epsilon_lab.engine.own_model.results import Audit, Claimed
from epsilon_lab.engine.own_model.tasks import AuditPredictions, is_of_several_models, mark_as_predictions
from epsilon_lab.engine.own_model.words import EITHER
from epsilon_lab.ui import choices, tips, typed
from epsilon_lab.ui.audit.file_choices import amount_control, splits_control, task_for
from epsilon_lab.ui.audit.ways_in import earlier_audits, template_buttons, ways_in
from epsilon_lab.ui.group_choice import chosen_columns, group_choice
from epsilon_lab.ui.jobs import follow, has_failed
from epsilon_lab.ui.text import error_in_place
from epsilon_lab.ui.upload import OpenFile, file_control, preview_section, unread_sentence

_EXAMPLE = "example"
_CLAIM = "If the model is said to be trained with DP, its ε per person. An audit can refute it, but never prove it."
_OF_ONE_MODEL = ("predictions", "step", "claimed_epsilon", "claimed_delta", "tested", "labels_only")

Sentences = tuple[str, str]  # The page's first, and its aside.


class Opened(NamedTuple):
    audit: Audit
    plain: Audit  # Before the user asked for more groups or labels only.
    file: OpenFile | None  # None for the example.
    compared: Task[Audit] | None  # The same with remedies, if they can be computed here.
    settled: bool = True  # Not while `audit` waits for what the user asked for.


def open_audit(lab: Lab) -> Opened | Sentences:
    """Until there is an audit, this draws the way to one."""
    if choices.get("predictions") == _EXAMPLE:
        if not _attack(lab, example := AuditExample(), "Training XGBoost and attacking it"):
            return "Checking an ordinary model: XGBoost, on simulated hospital stays.", "This takes a few seconds."
        return Opened(_claimed(lab[example]), lab[example], None, example.replace(remedies=True))
    start = st.empty()
    left, right = start.columns([3, 2], gap="large")
    with right:
        file = file_control(lab, "predictions", "Then upload the file: a saved audit, or predictions")
        if file is None:
            earlier_audits(lab)
            st.button("No model at hand? See an example", on_click=choices.choose, kwargs={"predictions": _EXAMPLE})
    if file is None:
        choices.choose(**dict.fromkeys(_OF_ONE_MODEL))
        with left:
            ways_in(lab)
        return "Does the model that you already run reveal who it was trained on?", ""
    start.empty()
    mark_as_predictions(lab, file.upload)
    task = task_for(lab, file)
    return _as_chosen(lab, file, task, found) if (found := lab.get(task)) else _first_attack(lab, file, task)


def tested_controls(lab: Lab, opened: Opened) -> None:
    plain = opened.plain
    with st.container(horizontal=True, vertical_alignment="bottom"):
        boxes = {"epsilon": ("Claimed ε", "None", _CLAIM), "delta": ("Claimed delta", "0.00001", tips.DELTA)}
        for name, (title, usual, help) in boxes.items():
            shown = choices.bound(f"claimed_{name}", _claim_text(name, plain))
            st.text_input(title, placeholder=usual, help=help, width=130, **shown)
        if opened.file is None or plain.source.computed_in_python:
            return
        group_choice("tested", "Also test each group of", plain.other_columns)
        if plain.classes and not plain.labels_only:
            help = "Attack it as if nobody but you could see the scores."
            st.toggle("It gives out only its decision", help=help, **choices.bound("labels_only", _labels_only(plain)))
    if (task := task_for(lab, opened.file)).amount is not None:
        amount_control(opened.file, task)
    preview_section(lab, opened.file, show_rows=False)


def _first_attack(lab: Lab, file: OpenFile, task: AuditPredictions) -> Sentences:
    failed = has_failed(lab, task)
    if failed:
        if (preview := preview_section(lab, file)) is None:
            return unread_sentence(lab, file), ""
        if not task.splits and is_of_several_models(column.name for column in preview.columns):
            splits_control(lab, file, task)
            return "These are the predictions of several models.", "Add the splits that they were trained on."
        if (job := lab.job([task])) and job.error.startswith(EITHER):
            amount_control(file, task)
            return EITHER, ""
    if _attack(lab, task, "Attacking") or failed != has_failed(lab, task):
        st.rerun()
    if not failed:
        return "Attacking the predictions.", ""
    if task.splits:
        splits_control(lab, file, task)
    if task.amount is not None:
        amount_control(file, task)
    template_buttons(with_splits=bool(task.splits))
    return "These predictions cannot be attacked as they stand.", ""


def _as_chosen(lab: Lab, file: OpenFile, task: AuditPredictions, plain: Audit) -> Opened:
    if plain.source.computed_in_python:
        return Opened(_claimed(plain), plain, file, None)
    task = task.replace(groups=tuple(chosen_columns("tested", plain.other_columns)), labels_only=_labels_only(plain))
    settled = _attack(lab, task, "Attacking")
    audit = _claimed((lab[task] if settled else plain).as_given(file.receipt.name, None))
    return Opened(audit, plain, file, None if audit.labels_only else task.replace(remedies=True), settled)


def _attack(lab: Lab, task: Task[Audit], title: str) -> bool:
    return follow(lab, [task], title, key="predictions", start="at once", priority=Priority.QUICK)


def _labels_only(plain: Audit) -> bool:
    return bool(plain.classes) and not plain.labels_only and choices.get("labels_only") == "True"


def _claim_text(name: str, audit: Audit) -> str:
    return choices.get(f"claimed_{name}") or (choices.as_text(getattr(audit.claimed, name)) if audit.claimed else "")


def _claimed(audit: Audit) -> Audit:
    """A mistyped claim is said, and must not end the page: its box is further down."""
    with error_in_place():
        epsilon = typed.optional(_claim_text("epsilon", audit), "Claimed ε")
        delta = epsilon and typed.optional(_claim_text("delta", audit), "Claimed delta")
        return audit.model_copy(update={"claimed": Claimed.given(epsilon, delta)})
    return audit
