"""The marks that the studies' plots share. They read the lines of a study's table, so the download is what is drawn."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import plotly.graph_objects as go

from epsilon_lab.engine.records import Interval
from epsilon_lab.engine.studies.study import Line
from epsilon_lab.ui import figures
from epsilon_lab.ui.figures import WITH_RANGE

Table = Sequence[Line]

ACCURACY = "Accuracy, %"
HEIGHT = 330


class Plot(NamedTuple):
    title: str
    help: str
    figure: go.Figure


def blank(x_title: str, y_title: str) -> go.Figure:
    return figures.figure(x_title, y_title, height=HEIGHT)


def by(table: Table, column: str) -> dict[Any, list[Line]]:
    return {value: [line for line in table if line[column] == value] for value in dict.fromkeys(cells(table, column))}


def cells(table: Table, column: str) -> list[Any]:
    return [line.get(column) for line in table]


def percents(table: Table, column: str) -> list[float | None]:
    return [None if value is None else 100 * value for value in cells(table, column)]


def add_measured(plot: go.Figure, x: Sequence[Any], table: Table, column: str, colour: str, **style: Any) -> None:
    """A column in percent, with its intervals if it has any."""
    if table and f"{column}_low" not in table[0]:
        values: dict[str, Any] = {"y": percents(table, column), "hovertemplate": "%{y:.1f}"}
    else:
        ends = zip(*(cells(table, column + end) for end in ("", "_low", "_high")), strict=True)
        found = (None if value is None else Interval(value=value, low=low, high=high) for value, low, high in ends)
        values = figures.with_intervals(found, scale=100)
        values["error_y"]["color"] = colour
        values["hovertemplate"] = WITH_RANGE
    marker = {"color": colour, "size": 9, **style.pop("marker", {})}
    plot.add_scatter(x=list(x), **{**values, "mode": "markers", "marker": marker, **style})


def add_chance(plot: go.Figure, x: Sequence[float], table: Table, column: str = "chance", width: float = 0.9) -> None:
    """A grey band behind each place, since chance depends on the attack and on the number of rows and classes."""
    heights = {place: height for place, height in zip(x, percents(table, column), strict=True) if height is not None}
    below = column == "chance"  # The largest of many classes is not negative by chance.
    plot.add_bar(
        x=list(heights),
        y=[(1 + below) * height for height in heights.values()],
        base=[-below * height for height in heights.values()],
        width=width,
        name="Chance",
        marker={"color": figures.CHANCE, "line": {"width": 0}},
        hoverinfo="skip",
    )


def add_ceilings(plot: go.Figure, x: Sequence[float], table: Table, half_width: float = 0.4) -> None:
    """A short line at each place that has a ceiling."""
    known = [(place, top) for place, top in zip(x, percents(table, "advantage_ceiling"), strict=True) if top]
    ends = [end for place, _ in known for end in (place - half_width, place + half_width, None)]
    figures.add_ceiling(plot, ends, [end for _, top in known for end in (top, top, None)])


def add_guessing(
    plot: go.Figure, x: Sequence[float], table: Table, column: str = "majority_accuracy", half_width: float = 0.4
) -> None:
    levels = dict(zip(x, percents(table, column), strict=True))
    ends = [end for place in levels for end in (place - half_width, place + half_width, None)]
    figures.add_guessing(plot, ends, [end for level in levels.values() for end in (level, level, None)])


def add_ceiling_across_epsilon(plot: go.Figure, table: Table) -> None:
    """Where the lines differ in it, the larger is drawn."""
    private = sorted((epsilon, lines) for epsilon, lines in by(table, "epsilon").items() if epsilon)
    tops = [100 * max(cells(lines, "advantage_ceiling")) for _, lines in private]
    figures.add_ceiling(plot, [figures.epsilon_position(epsilon) for epsilon, _ in private], tops)


def places(plot: go.Figure, table: Table, name: Callable[[Line], str]) -> list[int]:
    """Give the x axis one named place for each distinct name, and return the place of each line."""
    names = list(dict.fromkeys(map(name, table)))
    ticks = {"tickvals": list(range(len(names))), "ticktext": list(map(figures.wrapped, names)), "tickangle": 0}
    plot.update_xaxes(**ticks, range=[-0.5, len(names) - 0.5], showgrid=False, zeroline=False)
    return [names.index(name(line)) for line in table]
