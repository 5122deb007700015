import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from epsilon_lab.engine.attacks.results import Breakdown, ClassResult, GroupResult
from epsilon_lab.engine.attacks.sentences import cost_sentence
from epsilon_lab.engine.measures.gauges import measure_for
from epsilon_lab.engine.training import utility as module
from epsilon_lab.engine.training.baselines import Baseline
from epsilon_lab.engine.training.group_costs import cost_by_class, cost_by_group
from epsilon_lab.engine.training.held_out import ScoredRows
from epsilon_lab.engine.training.outputs import Outputs


def measure_utility(model, baseline, measure):
    baseline = Baseline("Made up", ScoredRows.held_out(baseline))
    return module.measure_utility(model, baseline, baseline, measure, ["no", "yes", "maybe"][: model.logits.shape[1]])


def outputs(labels, scores, people=None):
    logits = np.column_stack([np.zeros(len(labels)), scores]).astype(np.float32)
    rows = np.arange(len(labels))
    return Outputs(rows=rows, labels=labels, member=rows < 4, logits=logits, people=people)


def sample(seed, share, rows=2000):
    rng = np.random.default_rng(seed)
    labels = (rng.random(rows) < share).astype(int)
    good = 2 * labels - 1 + rng.normal(size=rows)
    return labels, good + rng.normal(size=rows), good


@pytest.mark.parametrize(("share", "measure"), [(0.05, "auc"), (0.45, "accuracy")])
def test_a_constant_model_keeps_nothing(share, measure):
    labels, _, good = sample(0, share)
    utility = measure_utility(outputs(labels, np.full(2000, -1)), outputs(labels, good), measure)
    assert utility.accuracy.value == utility.majority_accuracy
    assert (utility.kept.value, utility.kept.low, utility.balanced_accuracy) == (0, 0, 0.5)


def test_nothing_is_kept_of_a_baseline_that_only_guesses():
    labels, *_ = sample(0, 0.5)
    guess = outputs(labels, np.ones(2000))
    assert measure_utility(guess, guess, "accuracy").kept is None


def test_kept_is_the_share_of_the_gain_over_guessing():
    labels, rows = np.repeat([0, 0, 1, 2], [4, 5430, 2500, 2070]), np.arange(10_004)

    def right_on(count):
        logits = np.eye(3, dtype=np.float32)[np.where(rows < 4 + count, labels, 0)]
        return Outputs(rows=rows, labels=labels, member=rows < 4, logits=logits)

    assert measure_utility(right_on(5760), right_on(5920), "accuracy").kept.value == pytest.approx(33 / 49)


@pytest.mark.parametrize("measure", ["accuracy", "auc"])
def test_a_person_with_many_rows_counts_once(measure):
    labels, worse, good = sample(0, 0.4)
    people = np.append(np.arange(2000), [1999] * 5000)
    once = measure_utility(outputs(labels, worse), outputs(labels, good), measure)
    many = measure_utility(*(outputs(labels[people], each[people], people) for each in (worse, good)), measure)
    assert [*dict(many.kept).values(), many.accuracy.low] == pytest.approx(
        [*dict(once.kept).values(), once.accuracy.low], abs=1e-4
    )


def test_harm_to_a_group_shows_although_both_models_always_say_no():
    labels, worse, good = sample(0, 0.11, 6000)
    groups = [np.arange(3996), np.arange(3996, 5996)]
    model, baseline = outputs(labels, np.append(good[:4000], worse[4000:] - 1.5) - 20), outputs(labels, good - 20)

    compared = ScoredRows.held_out(model), ScoredRows.held_out(baseline)

    def sentence(measure):
        named = (ClassResult(label=name, members=0, non_members=9) for name in ("spared", "harmed"))
        used, costs = cost_by_group(*compared, measure, groups)
        found = [GroupResult(leakage=group, cost=cost) for group, cost in zip(named, costs, strict=True)]
        return cost_sentence(Breakdown(measure=used, groups=found, max_chance=0, worst=None), "group", with_dp=True)

    assert sentence("accuracy").startswith("No group")
    assert sentence(measure_for(np.bincount(labels), amount=False)).startswith(
        "The clearest loss is for the group “harmed”"
    )
    assert cost_by_class(*compared, "auc")[1][1].score.value == pytest.approx(
        roc_auc_score(labels[4:], model.logits[4:, 1])
    )


def test_a_rare_outcome_is_measured_by_what_is_caught_among_the_highest_ranked():
    labels, worse, good = sample(0, 0.11, 6000)
    caught = measure_utility(outputs(labels, worse - 20), outputs(labels, good - 20), "auc").caught
    cases = labels[4:].sum()
    expected = [labels[4:][np.argsort(-scores[4:])[:cases]].mean() for scores in (worse, good)]
    assert [caught.share.value, caught.no_dp_share.value] == pytest.approx(expected)
    guessed = measure_utility(outputs(labels, np.zeros(6000)), outputs(labels, good), "auc").caught
    assert (guessed.outcome, guessed.share.value) == ("yes", pytest.approx(guessed.highest))


def test_agrees_with_scikit_learn():
    labels, worse, good = sample(1, 0.1)
    utility = measure_utility(outputs(labels, worse), outputs(labels, good), "auc")
    assert utility.auc.value == pytest.approx(roc_auc_score(labels[4:], worse[4:]))
    assert utility.balanced_accuracy == pytest.approx(balanced_accuracy_score(labels[4:], worse[4:] > 0))


@pytest.mark.parametrize(("share", "measure"), [(0.2, "auc"), (0.45, "accuracy")])
@pytest.mark.parametrize("copies", [1, 4])
def test_the_interval_of_the_share_kept_covers_the_truth(share, measure, copies):
    def kept(seed, rows):
        labels, worse, good = (np.repeat(values, copies) for values in sample(seed, share, rows))
        people = np.arange(len(labels)) // copies if copies > 1 else None
        return measure_utility(outputs(labels, worse, people), outputs(labels, good, people), measure).kept

    trials = [kept(seed, 800) for seed in range(200)]
    truth = np.mean([trial.value for trial in trials])
    assert 0.9 <= np.mean([trial.low <= truth <= trial.high for trial in trials]) <= 0.99
