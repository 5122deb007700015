"""The search's logic, on results that are scripted instead of trained."""

import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import t

from epsilon_lab.engine.attacks.results import ExposedGroup
from epsilon_lab.engine.decision.results import Limits
from epsilon_lab.engine.decision.search import Recommend
from epsilon_lab.engine.decision.trials import EPSILONS
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.settings import Settings
from support.made_up_data import Blobs
from support.scripted_search import Script, card, rising


def test_a_limit_within_the_ceiling_is_proven_without_any_attack():
    script = Script()
    found = script.search(0.1, 0.9)
    assert (found.epsilon, found.outcome, script.attacks) == (0.7, "proven", [])
    assert len(found.trials) <= 20
    assert (found.evidence.stage, found.evidence.epsilon) == ("confirmation", 0.7)
    assert found.evidence.settings.seed != found.settings.seed == 0


def test_a_users_table_is_decided_for_everyone_and_measured_on_as_many_as_can_be():
    script, own = Script(advantage=0.015), card(100_000).replace(source=Blobs())
    found = script.search(0.005, 0.9, data=own)
    assert (found.evidence.settings.train_size, found.evidence.epsilon) == (100_000, 0.07)
    sizes = {
        (type(task).__name__, task.experiment.recipe.train_size) for task in script.made if hasattr(task, "experiment")
    }
    assert sizes == {("MeasureUtility", 90_000), ("FullAttack", 50_000)}
    assert {trial.budget.schedule.people for trial in found.trials} == {100_000}
    assert script.search(1, 0.9, data=own, train_size=10_000).epsilon == script.search(1, 0.9, 100_000).epsilon == 0.7


def test_the_leakage_limit_is_for_all_the_models_together_and_only_proof_counts():
    script = Script()
    assert (script.search(0.1, 0.9, models=2).epsilon, "all 2 models together" in script.reason) == (0.7, True)
    found = script.search(0.1, 0.9, models=12, accept="observed")
    assert (found.outcome, found.epsilon, found.most_models, script.attacks) == ("too many", None, 2, [])
    assert "12 models together could leak 23.9 points" in script.reason and "proven for 2 models" in script.reason
    assert found.largest_proven.epsilon == 0.2
    assert script.search(0.1, found.proven_kept, models=12).outcome == "proven"
    assert script.search(0.239, 0.9, models=12).outcome == "proven"


def test_the_limit_can_be_on_accuracy_itself():
    script = Script()
    assert script.search(1, 0.84, on="accuracy").epsilon == 1
    assert "in accuracy; you asked for 84%" in script.reason
    assert Script(lambda run: 0.0).search(1, 0.05, on="accuracy").outcome == "inaccurate"
    with pytest.raises(InputError, match="AUC needs two classes"):
        script.search(1, 0.9, on="auc")


def test_accuracy_is_judged_on_the_lower_end():
    assert Script(half=0.0).search(1, 0.89).epsilon == 0.5
    assert Script(half=0.04).search(1, 0.89).epsilon == 1


def test_above_the_ceiling_one_full_attack_on_the_fresh_run_counts_only_if_accepted():
    script = Script(advantage=0.015)
    found = script.search(0.03, 0.9)
    assert (found.epsilon, found.outcome, found.observed.epsilon) == (None, "unproven", 0.7)
    assert "At ε = 0.7 our attacks stayed within yours, but a better one could reach 7.0 points" in script.reason
    found = script.search(0.03, 0.9, accept="observed")
    assert (found.epsilon, found.outcome) == (0.7, "observed")
    assert "only observed, not proven" in script.reason
    [attack] = script.attacks
    assert attack.experiment.settings == found.evidence.settings
    assert "combined" in attack.runnable


@pytest.mark.parametrize(("advantage", "limit"), [(0.025, 0.03), (0.2, 0.03), (-0.008, 0.005)])
def test_leakage_is_judged_on_the_upper_end_and_an_unlucky_attack_earns_nothing(advantage, limit):
    script = Script(advantage=advantage)
    found = script.search(limit, 0.9, accept="observed")
    assert (found.epsilon, found.outcome, len(script.attacks)) == (None, "leaks", 1)


