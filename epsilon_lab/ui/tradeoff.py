"""The trade-off across epsilon, as two plots on one axis: what the model is worth, and what it leaks."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import plotly.graph_objects as go

from epsilon_lab.engine.attacks.results import Extent, Leakage
from epsilon_lab.engine.attacks.sentences import EXTENT_TITLES
from epsilon_lab.engine.explore.findings import Findings
from epsilon_lab.engine.explore.verdict import telling_figure
from epsilon_lab.engine.measures.gauges import GAUGES, Gauge
from epsilon_lab.engine.measures.terms import Terms
from epsilon_lab.engine.phrases import epsilon_label
from epsilon_lab.engine.records import Interval
from epsilon_lab.engine.remedies.results import Worth
from epsilon_lab.engine.training.utility import Utility
from epsilon_lab.ui import figures
from epsilon_lab.ui.figures import (
    ADVANTAGE_TITLE,
    AMOUNT_WITH_RANGE,
    EPSILON_TITLE,
    WITH_RANGE,
    epsilon_position,
    interval_cells,
)

_MARKS: dict[Extent, tuple[str, str]] = {
    "quick": (figures.ESTIMATE, "circle"),
    "full": (figures.ATTACK, "diamond"),
    "partial": (figures.ATTACK, "diamond-open"),
}


def telling_gauge(runs: Sequence[Findings]) -> Gauge:
    found = (telling_figure(run.utility).gauge for run in runs if run.utility)
    return next(found, runs[0].experiment.data.terms.gauge)


def utility_figure(runs: Sequence[Findings], chosen: float | None) -> go.Figure:
    """Of the figure that the page's first sentence gives."""
    gauge = telling_gauge(runs)
    plot = _across_epsilon(gauge.axis, chosen)
    _measured(plot, runs, _telling, gauge.title, figures.UTILITY, scale=gauge.scale)
    guessing = next((telling_figure(run.utility).guessing for run in runs if run.utility), None)
    if guessing is not None:
        figures.add_guessing(plot, figures.BEYOND_EPSILON_AXIS, [gauge.scale * guessing] * 2)
    # A model that noise has ruined may be far worse than guessing. It runs off the top.
    return plot.update_yaxes(range=[0, 102 if gauge.is_share else 1.4 * (guessing or 1)])


def _telling(run: Findings) -> Interval | None:
    return run.utility and telling_figure(run.utility).own


def gauge_cells(measured: Utility | Worth | None, terms: Terms) -> dict[str, float | None]:
    cells = (interval_cells(GAUGES[name].title, measured and getattr(measured, name)) for name in terms.gauges)
    return {column: cell for each in cells for column, cell in each.items()}


def utility_cells(utility: Utility | None, terms: Terms) -> dict[str, float | None]:
    return gauge_cells(utility, terms) | interval_cells("Share kept", utility and utility.kept)


def leakage_figure(runs: Sequence[Findings], chosen: float | None) -> go.Figure:
    plot = _across_epsilon(ADVANTAGE_TITLE, chosen)
    found = [leakage.headline for run in runs for leakage in (run.estimate, run.attack) if leakage]
    chance = 100 * max((attack.chance for attack in found), default=0)
    if found:
        figures.add_chance_across_epsilon(plot, chance)
    bounded = sorted((epsilon_position(run.epsilon), run.budget.advantage_ceiling) for run in runs if run.budget)
    figures.add_ceiling(plot, [position for position, _ in bounded], [100 * ceiling for _, ceiling in bounded])
    for extent, (colour, symbol) in _MARKS.items():
        _measured(plot, runs, partial(advantage_by, extent), EXTENT_TITLES[extent], colour, symbol)
    # The ceiling soon reaches 100, which would flatten what was measured. It runs off the top instead.
    at_chosen = [run.budget.advantage_ceiling for run in runs if run.budget and run.epsilon == chosen]
    top = min(115 * max([0.2, *at_chosen, *(attack.advantage.high for attack in found)]), 103)
    bottom = min([-chance, *(100 * attack.advantage.low for attack in found)]) - top / 40
    return plot.update_yaxes(range=[bottom, top])


def tradeoff_rows(runs: Sequence[Findings]) -> list[dict[str, Any]]:
    plotted = telling_gauge(runs).title
    return [
        {
            "Data set": run.experiment.data.about.title,
            "Epsilon": epsilon_label(run.epsilon),
            **utility_cells(run.utility, run.experiment.data.terms),
            **interval_cells(plotted, _telling(run)),
            "Ceiling": run.budget and run.budget.advantage_ceiling,
            **{
                column: cell
                for extent in _MARKS
                for column, cell in interval_cells(EXTENT_TITLES[extent], advantage_by(extent, run)).items()
            },
        }
        for run in _in_order(runs)
    ]


def leakage_by(extent: Extent, run: Findings) -> Leakage | None:
    return next((each for each in (run.estimate, run.attack) if each and each.extent == extent), None)


def advantage_by(extent: Extent, run: Findings) -> Interval | None:
    found = leakage_by(extent, run)
    return found and found.headline.advantage


def _in_order(runs: Sequence[Findings]) -> list[Findings]:
    return sorted(runs, key=lambda run: epsilon_position(run.epsilon))


def _across_epsilon(y_title: str, chosen: float | None) -> go.Figure:
    plot = figures.figure(EPSILON_TITLE, y_title, height=310)
    figures.epsilon_axis(plot)
    at = epsilon_position(chosen)
    figures.upright_line(plot, at)
    # Left of "no DP" the word would lie across the divider.
    side = "center" if chosen is None else "right"
    return plot.add_annotation(x=at, y=1, yref="paper", text="chosen", showarrow=False, xanchor=side, yanchor="top")


def _measured(
    plot: go.Figure,
    runs: Sequence[Findings],
    value: Callable[[Findings], Interval | None],
    name: str,
    colour: str,
    symbol: str = "circle",
    scale: int = 100,
) -> None:
    points = [(run.epsilon, found) for run in _in_order(runs) if (found := value(run))]
    # A gap keeps the line from running on to "no DP", which is not a large epsilon.
    spaced = [each for point in points for each in ([(None, None), point] if point[0] is None else [point])]
    plot.add_scatter(
        x=[epsilon_position(epsilon) for epsilon, _ in spaced],
        text=[epsilon_label(epsilon) for epsilon, _ in spaced],
        **figures.with_intervals((found for _, found in spaced), scale=scale),
        name=name,
        mode="lines+markers",
        line={"color": colour},
        marker={"symbol": symbol, "size": 8},
        hovertemplate="Epsilon: %{text}<br>" + (WITH_RANGE if scale == 100 else AMOUNT_WITH_RANGE),
    )
