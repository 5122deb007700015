"""The one rule for a leakage limit, on made-up outputs whose leak is known."""

import numpy as np
import pytest
from scipy.stats import norm

from epsilon_lab.engine.attacks.leakage import assess
from epsilon_lab.engine.attacks.limits import judge
from epsilon_lab.engine.attacks.results import Scores
from epsilon_lab.engine.attacks.sentences import leakage_sentence
from epsilon_lab.engine.data.dataset import Grouping
from epsilon_lab.engine.errors import InputError
from support.model_outputs import World, attack_outputs, from_odds


def shift_for(advantage):
    """Between two normal laws."""
    return 2 * norm.ppf((1 + advantage) / 2)


def audit(odds, member, people=None, labels=None, groupings=()):
    return attack_outputs(from_odds(odds, member, people, labels), ["no", "yes"], groupings)


@pytest.mark.parametrize("attacks", [["kmeans"], ["loss"], ["lira"]])
def test_people_are_judged_on_all_their_rows_together(attacks):
    people = np.arange(40_000) // 10
    member = people % 2 == 0
    odds = np.random.default_rng(0).normal(size=40_000) + shift_for(0.06) * member
    by_row, by_person = (
        assess(from_odds(odds, member, whose), "ab", attacks, {"lira": Scores(target=odds)}, extent="full")
        for whose in (None, people)
    )
    truth = 2 * norm.cdf(shift_for(0.06) * np.sqrt(10) / 2) - 1
    assert by_person.headline.unit == "person"
    assert by_person.headline.advantage.low < truth < by_person.headline.advantage.high
    assert (judge(0.1, by_row).status, judge(0.1, by_person).status) == ("observed", "over")


