"""The questions that turn an uploaded table into a data set."""

from typing import Any

import streamlit as st

from epsilon_lab.engine.data.description import ColumnType
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Priority
from epsilon_lab.engine.phrases import listed
from epsilon_lab.engine.tables.inspection import ColumnPreview, Preview, ProfileTable
from epsilon_lab.engine.tables.user_tables import ImportTable
from epsilon_lab.ui import choices
from epsilon_lab.ui.data.description import classes_control, description_control
from epsilon_lab.ui.data.profile import profile_section, profile_sentence
from epsilon_lab.ui.jobs import follow, has_failed
from epsilon_lab.ui.upload import OpenFile, file_control, preview_section, unread_sentence

_TYPES: dict[str, ColumnType] = {"Number": "number", "Category": "category", "Yes or no": "boolean", "Date": "date"}
_TYPE_TITLES = {kind: title for title, kind in _TYPES.items()}


def table_view(lab: Lab) -> tuple[str, str]:
    """Draws the view, and returns the page's first sentence with its aside."""
    file = file_control(lab, "table", "A table with one row per record")
    if file is None:
        return "Upload the table that the model should learn from.", "You will be asked three questions about it."
    preview = preview_section(lab, file)
    if preview is None:
        return unread_sentence(lab, file), ""
    asking, findings = st.columns([1, 2], gap="medium")
    below = st.container()
    with asking:
        source = _questions(file, preview)
        task = ProfileTable(source=source)
        description_control(file, described := (profile := lab.get(task)) and profile.description)
    if source.label is None:
        return (
            "Choose the column that the model should predict.",
            "It may hold classes, such as yes and no, or an amount, such as a cost.",
        )
    if source.ask_if_amount:
        return f"Say whether “{source.label}” holds amounts or classes.", "Its numbers could be either."
    if source.find_person:
        return (
            f"Say who is a person: {listed(preview.people_in_doubt)} may name people who have several rows.",
            "A person can be protected only if their rows are known. Answer the second question to go on.",
        )
    with findings:
        follow(lab, [task], "Checking the table", key="profile", start="at once", priority=Priority.QUICK)
        if (profile := lab.get(task)) is None:
            return "The table cannot be used as it stands." if has_failed(lab, task) else "Checking the table.", ""
        if not described:
            st.rerun()  # The result arrived after the description's controls were drawn.
        profile_section(lab, source, profile, below)
    return profile_sentence(source, profile)


def _questions(file: OpenFile, preview: Preview) -> ImportTable:
    """With `find_person` the user has yet to say who is a person, and with `ask_if_amount` what the label holds."""
    names, described = [column.name for column in preview.columns], file.options.description
    # Kept apart from the widgets, which Streamlit forgets while the file is read again. Other columns start afresh.
    key = f"answers-{file.upload.digest}-{hash((tuple(names), described))}"
    if key not in st.session_state:
        st.session_state[key] = _first_answers(file, preview)
    answers = st.session_state[key]

    def bound(name: str, among: list[str] | None = None) -> dict[str, Any]:
        return choices.showing(f"{key}-{name}", answers[name], lambda new: answers.update({name: new}), among)

    if described:
        st.caption("These answers start from the table's saved description.")
    st.selectbox(
        "1\\. What should the model predict?",
        names,
        placeholder="Choose a column",
        help="The label: a column of classes, such as yes and no, or of amounts, such as costs.",
        **bound("label", names),
    )
    column = next((column for column in preview.columns if column.name == answers["label"]), None)
    numeric = column is not None and answers["types"].get(column.name, column.type) == "number"
    amount = _amount_control(column, answers["amount"], f"{key}-amount") if column and numeric else None
    st.selectbox(
        "2\\. Which column identifies a person?",
        ["", *names],
        format_func=lambda name: name or "Each row is another person",
        placeholder="Choose an answer",
        help="If one person can have several rows, name the column that says whose they are. Epsilon then protects "
        "the whole person. Otherwise it protects single rows.",
        **bound("person", ["", *names]),
    )
    if not described and preview.person and answers["person"] == preview.person:
        st.caption("Proposed because its values repeat as people's do. Check it.")
    st.multiselect(
        "3\\. Which columns should be left out?",
        names,
        placeholder="No column",
        help="Identifiers are proposed. Also leave out anything that is known only after the outcome.",
        **bound("left out"),
    )
    st.multiselect(
        "Sensitive columns (optional)",
        names,
        placeholder="No column",
        help="Such as health, ethnicity or religion. Results and reports name them. The model still reads them unless "
        "you leave them out.",
        **bound("sensitive"),
    )
    label, left_out, retyped = answers["label"], answers["left out"], list(answers["types"])
    with st.container(horizontal=True):
        _type_control(preview, answers["types"], f"{key}-types")
        merge = () if amount else classes_control(column, described, answers["classes"], f"{key}-classes")
    usually_out = _usually_left_out(file, preview)
    return ImportTable(
        upload=file.upload,
        options=file.options,
        title=answers["title"],
        train_size=answers["train size"],
        label=label,
        amount=amount,
        ask_if_amount=numeric and amount is None,
        person=answers["person"] or None,
        find_person=answers["person"] is None,
        types=tuple(answers["types"].items()),
        # Another type can make or unmake an identifier, so such a column's fate is always spelt out.
        drop=tuple(name for name in left_out if name != label and (name in retyped or name not in usually_out)),
        keep=tuple(name for name in dict.fromkeys(usually_out + retyped) if name not in left_out),
        sensitive=tuple(answers["sensitive"]),
        merge=merge,
    )


