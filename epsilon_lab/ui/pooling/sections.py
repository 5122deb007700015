"""The parts of the Pooling page."""

import plotly.graph_objects as go
import streamlit as st

from epsilon_lab.engine.aggregation.release import MECHANISM_TITLES
from epsilon_lab.engine.aggregation.results import Comparison
from epsilon_lab.engine.aggregation.tasks import MOST_RECEIVERS, POOLING_EPSILONS, ComparePooling
from epsilon_lab.engine.aggregation.verdict import coverage, epsilon_advice, leaders
from epsilon_lab.engine.explore.findings import EPSILON_STOPS
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Priority
from epsilon_lab.ui import figures
from epsilon_lab.ui.jobs import follow
from epsilon_lab.ui.pooling import plots
from epsilon_lab.ui.text import plain

_TALLEST = 560  # Pixels. A plot of more clients scrolls.
_AUC = (
    "Each model is tested on rows that no model was trained on. How often it picks the real case is known as AUC. "
    "The bars are 95% intervals. A client clearly gains or loses when the interval for the difference between its two "
    "models, on the same rows, leaves out zero. That can be so even where the two bars overlap."
)
_METHODS = """Blue models use the other clients' DP models; grey ones are there for comparison.

- **Pooled DP models:** the client starts from the others' models, and goes on learning from its own rows.
- **Logistic and XGBoost stacks:** a second model learns from the shared models' predictions.
- **Best own model:** lines, curves or trees on the client's rows alone, chosen on those rows. The dotted line.
- **Own DP model:** the model that the client would share.
- **Linear model and XGBoost on own rows:** two usual models, with no sharing.
- **Noise stack:** the XGBoost stack, given random models. A real gain must beat it.
- **All rows in one place:** what separate clients may not do."""


def clients_section(found: Comparison) -> None:
    st.subheader("Who gains", help=_AUC, anchor=False)
    _show_tall(plots.clients_figure(found), found, key="clients")


def details(found: Comparison) -> None:
    for pair in ((_methods, _trade), (_size, _roc)):
        for column, section in zip(st.columns(2, gap="medium"), pair, strict=True):
            with column:
                section(found)
    st.subheader("What epsilon covers", anchor=False)
    st.markdown(plain(f"{coverage(found)} Mechanism: {MECHANISM_TITLES[found.mechanism]}. {found.about.encoding}"))


def _methods(found: Comparison) -> None:
    st.subheader("Against the alternatives", help=_METHODS, anchor=False)
    figures.show(plots.methods_figure(found), plots.method_rows([found]), key="models")


def _trade(found: Comparison) -> None:
    help = (
        "Gets: the client's AUC with all the others' models, less that of its best own model. Gives: what another "
        f"client's AUC would lose without this client's model, averaged over up to {MOST_RECEIVERS} of them. Models "
        "overlap, so each gives much less than all do together."
    )
    st.subheader("What each client gets and gives", help=help, anchor=False)
    st.caption(plain(" ".join(leaders(found))))
    _show_tall(plots.trade_figure(found), found, key="gets-and-gives")


def _show_tall(plot: go.Figure, found: Comparison, *, key: str) -> None:
    with st.container(height=_TALLEST if plot.layout.height > _TALLEST else "content", border=False):
        figures.draw(plot, key=key)
    figures.download(plots.client_rows(found), key=key)


def epsilon_section(lab: Lab, task: ComparePooling, found: Comparison) -> None:
    help = (
        "The average over clients. Each point is a rehearsal with one shared model per client and one draw of "
        "its noise, which the bars do not cover. At a small ε, try another replicate under Advanced."
    )
    st.subheader("At what epsilon", help=help, anchor=False)
    body = st.container()
    sweep = [task.replace(epsilon=epsilon) for epsilon in POOLING_EPSILONS]
    follow(lab, sweep, "Trying other epsilons", key="pool-sweep", button="Try other epsilons", priority=Priority.IDLE)
    stored = (found if stop == task.epsilon else lab.get(task.replace(epsilon=stop)) for stop in EPSILON_STOPS)
    runs = [run for run in stored if run]
    with body:
        st.caption(plain(epsilon_advice(runs)))
        plot = plots.epsilon_figure(runs, task.epsilon)
        figures.show(plot, plots.method_rows(runs), key="lift-by-epsilon")


def _size(found: Comparison) -> None:
    st.subheader("By size of client", help="The recommended model against the client's own.", anchor=False)
    if found.cold_start:
        st.caption(f"Every client starts from at most {found.cold_start:,} of its rows here, whatever its size.")
    else:
        st.caption("A client with many rows of its own has little left to learn from others.")
    figures.show(plots.size_figure(found), plots.client_rows(found), key="lift-by-size")


def _roc(found: Comparison) -> None:
    help = "ROC curves: how many cases a model finds for each level of false positives. The diagonal is guessing."
    st.subheader("One client in detail", help=help, anchor=False)
    clients = {client.name: client for client in plots.measured(found)}
    client = clients[st.selectbox("Client", list(clients), label_visibility="collapsed")]
    figures.show(plots.roc_figure(client), plots.roc_rows(found, client), key="roc")


def credit(found: Comparison) -> None:
    st.caption(plain(" ".join([f"{found.about.title}.", found.about.credit, *found.about.notes])))
