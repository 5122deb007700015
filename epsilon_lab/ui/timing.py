"""Plots of the DP time multiplier."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import plotly.graph_objects as go

from epsilon_lab.engine.jobs.task import Results
from epsilon_lab.engine.timing.steps import TimeStep, Timing
from epsilon_lab.ui import figures

Timed = Sequence[tuple[TimeStep, Timing]]


def timed(results: Results, steps: Iterable[TimeStep]) -> Timed:
    """Those that are stored, smallest model first."""
    found = [(step, timing) for step in steps if (timing := results.get(step))]
    return sorted(found, key=lambda pair: pair[0].architecture.parameters)


def multiplier_figure(height: int = 300) -> go.Figure:
    plot = figures.figure("Model size, parameters", "Time with DP ÷ time without", height=height)
    figures.level_line(plot, 1)
    return plot.update_xaxes(type="log", dtick=1, tickformat=",").update_yaxes(rangemode="tozero", ticksuffix="×")


def add_multipliers(
    plot: go.Figure, points: Timed, name: str, marker: Mapping[str, Any], *, joined: bool = False
) -> None:
    plot.add_scatter(
        x=[step.architecture.parameters for step, _ in points],
        **figures.with_intervals(timing.multiplier for _, timing in points),
        name=name,
        mode="lines+markers" if joined else "markers",
        marker={"color": figures.TIME, "size": 8, **marker},
        hovertemplate="%{x:,} parameters: %{y:.2f}×",
    )


def timing_rows(points: Timed) -> list[dict[str, Any]]:
    return [
        {
            "Method": step.method,
            "Inputs": " x ".join(map(str, step.architecture.input_shape)),
            "Hidden units": " + ".join(map(str, step.architecture.hidden)),
            "Parameters": step.architecture.parameters,
            "Batch size": step.batch_size,
            "Step with DP, ms": 1000 * timing.dp_seconds,
            "Step without DP, ms": 1000 * timing.no_dp_seconds,
            **figures.interval_cells("Time multiplier", timing.multiplier),
        }
        for step, timing in points
    ]
