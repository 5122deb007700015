"""Choosing the columns whose groups are each tested for a leak."""

from collections.abc import Sequence

import streamlit as st

from epsilon_lab.ui import choices

_HELP = "An average can hide a small group that leaks far more. Classes and sensitive columns are always tested."


def chosen_columns(name: str, columns: Sequence[str]) -> list[str]:
    wanted = (choices.get(name) or "").split("\n")
    return [column for column in columns if column in wanted]


def group_choice(name: str, title: str, columns: Sequence[str], help: str = _HELP) -> tuple[str, ...]:
    chosen = chosen_columns(name, columns)
    if columns:

        def save(new: list[str]) -> None:
            choices.choose(**{name: "\n".join(new)})

        shown = choices.showing(name, chosen, save)
        st.multiselect(title, columns, placeholder="Optional, such as sex or region", help=help, **shown)
    return tuple(chosen)
