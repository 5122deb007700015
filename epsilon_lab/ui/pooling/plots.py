"""The Pooling page's plots. Blue is what pooling gives, grey is what a client has without it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from epsilon_lab.engine.aggregation.results import TITLES, ClientResult, Comparison, Outcome
from epsilon_lab.ui import figures
from epsilon_lab.ui.figures import EPSILON_TITLE, NEUTRAL, UTILITY, interval_cells, with_intervals

_LIFT_TITLE = "AUC over the own model, %"
_OUTCOMES: dict[Outcome, str] = {"gains": "triangle-up", "no clear change": "circle-open", "loses": "x"}
_AUC_HOVER = "%{text}<br>AUC %{customdata[0]:.3f} (%{customdata[1]:.3f} to %{customdata[2]:.3f})<extra></extra>"
_LIFT_HOVER = "%{text}<br>%{y:+.1f}% (%{customdata[1]:+.1f} to %{customdata[2]:+.1f})<extra></extra>"
_LINES = {
    "recommended": {"color": UTILITY, "width": 3},
    "xgboost_stack": {"color": UTILITY, "width": 1.5, "dash": "dot"},
    "own": {"color": NEUTRAL, "width": 2.5},
    "noise_stack": {"color": NEUTRAL, "width": 1.5, "dash": "dot"},
    "pooled": {"color": NEUTRAL, "width": 1.5, "dash": "dash"},
}


def clients_figure(found: Comparison) -> go.Figure:
    plot = figures.figure("", "AUC", height=380)
    clients = sorted(measured(found), key=lambda client: client.scores["own"].auc.value)
    place = {client.name: at for at, client in enumerate(clients)}

    def add(some: Sequence[ClientResult], method: str, name: str, shift: float, **marker: Any) -> None:
        values = with_intervals(client.scores[method].auc for client in some)
        values["error_y"] |= {"width": 0, "thickness": 0.8}
        plot.add_scatter(
            x=[place[client.name] + shift for client in some],
            text=[f"{figures.label(client.name)}: {name.lower()}" for client in some],
            name=name,
            mode="markers",
            marker=marker,
            hovertemplate=_AUC_HOVER,
            **values,
        )

    add(clients, "own", "Own model", -0.14, color=NEUTRAL, size=7)
    for outcome, symbol in _OUTCOMES.items():
        add(found.who(outcome), "recommended", f"Pooled: {outcome}", 0.14, color=UTILITY, size=9, symbol=symbol)
    ticks = list(range(0, len(clients), 1 + len(clients) // 21))
    names = figures.axis_labels([clients[at].name for at in ticks])
    angle = -60 if len(ticks) > figures.FEW_NAMES else None
    return plot.update_xaxes(
        tickvals=ticks, ticktext=names, tickangle=angle, zeroline=False, range=[-0.6, len(clients) - 0.4]
    )


def methods_figure(found: Comparison) -> go.Figure:
    plot = figures.figure("Average AUC", "", height=380)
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
    return _with_zero(plot).update_xaxes(type="log", tickvals=ticks, tickformat="~s")


def epsilon_figure(runs: Sequence[Comparison], chosen: float) -> go.Figure:
    plot = figures.figure(EPSILON_TITLE, _LIFT_TITLE)
    figures.epsilon_axis(plot, highest=max(10, runs[-1].epsilon), no_dp=False)
    figures.upright_line(plot, figures.epsilon_position(chosen))
    for method in ("recommended", "xgboost_stack", "noise_stack", "pooled"):
        values = with_intervals((run.means[method].lift for run in runs), scale=100)
        if is_control := method in ("noise_stack", "pooled"):
            del values["error_y"]
        plot.add_scatter(
            x=[figures.epsilon_position(run.epsilon) for run in runs],
            text=[f"{TITLES[method]} at ε = {run.epsilon:g}" for run in runs],
            name=_short(method),
            mode="lines" if is_control else "lines+markers",
            line=_LINES[method],
            hovertemplate=_LIFT_HOVER,
            **values,
        )
    return _with_zero(plot)


def roc_figure(client: ClientResult) -> go.Figure:
    plot = figures.figure("False positives, % of non-cases", "Cases found, %")
    plot.add_shape(type="line", x0=0, y0=0, x1=100, y1=100, line={"color": figures.CHANCE, "width": 4}, layer="below")
    for method, line in _LINES.items():
        found = 100 * np.array(client.scores[method].roc)
        plot.add_scatter(
            x=np.linspace(0, 100, len(found)),
            y=found,
            name=_short(method),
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


def _short(method: str) -> str:
    return TITLES[method].partition(" (")[0]


def _with_zero(plot: go.Figure) -> go.Figure:
    return plot.update_yaxes(zeroline=True, zerolinecolor=NEUTRAL, rangemode="tozero")
