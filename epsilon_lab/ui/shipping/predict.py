"""Scoring a new file with a trained model."""

import math
from pathlib import PurePath
from typing import Any

import numpy as np
import streamlit as st

from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Priority
from epsilon_lab.engine.phrases import counted, in_full, listed
from epsilon_lab.engine.shipping.kept import keep_model, kept_models
from epsilon_lab.engine.shipping.model_file import ModelFile, parse_model
from epsilon_lab.engine.shipping.scores import ScoreFile, Scores
from epsilon_lab.engine.tables.uploads import Upload
from epsilon_lab.engine.training.objective import Amount
from epsilon_lab.ui import choices
from epsilon_lab.ui.jobs import follow, has_failed
from epsilon_lab.ui.page import link
from epsilon_lab.ui.shipping.files import model_downloads
from epsilon_lab.ui.text import plain
from epsilon_lab.ui.upload import file_control, preview_section, unread_sentence

_ANOTHER = "another"
_ROWS_SHOWN, _CLASSES_SHOWN = 100, 30


def predict_view(lab: Lab) -> tuple[str, str]:
    """Draws the view, and returns the page's first sentence with its aside."""
    if (file := _model_control(lab)) is None:
        return "Give a trained model, and then a file of new rows to score.", ""
    model = _parsed(lab, file.digest)
    aside = f"Trained at ε = {model.privacy.epsilon:g}{' on simulated data' * model.simulated}. Scoring spends nothing."
    with st.container(horizontal=True):
        model_downloads(lab, file, with_onnx=bool(model.description))
    st.subheader("New rows", anchor=False)
    if (rows := file_control(lab, "rows", plain(model.form.wanted(model.fitted)))) is None:
        return "Upload new rows, and the model gives each its prediction.", aside
    if not model.form.is_table:
        st.button("Use another file", on_click=choices.choose, kwargs={"rows": None})
    elif preview_section(lab, rows, show_rows=False) is None:
        return unread_sentence(lab, rows), aside
    task = ScoreFile(upload=rows.upload, options=rows.options.replace(description=None), model=file)
    follow(lab, [task], "Scoring", key="score", start="at once", priority=Priority.QUICK)
    if (scores := lab.get(task)) is None:
        return "This file cannot be scored as it stands." if has_failed(lab, task) else "Scoring the file.", aside
    _offer(scores, PurePath(rows.receipt.name).stem)
    objective, label = model.fitted.objective, model.description.label if model.description else ""
    summary = _show_amounts(scores, objective, label) if isinstance(objective, Amount) else _show_chances(scores)
    return f"Scored {counted(len(scores.numbers), 'row')}. {summary}", aside


def _model_control(lab: Lab) -> Upload | None:
    titles = kept_models(lab) | {_ANOTHER: "Upload a model's file…"}
    chosen = choices.get("file") or ""
    chosen = chosen if chosen in titles else next(iter(titles))
    if len(titles) > 1:
        shown = choices.bound("file", chosen, titles, widget=f"file-{len(titles)}")
        st.selectbox("Model", list(titles), format_func=titles.__getitem__, width=640, **shown)
    if chosen != _ANOTHER:
        return Upload(digest=chosen)
    if given := st.file_uploader("A model that Epsilon Lab trained", type="json", key=f"model-file-{len(titles)}"):
        choices.choose(file=keep_model(lab, given.name, given.getvalue()).digest)
        st.rerun()
    link("Decide", "No model yet? Choose an ε and train one →")
    return None


@st.cache_resource(max_entries=4, show_spinner=False)
def _parsed(_lab: Lab, digest: str) -> ModelFile:
    """Only asked for a file that this user has."""
    return parse_model(_lab[Upload(digest=digest)].data.tobytes(), "The model")


def _offer(scores: Scores, name: str) -> None:
    for note in scores.notes:
        st.caption(plain(note))
    st.download_button(
        "Download the predictions",
        scores.as_csv,
        f"{name}-predictions.csv",
        "text/csv",
        type="primary",
        icon=":material/download:",
        on_click="ignore",
    )


def _show_chances(scores: Scores) -> str:
    """Returns a sentence on expected counts, since a rare outcome is hardly ever the likeliest."""
    chances = zip(scores.classes[:_CLASSES_SHOWN], 100 * scores.chances[:_ROWS_SHOWN].T, strict=False)
    bar = st.column_config.ProgressColumn(format="%.1f%%", min_value=0, max_value=100, color="blue")
    _first_rows(scores, {f"Chance of “{name}”": values for name, values in chances}, bar)
    expected = scores.chances.sum(axis=0, dtype=np.float64)
    at = int(expected.argmin() if len(expected) == 2 else expected.argmax())
    return f"The model expects about {expected[at]:,.0f} of them to be {listed([scores.classes[at]])}."


def _show_amounts(scores: Scores, objective: Amount, label: str) -> str:
    """Digits go by how far amounts differ, not by their size, so that 1,000,003 stays apart from 1,000,001."""
    amounts, places = scores.values[:, 0], 2 - math.floor(math.log10(objective.reach / 4))
    low, mean, high = (round(float(each), places) for each in (amounts.min(), amounts.mean(), amounts.max()))
    margin, digits = 0.02 * objective.reach, f"%,.{max(places, 0)}f"
    bar = st.column_config.ProgressColumn(format=digits, min_value=low - margin, max_value=high + margin, color="blue")
    _first_rows(scores, {f"Predicted “{label}”": amounts[:_ROWS_SHOWN]}, bar)
    between = f" on average, and ranges from {in_full(low)} to {in_full(high)}" if low < high else ""
    return f"The predicted {listed([label])} is {in_full(mean)}{between}."


def _first_rows(scores: Scores, columns: dict[str, Any], bar: Any) -> None:
    st.dataframe(
        {"Row": scores.numbers[:_ROWS_SHOWN], **columns},
        column_config={"Row": st.column_config.Column(width=40, pinned=True), **dict.fromkeys(columns, bar)},
        hide_index=True,
        width="stretch" if len(columns) > 1 else 640,
        height=230,
        row_height=27,
    )
