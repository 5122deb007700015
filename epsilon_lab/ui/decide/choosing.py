"""The step “Choose ε”: set the limits, and find the epsilon that meets them."""

import streamlit as st

from epsilon_lab.engine.decision.words import in_brief
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.phrases import epsilon_label
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.ui import choices, tips
from epsilon_lab.ui.decide.decided import GIVEN_EPSILONS, chosen_brief, decided
from epsilon_lab.ui.decide.finished import finished_section
from epsilon_lab.ui.decide.limits import as_choices, limit_controls
from epsilon_lab.ui.decide.pins import pins_section
from epsilon_lab.ui.decide.result import grounds_section, search_section
from epsilon_lab.ui.decide.steps import decision_strip, next_button
from epsilon_lab.ui.jobs import follow, is_running
from epsilon_lab.ui.text import answer

_EPSILON = "Epsilon (ε) sets how much noise hides each person: the smaller it is, the more private."


def choosing_step(lab: Lab, experiment: Experiment) -> None:
    top = st.container()
    asking, showing = st.columns([5, 7], gap="large")
    with asking:
        limit_controls(experiment.data)
        brief = chosen_brief(experiment)
        search = brief.search
        assert search
        if asked := choices.get("find"):
            choices.choose(find=None, **as_choices(search.limits, brief.groups))  # Or an earlier decision would reopen.
        follow(lab, [search], "Searching", key="search", button="Find my ε", start="at once" if asked else "on click")
        if decision := decided(lab, brief):
            next_button("report", primary=bool(decision.model))
    found, title = decision and decision.found, experiment.data.about.title
    with top:
        decision_strip("limits", decision.last_step if decision else "limits", experiment.data.source.subject)
        if decision and found:
            answer(decision.said.headline, f"{title}. {'' if decision.said.in_doubt else in_brief(found)}")
        elif is_running(lab, search):
            answer("Searching for the smallest ε that meets both limits.", f"{title}. You can leave meanwhile.")
        else:
            answer("Set two limits, and we find the most private ε that meets both.", f"{title}. {_EPSILON}")
    with showing:
        search_section(lab, search, found)
        finished_section(lab, search)
    if found:
        grounds_section(lab, search, found)
    _given_epsilon()
    pins_section(lab, search.experiment)


def _given_epsilon() -> None:
    with st.expander("Already have an ε? Get a report on it, without limits"):
        given = st.select_slider("Epsilon (ε)", GIVEN_EPSILONS, 1.0, epsilon_label, help=tips.EPSILON)
        wanted = {"report_epsilon": epsilon_label(given), "decide_step": "report"}
        st.button("Report on this ε →", on_click=choices.choose, kwargs=wanted)
