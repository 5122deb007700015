"""The Pooling page's controls. Its choices have names of their own, as its epsilon is not the other pages'."""

from typing import Any

import streamlit as st

from epsilon_lab.engine.aggregation.release import MECHANISM_TITLES, Mechanism
from epsilon_lab.engine.aggregation.silos import Silos, SimulateSilos
from epsilon_lab.engine.aggregation.simulation import USUAL_SIMILARITY, Simulation
from epsilon_lab.engine.aggregation.sources import ShopperSilos
from epsilon_lab.engine.aggregation.tasks import USUAL_COLD_ROWS, ComparePooling
from epsilon_lab.engine.explore.findings import EPSILON_STOPS
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.task import Task
from epsilon_lab.ui import choices, tips, typed
from epsilon_lab.ui.choices import as_text, bound
from epsilon_lab.ui.pooling.own_silos import own_silos

_DATA = {"simulated": "Simulated clients", "shoppers": "Online Shoppers by region", "table": "Your own table"}
_STARTS = {"cold": "New, with few rows", "warm": "Established, with all its rows"}
_SIMILARITIES = {0.0: "Unrelated", 0.25: "Slight", 0.5: "Partial", USUAL_SIMILARITY: "Close", 1.0: "Identical"}
_TIED_TO_DATA = ("pool_epsilon", "pool_rows")


def pooling_controls(lab: Lab) -> ComparePooling | str:
    """Fill the sidebar. While a user's table or its columns are still to be chosen, a sentence says so."""
    with choices.resettable():
        with st.sidebar:
            data = _pick(
                st.selectbox,
                "Clients",
                "pool_data",
                _DATA,
                "simulated",
                "Whose rows the rehearsal uses.",
                clears=_TIED_TO_DATA,
            )
            epsilon = epsilon_control(
                "Epsilon (ε) of each shared model", "pool_epsilon", 0.1 if data == "simulated" else 1.0
            )
            help = "Each client in turn receives the others' models. One with few rows has most to gain."
            start = _pick(st.radio, "The receiving client is", "pool_start", _STARTS, "cold", help)
            shape = _simulation_controls() if data == "simulated" else {}
            with st.expander("Advanced"):
                seed, settings = _advanced_controls(data, cold=start == "cold")
        source: Task[Silos] | str
        if data == "table":
            source = own_silos(lab, seed)
        elif data == "shoppers":
            source = ShopperSilos.from_user(seed=seed)
        else:
            source = SimulateSilos(simulation=Simulation.from_user(seed=seed, **shape))
        return (
            source if isinstance(source, str) else ComparePooling.from_user(source=source, epsilon=epsilon, **settings)
        )


def epsilon_control(title: str, name: str, default: float) -> float:
    stops = {stop: as_text(stop) for stop in EPSILON_STOPS}
    return _pick(st.select_slider, title, name, stops, default, tips.EPSILON)


def mechanism_control(name: str) -> Mechanism:
    help = (
        "The table model is the most accurate. Its guarantee has a tiny δ, like that of every other model here. The "
        "others are linear, and have δ = 0 (pure DP). Bolt-On is the published method's."
    )
    return _pick(st.selectbox, "Mechanism", name, MECHANISM_TITLES, "gaussian", help)


def _pick(widget: Any, title: str, name: str, labels: dict[Any, str], default: Any, help: str, **options: Any) -> Any:
    value = choices.one_of(name, list(labels), default, title=f"“{title}”")
    among = None if widget == st.select_slider else labels
    widget(title, list(labels), format_func=labels.get, help=help, **bound(name, value, among, **options))
    return value


def _simulation_controls() -> dict[str, Any]:
    counts = {count: str(count) for count in (2, 3, 5, 10, 20, 30, 50, 100)}
    sizes = {rows: f"{rows:,}" for rows in (1_000, 3_000, 10_000, 30_000, 100_000)}
    slider = st.select_slider
    return {
        "clients": _pick(slider, "Number of clients", "pool_clients", counts, 30, "Each shares one model."),
        "median_rows": _pick(
            slider, "Typical client's rows", "pool_size", sizes, 30_000, "Half are smaller; a few are far larger."
        ),
        "similarity": _pick(
            slider,
            "Similarity between clients",
            "pool_similarity",
            _SIMILARITIES,
            USUAL_SIMILARITY,
            "How far the same signs predict the event at every client.",
        ),
    }


def _advanced_controls(data: str, *, cold: bool) -> tuple[str, dict[str, Any]]:
    def text_box(title: str, name: str, default: str, help: str, **options: Any) -> str:
        st.text_input(title, help=help, **options, **bound(name, value := choices.get(name) or default))
        return value

    usual_rows = str(USUAL_COLD_ROWS[data])
    rows = text_box("A new client's rows", "pool_rows", usual_rows, "What it has to learn from.", disabled=not cold)
    mechanism = mechanism_control("pool_mechanism")
    seed = text_box("Seed", "pool_seed", "0", "Fixes the simulated clients and the held-out rows, never the noise.")
    replicate = text_box(
        "Replicate", "pool_replicate", "0", "Another number draws fresh noise, to see how much is luck."
    )
    return seed, {
        "cold_start": typed.read(rows, "A new client's rows", whole=True) if cold else None,
        "mechanism": mechanism,
        "replicate": replicate,
    }
