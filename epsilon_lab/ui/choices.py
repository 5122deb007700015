"""What the user has chosen. It follows them from page to page and stands in the address, so a view can be shared."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from epsilon_lab.engine.errors import InputError, shortened

T = TypeVar("T")


def load() -> None:
    """Only a new session, Back and Forward read the address: a poll may carry one that is out of date."""
    if "choices" not in st.session_state or getattr(get_script_run_ctx(), "is_history_navigation", False):
        st.session_state["choices"] = st.query_params.to_dict()
    _show_in_address()


def _show_in_address() -> None:
    """Streamlit empties it when the page changes."""
    if st.session_state["choices"] != st.query_params.to_dict():
        st.query_params.from_dict(st.session_state["choices"])


def get(name: str) -> str | None:
    return st.session_state["choices"].get(name)


def choose(**values: object) -> None:
    """None goes back to the default."""
    merged = {**st.session_state["choices"], **values}
    st.session_state["choices"] = {name: as_text(value) for name, value in merged.items() if value not in (None, "")}
    _show_in_address()


def reset() -> None:
    choose(**dict.fromkeys(st.session_state["choices"]))


def as_text(value: object) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def bound(
    name: str, value: object, among: Iterable[object] | None = None, *, widget: str = "", clears: Sequence[str] = ()
) -> dict[str, Any]:
    """The arguments that make a widget show `value` and save its changes: `st.slider(..., **bound("risk", risk))`.

    A selectbox or radio group takes the value's position, so it needs its options as `among`.
    """
    return showing(widget or name, value, lambda new: choose(**dict.fromkeys(clears), **{name: new}), among)


def showing(
    widget: str, value: object, save: Callable[[Any], object], among: Iterable[object] | None = None
) -> dict[str, Any]:
    """Like `bound`, for a value that is kept somewhere else.

    Each poll for progress carries the browser's values, also of widgets that are out of date or gone, and Streamlit
    takes those for changes. So a widget whose value was changed from elsewhere is replaced, and only news is saved.
    """
    versions = st.session_state.setdefault("widget-versions", Counter())
    if st.session_state.get(f"choice-{widget}-{versions[widget]}", value) != value:
        versions[widget] += 1
    key = f"choice-{widget}-{versions[widget]}"
    if among is not None:
        start: dict[str, Any] = {"index": None if value is None else list(among).index(value)}
    else:
        start = {"default" if isinstance(value, list) else "value": value}

    def save_news() -> None:
        nonlocal value
        if st.session_state[key] != value:
            value = st.session_state[key]
            save(value)

    return {**start, "key": key, "on_change": save_news}


def one_of(name: str, options: Sequence[T], default: T, *, title: str, text: Callable[[T], str] = as_text) -> T:
    chosen = get(name)
    matches = [option for option in options if text(option) == chosen]
    if chosen is not None and not matches:
        st.button(f"Reset {title[0].lower()}{title[1:]}", key=f"reset-{name}", on_click=choose, kwargs={name: None})
        raise InputError(
            f"{title} cannot be “{shortened(chosen)}” here. It may have been deleted, or the address mistyped."
        )
    return matches[0] if matches else default


def either(name: str, title: str, options: Sequence[str], default: str, help: str) -> str:
    """Radio buttons for a choice among a few words."""
    chosen = one_of(name, options, default, title=f"The {title.lower()}")
    st.radio(title, options, format_func=str.capitalize, horizontal=True, help=help, **bound(name, chosen, options))
    return chosen


def view(name: str, title: str, views: Mapping[str, str]) -> str:
    """Buttons for the parts of a page, of which the first is the usual one."""
    chosen = one_of(name, list(views), next(iter(views)), title="The view")
    shown = bound(name, chosen)
    st.segmented_control(
        title,
        list(views),
        default=shown.pop("value"),
        format_func=views.__getitem__,
        required=True,
        label_visibility="collapsed",
        **shown,
    )
    return chosen


@contextmanager
def resettable() -> Iterator[None]:
    """A bad setting may have come from the address, where no widget can correct it."""
    try:
        yield
    except InputError:
        st.sidebar.button("Reset all settings", on_click=reset)
        raise
