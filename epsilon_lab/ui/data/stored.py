"""What is stored, and deleting it."""

from datetime import datetime

import streamlit as st

from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.own_model.tasks import predictions_in
from epsilon_lab.engine.phrases import counted, listed, size_text
from epsilon_lab.engine.shipping.model_file import SUFFIX
from epsilon_lab.engine.tables.stored import StoredData, delete_data, saved_datasets, stored_data
from epsilon_lab.ui import choices
from epsilon_lab.ui.controls import own_data_choice
from epsilon_lab.ui.data.earlier import earlier_section
from epsilon_lab.ui.page import go_to
from epsilon_lab.ui.text import plain


def stored_view(lab: Lab) -> tuple[str, str]:
    """Draws the view, and returns the page's first sentence with its aside."""
    if deleted := st.session_state.pop("deleted", None):
        st.success(plain(f"Deleted {deleted} and everything derived from it."))
    stored = stored_data(lab)
    files = [data for data in stored if data.stored_at is not None]
    others = [data for data in stored if data.stored_at is None]
    predictions = predictions_in(lab)
    for heading, group in (("Your files", files), ("Other data and results", others)):
        if group:
            st.subheader(heading, anchor=False)
        for data in group:
            _row(lab, data, is_predictions=data.id in predictions)
    earlier_section(lab, stored)
    total = size_text(lab.store.usage().size)
    if not files:
        return "None of your files is stored.", f"Other data and results take {total}."
    return (
        f"{counted(len(files), 'file')} of yours {'is' if len(files) == 1 else 'are'} stored.",
        f"With all results the store takes {total}. Nothing is removed unless you delete it.",
    )


def _row(lab: Lab, data: StoredData, *, is_predictions: bool) -> None:
    details = [size_text(data.size)]
    if data.stored_at:
        details.append(f"added {datetime.fromtimestamp(data.stored_at):%d %b %Y, %H:%M}")
    if data.datasets:
        details.append(f"listed as {listed(data.datasets)}")
    with st.container(horizontal=True, vertical_alignment="center", key=f"stored-{data.id}"):
        st.markdown(f"{plain(data.name)}  \n:gray[{plain(' · '.join(details))}]", width="stretch")
        if data.name.endswith(SUFFIX):
            if st.button("Open", key=f"open-{data.id}"):
                go_to("Models", models_view=None, file=data.id)
        elif is_predictions and not data.datasets:
            if st.button("Open", key=f"open-{data.id}"):
                go_to("Audit", view="own", predictions=data.id)
        elif data.stored_at:
            opened = {"bring": "table", "table": data.id}
            st.button("Open", key=f"open-{data.id}", on_click=choices.choose, kwargs=opened)
        if st.button("Delete", key=f"delete-{data.id}", icon=":material/delete:"):
            _confirm(lab, data)


@st.dialog("Delete for good?")
def _confirm(lab: Lab, data: StoredData) -> None:
    what = "The stored copy of" if data.stored_at is not None else "Everything stored for"
    st.markdown(plain(f"{what} “{data.name}” is removed from the disk, with every result derived from it."))
    st.caption("The ledger keeps what was spent. A trained model is a file of its own, and is deleted by itself.")
    with st.container(horizontal=True):
        if st.button("Delete for good", type="primary"):
            _delete(lab, data)
            st.rerun()
        if st.button("Keep"):
            st.rerun()


def _delete(lab: Lab, data: StoredData) -> None:
    held = [own_data_choice(source) for source in saved_datasets(lab).values() if source.subject == data.id]
    delete_data(lab, data)
    if choices.get("data") in held:
        choices.choose(data=None, train_size=None)
    st.session_state["deleted"] = data.name
