"""Randomised response: a simulated survey whose answers are hidden by coin tosses."""

import math
from typing import NamedTuple

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from epsilon_lab.engine.measures.intervals import wilson
from epsilon_lab.engine.records import Interval
from epsilon_lab.ui import choices, figures
from epsilon_lab.ui.choices import bound

_PEOPLE = (30, 100, 300, 1000, 3000, 10_000, 100_000)
_SHARES = tuple(range(0, 101, 5))  # Per cent.


class Coins(NamedTuple):
    """The chances of saying yes, for someone whose true answer is yes and for someone whose is no."""

    if_yes: float
    if_no: float

    @property
    def epsilon(self) -> float:
        """The logarithm of the most that the truth can multiply the chance of an answer."""
        pairs = (self.if_yes, self.if_no), (1 - self.if_no, 1 - self.if_yes)
        return max(math.log(likelier / rarer) if rarer else math.inf for likelier, rarer in pairs)

    def ask(self, people: int, share: float, random: np.random.Generator) -> int:
        """How many say yes, of people drawn from a population in which `share` is the truth."""
        return int(random.binomial(people, share * self.if_yes + (1 - share) * self.if_no))

    def estimate(self, said_yes: int, people: int) -> Interval:
        undone = {
            end: (rate - self.if_no) / (self.if_yes - self.if_no) for end, rate in wilson(said_yes / people, people)
        }
        return Interval(**{end: min(max(share, 0), 1) for end, share in undone.items()})


ONE_COIN, TWO_COINS = Coins(1, 0.5), Coins(0.75, 0.25)
_FORMS = {
    "One coin": (
        ONE_COIN,
        "Heads: say yes. Tails: tell the truth.",
        "A yes may be the coin's, but a no is always true. It gives no cover, so **no ε holds**.",
    ),
    "Two coins": (
        TWO_COINS,
        "Heads: let a second coin answer. Tails: tell the truth.",
        f"Either answer may be the coin's, and the truth makes it only {math.exp(TWO_COINS.epsilon):.0f} times as "
        f"likely. That is **ε = {TWO_COINS.epsilon:.1f}**.",
    ),
}


def survey_section() -> None:
    st.subheader("How noise hides you: a simulated survey", anchor=False)
    asking, *forms = st.columns(3, gap="medium")
    with asking:
        st.markdown("“Have you ever cheated on your taxes?” Everyone tosses a coin in secret before answering.")
        share = choices.one_of("true_share", _SHARES, 20, title="The true share")
        people = choices.one_of("asked", _PEOPLE, 1000, title="The number of people")
        st.select_slider("How many really have", _SHARES, format_func="{}%".format, **bound("true_share", share))
        st.select_slider("People asked", _PEOPLE, format_func="{:,}".format, **bound("asked", people))
        if st.button("Toss the coins again", icon=":material/casino:") or "tosses" not in st.session_state:
            st.session_state["tosses"] = np.random.SeedSequence().entropy
    random, rows = np.random.default_rng(st.session_state["tosses"]), []
    for column, (title, (coins, rule, cover)) in zip(forms, _FORMS.items(), strict=True):
        said_yes = coins.ask(people, share / 100, random)
        found = coins.estimate(said_yes, people)
        rows.append({"Simulated survey": title, "Asked": people, "Said yes": said_yes, "True share": share / 100})
        rows[-1] |= figures.interval_cells("Estimate", found)
        with column.container(border=True, height="stretch"):
            st.markdown(f"**{title}**  \n{rule}")
            st.markdown(
                f"{said_yes:,} of {people:,} said yes. Allowing for the coins, about **{found.value:.0%}** have "
                f"({found.low:.0%} to {found.high:.0%})."
            )
            figures.draw(_estimate_figure(found, share), key=title)
            st.markdown(cover)
    with asking:
        figures.download(rows, key="survey")


def _estimate_figure(found: Interval, share: int) -> go.Figure:
    plot = figures.figure("", "", height=100)
    plot.add_scatter(
        **figures.with_intervals([found], scale=100, axis="x"),
        y=[0],
        marker={"color": figures.UTILITY, "size": 11},
        hovertemplate="Estimate: %{x:.1f}%<extra></extra>",
    )
    figures.upright_line(plot, share, dash="dash")
    side = "left" if share < 50 else "right"
    plot.add_annotation(x=share, y=1, yref="paper", text="the truth", showarrow=False, xanchor=side, yanchor="top")
    plot.update_xaxes(range=[-4, 106], ticksuffix="%", dtick=25, zeroline=False).update_yaxes(
        visible=False, range=[-1, 2]
    )
    return plot.update_layout(showlegend=False, margin_b=28)
