"""A search on the Decide page: what was tried, why it ended so, and what would help."""

import streamlit as st

from epsilon_lab.engine.decision import words
from epsilon_lab.engine.decision.results import Accept, Recommendation, Trial
from epsilon_lab.engine.decision.search import Recommend
from epsilon_lab.engine.explore.verdict import setting
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.training.settings import Settings
from epsilon_lab.ui import choices, figures, tips
from epsilon_lab.ui.decide.limits import SEARCHED
from epsilon_lab.ui.decide.pins import pin_button
from epsilon_lab.ui.decide.plots import search_figure, search_rows
from epsilon_lab.ui.jobs import is_running
from epsilon_lab.ui.page import link
from epsilon_lab.ui.text import plain

_REDRAW_SECONDS = 1.0
_PROOF = (
    "Proven: the noise itself keeps every attack within your limit. Observed: the noise allows more, but "
    "every attack we have stayed within it. A fresh run trains again with new noise and a new split of the data."
)


def accepted(search: Recommend) -> Accept:
    return "observed" if choices.get("accept") == _mark(search) else "proven"


def _mark(search: Recommend) -> str:
    """Accepting one result must not accept the next, for other data or limits."""
    return search.key[-8:]


def search_section(lab: Lab, search: Recommend, found: Recommendation | None) -> None:
    if found:
        _remedies(search, found)
        _plot(search, list(found.trials), found.epsilon)
    elif is_running(lab, search):
        st.fragment(_plot_so_far, run_every=_REDRAW_SECONDS)(lab, search)
    else:
        st.subheader("How we find it", anchor=False)
        st.markdown(
            "1. We train your model at several values of ε, from the most private upwards.\n"
            "2. The first that is useful enough is trained afresh eight times, to rule out luck.\n"
            "3. Its leakage is checked by proof. If there is none, we attack it and you decide."
        )


def grounds_section(lab: Lab, search: Recommend, found: Recommendation) -> None:
    with st.expander("How we know"):
        grounds = [*words.grounds(found), *words.changes(found, search.experiment), setting(search.experiment)]
        st.markdown("\n".join(f"- {plain(each)}" for each in grounds))
        st.caption(_PROOF)
        with st.container(horizontal=True, vertical_alignment="center"):
            if found.settings:
                _adopt_button(found.settings)
            pin_button(lab, search.experiment_of(found.evidence))


def _adopt_button(settings: Settings) -> None:
    wanted = {name: choices.as_text(value) for name, value in settings if name in (*SEARCHED, "train_size") and value}
    if all(choices.get(name) == value for name, value in wanted.items()):
        link("Explore", f"ε = {settings.epsilon:g} is in use. See it on Explore")
    else:
        st.button(f"Use ε = {settings.epsilon:g} on the other pages", on_click=choices.choose, kwargs=wanted)


def _remedies(search: Recommend, found: Recommendation) -> None:
    if remedies := words.remedies(found, search.experiment):
        st.subheader("What would help", anchor=False)
        st.markdown("\n".join(f"- {plain(remedy)}" for remedy in remedies))
        with st.container(horizontal=True):
            for label, change in _changes(found).items():
                st.button(label, on_click=choices.choose, kwargs={**change, "find": "now"})
    if found.observed:
        st.checkbox(
            f"Accept ε = {found.evidence.epsilon:g} without proof",
            help="Your leakage limit then rests on our attacks alone. The report records this choice.",
            **choices.showing("accept", bool(found.settings), lambda yes: choices.choose(accept=yes * _mark(search))),
        )


def _changes(found: Recommendation) -> dict[str, dict[str, object]]:
    """The remedies that take one click, with the choices that follow them."""
    changes: dict[str, dict[str, object]] = {}
    if (rows := found.more_rows) and rows.basis == "measured":
        changes["Train on more of the data"] = {"train_size": rows.train_size}
    if found.most_models:
        changes["Train less often"] = {"models": found.most_models}
    if kept := words.lower_usefulness_limit(found):
        changes[f"Accept less usefulness: {kept}"] = {"min_accuracy": kept.removesuffix("%")}
    if ceiling := words.higher_leakage_limit(found):
        changes[f"Accept more leakage: {ceiling} points"] = {"max_leakage": ceiling}
    return changes


def _plot_so_far(lab: Lab, search: Recommend) -> None:
    _plot(search, list(search.so_far(lab).seen.values()), None)


def _plot(search: Recommend, trials: list[Trial], chosen: float | None) -> None:
    help = f"{tips.EPSILON} Bars are 95% intervals, and the whole bar must clear a limit. Ceiling: {tips.CEILING}"
    st.subheader("What was tried", help=help, anchor=False)
    figures.show(search_figure(search, trials, chosen), search_rows(search, trials), key="search")
