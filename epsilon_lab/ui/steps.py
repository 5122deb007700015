"""The steps of a task, in one row: where the user is, and what is next."""

from collections.abc import Callable, Mapping

import streamlit as st


def strip(steps: Mapping[str, Callable[[], object] | None], at: str | None) -> None:
    """Each title comes with what a click on it does, or None while that step cannot be reached."""
    with st.container(horizontal=True, wrap=False, gap=None, vertical_alignment="center", key="steps"):
        for number, (title, go) in enumerate(steps.items(), 1):
            key = f"step-{number}-here" if title == at else f"step-{number}"
            if st.button(f"**{number}** {title}", key=key, type="tertiary", disabled=not go or title == at) and go:
                go()
                st.rerun()


def next_step(title: str, go: Callable[[], None], *, primary: bool = True) -> None:
    st.button(f"Next: {title.lower()} →", type="primary" if primary else "secondary", on_click=go)
