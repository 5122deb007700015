"""Results of earlier methods: a record to read and download, never a verdict."""

import streamlit as st
from pydantic_core import to_json

from epsilon_lab.engine import earlier
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.phrases import counted
from epsilon_lab.engine.tables.stored import StoredData
from epsilon_lab.ui.text import plain


def earlier_section(lab: Lab, stored: list[StoredData]) -> None:
    if not (found := earlier.with_data_names(lab.store, stored)):
        return
    st.subheader("Results of earlier methods", anchor=False)
    count = counted(len(found), "result")
    st.caption(f"{count} from before an upgrade. No other page uses them. Deleting the data deletes them.")
    numbered = enumerate(found.items(), 1)
    titles = {key: f"{number}. {name} · {each.title} · {each.date}" for number, (key, (name, each)) in numbered}
    with st.container(key="earlier"):
        key = st.selectbox(
            "Result",
            list(found),
            index=None,
            format_func=titles.__getitem__,
            placeholder="Choose one to read, or type to search",
            label_visibility="collapsed",
        )
        if key and (result := lab.store.get_json(key)) is not None:
            _show(*found[key], result)


def _show(data: str, chosen: earlier.EarlierResult, result: dict[str, object]) -> None:
    st.warning(earlier.CAUTION, icon=":material/history:")
    left, right = st.columns([3, 2], gap="large")
    with left:
        _lines("What was found then", chosen.origin(data) | earlier.figures(result))
        content = to_json(chosen.as_json(result), indent=2, inf_nan_mode="null")
        name = f"earlier-result-{chosen.id}.json"
        st.download_button("Download all its figures (JSON)", content, name, "application/json", on_click="ignore")
    with right:
        _lines("Settings", chosen.settings())
    if rows := earlier.table(result):
        st.dataframe(rows, hide_index=True)


def _lines(heading: str, lines: earlier.Lines) -> None:
    if lines:
        st.markdown(f"**{heading}**")
        st.table({plain(label): plain(value) for label, value in lines.items()}, border="horizontal")
