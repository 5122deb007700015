"""How far one person's data can raise a risk to them."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from epsilon_lab.engine.phrases import percent_at_most
from epsilon_lab.engine.privacy.trade_off import worst_risk
from epsilon_lab.ui import choices, figures, tips
from epsilon_lab.ui.choices import as_text, bound
from epsilon_lab.ui.figures import EPSILON_TITLE

_EPSILONS = (0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 1.0, 2.0, 3.0, 5.0, 10.0)
_RISKS = (0.1, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0)  # Per cent.
_DELTA = "Trained models also allow a sliver more, called delta: 1 in 100,000 or less by default."


def risk_section() -> str:
    """Returns the page's first sentence."""
    left, right = st.columns([2, 3], gap="large")
    with left:
        st.markdown(
            "Say an insurer uses a model to decide whose premium goes up. How much worse could it be for you if your "
            "record helped to train that model?"
        )
        risk = choices.one_of("risk", _RISKS, 2.0, title="The risk")
        epsilon = choices.one_of("example_epsilon", _EPSILONS, 1.0, title="Epsilon")
        st.select_slider(
            "Your risk if your record is left out", _RISKS, format_func="{:g}%".format, **bound("risk", risk)
        )
        st.select_slider(
            "Epsilon (ε)", _EPSILONS, format_func=as_text, help=tips.EPSILON, **bound("example_epsilon", epsilon)
        )
        st.caption("This is the worst case, for any attacker. The real change is usually far smaller.", help=_DELTA)
    with right:
        curve = {float(each): worst_risk(risk / 100, each) for each in np.geomspace(0.01, 10, 61)}
        rows = [{"Epsilon": each, "Risk without": risk / 100, "Risk at most": most} for each, most in curve.items()]
        figures.show(_risk_figure(curve, risk, epsilon), rows, key="risk")
    most = percent_at_most(worst_risk(risk / 100, epsilon))
    return f"At ε = {epsilon:g}, letting your data be used can turn a risk of {risk:g}% into at most {most}."


def _risk_figure(curve: dict[float, float], risk: float, epsilon: float) -> go.Figure:
    plot = figures.figure(EPSILON_TITLE, "Your risk, %", height=250)
    figures.epsilon_axis(plot, highest=10, no_dp=False)
    along = [figures.epsilon_position(each) for each in curve]
    without = {"color": figures.NEUTRAL, "dash": "dash", "width": 1.5}
    plot.add_scatter(x=along, y=[risk] * len(along), name="Without your record", line=without, hoverinfo="skip")
    plot.add_scatter(
        x=along,
        y=[100 * most for most in curve.values()],
        text=[f"{each:.2g}" for each in curve],
        name="With it, at worst",
        line={"color": figures.CEILING, "width": 2.5},
        hovertemplate="ε = %{text}: at most %{y:.2f}%<extra></extra>",
    )
    most = worst_risk(risk / 100, epsilon)
    plot.add_scatter(
        x=[figures.epsilon_position(epsilon)],
        y=[100 * most],
        text=[f"<b>{percent_at_most(most)}</b>"],
        mode="markers+text",
        textposition="top left",
        marker={"color": figures.CEILING, "size": 13},
        showlegend=False,
        hoverinfo="skip",
        cliponaxis=False,
    )
    return plot.update_yaxes(range=[-4, 112], tickvals=[0, 25, 50, 75, 100])
