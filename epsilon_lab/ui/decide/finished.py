"""The decisions that were already made on a table, so that coming back to it leads to them."""

import streamlit as st

from epsilon_lab.engine.decision import words
from epsilon_lab.engine.decision.results import EXAMPLE_LIMITS
from epsilon_lab.engine.decision.runs import differences
from epsilon_lab.engine.decision.search import Recommend
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.phrases import counted, privacy_name
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.ui import choices
from epsilon_lab.ui.decide.limits import SEARCHED, as_choices
from epsilon_lab.ui.text import plain

_MOST_LISTED = 5


def reopen_latest(lab: Lab, experiment: Experiment) -> None:
    """Unless the user has set a limit since, or asked for a search."""
    if not any(map(choices.get, [*as_choices(EXAMPLE_LIMITS, ()), "find"])):
        for search in _finished(lab, experiment):
            if _is_asked_by(search, experiment):
                choices.choose(**as_choices(search.limits, search.groups))
                return


def finished_section(lab: Lab, shown: Recommend) -> None:
    others = [search for search in _finished(lab, shown.experiment) if search.key != shown.key][:_MOST_LISTED]
    if others:
        st.subheader("Already decided for this data", anchor=False)
    with st.container(gap=None):
        for search in others:
            limits, epsilon = search.limits, lab[search].epsilon
            asked = [words.leakage_limit(limits), f"{words.usefulness_limit(limits)} usefulness"]
            asked += [counted(limits.models, "model")] * (limits.models > 1)
            asked += [*search.groups, *differences(search.experiment, shown.experiment)]
            label = f"{', '.join(asked)}: {privacy_name(epsilon) if epsilon else 'no ε is proven'} →"
            st.button(plain(label), key=f"reopen-{search.key[-8:]}", type="tertiary", on_click=_open, args=(search,))


def _finished(lab: Lab, experiment: Experiment) -> list[Recommend]:
    """The latest first, of those that the page can ask for."""
    fixed = {name: getattr(experiment.settings, name) for name in SEARCHED}
    return [
        search
        for search in reversed(lab.store.tasks(Recommend, experiment.data.origin))
        if search.experiment.data.fingerprint == experiment.data.fingerprint
        and _is_asked_by(search, experiment.replace(settings=search.experiment.settings).vary(**fixed))
    ]


def _is_asked_by(search: Recommend, experiment: Experiment) -> bool:
    """By its key, since a table that was saved again has another source and the same rows."""
    known = set(search.groups) <= set(experiment.data.groupings)
    return known and search.key == Recommend.of(experiment, search.limits, groups=search.groups).key


def _open(search: Recommend) -> None:
    settings = search.experiment.settings
    given = settings.model_dump(exclude_defaults=True) | {"model": settings.model}
    given["hidden"] = " ".join(map(str, settings.hidden or ()))
    wanted = {name: given.get(name) for name, _ in settings if name not in SEARCHED}
    choices.choose(**wanted, **as_choices(search.limits, search.groups))
