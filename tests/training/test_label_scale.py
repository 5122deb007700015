"""The label's scale and the correction: how far one person moves each release, and the noise on it."""

import numpy as np
import pytest

from epsilon_lab.engine.privacy.allowance import Allowance
from epsilon_lab.engine.privacy.stream import SecureStream
from epsilon_lab.engine.training.label_scale import correction, learn_scale

AMOUNTS = np.random.default_rng(0).lognormal(5, 1, 2000)
OUTPUTS = np.random.default_rng(1).normal(0, 0.5, 2000)


class Watched(Allowance):
    """Given the answers of another, it hands those back, so that later releases ask the same questions."""

    def __init__(self, seed=0, answers=()):
        super().__init__(5, SecureStream(seed.to_bytes(16)))
        self.sums, self.answers, self.noises, self._given = [], [], [], iter(answers)

    def release(self, total, *, sensitivity, share):
        self.answers.append(next(self._given, super().release(total, sensitivity=sensitivity, share=share)))
        self.sums.append(total / sensitivity)
        self.noises.append((self.answers[-1] - total) / sensitivity * share**0.5)
        return self.answers[-1]


def scale_with(first, allowance):
    return learn_scale(np.r_[first, AMOUNTS], allowance)


def correction_with(first, allowance):
    return correction(np.r_[first, OUTPUTS], np.r_[3 * first, 2 * OUTPUTS + 0.1], 6, allowance)


@pytest.mark.parametrize("read", [scale_with, correction_with])
@pytest.mark.parametrize(("one", "other"), [(-1e30, 1e30), (0, 1e30), (150, -1e-30), (150, 151)])
def test_a_person_is_read_only_through_releases_that_they_move_no_further_than_claimed(read, one, other):
    seen = Watched()
    found, again = read(one, seen), Watched(answers=seen.answers)
    assert read(other, again) == found and seen.spent == pytest.approx(1)
    # Replacing them takes one count down and another up, or a sum from one end of its range to the other.
    for before, after in zip(seen.sums, again.sums, strict=True):
        assert np.abs(after - before).max() <= (1 if len(before) > 1 else 2) + 1e-9
        assert np.abs(after - before).sum() <= 2 + 1e-9


@pytest.mark.parametrize("read", [scale_with, correction_with])
def test_the_results_carry_noise_of_the_size_that_their_shares_pay_for(read):
    runs = [Watched(seed) for seed in range(60)]
    assert len({read(1, each)[1] for each in runs}) == len(runs)
    for release in zip(*(each.noises for each in runs), strict=True):
        assert np.concatenate(release).std() == pytest.approx(5, rel=0.35)


def test_the_correction_finds_the_slope_and_the_shift():
    assert correction_with(0, Watched()) == pytest.approx((2, 0.1), abs=0.15)


def test_a_constant_label_is_its_own_centre():
    for value in (0.0, -7.0):
        scale = learn_scale(np.full(500, value), Watched())
        assert scale.centre == pytest.approx(value, abs=1e-6) and 0 < scale.spread < 1e-6