def _amount_control(label: ColumnPreview, said: dict[str, bool], key: str) -> bool | None:
    """None while it is in doubt. `said` is by label."""
    clear = {"classes": False, "amount": True}.get(label.label_kind) if label.type == "number" else None
    amount = said.get(label.name, clear)
    if clear and amount:
        return amount  # So many different numbers cannot be classes.
    st.radio(
        "Its numbers are",
        [True, False],
        format_func=lambda yes: "Amounts, such as a count or a cost" if yes else "Codes for classes",
        help="For an amount, a near miss is better than a far one. For classes, every miss is alike.",
        **choices.showing(f"{key}-{label.name}", amount, lambda new: said.update({label.name: new}), [True, False]),
    )
    return amount


def _usually_left_out(file: OpenFile, preview: Preview) -> list[str]:
    from epsilon_lab.engine.tables.cells import key

    if described := file.options.description:
        inputs = set(map(key, described.inputs))
        return [column.name for column in preview.columns if key(column.name) not in inputs]
    return [column.name for column in preview.columns if column.identifier]


def _first_answers(file: OpenFile, preview: Preview) -> dict[str, Any]:
    """Those of the description, those last saved for this file, or else the proposals."""
    from epsilon_lab.engine.tables.cells import key

    proposed = ImportTable(upload=file.upload, title=file.receipt.name, find_person=True)
    saved = [one for one in file.receipt.datasets if isinstance(one, ImportTable) and one.options == file.options]
    start, described = (saved or [proposed])[-1], file.options.description
    names = {key(column.name): column.name for column in preview.columns}

    def spelt(*given: str | None) -> list[str]:
        # The command line and descriptions take a name in any letter case, and 3 for "column 3".
        found = (names.get(key(name)) or names.get(f"column {name.strip()}") for name in given if name)
        return [name for name in found if name]

    label = spelt(start.label, described.label if described else preview.label)[:1]
    person: list[str | None] = [*spelt(start.person), ""]
    if start.find_person and described:
        person = [*spelt(described.person), None if described.person else ""]
    elif start.find_person:
        person = [None if preview.people_in_doubt else preview.person or ""]
    amount = described.amount if described else start.amount
    left_out = {*spelt(*start.drop), *_usually_left_out(file, preview)} - {*spelt(*start.keep), *label}
    return {
        "title": start.title,
        "train size": start.train_size,
        "label": next(iter(label), None),
        "amount": dict.fromkeys(label, amount) if amount is not None else {},
        "person": person[0],
        "left out": [name for name in names.values() if name in left_out],
        "types": {name: kind for given, kind in start.types for name in spelt(given)},
        "sensitive": spelt(*described.sensitive) if described else [],
        "classes": {},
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
    with st.popover("Column types", width="stretch"):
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
        st.caption("Double-click a type to change it. Codes that are not amounts, such as postcodes, are categories.")
