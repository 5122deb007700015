"""Holding measured leakage against a limit."""

from epsilon_lab.engine.attacks.results import AttackResult, Leakage
from epsilon_lab.engine.records import Interval


def highest_advantage(advantage: Interval) -> float:
    """The interval's upper end. An attack that did worse than guessing was unlucky, which earns the model nothing."""
    return advantage.high - min(advantage.value, 0)


def least_favourable(leakage: Leakage) -> AttackResult:
    """Every attack must clear a limit. The headline alone would not do: on few rows it can miss the best one."""
    return max((*leakage.attacks.values(), leakage.headline), key=lambda attack: highest_advantage(attack.advantage))


def highest_of_all(leakage: Leakage) -> float:
    return highest_advantage(least_favourable(leakage).advantage)
