"""A table's description on the page: merging the label's values, and saving and loading the file."""

import streamlit as st

from epsilon_lab.engine.data.description import Description
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.tables.inspection import ColumnPreview
from epsilon_lab.engine.tables.json_files import MOST_MEGABYTES, parse_json
from epsilon_lab.engine.tables.options import ReadOptions
from epsilon_lab.ui.text import plain
from epsilon_lab.ui.upload import OpenFile


def classes_control(
    label: ColumnPreview | None, described: Description | None, edits: dict[str, dict[str, str]], key: str
) -> tuple[tuple[str, str], ...]:
    """`Answers.merge`, which is empty until the user changes a class. `edits` are by label."""
    with st.popover("Merge classes", width="stretch", disabled=not (label and label.values)):
        if not (label and label.values):
            return ()
        own, key = edits.setdefault(label.name, {}), f"{key}-{label.name}"
        classes = _described_classes(label, described) | own

        def save() -> None:
            for row, edit in st.session_state[key]["edited_rows"].items():
                own[label.values[int(row)]] = (edit.get("Class") or "").strip() or label.values[int(row)]

        rows = [{"Value": value, "Class": name} for value, name in classes.items()]
        height = min(28 * len(rows) + 38, 300)
        st.data_editor(rows, disabled=["Value"], key=key, on_change=save, width=420, height=height, row_height=28)
        st.caption("Double-click a class to rename it. Values with the same class are predicted as one.")
    return tuple(classes.items()) if own else ()


def _described_classes(label: ColumnPreview, described: Description | None) -> dict[str, str]:
    from epsilon_lab.engine.tables import cells

    classes = described.classes if described and cells.key(described.label) == cells.key(label.name) else ()
    names = {meaning: each.name for each in classes for meaning in cells.meanings(each.members, label.type)}
    rest = next((each.name for each in classes if each.rest), None)
    meanings = cells.meanings(label.values, label.type)
    return {value: names.get(meaning, rest or value) for value, meaning in zip(label.values, meanings, strict=True)}


def description_control(file: OpenFile, current: Description | None) -> None:
    """`current` is what the answers lead to, once that is known."""
    with st.popover("Save or load the description", width="stretch"):
        st.caption(
            "The description holds your answers, the classes, and each column's name, type and form. It is taken as "
            "public. Load it with a later export to read that the same way."
        )
        text = current.as_json() if current else ""
        st.download_button(
            "Download the description",
            text,
            "description.json",
            "application/json",
            icon=":material/download:",
            on_click="ignore",
            disabled=not current,
        )
        if file.options.description:
            st.button("Propose it afresh from the file", on_click=file.read_as, args=(ReadOptions(),))
        # A new key empties the uploader once its file is in use.
        key = f"description-file-{st.session_state.setdefault('descriptions-loaded', 0)}"
        if given := st.file_uploader("Load a description", type="json", max_upload_size=MOST_MEGABYTES, key=key):
            try:
                file.read_as(ReadOptions(description=parse_json(Description, given.getvalue(), given.name)))
            except InputError as error:
                st.error(plain(str(error)))
                return
            st.session_state["descriptions-loaded"] += 1
            st.rerun()
