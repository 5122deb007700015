"""The parts of the Explore page."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from epsilon_lab.engine.attacks.sentences import EXTENT_TITLES
from epsilon_lab.engine.attacks.tasks import QuickAttack
from epsilon_lab.engine.catalogue.entries import is_catalogued
from epsilon_lab.engine.explore.findings import EPSILON_STOPS, Findings, across_epsilon, estimate_tasks, findings
from epsilon_lab.engine.jobs.lab import Lab, Tasks
from epsilon_lab.engine.jobs.queue import Priority
from epsilon_lab.engine.timing.steps import steps_around
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.ui import choices, figures, tips, tradeoff
from epsilon_lab.ui.jobs import follow, is_running
from epsilon_lab.ui.page import go_to
from epsilon_lab.ui.per_class import per_class_figure, per_class_rows, per_class_sentence
from epsilon_lab.ui.text import plain
from epsilon_lab.ui.timing import add_multipliers, multiplier_figure, timed, timing_rows

_LEAKAGE_PLOT = f"**Leakage.** {tips.ADVANTAGE}\n\n**Proven ceiling.** {tips.CEILING}\n\n**Chance.** {tips.CHANCE}"


def next_steps(experiment: Experiment) -> None:
    """For a user's own table. A sample keeps the page instant, but their model will train on everyone."""
    data = experiment.data
    if is_catalogued(data.source):
        return
    with st.container(horizontal=True):
        if st.button("Choose an ε for this table →", type="tertiary"):
            go_to("Decide")
        if experiment.recipe.train_size < data.units:
            label = f"This is a sample. Train on all {data.units:,} {data.unit_plural} →"
            st.button(label, type="tertiary", on_click=choices.choose, kwargs={"train_size": data.units})


def tradeoff_section(lab: Lab, chosen: Findings, under_plots: DeltaGenerator) -> None:
    sweep = across_epsilon(chosen.experiment)
    if _is_due(lab, chosen, tasks := estimate_tasks(*sweep)):
        with under_plots:
            follow(
                lab, tasks, "Trying other epsilons", key="sweep", button="Try other epsilons", priority=Priority.IDLE
            )
    others = {experiment.settings.epsilon: experiment for experiment in (*sweep, *tried(lab, chosen.experiment))}
    runs = [chosen, *(findings(lab, experiment) for epsilon, experiment in others.items() if epsilon != chosen.epsilon)]
    left, right = (column.container(gap=None) for column in st.columns(2, gap="medium"))
    with left:
        st.subheader("What privacy costs", help=tradeoff.telling_gauge(runs).meaning, anchor=False)
        figures.draw(tradeoff.utility_figure(runs, chosen.epsilon), key="utility")
    with right:
        st.subheader("What the model leaks", help=_LEAKAGE_PLOT, anchor=False)
        figures.draw(tradeoff.leakage_figure(runs, chosen.epsilon), key="leakage")
    with under_plots:
        figures.download(tradeoff.tradeoff_rows(runs), key="trade-off")


def _is_due(lab: Lab, chosen: Findings, tasks: Tasks) -> bool:
    """Work that nobody asked for, and the redrawing that it causes, would delay the answer that they wait for."""
    return bool(chosen.leakage) or is_running(lab, *tasks)


def tried(lab: Lab, experiment: Experiment) -> list[Experiment]:
    """Stops of the slider that someone has visited stay on the plot."""
    return [each for each in across_epsilon(experiment, EPSILON_STOPS) if QuickAttack(experiment=each) in lab]


def per_class_section(found: Findings) -> None:
    terms, help = found.experiment.data.terms, f"{tips.ADVANTAGE} Chance: {tips.CHANCE}"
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
    st.subheader("What DP costs in time", help=tips.MULTIPLIER, anchor=False)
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
