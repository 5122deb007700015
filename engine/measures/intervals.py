"""95% intervals for rates measured on rows. Where people have several rows, the person is what was sampled."""

import math

import numpy as np

from epsilon_lab.engine.arrays import Codes, Flags, Floats
from epsilon_lab.engine.records import Interval

Z = 1.959964


def among(people: Codes | None, rows: Flags | Codes) -> Codes | None:
    return None if people is None else people[rows]


def units(rows: int, people: Codes | None) -> int:
    return rows if people is None else len(np.unique(people))


def design_effect(values: Flags | Floats, people: Codes | None) -> float:
    """How many times larger the variance of the mean is when people are resampled instead of rows."""
    if people is None:
        return 1.0
    person = np.unique(people, return_inverse=True)[1]
    residuals = values - values.mean()
    if not residuals.any():  # Nothing shows how alike a person's rows are, so take them as copies.
        residuals = np.ones(len(values))
    return max(float((np.bincount(person, residuals) ** 2).sum() / (residuals**2).sum()), 1.0)


def wilson(share: float, count: float) -> Interval:
    centre = (share + Z**2 / (2 * count)) / (1 + Z**2 / count)
    half = Z * math.sqrt(share * (1 - share) / count + Z**2 / (4 * count**2)) / (1 + Z**2 / count)
    return Interval(value=share, low=min(max(centre - half, 0), share), high=max(min(centre + half, 1), share))


def rate(flags: Flags, people: Codes | None) -> Interval:
    return wilson(np.count_nonzero(flags) / len(flags), len(flags) / design_effect(flags, people))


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
