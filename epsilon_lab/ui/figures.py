"""What all plots share: colours, the epsilon axis, intervals, and the download of their data."""

import html
import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from epsilon_lab.engine.phrases import NO_DP
from epsilon_lab.engine.records import Interval
from epsilon_lab.engine.spreadsheet import to_csv

# One meaning each, on every page. After Okabe and Ito, whose colours the colour-blind tell apart.
UTILITY = "#2B86C8"
ESTIMATE = "#E69F00"  # The k-means estimate.
ATTACK = "#D55E00"  # The strongest attack, and members.
CEILING = "#B8669B"
TIME = "#009E73"
NEUTRAL = "#8A8F98"  # References: no DP, guessing, non-members, reported figures.
CHANCE = "rgba(138, 143, 152, 0.28)"

EPSILON_TITLE = "Epsilon (ε): more private to the left"
ADVANTAGE_TITLE = "Leakage, points"
# For the hover text of a trace made by `with_intervals`.
WITH_RANGE = "%{customdata[0]:.1f} (%{customdata[1]:.1f} to %{customdata[2]:.1f})"
AMOUNT_WITH_RANGE = WITH_RANGE.replace(".1f", ",.3r")
BEYOND_EPSILON_AXIS = (-3, 5)
FEW_NAMES = 4
MOST_NAMED = 30  # More classes than this get no names on an axis, and smaller marks.

_LONGEST_NAME = 16
_NO_DP_POSITION = 4.1
_ENDS = {"value": "", "low": ", low", "high": ", high"}

CsvRows = Sequence[Mapping[str, object]]


def label(text: str) -> str:
    """A user's text for a plot, which would otherwise read it as HTML."""
    return html.escape(text, quote=False)


def wrapped(text: str, width: int = 14) -> str:
    return "<br>".join(map(label, textwrap.wrap(text, width, max_lines=4, placeholder="…")))


def axis_labels(names: Sequence[str]) -> list[str]:
    """A few names have room for several lines each. Many must be cut short."""
    if len(names) <= FEW_NAMES:
        return list(map(wrapped, names))
    return [label(name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…") for name in names]


def figure(x_title: str, y_title: str, *, height: int = 320) -> go.Figure:
    return go.Figure(
        layout={
            "height": height,
            "margin": {"l": 0, "r": 8, "t": 8, "b": 0},
            "xaxis": {"title": {"text": x_title, "standoff": 10}, "fixedrange": True},
            "yaxis": {"title": {"text": y_title, "standoff": 14}, "fixedrange": True},
            "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.0, "x": 0, "traceorder": "normal"},
            "showlegend": True,
        }
    )


def epsilon_position(epsilon: float | None) -> float:
    """The axis is drawn linear in the logarithm, so that "no DP" has a place on it."""
    return _NO_DP_POSITION if epsilon is None else math.log10(epsilon)


def epsilon_axis(plot: go.Figure, *, lowest: float = 0.01, highest: float = 1000, no_dp: bool = True) -> None:
    powers = range(math.floor(math.log10(lowest)), math.ceil(math.log10(highest)) + 1)
    ticks = {float(power): f"{10.0**power:g}" for power in powers} | ({_NO_DP_POSITION: NO_DP} if no_dp else {})
    plot.update_xaxes(
        tickvals=list(ticks), ticktext=list(ticks.values()), range=[min(ticks) - 0.3, max(ticks) + 0.4], zeroline=False
    )
    if no_dp:
        upright_line(plot, _NO_DP_POSITION - 0.55, dash="dot")


def upright_line(plot: go.Figure, x: float, *, dash: str = "solid") -> None:
    line = {"color": NEUTRAL, "width": 1, "dash": dash}
    plot.add_shape(type="line", x0=x, x1=x, y0=0, y1=1, yref="paper", line=line, layer="below")


def level_line(plot: go.Figure, y: float, *, axis: str = "y") -> None:
    line = {"color": NEUTRAL, "width": 1.2, "dash": "dash"}
    plot.add_shape(type="line", x0=0, x1=1, xref="paper", y0=y, y1=y, yref=axis, line=line)


def add_chance_band(plot: go.Figure, x: Sequence[float], low: Sequence[float], high: Sequence[float]) -> None:
    outline = {"x": [*x, *reversed(x)], "y": [*high, *reversed(low)]}
    plot.add_scatter(**outline, name="Chance", fill="toself", fillcolor=CHANCE, mode="none", hoverinfo="skip")


def add_chance_across_epsilon(plot: go.Figure, points: float) -> None:
    add_chance_band(plot, BEYOND_EPSILON_AXIS, [-points] * 2, [points] * 2)


def add_ceiling(plot: go.Figure, x: Sequence[float | None], points: Sequence[float | None]) -> None:
    hover = "No attack can pass %{y:.1f} points<extra></extra>"
    line = {"color": CEILING, "width": 2.5}
    plot.add_scatter(x=x, y=points, name="Proven ceiling", mode="lines", line=line, hovertemplate=hover)


def add_guessing(plot: go.Figure, x: Sequence[float | None], y: Sequence[float | None]) -> None:
    """What a model must be held against, above all where one class is most of the data."""
    line = {"color": NEUTRAL, "dash": "dash", "width": 1.2}
    plot.add_scatter(x=x, y=y, name="Guessing", mode="lines", line=line, hoverinfo="skip")
    plot.update_yaxes(range=[0, 102])


def with_intervals(values: Iterable[Interval | None], scale: float = 1, axis: str = "y") -> dict[str, Any]:
    """The arguments that give a trace these values and their error bars. None leaves a gap."""
    ends = [(None,) * 3 if v is None else (v.value * scale, v.low * scale, v.high * scale) for v in values]
    above = [None if value is None or high is None else high - value for value, _, high in ends]
    below = [None if value is None or low is None else value - low for value, low, _ in ends]
    return {
        axis: [end[0] for end in ends],
        f"error_{axis}": {"array": above, "arrayminus": below, "symmetric": False, "thickness": 1.2, "width": 3},
        "customdata": ends,
    }


def interval_cells(name: str, value: Interval | None) -> dict[str, float | None]:
    return {f"{name}{suffix}": value and getattr(value, end) for end, suffix in _ENDS.items()}


def show(plot: go.Figure, rows: CsvRows, *, key: str) -> None:
    """Draw a plot, and offer the figures behind it as `key`.csv."""
    draw(plot, key=key)
    download(rows, key=key)


def draw(plot: go.Figure, *, key: str) -> None:
    st.plotly_chart(plot, key=f"plot-{key}", config={"displayModeBar": False})


def download(rows: CsvRows, *, key: str) -> None:
    st.download_button(
        "Download data",
        lambda: to_csv(rows),
        file_name=f"{key}.csv",
        mime="text/csv",
        key=f"download-{key}",
        type="tertiary",
        icon=":material/download:",
        on_click="ignore",
        disabled=not rows,
    )
