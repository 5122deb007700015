"""The Decide page's limits, its search and the result."""

from typing import get_args

import streamlit as st

from epsilon_lab.engine.decision import words
from epsilon_lab.engine.decision.results import (
    EXAMPLE_LIMITS,
    MOST_MODELS,
    STARTING_POINTS,
    Accept,
    LimitOn,
    Limits,
    Recommendation,
    Trial,
)
from epsilon_lab.engine.decision.search import Recommend
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.training.settings import Settings
from epsilon_lab.ui import choices, figures, typed
from epsilon_lab.ui.decide.pins import pin_button
from epsilon_lab.ui.decide.plots import search_figure, search_rows
from epsilon_lab.ui.jobs import is_running
from epsilon_lab.ui.page import link
from epsilon_lab.ui.text import TERMS, plain

# The search sets these itself. It ignores the other pages' values, so adopting its result does not start another.
SEARCHED = ("epsilon", "clip", "recipe")

_REDRAW_SECONDS = 1.0
_PROOF = (
    "Proven: the noise itself keeps every attack within your limit. Observed: the noise allows more, but "
    "every attack we have stayed within it. A fresh run trains again with new noise and a new split of the data."
)


def limit_controls() -> Limits:
    st.subheader("1\\. Set your limits", anchor=False)
    suggestions = st.container(gap="xsmall")
    leakage = _limit(
        "max_leakage",
        "Most leakage you accept, in points of advantage",
        f"{TERMS['member']} {TERMS['advantage']}",
        EXAMPLE_LIMITS.max_advantage,
    )
    wrongly = min(20, 100 - leakage)
    st.caption(
        f"An attacker tries to tell who was in your data. If they wrongly flag {wrongly:g} of every 100 who were not, "
        f"they may flag at most {wrongly + leakage:g} of every 100 who were (the “members”)."
    )
    number, kind = st.columns([3, 2], vertical_alignment="bottom")
    kinds: tuple[LimitOn, ...] = get_args(LimitOn)
    on = choices.one_of("min_of", kinds, kinds[0], title="The accuracy limit's measure")
    with number:
        accuracy = _limit("min_accuracy", "Least accuracy to keep, in %", TERMS["kept"], EXAMPLE_LIMITS.min_utility)
    shown = choices.bound("min_of", on, kinds)
    kind.selectbox("Of", kinds, format_func=words.FIGURE_TITLES.__getitem__, label_visibility="collapsed", **shown)
    limits = Limits(max_advantage=round(leakage / 100, 10), min_utility=round(accuracy / 100, 10), on=on)
    st.caption(f"The model must {words.must(limits)}.")
    with suggestions:
        _starting_points(limits)
    return limits


def _starting_points(limits: Limits) -> None:
    def save(name: str | None) -> None:
        if point := STARTING_POINTS.get(name or ""):
            wanted = {"max_leakage": point.limits.max_advantage, "min_accuracy": point.limits.min_utility}
            choices.choose(min_of=None, **{name: round(100 * share) for name, share in wanted.items()})

    current = next((name for name, point in STARTING_POINTS.items() if point.limits == limits), None)
    shown = choices.showing("starting-point", current, save)
    help = "\n\n".join(f"**{name}.** {point.suits}" for name, point in STARTING_POINTS.items())
    st.pills(
        "Start from our suggestions, which are not law", STARTING_POINTS, default=shown.pop("value"), help=help, **shown
    )
    st.caption(STARTING_POINTS[current].suits if current else "Your own limits.")


def models_control() -> int:
    help = (
        "How many will be trained on these people? Count every retraining: monthly for a year is 12. "
        "Their leakage adds up, and your limit is for all together."
    )
    return int(typed.box("models", "Models to be trained", 1, help=help, low=1, high=MOST_MODELS, whole=True))


def _limit(name: str, title: str, help: str, default_share: float) -> float:
    return typed.box(name, title, 100 * default_share, help=help, low=0, high=100)


def waiting_sentence(lab: Lab, search: Recommend) -> str:
    if is_running(lab, search):
        return "Searching for the smallest ε that meets both limits. You can leave this page meanwhile."
    return "Set two limits, and we find the most private setting (ε) that meets both."


def accepted(search: Recommend) -> Accept:
    return "observed" if choices.get("accept") == _mark(search) else "proven"


def _mark(search: Recommend) -> str:
    """Accepting one result must not accept the next, for other data or limits."""
    return search.key[-8:]


def result_section(lab: Lab, search: Recommend, found: Recommendation) -> None:
    st.subheader("2\\. Read why", help=_PROOF, anchor=False)
    st.markdown(plain(" ".join([*words.grounds(found), *words.changes(found, search.experiment)])))
    if found.observed:
        st.checkbox(
            f"Accept ε = {found.evidence.epsilon:g} without proof",
            help="Your leakage limit then rests on our attacks alone. The report records this choice.",
            **choices.showing("accept", bool(found.settings), lambda yes: choices.choose(accept=yes * _mark(search))),
        )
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


def search_section(lab: Lab, search: Recommend, found: Recommendation | None) -> None:
    if found:
        _remedies(search, found)
        _plot(search, list(found.trials), found.epsilon)
    elif is_running(lab, search):
        st.fragment(_plot_so_far, run_every=_REDRAW_SECONDS)(lab, search)
    else:
        st.subheader("What happens next", anchor=False)
        st.markdown(
            "1. We train your model at several values of ε, from the most private upwards.\n"
            "2. The first that is accurate enough is trained afresh eight times, to rule out luck.\n"
            "3. Its leakage is checked: by proof. If there is none, we attack it and you decide.\n"
            "4. You get the answer, a report to sign, and the model itself."
        )


def _remedies(search: Recommend, found: Recommendation) -> None:
    if remedies := words.remedies(found, search.experiment):
        st.subheader("What would help", anchor=False)
        st.markdown("\n".join(f"- {plain(remedy)}" for remedy in remedies))
    if (rows := found.more_rows) and rows.basis == "measured":
        st.button("Train on more of the data", on_click=choices.choose, kwargs={"train_size": rows.train_size})


def _plot_so_far(lab: Lab, search: Recommend) -> None:
    _plot(search, list(search.so_far(lab).seen.values()), None)


def _plot(search: Recommend, trials: list[Trial], chosen: float | None) -> None:
    help = (
        f"{TERMS['epsilon']} Bars are 95% intervals, and the whole bar must clear a limit. Ceiling: {TERMS['ceiling']}"
    )
    st.subheader("What was tried", help=help, anchor=False)
    figures.show(search_figure(search, trials, chosen), search_rows(search, trials), key="search")
