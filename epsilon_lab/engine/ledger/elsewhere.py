"""A model that other software trained, priced from what its makers say."""

import math
import secrets
from typing import Any, Self

from pydantic import Field

from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.ledger.entries import Entry, Marks
from epsilon_lab.engine.privacy.plan import Budget, Schedule
from epsilon_lab.engine.records import Record
from epsilon_lab.engine.training.recipes import checked_delta
from epsilon_lab.engine.training.settings import Epsilon, Settings

ASSUMED = "This holds for batches that are Poisson samples. Shuffled batches of a fixed size can spend more."
LONGEST_NAME = 120
_LARGEST_DELTA = 0.01


class OtherRun(Record):
    """Either its claimed epsilon and delta, or its DP-SGD. That composes more tightly, and checks the claim."""

    epsilon: Epsilon | None = None
    delta: float | None = Field(default=None, ge=0, le=_LARGEST_DELTA)
    noise_multiplier: float | None = Field(default=None, ge=0.01, le=1e6)
    rows: int | None = Field(default=None, ge=1)
    batch_size: int | None = Field(default=None, ge=1)
    epochs: int | None = Field(default=None, ge=1)
    rows_per_person: int = Field(default=1, ge=1, le=1000)

    @classmethod
    def stated(cls, **fields: Any) -> Self:
        return cls.from_user(**{name: value for name, value in fields.items() if value is not None})

    def budget(self) -> Budget:
        from epsilon_lab.engine.privacy.accounting import calibrate, price

        if not (self.rows and self.batch_size and self.epochs):
            raise InputError("The rows, the batch size and the epochs are all needed (--rows, --batch-size, --epochs).")
        if self.rows_per_person > self.rows:
            raise InputError(f"Rows per person cannot be {self.rows_per_person:,}: there are {self.rows:,} in all.")
        schedule = Schedule.of_epochs(self.rows, self.batch_size, self.epochs).replace(rows_each=self.rows_per_person)
        delta = checked_delta(Settings.from_user(delta=self.delta).delta, self.rows)
        if self.noise_multiplier:
            return price(schedule, self.noise_multiplier, delta)
        assert self.epsilon
        return calibrate(schedule, self.epsilon, delta)

    def entry(self, name: str, table: str, marks: Marks | None) -> Entry:
        """Without marks it counts for everyone."""
        if not 0 < len(name := name.encode(errors="replace").decode().strip()) <= LONGEST_NAME:
            raise InputError(f"Give the model a name of up to {LONGEST_NAME} characters.")
        budget = self.budget() if self.noise_multiplier else None
        epsilon, delta = (budget.epsilon_spent, budget.delta) if budget else self._claim()
        about: dict[str, Any] = {"name": name, "table": table, "marks": marks, "release": secrets.token_hex(6)}
        return Entry(kind="elsewhere", epsilon=epsilon, delta=delta, budget=budget, **about)

    def _claim(self) -> tuple[float, float]:
        """For a whole person, by group privacy."""
        if self.epsilon is None or self.delta is None:
            raise InputError("Give the model's epsilon and its delta, which may be 0, or else its noise multiplier.")
        epsilon = self.rows_per_person * self.epsilon
        delta = self.delta * math.fsum(math.exp(min(row * self.epsilon, 100)) for row in range(self.rows_per_person))
        if epsilon > 1000 or delta > _LARGEST_DELTA:
            raise InputError("For a person with that many rows, the claim promises nothing. Give the noise multiplier.")
        return epsilon, delta
