"""The whole trade-off curve of a guarantee, and what it proves about attacks of any kind.

Whatever an attacker manages with chance p against a model trained without some person, they manage with chance at most
`TradeOff.at_most(p)` once that person is added. So the curve that bounds membership attacks also bounds singling out,
attribute inference and reconstruction, given the chance of success without the person (Kulynych et al. 2025).
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.privacy.calibration import Calibrate
from epsilon_lab.engine.privacy.plan import Budget
from epsilon_lab.engine.records import Record

_POINTS, _LARGEST_EPSILON = 49, 50.0  # A larger one bounds nothing, and its exponential may overflow.


class TradeOff(Record):
    guarantees: tuple[tuple[float, float], ...]  # Pairs of epsilon and delta, all of which hold.

    @classmethod
    def of(cls, budget: Budget) -> "TradeOff":
        epsilons = np.linspace(0, min(1.5 * budget.epsilon_spent, _LARGEST_EPSILON), _POINTS).tolist()
        if budget.strength:
            from epsilon_lab.engine.privacy.gaussian import delta_at

            deltas = [delta_at(epsilon, budget.strength) for epsilon in epsilons]
        else:
            from epsilon_lab.engine.privacy.accounting import loss_distribution

            deltas = np.asarray(loss_distribution(budget).get_delta_for_epsilon(epsilons)).tolist()
        return cls(guarantees=tuple(zip(epsilons, deltas, strict=True)))

    def at_most(self, chance: float) -> float:
        """Each guarantee binds both an outcome and its absence, and the tightest of all holds."""
        factors = ((math.exp(epsilon), delta) for epsilon, delta in self.guarantees if epsilon <= _LARGEST_EPSILON)
        bounds = (min(factor * chance + delta, 1 - max(1 - chance - delta, 0) / factor) for factor, delta in factors)
        return min(bounds, default=1.0)


def worst_risk(risk: float, epsilon: float, delta: float = 0.0) -> float:
    """From one guarantee alone."""
    return TradeOff(guarantees=((epsilon, delta),)).at_most(risk)


def least_epsilon(without: float, with_person: float, delta: float) -> float:
    """The smallest that allows an outcome to have these two chances."""
    factors = (with_person - delta) / without, (1 - without - delta) / (1 - with_person)
    return math.log(max(*factors, 1))


class Bound(Record):
    without_person: float  # The attacker's chance of success had the person not been in the data.
    at_most: float


class ProvenBounds(Record):
    """For one person, against an attacker who has the model and everyone else's rows."""

    curve: TradeOff
    singling_out: Bound  # Describing them so narrowly that the description fits 1 in 10,000 people.
    attribute_inference: Bound  # Naming a value of theirs that could be guessed 1 time in 10.
    reconstruction: Bound  # Rebuilding their whole record, from a million that are equally likely.

    @classmethod
    def of(cls, budget: Budget) -> "ProvenBounds":
        curve = TradeOff.of(budget)
        chances = {"singling_out": 1e-4, "attribute_inference": 0.1, "reconstruction": 1e-6}
        bounds = {name: Bound(without_person=each, at_most=curve.at_most(each)) for name, each in chances.items()}
        return cls(curve=curve, **bounds)


class BoundRisks(Task[ProvenBounds]):
    calibration: Calibrate

    shareable = True
    cold_seconds = 1.5

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return [self.calibration]

    def run(self, results: Results) -> ProvenBounds:
        return ProvenBounds.of(results[self.calibration])
