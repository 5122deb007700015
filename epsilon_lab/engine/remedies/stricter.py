"""Settings that make a model memorise less, by the names that the common libraries give them."""

from collections.abc import Callable, Mapping
from typing import Any


def _at_least(floor: float) -> Callable[[float], float]:
    return lambda now: max(4 * now, floor)


_OF_ANY: dict[str, Callable[[Any], float]] = {
    "min_leaf": _at_least(50),
    "min_samples_leaf": lambda now: _at_least(50)(now) if isinstance(now, int) else min(4 * now, 0.25),
    "min_child_samples": _at_least(50),
    "n_neighbors": _at_least(50),
    "C": lambda now: min(now, 1) / 20,
    "alpha": lambda now: max(10 * now, 0.1),
}
# Many shallow trees are as good as deep ones only where each corrects those before it.
_OF_BOOSTING: dict[str, Callable[[Any], float]] = {
    "max_depth": lambda now: min(now, 2) if now and now > 0 else 2,
    "min_child_weight": lambda now: _at_least(20)(now or 1),
    "learning_rate": lambda now: min(now or 0.1, 0.1),
    "alpha": lambda now: now,  # In boosting it may be a quantile.
}


def stricter(settings: Mapping[str, Any]) -> dict[str, float]:
    """The changes to one model's settings. There are none for a kind of model that is not known."""
    rules = _OF_ANY | (_OF_BOOSTING if {"max_depth", "learning_rate"} <= settings.keys() else {})
    numeric = {name: now for name, now in settings.items() if isinstance(now, int | float) or name in _OF_BOOSTING}
    changed = {name: rules[name](now) for name, now in numeric.items() if name in rules}
    return {name: value for name, value in changed.items() if value != settings[name]}
