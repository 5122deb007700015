"""Beyond membership: hidden values that an attacker recovers, and what DP proves about every kind of attack."""

from collections.abc import Mapping, Sequence

import plotly.graph_objects as go
import streamlit as st

from epsilon_lab.engine.attacks.results import InferredAttribute, Leakage
from epsilon_lab.engine.attacks.sentences import BOUNDS_HOLD, ONLY_THE_GAP, attribute_sentence, bound_lines
from epsilon_lab.engine.privacy.trade_off import ProvenBounds
from epsilon_lab.ui import figures
from epsilon_lab.ui.controls import sensitive_control
from epsilon_lab.ui.figures import WITH_RANGE, CsvRows, interval_cells
from epsilon_lab.ui.text import plain

ATTRIBUTES = "Does it give sensitive values away?"
_INFERENCE = (
    "Attribute inference. The attacker knows all of someone's record, its label included, except one sensitive value. "
    "They learn from other people which values are likely, and then try each value on the model."
)
_SERIES = {
    "members": ("Members", figures.ATTACK, "circle"),
    "non_members": ("Non-members", figures.NEUTRAL, "circle"),
    "without_model": ("With no model", figures.NEUTRAL, "diamond-open"),
}


def attributes_section(leakage: Leakage, columns: Sequence[str] = ()) -> None:
    """`columns` can still be marked as sensitive."""
    st.caption(_INFERENCE)
    sensitive_control(columns)
    if not leakage.attributes:
        st.markdown(plain(f"This was not tested. {leakage.not_run.get('attribute', '')}"))
        return
    left, right = st.columns(2, gap="medium")
    with left:
        for column, found in leakage.attributes.items():
            st.markdown(plain(attribute_sentence(column, found)))
        st.caption(ONLY_THE_GAP)
    with right:
        figures.show(attributes_figure(leakage.attributes), attributes_rows(leakage.attributes), key="attributes")


def attributes_figure(found: Mapping[str, InferredAttribute]) -> go.Figure:
    plot = figures.figure("Hidden values recovered, %", "", height=110 + 60 * len(found))
    for number, (field, (name, colour, symbol)) in enumerate(_SERIES.items()):
        plot.add_scatter(
            y=[place + 0.22 * (number - 1) for place in range(len(found))],
            **figures.with_intervals((getattr(each, field) for each in found.values()), scale=100, axis="x"),
            name=name,
            mode="markers",
            marker={"color": colour, "symbol": symbol, "size": 9},
            hovertemplate=WITH_RANGE,
        )
    names = {"tickvals": list(range(len(found))), "ticktext": figures.axis_labels(list(found))}
    plot.update_yaxes(**names, range=[len(found) - 0.5, -0.5], showgrid=False, zeroline=False)
    return plot.update_xaxes(range=[0, 101], showgrid=True)


def attributes_rows(found: Mapping[str, InferredAttribute]) -> CsvRows:
    titles = {field: name for field, (name, *_) in _SERIES.items()} | {"gap": "Gap"}
    return [
        {
            "Column": column,
            "Values": each.values,
            **{
                name: cell
                for at, title in titles.items()
                for name, cell in interval_cells(title, getattr(each, at)).items()
            },
            "Leak": "yes" if each.exposed else "not shown",
        }
        for column, each in found.items()
    ]


def bounds_section(proven: ProvenBounds) -> None:
    titles = "Risk", "The attacker's aim", "Succeeds without the person's data", "Succeeds with it"
    st.table(
        [dict(zip(titles, line, strict=True)) for line in bound_lines(proven)], border="horizontal", hide_index=True
    )
    st.caption(BOUNDS_HOLD)