@pytest.mark.parametrize("attacks", [["kmeans"], ["kmeans", "loss"]])
@pytest.mark.parametrize("level", [-3, 3])
def test_one_member_with_most_of_the_rows_neither_fakes_a_leak_nor_hides_one(attacks, level):
    people = np.append(np.arange(20_000) // 4, [5000] * 50_000)
    member, usual = people % 2 == 0, np.random.default_rng(1).normal(size=5001)
    usual[-1] = level
    clean, leaky = (
        assess(from_odds(usual[people] + shift * member, member, people), "ab", attacks, extent="full")
        for shift in (0, shift_for(0.12))
    )
    assert not clean.leak_detected and judge(0.07, clean).passed
    assert all(abs(attack.advantage.value) < 0.04 for attack in clean.attacks.values())
    assert judge(0.05, leaky).status == "over"


def test_a_few_members_memorised_outright_fail_a_limit_that_the_average_meets():
    member, odds = np.arange(20_000) < 10_000, np.random.default_rng(0).normal(size=20_000)
    odds[:400] += 20
    leakage = audit(odds, member)
    assert leakage.headline.advantage.high < 0.1
    assert judge(0.1, leakage).status == "over"
    assert "flags only 1 in 1,000 non-members finds 40 in 1,000 members" in leakage_sentence(leakage)


def test_a_rare_class_over_the_limit_fails_it_and_is_named():
    rare, member = np.arange(20_000) < 1400, np.arange(20_000) % 2 == 0
    random = np.random.default_rng(0)
    odds = np.where(rare, random.normal(size=20_000) + shift_for(0.33) * (member - 1), random.normal(size=20_000))
    leakage = audit(odds + 0.1 * member * ~rare, member, labels=rare)
    assert leakage.headline.advantage.high < 0.1
    assert judge(0.1, leakage).status == "over"
    assert "In the class “yes” leakage reaches 3" in judge(0.1, leakage).reason
    assert "“yes”" in leakage_sentence(leakage)
    assert judge(judge(0.1, leakage).lowest_limit, leakage).passed


def test_a_group_over_the_limit_fails_it_once_it_is_chosen():
    small, member = np.arange(20_000) < 600, np.arange(20_000) % 2 == 0
    odds = np.random.default_rng(0).normal(size=20_000) - 1.5 * (small & ~member)
    wards = Grouping(name="ward", values=("day", "night"), codes=small.astype(int))
    assert judge(0.1, audit(odds, member)).passed
    assert "“night” of “ward”" in judge(0.1, audit(odds, member, groupings=[wards])).reason


def test_a_model_just_within_the_limit_everywhere_is_rarely_called_over_it():
    member, labels = np.arange(4000) % 2 == 0, np.arange(4000) < 1000
    wards = Grouping(name="ward", values=tuple("abcde"), codes=np.arange(4000) % 5)
    over = 0
    for seed in range(100):
        odds = np.random.default_rng(seed).normal(size=4000) + shift_for(0.1) * member
        over += any(spot.at_least > 0.1 for spot in audit(odds, member, labels=labels, groupings=[wards]).hot_spots)
    assert over <= 5


@pytest.mark.parametrize("rows_per_person", [1, 8])
def test_sides_with_other_mixes_of_classes_are_compared_within_classes(rows_per_person):
    clean, leaky = (
        World(classes=2, rows=12_000, boost=boost, rows_per_person=rows_per_person, unequal_mixes=True).model()
        for boost in (0, 1)
    )
    assert assess(clean, "ab", ["loss"], extent="full").headline.advantage.low > 0.2
    assert not attack_outputs(clean, "ab").leak_detected
    assert judge(0.1, attack_outputs(leaky, "ab")).status == "over"


def test_members_of_a_class_without_non_members_count_against_the_limit():
    member, labels = np.arange(20_000) < 10_000, np.arange(20_000) < 2000
    leakage = audit(np.random.default_rng(0).normal(size=20_000) + 5 * labels, member, labels=labels)
    assert (leakage.leak_detected, leakage.uncompared) == (False, 0.2)
    assert (judge(0.2, leakage).passed, judge(0.25, leakage).passed) == (False, True)
    with pytest.raises(InputError, match="no class in common"):
        audit(np.arange(100.0), np.arange(100) < 50, labels=np.arange(100) < 50)


def test_too_few_rows_are_called_that_and_pass_no_limit():
    member = np.arange(50) < 25
    leakage = audit(np.random.default_rng(0).normal(size=50) + shift_for(0.15) * member, member)
    assert leakage_sentence(leakage) == "Too few rows to tell: a leak of under 51 points could go unseen."
    assert judge(0.9, leakage).status == "too few rows"


def test_the_smallest_visible_leak_is_seen_about_four_times_in_five():
    member = np.arange(1000) < 500
    size = audit(np.arange(1000.0) % 2, member).smallest_visible_leak
    random = np.random.default_rng(0)
    seen = [audit(1.0 * (random.random(1000) < 0.5 + size * (member - 0.5)), member).leak_detected for _ in range(100)]
    assert 0.7 <= np.mean(seen) <= 0.95


def test_no_attack_stands_above_the_headline_whose_band_allows_for_the_choice():
    random, member, above = np.random.default_rng(0), np.arange(600) % 2 == 0, []
    for _ in range(150):
        scores = {name: Scores(target=random.normal(size=600)) for name in ("shokri", "lira", "rmia", "combined")}
        leakage = assess(from_odds(np.zeros(600), member), "ab", list(scores), scores, extent="full")
        headline, attacks = leakage.headline, leakage.attacks.values()
        assert headline.advantage.value == max(attack.advantage.value for attack in attacks)
        assert headline.advantage.value == leakage.attacks[headline.name].advantage.value
        above.append([headline.advantage.value > band + 1e-9 for band in (headline.chance, next(iter(attacks)).chance)])
    allowed_for, ignored = np.mean(above, axis=0)
    assert allowed_for <= 0.07 < ignored


def test_only_a_whole_attack_can_pass_and_only_the_average_can_void_a_proof():
    member = np.arange(4000) % 2 == 0
    quiet, leaky = (audit(np.random.default_rng(0).normal(size=4000) + shift * member, member) for shift in (0, 1))
    assert [judge(0.1, quiet.replace(extent=each)).status for each in ("quick", "partial", "full")] == [
        "partial",
        "partial",
        "observed",
    ]
    assert [judge(0.01, quiet, ceiling).status for ceiling in (0.01, 0.011)] == ["proven", "too few rows"]
    assert judge(0.1, leaky, ceiling=0.05).status == "over"
