"""A user's table for pooling: its file, its columns and its schema."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from epsilon_lab.engine.aggregation.files import parse_schema
from epsilon_lab.engine.aggregation.schema import Schema
from epsilon_lab.engine.aggregation.sources import SHOPPERS_SCHEMA, SavedSchema, TableSilos
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.ui import choices
from epsilon_lab.ui.choices import bound
from epsilon_lab.ui.text import answer, plain
from epsilon_lab.ui.upload import OpenFile, file_control, preview_section

_NO_COLUMN, _CHOOSE = "(no column)", "Choose a column"
_TIED_TO_FILE = ("pool_label", "pool_client", "pool_person", "pool_drop")


def table_controls(lab: Lab, top: DeltaGenerator, seed: str) -> TableSilos | None:
    with st.expander("Your table", expanded=not (choices.get("pool_file") and choices.get("pool_client"))):
        file = file_control(lab, "pool_file", "A table with a yes-or-no column and a column that names the client")
        source = file and _column_controls(lab, file, seed)
    if file is None:
        choices.choose(**dict.fromkeys(_TIED_TO_FILE))
    if source is None:
        with top:
            step = "Choose the column to predict and the column that names the client." if file else "Upload a table."
            answer("Would your own clients gain from sharing DP models?", f"{step} The answer then appears here.")
    return source


def _column_controls(lab: Lab, file: OpenFile, seed: str) -> TableSilos | None:
    if (preview := preview_section(lab, file)) is None:
        return None
    names = [column.name for column in preview.columns]

    def column(title: str, name: str, proposed: str | None, unset: str, help: str) -> str | None:
        options = [_NO_COLUMN, *names]
        value = choices.get(name) if choices.get(name) in options else proposed or _NO_COLUMN
        shown = bound(name, value, options)
        st.selectbox(title, options, format_func=lambda each: unset if each == _NO_COLUMN else each, help=help, **shown)
        return None if value == _NO_COLUMN else value

    def save_dropped(dropped: list[str]) -> None:
        choices.choose(pool_drop="-".join(str(names.index(name)) for name in dropped))

    first, second, third = st.columns(3)
    with first:
        help = "It must have two values, such as yes and no."
        label = column("Column to predict", "pool_label", preview.label, _CHOOSE, help)
    with second:
        client = column("Client column", "pool_client", None, _CHOOSE, "Each of its values is one client.")
    with third:
        likely = None if preview.person == client else preview.person
        person = column("Person column", "pool_person", likely, "No column", "Each person's first row is kept.")
    # The address holds their positions, as a name may contain any separator.
    drop = [name for at, name in enumerate(names) if str(at) in (choices.get("pool_drop") or "").split("-")]
    st.multiselect("Leave out", names, placeholder="No column", **choices.showing("pool_drop", drop, save_dropped))
    public = _schema_control(lab, SavedSchema(digest=file.upload.digest))
    if not (label and client):
        return None
    return TableSilos.from_user(
        upload=file.upload,
        options=file.options,
        title=file.receipt.name,
        label=label,
        client=client,
        person=person,
        drop=drop,
        public=public,
        seed=seed,
    )


def _schema_control(lab: Lab, saved: SavedSchema) -> Schema | None:
    if schema := lab.get(saved):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(plain(f"Public schema: {schema.name}"), width="content")
            st.button("Remove the schema", type="tertiary", on_click=lambda: lab.store.delete(saved.key))
        return schema
    help = "Scales and categories that clients agree on without looking at their rows. It gives better shared models."
    file = st.file_uploader("Public schema (optional)", type="json", help=help, max_upload_size=1)
    example = SHOPPERS_SCHEMA.model_dump_json(indent=1)
    st.download_button("Example schema", example, "schema.json", type="tertiary", icon=":material/download:")
    if file:
        lab.put(saved, parse_schema(file.getvalue(), file.name))
        st.rerun()
    return None
