"""A rehearsal on the user's table. Its questions stay in the sidebar, where they can be changed at any time."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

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


def own_silos(lab: Lab, questions: DeltaGenerator, seed: str) -> TableSilos | str:
    """Or a sentence on what is missing."""
    if not (file := choose_table(lab, "pool_file", "A table with a yes-or-no column and one that names the client")):
        return "Give a table."
    if not (preview := preview_section(lab, file, show_rows=not choices.get("pool_client"))):
        return unread_sentence(lab, file)
    with questions:
        return _questions(lab, file, preview, seed) or "Answer the questions about your table in the sidebar."


def _questions(lab: Lab, file: OpenFile, preview: Preview, seed: str) -> TableSilos | None:
    client = column_control(file, preview, "client", "Client column", None, "Each of its values is one client.")
    label = label_control(file, preview)
    person = person_control(file, preview, besides=(client, label))
    shared = choices.get("pool_shared") if choices.get("pool_shared") in _SHARED else None
    if person:
        question = plain(f"Does one value of “{person}” mean the same person at every client?")
        st.radio(question, list(_SHARED), format_func=_SHARED.__getitem__, **bound("pool_shared", shared, _SHARED))
    drop, public = drop_control(file, preview), _schema_control(lab, SavedSchema(digest=file.upload.digest))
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
    if schema := lab.get(saved):
        st.markdown(plain(f"Shared description: {schema.name}"))
        st.button("Rehearse without it", type="tertiary", on_click=lambda: lab.store.delete(saved.key))
        return schema
    if draft := description.in_session():
        st.button(plain(f"Use the description “{draft.name}”"), on_click=lab.put, args=(saved, draft))
    with st.expander("Shared description (optional)"):
        if file := st.file_uploader("Its file", type="json", help=description.WHAT, max_upload_size=1):
            lab.put(saved, parse_schema(file.getvalue(), file.name))
            st.rerun()
    return None
