"""Price releases that read every person, exactly and at once (Balle and Wang 2018; Dong, Roth and Su 2022).

A Gaussian release with noise multiplier m has strength 1 / m. Any number of them, each chosen in view of those before,
are together exactly one Gaussian release, whose squared strength is the sum of theirs.
"""

import math

from scipy.special import log_ndtr

from epsilon_lab.engine.privacy.plan import Budget, Schedule

# Keeps rounding on the safe side of the target.
_MARGIN = 1 + 1e-9


def delta_at(epsilon: float, strength: float) -> float:
    """The least delta for which a release of this strength is (epsilon, delta)-private."""
    with_person = math.exp(log_ndtr(strength / 2 - epsilon / strength))
    without = math.exp(epsilon + log_ndtr(-strength / 2 - epsilon / strength))
    return with_person - without


def epsilon_at(delta: float, strength: float) -> float:
    """The other way round, and rounded up."""
    too_small, enough = 0.0, strength * (strength / 2 + 40)
    for _ in range(60):
        middle = (too_small + enough) / 2
        too_small, enough = (too_small, middle) if delta_at(middle, strength) <= delta else (middle, enough)
    return enough


def calibrate_exactly(schedule: Schedule, epsilon: float, delta: float, statistics_share: float) -> Budget:
    """The statistics take their share of the squared strength, and the steps divide the rest evenly."""
    if schedule.rate != 1:
        raise ValueError("Only full batches compose exactly.")
    allowed, too_strong = 1e-6, 1e3
    for _ in range(60):
        middle = math.sqrt(allowed * too_strong)
        allowed, too_strong = (middle, too_strong) if delta_at(epsilon, middle) <= delta else (allowed, middle)
    whole_noise = _MARGIN / allowed
    return Budget(
        schedule=schedule,
        noise_multiplier=whole_noise * math.sqrt(schedule.steps / (1 - statistics_share)),
        statistics_noise=whole_noise / math.sqrt(statistics_share),
        epsilon_spent=epsilon,
        delta=delta,
        advantage_ceiling=delta_at(0, allowed),
    )
