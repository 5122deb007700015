"""The first screen of an audit, the example, and what a page needs of a new attack."""

import re

import numpy as np
import pandas as pd
import pytest

from epsilon_lab.engine.attacks.attack import Attack
from epsilon_lab.engine.attacks.direct import Models
from epsilon_lab.engine.attacks.registry import ATTACKS
from epsilon_lab.engine.attacks.results import ClassResult
from epsilon_lab.engine.attacks.sentences import exposure_sentence
from epsilon_lab.engine.attacks.worst import caveat, leaks, worst_sentence
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.task import InMemory
from epsilon_lab.engine.own_model.example import AuditExample
from epsilon_lab.engine.own_model.tasks import mark_as_predictions, predictions_in
from epsilon_lab.engine.own_model.words import cheapest_remedy, plain_headline
from epsilon_lab.engine.records import Interval
from epsilon_lab.engine.tables.uploads import store_upload
from epsilon_lab.engine.training.outputs import Outputs
from epsilon_lab.ui.audit import plots
from support.attack_cases import audit_files

ROW = np.arange(2000)


def leakage_of(boost):
    """`boost` is what a row's logit gains if it is a member."""
    logits = np.random.default_rng(0).normal(1, 1, 2000) + boost * (ROW % 2)
    rare = ROW % 20 < 2
    rows = pd.DataFrame(
        {"member": ROW % 2, "label": np.where(rare, "yes", "no"), "logit_yes": np.where(rare, logits, -logits)}
    )
    return audit_files(rows.to_csv(index=False)).leakage


def test_the_sentence_gives_the_two_rates_behind_the_worst_bar():
    found = leakage_of(3 * (ROW % 20 < 2))
    everyone, rare = leaks(found)
    assert (everyone.advantage, rare.title) == (found.headline.advantage.value, "The class “yes”")
    said = re.fullmatch(
        r"Leak detected, worst in the class “yes”: .* (\d+) of every 100 such records .* against (\d+) of 100 .*",
        worst_sentence(found),
    )
    assert int(said[1]) - int(said[2]) == round(100 * rare.advantage) > 60
    assert "class" not in worst_sentence(found, ceiling=0.5) and "pass it by luck" in caveat(found, ceiling=0.5)
    assert "check the trainer" in caveat(found.replace(above_ceiling=True), ceiling=0.01) and not caveat(found)


def test_a_leak_that_everyone_shares_names_no_group():
    assert worst_sentence(leakage_of(1)).startswith("Leak detected: an attacker picks out")


def test_a_failed_attack_comes_with_its_caveat():
    found = leakage_of(0)
    assert worst_sentence(found).startswith("No leak detected") and caveat(found).startswith("A stronger attack might")


def test_the_example_ends_in_its_worst_leak_and_a_remedy():
    found = InMemory().compute(AuditExample(patients=600, remedies=True))
    assert plain_headline(found).startswith("Leak detected, worst in the class “readmitted”")
    assert cheapest_remedy(found, 0.1).startswith("The cheapest remedy: ")


def test_refused_predictions_are_still_known_as_predictions(tmp_path):
    lab = Lab(tmp_path)
    table, refused = (store_upload(lab, "file.csv", content) for content in (b"a,b\n1,2\n", b"member\n1\n"))
    mark_as_predictions(lab, refused)
    assert predictions_in(lab) == {refused.digest} != {table.digest}


@pytest.mark.parametrize("shadows", [0, 2])
def test_an_attack_that_is_added_by_the_recipe_is_run_and_drawn(shadows, monkeypatch):
    def above_usual(evidence):
        return evidence.target.odds - evidence.target.references.mean(axis=0)

    monkeypatch.setitem(ATTACKS, "new", Attack("new", "New", "Subtracts the shadows' mean.", from_evidence=above_usual))
    easy, members = np.random.default_rng(0).normal(0, 9, 2000), (ROW % 2 == 0, ROW % 4 < 2, ROW % 4 >= 2)
    target, *others = (
        Outputs(rows=ROW, labels=0 * ROW, member=each, logits=np.column_stack([easy + each, 0 * ROW]))
        for each in members
    )
    found = Models(target, ("a", "b"), others[:shadows], shadows).attack()
    if shadows:
        assert found.attacks["new"].advantage.value > 0.9
        assert "New" in [trace.name for trace in plots.roc_figure(found, []).data]
    else:
        assert "shadow model" in found.not_run["new"]


def test_a_class_whose_place_on_the_chance_band_belies_its_verdict_is_explained():
    def group(label, advantage, exposed):
        lead = Interval(value=advantage, low=advantage - 0.1, high=advantage + 0.1)
        return ClassResult(label=label, members=50, non_members=50, advantage=lead, exposed=exposed)

    clear, lucky, large = group("clear", 0.5, True), group("lucky", 0.21, False), group("large", 0.1, True)
    assert exposure_sentence([clear], 0.2) == "Exposed beyond chance: “clear”."
    assert "yet not shown to be exposed: “lucky”. Luck passes" in exposure_sentence([clear, lucky], 0.2)
    assert exposure_sentence([large], 0.2).endswith("a large one can be exposed inside it.")
