"""Every attack on the model that the sidebar describes."""

from functools import partial

import streamlit as st

from epsilon_lab.engine.attacks.details import GroupBreakdown, chosen_groups, columns_of, with_groups
from epsilon_lab.engine.attacks.results import ColumnGroups, Leakage
from epsilon_lab.engine.attacks.tasks import stages
from epsilon_lab.engine.attacks.worst import caveat, without_dp_sentence, worst_sentence
from epsilon_lab.engine.canary.audit import CanaryAudit
from epsilon_lab.engine.explore.findings import findings
from epsilon_lab.engine.explore.verdict import setting
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Priority
from epsilon_lab.engine.phrases import at_epsilon, ceiling_points
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.ui import choices
from epsilon_lab.ui.audit.beyond import ATTRIBUTES, attributes_section, bounds_section
from epsilon_lab.ui.audit.checks import canary_section, no_dp_control, records_section
from epsilon_lab.ui.audit.groups import chosen_column, groups_section
from epsilon_lab.ui.audit.leakage import ATTACKS_IN_DETAIL, attacks_section
from epsilon_lab.ui.audit.plots import Line
from epsilon_lab.ui.audit.remedies import COMPARE_REMEDIES
from epsilon_lab.ui.audit.summary import detail, leaks_picture
from epsilon_lab.ui.jobs import follow
from epsilon_lab.ui.steps import next_step
from epsilon_lab.ui.text import answer, plain


def attacks_view(lab: Lab, experiment: Experiment) -> None:
    top, picture, work = st.container(), st.container(), st.container(horizontal=True, vertical_alignment="center")
    ahead, (quick, *with_shadows) = work.empty(), stages(experiment)
    with work:
        finished = follow(
            lab, [quick], "Training the model", key="audit-model", button="Train the model", priority=Priority.QUICK
        ) and follow(lab, with_shadows, "Attacking", key="audit-attack", button="Run the attacks")
        without_dp = no_dp_control(lab, experiment) if finished else None
        found = findings(lab, experiment)
        leakage = _with_groups(lab, experiment, found.leakage) if finished and found.leakage else found.leakage
    proves = f", differential privacy (DP) proves that no attack can pass {ceiling_points(found.ceiling)} points"
    context = f"{at_epsilon(found.epsilon)}{proves if found.budget else ''}. {setting(experiment)}"
    with top:
        if leakage is None:
            answer("Can an attacker tell who was in the training data?", context)
            return
        so_far = "" if finished else "The attacks have not finished."
        sentence = f"{worst_sentence(leakage, found.ceiling)} {without_dp_sentence(without_dp)}".strip()
        answer(sentence, f"{so_far} {caveat(leakage, found.ceiling)}".strip(), context)
    proven = leakage.proven
    ceilings = [Line.proven(found.ceiling, proven and proven.curve)] if found.budget else []
    with picture:
        leaks_picture(leakage, ceilings, without_dp)
    if leakage.leak_detected:
        with ahead:
            next_step(COMPARE_REMEDIES, partial(choices.choose, view="remedies"))
    if finished:
        detail(
            "groups",
            "Who is exposed, and for whom does it work worst?",
            lambda: groups_section(lab, experiment, leakage),
        )
    if columns := columns_of(experiment.data):
        detail("attributes", ATTRIBUTES, lambda: attributes_section(leakage, columns))
    if proven:
        detail("proven", "What does DP prove?", lambda: bounds_section(proven))
    if found.budget:
        detail("canary", "Does the trainer keep its promise?", lambda: canary_section(lab, experiment))
        if (canaries := lab.get(CanaryAudit(experiment=experiment))) and canaries.exceeds_claim:
            top.error(plain(canaries.verdict))
    if finished:
        detail("records", "Which records stand out?", lambda: records_section(lab, experiment, leakage))
    detail("attacks", ATTACKS_IN_DETAIL, lambda: attacks_section(leakage, ceilings, without_dp))
    st.caption(plain(experiment.data.about.credit))


def _with_groups(lab: Lab, experiment: Experiment, leakage: Leakage) -> Leakage:
    """Those of the sensitive columns, and of the one that the user is looking at."""
    columns = chosen_groups(experiment.data, list(filter(None, [chosen_column(experiment)])))
    tasks = {column: GroupBreakdown(experiment=experiment, column=column) for column in columns}
    if not tasks:
        return leakage
    follow(lab, list(tasks.values()), "Testing groups", key="audit-groups", button="Test the groups")
    found = {column: each for column, task in tasks.items() if (each := lab.get(task))}
    groups = {
        column: ColumnGroups(groups=tuple(group.leakage for group in each.groups), max_chance=each.max_chance)
        for column, each in found.items()
    }
    return with_groups(leakage, *found.values()).model_copy(update={"groups": groups})
