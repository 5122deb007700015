"""What several models or releases cost together, for someone who is in all of them."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache

from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.privacy.plan import Budget, Claim, Cost, Schedule
from epsilon_lab.engine.records import Record

_ONE_RELEASE = Schedule(people=1, batch_size=1, steps=1)


class Total(Record):
    epsilon: float
    delta: float
    ceiling: float  # On the advantage of any membership attack that has them all.


class Compose(Task[Total]):
    """`compose` for a search, whose `needs` must be quick."""

    budget: Budget
    times: int

    cold_seconds = 1.5

    def run(self, results: Results) -> Total:
        return compose([self.budget] * self.times)


def compose(costs: Sequence[Cost], *, replacing: bool = False) -> Total:
    """At the smallest delta among them, plus that of each claim. `replacing` swaps a person instead of adding one."""
    return _compose(frozenset(Counter(costs).items()), replacing)


@lru_cache(maxsize=256)
def _compose(counts: frozenset[tuple[Cost, int]], replacing: bool) -> Total:
    costs = [cost for cost, times in counts for _ in range(times)]
    if not costs:
        return Total(epsilon=0, delta=0, ceiling=0)
    if len(costs) == 1 and not replacing:
        return Total(epsilon=costs[0].epsilon_spent, delta=costs[0].delta, ceiling=costs[0].advantage_ceiling)
    delta = min((cost.delta for cost in costs if cost.delta), default=0.0)
    strengths = [cost.strength if isinstance(cost, Budget) else None for cost in costs]
    if all(strengths):
        from epsilon_lab.engine.privacy.gaussian import delta_at, epsilon_at

        strength = math.hypot(*filter(None, strengths)) * (2 if replacing else 1)
        return Total(epsilon=epsilon_at(delta, strength), delta=delta, ceiling=delta_at(0, strength))

    from epsilon_lab.engine.privacy.accounting import ceiling_of, joint_distribution

    loss = joint_distribution(dict(counts), replacing=replacing)
    if not delta:
        return Total(
            epsilon=round(math.fsum(cost.epsilon_spent for cost in costs), 12), delta=0, ceiling=ceiling_of(loss)
        )
    # A claim may fail outright with its delta, which no epsilon makes up for.
    delta = 1 - (1 - delta) * math.prod(1 - cost.delta for cost in costs if isinstance(cost, Claim))
    return Total(epsilon=loss.get_epsilon_for_delta(delta), delta=float(f"{delta:.9g}"), ceiling=ceiling_of(loss))


def largest_further(costs: Sequence[Cost], allowed: Callable[[Total], bool], delta: float) -> Total | None:
    """The largest Gaussian release, such as a table model, that can be added: its epsilon has two digits."""
    from epsilon_lab.engine.privacy.gaussian import calibrate_exactly

    def release(epsilon: float) -> Budget:
        return calibrate_exactly(_ONE_RELEASE, epsilon, delta, statistics_share=0.5)

    ladder = [digits / 10**places for places in (3, 2, 1, 0) for digits in range(10, 100)]
    too_large = bisect_left(ladder, True, key=lambda epsilon: not allowed(compose([*costs, release(epsilon)])))
    return compose([release(ladder[too_large - 1])]) if too_large else None
