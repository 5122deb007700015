"""One client's curves, from the table learner. Neighbours differ by adding or removing one person.

Everything that reads the rows is a Gaussian release, and together they are one of the strength that was priced:

| Release | One person moves it by at most |
| --- | --- |
| The number of people | 1 |
| Histograms of each column and of the label | 1 each |
| Each step's clipped gradient, and one histogram of the scores | The clip norm, and 1 |

The exact number of people is not public here. Only the noisy one sets delta, the shares and the steps.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from epsilon_lab.engine.aggregation.curves import Curves, category_codes, code_count, curves_from, number_bins
from epsilon_lab.engine.aggregation.schema import Schema
from epsilon_lab.engine.arrays import Codes, Floats
from epsilon_lab.engine.data.encoding import RowShape
from epsilon_lab.engine.data.scaling import Scale
from epsilon_lab.engine.privacy.allowance import Allowance
from epsilon_lab.engine.privacy.gaussian import calibrate_exactly
from epsilon_lab.engine.privacy.logistic import Labels
from epsilon_lab.engine.privacy.plan import Budget, Plan, Schedule
from epsilon_lab.engine.privacy.stream import SecureStream
from epsilon_lab.engine.training import binning
from epsilon_lab.engine.training.binning import BinnedRows, Binning, CategoryBins, NumberBins, as_shares, shrunk
from epsilon_lab.engine.training.family import Randomness, TrainingSet
from epsilon_lab.engine.training.objective import Classes
from epsilon_lab.engine.training.recipes import Optimiser, Privacy, Recipe, checked_delta
from epsilon_lab.engine.training.table_training import train

# In scales from the schema's centre. An amount that is mostly zero has all its other values far to the right, so the
# bins are finer there. The nudge keeps round values, which are common, off the edges.
_EDGES = np.r_[-4, -3, np.arange(-2.5, 2.5, 0.25), np.arange(2.5, 5.3, 0.125)] + 1e-4
_USUAL_SHARES = np.r_[np.diff(ndtr(_EDGES)), 0]  # Of a normal number that is never missing.
_COUNT_SHARE, _LEAST_DELTA, _FEWEST_PEOPLE = 0.01, 1e-9, 20
# Averaging releases averages their noise, so each is penalised as if it had this many times its people.
_POOLED_PEOPLE = 2.5
_STEPS, _CLIP = 44, 0.85


class PrivateCurves(NamedTuple):
    curves: Curves
    people: int  # With noise.
    budget: Budget


def learn_curves(
    features: Floats, labels: Labels, schema: Schema, epsilon: float, delta: float | None, stream: SecureStream
) -> PrivateCurves:
    """From one row of each person."""
    # Delta may follow from this count, so the count takes its share of the least budget that can result.
    least = calibrate_exactly(Schedule(people=1, batch_size=1, steps=1), epsilon, delta or _LEAST_DELTA, _COUNT_SHARE)
    assert least.statistics_noise
    (count,) = Allowance(least.statistics_noise, stream).release(np.array([len(labels)]), sensitivity=1, share=1)
    people = max(round(count), _FEWEST_PEOPLE)
    delta = checked_delta(delta, people) if delta else max(_round_down(checked_delta(None, people)), _LEAST_DELTA)

    share = min(max(0.03 * (people * epsilon / 10_000) ** -0.4, 0.02), 0.12)  # Of the squared budget, for the bins.
    schedule = Schedule(people=people, batch_size=people, steps=_STEPS)
    budget = calibrate_exactly(schedule, epsilon, delta, _COUNT_SHARE + share)
    assert budget.statistics_noise
    allowance = Allowance(budget.statistics_noise * math.sqrt((_COUNT_SHARE + share) / share), stream)
    rows = _binned(features, labels, schema, people, allowance)
    training = TrainingSet(rows, labels.astype(np.int8), Classes(names=("no", "yes")), np.arange(len(labels)), None)
    recipe = _recipe(people, epsilon, delta, rows.binning.class_shares[1])
    weights = train(
        recipe, training, Plan(budget=budget, clip=_CLIP), Randomness(np.random.default_rng(0), stream), back_off=True
    )
    return PrivateCurves(_as_curves(weights.table[:, 0], rows.binning, schema), people, budget)


def _round_down(delta: float) -> float:
    """To one digit, so that only a few deltas can occur."""
    digits, power = f"{delta:.6e}".split("e")
    return float(f"{digits[0]}e{power}")


def _recipe(people: int, epsilon: float, delta: float, base_rate: float) -> Recipe:
    pooled = _POOLED_PEOPLE * people
    l2 = max(1 / (2800 * (pooled * epsilon / 10_000) ** 0.95) + 0.3 / pooled, 2 / pooled)
    # Training goes on until the penalty stops it. A rare outcome flattens the loss, which allows longer steps. With
    # few columns, or ones that say the same, they are too long, and the learner backs off.
    rate = min(0.25 / l2 / _STEPS, 5 / max(base_rate * (1 - base_rate), 0.02))
    return Recipe(
        model="tabular",
        train_size=people,
        batch_size=people,
        epochs=_STEPS,
        optimiser=Optimiser(name="nesterov", learning_rate=rate / _CLIP, l2=l2 * _CLIP),
        centre=True,
        balance=False,
        privacy=Privacy(epsilon=epsilon, delta=delta, clip=_CLIP),
        design="paired",
        seed=0,
        replicate=0,
    )


def _binned(features: Floats, labels: Labels, schema: Schema, people: int, allowance: Allowance) -> BinnedRows:
    # In parts, of which one column's counts take 1.
    for_edges, for_label = 0 if schema.declared else 1.5, 2
    part = 1 / (for_edges * len(schema.numbers) + len(schema.columns) + for_label)

    def shares(codes: Codes, expected: Floats, share: float) -> Floats:
        counts = allowance.histogram(codes, len(expected), share=share)
        return as_shares(shrunk(counts, people * expected, allowance.noise(share)))

    numbers, categories, bins = [], [], []
    for column, values in zip(schema.numbers, features.T, strict=False):
        if schema.declared:
            bins.append(number_bins(values, _EDGES))
            numbers.append(NumberBins(edges=_EDGES, scale=Scale(0, 1), shares=shares(bins[-1], _USUAL_SHARES, part)))
        else:
            values = np.sinh(values, dtype=np.float64) if column.log else values.astype(np.float64)
            numbers.append(binning.learn_number(values, people, allowance, for_edges * part, part, whiten=False))
            bins.append(numbers[-1].bins(values))
    for category, codes in zip(schema.categories, category_codes(features, schema), strict=True):
        size = code_count(category)
        if category.values:
            even = np.full(size, 1 / size)
            categories.append(CategoryBins(bin_by_code=np.arange(size), shares=shares(codes, even, part)))
        else:
            categories.append(binning.learn_category(codes, size, people, allowance, part))
        bins.append(categories[-1].bins(codes))

    guess = schema.base_rate or 0.25
    counted = shares(labels.astype(np.intp), np.array([1 - guess, guess]), for_label * part)[1]
    margin = min(max(allowance.noise(for_label * part), 0.5) / people, guess, 1 - guess)
    base_rate = np.clip(counted, margin, 1 - margin)
    found = Binning(
        shape=RowShape(feature_shape=(0,), embedding=False, numbers=len(numbers), category_width=0),
        numbers=tuple(numbers),
        categories=tuple(categories),
        class_shares=np.array([1 - base_rate, base_rate]),
        whitening=np.empty((len(numbers) + 1, 0), np.float32),
    )
    numbered = np.stack(bins, axis=1, dtype=np.int32) + _starts(found)[:-1]
    return BinnedRows(numbered, np.empty((len(labels), 0), np.float32), found)


def _starts(found: Binning) -> Codes:
    return np.cumsum([0, *(len(column.shares) for column in found.columns)], dtype=np.int32)


def _as_curves(table: Floats, found: Binning, schema: Schema) -> Curves:
    *effects, (intercept,) = np.split(table, _starts(found)[1:])
    numbers = list(zip(schema.numbers, found.numbers, strict=True))
    edges = [np.arcsinh(bins.edges) if column.log and not schema.declared else bins.edges for column, bins in numbers]
    by_code = [own[bins.bin_by_code] for bins, own in zip(found.categories, effects[len(numbers) :], strict=True)]
    return curves_from(edges, [*effects[: len(numbers)], *by_code], float(intercept))
