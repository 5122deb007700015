import shlex

import pytest

from epsilon_lab.engine.canary.results import CanaryResult, Trace
from epsilon_lab.engine.explore.findings import Findings
from epsilon_lab.engine.ledger.book import Book
from epsilon_lab.engine.ledger.entries import Cap, Entry
from epsilon_lab.engine.report.approval import SignOff, approval
from epsilon_lab.engine.report.brief import Brief
from epsilon_lab.engine.report.command import rerun_command, train_command
from epsilon_lab.engine.report.words import decision
from epsilon_lab.engine.shipping.account import Account
from epsilon_lab.engine.shipping.training import training_hash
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
    assert shlex.split(rerun_command(lab, Brief(run)))[2] == spreadsheet.name


def test_the_command_keeps_a_choice_of_no_person_column(lab, run):
    assert "--person=none" in shlex.split(rerun_command(lab, Brief(run)))


def test_what_the_ledger_holds_counts_against_the_limit_and_names_the_shipped_model(lab, run):
    budget, book = run.calibration.run(lab), Book.of(lab)
    limit = 1.5 * budget.advantage_ceiling

    def enter(name, **fields):
        with book.charging(Entry(table="t", epsilon=1, budget=budget, release=name, marks=None, **fields)):
            return Account.of(lab, run.vary(seed=1000), budget)

    account = enter("ours", kind="model", trained=training_hash(run))
    assert approval(run, account, 2, SignOff()).model_hashes == ("ours",)
    assert (account.total(1).epsilon, account.cautions(2, limit)) == (budget.epsilon_spent, [])
    account = enter("theirs", kind="model", trained=training_hash(run.vary(clip=2)))
    assert (len(account.shipped), account.cautions(1, limit)) == (1, [])
    assert "1 other entry" in account.cautions(2, limit)[0] and "over your limit" in account.cautions(2, limit)[0]
    book.set_cap(Cap(epsilon=1.5))
    assert "cap of ε = 1.5" in Account.of(lab, run, budget).cautions(2, None)[0]


def test_the_training_command_is_for_the_size_that_was_decided_on(lab, run):
    assert "--train-size=800" in train_command(lab, run) and "--epsilon=1" in train_command(lab, run)
    assert "--train-size" not in train_command(lab, run.vary(train_size=1600))
