"""The parts of the Studies page."""

from collections.abc import Sequence
from typing import get_args

import streamlit as st

from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Priority
from epsilon_lab.engine.phrases import LEAKAGE, duration
from epsilon_lab.engine.studies.experiments import Case, ExperimentStudy
from epsilon_lab.engine.studies.registry import STUDIES
from epsilon_lab.engine.studies.study import ORIGINAL, Line, Study, StudyResult
from epsilon_lab.engine.studies.time_multiplier import TimeMultiplier
from epsilon_lab.engine.timing.steps import TimeStep
from epsilon_lab.engine.training.settings import RecipeName
from epsilon_lab.ui import choices, controls, figures, tips
from epsilon_lab.ui.jobs import follow, start_button
from epsilon_lab.ui.studies import time_cost
from epsilon_lab.ui.studies.marks import Plot
from epsilon_lab.ui.studies.plots import plots
from epsilon_lab.ui.text import answer, plain

_POLL_SECONDS = 2
_SIZES = ("quick", "full")
_UNFINISHED = (
    "Differential privacy (DP) is noise in training: the smaller epsilon (ε), the more of it. Run the study to see. "
    "It goes on in the background, and finished work is kept."
)


def study_controls(lab: Lab) -> tuple[Study, Case]:
    """Fill the sidebar. Time cost takes no data, but marks the chosen model among its own."""
    with choices.resettable(), st.sidebar:
        name = choices.one_of("study", list(STUDIES), "summary", title="The study")
        st.selectbox(
            "Study", STUDIES, format_func=lambda name: STUDIES[name].title, **choices.bound("study", name, STUDIES)
        )
        help = "Quick tries fewer settings, mostly with the quick estimate of leakage. Full runs every attack."
        full = choices.either("size", "Size", _SIZES, "quick", help) == "full"
        kind, data = STUDIES[name], controls.data_control(lab)
        if not issubclass(kind, ExperimentStudy):
            settings = controls.settings_controls(data, hide=(), offer=ExperimentStudy.accepts)
            return TimeMultiplier.of_size(full=full), Case.of(data.source, settings)
        recipe = choices.either("recipe", "Recipe", get_args(RecipeName), kind.default_recipe, tips.RECIPE)
        settings = controls.settings_controls(data, hide=("recipe", *kind.varies), offer=kind.accepts)
        study = kind.on(data.source, settings.replace(recipe=recipe), full=full)
        return study, study.cases[0]


def finished(lab: Lab, study: Study, chosen: Case, outcome: StudyResult) -> None:
    first, _, rest = outcome.conclusion.partition("\n")
    answer(first, f"{rest} {outcome.data}".strip(), LEAKAGE if isinstance(study, ExperimentStudy) else "")
    own = time_cost.controls(lab, study, chosen) if isinstance(study, TimeMultiplier) else []
    further = _draw(lab, study, outcome.table, own)
    _reported(study)
    with st.expander("The figures in detail"):
        _side_by_side(further)
        st.caption("  \n".join(map(plain, outcome.notes)))
    _other_studies(study)


def unfinished(lab: Lab, study: Study) -> None:
    top = st.container()
    if follow(lab, study.groundwork(), "Reading the data", key="groundwork", start="at once", priority=Priority.QUICK):
        job = lab.job([study])
        if job is None and study not in lab:
            # The study cannot name its experiments before image features exist, so the estimate is its own.
            label = f"Run the study (about {duration(lab.seconds_for(study.foreseen(lab)))})"
            start_button(lab, [study], study.title, label, key="study")
        elif follow(lab, [study], study.title, key="study", start="on click"):
            st.rerun()
        if table := study.so_far(lab) if job else []:
            _draw(lab, study, table)
        if job and job.active:
            st.fragment(_rerun_on_news, run_every=_POLL_SECONDS)(lab, study, len(table))
    # Last, since data that a study declines ends the page above.
    with top:
        answer(study.question, _UNFINISHED)
    _reported(study)
    _other_studies(study)


def _other_studies(study: Study) -> None:
    st.subheader("Other studies", anchor=False)
    with st.container(gap="xxsmall", key="other-studies"):
        for name, kind in STUDIES.items():
            if not isinstance(study, kind):
                label = f"**{kind.title}.** {plain(kind.question)}"
                st.button(
                    label,
                    type="tertiary",
                    icon=":material/arrow_forward:",
                    on_click=choices.choose,
                    kwargs={"study": name},
                )


def _rerun_on_news(lab: Lab, study: Study, lines_drawn: int) -> None:
    if len(study.so_far(lab)) > lines_drawn:
        st.rerun()


def _draw(lab: Lab, study: Study, table: Sequence[Line], own: Sequence[TimeStep] = ()) -> list[Plot]:
    """Returns the plots that are left for the details."""
    if isinstance(study, TimeMultiplier):
        time_cost.draw(lab, study.cost, own)
        return []
    assert isinstance(study, ExperimentStudy)
    first, second, *further = plots(study, table)
    _side_by_side([first, second])
    figures.download(table, key=study.title.lower().replace(" ", "-"))
    return further


def _side_by_side(drawn: Sequence[Plot]) -> None:
    for plot, column in zip(drawn, st.columns(2, gap="medium"), strict=False):
        with column:
            st.subheader(plot.title, help=plot.help, anchor=False)
            figures.draw(plot.figure, key=f"study-{plot.title}")


def _reported(study: Study) -> None:
    st.caption(f"**The original report**, *{ORIGINAL}*, **found:** {plain(study.reported)}")
