"""Attacking a user's own model from its predictions alone."""

import streamlit as st

from epsilon_lab.engine.attacks.audit import TEMPLATE, AuditPredictions
from epsilon_lab.engine.attacks.sentences import leakage_sentence
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Priority
from epsilon_lab.ui.audit.leakage import show_leakage
from epsilon_lab.ui.group_choice import group_choice
from epsilon_lab.ui.jobs import follow, has_failed
from epsilon_lab.ui.upload import file_control, preview_section, unread_sentence

_FORM = """
Neither the model nor its inputs are needed. Give one row per record, with these columns:

- **member**: 1 if the model was trained on the record, 0 if it was held out
- **label**: the record's true class
- for each class, the model's probability, as in **prob_yes**, or its raw score, as in **logit_yes**
- **person**, if one person can have several rows
- any columns, such as sex or region, whose groups you want tested
"""


def predictions_view(lab: Lab) -> tuple[str, str]:
    """Draws the view, and returns the page's first sentence with its aside."""
    file = file_control(lab, "predictions", "Your model's predictions on training and held-out rows")
    if file is None:
        _template()
        return "Upload a trained model's predictions to see whether it reveals who it was trained on.", ""
    task = AuditPredictions(upload=file.upload, options=file.options)
    if preview_section(lab, file, show_rows=task not in lab) is None:
        return unread_sentence(lab, file), ""
    follow(lab, [task], "Attacking", key="predictions", start="at once", priority=Priority.QUICK)
    audit = lab.get(task)
    if audit and (groups := group_choice("tested", "Also test each group of", audit.other_columns)):
        grouped = task.replace(groups=groups)
        follow(lab, [grouped], "Testing groups", key="tested", start="at once", priority=Priority.QUICK)
        audit = lab.get(grouped) or audit
    if audit:
        show_leakage(audit.leakage)
        return leakage_sentence(audit.leakage), " ".join((audit.summary, *audit.notes))
    if has_failed(lab, task):
        _template()
        return "These predictions cannot be attacked as they stand.", ""
    return "Attacking the predictions.", ""


def _template() -> None:
    st.markdown(_FORM)
    st.download_button(
        "Download a template", TEMPLATE, "predictions.csv", "text/csv", icon=":material/download:", on_click="ignore"
    )
