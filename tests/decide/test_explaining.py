import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from epsilon_lab.engine.decision.words import at_least
from epsilon_lab.engine.phrases import percent_at_most
from epsilon_lab.engine.privacy.trade_off import worst_risk
from epsilon_lab.ui.explain.survey import ONE_COIN, TWO_COINS


def test_a_small_risk_grows_by_e_to_the_epsilon():
    assert worst_risk(0.02, 0.01) == pytest.approx(0.0202, abs=2e-6)
    assert worst_risk(0.02, 1, 1e-5) == pytest.approx(0.02 * math.e + 1e-5)
    assert worst_risk(0.02, 1000) == 1


def test_two_coins_reach_the_bound():
    assert (TWO_COINS.epsilon, ONE_COIN.epsilon) == (pytest.approx(math.log(3)), math.inf)
    assert worst_risk(TWO_COINS.if_no, TWO_COINS.epsilon) == pytest.approx(TWO_COINS.if_yes)


@given(st.floats(0.001, 0.999), st.floats(0.01, 10))
def test_the_worst_risk_is_the_largest_that_the_guarantee_allows(risk, epsilon):
    most = worst_risk(risk, epsilon)
    assert max(most / risk, (1 - risk) / (1 - most)) == pytest.approx(math.exp(epsilon))


@given(st.floats(0, 1))
def test_bounds_are_rounded_to_the_safe_side(share):
    assert float(at_least(share)[:-1]) - 1e-9 <= 100 * share <= float(percent_at_most(share)[:-1]) + 1e-9


@pytest.mark.parametrize("coins", [ONE_COIN, TWO_COINS])
def test_the_survey_finds_the_true_share(coins):
    random = np.random.default_rng(0)
    found = [coins.estimate(coins.ask(1000, 0.2, random), 1000) for _ in range(1000)]
    assert np.mean([each.value for each in found]) == pytest.approx(0.2, abs=0.005)
    assert 0.925 < np.mean([each.low <= 0.2 <= each.high for each in found]) < 0.975
