"""Scoring a new file with a trained model."""

from pathlib import PurePath

import numpy as np
import streamlit as st

from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Priority
from epsilon_lab.engine.phrases import counted, listed
from epsilon_lab.engine.shipping.kept import keep_model, kept_models
from epsilon_lab.engine.shipping.model_file import ModelFile, parse_model
from epsilon_lab.engine.shipping.scores import ScoreFile, Scores
from epsilon_lab.engine.tables.uploads import Upload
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
        return "Upload new rows, and the model gives each its chance of every outcome.", aside
    if not model.form.is_table:
        st.button("Use another file", on_click=choices.choose, kwargs={"rows": None})
    elif preview_section(lab, rows, show_rows=False) is None:
        return unread_sentence(lab, rows), aside
    task = ScoreFile(upload=rows.upload, options=rows.options.replace(description=None), model=file)
    follow(lab, [task], "Scoring", key="score", start="at once", priority=Priority.QUICK)
    if (scores := lab.get(task)) is None:
        return "This file cannot be scored as it stands." if has_failed(lab, task) else "Scoring the file.", aside
    _show(scores, PurePath(rows.receipt.name).stem)
    return f"Scored {counted(len(scores.numbers), 'row')}. {_commonest(scores)}", aside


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


def _commonest(scores: Scores) -> str:
    """Expected counts, since a rare outcome is hardly ever the likeliest."""
    expected = scores.chances.sum(axis=0, dtype=np.float64)
    at = int(expected.argmin() if len(expected) == 2 else expected.argmax())
    return f"The model expects about {expected[at]:,.0f} of them to be {listed([scores.classes[at]])}."


def _show(scores: Scores, name: str) -> None:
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
    chances = zip(scores.classes[:_CLASSES_SHOWN], 100 * scores.chances[:_ROWS_SHOWN].T, strict=False)
    columns = {f"Chance of “{name}”": values for name, values in chances}
    bars = dict.fromkeys(
        columns, st.column_config.ProgressColumn(format="%.1f%%", min_value=0, max_value=100, color="blue")
    )
    table = {"Row": scores.numbers[:_ROWS_SHOWN], **columns}
    st.dataframe(
        table,
        column_config={"Row": st.column_config.Column(width=40), **bars},
        hide_index=True,
        height=230,
        row_height=27,
    )
