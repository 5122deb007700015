"""Logistic regression under a mixture of Gaussian priors. The training rows decide how much each prior counts."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve

from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.privacy.logistic import Labels, logit, sigmoid

INTERCEPT_VARIANCE = 25.0
LOGIT_SPREADS = np.geomspace(0.25, 8, 11)  # From features that say almost nothing to ones that decide the label.
BLOCK_ROWS = 8192  # Stays in the processor's cache.


class Priors(NamedTuple):
    """One candidate per row. Its slopes are independent along the columns of `basis`."""

    means: Floats
    variances: Floats
    log_weights: Floats
    basis: Floats


class Fit(NamedTuple):
    weights: Floats  # The intercept is last.
    root: Floats  # Times its transpose, the weights' precision under the likeliest prior.

    def logits(self, features: Floats) -> Floats:
        return _logits(self.weights, features)

    def left_out_logits(self, features: Floats, labels: Labels) -> Floats:
        """For each training row, about what a fit on all the others would give it: one Newton step away."""
        logits, spread = self.logits(features), np.linalg.inv(self.root).T.astype(features.dtype)
        variances, chances = np.square(features @ spread[:-1] + spread[-1]).sum(axis=1), sigmoid(logits)
        return logits - variances * (labels - chances) / np.maximum(1 - variances * chances * (1 - chances), 0.1)


def slope_variances(features: Floats) -> Floats:
    """The variances of a slope that would give the logit each of the candidate spreads."""
    return LOGIT_SPREADS**2 / max(float(features[:BLOCK_ROWS].var(axis=0).sum()), 1.0)


def ridge_priors(features: Floats) -> Priors:
    width = features.shape[1]
    variances = np.outer(slope_variances(features), np.ones(width))
    return Priors(0 * variances, variances, np.full(len(variances), -np.log(len(variances))), np.eye(width))


def expand(features: Floats, labels: Labels, weights: Floats) -> tuple[Floats, Floats]:
    """The log-likelihood near `weights`, as the precision and the linear term of a Gaussian."""
    precision, gradient = np.zeros((len(weights), len(weights))), np.zeros(len(weights))
    for start in range(0, len(labels), BLOCK_ROWS):
        part = features[start : start + BLOCK_ROWS]
        block = np.ones((len(part), len(weights)))
        block[:, :-1] = part
        chances = sigmoid(block @ weights)
        gradient += (labels[start : start + BLOCK_ROWS] - chances) @ block
        block *= np.sqrt(chances * (1 - chances))[:, None]
        precision += block.T @ block
    return precision, gradient + precision @ weights


def fit(features: Floats, labels: Labels, priors: Priors, start: Floats | None = None) -> Fit:
    """The posterior mean, with the likelihood expanded around that mean until it settles."""
    width = features.shape[1]
    basis = np.eye(width + 1)
    basis[:-1, :-1] = priors.basis
    means = np.pad(priors.means, ((0, 0), (0, 1)))
    variances = np.pad(priors.variances, ((0, 0), (0, 1)), constant_values=INTERCEPT_VARIANCE)
    weights = np.append(np.zeros(width), logit((labels.sum() + 0.5) / (len(labels) + 1))) if start is None else start
    for _ in range(30):
        precision, linear = expand(features, labels, weights)
        rotated, pull = basis.T @ precision @ basis, linear @ basis + means / variances
        posterior = np.tile(rotated, (len(means), 1, 1))
        np.einsum("kii->ki", posterior)[:] += 1 / variances
        roots = np.linalg.cholesky(posterior)
        centres = np.array(
            [cho_solve((root.T, False), each, check_finite=False) for root, each in zip(roots, pull, strict=True)]
        )
        misfit = (means**2 / variances + np.log(variances) - centres * pull).sum(axis=1)
        shares = normalised(priors.log_weights - misfit / 2 - np.log(np.diagonal(roots, 0, 1, 2)).sum(axis=1))
        step = basis @ (shares @ centres) - weights
        # The expansion holds only nearby, so one step may move the logits only so far.
        moved = float(np.sqrt(np.mean(_logits(step, features[:BLOCK_ROWS]) ** 2)))
        weights = weights + step / max(1.0, moved)
        if moved < 0.02:
            break
    return Fit(weights, basis @ roots[shares.argmax()])


def normalised(log_weights: Floats) -> Floats:
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


def _logits(weights: Floats, features: Floats) -> Floats:
    return features @ weights[:-1].astype(features.dtype) + weights[-1]
