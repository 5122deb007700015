import math

import dp_accounting
import pytest
from dp_accounting.pld import common
from dp_accounting.pld import privacy_loss_distribution as pld
from hypothesis import given, settings
from hypothesis import strategies as st

from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.privacy.accounting import account, calibrate, price
from epsilon_lab.engine.privacy.composition import compose, largest_further
from epsilon_lab.engine.privacy.gaussian import calibrate_exactly
from epsilon_lab.engine.privacy.plan import Claim, Schedule

SAMPLED = account(Schedule(people=800, batch_size=100, steps=120), 9, 1e-5, near=0.5, statistics_noise=25)
LONG_RUN = Schedule(people=10_000, batch_size=100, steps=10_000)


def full(epsilon, delta=1e-5):
    return calibrate_exactly(Schedule(people=500, batch_size=500, steps=40), epsilon, delta, 0.1)


def by_library(budgets, delta, neighbours=dp_accounting.NeighboringRelation.ADD_OR_REMOVE_ONE):
    accountant = dp_accounting.pld.PLDAccountant(neighbours, 2e-4)
    for budget in dict.fromkeys(budgets):
        step, times = dp_accounting.GaussianDpEvent(budget.noise_multiplier), budgets.count(budget)
        accountant.compose(
            dp_accounting.PoissonSampledDpEvent(budget.schedule.rate, step), budget.schedule.steps * times
        )
        accountant.compose(dp_accounting.GaussianDpEvent(budget.statistics_noise), times)
    return accountant.get_epsilon(delta), accountant.get_delta(0)


@pytest.mark.parametrize("budgets", [[full(0.5)] * 12, [SAMPLED] * 12, [full(1), SAMPLED, full(0.05, 1e-6)]])
def test_budgets_compose_as_the_library_has_it(budgets):
    total = compose(budgets)
    assert total.delta == min(budget.delta for budget in budgets)
    assert (total.epsilon, total.ceiling) == pytest.approx(by_library(budgets, total.delta), rel=0.002)


@pytest.mark.parametrize("budget", [full(0.5), SAMPLED])
def test_replacing_a_person_costs_about_twice_as_much(budget):
    expected, _ = by_library([budget], 1e-5, dp_accounting.NeighboringRelation.REPLACE_ONE)
    assert compose([budget], replacing=True).epsilon == pytest.approx(expected, rel=0.002)
    assert 1.9 < expected / budget.epsilon_spent < 2.3


def test_pure_releases_add_up_and_compose_with_models():
    assert compose([Claim(epsilon_spent=0.1), Claim(epsilon_spent=0.2)]).epsilon == 0.3
    assert compose([Claim(epsilon_spent=1000)] * 2).ceiling == pytest.approx(1)
    pure = pld.from_privacy_parameters(common.DifferentialPrivacyParameters(0.1, 0)).self_compose(30)
    expected = pure.compose(pld.from_gaussian_mechanism(1 / full(1).strength)).get_epsilon_for_delta(1e-5)
    assert expected <= compose([*[Claim(epsilon_spent=0.1)] * 30, full(1)]).epsilon <= 1.03 * expected < 3


def test_a_claims_delta_is_added():
    total = compose([Claim(epsilon_spent=1, delta=1e-3), full(1)])
    assert total.delta == pytest.approx(1.01e-3, rel=1e-4) and 1.9 < total.epsilon < 2.01
    assert total.ceiling >= math.tanh(0.5)


@settings(max_examples=15)
@given(st.lists(st.tuples(st.floats(-2, 1.5), st.booleans()), min_size=2, max_size=4))
def test_a_total_lies_between_the_largest_part_and_the_sum(parts):
    costs = [Claim(epsilon_spent=10**size) if pure else full(10**size) for size, pure in parts]
    total, epsilons = compose(costs), [cost.epsilon_spent for cost in costs]
    assert max(epsilons) - 1e-4 <= total.epsilon <= 1.02 * sum(epsilons)
    assert total.ceiling >= max(cost.advantage_ceiling for cost in costs) - 1e-9


@pytest.mark.parametrize("spent", [[], [full(1)], [Claim(epsilon_spent=1)]])
def test_what_is_left_fits_and_a_tenth_more_does_not(spent):
    left = largest_further(spent, lambda total: total.epsilon <= 2, 1e-5)
    assert compose([*spent, full(left.epsilon)]).epsilon <= 2 < compose([*spent, full(1.11 * left.epsilon)]).epsilon
    assert largest_further([*spent, full(2)], lambda total: total.epsilon <= 2, 1e-5) is None


def test_a_noise_multiplier_gives_back_its_epsilon_and_more_for_several_rows():
    assert price(LONG_RUN, 3.813, 1e-5).epsilon_spent == pytest.approx(1, rel=0.003)
    assert price(LONG_RUN, 243.8, 1e-5).epsilon_spent == pytest.approx(0.01, rel=0.01)
    assert price(LONG_RUN.replace(rows_each=5), 3.813, 1e-5).epsilon_spent == pytest.approx(6.17, rel=0.003)
    with pytest.raises(InputError, match="too small"):
        price(LONG_RUN, 0.01, 1e-5)


def test_full_batches_of_several_rows_each_need_that_many_times_the_noise():
    schedule = Schedule(people=100, batch_size=100, steps=5)
    one, three = (calibrate(schedule.replace(rows_each=each), 1, 1e-5) for each in (1, 3))
    assert three.noise_multiplier == pytest.approx(3 * one.noise_multiplier, rel=0.003)
    assert three.strength == pytest.approx(one.strength, rel=0.003)
