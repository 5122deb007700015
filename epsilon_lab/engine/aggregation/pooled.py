"""The reference that silos forbid: one model without DP on every client's training rows."""

import numpy as np

from epsilon_lab.engine.aggregation.bayes import INTERCEPT_VARIANCE, Priors, expand, fit, slope_variances
from epsilon_lab.engine.aggregation.release import Rows
from epsilon_lab.engine.aggregation.silos import Silos
from epsilon_lab.engine.aggregation.target import Scaler, Target
from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.jobs.progress import report_progress
from epsilon_lab.engine.records import Array, Record

ROUGH_FIT_ROWS = 100_000


class Pooled(Record):
    """Each client's likelihood near the pooled fit, so that a newcomer can join with only its first rows."""

    scaler: Scaler
    slope_variance: float
    precisions: Array
    linears: Array

    def logits(self, client: int, training: Rows, queries: Floats) -> Floats:
        others = np.arange(len(self.linears)) != client
        penalty = np.diag(1 / np.append(np.full(queries.shape[1], self.slope_variance), INTERCEPT_VARIANCE))
        covariance = np.linalg.inv(self.precisions[others].sum(axis=0) + penalty)
        slopes = (covariance @ self.linears[others].sum(axis=0))[:-1]
        variances, basis = np.linalg.eigh(covariance[:-1, :-1])
        prior = Priors((slopes @ basis)[None], variances[None], np.zeros(1), basis)
        return fit(self.scaler.apply(training.features), training.labels, prior).logits(self.scaler.apply(queries))


def pool(silos: Silos) -> Pooled:
    clients = range(len(silos.names))
    share = ROUGH_FIT_ROWS / sum(silos.sizes)
    samples = [silos.training(client, 1 + int(share * silos.sizes[client])) for client in clients]
    rough = Target(Rows(*map(np.concatenate, zip(*samples, strict=True))), silos.public)
    expansions = []
    for client in clients:
        report_progress(client / len(clients))
        features, labels = silos.training(client)
        expansions.append(expand(rough.scaler.apply(features), labels, rough.own.weights))
    precisions, linears = map(np.array, zip(*expansions, strict=True))
    variance = float(rough.own.shares @ slope_variances(rough.features))
    return Pooled(scaler=rough.scaler, slope_variance=variance, precisions=precisions, linears=linears)
