"""What conclusions say about numbers, so that none claims a difference that chance explains."""

import math
from collections.abc import Sequence
from itertools import permutations

from epsilon_lab.engine.measures.intervals import Z, deviations
from epsilon_lab.engine.phrases import points
from epsilon_lab.engine.records import Interval


def clearly_above(first: Interval, second: Interval, comparisons: int = 1) -> bool:
    """At the 5% level across that many comparisons."""
    margin = math.hypot(first.value - first.low, second.high - second.value)
    return first.value - second.value > margin * deviations(0.025 / comparisons) / Z


def any_differ(intervals: Sequence[Interval]) -> bool:
    pairs = list(permutations(intervals, 2))
    return any(clearly_above(first, second, len(pairs) // 2) for first, second in pairs)


def in_points(advantage: Interval) -> str:
    return f"{points(advantage.value)} points"
