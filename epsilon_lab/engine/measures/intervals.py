"""Intervals for rates. They cover 95% unless another number of deviations is given."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

from epsilon_lab.engine.records import Interval

Z = 1.959964


def deviations(risk: float) -> float:
    """How many standard deviations a normal value exceeds with that chance."""
    return -NormalDist().inv_cdf(risk)


def wilson(share: float, count: float, z: float = Z) -> Interval:
    centre = (share + z**2 / (2 * count)) / (1 + z**2 / count)
    half = z * math.sqrt(share * (1 - share) / count + z**2 / (4 * count**2)) / (1 + z**2 / count)
    return Interval(value=share, low=min(max(centre - half, 0), share), high=max(min(centre + half, 1), share))


class Rate(NamedTuple):
    share: float
    size: float  # As many independent trials would measure it as well.

    def interval(self, z: float = Z) -> Interval:
        return wilson(self.share, self.size, z)


def exact_bounds(rate: Rate, risk: float) -> tuple[float, float]:
    """Clopper and Pearson's, for small counts. Each is wrong with that chance at most."""
    from scipy.special import betaincinv

    hits, misses = rate.share * rate.size, (1 - rate.share) * rate.size
    low = betaincinv(hits, misses + 1, risk) if hits > 0 else 0
    return float(low), float(betaincinv(hits + 1, misses, 1 - risk) if misses > 0 else 1)


def allowing_for_choice(chosen: Interval, choices: int, floor: float = 0) -> Interval:
    """The largest of several figures owes something to luck, so its lower end moves down by Bonferroni's rule."""
    if choices == 1:
        return chosen
    low = chosen.value - (chosen.value - chosen.low) * deviations(0.025 / choices) / Z
    return Interval(value=chosen.value, low=max(low, floor), high=chosen.high)


def largest(figures: Sequence[Interval], floor: float = 0) -> Interval:
    """An interval for the largest of their true values."""
    return Interval(
        value=max(each.value for each in figures),
        low=max(allowing_for_choice(each, len(figures), floor).low for each in figures),
        high=max(each.high for each in figures),
    )


def advantage(tpr: Interval, fpr: Interval) -> Interval:
    """Newcombe's interval for a difference of two rates."""
    value = tpr.value - fpr.value
    return Interval(
        value=value,
        low=value - math.hypot(tpr.value - tpr.low, fpr.high - fpr.value),
        high=value + math.hypot(tpr.high - tpr.value, fpr.value - fpr.low),
    )


def precision(tpr: Interval, fpr: Interval) -> Interval | None:
    """tpr / (tpr + fpr), or None if nobody was flagged."""
    if tpr.value + fpr.value == 0:
        return None
    return Interval(
        value=tpr.value / (tpr.value + fpr.value), low=_lowest_share(tpr, fpr), high=1 - _lowest_share(fpr, tpr)
    )


def _lowest_share(own: Interval, other: Interval) -> float:
    """The least r / (1 + r) for which Newcombe's interval for own - r * other reaches 0."""
    if own.value == 0:
        return 0.0
    product = own.value * other.value
    own_term, other_term = own.low * (2 * own.value - own.low), other.high * (2 * other.value - other.high)
    return own_term / (own_term + product + math.sqrt(max(product**2 - own_term * other_term, 0)))
