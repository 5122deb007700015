"""“Do we need DP?”: the remedies side by side, in one table and one plot."""

from collections.abc import Sequence

import plotly.graph_objects as go
import streamlit as st

from epsilon_lab.engine.explore.verdict import setting
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.remedies import words
from epsilon_lab.engine.remedies.results import DEFAULT_LIMIT, Remedy
from epsilon_lab.engine.remedies.tasks import remedy_tasks
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.ui import choices, figures, typed
from epsilon_lab.ui.figures import Rows, interval_cells
from epsilon_lab.ui.jobs import follow
from epsilon_lab.ui.text import TERMS, answer, plain

_ABOUT = (
    "Set up the model that you run in the sidebar. It is compared, on the same people, with a stricter (regularised) "
    "one, with giving out only rounded scores or decisions, and with models trained with differential privacy (DP)."
)


def limit_control() -> float:
    """The Decide page's limit, so that the two agree."""
    with st.container(width=260):
        title = "Most leakage you accept, in points"
        points = typed.box("max_leakage", title, 100 * DEFAULT_LIMIT, help=TERMS["advantage"], low=0, high=100)
    return round(points / 100, 10)


def remedies_view(lab: Lab, experiment: Experiment) -> None:
    top, tasks = st.container(), remedy_tasks(experiment)
    with choices.resettable():
        limit = limit_control()
    finished = follow(lab, tasks, "Comparing remedies", key="remedies", button="Compare the remedies")
    found = list(filter(None, map(lab.get, tasks)))
    with top:
        answer(
            f"{words.QUESTION} {words.answer(found, limit) if finished else ''}",
            f"{_ABOUT} {setting(tasks[0].experiment)}",
        )
    if found and found[0].kind == "current":
        show_remedies(found, limit)


def show_remedies(remedies: Sequence[Remedy], limit: float) -> None:
    figures.draw(remedies_figure(remedies, limit), key="remedies")
    rows = [{title: plain(cell) for title, cell in row.items()} for row in words.table_rows(remedies, limit)]
    st.table(rows, border="horizontal", hide_index=True)
    st.caption(plain(f"{words.kept_note(remedies[0])} {words.BASIS}"))
    figures.download(remedies_rows(remedies, limit), key="remedies")


def remedies_figure(remedies: Sequence[Remedy], limit: float) -> go.Figure:
    """Two panels on one list of options. In a scatter plot, those that do about as well would hide each other."""
    plot = figures.figure("Gain over guessing kept, %", "", height=110 + 28 * len(remedies))
    plot.add_bar(
        y=[each.title for each in remedies],
        **figures.with_intervals((each.worth.kept for each in remedies), scale=100, axis="x"),
        orientation="h",
        marker_color=figures.UTILITY,
        showlegend=False,
        hovertemplate=f"%{{y}}: {figures.WITH_RANGE}<extra></extra>",
    )
    for basis, name, colour in (
        ("observed", "Observed", figures.ATTACK),
        ("proven", "Proven: at most", figures.CEILING),
    ):
        own = [each for each in remedies if each.basis == basis]
        bars = {"y": [each.title for each in own], "x": [100 * each.worst_leakage for each in own]}
        plot.add_bar(**bars, orientation="h", xaxis="x2", name=name, marker_color=colour, hovertemplate="%{x:.1f}")
    line = {"color": figures.NEUTRAL, "width": 2, "dash": "dash"}
    upright = {"x0": 100 * limit, "x1": 100 * limit, "xref": "x2", "y0": 0, "y1": 1, "yref": "paper"}
    plot.add_shape(type="line", **upright, line=line, name="Your limit", showlegend=True)
    leakage = {"title": {"text": "Worst leakage, points", "standoff": 10}, "domain": [0.53, 1], "anchor": "y"}
    plot.update_layout(xaxis={"domain": [0, 0.47]}, xaxis2=leakage, barmode="overlay", bargap=0.35, legend={"x": 0.53})
    return plot.update_xaxes(showgrid=True, rangemode="tozero", fixedrange=True).update_yaxes(autorange="reversed")


def remedies_rows(remedies: Sequence[Remedy], limit: float) -> Rows:
    return [
        {
            "Option": each.title,
            "What changes": each.change,
            **interval_cells("Accuracy", each.worth.accuracy),
            **interval_cells("AUC", each.worth.auc),
            **interval_cells("Gain kept", each.worth.kept),
            **interval_cells("Headline", each.leakage.headline.advantage),
            "Worst found": each.found.advantage,
            "Proven ceiling": each.ceiling,
            "Limit": limit,
            "Status": each.judged(limit).status,
        }
        for each in remedies
    ]
