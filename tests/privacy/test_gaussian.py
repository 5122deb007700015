import math

import numpy as np
import pytest
from dp_accounting import gaussian_mechanism

from epsilon_lab.engine.privacy.accounting import account
from epsilon_lab.engine.privacy.allowance import Allowance
from epsilon_lab.engine.privacy.gaussian import calibrate_exactly
from epsilon_lab.engine.privacy.plan import Schedule
from epsilon_lab.engine.privacy.stream import SecureStream

FULL = Schedule(people=100, batch_size=100, steps=40)


@pytest.mark.parametrize("epsilon", [0.01, 1, 1000])
@pytest.mark.parametrize("delta", [1e-10, 1e-5, 0.01])
def test_steps_and_statistics_add_up_to_the_one_release_that_dp_accounting_allows(epsilon, delta):
    budget = calibrate_exactly(FULL, epsilon, delta, 0.2)
    together = (FULL.steps / budget.noise_multiplier**2 + 1 / budget.statistics_noise**2) ** -0.5
    assert together == pytest.approx(gaussian_mechanism.get_sigma_gaussian(epsilon, delta), rel=1e-6)


def test_the_numerical_accountant_agrees_on_epsilon_and_the_ceiling():
    budget = calibrate_exactly(FULL, 0.5, 1e-5, 0.2)
    checked = account(FULL, budget.noise_multiplier, 1e-5, near=0.5, statistics_noise=budget.statistics_noise)
    assert checked.epsilon_spent == pytest.approx(0.5, rel=1e-3)
    assert checked.advantage_ceiling == pytest.approx(budget.advantage_ceiling, rel=1e-3)


def test_sampled_batches_are_refused():
    with pytest.raises(ValueError, match="full batches"):
        calibrate_exactly(FULL.replace(batch_size=10), 1, 1e-5, 0.1)


def test_an_allowance_scales_its_noise_and_cannot_be_overspent():
    allowance = Allowance(3, SecureStream(bytes(16)))
    assert allowance.release(np.zeros((200, 100)), sensitivity=2, share=0.25).std() == pytest.approx(12, rel=0.02)
    counts = allowance.histogram(np.zeros(1000, int), 20_000, share=0.75)
    assert counts[1:].std() == pytest.approx(3 / math.sqrt(0.75), rel=0.02) and abs(counts[0] - 1000) < 20
    with pytest.raises(ValueError, match="More was released"):
        allowance.histogram(np.zeros(1, int), 1, share=1e-6)
