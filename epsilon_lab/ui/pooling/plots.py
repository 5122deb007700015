"""The Pooling page's plots. Blue is what pooling gives, grey is what a client has without it."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from operator import eq
from typing import Any

import numpy as np
import plotly.graph_objects as go

from epsilon_lab.engine.aggregation.results import TITLES, Change, ClientResult, Comparison
from epsilon_lab.engine.records import Interval
from epsilon_lab.ui import figures
from epsilon_lab.ui.figures import EPSILON_TITLE, NEUTRAL, UTILITY, interval_cells, with_intervals

_LIFT_TITLE = "AUC over the best own model, %"
_PICKS_TITLE = "Picks the real case, % of the time"
_LONGEST_NAME, _USUAL_HEIGHT = 24, 380
_OUTCOMES: dict[Change, str] = {"gains": "triangle-right", "no clear change": "circle-open", "loses": "x"}
_AUC_HOVER = "%{text}<br>AUC %{customdata[0]:.3f} (%{customdata[1]:.3f} to %{customdata[2]:.3f})<extra></extra>"
_PICKS_HOVER = f"%{{text}}<br>{figures.WITH_RANGE}<extra></extra>"
_GAIN_HOVER = "%{text}<br>%{x:+.4f} (%{customdata[1]:+.4f} to %{customdata[2]:+.4f})<extra></extra>"
_LIFT_HOVER = "%{text}<br>%{y:+.1f}% (%{customdata[1]:+.1f} to %{customdata[2]:+.1f})<extra></extra>"
_LINES = {
    "recommended": {"color": UTILITY, "width": 3},
    "xgboost_stack": {"color": UTILITY, "width": 1.5, "dash": "dot"},
    "own": {"color": NEUTRAL, "width": 2.5},
    "noise_stack": {"color": NEUTRAL, "width": 1.5, "dash": "dot"},
    "pooled": {"color": NEUTRAL, "width": 1.5, "dash": "dash"},
}


def clients_figure(found: Comparison) -> go.Figure:
    clients = sorted(measured(found), key=lambda client: client.scores["own"].auc.value)
    plot, place = _by_name([client.name for client in clients], _PICKS_TITLE)

    def add(some: Sequence[ClientResult], method: str, name: str, shift: float, **marker: Any) -> None:
        aucs = {client.name: client.scores[method].auc for client in some}
        _add_marks(plot, aucs, place, name, shift, _PICKS_HOVER, 100, **marker)

    add(clients, "own", "On its own", 0.16, color=NEUTRAL, size=6)
    for outcome, symbol in _OUTCOMES.items():
        add(found.who(outcome), "recommended", f"Pooled: {outcome}", -0.16, color=UTILITY, size=8, symbol=symbol)
    return plot


def trade_figure(found: Comparison) -> go.Figure:
    """Side by side on scales of their own, since one release among many adds little."""
    clients = sorted(found.clients, key=lambda client: client.rows)
    plot, place = _by_name([client.name for client in clients], "Gets: its own gain")
    gets = {client.name: client.scores["recommended"].gain for client in measured(found)}
    _add_marks(plot, gets, place, "Gets", 0, _GAIN_HOVER, color=UTILITY, size=8)
    gives = {client.name: client.gives for client in clients if client.gives}
    _add_marks(plot, gives, place, "Gives", 0, _GAIN_HOVER, color=UTILITY, size=8, symbol="diamond-open")
    plot.data[-1].xaxis = "x2"
    second = {**plot.layout.xaxis.to_plotly_json(), "domain": [0.54, 1], "anchor": "y"}
    plot.update_layout(showlegend=False, xaxis_domain=[0, 0.46], xaxis2=second)
    return _from_zero(plot.update_layout(xaxis2_title_text="Gives: others' gain"))


def worth_figure(worth: Mapping[str, Interval]) -> go.Figure:
    plot, place = _by_name(sorted(worth, key=lambda name: worth[name].value), "Added to the percentage", least_height=0)
    _add_marks(plot, worth, place, "Adds", 0, _PICKS_HOVER, 100, color=UTILITY, size=9)
    return _from_zero(plot.update_layout(showlegend=False))


def _by_name(names: Sequence[str], title: str, least_height: int = _USUAL_HEIGHT) -> tuple[go.Figure, dict[str, int]]:
    """A line for each name, the first at the bottom, so that every one can be read."""
    line = 29 if len(names) <= 10 else 13
    plot = figures.figure(title, "", height=max(least_height, 80 + line * len(names)))
    ticks = {"tickvals": list(range(len(names))), "ticktext": short_names(names), "tickfont_size": 11}
    plot.update_yaxes(**ticks, zeroline=False, range=[-0.7, len(names) - 0.3])
    if plot.layout.height > _USUAL_HEIGHT:  # Its foot may be out of sight.
        plot.update_layout(xaxis_side="top", legend={"yref": "container", "yanchor": "top"})
    return plot, {name: at for at, name in enumerate(names)}


def short_names(names: Sequence[str]) -> list[str]:
    """Long names lose their middle. Where that leaves some alike, they start where they begin to differ."""

    def short(name: str) -> str:
        half = _LONGEST_NAME // 2
        return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"

    def apart(name: str) -> str:
        alike = (other for other in names if other != name and short(other) == short(name))
        shared = max((len(list(takewhile(bool, map(eq, name, other)))) for other in alike), default=0)
        return f"…{name[max(shared - 8, 0) :][: _LONGEST_NAME - 2]}…" if shared else short(name)

    return [figures.label(apart(name)) for name in names]


def _add_marks(
    plot: go.Figure,
    values: Mapping[str, Interval],
    place: Mapping[str, int],
    name: str,
    shift: float,
    hover: str,
    scale: int = 1,
    **marker: Any,
) -> None:
    marks = with_intervals(values.values(), scale, axis="x")
    marks["error_x"] |= {"width": 0, "thickness": 0.8}
    plot.add_scatter(
        y=[place[each] + shift for each in values],
        text=[f"{figures.label(each)}: {name.lower()}" for each in values],
        name=name,
        mode="markers",
        marker=marker,
        hovertemplate=hover,
        **marks,
    )


def _from_zero(plot: go.Figure) -> go.Figure:
    return plot.update_xaxes(zeroline=True, zerolinecolor=NEUTRAL, rangemode="tozero", nticks=4)


def methods_figure(found: Comparison) -> go.Figure:
    plot = figures.figure("Average AUC", "", height=_USUAL_HEIGHT)
    for method, score in reversed(found.means.items()):
        shared = method in ("recommended", "logistic_stack", "xgboost_stack")
        title = TITLES[method].replace(" (", "<br>(") + f": {score.auc.value:.3f}"
        plot.add_scatter(
            y=[f"<b>{title}</b>" if method == "recommended" else title],
            text=[TITLES[method]],
            marker={"color": UTILITY if shared else NEUTRAL, "size": 12 if method == "recommended" else 8},
            mode="markers",
            cliponaxis=False,
            hovertemplate=_AUC_HOVER,
            **with_intervals([score.auc], axis="x"),
        )
    figures.upright_line(plot, found.means["own"].auc.value, dash="dot")
    return plot.update_layout(showlegend=False)


def size_figure(found: Comparison) -> go.Figure:
    plot = figures.figure("Client's rows", _LIFT_TITLE)
    for outcome, symbol in _OUTCOMES.items():
        clients = found.who(outcome)
        plot.add_scatter(
            x=[client.rows for client in clients],
            text=[figures.label(client.name) for client in clients],
            name=outcome.capitalize(),
            mode="markers",
            marker={"color": UTILITY, "size": 9, "symbol": symbol},
            hovertemplate=_LIFT_HOVER,
            **with_intervals((client.scores["recommended"].lift for client in clients), scale=100),
        )
    ticks = [first * 10**power for power in range(8) for first in (1, 3)]
    plot.update_yaxes(zeroline=True, zerolinecolor=NEUTRAL, rangemode="tozero")
    return plot.update_xaxes(type="log", tickvals=ticks, tickformat="~s")


def epsilon_figure(runs: Sequence[Comparison], chosen: float) -> go.Figure:
    plot = figures.figure(EPSILON_TITLE, _PICKS_TITLE)
    figures.epsilon_axis(plot, highest=max(10, runs[-1].epsilon), no_dp=False)
    figures.upright_line(plot, figures.epsilon_position(chosen))
    for method, name in {"recommended": "Pooled", "own": "On its own", "pooled": "All rows in one place"}.items():
        values = with_intervals((run.means[method].auc for run in runs), scale=100)
        if is_control := method != "recommended":
            del values["error_y"]
        plot.add_scatter(
            x=[figures.epsilon_position(run.epsilon) for run in runs],
            text=[f"{name} at ε = {run.epsilon:g}" for run in runs],
            name=name,
            mode="lines" if is_control else "lines+markers",
            line=_LINES[method],
            hovertemplate=_PICKS_HOVER,
            **values,
        )
    return plot


def roc_figure(client: ClientResult) -> go.Figure:
    plot = figures.figure("False positives, % of non-cases", "Cases found, %")
    plot.add_shape(type="line", x0=0, y0=0, x1=100, y1=100, line={"color": figures.CHANCE, "width": 4}, layer="below")
    for method, line in _LINES.items():
        found = 100 * np.array(client.scores[method].roc)
        plot.add_scatter(
            x=np.linspace(0, 100, len(found)),
            y=found,
            name=TITLES[method].partition(" (")[0],
            line=line,
            hovertemplate="Finds %{y:.0f}% with %{x:.0f}% false positives",
        )
    return plot.update_xaxes(range=[0, 100]).update_yaxes(range=[0, 102])


def measured(found: Comparison) -> list[ClientResult]:
    return [client for client in found.clients if client.scores]


def client_rows(found: Comparison) -> list[dict[str, Any]]:
    rows = []
    for client in found.clients:
        row = {"Data": found.about.title, "Epsilon": found.epsilon, "Client": client.name, "Rows": client.rows}
        row |= {"Training rows": client.training_rows, "Outcome": client.outcome}
        row |= interval_cells("Lift", client.scores["recommended"].lift if client.scores else None)
        row |= interval_cells("Gets, AUC", client.scores["recommended"].gain if client.scores else None)
        row |= interval_cells("Gives to each other client, AUC", client.gives)
        for method, title in TITLES.items():
            row |= interval_cells(f"AUC: {title}", client.scores[method].auc if client.scores else None)
        rows.append(row)
    return rows


def method_rows(runs: Sequence[Comparison]) -> list[dict[str, Any]]:
    return [
        {"Data": run.about.title, "Epsilon": run.epsilon, "Model": TITLES[method]}
        | interval_cells("Average AUC", score.auc)
        | interval_cells("Lift", score.lift)
        for run in runs
        for method, score in run.means.items()
    ]


def roc_rows(found: Comparison, client: ClientResult) -> list[dict[str, Any]]:
    rates = np.linspace(0, 1, len(client.scores["own"].roc)).round(6).tolist()
    return [
        {"Data": found.about.title, "Client": client.name, "False positive rate": rate}
        | {title: client.scores[method].roc[at] for method, title in TITLES.items()}
        for at, rate in enumerate(rates)
    ]