def test_a_chosen_group_over_the_limit_is_enough_to_fail():
    script = Script(hot_spot=ExposedGroup(column="Ward", label="night", advantage=0.2, at_least=0.04))
    assert script.search(0.03, 0.9, accept="observed").outcome == "observed"
    assert script.search(0.03, 0.9, accept="observed", groups=["ward"]).outcome == "leaks"
    assert "“night” of “Ward”" in script.reason


@settings(max_examples=15)
@given(st.integers(0, 2**32), st.floats(0.005, 0.06), st.floats(0.85, 1), st.sampled_from([20_000, 200_000]))
def test_whatever_the_noise_every_measured_remedy_works_when_followed(seed, most, least, rows):
    random = np.random.default_rng(seed)
    script = Script(lambda run: max(rising(run) + random.normal(0, 0.04), 0.02), advantage=random.uniform(0, 0.05))
    found, said = script.search(most, least, rows), script.reason
    assert found.epsilon or "Accept less usefulness" in said or "may not help" in said
    for percent in re.findall(r"Accept less usefulness. A limit of ([\d.]+)%", said):
        assert script.search(most, round(float(percent) / 100, 10), rows).outcome == "proven"
    for points in re.findall(r"a limit of ([\d.]+) points would be proven", said):
        assert script.search(float(points) / 100, least, rows).outcome == "proven"
    for points in re.findall(r"one of ([\d.]+) would be met as observed", said):
        assert script.search(float(points) / 100, least, rows, accept="observed").epsilon
    if "Train on more" in said:
        assert script.search(most, least, rows, train_size=found.more_rows.train_size).outcome == "proven"


def test_a_lucky_model_is_caught_by_the_fresh_run():
    def lucky(run):
        return 0.99 if (run.settings.epsilon, run.settings.seed) == (0.1, 0) else rising(run)

    script = Script(lucky)
    found = script.search(0.1, 0.9)
    assert found.epsilon == 0.7
    assert "ruled out 1 smaller value of ε" in script.reason
    assert [(each.epsilon, each.runs) for each in found.confirmations] == [(0.1, 2), (0.7, 8)]
    assert len({trial.settings.seed for trial in found.trials}) == 9


def test_fresh_runs_that_all_pass_but_scatter_widely_are_not_trusted():
    def scattered(run):
        return (0.92, 1.0)[run.settings.seed % 2] if run.settings.epsilon == 0.3 else rising(run)

    found = Script(scattered).search(0.1, 0.9)
    assert found.epsilon == 0.7
    assert found.confirmations[0].least_kept == pytest.approx(0.96 - t.ppf(0.95, 7) * 0.04276 * 1.125**0.5, abs=1e-3)


def test_noise_that_spoils_only_some_runs_is_caught():
    def spoilt_once(run):
        return (0.5 if run.settings.seed == 1006 else 0.99) if run.settings.epsilon == 0.3 else rising(run)

    assert Script(spoilt_once).search(0.1, 0.9).epsilon == 0.7


def test_nothing_is_recommended_if_no_fresh_run_agrees():
    found = Script(lambda run: 0.5 if run.settings.seed else 0.99).search(1, 0.9)
    assert (found.epsilon, found.outcome) == (None, "unconfirmed")
    assert len(found.confirmations) == 8


@pytest.mark.parametrize("poor", [(1,), (3, 10, 30, 100, 1000), (1, 10)])
def test_accuracy_that_dips_or_falls_again_does_not_mislead_it(poor):
    found = Script(lambda run: 0.5 if run.settings.epsilon in poor else rising(run)).search(1, 0.9)
    assert found.epsilon == 0.7


