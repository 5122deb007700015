"""Price Poisson-sampled Gaussian steps with a privacy loss distribution (PLD), and find the noise for a target."""

import math

from dp_accounting import gaussian_mechanism
from dp_accounting.pld import privacy_loss_distribution as pld

from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.privacy.plan import Budget, Schedule

# Of the squared budget. The training noise rises by about half this much.
STATISTICS_SHARE = 0.1

_TOLERANCE = 0.001
_GRID_POINTS_PER_STEP = 25
_MOST_TRIALS = 40


def calibrate(schedule: Schedule, epsilon: float, delta: float, *, with_statistics: bool = False) -> Budget:
    """The least noise that spends at most `epsilon`, to within 0.1% of it."""
    whole_noise = gaussian_mechanism.get_sigma_gaussian(epsilon, delta)
    statistics_noise = whole_noise / math.sqrt(STATISTICS_SHARE) if with_statistics else None
    # The central limit theorem gives a first guess, for nothing; only the PLD is trusted.
    for_steps = (1 - STATISTICS_SHARE * with_statistics) / whole_noise**2
    noise = math.log1p(for_steps / (schedule.rate**2 * schedule.steps)) ** -0.5
    trials: list[Budget] = []
    while len(trials) < _MOST_TRIALS:
        trials.append(account(schedule, noise, delta, statistics_noise=statistics_noise, near=epsilon))
        if (1 - _TOLERANCE) * epsilon <= trials[-1].epsilon_spent <= epsilon:
            break
        noise = _next_noise(trials, epsilon)
    within = [trial for trial in trials if trial.epsilon_spent <= epsilon]
    if not within:
        raise InputError(f"No noise could be certified for epsilon {epsilon:g} at delta {delta:g}: raise delta.")
    return min(within, key=lambda trial: trial.noise_multiplier)


def account(
    schedule: Schedule, noise_multiplier: float, delta: float, *, near: float, statistics_noise: float | None = None
) -> Budget:
    """An upper bound on epsilon, for any `near`; it is tight and quick when `near` is about the answer."""
    # One step's loss is about epsilon / sqrt(steps) wide. A fixed grid is too coarse at 0.01 and endless at 1000.
    grid = min(near, 4 * math.sqrt(near)) / (math.sqrt(schedule.steps + 100) * _GRID_POINTS_PER_STEP)
    tails = math.log(delta / schedule.steps) - 12
    loss = pld.from_gaussian_mechanism(
        noise_multiplier,
        sampling_prob=schedule.rate,
        value_discretization_interval=grid,
        log_mass_truncation_bound=tails,
    ).self_compose(schedule.steps)
    if statistics_noise:
        loss = loss.compose(
            pld.from_gaussian_mechanism(
                statistics_noise, value_discretization_interval=grid, log_mass_truncation_bound=tails
            )
        )
    return Budget(
        schedule=schedule,
        noise_multiplier=noise_multiplier,
        statistics_noise=statistics_noise,
        epsilon_spent=loss.get_epsilon_for_delta(delta),
        delta=delta,
        advantage_ceiling=min(1.0, float(loss.get_delta_for_epsilon(0.0))),
    )


def _next_noise(trials: list[Budget], epsilon: float) -> float:
    """A secant step on log scales, where epsilon against noise is nearly straight, kept inside what is known."""
    last = trials[-1]
    too_little = max((trial.noise_multiplier for trial in trials if trial.epsilon_spent > epsilon), default=0.0)
    too_much = min((trial.noise_multiplier for trial in trials if trial.epsilon_spent <= epsilon), default=math.inf)
    if all(0 < trial.epsilon_spent < math.inf for trial in trials[-2:]):
        slope = -1.1 - last.noise_multiplier**-1
        if len(trials) > 1 and trials[-2].noise_multiplier != last.noise_multiplier:
            rise = math.log(last.epsilon_spent / trials[-2].epsilon_spent)
            slope = min(rise / math.log(last.noise_multiplier / trials[-2].noise_multiplier), -0.1)
        factor = ((1 - _TOLERANCE / 2) * epsilon / last.epsilon_spent) ** (1 / slope)
        guess = last.noise_multiplier * min(max(factor, 0.5), 2)
        if too_little < guess < too_much:
            return guess
    if too_much == math.inf:
        return 2 * too_little
    return math.sqrt(too_little * too_much) or too_much / 2
