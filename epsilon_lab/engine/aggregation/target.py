"""One client's side of pooling: its training rows, and the model it can build from them alone."""

from functools import cached_property
from typing import Self

import numpy as np

from epsilon_lab.engine.aggregation.bayes import Fit, fit, ridge_priors
from epsilon_lab.engine.aggregation.release import Rows
from epsilon_lab.engine.aggregation.schema import Schema
from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.records import Array, Record

SAMPLE_ROWS = 20_000  # Enough to know means and covariances.
FARTHEST = 6.0  # Standard deviations. Beyond them a linear model would be guessing.


class Scaler(Record):
    """Fitted on rows, so that a poorly chosen schema handicaps no baseline. It never touches a release."""

    centres: Array
    scales: Array

    @classmethod
    def of(cls, features: Floats, schema: Schema) -> Self:
        known = np.ma.masked_invalid(features.astype(float))
        scales = known.std(axis=0).filled(0).astype(np.float32)
        scales[(scales < 1e-9) | (np.arange(schema.width) >= len(schema.numbers))] = 1
        return cls(centres=known.mean(axis=0).filled(0).astype(np.float32), scales=scales)

    def apply(self, features: Floats) -> Floats:
        scaled = (features - self.centres) / self.scales
        scaled[np.isnan(scaled)] = 0
        return scaled.clip(-FARTHEST, FARTHEST, out=scaled)


class Target:
    """Nothing here is private for the client's own rows, and nothing here leaves the client."""

    def __init__(self, training: Rows, schema: Schema) -> None:
        self.training, self.schema = training, schema
        self.sample = training.features[:: max(1, len(training.labels) // SAMPLE_ROWS)]
        self.scaler = Scaler.of(self.sample, schema)
        self.features = self.scaler.apply(training.features)

    @cached_property
    def own(self) -> Fit:
        """Ridge regression, averaged over penalties by how well each explains the training rows."""
        return fit(self.features, self.training.labels, ridge_priors(self.features))

    def logits(self, model: Fit, features: Floats) -> Floats:
        return model.logits(self.scaler.apply(features))
