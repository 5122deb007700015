"""Pinned runs, side by side."""

from collections import Counter

import streamlit as st

from epsilon_lab.engine.attacks.results import Extent
from epsilon_lab.engine.attacks.sentences import EXTENT_TITLES, status
from epsilon_lab.engine.attacks.tasks import FullAttack
from epsilon_lab.engine.decision import pins
from epsilon_lab.engine.decision.runs import differences, findings_with, trained_on
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.explore.findings import Findings, estimate_tasks
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.measures.gauges import GAUGES, GaugeName
from epsilon_lab.engine.phrases import ceiling_points, percent_range, points_range, privacy_name
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.utility import Utility
from epsilon_lab.ui import choices, figures
from epsilon_lab.ui.jobs import follow
from epsilon_lab.ui.text import plain
from epsilon_lab.ui.tradeoff import leakage_by, tradeoff_rows


def pin_button(lab: Lab, experiment: Experiment) -> None:
    """For any page that shows a run."""
    if pins.is_pinned(lab, experiment):
        st.button(
            "Unpin this run", type="tertiary", icon=":material/keep_off:", on_click=pins.unpin, args=(lab, experiment)
        )
    else:
        help = "Pinned runs stand side by side on the Decide page."
        st.button(
            "Pin this run", type="tertiary", icon=":material/keep:", help=help, on_click=_pin, args=(lab, experiment)
        )


def pins_section(lab: Lab, start: Experiment) -> None:
    pinned, stored = pins.pinned(lab, start.data), trained_on(lab, start.data)
    if not pinned and not stored:
        return
    with st.expander("Compare runs", expanded=bool(pinned)):
        _compare(lab, start, pinned, stored)


def _compare(
    lab: Lab, start: Experiment, pinned: list[Experiment], stored: dict[Experiment, FullAttack | None]
) -> None:
    offered = list(dict.fromkeys([*pinned, *stored]))
    titles = _titles(sorted(offered, key=lambda each: each.settings.epsilon or float("inf")), start)

    def save(chosen: list[str]) -> None:
        wanted = [each for each in offered if titles[each] in chosen]
        for each in set(pinned) - set(wanted):
            pins.unpin(lab, each)
        for each in wanted:
            _pin(lab, each)

    st.multiselect(
        "Pinned runs",
        list(titles.values()),
        placeholder="Pin any model trained on this data, here or on another page",
        label_visibility="collapsed",
        max_selections=pins.MOST_PINS,
        **choices.showing("pins", [titles[each] for each in pinned], save),
    )
    if not pinned:
        return
    follow(lab, estimate_tasks(*pinned), "Measuring the pinned runs", key="pins", button="Measure")
    runs = [findings_with(lab, each, stored.get(each)) for each in pinned]
    columns = {titles[run.experiment]: _cells(run) for run in runs}
    st.table({plain(title): {row: plain(cell) for row, cell in cells.items()} for title, cells in columns.items()})
    rows = [{"Run": titles[run.experiment], **tradeoff_rows([run])[0]} for run in runs]
    figures.download(rows, key="pinned-runs")


def _pin(lab: Lab, experiment: Experiment) -> None:
    try:
        pins.pin(lab, experiment)
    except InputError as error:
        st.toast(plain(str(error)))


def _titles(experiments: list[Experiment], start: Experiment) -> dict[Experiment, str]:
    titles: dict[Experiment, str] = {}
    seen: Counter[str] = Counter()
    for each in experiments:
        title = ", ".join([privacy_name(each.settings.epsilon), *differences(each.measured, start.measured)])
        seen[title] += 1
        titles[each] = title if seen[title] == 1 else f"{title} ({seen[title]})"
    return titles


def _figure(utility: Utility | None, name: GaugeName) -> str:
    found = utility and utility.figures.get(name)
    return found.gauge.with_range(found.own) if found else "–" if utility else "…"


def _leakage(run: Findings, extent: Extent) -> str:
    found = leakage_by(extent, run)
    return f"{points_range(found.headline.advantage)}. {status(found)}" if found else "Not run"


def _cells(run: Findings) -> dict[str, str]:
    recipe, utility = run.experiment.recipe, run.utility
    no_ceiling = "…" if run.epsilon else "No limit"
    return {
        **{GAUGES[name].title: _figure(utility, name) for name in run.experiment.data.terms.gauges},
        "Usefulness kept": percent_range(utility.kept) if utility else "…",
        "Ceiling, points": ceiling_points(run.budget.advantage_ceiling) if run.budget else no_ceiling,
        # A row each, since a quick estimate of one run cannot be held against a full attack on another.
        **{f"{EXTENT_TITLES[extent]}, points": _leakage(run, extent) for extent in ("quick", "full")},
        "Model": run.experiment.family.title,
        "Training size": f"{recipe.train_size:,}",
    }
