import shlex

import pytest

from epsilon_lab.engine.canary.results import CanaryResult, Trace
from epsilon_lab.engine.explore.findings import Findings
from epsilon_lab.engine.report.command import rerun_command
from epsilon_lab.engine.report.words import decision
from support.scripted_search import Script, leakage


def words(*, advantage=0.0, canary_epsilon=0.0, exposed=()):
    script = Script()
    found = script.search(0.1, 0.9)
    attack = leakage(advantage, exposed, above_ceiling=advantage > 0.08)
    run = Findings(script.task.experiment_of(found.evidence), found.evidence.budget, None, None, attack)
    canary = CanaryResult(
        claimed_epsilon=found.epsilon,
        empirical_epsilon=canary_epsilon,
        exceeds_claim=canary_epsilon > found.epsilon,
        reach=5,
        delta=1e-5,
        guesses=100,
        correct=60,
        trace=Trace(found=1, allowed=1.1, faint=False, smallest_fault=0.12),
    )
    return decision(found, script.task.experiment, run, canary)


@pytest.mark.parametrize(
    ("fault", "caution"), [({"advantage": 0.09}, "above the ceiling"), ({"canary_epsilon": 2}, "broken")]
)
def test_a_contradicted_guarantee_withdraws_the_recommendation(fault, caution):
    said = words(**fault)
    assert said.in_doubt
    assert said.headline.startswith("Do not rely on ε = 0.7")
    assert caution in said.cautions[0]


def test_an_exposed_class_is_named_although_the_limits_are_met():
    said = words(advantage=0.075, canary_epsilon=0.5, exposed=("rare",))
    assert not said.in_doubt
    assert said.headline.startswith("Use ε = 0.7")
    [caution] = said.cautions
    assert "“rare”" in caution


def test_the_command_names_the_file_and_not_the_title_it_was_given(lab, run, spreadsheet):
    assert shlex.split(rerun_command(lab, run, None, 20))[2] == spreadsheet.name


def test_the_command_keeps_a_choice_of_no_person_column(lab, run):
    assert "--person=none" in shlex.split(rerun_command(lab, run, None, 20))
