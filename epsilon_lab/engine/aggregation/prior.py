"""Pure releases, which are linear, become priors on the slopes of the target's own fit.

Each client's slopes are taken to be a shared part plus its own. The sizes of the two parts are unknown, so every pair
on a grid is a candidate, weighted by how well it explains the releases.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from epsilon_lab.engine.aggregation.bayes import Priors, normalised, slope_variances
from epsilon_lab.engine.aggregation.release import PureRelease, in_box
from epsilon_lab.engine.aggregation.target import Target
from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.privacy.norm_noise import coordinate_variance

SHARED_SHARES = np.array([0.02, 0.2, 0.4, 0.6, 0.75, 0.85, 0.93, 0.98])
UNSEEN_SPREAD = 0.3
KEPT_CANDIDATES = 24


class Readings(NamedTuple):
    """Along each column of `basis`, release k reads `response` times its client's slope, plus noise."""

    values: Floats
    noise: Floats  # Variances.
    response: Floats
    basis: Floats


def slope_priors(target: Target, releases: Sequence[PureRelease]) -> Priors:
    return _related_priors(target, _read(target, releases))


def _read(target: Target, releases: Sequence[PureRelease]) -> Readings:
    """Undo each release's penalty: (H + l2) w estimates the covariance of its client's rows with the label."""
    box = in_box(releases[0].mechanism)
    rows, features = target.schema.bounded(target.sample, box=box), target.scaler.apply(target.sample)
    mean = rows.mean(axis=0)
    covariance, cross = _covariances(rows - mean, features.astype(float))
    # A client's own base rate moves its release along the mean row, so that direction is left out.
    across = np.linalg.svd(mean[:, None])[0][:, 1:]
    left, response, basis = np.linalg.svd(across.T @ cross)
    directions = across @ left
    spread = np.einsum("ij,ij->j", directions, covariance @ directions)
    # Others' rows vary in ways that the target's few do not, such as a category it has yet to see.
    unseen = UNSEEN_SPREAD * spread.mean() / len(rows)
    values, noise = [], []
    for release in releases:
        curvature = release.base_rate * (1 - release.base_rate)
        undo = directions.T @ covariance + directions.T * (release.l2 / curvature)
        reach = (undo**2).sum(axis=1) if release.mechanism == "bolt-on" else curvature**-2
        values.append(undo @ release.weights)
        added = reach * coordinate_variance(len(mean), release.noise_scale, box=box)
        noise.append(added + np.abs(spread) / (curvature * release.rows) + unseen)
    return Readings(np.array(values), np.array(noise), response, basis.T)


def _covariances(rows: Floats, features: Floats) -> tuple[Floats, Floats]:
    """Of the centred bounded rows, with themselves and with the target's features.

    Correlations read off few rows are partly chance, so those of the features are shrunk towards zero. A regression of
    the rows on the features carries that change into both results alike, so that it cancels for a precise release.
    """
    count, width = features.shape
    own, cross = features.T @ features / count, rows.T @ features / count
    change = (np.diag(np.diag(own)) - own) * 2 * width / (2 * width + count)
    link = np.linalg.solve(own + 0.05 * np.eye(width), cross.T).T
    return rows.T @ rows / count + link @ change @ link.T, cross + link @ change


def _related_priors(target: Target, readings: Readings) -> Priors:
    """Generalised least squares for the shared slopes, once for each candidate."""
    totals = slope_variances(target.features)
    shared = np.outer(totals, SHARED_SHARES).reshape(-1, 1)
    between = np.outer(totals, 1 - SHARED_SHARES).reshape(-1, 1)
    scatter = readings.noise + between[..., None] * readings.response**2  # Candidate, release, direction.
    precision = 1 / shared + (readings.response**2 / scatter).sum(axis=1)
    means = (readings.response * readings.values / scatter).sum(axis=1) / precision
    misfit = (readings.values**2 / scatter + np.log(scatter)).sum(axis=1)
    weights = normalised(-0.5 * (misfit - means**2 * precision + np.log(precision * shared)).sum(axis=1))
    kept = np.argsort(-weights)[:KEPT_CANDIDATES]
    kept = kept[weights[kept] > 1e-6]
    return Priors(means[kept], (1 / precision + between)[kept], np.log(weights[kept]), readings.basis)
