"""A user's table for pooling: its file, its columns and its schema."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from epsilon_lab.engine.aggregation.files import parse_schema
from epsilon_lab.engine.aggregation.schema import Schema
from epsilon_lab.engine.aggregation.sources import SHOPPERS_SCHEMA, SavedSchema, TableSilos
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.phrases import listed
from epsilon_lab.engine.tables.inspection import PreviewTable
from epsilon_lab.ui import choices
from epsilon_lab.ui.choices import bound
from epsilon_lab.ui.text import answer, plain
from epsilon_lab.ui.upload import OpenFile, file_control, preview_section

_NO_COLUMN, _CHOOSE = "(no column)", "Choose a column"
_SHARED = {"yes": "Yes, the clients share these numbers", "no": "No, each client numbers its own people"}
_TIED_TO_FILE = ("pool_label", "pool_client", "pool_person", "pool_shared", "pool_drop")


def table_controls(lab: Lab, top: DeltaGenerator, seed: str) -> TableSilos | None:
    answered = st.session_state.get("pool-answered", False)
    with st.expander("Your table", expanded=not answered):
        file = file_control(lab, "pool_file", "A table with a yes-or-no column and a column that names the client")
        source = file and _column_controls(lab, file, seed)
    if file is None:
        choices.choose(**dict.fromkeys(_TIED_TO_FILE))
    # While the file is read again there is no source, yet no question is open.
    if answered != bool(source) and (
        source or not file or PreviewTable(upload=file.upload, options=file.options) in lab
    ):
        st.session_state["pool-answered"] = bool(source)
        st.rerun()
    if source is None:
        with top:
            step = "Answer the questions about your table." if file else "Upload a table."
            answer("Would your own clients gain from sharing DP models?", f"{step} The answer then appears here.")
    return source


def _column_controls(lab: Lab, file: OpenFile, seed: str) -> TableSilos | None:
    if (preview := preview_section(lab, file)) is None:
        return None
    names, described = [column.name for column in preview.columns], file.options.description

    def column(title: str, name: str, proposed: str | None, unset: str, help: str) -> str | None:
        """None until there is an answer, and "" for no column."""
        options = [_NO_COLUMN, *names]
        value = choices.get(name) if choices.get(name) in options else proposed
        st.selectbox(
            title,
            options,
            format_func=lambda each: unset if each == _NO_COLUMN else each,
            placeholder="Choose an answer",
            help=help,
            **bound(name, value, options),
        )
        return "" if value == _NO_COLUMN else value

    def save_dropped(dropped: list[str]) -> None:
        choices.choose(pool_drop="-".join(str(names.index(name)) for name in dropped))

    first, second, third = st.columns(3)
    with first:
        help = "It must have two values, such as yes and no."
        proposed = described.label if described else preview.label
        label = column("Column to predict", "pool_label", proposed if proposed in names else _NO_COLUMN, _CHOOSE, help)
    with second:
        client = column("Client column", "pool_client", _NO_COLUMN, _CHOOSE, "Each of its values is one client.")
    with third:
        known = described.person if described else preview.person
        doubts = [] if described else [name for name in preview.people_in_doubt if name not in (client, label)]
        likely = known if known in names and known != client else None if doubts else _NO_COLUMN
        person = column("Person column", "pool_person", likely, "No column", "Each person's first row is kept.")
    if person is None:
        st.warning(plain(f"Say who is a person: {listed(doubts)} may name people who have several rows."))
    shared = choices.get("pool_shared") if choices.get("pool_shared") in _SHARED else None
    if person:
        question = plain(f"Does one value of “{person}” mean the same person at every client?")
        st.radio(question, list(_SHARED), format_func=_SHARED.__getitem__, **bound("pool_shared", shared, _SHARED))
    # The address holds their positions, as a name may contain any separator.
    drop = [name for at, name in enumerate(names) if str(at) in (choices.get("pool_drop") or "").split("-")]
    st.multiselect("Leave out", names, placeholder="No column", **choices.showing("pool_drop", drop, save_dropped))
    public = _schema_control(lab, SavedSchema(digest=file.upload.digest))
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
