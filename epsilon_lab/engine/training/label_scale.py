"""Where an amount lies and how widely it spreads, found without any bounds, and the correction of a model of it.

Each function reads one amount of each person, and only through its `Allowance`. How that is divided depends on nothing
but the public number of people.

| Release | One person changes |
| --- | --- |
| Histograms: of signs, of orders of magnitude, of ever narrower ranges, and of distances | One count of each, by 1 |
| Means of values that were cut to a size known from earlier releases | Their sum, by at most that size |
"""

from typing import NamedTuple

import numpy as np

from epsilon_lab.engine.arrays import Flags, Floats
from epsilon_lab.engine.privacy.allowance import Allowance
from epsilon_lab.engine.training.edges import bins_of
from epsilon_lab.engine.training.magnitudes import size_weights

# Shares of the allowance.
_FOR_MAGNITUDES, _FOR_ZOOMS, _FOR_DISTANCES, _FOR_THE_REST = 0.2, 0.2, 0.25, 0.08
_FOR_MEAN, _FOR_SPREAD, _FOR_SIGNS = 0.15, 0.07, 0.05
_FOR_OUTPUTS, _FOR_ERRORS = 0.1, 0.4  # Of the correction's, each twice.

_MAGNITUDES = 4.0 ** np.arange(-50, 51)  # From 1e-30 to 1e30.
_EDGES = np.r_[-_MAGNITUDES[::-1], _MAGNITUDES]
_ZOOM_BINS, _MOST_ZOOMS = 64, 12
_PEOPLE_PER_NOISE = 10  # A zoom is worth its share while the people number this many times the noise on a count.
_DISTANCES = 2.0 ** np.arange(-50, 201)  # As multiples of a common value, which may be a mere rounding error.
# In standard deviations of the noise. A false count far out would make the scale far too wide, so it must be rare.
_MAYBE, _LIKELY = 1.5, 3.5
_SURE = np.where(_DISTANCES[:-1] < 256, 5.0, 6.5)
_OUTLIER_SHARE = 0.002
_USUAL_OUTPUTS, _LIKELY_SLOPE, _LIKELY_SHIFT, _SMALL_NOISE = 2.5, 0.4, 0.3, 0.02  # In spreads.

FARTHEST = 4  # Times the reach. No amount counts as lying farther out.


class LabelScale(NamedTuple):
    centre: float
    spread: float  # The standard deviation, if the amount is normal. A heavy tail adds less to it.
    reach: float  # From the centre. Those who lie beyond it are too few to see.
    sign: int  # 1 if no amount was seen to be negative, -1 if none to be positive, or else 0.


def learn_scale(amounts: Floats, allowance: Allowance) -> LabelScale:
    """It spends the whole allowance."""
    common = _common_value(amounts, allowance)
    reach = _reach(np.abs(amounts - common), max(abs(common), _MAGNITUDES[0]), allowance)
    centre = common + _mean(amounts - common, reach, allowance, _FOR_MEAN)
    distance = _mean(np.abs(amounts - centre), reach, allowance, _FOR_SPREAD)
    least = reach * max(2 * allowance.noise(_FOR_SPREAD) / len(amounts), 0.01)
    return LabelScale(centre, 1.25 * max(distance, least), reach, _sign(amounts, allowance))


def correction(outputs: Floats, targets: Floats, reach: float, allowance: Allowance) -> tuple[float, float]:
    """The slope and the shift that bring a model's outputs nearest to its targets. It spends the whole allowance.

    Clipped gradients underrate a long tail, and noise makes outputs vary more than they should. All is in spreads.
    """
    middle = _mean(outputs, _USUAL_OUTPUTS, allowance, _FOR_OUTPUTS)
    width = max(_mean(np.abs(outputs - middle), _USUAL_OUTPUTS, allowance, _FOR_OUTPUTS), 1e-3)
    # More of a long tail is let in where the noise that this adds stays small.
    noise = allowance.noise(_FOR_ERRORS) / len(outputs)
    largest = float(np.clip(_SMALL_NOISE / noise, reach, FARTHEST * reach))
    shift = _mean(targets - outputs, largest, allowance, _FOR_ERRORS)
    # If errors rise with the outputs by some slope, this is that slope times the width.
    lean = _mean((targets - outputs - shift) * np.sign(outputs - middle), largest, allowance, _FOR_ERRORS)
    # Each change is believed as far as a likely one would stand out from the noise.
    variance = (largest * noise) ** 2
    slope = max(1 + lean * width / (width**2 + variance / _LIKELY_SLOPE**2), 0)
    return slope, shift / (1 + variance / _LIKELY_SHIFT**2) + (1 - slope) * middle


