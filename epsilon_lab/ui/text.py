"""Words on a page. Anything that may hold a user's text goes through here, so that it stays text."""

import html
import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from epsilon_lab.engine.errors import InputError

TERMS = {
    "epsilon": "The privacy budget (ε). The smaller it is, the less any one person can change the model.",
    "clip": "The most that one person may pull on the model in one training step. The noise is scaled to match.",
    "delta": "The small chance that the guarantee of epsilon does not hold.",
    "recipe": "How the model is trained. Tuned does best under DP. Classic repeats the original study's training.",
    "design": "Paired shadow models share the model's pool of rows, which makes the stronger attacker. Disjoint ones "
    "use other rows, and need twice the data.",
    "member": "A member is a record that the model was trained on.",
    "advantage": "How many more of every 100 members an attack flags than of every 100 non-members. "
    "0 points is guessing, less is bad luck, and 100 is knowing exactly who was in the training data.",
    "ceiling": "The greatest advantage that any attack, known or not, can have on average. It follows from the "
    "noise alone. A measurement can pass it by chance.",
    "kept": "The share that DP leaves of the model's gain over guessing. If guessing scores 50, the model without DP "
    "90 and this one 80, it keeps 75%. The score is how often it is right; for a rare outcome, how well it ranks cases "
    "(AUC); and for an amount, how much it explains (R²).",
    "estimate": "Splits the model's outputs into a more and a less confident cluster (k-means), and takes the more "
    "confident one for members. It needs no further training.",
    "attack": "Trains shadow models like this one, to learn what a member looks like, then runs Shokri's attack and "
    "stronger ones. The strongest is shown.",
    "chance": "How far a coin toss would get, 95 times in 100, on as many records.",
    "multiplier": "How many times longer a training step takes with DP than without.",
}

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


def answer(sentence: str, aside: str = "") -> None:
    """A page's first sentence, with a line of context under it."""
    context = f'<p class="aside">{html.escape(aside)}</p>' if aside else ""
    st.html(f'<p class="answer" role="status">{html.escape(sentence)}</p>{context}')
