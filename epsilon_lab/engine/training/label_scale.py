"""Where an amount lies and how widely it spreads, found without any bounds, and the correction of a model of it.

Each function reads one amount of each person, and only through its `Allowance`. How that is divided depends on nothing
but the public number of people.

| Release | One person changes |
| --- | --- |
| Histograms: of signs, of orders of magnitude, of ever narrower ranges, and of distances | One count of each, by 1 |
| Means of values that were cut to lie between -1 and 1 | Their sum, by at most 1 |
"""

from typing import NamedTuple

import numpy as np

from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.privacy.allowance import Allowance
from epsilon_lab.engine.training.edges import bins_of
from epsilon_lab.engine.training.magnitudes import size_weights

# Shares of the allowance.
_FOR_SIGNS, _FOR_MAGNITUDES, _FOR_ZOOMS, _FOR_DISTANCES, _FOR_MEAN, _FOR_SPREAD = 0.05, 0.2, 0.25, 0.25, 0.15, 0.1

_MAGNITUDES = 4.0 ** np.arange(-50, 51)  # From 1e-30 to 1e30.
_EDGES = np.r_[-_MAGNITUDES[::-1], _MAGNITUDES]
_ZOOM_BINS, _MOST_ZOOMS = 64, 12
_PEOPLE_PER_NOISE = 15  # A zoom is worth its share while the people number this many times the noise on a count.
_DISTANCES = 2.0 ** np.arange(-50, 25)  # As multiples of a common value.
# In standard deviations of the noise. A false count far out would make the scale far too wide, so it must be rare.
_SOME, _CLEARLY_SOME = 2.0, 5.0
_OUTLIER_SHARE = 0.002


class LabelScale(NamedTuple):
    centre: float
    spread: float  # The standard deviation, if the amount is normal. A heavy tail adds less to it.
    reach: float  # From the centre. Those who lie beyond it are too few to see.
    sign: int  # 1 if no amount was seen to be negative, -1 if none to be positive, or else 0.


def learn_scale(amounts: Floats, allowance: Allowance) -> LabelScale:
    """It spends the whole allowance."""
    common = _common_value(amounts, allowance)
    reach = _reach(np.abs(amounts - common), abs(common), allowance)
    centre = common + reach * _mean((amounts - common) / reach, allowance, _FOR_MEAN)
    distance = _mean(np.abs(amounts - centre) / reach, allowance, _FOR_SPREAD)
    spread = 1.25 * reach * max(distance, 2 * allowance.noise(_FOR_SPREAD) / len(amounts), 0.01)
    return LabelScale(centre, spread, reach, _sign(amounts, allowance))


def correction(outputs: Floats, targets: Floats, reach: float, allowance: Allowance) -> tuple[float, float]:
    """The slope and the shift that bring a model's outputs nearest to its targets. It spends the whole allowance.

    Clipped gradients underrate a long tail, and noise makes outputs vary more than they should.
    """
    middle = 3 * _mean(outputs / 3, allowance, 0.1)
    # Their covariance with the side of the middle, unlike that with themselves, needs no knowledge of their spread.
    side = np.sign(outputs - middle)
    width = max(2 * _mean(np.abs(outputs - middle) / 2, allowance, 0.1), 1e-3)
    errors = (targets - outputs) / reach
    shift = reach * _mean(errors, allowance, 0.4)
    lean = reach * _mean((errors - shift / reach) * side, allowance, 0.4)
    noise = reach * allowance.noise(0.4) / len(outputs)
    slope = max(1 + lean * width / (width**2 + (noise / 0.4) ** 2), 0)
    return slope, shift * 0.3**2 / (0.3**2 + noise**2) + (1 - slope) * middle


def _common_value(amounts: Floats, allowance: Allowance) -> float:
    """One that many amounts lie near, other than 0. Zooming in resolves an amount such as 1,000,000 ± 3."""
    middles = (_EDGES[1:] + _EDGES[:-1]) / 2
    counts = allowance.histogram(bins_of(amounts, _EDGES), len(middles), share=_FOR_MAGNITUDES)
    # An unusual magnitude needs more evidence than an everyday one.
    usual = np.log(size_weights(np.log10(np.abs(middles) + _MAGNITUDES[0])))
    evidence = np.maximum(counts, 0) ** 2 / 2 + (allowance.noise(_FOR_MAGNITUDES) ** 2 + 1e-9) * usual
    fullest = int(np.argmax(np.where(middles == 0, -np.inf, evidence)))
    low, high = _EDGES[fullest : fullest + 2]

    affordable = (len(amounts) / (_PEOPLE_PER_NOISE * allowance.noise(_FOR_ZOOMS) + 1e-9)) ** 2
    zooms = int(np.clip(affordable, 1, _MOST_ZOOMS))
    for _ in range(zooms):
        edges = np.linspace(low, high, _ZOOM_BINS + 1)
        inside = amounts[(amounts >= low) & (amounts <= high)]
        counts = allowance.histogram(bins_of(inside, edges), _ZOOM_BINS, share=_FOR_ZOOMS / zooms)
        fullest = int(np.argmax(np.convolve(counts, [0.5, 1, 0.5], "same")))
        low, high = edges[max(fullest - 1, 0)], edges[min(fullest + 2, _ZOOM_BINS)]
    return float(low + high) / 2


def _reach(distances: Floats, size: float, allowance: Allowance) -> float:
    """Where the counts fade into the noise, beyond the farthest one that is clear of it."""
    edges, noise = size * _DISTANCES, allowance.noise(_FOR_DISTANCES)
    counts = allowance.histogram(bins_of(distances, edges), len(edges) - 1, share=_FOR_DISTANCES)
    outliers = max(_OUTLIER_SHARE * len(distances), 1.5)
    clear = np.flatnonzero(counts > max(_CLEARLY_SOME * noise, outliers))
    if not len(clear):
        return size
    faded = counts[clear[-1] :] <= max(_SOME * noise, outliers)
    return float(edges[clear[-1] + np.argmax(np.r_[faded, True])])


def _sign(amounts: Floats, allowance: Allowance) -> int:
    counts = allowance.histogram((amounts[amounts != 0] > 0).astype(np.intp), 2, share=_FOR_SIGNS)
    negative, positive = counts > 3 * allowance.noise(_FOR_SIGNS)
    return int(positive) - int(negative)


def _mean(values: Floats, allowance: Allowance, share: float) -> float:
    """Of the values cut to lie between -1 and 1."""
    total = np.clip(values, -1, 1).sum(keepdims=True, dtype=np.float64)
    return float(allowance.release(total, sensitivity=1, share=share)[0]) / len(values)