@pytest.mark.parametrize(("better", "words"), [({"clip": 3}, "clip norm of 3"), ({"recipe": "classic"}, "classic")])
def test_other_settings_are_taken_if_they_allow_a_smaller_epsilon(better, words):
    def kept(run):
        helps = run.settings.replace(**better) == run.settings
        return 0.95 if run.settings.epsilon >= (0.15 if helps else 0.7) else 0.5

    script = Script(kept)
    assert script.search(1, 0.9).settings == Settings(epsilon=0.15, **better)
    assert words in script.reason


def test_a_model_that_learns_nothing_ends_the_search_at_once():
    found = Script(lambda run: None).search(1, 0)
    assert (found.epsilon, found.outcome, len(found.trials)) == (None, "unlearnable", 4)


def test_a_model_that_only_guesses_meets_no_limit():
    assert Script(lambda run: 0.0, half=0).search(1, 0).outcome == "inaccurate"


def test_rows_beyond_the_data_are_labelled_as_extrapolated():
    script = Script(advantage=0.2)
    found = script.search(0.021, 0.9)
    assert (found.more_rows.basis, found.more_rows.epsilon, found.largest_proven.epsilon) == ("extrapolated", 0.2, 0.2)
    assert found.more_rows.rows_per_class == 3500
    assert "Extrapolated, not measured: with roughly 35,000 training rows (now 10,000)" in script.reason
    assert "about 700 rows in the smallest class, “a” (now 200)" in script.reason


def test_rows_that_the_data_has_to_spare_are_measured():
    script = Script(advantage=0.2)
    found = script.search(0.021, 0.9, rows=200_000)
    assert (found.more_rows.basis, found.more_rows.train_size) == ("measured", 35_000)
    assert sum(trial.settings.train_size == 35_000 for trial in found.trials) == 9
    script = Script(lambda run: rising(run.vary(train_size=10_000)), advantage=0.2)
    assert script.search(0.021, 0.9, rows=200_000).more_rows.basis == "too few"


def test_no_rows_are_promised_for_an_accuracy_that_no_run_came_near():
    script = Script(lambda run: 0.8 * rising(run))
    assert script.search(0.021, 0.9).more_rows.kept < 0.8
    assert "No run suggests that more is within reach" in script.reason


def test_it_resumes_from_what_is_stored_and_ignores_the_epsilon_it_was_given():
    script = Script()
    found, first = script.search(0.1, 0.9), script.task
    lost = script.made[-1]
    del script.by_key[lost.key]
    script.made.clear()
    assert script.search(0.1, 0.9, epsilon=None) == found
    assert (script.made, script.task.key) == ([lost], first.key)


def test_what_cannot_support_a_recommendation_is_refused():
    limits = Limits(max_advantage=0.1, min_utility=0.9)
    with pytest.raises(InputError, match="cannot be trained with DP"):
        Recommend.of(Experiment(data=card(100), settings=Settings(model="forest")), limits)
    with pytest.raises(InputError, match="Shadows cannot be 1"):
        Recommend.of(Experiment(data=card(100)), limits, shadows=1)


@given(st.integers(0, 2**32), st.floats(0, 0.3), st.floats(0.5, 1), st.sampled_from([20_000, 60_000]))
def test_whatever_the_noise_a_recommendation_met_its_limits_in_every_run(seed, most, least, rows):
    random = np.random.default_rng(seed)
    script = Script(lambda run: max(rising(run) + random.normal(0, 0.04), 0.02), advantage=random.uniform(0, 0.05))
    found = script.search(most, least, rows, accept="observed")
    assert len(script.attacks) <= 1
    passed = [trial for trial in found.trials if trial.utility.kept.low >= least]
    if found.epsilon is None:
        assert script.reason.startswith("No ε fits")
        assert not found.more_rows or 10_000 < found.more_rows.train_size < math.inf
        return
    assert found.epsilon in EPSILONS
    assert found.settings in [trial.settings for trial in passed]
    assert sum(trial.stage == "confirmation" and trial.epsilon == found.epsilon for trial in passed) == 8
    bound = found.evidence.budget.advantage_ceiling if found.outcome == "proven" else found.evidence.advantage.high
    assert bound <= most
