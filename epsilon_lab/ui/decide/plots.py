"""The models that a search tried, against the two limits."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from epsilon_lab.engine.decision.results import Trial
from epsilon_lab.engine.decision.runs import differences
from epsilon_lab.engine.decision.search import Recommend
from epsilon_lab.engine.decision.words import FIGURE_TITLES, STAGE_TITLES
from epsilon_lab.ui import figures
from epsilon_lab.ui.figures import ADVANTAGE_TITLE, EPSILON_TITLE, WITH_RANGE, epsilon_position, interval_cells
from epsilon_lab.ui.tradeoff import utility_cells

_HOVER = "%{text}<br>" + WITH_RANGE + "<extra></extra>"
# Runs at one epsilon stand a little apart, so that their intervals can be told from each other.
_ASIDE = 0.035
_TICKS = (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 1000)


def search_figure(search: Recommend, trials: Sequence[Trial], chosen: float | None) -> go.Figure:
    """Usefulness above and leakage below, on one epsilon axis."""
    trials = sorted(trials, key=lambda trial: trial.epsilon)
    plot = figures.figure(EPSILON_TITLE, ADVANTAGE_TITLE, height=440)
    bottom = max(min(search.limits.min_utility - 0.2, *(trial.least_kept for trial in trials), 1), 0)
    upper = {
        "domain": [0.5, 1],
        "title": {"text": f"{FIGURE_TITLES[search.limits.on]}, %", "standoff": 8},
        "fixedrange": True,
    }
    plot.update_layout(yaxis_domain=[0, 0.43], yaxis2={**upper, "anchor": "x", "range": [100 * bottom - 3, 104]})
    plot.update_layout(margin_l=60, yaxis_title_standoff=16).update_xaxes(
        tickvals=[epsilon_position(each) for each in _TICKS],
        ticktext=[f"{each:g}" for each in _TICKS],
        range=[-2.15, epsilon_position(max([1, *(trial.epsilon for trial in trials)])) + 0.3],
        zeroline=False,
    )
    own = [trial for trial in trials if not differences(search.experiment_of(trial), search.experiment)]
    fresh = [trial for trial in trials if trial.stage == "confirmation"]
    others = [trial for trial in trials if trial not in own and trial not in fresh]
    _kept(plot, search, own, "Tried", 0, mode="lines+markers", marker={"color": figures.UTILITY, "size": 7})
    _kept(plot, search, others, "Other settings", -_ASIDE, marker={"color": figures.NEUTRAL, "symbol": "circle-open"})
    # Eight runs at one epsilon would pile up, and the worst is the one that counts.
    worst = {trial.epsilon: trial for trial in sorted(fresh, key=lambda trial: -trial.least_kept)}
    square = {"color": figures.UTILITY, "symbol": "square-open", "size": 8}
    _kept(plot, search, list(worst.values()), "Worst repeat", _ASIDE, marker=square)
    _leakage(plot, search, own, [trial for trial in trials if trial.advantage])
    _limit(plot, "y2", search.limits.min_utility, "Your limit: at least")
    _limit(plot, "y", search.limits.max_advantage, "Your limit: at most")
    if chosen:
        at = epsilon_position(chosen)
        figures.upright_line(plot, at)
        plot.add_annotation(x=at, y=0.465, yref="paper", text=f"ε = {chosen:g}", showarrow=False, xanchor="left")
    return plot


def search_rows(search: Recommend, trials: Sequence[Trial]) -> list[dict[str, Any]]:
    return [
        {
            "Data set": search.experiment.data.about.title,
            "Epsilon": trial.epsilon,
            "Role": STAGE_TITLES[trial.stage],
            "Other changes": ", ".join(differences(search.experiment_of(trial), search.experiment)),
            **utility_cells(trial.utility, trial.utility.terms),
            "Ceiling": trial.ceiling,
            **interval_cells("Full attack", trial.advantage),
        }
        for trial in trials
    ]


def _kept(plot: go.Figure, search: Recommend, trials: Sequence[Trial], name: str, aside: float, **style: Any) -> None:
    plot.add_scatter(
        x=[epsilon_position(trial.epsilon) + aside for trial in trials],
        **figures.with_intervals((trial.figure for trial in trials), scale=100),
        text=[
            ", ".join([f"ε = {trial.epsilon:g}", *differences(search.experiment_of(trial), search.experiment)])
            for trial in trials
        ],
        yaxis="y2",
        name=name,
        hovertemplate=_HOVER,
        **{"mode": "markers", **style},
    )


def _leakage(plot: go.Figure, search: Recommend, own: Sequence[Trial], attacked: Sequence[Trial]) -> None:
    ceilings = [100 * trial.ceiling for trial in own]
    figures.add_ceiling(plot, [epsilon_position(trial.epsilon) for trial in own], ceilings)
    advantages = [trial.advantage for trial in attacked if trial.advantage]
    plot.add_scatter(
        x=[epsilon_position(trial.epsilon) for trial in attacked],
        **figures.with_intervals(advantages, scale=100),
        text=[f"ε = {trial.epsilon:g}" for trial in attacked],
        name="Full attack",
        mode="markers",
        marker={"color": figures.ATTACK, "symbol": "diamond", "size": 9},
        hovertemplate=_HOVER,
    )
    top = min(max([0.02, 2 * search.limits.max_advantage, *(1.2 * each.high for each in advantages)]), 1.05)
    plot.update_layout(yaxis_range=[100 * (min([0, *(each.low for each in advantages)]) - top / 25), 100 * top])


def _limit(plot: go.Figure, axis: str, limit: float, words: str) -> None:
    figures.level_line(plot, 100 * limit, axis=axis)
    plot.add_annotation(
        x=0,
        xref="paper",
        y=100 * limit,
        yref=axis,
        text=f"{words} {100 * limit:g}",
        showarrow=False,
        xanchor="left",
        yanchor="bottom",
    )
