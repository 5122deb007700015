"""The exchange begins with the description of the columns that all clients share, which the commands call a schema."""

import re
from pathlib import PurePath

import streamlit as st

from epsilon_lab.engine.aggregation.files import parse_schema, schema_file
from epsilon_lab.engine.aggregation.schema import Schema
from epsilon_lab.engine.aggregation.sources import SHOPPERS_SCHEMA, DraftSchema, SavedSchema
from epsilon_lab.engine.aggregation.verdict import schema_sentence
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Priority
from epsilon_lab.engine.phrases import counted
from epsilon_lab.engine.tables.uploads import Upload
from epsilon_lab.ui import choices
from epsilon_lab.ui.jobs import follow
from epsilon_lab.ui.pooling.editor import schema_editor
from epsilon_lab.ui.pooling.steps import next_button
from epsilon_lab.ui.pooling.table import choose_table, download, drop_control, label_control
from epsilon_lab.ui.text import plain
from epsilon_lab.ui.upload import preview_section

OWN_TABLE = "pool_own"
WHAT = "It names the columns, their typical values and their categories. It is public: epsilon does not protect it."
_STARTS = {"file": "Open one that I was sent", "table": "Build one from a public table", "example": "Edit an example"}
_KEY = "pool-schema"


def in_session() -> Schema | None:
    return st.session_state.get(_KEY)


def current(lab: Lab) -> Schema | None:
    """That of the client's table. A table that has none takes the one last worked on, and keeps it."""
    saved = _with_table(lab)
    if saved and (schema := lab.get(saved)):
        st.session_state[_KEY] = schema
    elif saved and (schema := in_session()):
        lab.put(saved, schema)
    return in_session()


def keep(lab: Lab, schema: Schema | None) -> None:
    st.session_state[_KEY] = schema
    if (saved := _with_table(lab)) and schema:
        lab.put(saved, schema)
    elif saved:
        lab.store.delete(saved.key)


def _with_table(lab: Lab) -> SavedSchema | None:
    digest = choices.get(OWN_TABLE) or ""
    return SavedSchema(digest=digest) if re.fullmatch("[0-9a-f]{32}", digest) and Upload(digest=digest) in lab else None


def description_view(lab: Lab) -> tuple[str, str]:
    """Draws the view, and returns the page's first sentence with its aside."""
    if (schema := current(lab)) is None:
        if made := _start(lab):
            keep(lab, made)
            choices.choose(pool_public=None)
            st.rerun()
        return "First, all clients agree on one description of their columns.", WHAT
    with st.container(horizontal=True):
        download("Download the description", lambda: schema_file(schema), "schema.json")
        next_button("give")
        st.button("Start again", type="tertiary", on_click=keep, args=(lab, None))
    if edited := schema_editor(schema):
        keep(lab, edited)
        st.rerun()
    aside = "Send this very file to every client: models made with different descriptions cannot be pooled."
    return schema_sentence(schema), f"{aside} It is public."


def _start(lab: Lab) -> Schema | None:
    start = choices.one_of("pool_from", list(_STARTS), "file", title="The start")
    shown = choices.bound("pool_from", start, _STARTS)
    st.radio("How do you want to start?", list(_STARTS), format_func=_STARTS.__getitem__, horizontal=True, **shown)
    if start == "table":
        return _from_public_table(lab)
    if start == "example":
        st.caption("The example describes visits to an online shop. Replace its columns by your own.")
        return SHOPPERS_SCHEMA if st.button("Open the example", type="primary") else None
    file = st.file_uploader(
        "The description's file. Any client's shared model holds it too", type="json", max_upload_size=1
    )
    return parse_schema(file.getvalue(), file.name) if file else None


def _from_public_table(lab: Lab) -> Schema | None:
    file = choose_table(lab, "pool_public", "A table that anyone may see, with the same columns as the clients' own")
    if not (file and (preview := preview_section(lab, file))):
        return None
    first, second, third = st.columns(3)
    with first:
        label = label_control(file, preview)
    with second:
        described = file.options.description
        values = next((column.values for column in preview.columns if column.name == label), ())
        values = described.class_names if described and described.label == label else values
        yes = st.selectbox("Value that counts as yes", values, None, placeholder="Automatic")
    with third:
        drop = drop_control(file, preview)
    declared = st.checkbox(
        "This table is public. Its typical values and category names may be shared without any protection.",
        key=f"public-{file.upload.digest}",
    )
    if not (label and declared):
        return None
    title = PurePath(file.receipt.name).stem
    task = DraftSchema(
        upload=file.upload, options=file.options, title=title, label=label, positive=yes, drop=tuple(drop)
    )
    follow(lab, [task], "Describing the table", key="pool-draft", start="at once", priority=Priority.QUICK)
    if (draft := lab.get(task)) is None:
        return None
    st.caption(plain(" ".join([f"Found {counted(len(draft.public.columns), 'column')} to use.", *draft.notes])))
    return draft.public if st.button("Build the description", type="primary") else None
