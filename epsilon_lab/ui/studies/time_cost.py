"""The Time cost study on the page."""

from collections.abc import Sequence

import streamlit as st

from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Priority
from epsilon_lab.engine.jobs.task import Results
from epsilon_lab.engine.studies.experiments import Case
from epsilon_lab.engine.studies.time_multiplier import TimeMultiplier
from epsilon_lab.engine.timing.cost import TimeCost
from epsilon_lab.engine.timing.peers import PEER_TITLES
from epsilon_lab.engine.timing.steps import TimeStep, steps_around
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.ui import figures, tips
from epsilon_lab.ui.jobs import follow
from epsilon_lab.ui.timing import Timed, add_multipliers, multiplier_figure, timed, timing_rows

_PEER_SYMBOLS = {"tf-privacy": "triangle-up-open", "opacus": "diamond-open"}


def controls(lab: Lab, study: TimeMultiplier, chosen: Case) -> list[TimeStep]:
    """Returns the chosen model's step, once its data is known."""

    def measure_again() -> None:
        lab.store.delete(*(task.key for task in (study, *study.timings, *own)))
        lab.submit([study], study.title)

    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Measure again", icon=":material/refresh:", on_click=measure_again)
        follow(lab, [chosen.original], "Reading the data", key="groundwork", start="at once", priority=Priority.QUICK)
        card = chosen.foreseen_card(lab)
        own = steps_around(Experiment(data=card, settings=chosen.settings))[:1] if card else []
        follow(lab, own, "Timing", key="own-time", button="Time my model", start="on click", priority=Priority.IDLE)
    return own


def draw(results: Results, study: TimeCost, own: Sequence[TimeStep]) -> None:
    left, right = st.columns([3, 2], gap="medium")
    with left:
        _by_size(results, study, timed(results, own))
    with right:
        _convolutions(results, study)
    _grid(results, study)


def _by_size(results: Results, study: TimeCost, own: Timed) -> None:
    st.subheader("By model size", help=tips.MULTIPLIER, anchor=False)
    ours, plain = timed(results, study.ours), timed(results, study.plain)
    if ours:
        plot, rows = multiplier_figure(height=340), timing_rows([*ours, *own, *plain])
        add_multipliers(plot, ours, "Epsilon Lab", {})
        add_multipliers(plot, own, "Your model", {"symbol": "star", "size": 17})
        add_multipliers(plot, plain, "Plain per-example method", {"color": figures.NEUTRAL, "symbol": "square"})
        for peer, title in PEER_TITLES.items():
            found = [(task.step, done) for task in study.peers if task.peer == peer and (done := results.get(task))]
            sizes = [step.architecture.parameters for step, _ in found]
            ratios = [timing.fastest_seconds / timing.no_dp_seconds for _, timing in found]
            marker = {"color": figures.NEUTRAL, "symbol": _PEER_SYMBOLS[peer], "size": 10}
            plot.add_scatter(x=sizes, y=ratios, name=f"{title}, fastest mode", mode="markers", marker=marker)
            rows += [
                {
                    "Method": title,
                    "Parameters": size,
                    "Step with DP, ms": 1000 * timing.fastest_seconds,
                    "Time multiplier": ratio,
                }
                for size, ratio, (_, timing) in zip(sizes, ratios, found, strict=True)
            ]
        figures.show(plot.update_yaxes(type="log", tickvals=[1, 2, 5, 10, 20, 50, 100, 200]), rows, key="time-by-size")
    st.caption(
        "DP limits how far each row can pull the model. The plain method works out every row's pull on every weight "
        "to do so. Epsilon Lab gets the same limit from two short sums, so what remains is mostly drawing the noise."
    )


def _convolutions(results: Results, study: TimeCost) -> None:
    help = "A microbatch is a group of rows that is clipped as one. Here that is slower, and it needs far more noise."
    st.subheader("Convolutions and microbatches", help=help, anchor=False)
    if measured := timed(results, study.cnn):
        plot = figures.figure("What is clipped", "Time with DP ÷ time without", height=340)
        plot.add_bar(
            x=[step.method if step.microbatches else "Each row" for step, _ in measured],
            **figures.with_intervals(timing.multiplier for _, timing in measured),
            marker_color=figures.TIME,
            width=0.5,
            showlegend=False,
            hovertemplate="%{y:.2f}×<extra></extra>",
        )
        figures.show(plot.update_yaxes(ticksuffix="×"), timing_rows(measured), key="time-of-convolutions")
    st.caption(
        "A convolution uses the same weights at every place in a picture, so the shortcut does not apply: each row's "
        "pull has to be added up and stored before it can be limited. That is why DP makes convolutions so slow "
        "elsewhere. Epsilon Lab stores only a few rows' at a time. Microbatches of random size add wasted work."
    )


def _grid(results: Results, study: TimeCost) -> None:
    cells: dict[int, dict[str, str]] = {}
    for step in study.ours:
        if timing := results.get(step):
            (inputs,), (units,) = step.architecture.input_shape, step.architecture.hidden
            cells.setdefault(inputs, {"Inputs": f"{inputs:,}"})[f"{units} hidden units"] = (
                f"{timing.multiplier.value:.1f}×"
            )
    if cells:
        st.subheader("Epsilon Lab, by inputs and hidden units", anchor=False)
        columns = {name: "…" for row in cells.values() for name in row}
        st.table([columns | row for row in cells.values()], hide_index=True)
