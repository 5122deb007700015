"""The parts of the Explore page."""

import streamlit as st

from epsilon_lab.engine.attacks.results import Leakage
from epsilon_lab.engine.attacks.sentences import EXTENT_TITLES, status
from epsilon_lab.engine.attacks.tasks import QuickAttack
from epsilon_lab.engine.catalogue.entries import is_catalogued
from epsilon_lab.engine.explore.findings import EPSILON_STOPS, Findings, across_epsilon, estimate_tasks, findings
from epsilon_lab.engine.explore.verdict import baseline_sentence
from epsilon_lab.engine.jobs.lab import Lab, Tasks
from epsilon_lab.engine.jobs.queue import Priority
from epsilon_lab.engine.phrases import GAIN, ceiling_points, percent_range, points
from epsilon_lab.engine.timing.steps import steps_around
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.ui import choices, figures, tradeoff
from epsilon_lab.ui.jobs import follow, is_running
from epsilon_lab.ui.page import go_to
from epsilon_lab.ui.per_class import per_class_figure, per_class_rows, per_class_sentence
from epsilon_lab.ui.text import TERMS, plain
from epsilon_lab.ui.timing import add_multipliers, multiplier_figure, timed, timing_rows

_PENDING = "…"


def figure_tile(title: str, help: str, value: str, *details: str) -> None:
    st.metric(title, value, help=help)
    if details:
        st.caption("  \n".join(map(plain, details)))


def full_size_button(experiment: Experiment) -> None:
    """A sample keeps the page instant, but a user's own model will train on everyone."""
    data = experiment.data
    if experiment.recipe.train_size < data.units and not is_catalogued(data.source):
        label = f"This is a sample. Train on all {data.units:,} {data.unit_plural} →"
        st.button(label, type="tertiary", on_click=choices.choose, kwargs={"train_size": data.units})


def ceiling_tile(found: Findings) -> None:
    title, budget = "Ceiling on any attack", found.budget
    if budget is None:
        figure_tile(title, TERMS["ceiling"], _PENDING if found.epsilon else "No limit")
        return
    guarantee = f"ε = {found.epsilon:g} per {found.experiment.data.unit}", f"Delta 1 in {1 / budget.delta:,.0f}"
    figure_tile(title, TERMS["ceiling"], f"{ceiling_points(budget.advantage_ceiling)} points", *guarantee)


def accuracy_tile(found: Findings) -> None:
    gauge, utility = found.experiment.data.terms.gauge, found.utility
    if utility is None:
        figure_tile(gauge.title, gauge.meaning, _PENDING)
        return
    (_, own, without_dp, guessing), judged = utility.plainest, utility.judged
    also = "" if judged.gauge == gauge else f"; {judged.gauge.title} {judged.gauge.text(judged.own.value, 0)}"
    figure_tile(
        gauge.title,
        gauge.meaning,
        gauge.text(own.value),
        f"Between {gauge.text(own.low)} and {gauge.text(own.high)}{also}",
        f"No DP {gauge.text(without_dp.value)}; guessing {gauge.text(guessing)}",
    )


def leakage_tile(title: str, term: str, leakage: Leakage | None, *, coming: bool = True) -> None:
    if leakage is None:
        figure_tile(title, TERMS[term], _PENDING if coming else "Not run")
        return
    advantage = leakage.headline.advantage
    verdict = status(leakage)
    if shokri := leakage.attacks.get("shokri"):
        verdict += f"; Shokri {points(shokri.advantage.value)}"
    if leakage.extent == "partial":
        title, verdict = EXTENT_TITLES["partial"], f"{verdict} with {leakage.shadows} shadows"
    span = f"Between {points(advantage.low)} and {points(advantage.high)}"
    figure_tile(title, TERMS[term], f"{points(advantage.value)} points", span, verdict)


