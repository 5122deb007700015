import json

import numpy as np
import pytest
from scipy.special import expit

from epsilon_lab.engine.canary.audit import CanaryAudit
from epsilon_lab.engine.canary.guesses import best_bound, lowest_epsilon
from epsilon_lab.engine.canary.trace import Prediction, judge
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.task import InMemory
from epsilon_lab.engine.privacy.plan import Plan
from epsilon_lab.engine.privacy.stream import SecureStream
from support.faulty_trainers import FAULTS, faulty_table_trainer, faulty_trainer
from support.made_up_data import experiment_on
from support.made_up_tables import Loans


@pytest.fixture(scope="module")
def lab():
    return InMemory()


@pytest.fixture
def audit(lab, monkeypatch):
    monkeypatch.setattr("epsilon_lab.engine.canary.audit.SecureStream", lambda: SecureStream(bytes(16)))

    def run(rows_per_person=1, *, amount=False, **settings):
        settings = settings if "model" in settings else {"hidden": (8,), **settings}
        experiment = experiment_on(lab, rows_per_person, **settings)
        if amount:
            experiment = experiment.replace(data=lab.compute(Describe(source=Loans(people=600, classes=0))))
        task = CanaryAudit(experiment=experiment)
        for need in task.needs(lab):
            lab.compute(need)
        return task.run(lab)

    return run


@pytest.mark.parametrize("settings", [{}, {"rows_per_person": 3}, {"microbatches": 37}], ids=str)
def test_a_sound_trainer_leaves_the_predicted_trace(audit, settings):
    result = audit(epsilon=3, **settings)
    assert result.trace.found == pytest.approx(1, abs=0.08)
    assert 0 < result.empirical_epsilon < result.claimed_epsilon <= 3
    assert not result.exceeds_claim
    assert "no fault" in result.verdict and f"Had {result.trace.fault_percent} of the noise" in result.verdict


@pytest.mark.parametrize("epsilon", [1, 20])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_trainer_is_caught(audit, fault, epsilon):
    with faulty_trainer(**FAULTS[fault]):
        result = audit(epsilon=epsilon)
    assert result.exceeds_claim
    assert "broken" in result.verdict
    json.dumps(result.model_dump(), allow_nan=False)


@pytest.mark.parametrize(
    "settings", [{"epsilon": 1, "clip": 1e4}, {"epsilon": 20, "clip": 1e-6, "rows_per_person": 3}], ids=str
)
def test_the_table_models_trainer_leaves_the_predicted_trace(audit, settings):
    result = audit(model="tabular", **settings)
    assert result.trace.found == pytest.approx(1, abs=0.06)
    assert not result.exceeds_claim and "no fault" in result.verdict


@pytest.mark.parametrize("fault", [{"noise": 0.75}, {"noise": 0}, {"clip": 1e9}, {"rows_as_people": True}], ids=str)
def test_a_fault_in_the_table_models_trainer_is_caught(audit, fault):
    with faulty_table_trainer(**fault):
        assert audit(3, model="tabular", epsilon=20).exceeds_claim


@pytest.mark.parametrize(("faulty", "settings"), [(faulty_trainer, {}), (faulty_table_trainer, {"model": "tabular"})])
def test_both_trainers_are_audited_on_an_amount(audit, faulty, settings):
    sound = audit(amount=True, epsilon=3, **settings)
    assert sound.trace.found == pytest.approx(1, abs=0.08) and not sound.exceeds_claim
    for fault in ("half the noise", "no clipping"):
        with faulty(**FAULTS[fault]):
            assert audit(amount=True, epsilon=3, **settings).exceeds_claim


def test_drawing_rows_in_place_of_people_is_caught(audit):
    with faulty_trainer(rows_as_people=True):
        assert audit(3, epsilon=1).trace.found == pytest.approx(3, rel=0.1)


@pytest.mark.parametrize(("noise_kept", "by_guessing"), [(0.5, False), (0.1, True)])
def test_the_prediction_does_not_take_the_plans_word_for_the_noise(audit, monkeypatch, noise_kept, by_guessing):
    honest = Plan.noise_deviation.fget
    monkeypatch.setattr(Plan, "noise_deviation", property(lambda plan: noise_kept * honest(plan)))
    result = audit(epsilon=1)
    assert result.trace.found == pytest.approx(1 / noise_kept, rel=0.1)
    assert (result.exceeds_claim, result.empirical_epsilon > 1) == (True, by_guessing)


def test_a_trace_that_is_too_faint_is_no_clean_bill(audit):
    with faulty_trainer(noise=2):
        result = audit(epsilon=1)
    assert "cannot vouch" in result.verdict and not result.exceeds_claim
    assert result.trace.smallest_fault > 0.5
    assert judge(np.nan, np.full(999, np.nan), Prediction(100, 1)).smallest_fault == 1


@pytest.mark.parametrize("predicted", [Prediction(125, 2), Prediction(2, 0)], ids=["large epsilon", "tiny epsilon"])
def test_false_alarms_and_the_smallest_fault_are_as_stated(predicted):
    random = np.random.default_rng(0)

    def audits(noise, count):
        for _ in range(count):
            scores = random.normal(0, noise, 1000)
            yield judge(
                scores[0] + random.normal(predicted.mean, predicted.sampling_variance**0.5), scores[1:], predicted
            )

    sound = list(audits(1, 2000))
    assert sum(trace.too_plain for trace in sound) <= 7
    stated = np.median([trace.smallest_fault for trace in sound])
    assert np.mean([trace.too_plain for trace in audits(1 - stated, 600)]) == pytest.approx(0.95, abs=0.03)


def test_without_dp_there_is_nothing_to_audit(audit):
    with pytest.raises(InputError, match="no epsilon to audit"):
        audit(epsilon=None)


def test_without_delta_the_bound_is_a_binomial_limit():
    assert expit(lowest_epsilon(100, 100, 100, 0, 0.05)) == pytest.approx(0.05**0.01)
    assert lowest_epsilon(100, 100, 75, 1e-3, 0.05) < lowest_epsilon(100, 100, 75, 0, 0.05)
    assert lowest_epsilon(100, 100, 50, 0, 0.05) == 0


def test_randomised_response_is_bounded_closely_from_below():
    random, bounds = np.random.default_rng(0), []
    for _ in range(20):
        included = random.random(1000) < 0.5
        answers = included ^ (random.random(1000) > expit(1.0))
        bounds.append(best_bound(answers + random.random(1000) / 2, included, 1e-6).epsilon)
    assert np.median(bounds) > 0.7
    assert max(bounds) < 1
