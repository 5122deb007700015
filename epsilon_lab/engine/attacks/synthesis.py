"""Make up records that a model is confident about, by querying it (Shokri et al. 2017, algorithm 1).

Many searches climb side by side, so that each call of the model answers a whole batch.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.jobs.progress import report_progress
from epsilon_lab.engine.records import Array, Record

MOST_REDRAWN, FEWEST_REDRAWN = 128, 4
PATIENCE = 10  # Rejections in a row before fewer features are redrawn.
MOST_QUERIES_PER_RECORD = 500
SEARCHES_AT_ONCE = 512


@dataclass(frozen=True)
class Domain:
    """All that the adversary knows of the data: each feature's range, and whether it has only two values."""

    low: Floats
    high: Floats
    binary: NDArray[np.bool_]

    @classmethod
    def of(cls, rows: Floats) -> "Domain":
        low, high = rows.min(axis=0), rows.max(axis=0)
        return cls(low, high, ((rows == low) | (rows == high)).all(axis=0))

    def draw(self, features: NDArray[Any], random: np.random.Generator) -> Floats:
        """A uniform value for each of these feature numbers."""
        share = random.random(features.shape, np.float32)
        share = np.where(self.binary[features], np.rint(share), share)
        return (1 - share) * self.low[features] + share * self.high[features]


class Synthetic(Record):
    features: Array
    labels: Array
    confidences: Array
    attempts: int
    queries: int


def synthesise(
    probabilities: Callable[[Floats], NDArray[Any]],
    domain: Domain,
    *,
    classes: int,
    attempts: int,
    least_confidence: float,
    random: np.random.Generator,
) -> Synthetic:
    """One search per attempt, the classes in turn. A search that runs out of queries yields no record."""
    width, wanted = len(domain.low), np.arange(attempts) % classes
    records, confidences = np.empty((attempts, width), np.float32), np.zeros(attempts)
    found, queries = np.zeros(attempts, bool), np.zeros(attempts, int)
    redrawn, rejections = np.full(attempts, min(MOST_REDRAWN, width)), np.zeros(attempts, int)
    fewest = max(1, min(FEWEST_REDRAWN, width // 16))
    active, started = np.empty(0, np.intp), 0
    while len(active) or started < attempts:
        fresh = np.arange(started, min(started + SEARCHES_AT_ONCE - len(active), attempts))
        records[fresh] = domain.draw(np.broadcast_to(np.arange(width), (len(fresh), width)), random)
        active, started = np.concatenate([active, fresh]), started + len(fresh)

        proposals = records[active]
        row = np.repeat(np.arange(len(active)), redrawn[active])
        feature = random.integers(width, size=len(row))
        proposals[row, feature] = domain.draw(feature, random)
        answers = probabilities(proposals)
        confidence = answers[np.arange(len(active)), wanted[active]]
        queries[active] += 1

        rose = confidence >= confidences[active]
        records[active[rose]], confidences[active[rose]] = proposals[rose], confidence[rose]
        rejections[active] = np.where(rose, 0, rejections[active] + 1)
        stuck = active[rejections[active] > PATIENCE]
        redrawn[stuck], rejections[stuck] = np.maximum(fewest, (redrawn[stuck] + 1) // 2), 0

        wins = rose & (answers.argmax(axis=1) == wanted[active]) & (confidence > least_confidence)
        found[active] = wins & (random.random(len(active)) < confidence)
        active = active[~found[active] & (queries[active] < MOST_QUERIES_PER_RECORD)]
        report_progress((started - len(active)) / attempts)
    return Synthetic(
        features=records[found],
        labels=wanted[found],
        confidences=confidences[found],
        attempts=attempts,
        queries=int(queries.sum()),
    )
