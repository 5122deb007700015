"""The limits that a decision is made against: reading them from the choices, and their controls."""

from collections.abc import Sequence

import streamlit as st

from epsilon_lab.engine.data.dataset import DataCard
from epsilon_lab.engine.decision import words
from epsilon_lab.engine.decision.results import EXAMPLE_LIMITS, MOST_MODELS, STARTING_POINTS, LimitOn, Limits, limits_on
from epsilon_lab.ui import choices, tips, typed
from epsilon_lab.ui.group_choice import group_choice

# The search sets these itself. It ignores the other pages' values, so adopting its result does not start another.
SEARCHED = ("epsilon", "clip", "recipe")

_LEAKAGE = typed.Box(
    "max_leakage", "Most leakage, in points", 100 * EXAMPLE_LIMITS.max_advantage, tips.ADVANTAGE, 0, 100
)
_USEFULNESS = typed.Box("min_accuracy", "Least usefulness, in %", 100 * EXAMPLE_LIMITS.min_utility, tips.KEPT, 0, 100)
_MODELS = typed.Box(
    "models",
    "Models to be trained",
    1,
    "How many will be trained on these people? Count every retraining: monthly for a year is 12. Their leakage adds "
    "up, and your limit is for all together.",
    1,
    MOST_MODELS,
    whole=True,
)


def chosen_limits(data: DataCard) -> Limits:
    leakage, usefulness = (round(box.read() / 100, 10) for box in (_LEAKAGE, _USEFULNESS))
    return Limits(max_advantage=leakage, min_utility=usefulness, on=_measure(data), models=int(_MODELS.read()))


def as_choices(limits: Limits, groups: Sequence[str]) -> dict[str, object]:
    return {
        _LEAKAGE.name: 100 * limits.max_advantage,
        _USEFULNESS.name: 100 * limits.min_utility,
        _MODELS.name: limits.models if limits.models > 1 else None,
        "min_of": None if limits.on == "kept" else limits.on,
        "groups": "\n".join(groups),
    }


def limit_controls(data: DataCard) -> None:
    """Every box is drawn before any is read, so that a bad value can be corrected where it stands."""
    suggestions = st.container(gap="xsmall")
    with st.container(horizontal=True):
        _LEAKAGE.draw()
        _USEFULNESS.draw()
    meaning = st.container()
    with st.expander("Retraining, groups and other measures"):
        _MODELS.draw()
        groups = group_choice("groups", "Groups to check one by one", data.groupings)
        offered = limits_on(data)
        shown = choices.bound("min_of", _measure(data), offered)
        st.selectbox("The second limit is on", offered, format_func=words.FIGURE_TITLES.__getitem__, **shown)
    limits = chosen_limits(data)
    with suggestions:
        _starting_points(limits, groups)
    meaning.caption(f"{_leakage_meaning(limits)}\n\n**Usefulness.** The model must {words.must(limits)}.")


def _measure(data: DataCard) -> LimitOn:
    """One that was chosen for other data may not suit this."""
    return next((each for each in limits_on(data) if each == choices.get("min_of")), "kept")


def _leakage_meaning(limits: Limits) -> str:
    leakage = 100 * limits.max_advantage
    wrongly, given = min(20, 100 - leakage), "one model" if limits.models == 1 else f"all {limits.models:,} models"
    return (
        f"**Leakage.** Given {given}, an attacker tries to tell who was in your data. If they wrongly pick "
        f"{wrongly:g} of every 100 who were not, they may pick at most {wrongly + leakage:g} of every 100 who were."
    )


def _starting_points(limits: Limits, groups: Sequence[str]) -> None:
    offered = {name: point.limits.replace(models=limits.models) for name, point in STARTING_POINTS.items()}

    def save(name: str | None) -> None:
        if name:
            choices.choose(**as_choices(offered[name], groups))

    current = next((name for name, each in offered.items() if each == limits), None)
    shown = choices.showing("starting-point", current, save)
    help = "\n\n".join(f"**{name}.** {point.suits}" for name, point in STARTING_POINTS.items())
    st.pills("Start from our suggestions, which are not law", offered, default=shown.pop("value"), help=help, **shown)
    st.caption(STARTING_POINTS[current].suits if current else "Your own limits.")
