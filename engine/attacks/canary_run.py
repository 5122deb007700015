"""Steinke, Nasr and Jagielski (2023): a lower bound on epsilon from one training run.

Each canary joins the training set on a coin toss. The more tosses can be guessed from the trained model, the larger
epsilon must be. The guarantee holds for any data, so the run uses the hardest: canaries alone, each with an input of
its own and a gradient that always fills the clip norm.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit
from scipy.stats import binom

from epsilon_lab.engine.arrays import Flags, Floats
from epsilon_lab.engine.attacks.canary import CANARIES, CONFIDENCE
from epsilon_lab.engine.measures.logits import log_odds
from epsilon_lab.engine.privacy.plan import Plan
from epsilon_lab.engine.privacy.stream import SecureStream
from epsilon_lab.engine.training.architecture import Architecture
from epsilon_lab.engine.training.backend import tf
from epsilon_lab.engine.training.network import Network
from epsilon_lab.engine.training.recipes import Optimiser
from epsilon_lab.engine.training.trainer import Trainer

# Few sure guesses do best under heavy noise, many under light. The risk of error is split among these counts.
_GUESS_COUNTS = (100, 300, CANARIES)


class Bound(NamedTuple):
    epsilon: float
    correct: int
    guesses: int


def train_on_canaries(
    plan: Plan, hidden: tuple[int, ...], stream: SecureStream, rows_each: int = 1
) -> tuple[Floats, Flags]:
    """Each canary's score, and whether it was trained on."""
    included = stream.uniform(CANARIES) < 0.5
    size = 100 * max(plan.clip, 1)
    features, labels = np.eye(CANARIES, dtype=np.float32) * np.float32(size), np.arange(CANARIES) % 2
    architecture = Architecture((CANARIES,), hidden, 2)
    weights = Network.untrained(architecture, np.random.default_rng(0)).weights
    start = Network(architecture, [tf.zeros_like(weights[0]), *weights[1:]])
    # Steps so small that no canary is ever fitted, which would shrink its gradient. Their size costs no privacy.
    schedule = plan.budget.schedule
    travel = (plan.clip * schedule.rate * schedule.steps + plan.noise_deviation * math.sqrt(schedule.steps)) * size
    optimiser = Optimiser(name="momentum", learning_rate=0.01 * plan.divisor / travel)
    people = np.repeat(np.arange(included.sum()), rows_each)
    rows = np.flatnonzero(included)[people]
    model = Trainer(start, features[rows], labels[rows], plan, optimiser, people=people, stream=stream).fit()
    return log_odds(model(features), labels) - log_odds(model(-features), labels), included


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
    """The bound if every guess is right. A larger claim cannot be refuted."""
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
