"""How many people a numeric column has at each order of magnitude, judged from noisy counts. It reads no rows.

At a small epsilon few counts stand out from the noise. But a column is usually one hump over neighbouring magnitudes,
perhaps with zeros or gaps, and the number of people is known. So each such shape is weighed by how well it fits.
"""

from functools import cache

import numpy as np

from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.data.scaling import FIRST_EDGES

MIDDLES = (FIRST_EDGES[1:] + FIRST_EDGES[:-1]) / 2
IS_ZERO = MIDDLES == 0

# Each with its weight before the counts are seen.
_WIDTHS = {0.25: 1, 0.5: 1, 0.9: 0.7, 1.5: 0.3}  # In magnitudes.
_POSITIVE_SHARES = {1: 1, 0.5: 0.1, 0: 0.01}
_SHARES_IN_THE_HUMP = {1: 4, 0.9: 1, 0.75: 1, 0.6: 1, 0.45: 1, 0.3: 1, 0.15: 1, 0.05: 1, 0.01: 0.5}
_GAPS_FOR_ZEROS = 0.2  # The odds that those outside the hump have no value, rather than 0.
_USUAL_DIGITS, _SPREAD_OF_DIGITS = 1.2, 2.2

# How far a real column lies from the best shape: as a share of the people, and of one count.
_MISFIT, _MISFIT_OF_A_COUNT = 0.03, 0.3
_LEAST_SHARE = 0.005
# In standard deviations of the noise. An unusual magnitude needs more evidence than an everyday one.
_EVERYDAY = (np.abs(MIDDLES) > 1e-3) & (np.abs(MIDDLES) < 1e6)
_STANDS_OUT = np.select([IS_ZERO, _EVERYDAY & (MIDDLES > 0), _EVERYDAY], [2.6, 3.5, 4.3], 5.6)


def believed_counts(counts: Floats, noise: float, people: int) -> Floats:
    """A count that stands out is taken as it is, whatever the shapes say. Never all 0."""
    expected = people * _expected_shares(counts / people, (noise / people) ** 2 + _MISFIT**2)
    misfit = (_MISFIT_OF_A_COUNT * expected) ** 2
    expected += (np.maximum(counts, 0) - expected) * misfit / (misfit + noise**2 + 1e-9)
    likely = expected >= min(_LEAST_SHARE * people, expected.max())
    return np.where(counts > _STANDS_OUT * noise, counts, likely * (expected + 1e-6))


def size_weights(digits: Floats) -> Floats:
    """How usual it is for a column's values to have that many digits before the point."""
    return (1 + ((digits - _USUAL_DIGITS) / _SPREAD_OF_DIGITS) ** 2) ** -3


def _expected_shares(seen: Floats, variance: float) -> Floats:
    """The mean of the shapes, by Bayes' rule."""
    humps, log_weights = _humps()
    inside, weights = (np.array([*part])[:, None] for part in zip(*_SHARES_IN_THE_HUMP.items(), strict=True))
    hump_fit = (inside * (humps @ seen) - inside**2 * np.square(humps).sum(axis=1) / 2) / variance
    zeros_fit = ((1 - inside) * seen[IS_ZERO] - (1 - inside) ** 2 / 2) / variance
    outside_fit = np.logaddexp(zeros_fit, np.log(_GAPS_FOR_ZEROS))
    fit = hump_fit + outside_fit + log_weights + np.log(weights)
    chances = np.exp(fit - fit.max())
    zeros = (chances * (1 - inside) * np.exp(zeros_fit - outside_fit)).sum()
    return ((chances * inside).sum(axis=0) @ humps + zeros * IS_ZERO) / chances.sum()


@cache
def _humps() -> tuple[Floats, Floats]:
    """[shapes, magnitudes], each adding up to 1, and the logarithms of their weights."""
    steps = np.abs(np.arange(len(MIDDLES)) - len(MIDDLES) // 2)
    centres = np.arange(0.5, steps.max() + 0.1, 0.5)
    by_size = size_weights(np.interp(centres, steps[MIDDLES > 0], np.log10(MIDDLES[MIDDLES > 0])))
    humps, weights = [], []
    for width, of_width in _WIDTHS.items():
        for positive, of_sign in _POSITIVE_SHARES.items():
            sides = positive * (MIDDLES > 0) + (1 - positive) * (MIDDLES < 0)
            humps.append(sides * np.exp(-(((steps - centres[:, None]) / width) ** 2) / 2))
            weights.append(by_size * of_width * of_sign)
    stacked = np.vstack(humps)
    return stacked / stacked.sum(axis=1, keepdims=True), np.log(np.concatenate(weights))