def tradeoff_section(lab: Lab, chosen: Findings) -> None:
    sweep = across_epsilon(chosen.experiment)
    left, right = st.columns(2, gap="medium")
    with st.container(horizontal=True, vertical_alignment="center"):
        footer = st.container(width="content")
        if _is_due(lab, chosen, tasks := estimate_tasks(*sweep)):
            follow(
                lab, tasks, "Trying other epsilons", key="sweep", button="Try other epsilons", priority=Priority.IDLE
            )
    others = {experiment.settings.epsilon: experiment for experiment in (*sweep, *tried(lab, chosen.experiment))}
    runs = [chosen, *(findings(lab, experiment) for epsilon, experiment in others.items() if epsilon != chosen.epsilon)]
    with left:
        st.subheader("What privacy costs", help=chosen.experiment.data.terms.gauge.meaning, anchor=False)
        figures.draw(tradeoff.utility_figure(runs, chosen.epsilon), key="utility")
        if chosen.utility and chosen.budget and chosen.utility.kept:
            kept = f"Keeps {percent_range(chosen.utility.kept)} of the {GAIN}."
            st.caption(plain(f"{kept} {baseline_sentence(chosen.utility)}"), help=TERMS["kept"])
    with right:
        st.subheader("What the model leaks", help=f"{TERMS['member']} {TERMS['advantage']}", anchor=False)
        figures.draw(tradeoff.leakage_figure(runs, chosen.epsilon), key="leakage")
    with footer:
        figures.download(tradeoff.tradeoff_rows(runs), key="trade-off")


def _is_due(lab: Lab, chosen: Findings, tasks: Tasks) -> bool:
    """Work that nobody asked for, and the redrawing that it causes, would delay the answer that they wait for."""
    return bool(chosen.leakage) or is_running(lab, *tasks)


def tried(lab: Lab, experiment: Experiment) -> list[Experiment]:
    """Stops of the slider that someone has visited stay on the plot."""
    return [each for each in across_epsilon(experiment, EPSILON_STOPS) if QuickAttack(experiment=each) in lab]


def per_class_section(found: Findings) -> None:
    terms, help = found.experiment.data.terms, f"{TERMS['advantage']} Chance: {TERMS['chance']}"
    st.subheader(f"Which {terms.groups} are exposed", help=help, anchor=False)
    if found.leakage is None:
        st.caption("This appears when the model is trained.")
        return
    attack = found.leakage.headline
    st.caption(plain(f"{EXTENT_TITLES[found.leakage.extent]}. {per_class_sentence(attack, terms)}"))
    colour = figures.ATTACK if found.attack else figures.ESTIMATE
    rows = per_class_rows(attack.per_class, terms.group)
    figures.show(per_class_figure(attack, colour, terms.group), rows, key="per-class")


def time_section(lab: Lab, chosen: Findings) -> None:
    st.subheader("What DP costs in time", help=TERMS["multiplier"], anchor=False)
    steps = steps_around(chosen.experiment)
    if not steps:
        st.caption("This model cannot be trained with DP. Choose another to see what DP costs in time.")
        return
    body = st.container()
    if _is_due(lab, chosen, steps):
        follow(lab, steps, "Timing while nothing else runs", key="timing", button="Measure", priority=Priority.LAST)
    measured, own = timed(lab, steps), timed(lab, steps[:1])
    with body:
        is_timed = chosen.experiment.family.trainer == "network"
        if not (own or chosen.leakage):
            st.caption("This appears when the model is trained.")
        if own:
            model = "this model" if is_timed else "a neural network on this data"
            st.caption(
                f"On this machine a training step of {model} takes {own[0][1].multiplier.value:.1f} times as long "
                f"with DP as without, at batch size {steps[0].batch_size:,}. The dashed line is no extra time."
            )
        if measured:
            plot = multiplier_figure()
            add_multipliers(plot, measured, "Other sizes", {}, joined=True)
            add_multipliers(
                plot, own, "Chosen model" if is_timed else "Default network", {"symbol": "star", "size": 17}
            )
            figures.show(plot, timing_rows(measured), key="time")
    if st.button("Compare more networks and methods →", type="tertiary"):
        go_to("Studies", study="time-multiplier")
