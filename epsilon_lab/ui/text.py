"""Words on a page. Anything that may hold a user's text goes through here, so that it stays text."""

import html
import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from epsilon_lab.engine.errors import InputError

TERMS = {
    "epsilon": "Differential privacy (DP) hides each person in noise. The smaller ε is, the more noise there is, and "
    "the less any one person can change the model.",
    "clip": "The most that one person may pull on the model in one training step. The noise is scaled to match.",
    "delta": "The small chance that the guarantee of epsilon does not hold.",
    "recipe": "How the model is trained. Tuned does best under DP. Classic repeats the original study's training.",
    "design": "Paired shadow models share the model's pool of rows, which makes the stronger attacker. Disjoint ones "
    "use other rows, and need twice the data.",
    "advantage": "An attacker tries to pick out who was in the data. If they pick 30 of every 100 who were and 20 of "
    "every 100 who were not, 10 points leak. 0 is guessing, less is bad luck, and 100 is certainty. Experts call this "
    "the attack's advantage.",
    "ceiling": "The most leakage that any attack, known or not, can reach on average. It follows from the noise "
    "alone. A measurement can pass it by chance.",
    "kept": "Usefulness is how far a model beats guessing. If guessing scores 50, the model without DP 90 and this one "
    "80, it keeps 75%. The score is how often it is right; for a rare outcome, how well it ranks cases (AUC); and for "
    "an amount, how much it explains (R²).",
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


def answer(sentence: str, *asides: str) -> None:
    """A page's first sentence, with lines of context under it."""
    lines = "<br>".join(map(html.escape, filter(None, asides)))
    context = f'<p class="aside">{lines}</p>' if lines else ""
    st.html(f'<p class="answer" role="status">{html.escape(sentence)}</p>{context}')
