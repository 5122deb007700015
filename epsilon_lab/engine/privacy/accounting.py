"""Price Poisson-sampled Gaussian steps with a privacy loss distribution (PLD), and find the noise for a target."""

import math
from collections.abc import Mapping
from functools import partial, reduce

from dp_accounting import NeighboringRelation, dp_event, gaussian_mechanism, rdp
from dp_accounting.pld import privacy_loss_distribution as pld
from scipy.special import expit
from scipy.stats import binom

from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.privacy.plan import Budget, Claim, Cost, Schedule

# Of the squared budget. The training noise rises by about half this much.
STATISTICS_SHARE = 0.1

_TOLERANCE = 0.001
_GRID_POINTS_PER_STEP = 25
_MOST_TRIALS = 40
_SMALLEST_NEAR, _LARGEST_PRICED = 0.001, 10_000


def calibrate(
    schedule: Schedule, epsilon: float, delta: float, *, with_statistics: bool = False, share: float = STATISTICS_SHARE
) -> Budget:
    """The least noise that spends at most `epsilon`, to within 0.1% of it. Any statistics take `share`."""
    whole_noise = gaussian_mechanism.get_sigma_gaussian(epsilon, delta)
    statistics_noise = whole_noise / math.sqrt(share) if with_statistics else None
    # The central limit theorem gives a first guess, for nothing; only the PLD is trusted.
    for_steps = (1 - share * with_statistics) / whole_noise**2
    noise = math.log1p(for_steps / ((schedule.rate * schedule.rows_each) ** 2 * schedule.steps)) ** -0.5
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
    loss = _distribution(schedule, noise_multiplier, statistics_noise, delta, _grid(near, schedule.steps))
    return Budget(
        schedule=schedule,
        noise_multiplier=noise_multiplier,
        statistics_noise=statistics_noise,
        epsilon_spent=loss.get_epsilon_for_delta(delta),
        delta=delta,
        advantage_ceiling=ceiling_of(loss),
    )


def price(schedule: Schedule, noise_multiplier: float, delta: float) -> Budget:
    """What a given noise spends, where nothing is known of the answer."""
    rough, drawn = rdp.RdpAccountant([2**power for power in range(1, 11)]), schedule.rate * schedule.rows_each
    step = dp_event.GaussianDpEvent(noise_multiplier / max(drawn, 1))
    rough.compose(dp_event.PoissonSampledDpEvent(min(drawn, 1), step), schedule.steps)
    near = min(max(rough.get_epsilon(delta), _SMALLEST_NEAR), 100 * _LARGEST_PRICED)
    if (first := account(schedule, noise_multiplier, delta, near=near)).epsilon_spent > _LARGEST_PRICED:
        raise InputError(f"A noise multiplier of {noise_multiplier:g} is too small for any real guarantee here.")
    return account(schedule, noise_multiplier, delta, near=max(first.epsilon_spent / 4, _SMALLEST_NEAR))


def loss_distribution(budget: Budget) -> pld.PrivacyLossDistribution:
    return joint_distribution({budget: 1})


def joint_distribution(counts: Mapping[Cost, int], *, replacing: bool = False) -> pld.PrivacyLossDistribution:
    """Of each cost, that many times over. A claim is taken to hold for `replacing` as it stands."""
    near = math.sqrt(sum(times * cost.epsilon_spent**2 for cost, times in counts.items()))
    steps = sum(times * (cost.schedule.steps if isinstance(cost, Budget) else 1) for cost, times in counts.items())
    grid, parts = _grid(max(near, _SMALLEST_NEAR), steps), []
    delta = min((cost.delta for cost in counts if cost.delta), default=1.0) / sum(counts.values())
    for cost, times in counts.items():
        if isinstance(cost, Budget):
            one = _distribution(cost.schedule, cost.noise_multiplier, cost.statistics_noise, delta, grid, replacing)
        else:
            one = _claimed(cost, grid)
        parts.append(one if times == 1 else one.self_compose(times))
    return reduce(pld.PrivacyLossDistribution.compose, parts)


def ceiling_of(loss: pld.PrivacyLossDistribution) -> float:
    return min(1.0, float(loss.get_delta_for_epsilon(0.0)))


def _grid(near: float, steps: int) -> float:
    """One step's loss is about epsilon / sqrt(steps) wide. A fixed grid is too coarse at 0.01 and endless at 1000."""
    return min(near, 4 * math.sqrt(near)) / (math.sqrt(steps + 100) * _GRID_POINTS_PER_STEP)


def _distribution(
    schedule: Schedule, noise: float, statistics_noise: float | None, delta: float, grid: float, replacing: bool = False
) -> pld.PrivacyLossDistribution:
    precision = {
        "value_discretization_interval": grid,
        "log_mass_truncation_bound": math.log(delta / schedule.steps) - 12,
    }
    neighbours = NeighboringRelation.REPLACE_ONE if replacing else NeighboringRelation.ADD_OR_REMOVE_ONE
    gaussian = partial(pld.from_gaussian_mechanism, neighboring_relation=neighbours, **precision)
    if schedule.rows_each == 1 or schedule.rate == 1:
        step = gaussian(noise / schedule.rows_each, sampling_prob=schedule.rate)
    else:
        # Each of a person's rows is drawn by itself, and those drawn may all pull the same way.
        drawn = range(schedule.rows_each + 1)
        chances = binom.pmf(drawn, schedule.rows_each, schedule.rate)
        step = pld.from_mixture_gaussian_mechanism(noise, drawn, chances, **precision)
    loss = step.self_compose(schedule.steps)
    return loss.compose(gaussian(statistics_noise)) if statistics_noise else loss


def _claimed(claim: Claim, grid: float) -> pld.PrivacyLossDistribution:
    """As the library's `from_privacy_parameters`, which overflows above an epsilon of 709."""
    losses = (claim.epsilon_spent, -claim.epsilon_spent)
    masses = {math.ceil(loss / grid): (1 - claim.delta) * expit(loss) for loss in losses}
    return pld.PrivacyLossDistribution.create_from_rounded_probability(masses, claim.delta, grid)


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
