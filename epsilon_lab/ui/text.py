"""Words on a page. Anything that may hold a user's text goes through here, so that it stays text."""

import html
import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from epsilon_lab.engine.errors import InputError

# Streamlit makes links and emoji of these even when they are escaped. An invisible joiner prevents it.
_LINK_OR_EMOJI = re.compile(r"(?i)(?<=www)(?=\.)|(?<=:)(?=//|[\w/+-]+:)|(?<=@)(?=\w)")


def plain(text: str) -> str:
    """For anything that Streamlit reads as Markdown: labels, captions, help, messages."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", _LINK_OR_EMOJI.sub("\u2060", text))


@contextmanager
def error_in_place() -> Iterator[None]:
    """For a form, whose mistake should not end the page."""
    try:
        yield
    except InputError as error:
        st.error(plain(str(error)))


def answer(sentence: str, *asides: str) -> None:
    """A page's first sentence, with lines of context under it."""
    lines = "<br>".join(map(html.escape, filter(None, asides)))
    context = f'<p class="aside">{lines}</p>' if lines else ""
    st.html(f'<p class="answer" role="status">{html.escape(sentence)}</p>{context}')
