"""“Do we need DP?”: the remedies side by side, in one table and one plot."""

from collections.abc import Sequence

import plotly.graph_objects as go
import streamlit as st

from epsilon_lab.engine.attacks.worst import POINTS
from epsilon_lab.engine.explore.verdict import setting
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.phrases import ceiling_points, points
from epsilon_lab.engine.remedies import words
from epsilon_lab.engine.remedies.results import DEFAULT_LIMIT, Remedy
from epsilon_lab.engine.remedies.tasks import remedy_tasks
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.ui import choices, figures, tips, typed
from epsilon_lab.ui.audit.plots import Line, draw_lines
from epsilon_lab.ui.audit.summary import detail
from epsilon_lab.ui.figures import CsvRows, interval_cells
from epsilon_lab.ui.jobs import follow
from epsilon_lab.ui.page import link
from epsilon_lab.ui.text import answer, plain
from epsilon_lab.ui.tradeoff import gauge_cells

COMPARE_REMEDIES = "Compare remedies"
_ABOUT = "The model in the sidebar is compared with other ways to train it, and with giving out less."


def limit_control() -> float:
    """The Decide page's limit, so that the two agree."""
    with choices.resettable(), st.container(width=260):
        title = "Most leakage you accept, in points"
        points = typed.box("max_leakage", title, 100 * DEFAULT_LIMIT, help=tips.ADVANTAGE, low=0, high=100)
    return round(points / 100, 10)


def remedies_view(lab: Lab, experiment: Experiment) -> None:
    top, tasks = st.container(), remedy_tasks(experiment)
    finished = follow(lab, tasks, "Comparing remedies", key="remedies", button="Compare the remedies")
    found = list(filter(None, map(lab.get, tasks)))
    sentence, aside = words.QUESTION, f"{_ABOUT} {words.DP_IS}"
    if found and found[0].kind == "current":
        answered = show_remedies(found, dp_page="Decide")
        sentence, aside = answered if finished else (sentence, aside)
    st.caption(plain(setting(tasks[0].experiment)))
    with top:
        answer(sentence, aside)


def show_remedies(remedies: Sequence[Remedy], dp_page: str) -> tuple[str, str]:
    """Draws them, and returns the first sentence with its aside. `dp_page` leads to a model with DP."""
    picture = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        limit = limit_control()
        if (best := words.cheapest(remedies, limit)) and best.kind == "dp":
            link(dp_page, "Train one with DP →")
    with picture:
        figures.draw(remedies_figure(remedies, limit), key="remedies")
        st.caption(plain(f"{words.usefulness_note(remedies[0])} {POINTS}"))

    def table() -> None:
        rows = [{title: plain(cell) for title, cell in row.items()} for row in words.table_rows(remedies, limit)]
        st.table(rows, border="horizontal", hide_index=True)
        st.caption(plain(f"{words.kept_note(remedies[0])} {words.BASIS}"))
        figures.download(remedies_rows(remedies, limit), key="remedies")

    detail("remedies", "What does each remedy change, and what does it cost?", table)
    advice, more = words.answer_parts(remedies, limit)
    change = f"What changes: {best.change}. " if best and best.kind != "current" else ""
    return f"{words.QUESTION} {advice}", f"{change}{more} {words.DP_IS}"


def remedies_figure(remedies: Sequence[Remedy], limit: float) -> go.Figure:
    """Two panels on one list of options. In a scatter plot, those that do about as well would hide each other."""
    plot = figures.figure("Usefulness<br>kept, %", "", height=125 + 28 * len(remedies))
    plot.add_bar(
        y=[each.title for each in remedies],
        **figures.with_intervals((each.worth.kept for each in remedies), scale=100, axis="x"),
        orientation="h",
        marker_color=figures.UTILITY,
        showlegend=False,
        hovertemplate=f"%{{y}}: {figures.WITH_RANGE}<extra></extra>",
    )
    for basis, name, colour in (
        ("observed", "Found by our attacks", figures.ATTACK),
        ("proven", "Proven: at most", figures.CEILING),
    ):
        own = [each for each in remedies if each.basis == basis]
        bars = {"y": [each.title for each in own], "x": [100 * each.worst_leakage for each in own]}
        said = [(points if each.ceiling is None else ceiling_points)(each.worst_leakage) for each in own]
        labels = {"text": said, "textposition": "outside", "cliponaxis": False, "hoverinfo": "skip"}
        plot.add_bar(**bars, **labels, orientation="h", xaxis="x2", name=name, marker_color=colour)
    draw_lines(plot, [Line.limit(limit)], axis="x2")
    leakage = {"title": {"text": "Worst leakage,<br>points", "standoff": 10}, "domain": [0.53, 0.95], "anchor": "y"}
    plot.update_layout(xaxis={"domain": [0, 0.44]}, xaxis2=leakage, barmode="overlay", bargap=0.35)
    plot.update_layout(legend={"x": 1, "xanchor": "right"})  # Past the edge, it would squeeze the bars on a phone.
    plot.update_traces(error_x_color=figures.NEUTRAL)
    return plot.update_xaxes(showgrid=True, rangemode="tozero", fixedrange=True).update_yaxes(autorange="reversed")


def remedies_rows(remedies: Sequence[Remedy], limit: float) -> CsvRows:
    return [
        {
            "Option": each.title,
            "What changes": each.change,
            **gauge_cells(each.worth, each.worth.terms),
            **interval_cells("Gain kept", each.worth.kept),
            **interval_cells("Headline", each.leakage.headline.advantage),
            "Worst found": each.found.advantage,
            "Proven ceiling": each.ceiling,
            "Limit": limit,
            "Status": each.judged(limit).status,
        }
        for each in remedies
    ]
