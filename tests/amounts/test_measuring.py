"""Bands, errors and attacks, on made-up predictions of amounts."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import mean_absolute_error, r2_score

from epsilon_lab.engine.attacks.direct import Models
from epsilon_lab.engine.attacks.sentences import leakage_sentence
from epsilon_lab.engine.explore.verdict import utility_clause
from epsilon_lab.engine.measures.bands import Bands
from epsilon_lab.engine.measures.logits import log_odds
from epsilon_lab.engine.training.baselines import Baseline
from epsilon_lab.engine.training.group_costs import cost_by_class
from epsilon_lab.engine.training.held_out import ScoredRows
from epsilon_lab.engine.training.outputs import Outputs
from epsilon_lab.engine.training.utility import measure_utility
from support.costs import CostWorld
from support.model_outputs import attack_outputs


def outputs(amounts, predictions, people=None):
    """The first row stands for the training rows."""
    rows = np.arange(len(amounts))
    answers = np.broadcast_to(predictions, len(amounts))[:, None]
    return Outputs.of(answers, amounts, Bands.of(amounts), rows=rows, member=rows == 0, people=people)


def utility(amounts, predictions, without_dp, people=None):
    baseline = Baseline("", ScoredRows.held_out(outputs(amounts, without_dp, people)))
    return measure_utility(outputs(amounts, predictions, people), baseline, baseline, "r2", ())


@given(st.lists(st.floats(-1e30, 1e30, allow_subnormal=False), min_size=2).filter(lambda some: len(set(some)) > 1))
def test_any_amounts_have_bands_that_hold_the_smallest_and_the_largest(amounts):
    amounts = np.array(amounts)
    bands = Bands.of(amounts)
    assert bands.codes(amounts.min()) == 0 and bands.codes(amounts.max()) == len(bands.names) - 1
    closeness = log_odds(bands.logits(amounts, amounts[::-1]), bands.codes(amounts))
    assert closeness == pytest.approx(bands.closeness(amounts, amounts[::-1]), abs=1e-4)


def test_bands_have_round_edges_that_are_nobodys_own_amount():
    costs = np.random.default_rng(0).lognormal(6, 1, 5000)
    assert Bands.of(costs).names == ("up to 80", "80 to 200", "200 to 400", "400 to 800", "800 to 2,000", "over 2,000")
    assert Bands.of(np.repeat([0.0, 1, 2, 3, 4], [60, 25, 4, 9, 2])).names == ("up to 0", "1", "2 to 3", "over 3")
    assert not set(Bands.of(costs[:20]).edges) & set(costs)
    whose = np.append(np.arange(5000), [0] * 50_000)
    assert Bands.of(np.append(costs, [1234.56] * 50_000), whose).edges == Bands.of(costs).edges


@pytest.mark.parametrize("unit", [1e-20, 1, 1e20])
def test_the_figures_are_scikit_learns_with_people_weighing_equally(unit):
    random = np.random.default_rng(0)
    signal, people = random.normal(size=3000), random.zipf(1.1, 3000)
    amounts, own, best = (unit * (signal + spread * random.normal(size=3000) - 7) for spread in (1, 0.5, 0))
    found = utility(amounts, own, best, people)
    _, whose, rows = np.unique(people[1:], return_inverse=True, return_counts=True)
    r2, no_dp_r2 = (r2_score(amounts[1:], each[1:], sample_weight=1 / rows[whose]) for each in (own, best))
    error = mean_absolute_error(amounts[1:], own[1:], sample_weight=1 / rows[whose])
    assert (found.r2.value, found.no_dp_r2.value, found.kept.value) == pytest.approx((r2, no_dp_r2, r2 / no_dp_r2))
    assert found.mean_absolute_error.value / error == pytest.approx(1)


def test_always_naming_the_median_keeps_nothing_although_its_typical_error_is_smaller():
    world = CostWorld(rows=20_000)
    found = utility(world.amounts, np.median(world.amounts), world.expected)
    assert found.mean_absolute_error.high < found.guessing_error
    assert found.kept.value == 0 and utility_clause(found, 1) == "is not clearly better than guessing"


def test_a_model_that_is_wild_on_a_few_rows_is_not_said_to_be_possibly_good():
    world = CostWorld(rows=300)
    assert utility(world.amounts, world.expected * (1 + 300 * (world.person % 150 == 1)), world.expected).r2.high < 0


def test_the_intervals_cover_the_truth():
    random, covered = np.random.default_rng(0), []
    for _ in range(300):
        signal = random.normal(size=1000)
        found = utility(signal + random.normal(size=1000), signal / 2, signal)
        truths = {"r2": 0.375, "kept": 0.75, "mean_absolute_error": (1.25 * 2 / np.pi) ** 0.5}
        covered.append([getattr(found, name).low <= each <= getattr(found, name).high for name, each in truths.items()])
    assert np.mean(covered, axis=0) == pytest.approx([0.95] * 3, abs=0.035)


def test_a_loss_in_the_highest_range_alone_shows_there():
    world = CostWorld()
    top = world.labels == len(world.names) - 1
    model, baseline = (
        ScoredRows.held_out(outputs(world.amounts, each)) for each in (world.expected * ~top, world.expected)
    )
    measure, costs = cost_by_class(model, baseline, "r2")
    assert measure == "mean_absolute_error"
    assert [cost.loss.low > 0 for cost in costs] == [False] * (len(costs) - 1) + [True]


@pytest.mark.parametrize("rows_per_person", [1, 4])
def test_without_a_leak_few_are_reported(rows_per_person):
    world = CostWorld(rows_per_person=rows_per_person, rows=1000)
    assert sum(attack_outputs(world.model(), world.names).leak_detected for _ in range(40)) <= 5


def test_exposed_extremes_show_where_the_average_hides_them():
    names = CostWorld(rows=4000).names
    world = CostWorld(rows=4000, boost=0.7 * (np.array(names) == names[-1]))
    found = Models(world.model(), names, world.paired_shadows(4), 4).attack()
    assert found.headline.exposed_classes == names[-1:] and found.headline.advantage.value < 0.1
    assert f"the range “{names[-1]}”" in leakage_sentence(found)
