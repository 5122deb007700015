"""The one value from which the sampler, the trainer, the accountant and the report all read."""

import math
from typing import Annotated

from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.records import AddedLater, Record

MOST_STEPS = 2_000_000
USUAL_DELTA = 1e-5


class Schedule(Record):
    """`steps` batches of `batch_size` out of `people`: on average with DP, exactly without."""

    people: int
    batch_size: int
    steps: int
    # Only of other software, which samples and clips rows: `people` then counts rows, and a person has this many.
    rows_each: Annotated[int, AddedLater] = 1

    @classmethod
    def of_epochs(cls, people: int, batch_size: int, epochs: int) -> "Schedule":
        if batch_size > people:
            raise InputError(f"Batch size cannot be {batch_size:,}: the model trains on only {people:,} rows.")
        steps = -(-epochs * people // batch_size)
        if steps > MOST_STEPS:
            raise InputError(
                f"That takes {steps:,} steps, above {MOST_STEPS:,}: raise the batch size or lower the epochs."
            )
        return cls(people=people, batch_size=batch_size, steps=steps)

    @property
    def rate(self) -> float:
        return self.batch_size / self.people


class Budget(Record):
    """Noise for a schedule, and what it guarantees when one person is added or removed."""

    schedule: Schedule
    noise_multiplier: float
    # Of the one Gaussian release that pays for scaling, centring and the label's statistics; None if there is none.
    statistics_noise: float | None = None
    epsilon_spent: float
    delta: float
    advantage_ceiling: float  # No membership attack can do better.

    @property
    def strength(self) -> float | None:
        """With full batches, that of the one Gaussian release which it amounts to: sensitivity over noise."""
        if self.schedule.rate < 1:
            return None
        of_steps = self.schedule.rows_each * math.sqrt(self.schedule.steps) / self.noise_multiplier
        return math.hypot(of_steps, 1 / (self.statistics_noise or math.inf))


class Claim(Record):
    """A mechanism that is known only by its guarantee. It is priced as the worst one that has it."""

    epsilon_spent: float
    delta: float = 0.0

    @property
    def advantage_ceiling(self) -> float:
        return self.delta + (1 - self.delta) * math.tanh(self.epsilon_spent / 2)


Cost = Budget | Claim


class Plan(Record):
    budget: Budget
    clip: float
    microbatches: int | None = None

    @property
    def sensitivity(self) -> float:
        """One more row can turn a microbatch's clipped mean right round."""
        return self.clip * (2 if self.microbatches else 1)

    @property
    def noise_deviation(self) -> float:
        return self.budget.noise_multiplier * self.sensitivity

    @property
    def divisor(self) -> int:
        """Public, unlike the size of the batch that was drawn."""
        return self.microbatches or self.budget.schedule.batch_size
