"""Made-up clients who predict a rare event from the same twenty features, each in a slightly different way."""

from functools import lru_cache
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from epsilon_lab.engine.aggregation.release import ClientRows
from epsilon_lab.engine.aggregation.schema import NumberColumn, Schema
from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.privacy.logistic import logit, sigmoid
from epsilon_lab.engine.records import Record

FEATURES = 20
NEIGHBOUR_CORRELATION = 0.5  # Features i and j have this correlation to the power |i - j|.
LOGIT_SPREAD = 1.1
SIZE_SIGMA, SMALLEST, LARGEST = 1.5, 1_000, 1_000_000
MOST_CLIENTS, MOST_ROWS = 200, 10_000_000
EXAMPLE_CLIENTS = 10  # A third of the usual rehearsal, so that a first answer comes soon.
USUAL_SIMILARITY = 1 / (1 + 0.4**2)  # A shared unit vector plus a client's own of length 0.4.

SCHEMA = Schema(
    name="Simulated clients",
    label="event",
    positive="1",
    base_rate=0.04,
    numbers=tuple(NumberColumn(name=f"x{index + 1}", centre=0, scale=1) for index in range(FEATURES)),
)


class Simulation(Record):
    clients: int = Field(default=30, title="Number of clients", ge=2, le=MOST_CLIENTS)
    median_rows: int = Field(default=30_000, title="Typical client size", ge=SMALLEST, le=LARGEST)
    # The share of a client's weights, by squared length, that is common to all. At 0 clients are unrelated.
    similarity: float = Field(default=USUAL_SIMILARITY, ge=0, le=1)
    seed: int = Field(default=0, ge=0, lt=2**32)

    @model_validator(mode="after")
    def _within_limit(self) -> Self:
        if (total := sum(self.sizes())) > MOST_ROWS:
            raise ValueError(f"That makes {total:,} rows; the limit is {MOST_ROWS:,}. Choose fewer or smaller clients.")
        return self

    def sizes(self) -> tuple[int, ...]:
        drawn = self._random(0).lognormal(np.log(self.median_rows), SIZE_SIGMA, self.clients)
        return tuple(drawn.clip(SMALLEST, LARGEST).astype(int).tolist())

    def shared_weights(self) -> Floats:
        drawn = self._random(1).standard_normal(FEATURES)
        return drawn / np.linalg.norm(drawn)

    def truth(self, client: int) -> tuple[Floats, float]:
        """The weights and intercept that decide the client's labels."""
        own = self._random(2, client)
        weights = np.sqrt(self.similarity) * self.shared_weights()
        weights += np.sqrt((1 - self.similarity) / FEATURES) * own.standard_normal(FEATURES)
        return weights * LOGIT_SPREAD / np.linalg.norm(weights @ _mixing()), _intercept_for(own.uniform(0.03, 0.05))

    def rows(self, client: int, count: int) -> ClientRows:
        """The client's first rows. They are drawn again on each call, which is quicker than storing them."""
        weights, intercept = self.truth(client)
        mixing = _mixing()
        features = self._random(3, client).standard_normal((count, FEATURES), np.float32) @ mixing.T.astype(np.float32)
        chances = sigmoid(features @ weights.astype(np.float32) + intercept)
        return ClientRows(features, self._random(4, client).random(count) < chances)

    def _random(self, purpose: int, client: int = 0) -> np.random.Generator:
        return np.random.default_rng([self.seed, purpose, client])


def _mixing() -> Floats:
    positions = np.arange(FEATURES)
    return np.linalg.cholesky(NEIGHBOUR_CORRELATION ** np.abs(positions[:, None] - positions))


@lru_cache(maxsize=MOST_CLIENTS)
def _intercept_for(rate: float) -> float:
    points: Floats
    points, masses = np.polynomial.hermite_e.hermegauss(20)
    intercept = logit(rate)
    for _ in range(10):
        intercept += logit(rate) - logit(float(np.average(sigmoid(intercept + LOGIT_SPREAD * points), weights=masses)))
    return intercept
