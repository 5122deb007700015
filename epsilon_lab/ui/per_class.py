"""Advantage class by class, against what chance alone would give the largest."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from epsilon_lab.engine.attacks.results import AttackResult, ClassResult
from epsilon_lab.engine.attacks.sentences import exposure_order, exposure_sentence
from epsilon_lab.engine.measures.terms import Terms
from epsilon_lab.engine.phrases import capital, counted, points
from epsilon_lab.ui import figures
from epsilon_lab.ui.figures import ADVANTAGE_TITLE, MOST_NAMED, WITH_RANGE, interval_cells


def per_class_sentence(attack: AttackResult, terms: Terms) -> str:
    if attack.max_class_advantage is None or attack.max_class_chance is None:
        return f"Every {terms.group} has too few rows to be measured."
    measured = sum(each.advantage is not None for each in attack.per_class)
    exposure = exposure_sentence(attack.per_class, attack.max_class_chance)
    return (
        f"{exposure} The highest reaches {points(attack.max_class_advantage)} points; among "
        f"{counted(measured, terms.group, terms.groups)}, chance alone can give {points(attack.max_class_chance)}."
    )


def per_class_figure(attack: AttackResult, colour: str, kind: str = "class") -> go.Figure:
    ranked = sorted(attack.per_class, key=exposure_order)
    plot = figures.figure(f"{capital(kind)}, from most to least exposed", ADVANTAGE_TITLE, height=300)
    chance, ends = 100 * (attack.max_class_chance or 0), (-0.5, len(ranked) - 0.5)
    figures.add_chance_band(plot, ends, [-chance] * 2, [chance] * 2)
    for exposed, name, symbol in ((True, "Exposed", "circle"), (False, "Not shown to be exposed", "circle-open")):
        shown = {place: each for place, each in enumerate(ranked) if each.exposed == exposed}
        values = figures.with_intervals((each.advantage for each in shown.values()), scale=100)
        values["error_y"] |= {} if len(ranked) <= MOST_NAMED else {"width": 0, "thickness": 0.6}
        plot.add_scatter(
            x=list(shown),
            text=[figures.label(each.label) for each in shown.values()],
            **values,
            name=name,
            mode="markers",
            marker={"color": colour, "symbol": symbol, "size": 8 if len(ranked) <= MOST_NAMED else 5},
            hovertemplate="%{text}: " + WITH_RANGE + "<extra></extra>",
        )
    names = figures.axis_labels([each.label for each in ranked]) if len(ranked) <= MOST_NAMED else []
    return plot.update_xaxes(tickvals=list(range(len(names))), ticktext=names, range=ends, showticklabels=bool(names))


def per_class_rows(classes: Sequence[ClassResult], kind: str = "class") -> list[dict[str, Any]]:
    return [
        {
            capital(kind): each.label,
            "Members": each.members,
            "Non-members": each.non_members,
            **interval_cells("Advantage", each.advantage),
            **interval_cells("Precision", each.precision),
            **interval_cells("Recall", each.recall),
            "Chance": each.chance,
            "Exposed": "too few rows" if each.advantage is None else "yes" if each.exposed else "not shown",
        }
        for each in classes
    ]
