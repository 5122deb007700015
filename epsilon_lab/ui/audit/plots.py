"""The Audit page's plots, and the rows behind them."""

import math
from collections.abc import Sequence
from itertools import cycle, pairwise
from typing import NamedTuple

import plotly.graph_objects as go

from epsilon_lab.engine.attacks.registry import ATTACKS
from epsilon_lab.engine.attacks.results import AttackResult, Histogram, Leakage
from epsilon_lab.engine.attacks.sentences import EXTENT_TITLES
from epsilon_lab.engine.measures.intervals import wilson
from epsilon_lab.engine.phrases import NO_DP
from epsilon_lab.engine.privacy.trade_off import TradeOff
from epsilon_lab.ui import figures
from epsilon_lab.ui.figures import ADVANTAGE_TITLE, WITH_RANGE, CsvRows, interval_cells

_DASHES = ("solid", "dashdot", "longdash", "longdashdot", "dot", "dash")
_HEIGHT = 310


class Line(NamedTuple):
    """An advantage that leaks are held against: a proven ceiling, a claimed one, or the user's limit."""

    title: str
    at: float
    colour: str
    dash: str
    curve: TradeOff | None = None

    @classmethod
    def proven(cls, ceiling: float, curve: TradeOff | None) -> "Line":
        return cls("Proven ceiling", ceiling, figures.CEILING, "solid", curve)

    @classmethod
    def claimed(cls, ceiling: float, curve: TradeOff) -> "Line":
        return cls("Claimed ceiling", ceiling, figures.CEILING, "dash", curve)

    @classmethod
    def limit(cls, limit: float) -> "Line":
        return cls("Your limit", limit, figures.NEUTRAL, "dash")

    @property
    def style(self) -> dict[str, object]:
        return {"color": self.colour, "width": 2, "dash": self.dash}


def draw_lines(plot: go.Figure, lines: Sequence[Line], axis: str = "x") -> None:
    for line in lines:
        upright = {"x0": 100 * line.at, "x1": 100 * line.at, "xref": axis, "y0": 0, "y1": 1, "yref": "paper"}
        plot.add_shape(type="line", **upright, line=line.style, name=line.title, showlegend=True)


def attacks_figure(leakage: Leakage, ceilings: Sequence[Line], without_dp: Leakage | None) -> go.Figure:
    plot = figures.figure(ADVANTAGE_TITLE, "", height=_HEIGHT)
    attacks = list(leakage.attacks.values())
    chances = [100 * leakage.headline.chance] * len(attacks)
    plot.add_bar(
        y=[ATTACKS[attack.name].title for attack in attacks],
        x=[2 * chance for chance in chances],
        base=[-chance for chance in chances],
        orientation="h",
        width=1,
        name="Chance",
        marker={"color": figures.CHANCE, "line": {"width": 0}},
        hoverinfo="skip",
    )
    for attack in attacks:
        strongest = attack.name == leakage.headline.name and len(attacks) > 1
        plot.add_scatter(
            y=[ATTACKS[attack.name].title],
            **figures.with_intervals([attack.advantage], scale=100, axis="x"),
            name="Strongest attack",
            showlegend=strongest,
            mode="markers",
            marker={"size": 10, "color": _colour(attack, strongest)},
            hovertemplate="%{y}: " + WITH_RANGE + "<extra></extra>",
        )
    others = list(without_dp.attacks.values()) if without_dp else []
    plot.add_scatter(
        y=[ATTACKS[attack.name].title for attack in others],
        **figures.with_intervals((attack.advantage for attack in others), scale=100, axis="x"),
        name=NO_DP,
        mode="markers",
        marker={"size": 9, "color": figures.NEUTRAL, "symbol": "diamond-open"},
        hovertemplate="%{y}: " + WITH_RANGE,
    )
    draw_lines(plot, ceilings)
    low = min(-max(chances), *(100 * attack.advantage.low for attack in attacks + others))
    high = 100 * max([*(each.at for each in ceilings), *(attack.advantage.high for attack in attacks + others)])
    high = max(high, *chances)
    margin = max(high - low, 1) / 20
    return plot.update_xaxes(range=[low - margin, high + margin], showgrid=True).update_yaxes(autorange="reversed")


def _colour(attack: AttackResult, strongest: bool) -> str:
    return figures.ATTACK if strongest else figures.ESTIMATE if attack.name == "kmeans" else figures.NEUTRAL


