import json

import numpy as np
import pytest
from scipy.special import log_softmax

from epsilon_lab.engine.attacks.kmeans import kmeans_views
from epsilon_lab.engine.attacks.sentences import leakage_sentence
from epsilon_lab.engine.attacks.worst import without_dp_sentence
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.measures.logits import log_odds
from epsilon_lab.engine.training.outputs import Outputs
from support.model_outputs import World, attack_outputs, from_odds


def pick(outputs, rows):
    return Outputs(
        rows=np.arange(len(rows)), **{name: getattr(outputs, name)[rows] for name in ("labels", "member", "logits")}
    )


@pytest.mark.parametrize("rows_per_person", [1, 5])
def test_without_a_leak_alarms_are_rare_and_intervals_cover(rows_per_person):
    found = []
    for seed in range(200):
        world = World(seed, classes=5, rows=300 * rows_per_person, rows_per_person=rows_per_person)
        found.append(attack_outputs(world.model(), world.names))
    headlines = [leakage.headline for leakage in found]
    assert np.mean([leakage.leak_detected for leakage in found]) <= 0.05
    assert 0.91 <= np.mean([one.advantage.low <= 0 <= one.advantage.high for one in headlines]) < 1
    assert 0.91 <= np.mean([one.max_class_advantage <= one.max_class_chance + 1e-9 for one in headlines]) <= 0.99


def test_one_leaky_class_among_a_hundred_is_found():
    world = World(classes=100, rows=20_000, boost=np.where(np.arange(100) == 37, 1.5, 0))
    leakage = attack_outputs(world.model(), world.names)
    assert leakage.leak_detected
    assert leakage.headline.exposed_classes == ("class 37",)


def test_a_few_sure_hits_are_a_leak_though_the_average_hides_them():
    random = np.random.default_rng(0)
    member, odds = np.arange(10_000) < 5000, np.tile(random.normal(size=5000), 2)
    odds[:50] = 9 + random.random(50)
    leakage = attack_outputs(from_odds(odds, member), ["a", "b"])
    assert leakage.attacks["loss"].auc.low < 0.5
    assert leakage.leak_detected


def test_unequal_groups_with_constant_scores_have_no_advantage():
    leakage = attack_outputs(from_odds(np.ones(1000), np.arange(1000) < 900), ["a", "b"])
    assert (leakage.members, leakage.non_members, leakage.leak_detected) == (900, 100, False)
    assert [attack.advantage.value for attack in leakage.attacks.values()] == [0, 0]
    assert leakage.attacks["loss"].auc.value == 0.5
    assert leakage.attacks["loss"].tpr_at_1pct_fpr.value == 0


def test_precision_is_a_half_by_chance_however_unequal_the_groups():
    odds = np.random.default_rng(0).normal(size=5000)
    precision = attack_outputs(from_odds(odds, np.arange(5000) < 4500), ["a", "b"]).attacks["kmeans"].precision
    assert precision.value == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("level", [50, 5000])
def test_saturated_outputs_are_still_told_apart(level):
    member = np.arange(1000) % 2 == 0
    odds = level + 10 * member + np.random.default_rng(0).normal(size=1000)
    leakage = attack_outputs(from_odds(odds, member), ["a", "b"])
    assert leakage.attacks["loss"].auc.value == 1
    assert min(attack.advantage.value for attack in leakage.attacks.values()) > 0.95


def test_probabilities_of_exactly_zero_and_one_give_finite_figures():
    member = np.arange(400) < 200
    wrong = ~member & (np.arange(400) % 2 == 0)
    logits = np.where(np.column_stack([wrong, ~wrong]), -np.inf, 0.0)
    with np.errstate(all="raise", under="ignore"):
        leakage = attack_outputs(
            Outputs(rows=np.arange(400), labels=np.zeros(400, int), member=member, logits=logits), "ab"
        )
    assert [attack.advantage.value for attack in leakage.attacks.values()] == [0.5, 0.5]
    json.dumps(leakage.model_dump(), allow_nan=False)


def test_small_and_absent_classes_show_too_few_rows():
    world = World(classes=4, rows=200, boost=3)
    rows = np.concatenate([np.flatnonzero(world.labels < 2), np.flatnonzero(world.labels == 2)[:1]])
    per_class = attack_outputs(pick(world.model(), rows), world.names).headline.per_class
    assert [(one.members + one.non_members, one.advantage is None) for one in per_class] == [
        (50, False),
        (50, False),
        (1, True),
        (0, True),
    ]


def test_the_order_of_rows_and_classes_does_not_matter():
    world = World(boost=0.5)
    target = world.model()
    other = pick(target, np.argsort(target.member))
    other = other.model_copy(update={"labels": 9 - other.labels, "logits": other.logits[:, ::-1]})
    first, second = attack_outputs(target, world.names), attack_outputs(other, world.names[::-1])
    for name, attack in first.attacks.items():
        assert dict(attack.advantage) == pytest.approx(dict(second.attacks[name].advantage))
        assert attack.per_class == second.attacks[name].per_class[::-1]


def test_too_few_non_members_are_refused():
    with pytest.raises(InputError, match="at least 5 members and 5 non-members"):
        attack_outputs(from_odds(np.arange(100.0), np.arange(100) < 97), ["a", "b"])


def test_log_odds_match_the_definition():
    target = World().model()
    own = log_softmax(target.logits.astype(float), axis=1)[np.arange(2000), target.labels]
    assert log_odds(target.logits, target.labels) == pytest.approx(own - np.log(-np.expm1(own)), abs=1e-5)


def test_every_view_flags_the_confident_cluster():
    confident = np.arange(200) % 4 == 0
    target = from_odds(np.where(confident, 6, -1) + 0.1 * np.random.default_rng(0).normal(size=200), confident)
    assert (kmeans_views(target.logits, target.labels) == confident).all()


def test_outputs_that_are_not_numbers_are_never_called_leak_free():
    with pytest.raises(InputError, match="not numbers"):
        attack_outputs(from_odds(np.append(np.arange(99.0), np.nan), np.arange(100) < 50), ["a", "b"])


def test_certain_predictions_leave_the_histogram_readable():
    odds = np.append(np.linspace(-3, 3, 150), [np.inf] * 50)
    histogram = attack_outputs(from_odds(odds, np.arange(200) % 2 == 0), ["a", "b"]).attacks["loss"].histogram
    assert histogram.edges[-1] < 3
    assert (sum(histogram.members), sum(histogram.non_members)) == (100, 100)


def test_the_sentence_sets_a_model_beside_its_twin_without_dp_only_if_that_leaks():
    quiet, leaky = (attack_outputs(world.model(), world.names) for world in (World(), World(boost=3)))
    alone = leakage_sentence(quiet)
    assert alone.startswith("No leak detected") and not without_dp_sentence(quiet)
    reached = f"{100 * leaky.headline.advantage.value:.1f}"
    assert without_dp_sentence(leaky) == f"Without DP the leak is {reached} points."
