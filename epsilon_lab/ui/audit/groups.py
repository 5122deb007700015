"""Accuracy and leakage for each class, or for each value of a column."""

from collections.abc import Sequence

import plotly.graph_objects as go
import streamlit as st

from epsilon_lab.engine.attacks.details import GroupBreakdown
from epsilon_lab.engine.attacks.results import GroupResult, Leakage
from epsilon_lab.engine.attacks.sentences import cost_sentence, exposure_order, exposure_sentence
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Priority
from epsilon_lab.engine.measures.gauges import GAUGES, Gauge
from epsilon_lab.engine.phrases import NO_DP
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.ui import choices, figures, tips
from epsilon_lab.ui.figures import MOST_NAMED, CsvRows, interval_cells
from epsilon_lab.ui.jobs import follow
from epsilon_lab.ui.per_class import per_class_figure, per_class_rows
from epsilon_lab.ui.text import plain

_BY_CLASS = "(class)"


def chosen_column(experiment: Experiment) -> str | None:
    return chosen if (chosen := choices.get("group")) in experiment.data.groupings else None


def groups_section(lab: Lab, experiment: Experiment, leakage: Leakage) -> None:
    terms = leakage.terms
    columns, column = experiment.data.groupings, chosen_column(experiment)
    if columns:
        st.selectbox(
            "Group by",
            [_BY_CLASS, *columns],
            format_func=lambda name: f"The true {terms.group}" if name == _BY_CLASS else name,
            width=300,
            **choices.bound("group", column or _BY_CLASS, [_BY_CLASS, *columns]),
        )
    task = GroupBreakdown(experiment=experiment, column=column)
    follow(lab, [task], "Comparing groups", key="groups", button="Compare groups", priority=Priority.QUICK)
    if (breakdown := lab.get(task)) is None:
        return
    groups = sorted(breakdown.groups, key=lambda group: exposure_order(group.leakage))
    with_dp, kind = experiment.recipe.privacy is not None, "group" if column else terms.group
    as_classes = {"per_class": [group.leakage for group in groups], "max_class_chance": breakdown.max_chance}
    exposure = per_class_figure(leakage.headline.model_copy(update=as_classes), figures.ATTACK, kind)
    gauge = GAUGES[breakdown.measure]
    left, right = st.columns(2, gap="medium")
    with left:
        st.caption(plain(cost_sentence(breakdown, kind, with_dp=with_dp)))
        figures.draw(cost_figure(groups, gauge, with_dp).update_xaxes(exposure.layout.xaxis), key="group-accuracy")
    with right:
        st.caption(plain(exposure_sentence([group.leakage for group in groups], breakdown.max_chance)))
        figures.draw(exposure, key="group-leakage")
    st.caption(f"DP often costs small groups the most. {gauge.title}: {gauge.meaning} Chance: {tips.CHANCE}")
    figures.download(group_rows(groups, kind, gauge.title), key="groups")


def cost_figure(groups: Sequence[GroupResult], gauge: Gauge, with_dp: bool) -> go.Figure:
    plot, crowded = figures.figure("", gauge.axis, height=300), len(groups) > MOST_NAMED
    series = [("This model", figures.UTILITY, "circle", [group.cost and group.cost.score for group in groups])]
    if with_dp:
        series.append((NO_DP, figures.NEUTRAL, "diamond", [group.cost and group.cost.no_dp_score for group in groups]))
    for number, (name, colour, symbol, scores) in enumerate(series):
        values = figures.with_intervals(scores, scale=gauge.scale)
        values["error_y"] |= {"width": 0, "thickness": 0.6} if crowded else {}
        plot.add_scatter(
            x=[place + 0.2 * (number - with_dp / 2) for place in range(len(groups))],
            text=[figures.label(group.leakage.label) for group in groups],
            **values,
            name=name,
            mode="markers",
            marker={"color": colour, "symbol": symbol, "size": 5 if crowded else 8},
            hovertemplate="%{text}: " + (figures.WITH_RANGE if gauge.is_share else figures.AMOUNT_WITH_RANGE),
        )
    return plot


def group_rows(groups: Sequence[GroupResult], kind: str, measure: str) -> CsvRows:
    return [
        {
            **leakage,
            **interval_cells(measure, group.cost and group.cost.score),
            **interval_cells(f"{measure} without DP", group.cost and group.cost.no_dp_score),
        }
        for group, leakage in zip(groups, per_class_rows([group.leakage for group in groups], kind), strict=True)
    ]
