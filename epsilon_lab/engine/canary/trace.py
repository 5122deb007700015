"""Do canaries stand out from the noise further than the mechanism that was priced allows?

Guessing single canaries needs tens of thousands of them to notice a quarter of the noise missing. But the mechanism
adds up what each person gives, so a crowd that shares one input leaves a trace hundreds of times as plain as one
canary's, and inputs that nobody has show the noise alone. Their ratio is what sets the Gaussian trade-off curve, and
no learning rate or divisor changes it. Too little noise, a gradient above the clip norm and drawing a person too often
all raise it.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.canary.results import FALSE_ALARMS, POWER, Trace
from epsilon_lab.engine.measures.intervals import deviations
from epsilon_lab.engine.privacy.plan import Plan

_CLEARLY = deviations(FALSE_ALARMS)  # Standard errors.
_FARTHEST = 1e12


class Prediction(NamedTuple):
    """The crowd's score, in standard deviations of the noise."""

    mean: float
    sampling_variance: float


def predict(plan: Plan, crowd: int, step_weights: Floats) -> Prediction:
    """`step_weights` says how much of each step's gradient is left in the trained weights.

    The noise is worked out here from what the accountant priced, since `plan.noise_deviation` is under audit too.
    """
    schedule, noise = plan.budget.schedule, plan.budget.noise_multiplier
    units, chance = crowd, schedule.rate
    if groups := plan.microbatches:
        # A group gives one clip norm, however many of the crowd are in it.
        units, chance, noise = groups, 1 - (1 - schedule.rate / groups) ** crowd, 2 * noise
    mean = units * chance * step_weights.sum() / (noise * np.linalg.norm(step_weights))
    return Prediction(float(mean), units * chance * (1 - chance) / noise**2)


def judge(crowd_score: float, unused_scores: Floats, predicted: Prediction) -> Trace:
    """Every figure is a multiple of the prediction, so a sound trainer gives about 1."""
    expected = float(unused_scores.std(ddof=1)) * predicted.mean
    # Without noise the ratio stays finite, and scores that are not numbers give 0.
    found = max(0.0, crowd_score / max(expected, crowd_score / _FARTHEST, math.ulp(0)))

    def standard_errors(seen: float, true: float) -> float:
        in_the_crowd = (1 + true**2 * predicted.sampling_variance) / predicted.mean**2
        in_the_noise_level = seen**2 / (2 * (len(unused_scores) - 1))
        return (seen - true) / math.sqrt(in_the_crowd + in_the_noise_level)

    allowed = brentq(lambda seen: standard_errors(seen, 1) - _CLEARLY, 1, _FARTHEST)
    caught = brentq(lambda true: standard_errors(allowed, true) - deviations(POWER), 1, _FARTHEST)
    faint = standard_errors(found, 1) < -_CLEARLY
    # A trace that is too faint leaves room for a fault to hide in.
    return Trace(found=found, allowed=allowed, faint=faint, smallest_fault=1 - (found if faint else 1) / caught)
