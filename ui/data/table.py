"""The questions that turn an uploaded table into a data set."""

from typing import Any

import streamlit as st

from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Priority
from epsilon_lab.engine.tables.inspection import Preview, ProfileTable
from epsilon_lab.engine.tables.options import ColumnType
from epsilon_lab.engine.tables.user_tables import ImportTable
from epsilon_lab.ui import choices
from epsilon_lab.ui.data.profile import profile_section, profile_sentence
from epsilon_lab.ui.jobs import follow, has_failed
from epsilon_lab.ui.upload import OpenFile, file_control, preview_section, unread_sentence

_TYPES: dict[str, ColumnType] = {"Number": "number", "Category": "category", "Yes or no": "boolean", "Date": "date"}
_TYPE_TITLES = {kind: title for title, kind in _TYPES.items()}


def table_view(lab: Lab) -> tuple[str, str]:
    """Draws the view, and returns the page's first sentence with its aside."""
    file = file_control(lab, "table", "A table with one row per record")
    if file is None:
        return "Upload a table to find the epsilon that suits your own data.", "You will be asked three questions."
    preview = preview_section(lab, file)
    if preview is None:
        return unread_sentence(lab, file), ""
    asking, findings = st.columns([1, 2], gap="medium")
    with asking:
        source = _questions(file, preview)
    if source.label is None:
        return "Choose the column that the model should predict.", "It must hold classes, such as yes and no."
    task = ProfileTable(source=source)
    with findings:
        follow(lab, [task], "Checking the table", key="profile", start="at once", priority=Priority.QUICK)
        if (profile := lab.get(task)) is None:
            return "The table cannot be used as it stands." if has_failed(lab, task) else "Checking the table.", ""
        profile_section(lab, source, profile)
    return profile_sentence(source, profile)


def _questions(file: OpenFile, preview: Preview) -> ImportTable:
    names = [column.name for column in preview.columns]
    identifiers = [column.name for column in preview.columns if column.identifier]
    # Kept apart from the widgets, which Streamlit forgets while the file is read again. Other columns start afresh.
    key = f"answers-{file.upload.digest}-{hash(tuple(names))}"
    answers = st.session_state.setdefault(key, _first_answers(file, preview))

    def bound(name: str, among: list[str] | None = None) -> dict[str, Any]:
        return choices.showing(f"{key}-{name}", answers[name], lambda new: answers.update({name: new}), among)

    st.selectbox(
        "1\\. What should the model predict?",
        names,
        placeholder="Choose a column",
        help="The label: a column of classes, such as yes and no.",
        **bound("label", names),
    )
    st.selectbox(
        "2\\. Which column identifies a person?",
        ["", *names],
        format_func=lambda name: name or "Each row is another person",
        help="If one person can have several rows, name the column that says whose they are. Epsilon then protects "
        "the whole person. Otherwise it protects single rows.",
        **bound("person", ["", *names]),
    )
    st.multiselect(
        "3\\. Which columns should be left out?",
        names,
        placeholder="No column",
        help="Identifiers are proposed. Also leave out anything that is known only after the outcome.",
        **bound("left out"),
    )
    _type_control(preview, answers["types"], f"{key}-types")
    label, left_out, retyped = answers["label"], answers["left out"], list(answers["types"])
    return ImportTable(
        upload=file.upload,
        options=file.options,
        title=answers["title"],
        label=label,
        person=answers["person"] or None,
        types=tuple(answers["types"].items()),
        # Another type can make or unmake an identifier, so such a column's fate is always spelt out.
        drop=tuple(name for name in left_out if name != label and (name in retyped or name not in identifiers)),
        keep=tuple(name for name in dict.fromkeys(identifiers + retyped) if name not in left_out),
    )


def _first_answers(file: OpenFile, preview: Preview) -> dict[str, Any]:
    """Those last saved for this file, or else the proposals."""
    from epsilon_lab.engine.tables.cells import find_column

    proposed = ImportTable(upload=file.upload, title=file.receipt.name, label=preview.label, person=preview.person)
    saved = [one for one in file.receipt.datasets if isinstance(one, ImportTable) and one.options == file.options]
    start, names = (saved or [proposed])[-1], [column.name for column in preview.columns]

    def spelt(name: str) -> str:
        # The command line takes a name in any letter case.
        return names[find_column(names, name)]

    drop, keep = set(map(spelt, start.drop)), set(map(spelt, start.keep))
    return {
        "title": start.title,
        "label": spelt(start.label) if start.label else preview.label,
        "person": spelt(start.person) if start.person else (start.find_person and preview.person) or "",
        "left out": [
            one.name for one in preview.columns if one.name in drop or (one.identifier and one.name not in keep)
        ],
        "types": {spelt(name): kind for name, kind in start.types},
    }


def _type_control(preview: Preview, types: dict[str, ColumnType], key: str) -> None:
    def save() -> None:
        for row, edit in st.session_state[key]["edited_rows"].items():
            column = preview.columns[int(row)]
            types[column.name] = _TYPES.get(edit.get("Type"), column.type)
            if types[column.name] == column.type:
                del types[column.name]

    rows = [
        {
            "Column": column.name,
            "Type": _TYPE_TITLES[types.get(column.name, column.type)],
            "Missing": column.missing,
            "Examples": ", ".join(list(dict.fromkeys(filter(None, column.cells)))[:4]),
        }
        for column in preview.columns
    ]
    with st.popover("Check each column's type", width="stretch"):
        st.caption("Double-click a type to change it. Codes that are not amounts, such as postcodes, are categories.")
        st.data_editor(
            rows,
            column_config={"Type": st.column_config.SelectboxColumn(options=list(_TYPES), required=True)},
            disabled=["Column", "Missing", "Examples"],
            key=key,
            on_change=save,
            width=620,
            height=min(28 * len(rows) + 38, 300),
            row_height=28,
        )
