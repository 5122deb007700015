"""Centres and spreads of numeric columns, read off noisy histograms so that no bounds need be known.

The first histogram has fixed, signed, log-spaced bins. Each later one zooms in on the bins that stood out, which
resolves a column such as 2020 ± 3. Gaussian mechanisms compose to one Gaussian mechanism even when each depends on the
answers before it (their squared sensitivities over noise add), and a row falls in at most one bin of each histogram.
"""

import math
from typing import NamedTuple

import numpy as np

from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.privacy.stream import SecureStream

_MAGNITUDES = 4.0 ** np.arange(-20, 32)
FIRST_EDGES = np.concatenate([-_MAGNITUDES[::-1], _MAGNITUDES])
_ZOOM_BINS = 16
_MOST_ROUNDS = 4
# A round is worth its share of the budget while the rows number this many times the noise on a count.
_ROWS_PER_NOISE = 25
# In standard deviations of the noise. A false bin in the first round is orders of magnitude off, so it must be rare.
_FIRST_THRESHOLD, _ZOOM_THRESHOLD = 4.5, 3.0
_OUTLIER_SHARE = 0.01
_NARROWEST_RESOLVED = 5e-4  # By four rounds, as a share of the values' size.
NEAR_ZERO = 1e-6
LARGEST_SCALED = 8.0


class Scale(NamedTuple):
    centre: float
    spread: float


def fit_scales(numbers: Floats, noise_multiplier: float, stream: SecureStream) -> list[Scale | None]:
    """One Gaussian mechanism of that multiplier (0 for no DP). None stands for a column that the noise drowned."""
    rows, columns = numbers.shape
    noise = noise_multiplier * math.sqrt(columns)
    rounds = int(np.clip((rows / (_ROWS_PER_NOISE * noise)) ** 2, 1, _MOST_ROUNDS)) if noise else _MOST_ROUNDS
    scales = [_fit_scale(column, rounds, noise * math.sqrt(rounds), stream) for column in numbers.T]
    return scales if noise else [_exact_scale(column) or scale for column, scale in zip(numbers.T, scales, strict=True)]


def out_of_reach(values: Floats, narrowest: float) -> bool:
    """Most values lie beyond the first histogram's bins, or differ by less than that share of their size."""
    if not len(values := values[np.isfinite(values)]):
        return False
    low, high = np.quantile(values, [0.05, 0.95])
    size = abs(low / 2 + high / 2)
    return bool(low < high and (high - low < narrowest * size or size > _MAGNITUDES[-1]))


def apply_scale(values: Floats, scale: Scale | None) -> tuple[Floats, Floats]:
    """Two inputs: the scaled value, and whether it is missing.

    The scale is nearly linear within two spreads of the centre and logarithmic beyond, so outliers keep their order.
    Without one, the value's logarithm is taken as an angle: whatever the unit, a given ratio moves a row equally far.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        if scale is None:
            angle = np.arcsinh(values / NEAR_ZERO)
            return np.nan_to_num(np.sin(angle)), np.nan_to_num(np.cos(angle))
        scaled = 2 * np.arcsinh((values - scale.centre) / (2 * scale.spread))
    return np.nan_to_num(np.clip(scaled, -LARGEST_SCALED, LARGEST_SCALED)), np.isnan(values).astype(np.float64)


def noisy_histogram(values: Floats, edges: Floats, noise: float, stream: SecureStream) -> Floats:
    """Values beyond the edges count in the end bins; missing ones count nowhere."""
    bins = np.searchsorted(edges[1:-1], values[~np.isnan(values)], side="right")
    return np.bincount(bins, minlength=len(edges) - 1) + noise * stream.normal(len(edges) - 1)


def _exact_scale(values: Floats) -> Scale | None:
    """Only without DP, for a column that even exact histograms do not resolve."""
    if not out_of_reach(values, _NARROWEST_RESOLVED):
        return None
    low, middle, high = np.quantile(values[np.isfinite(values)], [0.05, 0.5, 0.95])
    return Scale(float(middle), float(high - low) / 3.3)  # A normal distribution's range holds 3.3 deviations.


def _fit_scale(values: Floats, rounds: int, noise: float, stream: SecureStream) -> Scale | None:
    edges: Floats = FIRST_EDGES.astype(np.float64)
    threshold, scale = _FIRST_THRESHOLD, None
    for _ in range(rounds):
        counts = noisy_histogram(values, edges, noise, stream)
        kept = np.flatnonzero(counts > max(threshold * noise, _OUTLIER_SHARE * counts.sum()))
        if not len(kept):
            break
        lows, highs = edges[kept], edges[kept + 1]
        middles = (lows + highs) / 2
        centre = np.average(middles, weights=counts[kept])
        variance = np.average((middles - centre) ** 2 + (highs - lows) ** 2 / 12, weights=counts[kept])
        scale = Scale(float(centre), math.sqrt(variance))
        edges, threshold = np.linspace(lows[0], highs[-1], _ZOOM_BINS + 1), _ZOOM_THRESHOLD
    return scale
