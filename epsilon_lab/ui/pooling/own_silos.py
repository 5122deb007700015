"""A rehearsal on the user's table. Its questions stay on the page, where they can be changed at any time."""

import streamlit as st

from epsilon_lab.engine.aggregation.files import parse_schema
from epsilon_lab.engine.aggregation.schema import Schema
from epsilon_lab.engine.aggregation.sources import SavedSchema, TableSilos
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.tables.inspection import Preview
from epsilon_lab.ui import choices
from epsilon_lab.ui.choices import bound
from epsilon_lab.ui.pooling import description
from epsilon_lab.ui.pooling.table import choose_table, column_control, drop_control, label_control, person_control
from epsilon_lab.ui.text import plain
from epsilon_lab.ui.upload import OpenFile, preview_section, unread_sentence

_SHARED = {"yes": "Yes, the clients share these numbers", "no": "No, each client numbers its own people"}


def own_silos(lab: Lab, seed: str) -> TableSilos | str:
    """Or a sentence on what is missing."""
    if not (file := choose_table(lab, "pool_file", "A table with a yes-or-no column and one that names the client")):
        return "Upload a table."
    if not (preview := preview_section(lab, file, show_rows=not choices.get("pool_client"))):
        return unread_sentence(lab, file)
    return _questions(lab, file, preview, seed) or "Answer the questions about your table."


def _questions(lab: Lab, file: OpenFile, preview: Preview, seed: str) -> TableSilos | None:
    first, second, third, fourth, last = st.columns(5, vertical_alignment="bottom")
    with first:
        client = column_control(file, preview, "client", "Client column", None, "Each of its values is one client.")
    with second:
        label = label_control(file, preview)
    with third:
        person = person_control(file, preview, besides=(client, label))
    with fourth:
        drop = drop_control(file, preview)
    with last:
        public = _schema_control(lab, SavedSchema(digest=file.upload.digest))
    shared = choices.get("pool_shared") if choices.get("pool_shared") in _SHARED else None
    if person:
        question = plain(f"Does one value of “{person}” mean the same person at every client?")
        shown = bound("pool_shared", shared, _SHARED)
        st.radio(question, list(_SHARED), format_func=_SHARED.__getitem__, horizontal=True, **shown)
    if not (label and client) or person is None or (person and not shared):
        return None
    return TableSilos.from_user(
        upload=file.upload,
        options=file.options,
        title=file.receipt.name,
        label=label,
        client=client,
        person=person or None,
        shared_people=shared == "yes" if person else None,
        drop=drop,
        public=public,
        seed=seed,
    )


def _schema_control(lab: Lab, saved: SavedSchema) -> Schema | None:
    schema = lab.get(saved)
    with st.popover(plain(f"Description: {schema.name}") if schema else "Description", width="stretch"):
        if schema:
            st.button("Rehearse without it", on_click=lambda: lab.store.delete(saved.key))
            return schema
        st.caption(f"If the clients have agreed on a description of the columns, it can be used. {description.WHAT}")
        if draft := description.in_session():
            st.button(plain(f"Use “{draft.name}”"), on_click=lab.put, args=(saved, draft))
        if file := st.file_uploader("Its file", type="json", max_upload_size=1):
            lab.put(saved, parse_schema(file.getvalue(), file.name))
            st.rerun()
    return None
