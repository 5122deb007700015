"""Steinke, Nasr and Jagielski (2023): a lower bound on epsilon from one training run.

Each canary joins the training set on a coin toss. The more tosses can be guessed from the trained model, the larger
epsilon must be. This assumes nothing about how the trainer works, and so catches only gross faults.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit
from scipy.stats import binom

from epsilon_lab.engine.arrays import Flags, Floats
from epsilon_lab.engine.canary.results import CANARIES, CONFIDENCE

# Few sure guesses do best under heavy noise, many under light. The risk of error is split among these counts.
_GUESS_COUNTS = (100, 300, CANARIES)


class Bound(NamedTuple):
    epsilon: float
    correct: int
    guesses: int


def best_bound(scores: Floats, included: Flags, delta: float) -> Bound:
    """Guess "in" for the highest scores and "out" for the lowest, and abstain on the rest."""
    ranked = included[np.argsort(scores, kind="stable")]
    bounds = []
    for guesses in _GUESS_COUNTS:
        correct = int(ranked[-guesses // 2 :].sum() + (~ranked[: guesses // 2]).sum())
        risk = (1 - CONFIDENCE) / len(_GUESS_COUNTS)
        bounds.append(Bound(lowest_epsilon(len(scores), guesses, correct, delta, risk), correct, guesses))
    return max(bounds, key=lambda bound: (bound.epsilon, bound.guesses))


def reach(delta: float) -> float:
    """The bound if every guess is right."""
    included = np.arange(CANARIES) % 2 == 0
    return best_bound(included.astype(float), included, delta).epsilon


def lowest_epsilon(canaries: int, guesses: int, correct: int, delta: float, risk: float) -> float:
    """The epsilon below which so many right guesses have a chance of less than `risk`."""

    def excess(epsilon: float) -> float:
        # Randomised response guesses best; delta adds at most the steepest slope of its tail, 2 * canaries times.
        shortfalls = np.arange(correct + 1)
        tails = binom.sf(correct - 1 - shortfalls, guesses, expit(epsilon))
        slope = np.max((tails[1:] - tails[0]) / shortfalls[1:], initial=0)
        return float(tails[0] + 2 * canaries * delta * slope - risk)

    return 0.0 if excess(0) >= 0 else float(brentq(excess, 0, 20, xtol=1e-6))