def attacks_rows(leakage: Leakage) -> CsvRows:
    return [
        {
            "Attack": ATTACKS[attack.name].title,
            "Judges each": attack.unit,
            "Members": leakage.members,
            "Non-members": leakage.non_members,
            "True positives": attack.true_positives,
            "False positives": attack.false_positives,
            **interval_cells("Advantage", attack.advantage),
            "Chance": attack.chance,
            **interval_cells("Precision", attack.precision),
            **interval_cells("Recall", attack.recall),
            **interval_cells("AUC", attack.auc),
            **interval_cells("True positive rate at 1% false positives", attack.tpr_at_1pct_fpr),
            **interval_cells("True positive rate at 0.1% false positives", attack.tpr_at_01pct_fpr),
            "Run": EXTENT_TITLES[leakage.extent],
            **interval_cells("Headline", leakage.headline.advantage),
            "Headline chance": leakage.headline.chance,
        }
        for attack in leakage.attacks.values()
    ]


def roc_figure(leakage: Leakage, ceilings: Sequence[Line]) -> go.Figure:
    plot = figures.figure("Non-members wrongly flagged", "Members found", height=_HEIGHT)
    lowest = math.floor(-math.log10(leakage.non_members))
    rates = [10 ** (lowest * step / 60) for step in range(61)]
    # Flagging at random finds about as large a share of each side, give or take the luck of both draws.
    rows = leakage.members + leakage.non_members
    draws = leakage.members * leakage.non_members / rows * (leakage.people or rows) / rows
    luck = [wilson(rate, draws) for rate in rates]
    below, above = [max(end.low, 10**lowest) for end in luck], [end.high for end in luck]
    figures.add_chance_band(plot, rates, below, above)
    for line in ceilings:
        if line.curve:
            hover = "No attack finds more than %{y:.2%} at %{x:.2%}<extra></extra>"
            allowed = list(map(line.curve.at_most, rates))
            plot.add_scatter(x=rates, y=allowed, name=line.title, mode="lines", line=line.style, hovertemplate=hover)
    quoted = leakage.scored[0]
    for attack, dash in zip(leakage.scored, cycle(_DASHES)):
        assert attack.roc
        strongest = attack.name == leakage.headline.name
        plot.add_scatter(
            x=attack.roc.fpr,
            y=attack.roc.tpr,
            name=ATTACKS[attack.name].title,
            mode="lines",
            zorder=int(strongest),
            line={
                "color": _colour(attack, strongest),
                "dash": dash,
                "width": 3 if attack is quoted else 1.5,
            },
            hovertemplate="%{y:.2%} found, %{x:.2%} wrongly flagged",
        )
    ticks = [10.0**power for power in range(lowest, 1)]
    axis = {"type": "log", "tickvals": ticks, "ticktext": [f"{100 * tick:g}%" for tick in ticks], "showgrid": True}
    plot.update_layout(legend={"orientation": "v", "x": 1, "xanchor": "right", "y": 0.02, "bgcolor": "rgba(0,0,0,0)"})
    plot.update_xaxes(range=[-math.log10(leakage.non_members), 0.2], **axis)
    return plot.update_yaxes(range=[-math.log10(leakage.non_members), 0.1], **axis)


def roc_rows(leakage: Leakage, ceilings: Sequence[Line]) -> CsvRows:
    return [
        {"Attack": ATTACKS[attack.name].title, "False positive rate": fpr, "True positive rate": tpr}
        | {line.title: line.curve.at_most(fpr) for line in ceilings if line.curve}
        for attack in leakage.scored
        if attack.roc
        for fpr, tpr in zip(attack.roc.fpr, attack.roc.tpr, strict=True)
    ]


def scores_figure(histogram: Histogram) -> go.Figure:
    plot = figures.figure("The attack's score: further right looks more like a member", "Share of rows", height=260)
    for name, counts, colour in (
        ("Members", histogram.members, figures.ATTACK),
        ("Non-members", histogram.non_members, figures.NEUTRAL),
    ):
        plot.add_bar(
            x=[(low + high) / 2 for low, high in pairwise(histogram.edges)],
            y=[count / sum(counts) for count in counts],
            name=name,
            marker={"color": colour, "opacity": 0.6, "line": {"width": 0}},
            hovertemplate="%{y:.1%} near %{x:.3g}",
        )
    return plot.update_layout(barmode="overlay", bargap=0).update_yaxes(tickformat=".0%")


def scores_rows(histogram: Histogram) -> CsvRows:
    bins = zip(pairwise(histogram.edges), histogram.members, histogram.non_members, strict=True)
    return [
        {"Score from": low, "Score to": high, "Members": members, "Non-members": others}
        for (low, high), members, others in bins
    ]