def _common_value(amounts: Floats, allowance: Allowance) -> float:
    """One that many amounts lie near. Zooming in resolves an amount such as 1,000,000 ± 3."""
    middles, noise = (_EDGES[1:] + _EDGES[:-1]) / 2, allowance.noise(_FOR_MAGNITUDES)
    counts = allowance.histogram(bins_of(amounts, _EDGES), len(middles), share=_FOR_MAGNITUDES)
    # An unusual magnitude needs more evidence than an everyday one.
    usual = np.log(size_weights(np.log10(np.where(middles == 0, 1, np.abs(middles)))))
    evidence = np.maximum(counts, 0) ** 2 / 2 + (noise**2 + 1e-9) * usual
    # However many are 0, it is the others that tell the unit.
    evidence[middles == 0] = np.minimum(evidence[middles == 0], (2.5 * noise) ** 2 / 2)
    fullest = int(np.argmax(evidence))
    low, high = _EDGES[fullest : fullest + 2]

    affordable = (len(amounts) / (_PEOPLE_PER_NOISE * allowance.noise(_FOR_ZOOMS) + 1e-9)) ** 2
    zooms = int(np.clip(affordable, 1, _MOST_ZOOMS))
    for _ in range(zooms):
        edges = np.linspace(low, high, _ZOOM_BINS + 1)
        inside = amounts[(amounts >= low) & (amounts <= high)]
        counts = allowance.histogram(bins_of(inside, edges), _ZOOM_BINS, share=_FOR_ZOOMS / zooms)
        fullest = _fullest(counts)
        low, high = edges[max(fullest - 1, 0)], edges[min(fullest + 2, _ZOOM_BINS)]
    return float(low + high) / 2


def _reach(distances: Floats, size: float, allowance: Allowance) -> float:
    """Where the counts fade into the noise, beyond the farthest one that stands out."""
    edges, noise = size * _DISTANCES, allowance.noise(_FOR_DISTANCES)
    counts = allowance.histogram(bins_of(distances, edges), len(edges) - 1, share=_FOR_DISTANCES)
    outliers = max(_OUTLIER_SHARE * len(distances), 1)

    def faded_after(bin_number: int) -> float:
        faded = np.r_[counts[bin_number + 1 :] <= max(_MAYBE * noise, outliers), True]
        return float(edges[bin_number + 1 + np.argmax(faded)])

    reach = faded_after(int(np.flatnonzero(counts > np.maximum(_SURE * noise, outliers)).max(initial=0)))
    # Where most have one amount, such as 40 hours, the rest may stand out only when they are counted together.
    rest = len(distances) * _mean(distances > reach, 1, allowance, _FOR_THE_REST)
    plausible = (edges[:-1] >= reach) & (edges[:-1] < 8 * size)
    if rest > max(_LIKELY * allowance.noise(_FOR_THE_REST), 2 * outliers) and plausible.any():
        return faded_after(_fullest(np.where(plausible, counts, 0)))
    return reach


def _fullest(counts: Floats) -> int:
    """Its neighbours count too, which evens out the noise."""
    return int(np.argmax(np.convolve(counts, [0.6, 1, 0.6], "same")))


def _sign(amounts: Floats, allowance: Allowance) -> int:
    counts = allowance.histogram((amounts[amounts != 0] > 0).astype(np.intp), 2, share=_FOR_SIGNS)
    negative, positive = counts > _LIKELY * allowance.noise(_FOR_SIGNS)
    return int(positive) - int(negative)


def _mean(values: Floats | Flags, largest: float, allowance: Allowance, share: float) -> float:
    """Of the values, each cut to that size. Their number is public."""
    total = np.clip(values.astype(np.float64), -largest, largest).sum(keepdims=True)
    return float(allowance.release(total, sensitivity=largest, share=share)[0]) / len(values)
