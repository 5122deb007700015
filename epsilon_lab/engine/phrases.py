"""Numbers and names in the same words on every page, in every command and in reports."""

import math
from collections.abc import Sequence
from decimal import ROUND_CEILING, Context
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from epsilon_lab.engine.records import Interval

NO_DP = "No DP"
GAIN = "gain over guessing"  # What "kept" is a share of.
NOT_MEASURABLE = "not measurable"
LEAKAGE = "Leakage is how well an attacker can tell who was in the data: 0 points is guessing, 100 is certainty."


def epsilon_label(epsilon: float | None) -> str:
    return NO_DP if epsilon is None else f"{epsilon:g}"


def epsilon_bound(epsilon: float) -> str:
    """To three digits and rounded up, so that it still holds."""
    return f"{rounded_up(epsilon, 3):g}"


def rounded_up(value: float, digits: int) -> float:
    """What lies above a round number by no more than a float's error counts as that number."""
    return float(Context(digits, ROUND_CEILING).create_decimal(f"{value:.10g}"))


def privacy_name(epsilon: float | None) -> str:
    return NO_DP if epsilon is None else f"ε = {epsilon:g}"


def at(epsilon: float | None) -> str:
    return "without DP" if epsilon is None else f"at ε = {epsilon:g}"


def at_epsilon(epsilon: float | None) -> str:
    """Begins a sentence."""
    return capital(at(epsilon))


def capital(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the rest as it is."""
    return text[:1].upper() + text[1:]


def points(advantage: float) -> str:
    """An advantage in percentage points, without the unit."""
    return f"{round(100 * advantage, 1) + 0.0:.1f}".replace("-", "−")


def ceiling_points(ceiling: float) -> str:
    """Rounded up, so that it is still a ceiling."""
    return points(min(math.ceil(ceiling * 1000) / 1000, 1))


def points_range(advantage: "Interval | None") -> str:
    if advantage is None:
        return NOT_MEASURABLE
    return f"{points(advantage.value)} ({points(advantage.low)} to {points(advantage.high)})"


def percent_range(share: "Interval | None") -> str:
    return NOT_MEASURABLE if share is None else f"{share.value:.1%} ({share.low:.1%} to {share.high:.1%})"


def percent_at_most(risk: float, places: int | None = None) -> str:
    """Rounded up, so that it is still a bound."""
    places = (3 if risk < 0.03 else 1) if places is None else places
    return f"{math.ceil(100 * risk * 10**places - 1e-9) / 10**places:g}%"


def quantity(amount: float) -> str:
    """To three digits."""
    return in_full(float(f"{amount:.3g}"))


def in_full(amount: float) -> str:
    return f"{amount:z,.15g}".replace("-", "−", amount < 0)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds), 1)} s"
    return f"{round(seconds / 60)} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def time_left(seconds: float | None) -> str:
    return "starting" if seconds is None else f"about {duration(seconds)} left"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int = 6) -> str:
    """“a”, “b” and “c”, or “a”, “b” and 7 more."""
    parts = [f"“{name}”" for name in names[:most]]
    if len(names) > most:
        parts.append(f"{len(names) - most:,} more")
    return joined(parts)


def joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def size_text(size: int) -> str:
    unit, factor = ("GB", 1e9) if size >= 1e9 else ("MB", 1e6) if size >= 1e6 else ("kB", 1e3)
    return f"{size / factor:.1f} {unit}"
