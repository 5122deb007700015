"""Audit: can an attacker tell who was in the training data?"""

import streamlit as st

from epsilon_lab.engine.attacks.details import columns_of, with_groups
from epsilon_lab.engine.attacks.sentences import NEXT_STEP, leakage_sentence
from epsilon_lab.engine.attacks.tasks import DEFAULT_SHADOWS, stages
from epsilon_lab.engine.explore.findings import findings
from epsilon_lab.engine.explore.verdict import setting
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Priority
from epsilon_lab.engine.phrases import at_epsilon, ceiling_points
from epsilon_lab.engine.remedies.words import QUESTION
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.ui import choices
from epsilon_lab.ui.audit.beyond import attributes_heading, attributes_section, bounds_section
from epsilon_lab.ui.audit.checks import canary_section, no_dp_control, records_section
from epsilon_lab.ui.audit.groups import groups_section
from epsilon_lab.ui.audit.leakage import attacks_section, scores_section
from epsilon_lab.ui.audit.own import own_model_view
from epsilon_lab.ui.audit.plots import Limit
from epsilon_lab.ui.audit.remedies import remedies_view
from epsilon_lab.ui.controls import experiment_controls, sensitive_control
from epsilon_lab.ui.jobs import follow
from epsilon_lab.ui.page import run_page
from epsilon_lab.ui.text import answer, plain

VIEWS = {"here": "A model trained here", "remedies": QUESTION, "own": "Your own model"}


def draw(lab: Lab) -> None:
    view = choices.view("view", "What to audit", VIEWS)
    if view == "own":
        top = st.container()
        sentences = own_model_view(lab)
        with top:
            answer(*sentences)
    elif experiment := experiment_controls(lab):
        (remedies_view if view == "remedies" else attacks_view)(lab, experiment)


def attacks_view(lab: Lab, experiment: Experiment) -> None:
    top, next_step = st.empty(), st.container()
    quick, *with_shadows = stages(experiment)
    finished = follow(
        lab, [quick], "Training the model", key="audit-model", button="Train the model", priority=Priority.QUICK
    ) and follow(lab, with_shadows, "Attacking", key="audit-attack", button="Run the attacks")
    without_dp = no_dp_control(lab, experiment) if finished else None
    found = findings(lab, experiment)
    context = f"{at_epsilon(found.epsilon)}. {setting(experiment)}"
    ceiling = found.budget.advantage_ceiling if found.budget else None
    if ceiling:
        context += f" The ceiling on any attack is {ceiling_points(ceiling)} points."
    if (leakage := found.leakage) is None:
        with top:
            answer("Can an attacker tell who was in the training data?", context)
        return
    so_far = "" if finished else f" So far: {leakage.shadows} of {DEFAULT_SHADOWS} shadow models."
    with top:
        answer(leakage_sentence(leakage, without_dp), context + so_far)
    if leakage.leak_detected:
        next_step.button(f"{NEXT_STEP} →", type="primary", on_click=choices.choose, kwargs={"view": "remedies"})
    attacks_section(leakage, Limit(ceiling, leakage.proven and leakage.proven.curve) if ceiling else None, without_dp)
    if columns := columns_of(experiment.data):
        attributes_heading()
        sensitive_control(columns)
        attributes_section(leakage)
    if leakage.proven:
        bounds_section(leakage.proven)
    left, right = st.columns(2, gap="medium")
    with left:
        scores_section(leakage)
    with right:
        canary_section(lab, experiment)
    if finished:
        if (breakdown := groups_section(lab, experiment, leakage)) and breakdown.worst:
            with top:
                answer(leakage_sentence(with_groups(leakage, breakdown), without_dp), context)
        records_section(lab, experiment, leakage)
    st.caption(plain(experiment.data.about.credit))


run_page("Audit", draw)
