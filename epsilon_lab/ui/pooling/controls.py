"""The Pooling page's controls. Its choices have names of their own, as its epsilon is not the other pages'."""

from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from epsilon_lab.engine.aggregation.release import MECHANISM_TITLES
from epsilon_lab.engine.aggregation.silos import Silos, SimulateSilos
from epsilon_lab.engine.aggregation.simulation import USUAL_SIMILARITY, Simulation
from epsilon_lab.engine.aggregation.sources import ShopperSilos
from epsilon_lab.engine.aggregation.tasks import USUAL_COLD_ROWS, ComparePooling
from epsilon_lab.engine.explore.findings import EPSILON_STOPS
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.task import Task
from epsilon_lab.ui import choices
from epsilon_lab.ui.choices import as_text, bound
from epsilon_lab.ui.pooling.table import table_controls
from epsilon_lab.ui.text import TERMS

_DATA = {"simulated": "Simulated clients", "shoppers": "Online Shoppers by region", "table": "Your own table"}
_STARTS = {"cold": "New, with few rows", "warm": "Established, with all its rows"}
_SIMILARITIES = {0.0: "Unrelated", 0.25: "Slight", 0.5: "Partial", USUAL_SIMILARITY: "Close", 1.0: "Identical"}
_TIED_TO_DATA = ("pool_epsilon", "pool_rows")


def pooling_controls(lab: Lab, top: DeltaGenerator) -> ComparePooling | None:
    """Fill the sidebar. None while a user's table or its columns are still to be chosen."""
    with choices.resettable():
        with st.sidebar:
            data = _pick(st.selectbox, "Clients", "pool_data", _DATA, "simulated", "Whose rows.", clears=_TIED_TO_DATA)
            epsilon = _pick(
                st.select_slider,
                "Epsilon (ε) of each shared model",
                "pool_epsilon",
                {stop: as_text(stop) for stop in EPSILON_STOPS},
                0.1 if data == "simulated" else 1.0,
                TERMS["epsilon"],
            )
            help = "Each client in turn receives the others' models. A new client is a cold start, else a warm start."
            start = _pick(st.radio, "The receiving client is", "pool_start", _STARTS, "cold", help)
            shape = _simulation_controls() if data == "simulated" else {}
            with st.expander("Advanced"):
                seed, settings = _advanced_controls(data, cold=start == "cold")
        source: Task[Silos] | None
        if data == "table":
            source = table_controls(lab, top, seed)
        elif data == "shoppers":
            source = ShopperSilos.from_user(seed=seed)
        else:
            source = SimulateSilos(simulation=Simulation.from_user(seed=seed, **shape))
        return ComparePooling.from_user(source=source, epsilon=epsilon, **settings) if source else None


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
    def typed(title: str, name: str, default: str, help: str, **options: Any) -> str:
        st.text_input(title, help=help, **options, **bound(name, value := choices.get(name) or default))
        return value

    usual_rows = str(USUAL_COLD_ROWS[data])
    rows = typed(
        "A new client's rows", "pool_rows", usual_rows, "What it trains on in a cold start.", disabled=not cold
    )
    help = "How the noise is added. Each gives the same guarantee; Bolt-On is the published method's."
    mechanism = _pick(
        st.selectbox, "Mechanism", "pool_mechanism", {"auto": "Automatic", **MECHANISM_TITLES}, "auto", help
    )
    seed = typed("Seed", "pool_seed", "0", "Fixes the simulated clients and the held-out rows, never the noise.")
    replicate = typed("Replicate", "pool_replicate", "0", "Another number draws fresh noise, to see how much is luck.")
    return seed, {
        "cold_start": rows if cold else None,
        "mechanism": None if mechanism == "auto" else mechanism,
        "replicate": replicate,
    }
