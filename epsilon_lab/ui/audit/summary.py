"""The first screen of an audit: one picture of where the model leaks. All else opens from a list of questions."""

from collections.abc import Callable

import streamlit as st

from epsilon_lab.engine.attacks.results import Leakage
from epsilon_lab.engine.attacks.worst import POINTS, leaks
from epsilon_lab.engine.phrases import points
from epsilon_lab.ui import choices, figures
from epsilon_lab.ui.audit.plots import Line, draw_lines
from epsilon_lab.ui.figures import interval_cells

_NARROWEST = 30  # Points on the axis, so that a small leak looks small.
_WITHOUT_DP = "Everyone, without DP"


def leaks_picture(leakage: Leakage, lines: list[Line], without_dp: Leakage | None = None) -> None:
    bars = {leak.title: leak for leak in leaks(leakage)} | ({_WITHOUT_DP: leaks(without_dp)[0]} if without_dp else {})
    found, places = bars.values(), list(range(len(bars)))
    plot = figures.figure("Leakage, points", "", height=120 + 48 * len(bars))
    luck = [100 * (each.chance or 0) for each in found]
    across = {"y": places, "orientation": "h"}
    plot.add_bar(**across, x=luck, width=0.9, name="Luck alone", marker_color=figures.CHANCE, hoverinfo="skip")
    plot.add_bar(
        **across,
        **figures.with_intervals((each.interval for each in found), scale=100, axis="x")
        | {"x": [100 * each.advantage for each in found]},
        width=0.5,
        showlegend=False,
        marker_color=[figures.NEUTRAL if title == _WITHOUT_DP else figures.ATTACK for title in bars],
        hovertemplate="%{x:.1f} points<extra></extra>",
    )
    ends = [100 * max(each.interval.high if each.interval else each.advantage, 0) for each in found]
    labels = [f"  <b>{points(each.advantage)}</b>" for each in found]
    written = {"mode": "text", "textposition": "middle right", "cliponaxis": False, "textfont_size": 15}
    plot.add_scatter(x=ends, y=places, text=labels, **written, showlegend=False, hoverinfo="skip")
    draw_lines(plot, lines)
    widest = max(*ends, *luck, *(100 * line.at for line in lines), _NARROWEST)
    plot.update_xaxes(range=[0, 1.15 * widest], showgrid=True).update_layout(barmode="overlay")
    plot.update_traces(error_x_color=figures.NEUTRAL)
    names = [figures.wrapped(title, 17) for title in bars]
    plot.update_yaxes(tickvals=places, ticktext=names, range=[len(bars) - 0.5, -0.5], tickfont_size=14)
    figures.draw(plot, key="leaks")
    explanation, download = st.columns([4, 1], vertical_alignment="center")
    explanation.caption(POINTS)
    with download:
        rows = [
            {"Among": title, **interval_cells("Advantage", each.interval), "Advantage": each.advantage}
            | {"Chance": each.chance}
            for title, each in bars.items()
        ]
        figures.download(rows, key="leaks")


def detail(name: str, question: str, draw: Callable[[], object]) -> None:
    """Drawn only while it is open. That stands in the address, so it outlasts a change of settings."""
    shown = choices.bound(f"show_{name}", choices.get(f"show_{name}") == "True")
    with (part := st.expander(question, shown.pop("value"), **shown)):
        if part.open:
            draw()
