"""Explore's exact figures, with their intervals, for those who ask."""

import streamlit as st

from epsilon_lab.engine.attacks.results import Leakage
from epsilon_lab.engine.attacks.sentences import EXTENT_TITLES, status
from epsilon_lab.engine.explore.findings import Findings
from epsilon_lab.engine.explore.verdict import baseline_sentence, compared_with
from epsilon_lab.engine.phrases import ceiling_points, percent_range, points
from epsilon_lab.ui import tips
from epsilon_lab.ui.text import plain

_PENDING = "…"


def details_section(found: Findings, *, attacking: bool) -> None:
    with st.expander("The figures in detail"):
        worth, ceiling, estimate, attack = (column.container(gap=None) for column in st.columns(4))
        with worth:
            _worth_tile(found)
        with ceiling:
            _ceiling_tile(found)
        with estimate:
            _leakage_tile("Quick estimate of leakage", tips.ESTIMATE, found.estimate, coming=True)
        with attack:
            _leakage_tile("Full attack", tips.ATTACK, found.attack, coming=attacking)
        if found.utility and found.budget and found.utility.kept:
            kept = f"Keeps {percent_range(found.utility.kept)} of its usefulness."
            st.caption(plain(f"{kept} {baseline_sentence(found.utility)}"), help=tips.KEPT)


def _tile(title: str, help: str, value: str, *details: str) -> None:
    st.metric(title, value, help=help)
    if details:
        st.caption("  \n".join(map(plain, details)))


def _worth_tile(found: Findings) -> None:
    gauge, utility = found.experiment.data.terms.gauge, found.utility
    if utility is None:
        _tile(gauge.title, gauge.meaning, _PENDING)
        return
    (_, own, without_dp, guessing), judged = utility.plainest, utility.judged
    also = "" if judged.gauge == gauge else f"; {judged.gauge.title} {judged.gauge.text(judged.own.value, 0)}"
    compared = compared_with(found.experiment.settings)
    _tile(
        gauge.title,
        gauge.meaning,
        gauge.text(own.value),
        f"Between {gauge.text(own.low)} and {gauge.text(own.high)}{also}",
        f"{gauge.text(without_dp.value)} {compared}; " * bool(compared) + f"{gauge.text(guessing)} by guessing",
    )


def _ceiling_tile(found: Findings) -> None:
    title, budget = "Ceiling on any attack", found.budget
    if budget is None:
        _tile(title, tips.CEILING, _PENDING if found.epsilon else "No limit")
        return
    guarantee = f"ε = {found.epsilon:g} per {found.experiment.data.unit}", f"Delta 1 in {1 / budget.delta:,.0f}"
    _tile(title, tips.CEILING, f"{ceiling_points(budget.advantage_ceiling)} points", *guarantee)


def _leakage_tile(title: str, help: str, leakage: Leakage | None, *, coming: bool) -> None:
    if leakage is None:
        _tile(title, help, _PENDING if coming else "Not run")
        return
    advantage = leakage.headline.advantage
    verdict = status(leakage)
    if shokri := leakage.attacks.get("shokri"):
        verdict += f"; Shokri {points(shokri.advantage.value)}"
    if leakage.extent == "partial":
        title, verdict = EXTENT_TITLES["partial"], f"{verdict} with {leakage.shadows} shadows"
    span = f"Between {points(advantage.low)} and {points(advantage.high)}"
    _tile(title, help, f"{points(advantage.value)} points", span, verdict)
