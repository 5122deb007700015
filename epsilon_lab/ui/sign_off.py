"""Who signs a report and why, and then its files."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from epsilon_lab.engine.report.approval import LONGEST, REVIEW_AFTER, SignOff, today


def ask_sign_off(subject: object) -> SignOff | None:
    """None until it is given for this subject.

    The boxes and the files never show together, so a file cannot miss what was typed a moment before. What is typed
    outlasts a change of subject, and stays out of the address, which gets shared and logged.
    """
    sign_off: SignOff = st.session_state.get("sign-off", SignOff())
    if st.session_state.get("report-for") == subject:
        typed = {"Purpose": sign_off.purpose, "Goes to": sign_off.recipients, "Reviewer": sign_off.reviewer}
        with st.container(gap=None):
            st.text("\n".join(f"{title}: {text or 'not stated'}" for title, text in typed.items()))
            st.button("Change these", type="tertiary", icon=":material/edit:", on_click=_ask_again)
        return sign_off

    def keep() -> None:
        texts = {name: st.session_state[f"sign-off-{name}"][:most] for name, most in LONGEST.items()}
        st.session_state["sign-off"] = SignOff.typed(max(st.session_state["sign-off-date"], today()), **texts)

    def text(box: Callable[..., Any], title: str, name: str, **options: Any) -> None:
        box(title, getattr(sign_off, name), max_chars=LONGEST[name], key=f"sign-off-{name}", on_change=keep, **options)

    text(st.text_area, "What is the model for?", "purpose", height=68)
    with st.container(horizontal=True):
        text(st.text_input, "Who gets the model?", "recipients")
        text(st.text_input, "Who reviews it?", "reviewer")
        review_by = sign_off.review_by or today() + REVIEW_AFTER
        st.date_input(
            "Review it again by", review_by, today(), key="sign-off-date", format="YYYY-MM-DD", on_change=keep
        )
    st.button("Create the report", type="primary", on_click=st.session_state.update, args=({"report-for": subject},))
    return None


def _ask_again() -> None:
    st.session_state.pop("report-for", None)


def report_files(name: str, html: bytes, json: bytes) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        icon = ":material/download:"
        st.download_button("Download the report", html, f"{name}.html", type="primary", icon=icon, on_click="ignore")
        st.download_button("The same as JSON", json, f"{name}.json", on_click="ignore")
    st.caption("It opens in any browser, offline. To sign it, print it or save it as a PDF from there.")
